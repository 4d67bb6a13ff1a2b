"""A throw-away repository of the orders example, whose main branch moves on after a branch has left it."""

import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
NO_COMMIT = "0" * 40
# GitLab's runner fetches this many commits unless it is told otherwise.
GITLAB_DEPTH = 20

GOOD_ORDER = "1006,C1,12.00,open,2026-01-13,\n"
BAD_ORDER = "1006,C9,12.00,open,2026-01-13,\n"


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    printed = subprocess.check_output([*command, *arguments], cwd=folder, text=True)
    return printed.strip()


class Origin:
    """Order 1002 is bad where the branches part.

    `main` then mends it, so comparing a branch with the tip of `main` would call it new. `release` leaves it.
    `good` adds a sound order and `bad` an unsound one, each followed by more commits than a runner fetches.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.url = folder.as_uri()
        shutil.copytree(CHECKOUT / "examples/orders", folder)
        git(folder, "init", "--quiet", "--initial-branch=main")
        git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
        self.fork_point = self._commit()
        git(folder, "tag", "v1")
        orders = (folder / "orders.csv").read_text()
        for branch, file, text in [
            ("good", "orders.csv", orders + GOOD_ORDER),
            ("bad", "orders.csv", orders + BAD_ORDER),
            ("release", "notes.txt", "Unrelated.\n"),
            ("main", "customers.csv", "id,country\nC1,NO\nC2,PT\nC3,JP\nC7,SE\n"),
        ]:
            git(folder, "checkout", "--quiet", "-B", branch, self.fork_point)
            (folder / file).write_text(text)
            for _ in range(GITLAB_DEPTH + 2):
                self._commit()

    def _commit(self) -> str:
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--allow-empty", "--message=Change")
        return self.tip("HEAD")

    def tip(self, branch: str) -> str:
        return git(self.folder, "rev-parse", branch)

    def merge(self, branch: str, into: str) -> str:
        """The trial merge that a host makes for a request. It is on no branch."""
        git(self.folder, "checkout", "--quiet", "--detach", into)
        git(self.folder, "merge", "--quiet", "--no-ff", "--no-edit", branch)
        git(self.folder, "update-ref", f"refs/merges/{into}/{branch}", "HEAD")
        return self.tip("HEAD")

    def check_out(self, folder: Path, commit: str, depth: int, *refspecs: str) -> None:
        """Fetches one commit into an empty repository, as both runners do. A depth of 0 is all history."""
        git(folder, "init", "--quiet")
        git(folder, "remote", "add", "origin", self.url)
        limit = [f"--depth={depth}"] if depth else []
        git(
            folder, "fetch", "--quiet", "--no-tags", *limit, "origin", commit, *refspecs
        )
        git(folder, "checkout", "--quiet", "--detach", commit)
