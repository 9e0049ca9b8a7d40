"""How one site's own records differ from the federation's. It is worked out there, and stays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s, kth_largest
from federation.counting.candidates import Candidates
from federation.counting.counter import Counter, counter_for
from federation.counting.itemsets import Itemsets, Level
from federation.counting.tables import all_counts
from federation.data.dataset import WHOLE_NAME, Dataset
from federation.data.row_selection import count_items
from federation.job.outcome import Outcome
from federation.kinds.itemsets.extra_items import ExtraItems
from federation.steps.vocabulary import places_in, scatter
from fedmine.analysis.intervals import with_count_interval
from fedmine.analysis.item_lists import itemset_table
from fedmine.tables.hierarchy import listed_by_size

SUPPORT = "support"
"""Its name among a site's local tables."""
MOST_ITEMSETS = 10_000
"""Beside the single items. Counting every itemset again would take as long as the job."""


def support_refusal(outcome: Outcome) -> str | None:
    if not outcome.job.traits.finds_itemsets or not outcome.sites:
        return "only a job that finds itemsets across sites sets a site against the federation"
    if outcome.job.has_cohort:
        return (
            "a site does not learn which of its records are in a cohort, so it cannot set them "
            "against the federation's; run a job without cohort and within"
        )
    return None


@dataclass(frozen=True)
class SiteRecords:
    """A site's records and fragments, over the frequent items of a finished job."""

    dataset: Dataset
    outcome: Outcome

    @classmethod
    def of(cls, dataset: Dataset, outcome: Outcome) -> "SiteRecords":
        return cls(ExtraItems(outcome.job).as_mined(dataset, outcome.opened), outcome)

    def weights(self) -> Int64s:
        """Of each frequent pair."""
        return self._counter.weigh(self.outcome.itemsets.of_size(2).members)

    def support(self) -> pl.DataFrame:
        """The greatest difference first."""
        outcome, records = self.outcome, len(self.dataset.records)
        levels, size = self._commonest(), len(outcome.items)
        counts = [scatter(count_items(self.dataset.records), self._numbers, size)]
        for at in range(1, len(levels)):
            if at == 2:
                self._counter.prepare(levels[1].members)
            batch = Candidates.of(levels[at - 1].members, levels[at].members)
            counts.append(self._counter.count(batch).astype(np.int64))
        table = itemset_table(Itemsets(tuple(levels)), outcome.items["label"], outcome.records)
        here, recorded = pl.Series(np.concatenate(counts)), self._recorded()
        kept = [np.zeros(0, np.bool_)]
        for level, listed in zip(levels, listed_by_size(outcome), strict=False):
            rows = outcome.itemsets.of_size(level.size).find(level.members)
            kept.append(listed[rows] & recorded[level.members].all(axis=1))
        return (
            with_count_interval(table, outcome)
            .with_columns(count_here=here, support_here=here / max(records, 1))
            .with_columns(difference=(pl.col("support_here") - pl.col("support")).round(12) + 0.0)
            .filter(np.concatenate(kept) & bool(records))
            .sort(pl.col("difference").abs(), descending=True, maintain_order=True)
        )

    @cached_property
    def _numbers(self) -> Int32s:
        return places_in(self.outcome.items["name"], self.dataset.items["name"])

    @cached_property
    def _counter(self) -> Counter:
        return counter_for(self.dataset.records, self._numbers, len(self.outcome.items))

    def _commonest(self) -> list[Level]:
        """No subset is rarer than its itemset, so each one's subsets are among them."""
        levels = self.outcome.itemsets.levels
        cut = kth_largest(all_counts(Itemsets(levels[1:])), MOST_ITEMSETS + 1)
        chosen = (
            Level(one.stored[one.counts > cut], one.counts[one.counts > cut]) for one in levels[1:]
        )
        return [*levels[:1], *filter(len, chosen)]

    def _recorded(self) -> Bools:
        """The items that this site would have seen. Of shared records it sees only its own part."""
        names = self.outcome.items["name"]
        recorded = names.is_in(self.dataset.items["name"].implode())
        if not self.dataset.has_keys or self.outcome.shared_records == 0:
            for prefix in self.dataset.prefixes:
                recorded |= (names + WHOLE_NAME).str.starts_with(prefix)
        return recorded.to_numpy()
