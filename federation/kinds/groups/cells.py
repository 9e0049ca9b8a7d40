"""Counting itemsets in a part of the records: a group, or a group within a stratum."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int32s, Int64s, WordMatrix
from federation.counting.candidates import Batch, Candidates, Recipe, pruned
from federation.counting.counter import counter_for
from federation.counting.search import Search
from federation.data.dataset import Dataset
from federation.data.records import Records
from federation.data.row_selection import count_items, take_rows
from federation.data.wildcards import matching
from federation.errors import JobError
from federation.job.criteria import Has
from federation.job.spec import Job
from federation.kinds.groups import OTHER_STRATUM
from federation.steps.join_records import Joined
from federation.steps.selection import Selection
from federation.steps.vocabulary import scatter
from federation.tally.interface import Part, Party, SharedRecords

MOST_STRATA = 50
Apart = Callable[[pl.Series], Int32Matrix | None]
"""From the items' names, the pairs that no itemset may hold."""
Judge = Callable[[list[Part]], tuple[Int64s, Int64s | None]]
"""From each group's counts of a batch: the positions that pass, and any counts that it opened."""


def two_groups(job: Job, dataset: Dataset, joined: Joined, party: Party) -> list[Selection]:
    """A record that meets both criteria is in neither group."""
    one, other = joined.selector(dataset, job, party).select(job.group_criteria)
    return [joined.among(one & ~other), joined.among(other & ~one)]


def is_compared(names: pl.Series, job: Job) -> Bools:
    """An item that is a group by itself would only tell the groups apart."""
    return ~matching(names, [one.pattern for one in job.group_criteria if isinstance(one, Has)])


def strata_of(
    job: Job, frequent: pl.DataFrame, dataset: Dataset, joined: Joined, party: Party
) -> dict[str, Selection]:
    """A record is in the first stratum by name whose item it holds, or in a last one."""
    if job.strata is None:
        return {}
    items = frequent.filter(matching(frequent["name"], [job.strata])).sort("name")
    if not 1 <= len(items) <= MOST_STRATA:
        private = "; in a private job they must be among those that are mined" * job.is_private
        raise JobError(
            f"strata must fit 1 to {MOST_STRATA} frequent items, and it fits {len(items):,}; "
            f"name a column's values, as in region=*{private}"
        )
    criteria = [Has(name, is_literal=True) for name in items["name"]]
    first, *rest = joined.selector(dataset, job, party).select(criteria)
    strata, left = [first], ~first
    for holders in rest:
        strata.append(holders & left)
        left &= ~holders
    return dict(zip([*items["label"], OTHER_STRATUM], [*strata, left], strict=True))


@dataclass(frozen=True)
class Table:
    """The records of both groups and any others, over the items that are compared."""

    unshared: Records
    rows: Int64s
    """Which of this party's records those are."""
    numbers: Int32s
    item_count: int
    shared: SharedRecords | None
    party: Party

    def within(self, cell: Selection) -> "Cell":
        records = take_rows(self.unshared, np.flatnonzero(cell.own[self.rows]))
        shared = (
            None if self.shared is None or cell.shared is None else self.shared.within(cell.shared)
        )
        search = Search(
            counter_for(records, self.numbers, self.item_count), shared, self.party.tally, 1
        )
        return Cell(search, scatter(count_items(records), self.numbers, self.item_count))


@dataclass(frozen=True)
class Cell:
    search: Search
    own_items: Int64s

    def count_items(self) -> Part:
        if (shared := self.search.shared) is None:
            return Part(self.own_items)
        return Part(self.own_items, shared.count_items(), len(shared))

    def prepare(self, levels: list[WordMatrix], batches: Iterable[Batch]) -> None:
        if self.search.shared is not None:
            self.search.shared.afford(levels, (batch.members for batch in batches))
        if len(levels) == 2:
            self.search.counter.prepare(levels[1])

    def count_all(self, size: Part, levels: list[WordMatrix]) -> Part:
        """The cell's `size`, then the counts of these itemsets. The first level has every item."""
        singles = self.count_items()
        if size.shares is not None and singles.shares is not None:
            size = replace(size, shares=size.shares.astype(singles.shares.dtype))
        parts = [size, singles]
        for at in range(1, len(levels)):
            batch = Candidates.of(levels[at - 1], levels[at])
            self.prepare(levels[:at], [batch])
            parts.append(self.search.count(batch, levels[:at]))
        return Part.join(parts)


@dataclass(kw_only=True)
class GroupSearch(Search):
    """Keeps the itemsets that are frequent in either group."""

    cells: Sequence[Cell]
    judge: Judge

    @classmethod
    def over(
        cls, cells: Sequence[Cell], judge: Judge, party: Party, apart: WordMatrix | None
    ) -> "GroupSearch":
        counter = cells[0].search.counter
        return cls(counter, None, party.tally, 1, party.observer, apart, cells=cells, judge=judge)

    def _recipes(self) -> list[Recipe]:
        return [partial(pruned, make) for make in super()._recipes()]

    def _prepare(self, recipes: Sequence[Recipe]) -> None:
        for cell in self.cells:
            cell.prepare(self.levels, (make() for make in recipes))

    def _test(self, batch: Batch) -> tuple[Candidates, Part]:
        if not len(batch):
            return super()._test(batch)
        passed, opened = self.judge([cell.search.count(batch, self.levels) for cell in self.cells])
        return batch.take(passed), Part(passed, opened=opened)
