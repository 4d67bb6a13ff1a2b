"""Colour and progress, on a terminal and off it."""

import os
import pty
import select
import subprocess
import time
import unittest
from pathlib import Path

SHOP = Path(__file__).resolve().parents[2] / "examples/shop"
COLOUR = b"\x1b[31m"


def start(stream: int, **variables: str) -> "subprocess.Popen[bytes]":
    """The check lasts until it is given its population."""
    return subprocess.Popen(
        [os.environ["GND"], "check", SHOP / "model.orm.yaml", "/dev/stdin"],
        stdin=subprocess.PIPE,
        stdout=stream,
        stderr=stream,
        env={"TERM": "xterm", **variables},
    )


def finish(check: "subprocess.Popen[bytes]") -> bytes:
    return b"".join(
        filter(None, check.communicate((SHOP / "head.pop.yaml").read_bytes()))
    )


class Terminal(unittest.TestCase):
    def setUp(self) -> None:
        self.screen, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.addCleanup(os.close, self.terminal)

    def shown_until(self, wanted: bytes) -> bytes:
        shown = b""
        while wanted not in shown:
            self.assertTrue(select.select([self.screen], [], [], 30)[0], shown)
            shown += os.read(self.screen, 4096)
        return shown

    def test_a_terminal_gets_colour_unless_no_color_is_set(self) -> None:
        finish(start(self.terminal))
        self.assertIn(COLOUR, self.shown_until(b"owns: declared"))
        finish(start(self.terminal, NO_COLOR="1"))
        self.assertNotIn(COLOUR, self.shown_until(b"owns: declared"))

    def test_a_long_run_shows_progress_and_clears_it(self) -> None:
        started = time.monotonic()
        check = start(self.terminal)
        self.shown_until(b"reading /dev/stdin")
        self.assertGreaterEqual(time.monotonic() - started, 1)
        finish(check)
        before = self.shown_until(b"BLOCKING").split(b"BLOCKING")[0]
        self.assertTrue(before.endswith(b"\x1b[2K\x1b[1m"), before)

    def test_a_pipe_gets_neither(self) -> None:
        check = start(subprocess.PIPE)
        time.sleep(1.5)
        written = finish(check)
        self.assertTrue(written.startswith(b"BLOCKING"), written)
        self.assertNotIn(b"\x1b", written)
        self.assertNotIn(b"reading", written)
