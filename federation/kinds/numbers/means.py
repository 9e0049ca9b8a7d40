"""Extraordinary subsets (Aumann and Lindell, 1999): whose sums may open.

Subsets are numbered in a row through the levels, after 0 for all records. A subset's *parents*
have one item fewer, or an ancestor in place of one item.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int64Matrix, Int64s, offsets_of
from federation.counting.itemsets import Itemsets, find_rows, one_smaller_rows
from federation.counting.moments import MOMENTS
from federation.kinds.hierarchy.generalisations import generalise
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part, Tally


@dataclass(frozen=True)
class Subsets:
    itemsets: Itemsets
    levels: Sequence[Int32Matrix]
    """From the one itemset of no items up."""
    ancestry: Int32Matrix

    @classmethod
    def of(cls, itemsets: Itemsets, max_size: int, ancestry: Int32Matrix) -> "Subsets":
        levels = (np.ascontiguousarray(level.members) for level in itemsets.levels[:max_size])
        return cls(itemsets, [np.zeros((1, 0), np.int32), *levels], ancestry)

    @property
    def firsts(self) -> Int64s:
        return offsets_of(np.array([len(level) for level in self.levels]))

    def parents(self, size: int) -> Int64Matrix:
        """Three rows: each subset of this size, a parent, and the item that the parent lacks."""
        level, firsts = self.levels[size], self.firsts
        ways = generalise(level, self.ancestry)
        parts = [ways.select("row", pl.col("general") + int(firsts[size]), "item").to_numpy().T]
        for place in range(size):
            parent = find_rows(self.levels[size - 1], np.delete(level, place, axis=1))
            columns = np.arange(len(level)), parent + firsts[size - 1], level[:, place]
            parts.append(np.stack(columns))
        family: Int64Matrix = np.hstack(parts) + np.array([[firsts[size]], [0], [0]])
        return family

    def lookalikes(self, size: int, threshold: int) -> Int64Matrix:
        """Two rows: subsets that the opened counts show to be a few records apart, rarer first."""
        counts, joint = self.itemsets.of_size(size).counts, self.itemsets.of_size(size + 1)
        pairs = [np.zeros((2, 0), np.int64)]
        for later, earlier in combinations(one_smaller_rows(self.itemsets, joint), 2):
            apart = counts[earlier] + counts[later] - 2 * joint.counts
            pair = np.where(counts[later] < counts[earlier], [later, earlier], [earlier, later])
            pairs.append(pair[:, (apart > 0) & (apart < threshold)] + self.firsts[size])
        return np.hstack(pairs)


@dataclass
class MeanSearch:
    """Decides by hidden tests whose sums may open, smallest subsets first. It opens no sum."""

    subsets: Subsets
    groups: pl.DataFrame
    """Each `item` with each `group` that it is in, whose members may divide the records up."""
    tally: Tally
    threshold: int
    records: int

    def run(self, moments: Callable[[Int32Matrix], Part], usable: Bools) -> tuple[Int64s, Part]:
        """The subsets of `usable` items that may open, and my part of their moments in turn."""
        firsts, levels = self.subsets.firsts, self.subsets.levels
        shown = np.zeros(firsts[-1], np.bool_)
        counted, parts = np.zeros(1, np.int64), moments(levels[0])
        shown[0] = True
        for size in range(1, len(levels)):
            child, parent, _ = family = self.subsets.parents(size)
            level = shown[firsts[size] : firsts[size + 1]]
            level[:] = usable[levels[size]].all(axis=1)
            # A withheld subset's sums would follow from those of its parts.
            shown[child[(parent < firsts[size]) & ~shown[parent]]] = False
            rows = np.flatnonzero(level)
            if not len(rows):
                break
            counted = np.append(counted, rows + firsts[size])
            parts = Part.join([parts, moments(levels[size][rows])])
            sizes = _Sizes(counted, parts)
            level[rows] = self._enough(sizes.of(rows + firsts[size]))
            child, parent, _ = family[:, shown[child] & shown[parent]]
            shown[child[~self._enough(sizes.of(parent) - sizes.of(child))]] = False
            rarer, other = self.subsets.lookalikes(size, self.threshold)
            shown[rarer[shown[other]]] = False
            covers = self._covers(family[:, shown[family[0]] & shown[family[1]]], sizes)
            shown[_with_narrower(covers, family)] = False
        kept = np.flatnonzero(shown[counted])
        return counted[kept], parts.take((MOMENTS * kept[:, None] + np.arange(MOMENTS)).ravel())

    def _enough(self, sizes: Part) -> Bools:
        passed = np.zeros(len(sizes), np.bool_)
        if len(sizes):
            passed[self.tally.at_least(Disclosure.LARGE_SUBSETS, sizes, self.threshold)] = True
        return passed

    def _covers(self, family: Int64Matrix, sizes: "_Sizes") -> Int64s:
        """Where a group's members leave a few records of a parent over, the rarest of them.

        Withholding that one keeps the parent less its children from being those few.
        """
        child, parent, group = self._broadest(family)
        new = (np.diff(parent, prepend=-1) != 0) | (np.diff(group, prepend=-1) != 0)
        starts = np.flatnonzero(new)
        several = np.flatnonzero(np.diff(starts, append=len(child)) > 1)
        if not len(several):
            return several
        taken = sizes.of(child).map(lambda each: np.add.reduceat(each, starts)[several])
        left = sizes.of(parent[starts[several]]) - taken
        # A record with several values of a column is taken away several times.
        bound = self.records * len(self.groups)
        some, many = (
            self.tally.signed_at_least(Disclosure.LARGE_SUBSETS, left, least, bound)
            for least in (1, self.threshold)
        )
        rarest: Int64s = child[starts[several[np.setdiff1d(some, many)]]]
        return rarest

    def _broadest(self, family: Int64Matrix) -> Int64Matrix:
        """Three rows: the children that lie in no other of their group, their parents and their
        groups. The rarest item of a parent's group comes first."""
        members = pl.DataFrame(dict(zip(("child", "parent", "item"), family, strict=True)))
        members = members.join(self.groups, on="item")
        lower, upper = self.subsets.ancestry.astype(np.int64).T
        below = members.join(pl.DataFrame({"below": lower, "item": upper}), on="item")
        same = ["parent", "group"]
        members = members.join(
            below, left_on=[*same, "item"], right_on=[*same, "below"], how="anti"
        )
        return members.sort(*same, "item", "child").select("child", *same).to_numpy().T


def _with_narrower(subsets: Int64s, family: Int64Matrix) -> Int64s:
    """These, and all of their size that lie within one, whose sums would add up to its."""
    while len(new := np.setdiff1d(family[0, np.isin(family[1], subsets)], subsets)):
        subsets = np.append(subsets, new)
    return subsets


@dataclass(frozen=True)
class _Sizes:
    subsets: Int64s
    moments: Part

    def of(self, subsets: Int64s) -> Part:
        return self.moments.take(MOMENTS * np.searchsorted(self.subsets, subsets))
