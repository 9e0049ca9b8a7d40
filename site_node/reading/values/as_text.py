"""Typed values as the text that a file would hold."""

import datetime
import decimal
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from federation.arrays import Int32s
from federation.errors import FedmineError
from site_node.reading.source import Source
from site_node.reading.values.normalise import distinct, plainly_written, trimmed

_EXACT_FLOATS = 2.0**53
_NULL_TYPES = {"NoneType", "NAType", "NaTType"}
_FRACTIONS = (float, np.floating, decimal.Decimal)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_SCALARS = (str, bytes, int, float, decimal.Decimal, datetime.date, datetime.time)


def spelled(values: pl.Series) -> tuple[Int32s, pl.Series]:
    """Each value's number, and the text of each number."""
    if values.dtype == pl.Object:
        values = series_of(values.to_list())
    if values.dtype.is_nested():
        raise FedmineError(f"column {values.name!r} holds {values.dtype}; use plain values")
    numbers, values = distinct(values)
    return numbers, as_text(values)


def texts_of(values: pl.Series, source: Source) -> tuple[Int32s, pl.Series]:
    """As `spelled`, with the texts `trimmed`. A whole number has nothing to trim."""
    numbers, texts = spelled(values)
    is_bare = values.dtype.is_integer() and not source.missing
    return numbers, texts if is_bare else trimmed(texts, source)


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        # A blank turns pandas' integers into floats, and other sites have no blank.
        values = values.fill_nan(None)
        whole = (values == values.floor()) & (values.abs() < _EXACT_FLOATS)
        integers = values.cast(pl.Int64, strict=False).cast(pl.String)
        return integers.zip_with(whole.fill_null(False), values.cast(pl.String))
    if values.dtype == pl.Duration:
        return values.dt.to_string("iso")
    if values.dtype == pl.Datetime:
        return plainly_written(values.cast(pl.String))
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise FedmineError(f"{values.name or 'a value'} is not text; convert it first") from None


def series_of(values: Sequence[Any]) -> pl.Series:
    """Python values as one column. Where types mix, each is turned to text in its own way."""
    kinds = set(map(type, values))
    if len(kinds) == 1:
        return _of_one_type(values, kinds.pop())
    if kinds <= {str, type(None)}:
        return pl.Series(values, dtype=pl.String)
    types = np.fromiter(map(id, map(type, values)), np.int64, len(values))
    parts = []
    for kind in kinds:
        chosen = types == id(kind)
        part = _of_one_type(list(itertools.compress(values, chosen.tolist())), kind)
        if part.dtype != pl.Null and not (part.dtype.is_float() and part.is_nan().all()):
            parts.append((np.flatnonzero(chosen), part))
    own = {part.dtype for _, part in parts}
    dtype = own.pop() if own in ({pl.Boolean()}, {pl.Float64()}) else pl.String()
    result = pl.Series(dtype=dtype).clear(len(values))
    for rows, part in parts:
        result.scatter(rows, as_text(part) if dtype == pl.String else part)
    return result


def column_of(values: list[Any], mark: str | None = None) -> pl.Series:
    """As `series_of`, but a cell may hold several values. `mark` is the source's `decimal`."""
    kinds = set(map(type, values))
    has_lists = any(map(is_collection, kinds))
    column = pl.Series(values, dtype=pl.Object) if has_lists else series_of(values)
    # Among other types a fraction becomes text, whose point would be taken to mark thousands.
    if mark == "," and not column.dtype.is_numeric():
        for number in (one for one in values if isinstance(one, _FRACTIONS) and one == one):
            if _THOUSANDS.fullmatch(str(number)):
                raise FedmineError(
                    f"the number {number} stands among values of other types; leave decimal unset, "
                    "or give its column one type"
                )
    return column


def _of_one_type(values: Sequence[Any], kind: type) -> pl.Series:
    if kind.__name__ in _NULL_TYPES:
        return pl.Series(dtype=pl.Null).clear(len(values))
    if issubclass(kind, np.generic) and not issubclass(kind, str):
        return pl.Series(np.array(values))
    if kind is int:
        try:
            return pl.Series(np.array(values, np.int64))
        except OverflowError:
            pass
    elif issubclass(kind, _SCALARS) and kind is not decimal.Decimal:
        return pl.Series(values, strict=False)
    elif issubclass(kind, Collection):
        raise FedmineError(f"an item must be text or a number, not a {kind.__name__}")
    return pl.Series(list(map(str, values)))


def is_collection(kind: type) -> bool:
    """Whether values of this type hold several items."""
    return issubclass(kind, Collection) and not issubclass(kind, str | bytes | Mapping)


def flattened(collections: Sequence[Collection[Any]]) -> tuple[Int32s, pl.Series]:
    """The members of all the collections, each with the number of its collection."""
    lengths = np.fromiter(map(len, collections), np.int64, len(collections))
    members = series_of(list(itertools.chain.from_iterable(collections)))
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), members


def holds_lists(column: pl.Series) -> bool:
    if column.dtype == pl.Object:
        return any(map(is_collection, set(map(type, column.to_list()))))
    return column.dtype in (pl.List, pl.Array)


def cells_of(column: pl.Series) -> tuple[Int32s, pl.Series]:
    """A column's values, each with its row. A cell that is a list gives several."""
    rows = np.arange(len(column), dtype=np.int32)
    if not holds_lists(column):
        return rows, column
    if column.dtype == pl.Object:
        return flattened([cell if is_collection(type(cell)) else [cell] for cell in column])
    lists = column.arr.to_list() if column.dtype == pl.Array else column
    lengths = lists.list.len().fill_null(0)
    return np.repeat(rows, lengths.to_numpy()), lists.filter(lengths > 0).explode()
