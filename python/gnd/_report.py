"""What a check found."""

import html
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ._native import Run

Verdict = Literal["pass", "fail", "warning", "vacuous", "unchecked"]
_Format = Literal[
    "text", "json", "html", "markdown", "csv", "junit", "sarif", "github", "gitlab"
]


class InputError(ValueError):
    """The rules, the facts or the baseline are wrong. The message says where, and how to mend them."""


class CheckFailed(AssertionError):
    """A check did not pass. The message is its text report."""


class Rows:
    """The offending rows of a rule, for `polars.DataFrame`, `pyarrow.table` or any other reader of Arrow streams."""

    def __init__(self, run: Run, rule: int) -> None:
        self._run = run
        self._rule = rule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._run.rows(self._rule)


class RuleResult(NamedTuple):
    name: str
    verdict: Verdict
    message: str
    subjects: int
    new: int
    """How many violations the baseline lacks. Without one, that is all of them."""
    known: int
    rows: Rows


class Report(Mapping[str, RuleResult]):
    """The result of each rule, by its name."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._results = {
            result[0]: RuleResult(*result, Rows(run, at))
            for at, result in enumerate(run.results())
        }

    @property
    def exit_code(self) -> int:
        """That of `gnd check`: 0 passed, 1 violated, 2 nothing to judge, 4 undecided."""
        return self._run.exit_code()

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def raise_for_status(self) -> None:
        """Raises `CheckFailed` unless the check passed."""
        # This keeps the frame out of pytest's traceback.
        __tracebackhide__ = True
        if not self.ok:
            raise CheckFailed(str(self))

    def render(self, format: _Format = "text") -> str:
        """What `gnd check --format` would print."""
        return self._run.render(format)

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass by accident."""
        return self.ok

    def __getitem__(self, rule: str) -> RuleResult:
        return self._results[rule]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles and script cannot reach the notebook.
        page = html.escape(self.render("html"))
        return (
            '<iframe title="gnd report" sandbox="allow-scripts" '
            f'style="width: 100%; height: 560px; border: 0" srcdoc="{page}"></iframe>'
        )
