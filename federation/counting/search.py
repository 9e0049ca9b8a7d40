"""The level-wise search for itemsets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from federation.arrays import Int64s, WordMatrix
from federation.counting.candidates import (
    Batch,
    Candidates,
    Recipe,
    all_pairs,
    pruned,
    single_items,
)
from federation.counting.counter import Counter
from federation.counting.depth_first import larger_levels
from federation.counting.itemsets import Level, find_rows
from federation.counting.levelwise import COSTLY_SECONDS, Levelwise, Noise
from federation.observer import Observer
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part, SharedRecords, Tally
from federation.threads import CORES


@dataclass(frozen=True)
class Tested:
    """Candidates of one size that were tested ahead of the loop."""

    members: WordMatrix
    part: Part
    passed: Int64s
    rest_fail: bool = False
    """All other candidates of this size were tested too."""


@dataclass
class Search(Levelwise[Batch, Candidates, WordMatrix]):
    """Finds the frequent itemsets of two or more items."""

    counter: Counter
    shared: SharedRecords | None
    tally: Tally
    threshold: int
    observer: Observer = field(default_factory=Observer)
    apart: WordMatrix | None = None
    """Pairs of items, sorted, that no itemset may hold."""
    noise: Noise | None = None

    levels: list[WordMatrix] = field(init=False)
    parts: list[Part] = field(default_factory=list, init=False)
    tested: dict[int, Tested] = field(default_factory=dict, init=False)
    """What Partition, or a pass over several sizes, has settled, by size."""
    untested_fail: bool = field(default=False, init=False)
    """Partition's theorem holds: whatever it did not test is rare."""
    frontier: Candidates | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.levels = [single_items(self.counter.item_count)]

    def run_alone(self, max_size: int | None, max_itemsets: int) -> bool:
        """As `run`, for an exact search with no other party. Past pairs it goes depth first."""
        is_plain = self.apart is None and not (self.tested or self.untested_fail)
        if max_size in (1, 2) or not (is_plain and self.counter.is_in_memory):
            return self.run(max_size, max_itemsets)
        if not self.next_level(max_itemsets):
            return False
        self.counter.prepare(self.levels[1])
        if (bitmaps := self.counter.bitmaps) is None or not bitmaps.are_kept:
            return self.run(max_size, max_itemsets)
        pairs = Level(self.levels[1], self.parts[0].own.astype(np.int64))
        most = max_itemsets - sum(map(len, self.levels))
        if (larger := larger_levels(bitmaps, pairs, self.threshold, max_size, most)) is None:
            return self.run(max_size, max_itemsets)  # which says at what size to stop
        for level in larger:
            self.observer.progress(f"size {level.size}: {len(level):,} frequent")
            self.levels.append(level.stored)
            self.parts.append(Part(level.counts))
        if len(self.levels) != max_size:
            return False
        self.frontier = Candidates.of(*self.levels[-2:])
        return self.run(max_size, max_itemsets)

    def count(self, batch: Batch, subsets: list[WordMatrix]) -> Part:
        own = self.counter.count(batch)
        if self.shared is None:
            return Part(own)
        return Part(own, self.shared.count(subsets, batch.members), len(self.shared))

    @property
    def _prunes(self) -> bool:
        """Noise can pass a candidate whose subset failed. A pass on shares skips such a one."""
        is_ahead = self.shared is not None and len(self.levels) + 1 in self.tested
        return self.noise is not None or is_ahead

    def _recipes(self) -> list[Recipe]:
        if self.frontier is None:
            return list(all_pairs(self.levels[0], self.tally.batch))
        recipes = self.frontier.extend(self.tally.batch, CORES if self._alone else 1)
        return [partial(pruned, make) for make in recipes] if self._prunes else recipes

    def _prepare(self, recipes: Sequence[Recipe]) -> None:
        size = len(self.levels) + 1
        if self.shared is not None:
            untested = (self._untested(make()).members for make in recipes)
            if (seconds := self.shared.afford(self.levels, untested)) >= COSTLY_SECONDS:
                shared = f"{len(self.shared):,} shared records"
                self.observer.progress(
                    f"size {size}: counting {shared} takes about {seconds:.0f} s"
                )
        if size == 3 and not self.untested_fail:
            self.counter.prepare(self.levels[1])

    def _survey(self, recipes: Sequence[Recipe]) -> tuple[int, list[int] | None]:
        if len(self.levels) == 1:
            return super()._survey(recipes)
        items = self.counter.item_count
        by_item = np.sum(
            [np.bincount(make().members.ravel(), minlength=items) for make in recipes], axis=0
        )
        return int(by_item.sum()) // (len(self.levels) + 1), by_item.tolist()

    def _keep_frequent(self, batch: Batch) -> tuple[Candidates, Part]:
        return self.without_apart(*self._test(batch))

    def without_apart(self, frequent: Candidates, part: Part) -> tuple[Candidates, Part]:
        if len(self.levels) == 1 and self.apart is not None:
            allowed = np.flatnonzero(find_rows(self.apart, frequent.members) < 0)
            return frequent.take(allowed), part.take(allowed)
        return frequent, part

    def _join(self, kept: list[Candidates]) -> WordMatrix:
        self.frontier = Candidates.join(kept)
        return self.frontier.members

    def _test(self, batch: Batch) -> tuple[Candidates, Part]:
        positions, parts = [], []
        untested = self._untested(batch)
        if len(untested):
            passed, part = self._judge(untested, self.count(untested, self.levels))
            frequent = untested.take(passed)
            if untested is batch:
                return frequent, part
            positions.append(batch.locate(frequent.members))
            parts.append(part)
        if (tested := self.tested.get(len(self.levels) + 1)) is None:
            return batch.take(_NONE), Part(_NONE)
        located = batch.locate(tested.members[tested.passed])
        positions.append(located[located >= 0])
        parts.append(tested.part.take(tested.passed[located >= 0]))
        joined = np.concatenate(positions)
        order = np.argsort(joined)
        return batch.take(joined[order]), Part.join(parts).take(order)

    def _judge(self, batch: Batch, part: Part) -> tuple[Int64s, Part]:
        return self._passing(Disclosure.FREQUENT_CANDIDATES, part)

    def _untested(self, batch: Batch) -> Batch:
        tested = self.tested.get(len(self.levels) + 1)
        if self.untested_fail or (tested is not None and tested.rest_fail):
            return batch.take(_NONE)
        if tested is None:
            return batch
        located = batch.locate(tested.members)
        return batch.take(np.delete(np.arange(len(batch)), located[located >= 0]))


_NONE = np.zeros(0, np.int64)
