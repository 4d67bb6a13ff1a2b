"""The HTML report, in Chromium, at the size of a laptop and of a phone."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar, Literal

from playwright.sync_api import Browser, Page, ViewportSize, expect, sync_playwright

ROWS = 60_000
NEW_ROWS = 150
MAX_ROWS = 250_000
LAPTOP: ViewportSize = {"width": 1366, "height": 657}
PHONE: ViewportSize = {"width": 390, "height": 664}
MARKUP = "</script><script>throw 1</script><img src=x onerror=alert(1)>"
RULES = """\
version: 1
facts: { orders: { file: orders.csv, key: id }, uses: uses.csv }
rules:
  priced: { in: orders, check: total > 0, remedy: "<script>throw 2</script>" }
  no_loops: { in: uses, acyclic: true }
  layered: { in: uses, layers: [web, db] }
"""


def report(folder: Path, exit_code: int, files: dict[str, list[str]]) -> str:
    """The address of the page of a check against `base`."""
    for name, lines in {"gnd.yaml": [RULES], **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(lines) + "\n")
    command = [os.environ["GND"], "check", folder.name, "--baseline"]
    command += [f"{folder.name}/base", "--output", f"html={folder}/report.html"]
    run = subprocess.run(command, cwd=folder.parent, capture_output=True, check=False)
    assert run.returncode == exit_code, run.stderr
    return (folder / "report.html").as_uri()


def reports(folder: Path) -> dict[str, str]:
    """Of the offending rows of `failed`, 150 orders and 4 edges are new."""
    orders = [f"order{number},{-(number % 7)}" for number in range(ROWS - 1)]
    orders = ["id,total", *orders, f"{MARKUP},0"]
    edges = ["from,to", "web.a,db.a", "db.b,db.c", "db.c,db.b", "db.a,web.a", "<b>,<b>"]
    many = ["id,total", *(f"order{number},0" for number in range(MAX_ROWS + 50))]
    base = {"base/orders.csv": orders[:-NEW_ROWS], "base/uses.csv": edges[:4]}
    known = {"orders.csv": orders[:-NEW_ROWS], "uses.csv": edges[:4]}
    heads = {
        "failed": (1, {"orders.csv": orders, "uses.csv": edges}),
        "accepted": (0, known),
        "empty": (2, {**known, "orders.csv": orders[:1]}),
        "cut": (1, {**known, "orders.csv": many}),
    }
    return {
        name: report(folder / name, exit_code, {**base, **head})
        for name, (exit_code, head) in heads.items()
    }


class Laptop(unittest.TestCase):
    size: ClassVar[ViewportSize] = LAPTOP
    browser: ClassVar[Browser]
    addresses: ClassVar[dict[str, str]]

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.addresses = reports(folder)
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-quic"],
        )
        cls.addClassCleanup(cls.browser.close)

    def opened(
        self, name: str = "failed", scheme: Literal["light", "dark"] = "light"
    ) -> Page:
        """A page that fails the test if it logs, throws, asks or fetches anything."""
        page = self.browser.new_page(color_scheme=scheme, viewport=self.size)
        events: list[str] = []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.on("request", lambda request: events.append(request.url))
        self.addCleanup(page.close)
        address = self.addresses[name]
        self.addCleanup(lambda: self.assertEqual(set(events), {address}))
        page.goto(address)
        return page

    def test_the_first_screen_has_the_outcome_and_a_culprit(self) -> None:
        page = self.opened()
        expect(page.locator("h1")).to_contain_text("FAILED: 3 of 3 rules have new")
        expect(page.locator("h1")).to_be_in_viewport(ratio=1)
        first = page.locator(".row").first
        expect(first).to_contain_text(re.compile(r"new.*failed/\w+\.csv:\d+"))
        expect(first).to_be_in_viewport(ratio=1)

    def test_no_value_lies_off_to_the_side(self) -> None:
        page = self.opened()
        ends = page.locator(".row td").evaluate_all(
            "cells => cells.map(cell => cell.getBoundingClientRect().right)"
        )
        ends.append(page.evaluate("document.documentElement.scrollWidth"))
        self.assertEqual(max(ends), self.size["width"])

    def test_an_empty_table_shows_its_cause_and_nothing_mended(self) -> None:
        page = self.opened("empty")
        expect(page.locator("h1")).to_contain_text("NOT PASSED")
        expect(page.locator("h1")).not_to_contain_text("mended")
        rule = page.locator("#rule-0")
        expect(rule.locator("p").first).to_contain_text("orders")
        expect(rule.locator(".note", has_text="next")).to_be_in_viewport(ratio=1)
        expect(rule).not_to_contain_text("remedy")
        expect(page.locator("dl div", has_text="mended")).to_have_text("mended0")

    def test_an_accepted_run_shows_no_red(self) -> None:
        colours = "all => all.map(it => getComputedStyle(it).color)"
        red = self.opened().locator(".outcome").evaluate_all(colours)[0]
        page = self.opened("accepted")
        expect(page.locator("h1")).to_contain_text("PASSED: no rule has new")
        self.assertNotIn(red, page.locator("body *").evaluate_all(colours))

    def test_any_row_is_one_step_away_and_the_controls_stay_put(self) -> None:
        rule = self.opened().locator("#rule-0")
        last = rule.get_by_role("button", name="Last")
        last.scroll_into_view_if_needed()
        place = last.bounding_box()
        last.click()
        expect(rule.locator(".pager span")).to_have_text("59,991 to 60,000 of 60,000")
        self.assertEqual(last.bounding_box(), place)
        rule.get_by_label("Page").fill("3000")
        rule.get_by_label("Page").press("Enter")
        expect(rule.locator(".pager span")).to_have_text("29,991 to 30,000 of 60,000")

    def test_a_column_sorts_as_numbers(self) -> None:
        rule = self.opened().locator("#rule-0")
        for value in ["-6", "0"]:
            rule.get_by_role("button", name="total").click()
            expect(rule.locator("[data-name=total]")).to_have_text([value] * 10)

    def test_the_filter_knows_columns_cells_and_no_folder(self) -> None:
        page = self.opened()
        for words, count in [
            ("~order5999", "10"),
            ("order5999", "1"),
            ("rder5999", "10"),
            ("id=order5999", "1"),
            ("=order5999", "1"),
            ("total=-6 id~order599", "16"),
            ("failed", "0"),
            ("uses.csv:5", "2"),
        ]:
            page.get_by_role("searchbox").fill(words)
            expect(page.locator("#total")).to_have_text(f"{count} of 60,006 rows")
        expect(page.locator("#rule-0 p").first).to_be_hidden()
        page.reload()
        expect(page.get_by_role("searchbox")).to_have_value("uses.csv:5")
        expect(page.locator("#total")).to_have_text("2 of 60,006 rows")

    def test_rows_that_were_left_out_may_match(self) -> None:
        page = self.opened("cut")
        page.get_by_role("searchbox").fill("no such text")
        expect(page.locator("#rule-0 .pager span")).to_contain_text("and may match")
        expect(page.locator("#rule-0 .pager span")).to_be_visible()

    def test_rows_are_filtered_by_new_and_known(self) -> None:
        page = self.opened()
        expect(page.locator("#total")).to_have_text("60,006 of 60,006 rows")
        for choice, count, shown in [("New", "154", 14), ("Known", "59,852", 12)]:
            page.get_by_role("radio", name=choice).check()
            expect(page.locator("#total")).to_have_text(f"{count} of 60,006 rows")
            expect(page.locator(".row .badge")).to_have_text([choice.lower()] * shown)

    def test_the_keyboard_filters_and_turns_pages(self) -> None:
        page = self.opened()
        page.keyboard.press("/")
        page.keyboard.type("RDER5999")
        expect(page.locator("#total")).to_have_text("10 of 60,006 rows")
        for key in ["Backspace", "Shift+Tab", "ArrowRight"]:
            page.keyboard.press(key)
        pager = page.locator("#rule-0 .pager span")
        expect(pager).to_have_text("1 to 10 of 99")
        for key in ["Tab"] * 5 + ["Enter"]:
            page.keyboard.press(key)
        expect(pager).to_have_text("11 to 20 of 99")
        expect(page.locator("#rule-0 .row").first).to_contain_text("orders.csv:59912")

    def test_a_drawing_zooms_and_has_its_key(self) -> None:
        figure = self.opened().locator("figure").first
        width = "it => it.getBoundingClientRect().width"
        before = figure.locator("svg").evaluate(width)
        for _ in range(3):
            figure.get_by_role("button", name="Zoom in").click()
        self.assertGreater(figure.locator("svg").evaluate(width), 3 * before)
        expect(figure.locator(".legend")).to_be_in_viewport()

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
        expect(loops.locator(".edge.standing").first).to_have_css("opacity", "0.08")

    def test_the_colours_follow_the_system(self) -> None:
        def brightness(page: Page, of: str) -> int:
            colour = page.evaluate(f"getComputedStyle(document.body).{of}")
            return sum(int(part) for part in re.findall(r"\d+", colour)) // 3

        light, dark = self.opened(scheme="light"), self.opened(scheme="dark")
        for page, bright, dim in [
            (light, "backgroundColor", "color"),
            (dark, "color", "backgroundColor"),
        ]:
            self.assertGreater(brightness(page, bright) - brightness(page, dim), 180)


class Phone(Laptop):
    size: ClassVar[ViewportSize] = PHONE
