"""Checks rules over DataFrames and files. A rule with nothing to judge never passes."""

from ._calls import ArrowStream, check, snapshot
from ._report import CheckFailed, InputError, Report, Rows, RuleResult, Verdict

__all__ = [
    "ArrowStream",
    "CheckFailed",
    "InputError",
    "Report",
    "Rows",
    "RuleResult",
    "Verdict",
    "check",
    "snapshot",
]
