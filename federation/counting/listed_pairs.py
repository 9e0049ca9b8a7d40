"""One scan for a list of pairs: a sum for each, and the bitmaps that larger itemsets need."""

from dataclasses import dataclass

import numpy as np

from federation.arrays import Int32s, Int64s, UInt64s, WordMatrix
from federation.counting.blocks import Block
from federation.counting.scans import add_listed_pairs
from federation.threads import each, pieces

Target = tuple[Int64s, Int64s, UInt64s]
"""Each anchor's width and first word, and the words to write."""


@dataclass(frozen=True)
class ListedPairs:
    """An *anchor* is a pair's first item. Its *partners* start at its offset."""

    blocks: list[Block]
    offsets: Int64s
    partners: Int32s

    @classmethod
    def of(cls, blocks: list[Block], pairs: WordMatrix, item_count: int) -> "ListedPairs":
        offsets = pairs[:, 0].searchsorted(np.arange(item_count + 1, dtype=np.int32))
        return cls(blocks, offsets, pairs[:, 1].astype(np.int32))

    def sums(self, value_by_size: Int64s) -> Int64s:
        """Add up `value_by_size[n]` over the records of n items that hold each pair."""
        zeros = np.zeros(len(self.offsets), np.int64)
        return self.scan(0, len(zeros) - 1, value_by_size, (zeros, zeros, np.zeros(0, np.uint64)))

    def scan(self, first: int, stop: int, value_by_size: Int64s, target: Target) -> Int64s:
        """`sums` for the anchors from `first` to `stop`, and their bitmaps."""
        sums = np.zeros(len(self.partners), np.int64)

        def add(piece: slice) -> None:
            listed = self.offsets, self.partners, first + piece.start, first + piece.stop
            for block in self.blocks:
                add_listed_pairs(*block.index, block.sizes, *listed, value_by_size, sums, *target)

        each(add, pieces(stop - first, sum(block.steps(first, stop) for block in self.blocks)))
        return sums
