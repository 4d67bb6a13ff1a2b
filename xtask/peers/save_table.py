"""Saves one small table in every format that gnd reads, with other programs: the fixtures of the format tests.

Usage: save_table.py FOLDER. It needs LibreOffice's `soffice` on the path.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.csv  # type: ignore[import-untyped]
import pyarrow.ipc  # type: ignore[import-untyped]
import pyarrow.parquet  # type: ignore[import-untyped]

TABLE = """
create table t (
    id integer, name varchar, code varchar, wide bigint, price decimal(9, 2), ratio double,
    paid boolean, day date, "at" timestamp
);
insert into t values
    (1, 'Zoë, "Z"', '007', 9007199254740993, 2.50, 0.1, true, '2026-01-31', '2026-01-31 09:30:15'),
    (2, e'two\\nlines', '12', -5, -0.05, 1234.5, false, '1999-12-31', '2026-02-01 00:00:00'),
    (3, 'x', null, null, null, null, null, null, null);
"""
DUCKDB_FILES = {
    "duckdb.csv": "format csv",
    "duckdb.csv.gz": "format csv",
    "duckdb.csv.zst": "format csv",
    "duckdb.tsv": "format csv, delimiter '\t'",
    "duckdb.json": "format json, array true",
    "duckdb.jsonl": "format json",
    "duckdb.jsonl.gz": "format json",
    "duckdb.jsonl.zst": "format json",
    "duckdb-snappy.parquet": "format parquet, compression snappy",
    "duckdb-gzip.parquet": "format parquet, compression gzip",
}


def save_with_pyarrow(source: Path, folder: Path) -> None:
    table = pyarrow.parquet.read_table(source)
    pyarrow.csv.write_csv(table, folder / "pyarrow.csv")
    pyarrow.parquet.write_table(
        table, folder / "pyarrow-zstd.parquet", compression="zstd", row_group_size=2
    )
    pyarrow.parquet.write_table(
        table,
        folder / "pyarrow-int96.parquet",
        use_deprecated_int96_timestamps=True,
        use_dictionary=False,
    )
    narrow = table.set_column(5, "ratio", table["ratio"].cast("float32"))
    pyarrow.parquet.write_table(
        narrow, folder / "pyarrow-pages2.parquet", data_page_version="2.0"
    )


def save_arrow(source: Path, folder: Path) -> None:
    table = pyarrow.parquet.read_table(source)
    options = pyarrow.ipc.IpcWriteOptions(compression="lz4")
    file = folder / "pyarrow.arrow"
    with pyarrow.ipc.new_file(file, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=2)
    coded = table.set_column(1, "name", table["name"].dictionary_encode())
    with pyarrow.ipc.new_stream(folder / "pyarrow.arrows", coded.schema) as writer:
        writer.write_table(coded)


def save_nested(folder: Path) -> None:
    """Structs and lists, in three formats."""
    folder.mkdir(exist_ok=True)
    rows = [
        {"id": 1, "address": {"zip": "0150", "geo": {"lat": 59.5}}, "tags": ["a"]},
        {"id": 2, "address": {"zip": None, "geo": {"lat": 99.5}}, "tags": []},
        {"id": 3, "address": None, "tags": None},
    ]
    (folder / "t.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, folder / "t.parquet")
    with pyarrow.ipc.new_file(folder / "t.arrow", table.schema) as writer:
        writer.write_table(table)


def save_with_sqlite(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    rows = database.sql(
        "select columns(*)::varchar from (select * replace (paid::int as paid) from t)"
    ).fetchall()
    path.unlink(missing_ok=True)
    with sqlite3.connect(path) as connection:
        connection.execute("pragma page_size = 512")
        connection.execute(
            "create table t (id int, name text, code text, wide int, price real, ratio real, paid boolean, day, at)"
        )
        connection.executemany("insert into t values (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def save_with_libreoffice(source: Path, folder: Path) -> None:
    # Columns 3 and 4 are text, since a spreadsheet would drop the zeros of one and round the other.
    options = "CSV:44,34,76,1,3/2/4/2,1033,false,true"
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "libreoffice.csv")
        copy.write_bytes(source.read_bytes())
        command = [
            "soffice",
            "--headless",
            f"--infilter={options}",
            "--convert-to",
            "xlsx",
            "--outdir",
        ]
        subprocess.run([*command, str(folder), str(copy)], check=True)


def save_units(file: Path) -> None:
    """Durations in two units, and one number as a double and as a decimal."""
    columns = {
        "seconds": pyarrow.array([26 * 3600], pyarrow.duration("s")),
        "milliseconds": pyarrow.array([3_600_000], pyarrow.duration("ms")),
        "tenth": [0.1],
        "fifth": [0.2],
        "double": [0.1 + 0.2],
        "decimal": [Decimal(repr(0.1 + 0.2))],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), file)


def main() -> None:
    folder, database = Path(sys.argv[1]), duckdb.connect()
    database.execute(TABLE)
    for name, options in DUCKDB_FILES.items():
        database.execute(f"copy t to ? ({options})", [str(folder / name)])
    save_with_pyarrow(folder / "duckdb-snappy.parquet", folder)
    save_arrow(folder / "duckdb-snappy.parquet", folder)
    save_nested(folder.parent / "nested")
    save_with_sqlite(database, folder / "python.sqlite")
    save_with_libreoffice(folder / "duckdb.csv", folder)
    save_units(folder.parent / "units.parquet")


if __name__ == "__main__":
    main()
