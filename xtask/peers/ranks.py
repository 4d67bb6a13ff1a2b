"""The key and the join of the benchmark's population, by DuckDB over JSON Lines.

Usage: ranks.py FOLDER. It prints how many rows break each rule. SQL has no fair way to find loops.
"""

import json
import sys
from pathlib import Path

import duckdb
from queries import counts, literal

RULES = {
    "one_rank": "select count(*) from (select 1 from has_rank group by module having count(*) > 1)",
    "downward": """select count(*) from (select distinct importer, imported, a.rank, b.rank from imports
        join has_rank a on a.module = importer join has_rank b on b.module = imported
        where a.rank <= b.rank)""",
}

if __name__ == "__main__":
    for table in ["has_rank", "imports"]:
        file = literal(Path(sys.argv[1]) / f"{table}.jsonl")
        duckdb.execute(f"create table {table} as from {file}")
    print(json.dumps(counts(RULES)))
