"""Higher-Order Apriori: grow the ends an item at a time, and keep the pairs that hold up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from federation.arrays import Bools, Floats, Int32Matrix, Int32s, Int64s, offsets_of
from federation.counting.itemsets import Itemsets, subset_rows
from federation.counting.sparse import any_equal, blocks, find_keys, pair_keys
from federation.errors import LimitError
from federation.job.spec import Job
from fedmine.analysis.higher_order.budget import LAST_PRODUCT_ORDER, Budget
from fedmine.analysis.higher_order.chains import Chains
from fedmine.analysis.higher_order.products import Product
from fedmine.analysis.higher_order.splits import CountMatrices
from fedmine.analysis.higher_order.sums import VIA_LENGTH, PathSums

_PAIRS_AT_ONCE = 2**17

_Sizes = tuple[int, int]


@dataclass(frozen=True)
class Rows:
    """Some rows of one order. Ends are numbered in a row through all levels."""

    sums: PathSums
    support: Floats
    latent: Bools

    @classmethod
    def none(cls) -> "Rows":
        ends, counts = np.zeros(0, np.int32), np.zeros(0, np.int64)
        sums = replace(PathSums.of_counts(ends, ends, counts), via=ends.reshape(0, VIA_LENGTH))
        return cls(sums, np.zeros(0), np.zeros(0, np.bool_))

    @classmethod
    def join(cls, parts: list["Rows"]) -> "Rows":
        return cls(
            PathSums.join([part.sums for part in parts]),
            np.concatenate([part.support for part in parts]),
            np.concatenate([part.latent for part in parts]),
        )

    def take(self, rows: Int64s) -> "Rows":
        return Rows(self.sums.take(rows), self.support.take(rows), self.latent.take(rows))

    def where(self, keep: Bools) -> "Rows":
        return self if keep.all() else self.take(np.flatnonzero(keep))


class HigherOrderApriori:
    """`run` fills `rows`, and `reach`: for each end, its paths to all single items. Both by order.

    A pair with too few choices of linking items, or with two values of a column, passes that on
    to every larger pair. So it is dropped at once, which changes no row and saves the memory.
    """

    def __init__(self, itemsets: Itemsets, columns: Int64s, job: Job) -> None:
        """`columns` has a number for each item, which only the values of one column share."""
        self._itemsets, self._columns, self._job = itemsets, columns, job
        self._budget = Budget()
        self._counts = CountMatrices(itemsets, self._budget.afford_entries)
        self._kept: dict[_Sizes, Int64s] = {}
        self._row_count = 0
        # An end is a hop less its linking item, so none is as large as the largest itemset.
        self.ends = itemsets.levels[:-1][: job.max_higher_size - 1]
        self._firsts = offsets_of(np.array([len(level) for level in self.ends], np.int64)).tolist()
        self.rows: dict[int, list[Rows]] = defaultdict(list, {2: [Rows.none()]})
        self.reach: dict[int, Floats] = defaultdict(lambda: np.zeros(self._firsts[-1]))

    def run(self) -> None:
        for size in range(2, min(self._job.max_higher_size, 2 * len(self.ends)) + 1):
            shapes = [(level.size, size - level.size) for level in self.ends]
            shapes = [sizes for sizes in shapes if 0 < sizes[1] <= len(self.ends)]
            linking_items = len(self._itemsets.of_size(1)) - size
            orders = range(2, min(self._job.max_order, linking_items + 1) + 1)
            if not orders:
                return
            needs = [self._afford(sizes, orders) for sizes in shapes]
            for sizes, need in zip(shapes, needs, strict=True):
                self._search(sizes, orders, need)
            if not any(len(self._kept[sizes]) for sizes in shapes):
                return

    def _afford(self, sizes: _Sizes, orders: range) -> Floats:
        needs = [self._budget.afford_paths(self._counts, sizes, order) for order in orders]
        return sum(needs[1:], needs[0])

    def _search(self, sizes: _Sizes, orders: range, need: Floats) -> None:
        kept = [np.zeros(0, np.int64)]
        for by_order in self._count_paths(sizes, orders, need):
            for order in orders:
                if sizes[1] == 1:
                    self._add_reach(sizes[0], order, by_order[order])
                rows = self._select(sizes, order, by_order)
                if sum(sizes) < self._job.max_higher_size:
                    kept.append(pair_keys(rows.sums.left, rows.sums.right))
                self._add_rows(sizes, order, rows)
        self._kept[sizes] = np.sort(np.concatenate(kept))

    def _count_paths(
        self, sizes: _Sizes, orders: range, need: Floats
    ) -> Iterator[dict[int, PathSums]]:
        """The paths of each order from 1 on, for one block of left ends after another."""
        counters = {1: self._counts.splits(*sizes).as_paths}
        for order in orders:
            method = Product if order <= LAST_PRODUCT_ORDER else Chains
            counters[order] = method(self._counts, sizes, order).paths
        # A product clears a cell for each hop, which a block must be large enough to repay.
        most = max(_PAIRS_AT_ONCE, len(self._counts.splits(1, sizes[1])))
        # The commonest ends have the most rows, so a table that is too large shows soonest there.
        for lefts in reversed(list(blocks(need, most))):
            yield {order: count(lefts) for order, count in counters.items()}

    def _add_reach(self, size: int, order: int, sums: PathSums) -> None:
        if len(sums):
            first = int(sums.left[0])
            totals = np.bincount(sums.left - first, sums.paths)
            self.reach[order][self._firsts[size - 1] + first :][: len(totals)] = totals

    def _select(self, sizes: _Sizes, order: int, by_order: dict[int, PathSums]) -> Rows:
        """The kept pairs that have enough choices at this order."""
        sums = by_order[order]
        sums = sums.take(np.flatnonzero(sums.choices >= self._job.min_via))
        keys = pair_keys(sums.left, sums.right)
        paths = {
            other: sums.paths if other == order else by_order[other].paths_at(keys)
            for other in by_order
        }
        support = np.zeros(len(sums))
        for other, found in paths.items():
            support += np.log10(1 + found) / other
        keep = (support > 0) & (support >= self._job.min_higher_support)
        left, right = (
            self.ends[size - 1].members.take(rows, axis=0)
            for size, rows in zip(sizes, (sums.left, sums.right), strict=True)
        )
        keep &= ~any_equal(self._columns.take(left), self._columns.take(right))
        for smaller in self._one_smaller(left):
            kept = self._kept[sizes[0] - 1, sizes[1]]
            keep &= find_keys(kept, pair_keys(smaller, sums.right))[0]
        for smaller in self._one_smaller(right):
            kept = self._kept[sizes[0], sizes[1] - 1]
            keep &= find_keys(kept, pair_keys(sums.left, smaller))[0]
        return Rows(sums, support, paths[1] == 0).where(keep)

    def _one_smaller(self, ends: Int32Matrix) -> Iterator[Int32s]:
        size = ends.shape[1]
        for positions in combinations(range(size), size - 1) if size > 1 else ():
            yield subset_rows(self._itemsets, ends, positions)

    def _add_rows(self, sizes: _Sizes, order: int, rows: Rows) -> None:
        rows = rows.where(rows.sums.paths > 0)
        self._row_count += len(rows.sums)
        if self._row_count > self._job.max_rows:
            raise LimitError(
                f"there are more than {self._job.max_rows:,} higher-order rows; raise the "
                "minimum support, min_via or min_higher_support, or raise max_rows"
            )
        sums = replace(
            rows.sums,
            left=rows.sums.left + self._firsts[sizes[0] - 1],
            right=rows.sums.right + self._firsts[sizes[1] - 1],
            # Only order 3 has its linking items still to rank.
            loads=rows.sums.loads if order == 3 else np.empty((len(rows.sums), 0)),
        )
        self.rows[order].append(replace(rows, sums=sums))
