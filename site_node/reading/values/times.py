"""A column of times: moments in UTC, or steps. A time without a zone is taken as UTC."""

from typing import cast

import polars as pl

from federation.errors import FedmineError
from site_node.reading.source import Source
from site_node.reading.values.as_text import texts_of
from site_node.reading.values.dates import read_dates
from site_node.reading.values.normalise import distinct, folded

MOMENT = pl.Datetime("us", "UTC")

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_LAST_MOMENT = 253_402_300_800 * _SECOND  # the year 10000
# The microseconds in a unit, and the units before 1970.
_COUNTED = {"spreadsheet": (_DAY, 25_569), "unix": (_SECOND, 0), "unix-ms": (1000, 0)}
_USUAL_DAYS = (20_000, 60_000)
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?$"
_CLOCK = (
    r"^(?P<date>.*?)(?:(?:t|,?\s+(?:at\s+)?)"
    r"(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9]|60)(?:[.,](?P<fraction>[0-9]+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:z|utc|gmt)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?)?)?$"
)


def read_times(column: pl.Series, source: Source) -> pl.Series:
    if column.dtype in (pl.Date, pl.Datetime):
        return column.cast(MOMENT).alias("time")
    times = column.cast(pl.Int64) if _are_steps(column, source) else _from_texts(column, source)
    # A spreadsheet saves a date that has lost its format as a number of days.
    if not source.time_format and times.dtype == pl.Int64 and _all_within(times, *_USUAL_DAYS):
        raise FedmineError(
            f"the time column {column.name!r} holds {times.drop_nulls()[0]}, which may be a "
            "spreadsheet's date; set time_format to spreadsheet or steps"
        )
    return times.alias("time")


def _are_steps(column: pl.Series, source: Source) -> bool:
    """Whether it holds whole numbers that read as themselves: none may be a date like 20240331."""
    if not column.dtype.is_integer() or source.missing or source.time_format not in (None, "steps"):
        return False
    return _all_within(column, -(2**63), 19_000_100) or _all_within(column, 20_991_232, 2**63 - 1)


def _all_within(numbers: pl.Series, low: int, high: int) -> bool:
    least, most = cast(int | None, numbers.min()), cast(int, numbers.max())
    return least is not None and low <= least and most <= high


def without_clock(texts: pl.Series) -> pl.Series:
    """The day that each lower-case text names, whatever its time and zone."""
    return texts.str.extract(_CLOCK).fill_null(texts)


def of_texts(texts: pl.Series, form: str | None) -> pl.Series:
    """Null for a text that cannot be read."""
    if form in _COUNTED:
        return _counted(texts, *_COUNTED[form])
    if form is not None and "%" in form:
        return _by_pattern(texts, form)
    if form == "steps" or (form is None and _are_numbers(texts)):
        return texts.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    return _written(texts, form)


def _from_texts(column: pl.Series, source: Source) -> pl.Series:
    (numbers, texts), form = texts_of(column, source), source.time_format
    try:
        times = of_texts(texts, form)
    except FedmineError as error:
        raise FedmineError(f"the time column {column.name!r} {error}") from None
    for text in texts.filter(times.is_null() & texts.is_not_null()):
        kind = "whole number of steps" if times.dtype == pl.Int64 else "date or time"
        raise FedmineError(
            f"the time column {column.name!r} holds {text[:40]!r}, which is no {kind}"
            f"{f' under {form}' if form else ''}; add it to missing, or set time_format (steps, "
            "spreadsheet, unix, or a pattern like %d.%m.%Y)"
        )
    return times[numbers]


def _are_numbers(texts: pl.Series) -> bool:
    """Whether most are, so that a message blames the odd one out, and none may be a date."""
    numbers = texts.drop_nulls().head(1000).str.contains(r"^-?[0-9]+([.,][0-9]+)?$")
    return 2 * numbers.sum() > len(numbers) and not texts.str.contains(_COMPACT_DATE).any()


def _counted(texts: pl.Series, unit: int, start: int) -> pl.Series:
    counts = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    # A fraction of a day is seldom written to more than a second.
    step = _SECOND if unit == _DAY else 1
    micros = ((counts - start) * (unit // step)).round() * step
    micros = micros.scatter((micros.abs() >= _LAST_MOMENT).arg_true(), None)
    return micros.cast(pl.Int64, strict=False).cast(MOMENT)


def _by_pattern(texts: pl.Series, pattern: str) -> pl.Series:
    try:
        return texts.str.to_datetime(pattern, time_unit="us", strict=False).cast(MOMENT)
    except pl.exceptions.PolarsError:
        raise FedmineError(
            f"cannot be read with {pattern!r}; give a whole pattern, like %d.%m.%Y %H:%M"
        ) from None


def _written(texts: pl.Series, order: str | None) -> pl.Series:
    """Polars reads the commonest form quickly. Of the others, only distinct days reach Python."""
    times = pl.Series(dtype=pl.Int64).clear(len(texts))
    sample = texts.drop_nulls().head(1)
    if len(sample) and sample.str.contains(_ISO)[0]:
        pattern = f"%Y-%m-%d{sample[0][10]}%H:%M:%S%.f{'Z' * sample[0].endswith('Z')}"
        times = texts.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        # The pattern would also take 01-02-03 for a date in the year 1.
        times = times.cast(pl.Int64).scatter((texts.str.slice(4, 1) != "-").arg_true(), None)
    rest = (times.is_null() & texts.is_not_null()).arg_true()
    if len(rest):
        parts = folded(texts.gather(rest)).str.extract_groups(_CLOCK).struct.unnest()
        numbers, dates = distinct(parts["date"].fill_null(""))
        days = pl.Series(read_dates(dates.to_list(), order, "time_format"), dtype=pl.Date)
        times.scatter(rest, days.cast(pl.Int64).gather(numbers) * _DAY + _since_midnight(parts))
    return times.cast(MOMENT)


def _since_midnight(parts: pl.DataFrame) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    half = pl.col("half")
    hour = (
        pl.when(half.is_null() | (number("hour") > 12))
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (half == "p").cast(pl.Int64))
    )
    zone = (60 * number("hours") + number("minutes")) * pl.when(sign="-").then(-1).otherwise(1)
    seconds = 60 * (60 * hour + number("minute") - zone) + number("second")
    fraction = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    return parts.select(seconds * _SECOND + fraction).to_series()
