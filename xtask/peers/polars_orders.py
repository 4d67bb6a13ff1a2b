"""Prints how many orders break each of the six rules, by Polars.

Usage: polars_orders.py FOLDER csv|parquet
"""

import json
import sys
from pathlib import Path

import polars as pl


def scan(file: Path) -> pl.LazyFrame:
    if file.suffix == ".csv":
        dates = {"placed": pl.Date, "shipped": pl.Date}
        return pl.scan_csv(
            file, schema_overrides=dates if "orders" in file.name else None
        )
    return pl.scan_parquet(file)


def counts(folder: Path, extension: str) -> dict[str, int]:
    columns = ["id", "customer", "status", "amount", "placed", "shipped"]
    orders = scan(folder / f"orders.{extension}").select(columns).collect().lazy()
    customers = scan(folder / f"customers.{extension}").select("id").collect().lazy()
    queries = [
        orders.select(
            order_key=pl.col("id").is_duplicated().sum(),
            has_status=pl.col("status").null_count(),
            amount=(~pl.col("amount").is_between(0, 10000)).sum(),
            in_order=(pl.col("shipped") < pl.col("placed")).sum(),
        ),
        customers.select(customer_key=pl.col("id").is_duplicated().sum()),
        orders.join(customers, left_on="customer", right_on="id", how="anti").select(
            buyer=pl.len()
        ),
    ]
    return {
        name: frame[name].item()
        for frame in pl.collect_all(queries)
        for name in frame.columns
    }


if __name__ == "__main__":
    print(json.dumps(counts(Path(sys.argv[1]), sys.argv[2])))
