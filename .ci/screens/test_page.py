"""The HTML report, in Chromium."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar, Literal

from playwright.sync_api import Browser, Page, expect, sync_playwright

ROWS = 60_000
NEW_ROWS = 150
MARKUP = "</script><script>throw 1</script><img src=x onerror=alert(1)>"
RULES = """\
version: 1
facts: { orders: { file: orders.csv, key: id }, uses: uses.csv }
rules:
  priced: { in: orders, check: total > 0, remedy: "<script>throw 2</script>" }
  no_loops: { in: uses, acyclic: true }
  layered: { in: uses, layers: [web, db] }
"""


def write_report(folder: Path) -> Path:
    """Of the offending rows, 150 orders and 4 edges are new."""
    orders = [f"order{number},0" for number in range(ROWS - 1)] + [f"{MARKUP},0"]
    edges = ["web.a,db.a", "db.b,db.c", "db.c,db.b", "db.a,web.a", "<b>,<b>"]
    (folder / "base").mkdir()
    for name, lines in {
        "gnd.yaml": [RULES],
        "orders.csv": ["id,total", *orders],
        "base/orders.csv": ["id,total", *orders[:-NEW_ROWS]],
        "uses.csv": ["from,to", *edges],
        "base/uses.csv": ["from,to", *edges[:3]],
    }.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    command = ["check", "--baseline", "base", "--output", "html=report.html"]
    run = subprocess.run(
        [os.environ["GND"], *command], cwd=folder, capture_output=True, check=False
    )
    assert run.returncode == 1, run.stderr
    return folder / "report.html"


class Report(unittest.TestCase):
    browser: ClassVar[Browser]
    address: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.address = write_report(folder).as_uri()
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-quic"],
        )
        cls.addClassCleanup(cls.browser.close)

    def opened(self, scheme: Literal["light", "dark"] = "light") -> Page:
        """A page that fails the test if it logs, throws, asks or fetches anything."""
        page = self.browser.new_page(color_scheme=scheme)
        events: list[str] = []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.on("request", lambda request: events.append(request.url))
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, events, [self.address])
        page.goto(self.address)
        return page

    def test_rows_are_filtered_by_new_and_standing(self) -> None:
        page = self.opened()
        expect(page.locator("#total")).to_have_text("60,006 of 60,006 rows")
        for choice, count, shown in [("New", "154", 14), ("Standing", "59,852", 12)]:
            page.get_by_role("radio", name=choice).check()
            expect(page.locator("#total")).to_have_text(f"{count} of 60,006 rows")
            expect(page.locator(".row .badge")).to_have_text([choice.lower()] * shown)

    def test_the_keyboard_filters_and_turns_pages(self) -> None:
        page = self.opened()
        page.keyboard.press("/")
        page.keyboard.type("ORDER5999")
        expect(page.locator("#total")).to_have_text("10 of 60,006 rows")
        for key in ["Backspace", "Shift+Tab", "ArrowRight"]:
            page.keyboard.press(key)
        pager = page.locator("#rule-0 .pager span")
        expect(pager).to_have_text("1 to 10 of 99")
        for key in ["Tab", "Tab", "Tab", "Enter"]:
            page.keyboard.press(key)
        expect(pager).to_have_text("11 to 20 of 99")
        expect(page.locator("#rule-0 .row").first).to_contain_text("orders.csv:59912")

    def test_markup_stays_text(self) -> None:
        page = self.opened()
        page.get_by_role("searchbox").fill("onerror")
        expect(page.locator(".row")).to_contain_text([MARKUP])
        expect(page.locator("#rule-0")).to_contain_text("<script>throw 2</script>")
        expect(page.locator("img")).to_have_count(0)

    def test_drawings_mark_the_offending_edges(self) -> None:
        page = self.opened()
        loops = page.locator("details .loop")
        expect(loops).to_have_count(3)
        expect(loops.locator(".added title")).to_have_text(
            ["db.a → web.a", "<b> → <b>"]
        )
        expect(page.locator(".layers .added title")).to_have_text("db → web: 1 new")
        page.get_by_role("radio", name="New").check()
        expect(loops.locator(".standing").first).to_have_css("opacity", "0.08")

    def test_the_colours_follow_the_system(self) -> None:
        def brightness(page: Page, of: str) -> int:
            colour = page.evaluate(f"getComputedStyle(document.body).{of}")
            return sum(int(part) for part in re.findall(r"\d+", colour)) // 3

        light, dark = self.opened("light"), self.opened("dark")
        for page, bright, dim in [
            (light, "backgroundColor", "color"),
            (dark, "color", "backgroundColor"),
        ]:
            self.assertGreater(brightness(page, bright) - brightness(page, dim), 180)
