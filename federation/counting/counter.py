"""Counting one party's unshared records."""

from abc import abstractmethod

import numpy as np

from federation.arrays import Int32s, Int64s, WordMatrix
from federation.counting.bitmaps import Bitmaps
from federation.counting.blocks import Block, build_blocks
from federation.counting.candidates import AllPairs, Batch
from federation.counting.listed_pairs import ListedPairs
from federation.counting.scans import add_all_pairs
from federation.counting.weights import weight_by_size
from federation.data.out_of_core import Partitioned
from federation.data.records import Records
from federation.threads import each, pieces


class Counter:
    """Counts over the frequent items: item i of the records is `numbers[i]`, or -1 if rare."""

    is_in_memory = True

    def __init__(self, records: Records, numbers: Int32s, item_count: int) -> None:
        self.item_count = item_count
        self._blocks = build_blocks(records, numbers, item_count)
        self.bitmaps: Bitmaps | None = None
        self._prepared: WordMatrix | None = None

    @staticmethod
    def of_blocks(blocks: list[Block], item_count: int, pairs: WordMatrix | None) -> "Counter":
        """For one batch over blocks that were built earlier. `pairs` is as for `prepare`."""
        counter = Counter(Records.none(), np.zeros(0, np.int32), item_count)
        counter._blocks = blocks
        if pairs is not None:
            counter.bitmaps = Bitmaps(counter._listed(pairs), keep=False)
        return counter

    def prepare(self, pairs: WordMatrix) -> None:
        """Call before counting larger itemsets, with pairs that include all of theirs."""
        self.bitmaps = None  # freed before the next are built
        self.bitmaps, self._prepared = Bitmaps(self._listed(pairs)), pairs

    def count(self, batch: Batch) -> Int32s:
        counts = np.zeros(len(batch), np.int32)
        if not self._blocks:  # as at the coordinator
            return counts
        if isinstance(batch, AllPairs):
            self._add_all(batch, counts)
        elif batch.smaller.shape[1] == 1:
            counts += self._listed(batch.members).sums(np.ones(self.item_count + 1, np.int64))
        elif self.bitmaps is None:
            raise RuntimeError("prepare comes before counting triples")
        else:
            self.bitmaps.add_counts(batch, counts)
        return counts

    def weigh(self, pairs: WordMatrix) -> Int64s:
        """This party's update to the mind-map."""
        if pairs is self._prepared and self.bitmaps and self.bitmaps.weights is not None:
            return self.bitmaps.weights
        return self._listed(pairs).sums(weight_by_size(self.item_count))

    def _add_all(self, batch: AllPairs, counts: Int32s) -> None:
        def add(items: slice) -> None:
            starts = batch.starts[items.start : items.stop + 1]
            for block in self._blocks:
                add_all_pairs(*block.index, batch.first + items.start, starts, counts)

        items = len(batch.starts) - 1
        steps = sum(block.steps(batch.first, batch.first + items) for block in self._blocks)
        each(add, pieces(items, steps))

    def _listed(self, pairs: WordMatrix) -> ListedPairs:
        return ListedPairs.of(self._blocks, pairs, self.item_count)


class CountedInParts(Partitioned):
    @abstractmethod
    def counter(self, numbers: Int32s, item_count: int) -> Counter:
        """Sums what a `Counter` finds in each partition."""


def counter_for(records: Records, numbers: Int32s, item_count: int) -> Counter:
    """For records in memory or in partitions."""
    if isinstance(records, CountedInParts):
        return records.counter(numbers, item_count)
    return Counter(records, numbers, item_count)
