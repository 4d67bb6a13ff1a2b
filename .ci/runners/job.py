"""The folders, environment and results of one CI job."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import yaml
from origin import CHECKOUT, git

Yaml = dict[str, Any]


def load(path: str) -> Yaml:
    document: Yaml = yaml.safe_load((CHECKOUT / path).read_text())
    return document


def this_checkout() -> dict[str, str]:
    """What a user puts in place of a recipe's placeholders."""
    return {
        "GND_REPOSITORY": CHECKOUT.as_uri(),
        "GND_REVISION": git(CHECKOUT, "rev-parse", "HEAD"),
    }


class Job:
    def __init__(self, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.workspace = self.folder / "the workspace"
        self.workspace.mkdir()
        # These tests may themselves run on one of the hosts.
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("GITHUB_", "RUNNER_", "CI_"))
        }
        self.exit_code = 0
        self.log = ""
        self.uploads: dict[str, str] = {}

    def add_to_path(self, folder: str | Path) -> None:
        self.env["PATH"] = f"{folder}{os.pathsep}{self.env['PATH']}"

    def shell(self, script: str, env: dict[str, str], folder: str = ".") -> None:
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.workspace / folder,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.log += done.stdout
        self.exit_code = self.exit_code or done.returncode
