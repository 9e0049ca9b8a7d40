"""Counting itemsets of three or more items with bitmaps.

An itemset's first item is its rarest, and its *anchor*. Each anchor has a bitmap per partner (an
item that it is frequent with) over only the rows that hold the anchor, so sparse data gets short
bitmaps.
"""

import numpy as np

from federation.arrays import Int32s, Int64s, Out, UInt64s, WordMatrix, offsets_of
from federation.counting.candidates import ITEM_TYPES, Candidates
from federation.counting.lanes import LANES, count_common, store_common
from federation.counting.listed_pairs import ListedPairs
from federation.counting.weights import weight_by_size
from federation.kernels import kernel_for
from federation.threads import each, pieces

KEPT_WORDS = 2**26
"""Past this, bitmaps are built again for each batch instead of being kept."""
_SCRATCH_WORDS = 2**22


class Bitmaps:
    def __init__(self, pairs: ListedPairs, keep: bool = True) -> None:
        self._pairs, self._partners = pairs, (pairs.offsets, pairs.partners)
        degrees = np.diff(pairs.offsets)
        # An item with one partner anchors no triple.
        self._widths = sum(block.widths for block in pairs.blocks) * (degrees > 1).astype(np.int64)
        self._starts = offsets_of(self._widths * (degrees + 1))
        self._kept: UInt64s | None = None
        self.weights: Int64s | None = None
        """The pairs' weights, which come with the bitmaps if those are kept."""
        if keep and self._starts[-1] <= KEPT_WORDS:
            self._kept, self.weights = self._build(0, len(degrees))

    @property
    def are_kept(self) -> bool:
        return self._kept is not None

    @property
    def whole(self) -> tuple[Int64s, Int32s, Int64s, Int64s, UInt64s]:
        """If they are kept: each anchor's partners, first word and width, and all the words."""
        assert self._kept is not None
        return *self._partners, self._starts, self._widths, self._kept

    def add_counts(self, batch: Candidates, counts: Int32s) -> None:
        if self._kept is not None:
            self._count(0, self._kept, batch, counts)
            return
        anchors, done = batch.smaller[batch.prefix, 0].astype(np.int64), 0
        while done < len(batch):
            first = int(anchors[done])
            stop = self._starts.searchsorted(self._starts[first] + _SCRATCH_WORDS, "right") - 1
            stop = min(max(stop, first + 1), anchors[-1] + 1)
            span = slice(done, int(anchors.searchsorted(stop)))
            self._count(first, self._build(first, stop)[0], batch.take(span), counts[span])
            done = span.stop

    def _build(self, first: int, stop: int) -> tuple[UInt64s, Int64s]:
        cursors = self._starts - self._starts[first]
        words = np.empty(cursors[stop] + LANES, np.uint64)
        weights = weight_by_size(len(self._widths))
        return words, self._pairs.scan(first, stop, weights, (self._widths, cursors, words))

    def _count(self, first: int, words: UInt64s, batch: Candidates, counts: Int32s) -> None:
        layout = *self._partners, self._starts, int(self._starts[first]), self._widths, words

        def count(piece: slice) -> None:
            _add_counts(
                *layout, batch.smaller, batch.prefix[piece], batch.suffix[piece], counts[piece]
            )

        each(count, pieces(len(batch), 16 * len(batch)))


@kernel_for(*ITEM_TYPES)
def _add_counts(
    partner_offsets: Int64s,
    partners: Int32s,
    starts: Int64s,
    origin: int,
    widths: Int64s,
    words: UInt64s,
    smaller: WordMatrix,
    prefix: Int32s,
    suffix: Int32s,
    counts: Out[Int32s],
) -> None:
    size = smaller.shape[1]
    bitmap_at = np.empty(len(widths), np.int64)
    # Row d of `stack` is the AND of the bitmaps of the current prefix's items 1 to d, and one
    # more row holds the shifts. Zeros pad each row to whole vectors.
    widest = widths[smaller[prefix[0], 0] : smaller[prefix[-1], 0] + 1].max()
    stack = np.empty((size + 1) * (widest + LANES), np.uint64)
    anchor, previous, padded = -1, -1, 0
    for candidate in range(len(prefix)):
        row = np.uint32(prefix[candidate])
        if row != previous:
            depth = 1
            if smaller[row, 0] != anchor:
                anchor = smaller[row, 0]
                width, start = widths[anchor], starts[anchor] - origin
                for pair in range(partner_offsets[anchor], partner_offsets[anchor + 1]):
                    bitmap_at[partners[pair]] = start
                    start += width
                padded = -(-width // LANES) * LANES
                for word in range(padded):
                    stack[word] = -1 if word < width else 0
                    stack[size * padded + word] = words[start + word] if word < width else 0
            else:
                while smaller[row, depth] == smaller[np.uint32(previous), depth]:
                    depth += 1
            for column in range(depth, size):
                bitmap = bitmap_at[np.uint32(smaller[row, np.uint32(column)])]
                store_common(stack, (column - 1) * padded, words, bitmap, column * padded, padded)
            previous = int(row)
        bitmap = bitmap_at[np.uint32(smaller[np.uint32(suffix[candidate]), size - 1])]
        top = (size - 1) * padded
        counts[candidate] += count_common(stack, top, words, bitmap, size * padded, padded)
