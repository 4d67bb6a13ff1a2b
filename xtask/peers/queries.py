"""What the benchmarks' DuckDB programs share."""

from pathlib import Path

import duckdb


def literal(path: Path) -> str:
    """A parameter would make DuckDB import pandas, which is not what is being timed."""
    return "'" + str(path).replace("'", "''") + "'"


def repeated(table: str, key: str) -> str:
    return f"select coalesce(sum(n), 0) from (select count(*) n from {table} group by {key} having n > 1)"


def counts(rules: dict[str, str]) -> dict[str, int]:
    return {name: duckdb.execute(sql).fetchall()[0][0] for name, sql in rules.items()}
