"""Generated orders and customers, and the benchmark's six rules as DuckDB queries.

Usage: orders.py save FOLDER ROWS SEED, orders.py save-odd FOLDER ROWS, or
orders.py check FOLDER EXTENSION. The check prints how many rows break each rule.
"""

import json
import sys
from pathlib import Path

import duckdb
from queries import counts, literal, repeated

# About one row in this many breaks each rule.
RARITY = 5000
WIDE_COLUMNS = 500

RULES = {
    "order_key": repeated("orders", "id"),
    "customer_key": repeated("customers", "id"),
    "buyer": "select count(*) from orders o anti join customers c on o.customer = c.id",
    "has_status": "select count(*) from orders where status is null",
    "amount": "select count(*) from orders where amount not between 0 and 10000",
    "in_order": "select count(*) from orders where shipped < placed",
}


def save(folder: Path, rows: int, seed: int) -> None:
    """Of two seeds, half the faults are the same."""

    def pick(count: int, purpose: str) -> str:
        return f"(hash(i::text || '{purpose}') % {count})::int"

    def is_faulty(purpose: str, rarity: int = RARITY) -> str:
        own = pick(2 * rarity, f"{purpose}{seed}")
        return f"({pick(2 * rarity, purpose)} = 0 or {own} = 0)"

    def name(number: str) -> str:
        return f"'cust-' || lpad(({number})::text, 7, '0')"

    customers = rows // 10
    tables = {
        "customers": f"""
            select {name(f"if({is_faulty('twin', 2 * RARITY)}, i - 1, i)")} as id,
                ['DE', 'FR', 'JP', 'US'][1 + {pick(4, "land")}] as country
            from range({customers}) t(i)""",
        "orders": f"""
            select if({is_faulty("twin", 2 * RARITY)}, i, i + 1) as id,
                {name(f"if({is_faulty('stranger')}, {customers} + i, {pick(customers, 'buyer')})")} as customer,
                if({is_faulty("blank")}, null, ['open', 'paid', 'shipped', 'returned'][1 + {pick(4, "state")}]) as status,
                (if({is_faulty("refund")}, -1, 1) * (1 + {pick(999_999, "cents")}) / 100)::decimal(9, 2) as amount,
                date '2023-01-01' + {pick(1096, "day")} as placed,
                placed + if({is_faulty("early")}, -1, {pick(10, "wait")}) as shipped,
                ['web', 'shop', 'phone'][1 + {pick(3, "via")}] as channel
            from range({rows}) t(i) order by hash(i)""",
    }
    for table, query in tables.items():
        duckdb.execute(f"create or replace table {table} as {query}")
        for extension in ["csv", "parquet"]:
            duckdb.execute(
                f"copy {table} to {literal(folder / f'{table}.{extension}')}"
            )


def save_odd(folder: Path, rows: int) -> None:
    """A skewed key, a table whose rows all fail, and a wide one with a hundredth of the rows."""
    cells = ", ".join(
        f"if((i + {at}) % {RARITY} = 0, null, hash(i, {at}) % 100000) as c{at}"
        for at in range(WIDE_COLUMNS)
    )
    for table, query in {
        "skewed": f"select if(i % 2 = 0, 0, i) as id from range({rows}) t(i) order by hash(i)",
        "failing": f"select i as id, -1 - i % 1000 as amount from range({rows}) t(i) order by hash(i)",
        "wide": f"select i as id, {cells} from range({rows // 100}) t(i)",
    }.items():
        duckdb.execute(f"copy ({query}) to {literal(folder / f'{table}.csv')}")


def check(folder: Path, extension: str) -> None:
    for table, columns in {
        "orders": "id, customer, status, amount, placed, shipped",
        "customers": "id",
    }.items():
        file = literal(folder / f"{table}.{extension}")
        duckdb.execute(f"create table {table} as select {columns} from {file}")
    print(json.dumps(counts(RULES)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["save", folder, rows, seed]:
            save(Path(folder), int(rows), int(seed))
        case ["save-odd", folder, rows]:
            save_odd(Path(folder), int(rows))
        case ["check", folder, extension]:
            check(Path(folder), extension)
        case _:
            sys.exit(__doc__)
