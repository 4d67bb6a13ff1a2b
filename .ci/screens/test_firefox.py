"""The main tasks on the HTML report, in Firefox. Playwright drives only its own build of that."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from test_page import LAPTOP, PHONE, reports


class Report(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.address = reports(folder)["failed"]
        options = FirefoxOptions()
        options.add_argument("--headless")
        options.binary_location = shutil.which("firefox-esr") or ""
        options.enable_bidi = True
        service = FirefoxService(os.environ["GECKODRIVER"])
        self.browser = self.enterContext(Firefox(options, service))

    def one(self, selector: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def test_a_culprit_is_in_view_and_any_row_can_be_found(self) -> None:
        for size in [LAPTOP, PHONE]:
            with self.subTest(size):
                self.browser.browsing_context.set_viewport(
                    self.browser.current_window_handle, dict(size)
                )
                self.browser.get(self.address)
                self.assertIn("FAILED: 3 of 3 rules", self.one("h1").text)
                row = self.one(".row").rect
                self.assertLess(row["y"] + row["height"], size["height"])
                width = int(self.one("html").get_attribute("scrollWidth") or "")
                self.assertLessEqual(width, size["width"])

                self.one("#rule-0 [title=Last]").click()
                self.assertIn("59,991 to 60,000", self.one("#rule-0 .pager").text)
                self.one("#rule-0 th:last-child button").click()
                self.assertEqual(self.one("[data-name=total]").text, "-6")
                self.one("[type=search]").send_keys("id=order5999")
                self.browser.refresh()
                self.assertEqual(self.one("#total").text, "1 of 60,006 rows")
