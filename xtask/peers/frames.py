"""Checks the orders as a Polars frame, and prints the seconds that it took and the offending rows of each rule.

Usage: frames.py gnd|pandera|dataframely FOLDER
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

Counts = dict[str, int]
Check = Callable[[pl.DataFrame], Counts]
ROUNDS = 5


def by_gnd() -> Check:
    import gnd

    rules = {
        "facts": {"orders": {"key": "id"}},
        "rules": {
            "order_key": {"in": "orders", "unique": "id"},
            "has_status": {"in": "orders", "required": "status"},
            "amount": {"in": "orders", "check": "amount between 0 and 10000"},
            "in_order": {"in": "orders", "check": "shipped >= placed"},
        },
    }

    def check(orders: pl.DataFrame) -> Counts:
        report = gnd.check(rules, facts={"orders": orders})
        return {name: len(pl.DataFrame(it.rows)) for name, it in report.items()}

    return check


def by_pandera() -> Check:
    import pandera.polars as pa
    from pandera.errors import SchemaErrors

    schema = pa.DataFrameSchema(
        {
            "id": pa.Column(unique=True),
            "status": pa.Column(nullable=False),
            "amount": pa.Column(checks=pa.Check.in_range(0, 10000, name="amount")),
        },
        checks=pa.Check(
            lambda it: it.lazyframe.select(pl.col("shipped") >= pl.col("placed"))
        ),
    )
    names = {"id": "order_key", "status": "has_status", "amount": "amount"}

    def check(orders: pl.DataFrame) -> Counts:
        try:
            schema.validate(orders, lazy=True)
        except SchemaErrors as errors:
            found = errors.failure_cases["column"].value_counts()
            return {names.get(column, "in_order"): n for column, n in found.iter_rows()}
        return {}

    return check


def by_dataframely() -> Check:
    import dataframely as dy

    class Orders(dy.Schema):
        id = dy.Int64(primary_key=True)
        status = dy.String(nullable=False)
        amount = dy.Decimal(9, 2, check=lambda it: it.is_between(0, 10000))
        placed = dy.Date()
        shipped = dy.Date()

        @dy.rule()
        def in_order(cls) -> pl.Expr:
            return pl.col("shipped") >= pl.col("placed")

    names = {
        "primary_key": "order_key",
        "status|nullability": "has_status",
        "amount|check": "amount",
    }

    def check(orders: pl.DataFrame) -> Counts:
        _, failures = Orders.filter(orders)
        return {names.get(rule, rule): n for rule, n in failures.counts().items()}

    return check


if __name__ == "__main__":
    tools = {"gnd": by_gnd, "pandera": by_pandera, "dataframely": by_dataframely}
    check = tools[sys.argv[1]]()
    orders = pl.read_parquet(Path(sys.argv[2]) / "orders.parquet")
    counts = check(orders)
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        check(orders)
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median(times), "counts": counts}))
