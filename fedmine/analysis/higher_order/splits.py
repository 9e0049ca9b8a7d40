"""The counts as matrices: entry (A, B) is the joint count of disjoint itemsets A and B."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from federation.arrays import Floats, Int32Matrix, Int32s, Int64s, Out, owners_of
from federation.counting.itemsets import Itemsets, subset_rows
from federation.counting.sparse import row_starts
from federation.kernels import kernel
from fedmine.analysis.higher_order.sums import PathSums


@dataclass(frozen=True)
class Splits:
    """Each way to cut a frequent itemset, `whole`, into two parts of given sizes.

    All three are rows of their levels. Entries are sorted by `left`, then `right`.
    """

    starts: Int64s
    right: Int32s
    whole: Int32s
    level_counts: Int64s

    def __len__(self) -> int:
        return len(self.right)

    # The largest matrix of a job is used without these two, which would more than double it.
    @cached_property
    def left(self) -> Int32s:
        return owners_of(self.starts)

    @cached_property
    def counts(self) -> Int64s:
        return self.level_counts[self.whole]

    def add_up(self, values: Floats) -> Floats:
        """For each left part, the sum of its entries' values."""
        return np.bincount(self.left, values, len(self.starts) - 1).astype(np.float64)

    def as_paths(self, lefts: slice) -> PathSums:
        entries = slice(self.starts[lefts.start], self.starts[lefts.stop])
        return PathSums.of_counts(self.left[entries], self.right[entries], self.counts[entries])


class CountMatrices:
    """Builds each matrix once. `afford` hears its number of entries first, and may refuse."""

    def __init__(self, itemsets: Itemsets, afford: Callable[[int], None]) -> None:
        self.itemsets = itemsets
        self._afford = afford
        self._built: dict[tuple[int, int], Splits] = {}

    def splits(self, left_size: int, right_size: int) -> Splits:
        if (left_size, right_size) not in self._built:
            self._built[left_size, right_size] = self._build(left_size, right_size)
        return self._built[left_size, right_size]

    def _build(self, left_size: int, right_size: int) -> Splits:
        level = self.itemsets.of_size(left_size + right_size)
        self._afford(math.comb(level.size, left_size) * len(level))
        cuts = list(combinations(range(level.size), left_size))
        lefts, rights = (np.empty((len(cuts), len(level)), np.int32) for _ in range(2))
        for cut, chosen in enumerate(cuts):
            others = [position for position in range(level.size) if position not in chosen]
            lefts[cut] = subset_rows(self.itemsets, level.members, chosen)
            rights[cut] = subset_rows(self.itemsets, level.members, others)
        height = len(self.itemsets.of_size(left_size))
        starts = np.sum([row_starts(left, height) for left in lefts], axis=0)
        right, whole = np.empty(lefts.size, np.int32), np.empty(lefts.size, np.int32)
        _deal(lefts, rights, starts.copy(), right, whole)
        return Splits(starts, right, whole, level.counts)


@kernel
def _deal(
    lefts: Int32Matrix,
    rights: Int32Matrix,
    places: Out[Int64s],
    right: Out[Int32s],
    whole: Out[Int32s],
) -> None:
    """Sorts by left part alone: itemsets that lose the same items stay in their order."""
    for row in range(lefts.shape[1]):
        for cut in range(len(lefts)):
            place = places[lefts[cut, row]]
            right[place], whole[place] = rights[cut, row], row
            places[lefts[cut, row]] = place + 1
