"""The benchmark's rules on databases, as a person would write them: a query for the offending rows of each,
and one for each table that counts the subjects, without which a rule with nothing to judge would pass.

Usage: by_hand.py postgres|trino URL. It prints how many rows came back for each rule.
"""

import json
import subprocess
import sys
import urllib.request
from urllib.parse import urlsplit

POSTGRES = {
    "has_status": "select id, status from shop.orders where status is null",
    "amount": "select id, amount from shop.orders where amount not between 0 and 10000",
    "in_order": "select id, shipped, placed from shop.orders where shipped < placed",
    "order_key": "select id from shop.orders where id in (select id from shop.orders group by id having count(*) > 1)",
    "customer_key": "select id from shop.customers where id in (select id from shop.customers group by id having count(*) > 1)",
    "buyer": """select id, customer from shop.orders o
        where customer is not null and not exists (select from shop.customers c where c.id = o.customer)""",
}
TRINO = {
    "order_key": "select orderkey from orders where orderkey in (select orderkey from orders group by 1 having count(*) > 1)",
    "line_key": """select orderkey, linenumber from lineitem
        join (select orderkey, linenumber from lineitem group by 1, 2 having count(*) > 1) using (orderkey, linenumber)""",
    "buyer": """select orderkey, custkey from orders o
        where custkey is not null and not exists (select 1 from customer c where c.custkey = o.custkey)""",
    "has_status": "select orderkey, orderstatus from orders where orderstatus is null",
    "total": "select orderkey, totalprice from orders where totalprice not between 1000 and 450000",
    "on_time": "select orderkey, linenumber, receiptdate, commitdate from lineitem where date_diff('day', commitdate, receiptdate) > 117",
}
SUBJECTS = {
    "postgres": [
        "select count(*), count(id), count(customer), count(amount), count(shipped >= placed) from shop.orders",
        "select count(*), count(id) from shop.customers",
    ],
    "trino": [
        "select count(*), count(orderkey), count(custkey), count(totalprice) from orders",
        "select count(*), count(orderkey + linenumber), count(receiptdate > commitdate) from lineitem",
        "select count(*) from customer",
    ],
}


def in_postgres(url: str) -> dict[str, int]:
    script = "".join(f"{query};\n\\echo end\n" for query in POSTGRES.values())
    script += "".join(f"{query};\n" for query in SUBJECTS["postgres"])
    printed = subprocess.run(
        ["psql", url, "-XAt"],
        input=script,
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    results = printed.split("end\n")[:-1]
    return {
        name: rows.count("\n") for name, rows in zip(POSTGRES, results, strict=True)
    }


def in_trino(url: str) -> dict[str, int]:
    opener, address = (
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
        urlsplit(url),
    )
    headers = {
        "X-Trino-User": "gnd",
        "X-Trino-Catalog": "tpch",
        "X-Trino-Schema": "sf1",
    }

    def rows(query: str) -> int:
        request = urllib.request.Request(
            f"http://{address.hostname}:{address.port}/v1/statement",
            query.encode(),
            headers,
        )
        page, count = json.load(opener.open(request)), 0
        while "nextUri" in page:
            page = json.load(
                opener.open(urllib.request.Request(page["nextUri"], headers=headers))
            )
            count += len(page.get("data", []))
        if "error" in page:
            sys.exit(page["error"]["message"])
        return count

    for query in SUBJECTS["trino"]:
        rows(query)
    return {name: rows(query) for name, query in TRINO.items()}


if __name__ == "__main__":
    print(
        json.dumps(
            {"postgres": in_postgres, "trino": in_trino}[sys.argv[1]](sys.argv[2])
        )
    )
