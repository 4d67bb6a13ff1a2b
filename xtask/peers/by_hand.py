"""The benchmark's rules on databases, as a person would write them: a query for the offenders of each.

Usage: by_hand.py postgres|trino|duckdb ADDRESS. It prints how many rows offend each rule, which is the sum of each query's first column.
"""

import json
import os
import subprocess
import sys

from trino_client import rows

SHOP = {
    "has_status": "select 1, id, status from shop.orders where status is null",
    "amount": "select 1, id, amount from shop.orders where amount not between 0 and 10000",
    "in_order": "select 1, id, shipped, placed from shop.orders where shipped < placed",
    "order_key": "select count(*), id from shop.orders where id is not null group by id having count(*) > 1",
    "customer_key": "select count(*), id from shop.customers where id is not null group by id having count(*) > 1",
    "buyer": """select 1, id, customer from shop.orders o
        where customer is not null and not exists (select 1 from shop.customers c where c.id = o.customer)""",
}
TRINO = {
    "order_key": "select count(*), orderkey from orders group by orderkey having count(*) > 1",
    "line_key": "select count(*), orderkey, linenumber from lineitem group by orderkey, linenumber having count(*) > 1",
    "buyer": """select 1, orderkey, custkey from orders o
        where not exists (select 1 from customer c where c.custkey = o.custkey)""",
    "has_status": "select 1, orderkey, orderstatus from orders where orderstatus is null",
    "total": "select 1, orderkey, totalprice from orders where totalprice not between 1000 and 450000",
    "on_time": "select 1, orderkey, linenumber, receiptdate, commitdate from lineitem where date_diff('day', commitdate, receiptdate) > 117",
}


def in_postgres(url: str) -> dict[str, int]:
    return in_shell(["psql", url, "-XAt", "-v", "ON_ERROR_STOP=1"], "\\echo")


def in_duckdb(path: str) -> dict[str, int]:
    """In the shell that is built from the library that gnd loads."""
    shell = os.environ["GND_TEST_DUCKDB"]
    return in_shell([shell, "-readonly", "-bail", "-list", "-noheader", path], ".print")


def in_shell(command: list[str], echo: str) -> dict[str, int]:
    script = "".join(f"{query};\n{echo} end\n" for query in SHOP.values())
    printed = subprocess.run(
        command,
        input=script,
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    results = printed.split("end\n")[:-1]
    return {
        name: sum(int(line.split("|")[0]) for line in lines.splitlines())
        for name, lines in zip(SHOP, results, strict=True)
    }


def in_trino(url: str) -> dict[str, int]:
    return {
        name: sum(row[0] for row in rows(url, "tpch", "sf1", query))
        for name, query in TRINO.items()
    }


if __name__ == "__main__":
    engines = {"postgres": in_postgres, "trino": in_trino, "duckdb": in_duckdb}
    print(json.dumps(engines[sys.argv[1]](sys.argv[2])))
