"""The module, as it is installed from the wheel."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import gnd
import polars as pl
import pyarrow as pa

RULES = """\
version: 1
facts:
  orders: { file: orders.parquet, key: id }
  customers: customers.csv
rules:
  once: { in: orders, unique: id }
  buyer: { in: orders, references: { customer: customers.id } }
  priced: { in: orders, check: total > 0 and weight < 9 }
  prompt: { in: orders, check: paid < placed + interval '2' day }
  sorted: { in: orders, required: [status, gift] }
  small: { in: orders, aggregate: { per: status, check: count(*) < 2 } }
"""
ORDERS = pl.DataFrame(
    {
        "id": [1, 2, 2, 4],
        "customer": ["a", "ü", None, "b"],
        "total": [Decimal("1.50"), Decimal("-0.10"), Decimal(3), None],
        "weight": [0.1, 2.0, 9.5, 1.0],
        "placed": [date(2026, 1, day) for day in (1, 2, 3, 4)],
        "paid": [datetime(2026, 1, 4, 9, 30, tzinfo=timezone.utc)] * 4,
        "status": pl.Series(["new", "new", None, "sent"], dtype=pl.Categorical),
        "gift": [True, None, False, False],
    }
)
POSITIVE = {"rules": {"positive": {"in": "t", "check": "a > 0"}}}
LIBRARIES: dict[str, Callable[[pl.DataFrame], gnd.ArrowStream]] = {
    "Polars": lambda frame: frame,
    "Polars, in chunks": lambda frame: pl.concat([frame[:1], frame[1:]]),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas, with Arrow's types": lambda frame: frame.to_pandas(
        use_pyarrow_extension_array=True
    ),
    "PyArrow": lambda frame: frame.to_arrow(),
    "DuckDB": lambda frame: duckdb.from_arrow(frame.to_arrow()),
}


def findings(report: str) -> object:
    whole = json.loads(report)
    keys = ["address", "verdict", "subjects", "offending_facts"]
    verdicts = [[verdict.get(key) for key in keys] for verdict in whole["verdicts"]]
    return [whole["exit_code"], whole["issues"], verdicts]


class Check(unittest.TestCase):
    def setUp(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(contextlib.chdir(folder))
        Path("gnd.yaml").write_text(RULES)
        Path("customers.csv").write_text("id\na\nb\n")

    def test_a_frame_gives_the_report_of_the_same_rows_in_parquet(self) -> None:
        for library, convert in LIBRARIES.items():
            with self.subTest(library):
                report = gnd.check(facts={"orders": convert(ORDERS)})
                rows = pa.table(convert(ORDERS))
                pl.DataFrame(rows).write_parquet("orders.parquet")
                command = [sys.executable, "-m", "gnd", "check", "--format", "json"]
                run = subprocess.run(command, capture_output=True, check=False)
                os.remove("orders.parquet")
                self.assertEqual(
                    findings(report.render("json")), findings(run.stdout.decode())
                )
                self.assertEqual([it.new for it in report.values()], [2, 1, 2, 2, 2, 1])

    def test_offending_rows_come_whole_with_their_positions(self) -> None:
        for library, convert in LIBRARIES.items():
            with self.subTest(library):
                report = gnd.check(facts={"orders": convert(ORDERS)})
                rows = pl.DataFrame(report["priced"].rows).sort("position")
                self.assertEqual(rows.columns, ["position", "is_new", *ORDERS.columns])
                found = rows.select("position", "weight").rows()
                self.assertEqual(found, [(1, 2.0), (2, 9.5)])
                self.assertEqual(pa.table(report["small"].rows).num_rows, 1)

    def test_a_failure_reads_as_the_text_report(self) -> None:
        report = gnd.check(POSITIVE, facts={"t": pl.DataFrame({"a": [1, -7]})})
        self.assertFalse(report)
        with self.assertRaisesRegex(gnd.CheckFailed, r"(?s)t:2 +-7.*FAILED: 1 of 1"):
            report.raise_for_status()
        gnd.check(POSITIVE, facts={"t": pl.DataFrame({"a": [1]})}).raise_for_status()

    def test_an_empty_frame_is_no_pass(self) -> None:
        report = gnd.check(facts={"orders": ORDERS.clear()})
        self.assertEqual((report.ok, report.exit_code), (False, 2))
        self.assertEqual({it.verdict for it in report.values()}, {"vacuous"})

    def test_only_new_rows_fail_against_a_snapshot(self) -> None:
        gnd.snapshot("gnd.yaml", "known.snapshot", facts={"orders": ORDERS})
        self.assertTrue(gnd.check("gnd.yaml", {"orders": ORDERS}, "known.snapshot").ok)
        added = ORDERS[1].with_columns(id=pl.lit(9, pl.Int64))
        facts = {"orders": pl.concat([ORDERS, added])}
        buyer = gnd.check("gnd.yaml", facts, "known.snapshot")["buyer"]
        rows = pl.DataFrame(buyer.rows).select("position", "is_new").rows()
        self.assertEqual((buyer.new, buyer.known), (1, 1))
        self.assertEqual(rows, [(4, True), (1, False)])

    def test_bad_input_raises_its_diagnostic(self) -> None:
        for facts, message in [
            ({"orders": ORDERS.rename({"total": "totals"})}, "did you mean `totals`"),
            ({"order": ORDERS}, "did you mean `orders`"),
            ({}, "orders.parquet"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(gnd.InputError, message):
                gnd.check(facts=facts)
        with self.assertRaisesRegex(TypeError, "collect"):
            gnd.check(facts={"orders": ORDERS.lazy()})

    def test_facts_from_others_read_their_frame_and_not_their_file(self) -> None:
        Path("t.csv").write_text("a\n1\n")
        facts = {"all": "t.csv", "t": {"from": "all", "where": "a <> -1"}}
        frame = pl.DataFrame({"a": [-1, 5, -2]})
        report = gnd.check({**POSITIVE, "facts": facts}, {"all": frame})
        self.assertEqual(pl.DataFrame(report["positive"].rows).rows(), [(2, True, -2)])

    def test_a_frame_that_no_rule_reads_is_refused(self) -> None:
        Path("t.csv").write_text("a\n1\n")
        with self.assertRaisesRegex(gnd.InputError, "`tt` are read by no rule"):
            gnd.check({**POSITIVE, "facts": {"t": "t.csv"}}, {"tt": ORDERS})

    def test_the_odd_types_of_polars_are_read(self) -> None:
        frame = pl.DataFrame({"a": pl.Series([-1], dtype=pl.Int128)}).with_columns(
            nothing=None, list=pl.lit([None]), struct=pl.struct(x=None)
        )
        self.assertEqual(gnd.check(POSITIVE, {"t": frame})["positive"].new, 1)

    def test_two_relations_may_share_a_connection(self) -> None:
        rules = {"rules": {"known": {"in": "t", "references": {"a": "u.a"}}}}
        facts = {"t": duckdb.sql("select 1 a"), "u": duckdb.sql("select 2 a")}
        self.assertEqual(gnd.check(rules, facts)["known"].new, 1)

    def test_the_labels_of_pandas_do_not_make_a_row_new(self) -> None:
        frame = pl.DataFrame({"a": [-1, -2, 3]}).to_pandas()
        gnd.snapshot(POSITIVE, "known", {"t": frame.set_axis([7, 1, 3])})
        self.assertTrue(gnd.check(POSITIVE, {"t": frame.set_axis([2, 9, 4])}, "known"))

    def test_a_notebook_gets_the_page_in_a_frame_of_its_own(self) -> None:
        frame = pl.DataFrame({"a": ['"><script>']})
        page = gnd.check(POSITIVE, facts={"t": frame})._repr_html_()
        self.assertIn("FAILED", page)
        self.assertEqual(page.count("<"), 2)
