"""Columns that a job reads as numbers."""

from collections.abc import Callable

import numpy as np
import polars as pl

from federation.arrays import Int32s
from federation.errors import FedmineError
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import holds_lists, is_collection, series_of, texts_of
from site_node.reading.values.normalise import blanked
from site_node.reading.values.numerals import each_numeral, in_doubt, plain_numerals


def read_numbers(
    column: pl.Series, source: Source, table: Table, problems: list[str] | None = None
) -> pl.Series:
    """Each line's number, or null. With `problems`, a bad value is noted there, and is null."""

    def complain(problem: str) -> None:
        if problems is None:
            raise FedmineError(problem)
        problems.append(f"some values count as blank, as {problem}")

    if problems is not None and holds_lists(column):
        complain(f"{column.name!r} holds lists; give each line one number")
        column = series_of([None if is_collection(type(one)) else one for one in column.to_list()])
    if column.dtype.is_numeric() and not source.missing:
        values = column.cast(pl.Float64).fill_nan(None)
        if not values.is_infinite().any():
            return values
    numbers, spellings = texts_of(column, source)
    texts, marks = spellings, (source.decimal, table.separator)
    if not (column.dtype.is_numeric() or table.is_private):
        texts = plain_numerals(bare_amounts(texts), column.name, *marks, strict=True)
    elif not column.dtype.is_numeric():
        texts, doubtful = each_numeral(bare_amounts(texts), *marks, strict=True)
        for text in texts.filter(doubtful).head(1):
            complain(in_doubt(column.name, text))
        texts, spellings = blanked(texts, doubtful), blanked(spellings, doubtful)
    values = texts.cast(pl.Float64, strict=False)
    is_unread = ~values.is_finite().fill_null(False)
    for text in spellings.filter(is_unread).drop_nulls().head(1):
        complain(f"{column.name!r} holds {text[:40]!r}, which is no number; add it to missing")
    return values.scatter(is_unread.arg_true(), None).gather(numbers)


def bare_amounts(texts: pl.Series) -> pl.Series:
    """Without a currency sign, and with a plain minus in front for any other way to write one."""
    texts = texts.str.normalize("NFKC").str.replace(r"\s*\p{Sc}\s*", "")
    return texts.str.replace(r"^\((.+)\)$|^−(.+)|^(.+)-$", "-$1$2$3")


def per_record(
    values: pl.Series, records: Int32s, count: int, ids: Callable[[], pl.Series] | None
) -> pl.Series:
    """Each record's one value, from those of its lines. Line i lies in `records[i]`, or in none.

    A record with two is refused by its id. Without `ids` it has NaN, which `merge` makes null.
    """
    given = values.is_not_null().to_numpy() & (records >= 0)
    numbers, records = values.to_numpy()[given], records[given]
    result = np.full(count, np.nan)
    result[records] = numbers
    differs = result[records] != numbers
    if ids is not None and differs.any():
        at = differs.argmax()
        record = int(records[at])
        raise FedmineError(
            f"record {ids()[record]!r} has both {numbers[at]:.15g} and {result[record]:.15g} as "
            f"{values.name}; give each record one value, or group the lines by another id or key"
        )
    doubled = np.unique(records[differs])
    return pl.Series(values.name, result, nan_to_null=True).scatter(doubled, np.nan)
