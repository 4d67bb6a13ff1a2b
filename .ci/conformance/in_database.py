#!/usr/bin/env python3
"""Stands in for gnd in a conformance case on tables: loads the case's files into a database, and checks them there.

GND names the binary, GND_ENGINE `postgres` or `trino`, and PYTHONPATH `xtask/peers`. It fails unless every rule ran as SQL.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import trino_client

ENGINE = os.environ["GND_ENGINE"]
URL = os.environ[f"GND_TEST_{ENGINE.upper()}"]
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
FACTS = re.compile(r"^  (\w+): (\".*\.csv\"|\{.*\"file\".*\})$", re.MULTILINE)


def execute(statements: list[str]) -> None:
    if ENGINE == "postgres":
        subprocess.run(
            ["psql", URL, "-Xq", "-v", "ON_ERROR_STOP=1"],
            input=";".join(statements).encode(),
            check=True,
        )
        return
    for statement in statements:
        trino_client.rows(URL, "memory", "default", statement)


def shortest(cell: str) -> str:
    return (
        cell.rstrip("0").rstrip(".") if NUMBER.fullmatch(cell) and "." in cell else cell
    )


def creation(table: str, file: Path, missing: list[str], *, is_typed: bool) -> str:
    """With `is_typed`, a column of numbers is one. Otherwise every column is text."""
    with file.open(newline="", encoding="utf-8") as lines:
        names, *rows = ([shortest(cell) for cell in row] for row in csv.reader(lines))
    absent = ["", *missing] if is_typed else [""]

    def kind(column: int) -> str:
        cells = [row[column] for row in rows if row[column] not in absent]
        if not is_typed or not all(NUMBER.fullmatch(cell) for cell in cells):
            return "varchar"
        return "decimal(12, 4)" if any("." in cell for cell in cells) else "integer"

    def literal(cell: str) -> str:
        return "NULL" if cell in absent else "'" + cell.replace("'", "''") + "'"

    values = ", ".join(
        f"({', '.join(map(literal, row))})" for row in rows or [[""] * len(names)]
    )
    columns = ", ".join(
        f'CAST("{name}" AS {kind(at)}) AS "{name}"' for at, name in enumerate(names)
    )
    quoted = ", ".join(f'"{name}"' for name in names)
    return f"CREATE TABLE {table} AS SELECT {columns} FROM (VALUES {values}) AS v({quoted}) WHERE {bool(rows)}"


def load(rules: str, folder: str) -> str:
    """Returns the rule file for the tables that it made."""
    statements, is_typed = [], zlib.crc32(rules.encode()) % 2 == 0

    def moved(line: re.Match[str]) -> str:
        facts = json.loads(line[2])
        facts = {"file": facts} if isinstance(facts, str) else facts
        table = f"{line[1]}_{folder}_{os.urandom(6).hex()}"
        statements.append(
            creation(
                table,
                Path(folder, facts.pop("file")),
                facts.get("missing", []),
                is_typed=is_typed,
            )
        )
        return f"  {line[1]}: {json.dumps({ENGINE: URL, 'table': table, **facts})}"

    moved_rules = FACTS.sub(moved, rules)
    execute(statements)
    shutil.rmtree(folder)
    return moved_rules


def main() -> int:
    gnd, arguments = os.environ["GND"], sys.argv[1:]
    file, head = Path(arguments[1]), arguments[2]
    rules = file.read_text(encoding="utf-8")
    if "--baseline" in arguments:
        base = arguments[arguments.index("--baseline") + 1]
        file.write_text(load(rules, base), encoding="utf-8")
        subprocess.run(
            [gnd, "snapshot", file, "--force", "-o", base],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        arguments.append("--allow-resolved")
    file.write_text(load(rules, head), encoding="utf-8")
    Path(head).mkdir()
    code = subprocess.run(
        [gnd, *arguments, "--output", "text=report.txt"], check=False
    ).returncode
    report = Path("report.txt").read_text(encoding="utf-8")
    return code if " ran in " in report and "evaluated locally" not in report else 99


if __name__ == "__main__":
    sys.exit(main())
