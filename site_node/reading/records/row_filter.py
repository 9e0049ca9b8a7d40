"""The lines that `where` and the job's period keep."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from federation.arrays import Bools
from federation.data.dataset import Dataset
from federation.errors import FedmineError
from federation.job.options.period import span_of
from federation.job.spec import Job
from site_node.reading.conditions import Condition
from site_node.reading.identity_option import problem_with_identities
from site_node.reading.records.blank_keys import check_blank_keys, filled_down, grouped
from site_node.reading.records.columns import check_mined_width, has_a_record_a_line
from site_node.reading.records.line_groups import Grouping
from site_node.reading.records.numeric import read_numbers
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import texts_of
from site_node.reading.values.normalise import comparable, trimmed
from site_node.reading.values.times import read_times
from site_node.reading.warnings import LineCount, OfWhole

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def select_lines(
    table: Table, source: Source, job: Job | None, above: Mapping[int, str | None] | None = None
) -> tuple[Table, Grouping]:
    """The lines to read, and their records. The period only marks lines, so it decides nothing.

    With `above`, as for `filled_down`, they are part of a source; the caller judges blank keys.
    """
    if source.identity and job is not None and (problem := problem_with_identities(job)):
        raise FedmineError(problem)
    table = replace(table, is_private=job is not None and job.is_private)
    table = filled_down(table, source, above or {})
    # In turn, so that one condition can drop the lines that the next could not read.
    for condition in source.conditions:
        kept = _meeting(table, condition, source)
        if table.height and not kept.any():
            advice = OfWhole(f"no line meets the condition on {condition.column!r}; check where")
            table = replace(table, warnings=(*table.warnings, advice))
        table = table.filter(kept)
    check_mined_width(table, source)
    points = job is not None and job.traits.reads_points
    table, grouping = grouped(table, source, has_a_record_a_line(table, source, points))
    if above is None:
        check_blank_keys(*table.keyless, source)
    times = None if source.time is None else read_times(table.named(source.time), source)
    current, warnings = in_period(times, source, job)
    warnings = table.warnings + warnings
    return replace(table, times=times, current=current, warnings=warnings), grouping


def in_period(
    times: pl.Series | None, source: Source, job: Job | None
) -> tuple[Bools | None, tuple[str, ...]]:
    """Which lines to keep (None for all), and warnings."""
    if job is None or (job.since is None and job.until is None) or source.timeless:
        return None, ()
    if times is None:
        raise FedmineError(
            "since and until need each line's time; set time to its column, or set timeless if "
            "this source holds facts that apply in every period"
        )
    first, last = job.period_bounds
    kept = times.is_not_null()
    if kept.any():
        steps = times.dtype == pl.Int64
        if steps != isinstance(last if first is None else first, int):
            raise FedmineError(
                "its times are plain numbers, but since and until are dates; give them as "
                "numbers, or set time_format to spreadsheet or unix"
                if steps
                else "its times are dates, so give since and until as dates, such as 2024-03-31"
            )
        if first is not None:
            kept &= times >= first
        if last is not None:
            kept &= times <= last
    blank = times.null_count()
    warnings = (LineCount.of("left out", blank, "with a blank time"),) if blank else ()
    return kept.to_numpy(), warnings


def of_period(
    make: Callable[[Grouping], Dataset],
    grouping: Grouping,
    current: Bools | None,
    job: Job | None,
    lines: Bools | None = None,
) -> Dataset:
    """`current` marks the lines in the period, if there is one, and `lines` those to use."""
    if current is None:
        return make(grouping.only(lines))
    if job is None or not job.cohort:
        return make(grouping.only(current if lines is None else current & lines))
    grouping = grouping.only(lines)
    records = np.where(current, grouping.records, np.int32(-1))
    return replace(
        make(replace(grouping, records=records)),
        all_times=make(grouping),
        in_period=np.bincount(records[records >= 0], minlength=grouping.count) > 0,
    )


def _meeting(table: Table, condition: Condition, source: Source) -> Bools:
    column = table.named(condition.column)
    if condition.operator not in _COMPARISONS:
        equal = _equal(column, condition.values, source)
        return equal if condition.operator == "=" else ~equal
    compare, (text,) = _COMPARISONS[condition.operator], condition.values
    bound = pl.Series([text]).cast(pl.Float64, strict=False)[0]
    if bound is not None:
        values = read_numbers(column, source, table)
    else:
        try:
            bound = span_of(text)[condition.operator in ("<=", ">")]
        except ValueError:
            raise FedmineError(
                f"where compares {condition.column!r} with {text!r}; {condition.operator} takes a "
                "number such as 2.5, or a date such as 2024-03-31"
            ) from None
        values = read_times(column, source)
        if values.dtype == pl.Int64:
            raise FedmineError(
                f"where compares {condition.column!r}, which holds plain numbers, with a date; "
                "give a number, or set time_format to spreadsheet or unix"
            )
    return np.asarray(compare(values, bound).fill_null(False))


def _equal(column: pl.Series, wanted: tuple[str, ...], source: Source) -> Bools:
    """Values compare like keys, `*` is any text, and an empty value stands for a blank."""
    numbers, texts = texts_of(column, source)
    texts = comparable(texts, source)
    values = comparable(trimmed(pl.Series(wanted, dtype=pl.String), source), source)
    fits = texts.is_in(values.implode(), nulls_equal=True)
    for value in values.drop_nulls():
        if "*" in value:
            pattern = ".*".join(map(pl.escape_regex, value.split("*")))
            fits |= texts.str.contains(f"(?s)^{pattern}$").fill_null(False)
    return np.asarray(fits.to_numpy()[numbers])
