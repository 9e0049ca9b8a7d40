"""The job that finds sequences. One owner alone, each site and the coordinator all run it."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from federation.arrays import Int32s
from federation.data.dataset import Dataset
from federation.data.records import Records, records_of
from federation.errors import FedmineError
from federation.job.outcome import Findings, Local
from federation.job.spec import Job
from federation.kinds.sequences import SEQUENCES
from federation.kinds.sequences.histories import Histories
from federation.kinds.sequences.search import SequenceSearch
from federation.kinds.sequences.tree import stored
from federation.observer import Observer
from federation.steps.join_records import Joined
from federation.steps.whole_records import agree, join_whole_records
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Party

_NO_EVENTS = {"record": pl.Int32, "item": pl.Int32, "time": pl.Int64}


def mine_sequences(job: Job, dataset: Dataset, party: Party) -> Findings:
    events, records, warning = timed_events(job, dataset)
    why = "no site knows how its events fall among another's"
    joined = join_whole_records(job, dataset, party, why)
    events = events_in(joined, events)

    def trial(numbers: Int32s, item_count: int, _: object, threshold: int) -> SequenceSearch:
        quiet = replace(party, observer=Observer())
        return search_in(events, job, numbers, item_count, quiet, threshold)

    agreed = agree(job, joined, records, dataset.items, party, trial)
    numbers, item_count = agreed.vocabulary.numbers, len(agreed.vocabulary.items)
    search = search_in(events, job, numbers, item_count, party, agreed.threshold)
    stopped = search.run(job.max_size, job.max_itemsets)
    counts = search.open_counts(Disclosure.SEQUENCE_COUNTS, joined.total)
    opened = {SEQUENCES: stored(search.levels, [agreed.vocabulary.counts, *counts])}
    return Findings(agreed.outcome(party, stopped, opened), Local.at(party.tally.site, {}, warning))


def timed_events(job: Job, dataset: Dataset) -> tuple[pl.DataFrame, Records, str | None]:
    """The events with a time and an item, the records that they make, and a warning of others."""
    events = _events(job, dataset)
    if not (untimed := events["time"].null_count()):
        return events, dataset.records, None
    events = events.drop_nulls("time")
    warning = f"items without a time are in no sequence; left out {untimed:,} of them"
    return events, records_in(events, dataset.records), warning


def _events(job: Job, dataset: Dataset) -> pl.DataFrame:
    """Those that have an item."""
    if dataset.events is None:
        if len(dataset.items):
            raise FedmineError(
                "sequences need to know when each item occurred; set time to that column, or give "
                "a file in SPMF's format, or for each record a list of lists of items"
            )
        return pl.DataFrame(schema=_NO_EVENTS)
    times = dataset.events["time"]
    # A period says what the times are, so that no refusal depends on the lines that it picks.
    bounds = [isinstance(bound, datetime) for bound in job.period_bounds if bound is not None]
    dated = bounds or [times.dtype.is_temporal()] * bool(times.count())
    for name, gap in ("min_gap", job.least_gap), ("max_gap", job.gap):
        if gap is not None and dated and gap.dated != dated[0]:
            raise FedmineError(
                f"these times are steps, so {name} must be a whole number, with no unit"
                if gap.dated
                else f"these times are dates, so {name} needs a unit, such as {gap.length}d"
            )
    events = dataset.events
    return events.drop_nulls("item") if events["item"].has_nulls() else events


def events_in(joined: Joined, events: pl.DataFrame) -> pl.DataFrame:
    """Those of the records that are in the job."""
    if joined.unshared_rows is None:
        return events
    return events.filter(joined.counted[events["record"].to_numpy()])


def records_in(events: pl.DataFrame, like: Records) -> Records:
    pairs = events["record"].to_numpy(), events["item"].to_numpy()
    return records_of(*pairs, len(like), like.item_count)


def search_in(
    events: pl.DataFrame, job: Job, numbers: Int32s, item_count: int, party: Party, threshold: int
) -> SequenceSearch:
    """An event whose item is −1 counts for nothing, but still parts its neighbours."""
    histories = Histories.of(
        events["record"].to_numpy(),
        events["time"].cast(pl.Int64).to_numpy(),
        np.append(numbers, np.int32(-1)).take(events["item"].to_numpy()),
        item_count,
        0 if job.least_gap is None else job.least_gap.length,
        None if job.gap is None else job.gap.length,
        job.contiguous,
    )
    return SequenceSearch(histories, job.limits_gaps, party.tally, threshold, party.observer)
