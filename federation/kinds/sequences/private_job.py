"""The private job that finds sequences. Each site's fragment is a history of its own."""

import numpy as np
import polars as pl

from federation.arrays import Int64s, offsets_of
from federation.counting.candidates import single_items
from federation.counting.itemsets import Itemsets, Level
from federation.data.dataset import Dataset
from federation.data.records import Records
from federation.job.outcome import Findings, Outcome, arrived_at
from federation.job.spec import Job
from federation.kinds.sequences import SEQUENCES
from federation.kinds.sequences.job import events_in, records_in, search_in, timed_events
from federation.kinds.sequences.steps import Sequences
from federation.kinds.sequences.tree import stored
from federation.privacy.caps import count_lengths, cut
from federation.privacy.leaders import last_kept
from federation.steps.private_findings import private_findings
from federation.steps.private_join import join_privately
from federation.steps.private_vocabulary import find_likely, plan_levels, settle_items
from federation.steps.threshold import settle_threshold
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Party


def mine_sequences_privately(job: Job, dataset: Dataset, party: Party) -> Findings:
    events, records, warning = timed_events(job, dataset)
    joined, release = join_privately(dataset, job, party, joins=False)
    threshold = settle_threshold(job, joined.total, joined.announced.floor)
    likely = find_likely(
        dataset.items["name"], joined.with_records(records), job, release, threshold
    )

    events = events_in(joined, events).unique().sort("record", "time")
    # The cap is on events, so here each event stands for an item of its own.
    lengths = np.bincount(events["record"].to_numpy(), minlength=len(records))
    histories = Records(offsets_of(lengths), np.arange(len(events), dtype=np.int32), len(events))
    wanted = likely.numbers[events["item"].to_numpy()] >= 0
    levels = plan_levels(
        likely, count_lengths(histories, wanted), job, release, threshold, joined.total
    )
    is_kept = np.zeros(len(events), np.bool_)
    is_kept[cut(histories, wanted, levels.cap).items] = True
    vocabulary = settle_items(likely, records_in(events.filter(is_kept), records), levels, job)

    events = events.with_columns(item=pl.when(pl.Series(is_kept)).then("item").otherwise(-1))
    search = search_in(events, job, vocabulary.numbers, len(vocabulary.items), party, threshold)
    search.noise = levels
    stopped = search.run(job.max_size, job.max_itemsets)
    counts = [vocabulary.counts, *search.open_counts(Disclosure.NOISY_COUNTS, joined.total)]
    found, counts = search.levels, _consistent(search.levels, counts)
    if job.top_k:
        threshold = last_kept(counts, job.top_k, job.min_size, threshold)
        vocabulary = vocabulary.reaching(threshold)
        found, counts = _reaching(found, counts, threshold)
        stopped &= len(found) == job.max_size
    opened = {SEQUENCES: stored(found, counts), **arrived_at(job, threshold)}
    items = vocabulary.items
    singles = Itemsets((Level(single_items(len(items)), vocabulary.counts),) if len(items) else ())
    outcome = Outcome(job, party.sites, joined.total, None, items, singles, None, stopped, opened)
    return private_findings(outcome, dataset, joined, release, warning)


def _consistent(levels: list[Sequences], counts: list[Int64s]) -> list[Int64s]:
    """No sequence is above its beginning or its end, which are a rule's two sides."""
    done = counts[:1]
    for level, own in zip(levels[1:], counts[1:], strict=True):
        done.append(np.minimum(own, np.minimum(done[-1][level.prefix], done[-1][level.suffix])))
    return done


def _reaching(
    levels: list[Sequences], counts: list[Int64s], threshold: int
) -> tuple[list[Sequences], list[Int64s]]:
    """The rarest items come first, so dropping them lowers every step by their number."""
    rare, rows = int(counts[0].searchsorted(threshold)), np.zeros(1, np.int32)
    kept: list[Sequences] = []
    their_counts = []
    for level, own in zip(levels, counts, strict=True):
        if not (stays := own >= threshold).any() and kept:
            break
        sides = rows[level.prefix[stays]], rows[level.suffix[stays]]
        kept.append(Sequences(*sides, level.last[stays] - rare))
        their_counts.append(own[stays])
        rows = np.cumsum(stays, dtype=np.int32) - 1
    return kept, their_counts
