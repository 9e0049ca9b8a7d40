"""How text is compared. Every site applies the same rules to each value, whatever its others."""

from collections.abc import Callable
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from federation.arrays import Int32s, Int64s, UInt32s
from federation.errors import FedmineError
from federation.kernels import kernel
from federation.names import BLANKS, column_name, fold
from site_node.reading.source import Source

_SAMPLE = 4096

# What databases, data frames and spreadsheets write for no value. Nan and Nat are names.
NO_VALUE = r"|(?i:null|\(null\)|#n/a|#(?:div/0|value|ref|num|null)!|#name\?)|NaN|nan|NAN|NaT|\\N"
_MAY_BE_NONE = r"(?i:none|n/?a|<na>|[-.?])"
NO_KEY = f"^(?:{_MAY_BE_NONE}|{NO_VALUE})$"
# ="007" keeps a spreadsheet from dropping the zeros.
_BLANK_OR_WRAPPED = f'^(?:{NO_VALUE}|=".*")$'


def distinct(values: pl.Series) -> tuple[Int32s, pl.Series]:
    """Each value's number, and the distinct values in order of appearance. Null is one of them."""
    if values.dtype.is_integer() and len(values) and not values.has_nulls():
        low, high = cast(int, values.min()), cast(int, values.max())
        if high - low < 4 * len(values) and -(2**62) < low < 2**62:
            return _by_codes(values, values.cast(pl.Int64).to_numpy(), low, high)
    # Hashing slows once its table outgrows the cache, so spare it what a sample shows it can.
    sample = values.head(_SAMPLE)
    if sample.n_unique() == len(sample) and values.n_unique() == len(values):
        return np.arange(len(values), dtype=np.int32), values.clone()
    if values.dtype != pl.String:
        rows = values.to_frame("value").with_row_index("row")
        codes = rows.select(pl.col("row").min().over("value")).to_series()
    elif len(values) > _SAMPLE and 2 * sample.rle_id()[-1] < _SAMPLE:
        runs = values.rle_id().to_numpy()
        numbers, values = distinct(values[first_places(runs, int(runs[-1]) + 1)])
        return numbers.take(runs), values
    else:
        codes = values.cast(pl.Categorical(pl.Categories.random())).to_physical()
    codes = codes.cast(pl.Int64).fill_null(-1)
    return _by_codes(values, codes.to_numpy(), -1, cast(int, codes.max()))


def _by_codes(values: pl.Series, codes: Int64s, low: int, high: int) -> tuple[Int32s, pl.Series]:
    """`distinct`, for values that are equal where their codes are."""
    numbers, firsts = _numbered(codes, low, high - low + 1)
    return numbers, values[pl.Series(firsts)]


@kernel
def _numbered(codes: Int64s, low: int, span: int) -> tuple[Int32s, UInt32s]:
    """Each code's number, and where each number first occurs."""
    known, firsts, count = np.full(span, -1, np.int32), np.empty(span, np.uint32), 0
    numbers = np.empty(len(codes), np.int32)
    for at in range(len(codes)):
        code = np.uint64(codes[at] - low)
        if known[code] < 0:
            known[code], firsts[count] = count, at
            count += 1
        numbers[at] = known[code]
    return numbers, firsts[:count]


def first_places(numbers: NDArray[np.integer], count: int) -> Int32s:
    """Where each of the numbers below `count` first occurs, or -1. Others may be -1."""
    places = np.full(count + 1, -1, np.int32)
    places[numbers[::-1]] = np.arange(len(numbers) - 1, -1, -1, dtype=np.int32)
    return places[:count]


def folded(texts: pl.Series, keep_case: bool = False) -> pl.Series:
    """`fold` for trimmed texts. Polars has no case folding, but for ASCII it is lower case."""
    others = texts.str.len_bytes() != texts.str.len_chars()
    exact = pl.Series([fold(text, keep_case) for text in texts.filter(others).to_list()])
    return changed_where(texts if keep_case else texts.str.to_lowercase(), others, lambda _: exact)


def item_names(texts: pl.Series, keep_case: bool) -> pl.Series:
    """`item_name` for trimmed texts."""
    names = folded(texts, keep_case)

    def with_plain_columns(items: pl.Series) -> pl.Series:
        parts = items.str.splitn("=", 2).struct.unnest()
        numbers, headings = distinct(parts.to_series(0))
        plain = pl.Series([column_name(heading, keep_case) + "=" for heading in headings])
        return plain.gather(numbers) + parts.to_series(1)

    return changed_where(names, names.str.contains("=", literal=True), with_plain_columns)


def comparable(texts: pl.Series, source: Source) -> pl.Series:
    """Trimmed texts in the form in which keys are compared."""
    return plainly_written(folded(texts, source.keep_case))


def trimmed(texts: pl.Series, source: Source) -> pl.Series:
    """The texts without space at their ends, and null for those that are blank or `missing`."""
    texts = texts.str.strip_chars(BLANKS)
    odd = texts.str.contains("^$" if source.verbatim else _BLANK_OR_WRAPPED)
    texts = changed_where(texts, odd, lambda some: some.str.extract('^="(.+)"$'))
    if source.missing:
        missing = comparable(pl.Series([value.strip(BLANKS) for value in source.missing]), source)
        texts.scatter(comparable(texts, source).is_in(missing.to_list()).arg_true(), None)
    return texts


def placeholders(texts: pl.Series) -> tuple[str, ...]:
    """Those of the usual stand-ins for no value that occur, alone or as `column=value`."""
    found = texts.filter(texts.str.contains(f"(?i)(?:^|=){_MAY_BE_NONE}$"))
    return tuple(sorted({text.rpartition("=")[2] for text in found.to_list()}))


def check_unrounded(texts: pl.Series, values: pl.Series) -> None:
    """Refuse keys or codes that have lost digits. `texts` are the distinct ones of `values`."""
    if values.dtype.is_integer() or values.dtype == pl.Decimal:
        return
    # A double has whole numbers up to 2^53, which is just over 9.007e15.
    long = r"(?:90(?:0[7-9]|[1-9]\d)\d{12}|9[1-9]\d{14}|\d{17,})\.0"
    rounded = texts.filter(texts.str.contains(rf"^-?(?:\d(?:[.,]\d+)?[eE]\+\d+|{long})$"))
    if values.dtype == pl.Float32:
        rounded = texts.filter(texts.cast(pl.Float64).abs() >= 2.0**24)
    for text in rounded:
        raise FedmineError(
            f"{values.name or 'the data'} holds {text}, a rounded number that may stand for "
            "several; export the column again as text"
        )


def plainly_written(texts: pl.Series) -> pl.Series:
    """Undo what a typed export adds: 17850.0 is 17850, and a date at midnight is the date."""
    return changed_where(texts, texts.str.contains(r"\.0$|:"), _without_idle_parts)


def _without_idle_parts(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace(r"^(-?(?:0|[1-9][0-9]*))\.0$", "${1}")
    moment = r"^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?$"
    texts = texts.str.replace(moment, "${1} ${2}${3}")
    return texts.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")


def blanked(values: pl.Series, chosen: pl.Series) -> pl.Series:
    return values.clone().scatter(chosen.arg_true(), None)


def changed_where(
    texts: pl.Series, chosen: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    if not chosen.any():
        return texts
    rows = chosen.arg_true()
    return texts.clone().scatter(rows, change(texts.gather(rows)))
