"""Polars exports two of its types in forms that are not Arrow's. This is imported only for its frames."""

from typing import Any, cast

import polars as pl


def in_standard_types(frame: object) -> pl.DataFrame:
    table = cast(pl.DataFrame, frame)
    return table.with_columns(
        table[name].cast(_standard(dtype))
        for name, dtype in table.schema.items()
        if _standard(dtype) != dtype
    )


def _standard(dtype: Any) -> Any:
    match dtype:
        case pl.Null():
            return pl.String()
        case pl.Int128():
            return pl.Decimal(38, 0)
        case pl.List():
            return pl.List(_standard(dtype.inner))
        case pl.Array():
            return pl.Array(_standard(dtype.inner), dtype.size)
        case pl.Struct():
            return pl.Struct({it.name: _standard(it.dtype) for it in dtype.fields})
    return dtype
