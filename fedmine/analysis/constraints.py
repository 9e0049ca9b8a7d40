"""Which rules are wanted, in the form that the search for rules tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from federation.arrays import Bools, Int64s
from federation.counting.itemsets import Itemsets


@dataclass(frozen=True)
class Constraints:
    """Each mask has an entry for each item. A side needs an item from every mask of its `needs`."""

    barred_left: Bools
    barred_right: Bools
    left_needs: Sequence[Bools] = ()
    right_needs: Sequence[Bools] = ()
    either_needs: Sequence[Bools] = ()
    min_lift: float = 0.0
    keep_redundant: bool = True

    def item_tags(self) -> tuple[Int64s, Int64s]:
        """A word for each item, with a bit for each mask that it is in.

        Then the bits that are barred on the left, on the right and on both sides, and those that
        are needed on the left, on the right and anywhere.
        """
        left, right = self.barred_left, self.barred_right
        needs = self.left_needs, self.right_needs, self.either_needs
        groups: list[Sequence[Bools]] = [[left], [right], [left & right], *needs]
        of_item = np.zeros(len(left), np.int64)
        bits, bit = np.zeros(len(groups), np.int64), 1
        for place, masks in enumerate(groups):
            for mask in masks:
                of_item[mask] |= bit
                bits[place] |= bit
                bit <<= 1
        return of_item, bits

    @staticmethod
    def allow(bits: Int64s, left: Int64s, right: Int64s) -> Bools:
        """Which rules are allowed, given the joined tags of each side's items."""
        barred = left & bits[0] | right & bits[1]
        allowed: Bools = (
            barred | bits[3] & ~left | bits[4] & ~right | bits[5] & ~(left | right)
        ) == 0
        return allowed

    def tags(self, itemsets: Itemsets) -> tuple[Int64s, Int64s]:
        """As `item_tags`, with the joined tags of each itemset's items."""
        of_item, bits = self.item_tags()
        if not of_item.any():
            return np.zeros(len(itemsets), np.int64), bits
        levels = (of_item[level.members] for level in itemsets.levels)
        return np.concatenate([np.bitwise_or.reduce(words, axis=1) for words in levels]), bits
