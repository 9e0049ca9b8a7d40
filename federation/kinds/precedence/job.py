"""Counting, for each frequent pair, the records in which either item came first."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from federation.arrays import Int32Matrix, Int64s
from federation.data.dataset import Dataset
from federation.data.first_times import FirstTimes
from federation.errors import JobError
from federation.job.spec import Job
from federation.kinds.precedence import PRECEDENCE
from federation.steps.join_records import Joined
from federation.steps.vocabulary import Vocabulary
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part, SharedTimes, Tally

_SECOND, _DAY = 10**6, 86_400 * 10**6
_YEAR_2000 = 10_957 * _DAY
_BITS = 7, 15, 23, 31, 39, 47, 55, 63
"""With one more that says there is a time, each is whole bytes."""


@dataclass(frozen=True)
class Scale:
    """Every site's times are whole `unit`s from `origin`, and fit in `bits` with their sign."""

    origin: int
    unit: int
    bits: int


def settle_scale(job: Job, dataset: Dataset, tally: Tally) -> Scale:
    """Early, so that a job without times fails before it has counted anything."""
    column = (
        pl.Series(dtype=pl.Int64) if dataset.events is None else dataset.events["time"].drop_nulls()
    )
    times, is_dated = column.to_physical().to_numpy(), column.dtype.is_temporal()
    facts = [
        len(times) * is_dated,
        len(times) * (not is_dated),
        (times % _DAY).any(),
        (times % _SECOND).any(),
    ]
    dates, steps, within_days, within_seconds = _any(facts, tally)
    if dates == steps:
        raise JobError(
            "some sites' times are dates and others' are plain numbers; "
            "set time_format for the numbers"
            if dates
            else "precedence needs to know when each item occurred; set time to that column, "
            "and give a period that has lines"
        )
    if job.gap is not None and job.gap.dated != dates:
        raise JobError(
            f"the times are dates, so max_gap needs a unit, such as {job.gap.length}d"
            if dates
            else "the times are steps, so max_gap must be a whole number, with no unit"
        )
    origin = _YEAR_2000 * dates
    unit = 1 if steps or within_seconds else _SECOND if within_days else _DAY
    ends = times.min(initial=origin), times.max(initial=origin)
    furthest = max(abs(int(end) - origin) for end in ends) // unit
    too_few = sum(_any([furthest >> (bits - 1) for bits in _BITS], tally))
    if too_few == len(_BITS):
        raise JobError("precedence takes steps of up to 18 digits; number them from 1")
    return Scale(origin, unit, _BITS[too_few])


def _any(facts: list[int], tally: Tally) -> list[bool]:
    """For each, whether it is true at some site."""
    passed = tally.at_least(
        Disclosure.TIME_SCALE, Part(np.array(list(map(bool, facts)), np.int64)), 1
    )
    return [at in passed for at in range(len(facts))]


def count_orders(
    job: Job,
    events: pl.DataFrame | None,
    scale: Scale,
    joined: Joined,
    vocabulary: Vocabulary,
    pairs: Int32Matrix,
    tally: Tally,
    threshold: int,
) -> dict[str, pl.DataFrame]:
    counts = pl.Series(dtype=pl.Int64).clear(2 * len(pairs))
    if len(pairs):
        first = _first_times(events, scale, vocabulary, len(joined.records))
        gap = 2**63 - 1 if job.gap is None else min(job.gap.length // scale.unit, 2**63 - 1)
        part = Part(first.take(joined.own_rows).count_orders(pairs, gap))
        if joined.rows.size:
            pieces = first.take(joined.shared)
            holders = joined.announced.holders(vocabulary.items["name"])
            every = np.arange(len(vocabulary.items), dtype=np.int32)
            fragments = replace(
                joined.fragments(every, holders), records=pieces.records, if_shared=None
            )
            most = vocabulary.counts if joined.is_as_dealt else None
            times = SharedTimes(fragments, pieces.times, scale.bits, most, joined.cohort)
            part = Part(part.own, tally.share_orders(times, pairs, gap), joined.rows.size)
        passed = tally.at_least(Disclosure.FREQUENT_ORDERS, part, threshold)
        counts = counts.scatter(
            passed, tally.total(Disclosure.ORDER_COUNTS, part.take(passed), joined.total)
        )
    return {
        PRECEDENCE: pl.DataFrame({"before": counts[: len(pairs)], "after": counts[len(pairs) :]})
    }


def _first_times(
    events: pl.DataFrame | None, scale: Scale, vocabulary: Vocabulary, records: int
) -> FirstTimes:
    shape, none = (records, len(vocabulary.items)), np.zeros(0, np.int32)
    if events is None:
        return FirstTimes.of(none, none, none.astype(np.int64), shape)
    events = events.drop_nulls()
    items = vocabulary.numbers[events["item"].to_numpy()]
    events = events.filter(items >= 0)
    times: Int64s = (events["time"].to_physical().to_numpy() - scale.origin) // scale.unit
    return FirstTimes.of(events["record"].to_numpy(), items[items >= 0], times, shape)
