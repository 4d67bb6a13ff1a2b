"""Turns Python's values into a run of gnd."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal, Protocol

from . import _native
from ._report import InputError, Report


class ArrowStream(Protocol):
    """A table of pandas, Polars, PyArrow, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: None = None, /) -> object: ...


_Path = str | os.PathLike[str]
_Rules = _Path | Mapping[str, object]
_Frames = Mapping[str, ArrowStream]
_Vars = Mapping[str, str | int | float | date]


def check(
    rules: _Rules = "gnd.yaml",
    facts: _Frames | None = None,
    baseline: _Path | None = None,
    *,
    vars: _Vars | None = None,
    select: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    now: str | date | None = None,
    allow_vacuous: bool = False,
    resolved: Literal["fail", "allow", "prune"] = "fail",
) -> Report:
    """Judges each rule of a rule file, or of a dict with the same keys.

    Each frame of `facts` takes the place of those facts' file. Against a `baseline`, which is a snapshot, a
    folder or `git:REV`, only new violations fail. Raises `InputError` if the rules or the facts are wrong.
    """
    arguments = _arguments(rules, facts, vars or {}, select, exclude, now)
    base = None if baseline is None else os.fspath(baseline)
    return Report(_sound(_native.check(arguments, base, resolved, allow_vacuous)))


def snapshot(
    rules: _Rules,
    file: _Path,
    facts: _Frames | None = None,
    *,
    vars: _Vars | None = None,
    now: str | date | None = None,
    force: bool = False,
) -> None:
    """Stores today's violations in `file`, as the baseline of later checks."""
    arguments = _arguments(rules, facts, vars or {}, (), (), now)
    _sound(_native.snapshot(arguments, os.fspath(file), force))


def _sound(run: _native.Run) -> _native.Run:
    errors = {3: InputError, 70: RuntimeError}
    if error := errors.get(run.exit_code()):
        raise error(run.render("text").rstrip())
    return run


def _arguments(
    rules: _Rules,
    facts: _Frames | None,
    vars: _Vars,
    select: str | Sequence[str],
    exclude: str | Sequence[str],
    now: str | date | None,
) -> dict[str, object]:
    facts = {} if facts is None else facts
    if not isinstance(facts, Mapping):
        raise TypeError('name each frame, as in facts={"orders": frame}')
    return {
        "rules": "<rules>" if isinstance(rules, Mapping) else os.fspath(rules),
        "text": _rule_file(rules, facts) if isinstance(rules, Mapping) else None,
        "facts": {name: _stream(name, frame) for name, frame in facts.items()},
        "now": None if now is None else str(now),
        "vars": [(name, str(value)) for name, value in vars.items()],
        "select": [select] if isinstance(select, str) else list(select),
        "exclude": [exclude] if isinstance(exclude, str) else list(exclude),
    }


def _stream(name: str, frame: ArrowStream) -> ArrowStream:
    if not hasattr(frame, "__arrow_c_stream__"):
        advice = (
            "call its collect()"
            if hasattr(frame, "collect")
            else "make a DataFrame of it"
        )
        raise TypeError(
            f"facts[{name!r}] is a {type(frame).__name__}, which is no Arrow stream; {advice}"
        )
    if type(frame).__module__.startswith("polars.dataframe"):
        from ._polars import in_standard_types

        return in_standard_types(frame)
    return frame


def _rule_file(rules: Mapping[str, object], frames: _Frames) -> str:
    """A frame needs no entry under `facts`, and its entry no `file`."""
    declared = rules.get("facts", {})
    if isinstance(declared, Mapping):
        declared = dict(declared)
        for name in frames:
            entry = declared.get(name, {})
            if isinstance(entry, Mapping) and "from" not in entry:
                declared[name] = {"file": name, **entry}
    whole = {"version": 1, **rules, "facts": declared}
    return json.dumps(whole, indent=2, ensure_ascii=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike | date):
        return str(value)
    raise TypeError(f"a rule file cannot hold a {type(value).__name__}")
