"""Comparing two groups with noise, in the capped records of a private job."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from federation.arrays import Int64s, WordMatrix
from federation.data.dataset import Dataset
from federation.data.records import Records
from federation.errors import LimitError
from federation.job.spec import Job
from federation.kinds.groups.cells import (
    Apart,
    GroupSearch,
    Table,
    is_compared,
    strata_of,
    two_groups,
)
from federation.kinds.groups.tables import itemsets_named, opened_tables, rows_of
from federation.privacy import norms
from federation.privacy.levels import NoisyLevels
from federation.privacy.release import Release
from federation.steps.join_records import Joined
from federation.steps.private_join import least_records
from federation.steps.private_vocabulary import Likely, described
from federation.steps.selection import Selection
from federation.steps.vocabulary import follow
from federation.tally.interface import Part


@dataclass(frozen=True)
class NoisyGroups:
    job: Job
    dataset: Dataset
    joined: Joined
    release: Release
    groups: list[Selection]
    sizes: Int64s

    @classmethod
    def open(cls, job: Job, dataset: Dataset, joined: Joined, release: Release) -> "NoisyGroups":
        """First of all, since the items are named for the smaller group's threshold."""
        groups = two_groups(job, dataset, joined, release.party)
        part = Part.join([group.size for group in groups])
        sizes = release.open(release.norms.group_sizes(), part, 2 * joined.total)
        least = least_records(job, joined.announced.floor)
        for group, size in zip(job.groups, sizes.tolist(), strict=True):
            if size < least:
                raise LimitError(
                    f"the group {group} has about {max(size, 0):,} records, and a private job at "
                    f"epsilon {job.epsilon:g} needs {least:,}; check its spelling, widen it, raise "
                    "epsilon, or ask for an exact result"
                )
        return cls(job, dataset, joined, release, groups, sizes)

    @property
    def thresholds(self) -> Int64s:
        floor = self.joined.announced.floor
        return np.array([max(self.job.threshold(size), floor) for size in self.sizes.tolist()])

    def compare(
        self,
        likely: Likely,
        capped: Records,
        overall: NoisyLevels,
        frequent: pl.DataFrame,
        labelled: Callable[[pl.DataFrame], pl.DataFrame],
        apart: Apart,
    ) -> dict[str, pl.DataFrame]:
        job, party = self.job, self.release.party
        strata = strata_of(job, frequent, self.dataset, self.joined, party)
        noise = replace(
            overall, threshold=1, reserve=norms.STRATA * bool(strata), sizes={}, in_groups=True
        )
        shared = None if likely.shared is None else likely.shared.capped(overall.cap)
        table = Table(
            capped, self.joined.own_rows, likely.numbers, len(likely.items), shared, party
        )

        def judge(parts: list[Part]) -> tuple[Int64s, Int64s]:
            counts = noise.estimates(Part.join(parts)).reshape(2, -1).T
            least = self.thresholds.clip(noise.sizes[max(noise.sizes)].threshold)
            passed = np.flatnonzero((counts >= least).any(axis=1))
            return passed, counts[passed]

        order, counts = np.flatnonzero(is_compared(likely.items["name"], job)), [self.sizes[None]]
        if noise.begin(1, len(order), None):
            passed, singles = judge(
                [table.within(group).count_items().take(order) for group in self.groups]
            )
            order, counts = order[passed], [*counts, singles]
        items = labelled(described(likely.items[order], job))
        shared = (
            None if shared is None or not len(order) else shared.ranked(order, likely.bounds[order])
        )
        table = replace(
            table,
            numbers=follow(likely.numbers, order, table.item_count),
            item_count=len(order),
            shared=shared,
        )
        cells = [table.within(group) for group in self.groups]
        search = GroupSearch.over(cells, judge, party, apart(items["name"]))
        search.noise = noise
        search.run(job.max_size, job.max_itemsets)
        counts += [part.opened for part in search.parts if part.opened is not None]

        levels = [members for members in search.levels if len(members)]
        named, lengths = itemsets_named(items["label"], levels), [1, *map(len, levels)]
        by_size = [noise.sizes[size + 1] for size in range(len(levels))]
        kept = np.repeat([1.0, *(own.kept for own in by_size)], lengths)
        deviations = [
            self.release.deviation(self.release.norms.group_sizes()),
            *(own.deviation for own in by_size),
        ]
        rows = [_rows(named, None, np.concatenate(counts).T, np.repeat(deviations, lengths), kept)]
        party.observer.progress(f"groups: {len(named) - 1:,} itemsets compared")
        if strata and levels:
            step = self._strata_step(levels, overall.cap)
            self.release.begin(step)
            for label, stratum in strata.items():
                parts = [
                    table.within(cell).count_all(cell.size, levels)
                    for cell in (group & stratum for group in self.groups)
                ]
                noisy = self.release.open_more(step, Part.join(parts), 2 * self.joined.total)
                scaled = np.rint(noisy.reshape(2, -1) / kept.round(4)).astype(np.int64)
                rows.append(_rows(named, label, scaled, self.release.deviation(step) / kept, kept))
        return opened_tables(rows)

    def _strata_step(self, levels: list[WordMatrix], cap: int) -> norms.Step:
        held = (
            norms.most_held(
                cap, members.shape[1], len(members), np.bincount(members.ravel()).tolist()
            )
            for members in levels
        )
        return self.release.norms.group_counts(1 + sum(held), self.release.left)


def _rows(
    named: pl.Series, stratum: str | None, counts: Int64s, deviations: np.ndarray, kept: np.ndarray
) -> pl.DataFrame:
    """Left as opened, since a count that was clipped would bias the ratios."""
    rows = rows_of(named, stratum, list(counts), deviation=deviations, kept=kept)
    return rows.with_columns(pl.col("deviation", "kept").round_sig_figs(4))
