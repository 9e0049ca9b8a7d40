"""Kernels that scan an item's tails into one row of counters: pair counts, weights, bitmaps."""

import numpy as np

from federation.arrays import Int32Matrix, Int32s, Int64s, Out, UInt8s, UInt32s, UInt64s
from federation.counting.lanes import STRIDE, add_two, copy_marked
from federation.kernels import inlined, kernel

_ITEM_BITS = 26
"""The pairs of more items than fit these could never be counted."""
_ITEM = 2**_ITEM_BITS - 1


@inlined
def _gather(
    items: Int32s, tails: Int32Matrix, shifts: UInt8s, first: int, end: int, run: UInt32s
) -> tuple[int, int]:
    """Lay up to 64 tails of one shift end to end, each item marked with its tail's place.

    One loop over the `run` costs far less than one for each short tail, whose end is mispredicted.
    Returns the number of tails and of items.
    """
    taken, length = min(64, end - first), 0
    while shifts[tails[2, first + taken - 1]] != shifts[tails[2, first]]:
        taken -= 1
    for place in range(taken):
        start, left = tails[0, np.uint64(first + place)], tails[1, np.uint64(first + place)]
        copy_marked(items, start, run, length, place << _ITEM_BITS)
        done = STRIDE
        while done < left:
            copy_marked(items, start + done, run, length + done, place << _ITEM_BITS)
            done += STRIDE
        length += left
    return taken, length


@kernel
def add_all_pairs(
    items: Int32s,
    tail_offsets: Int32s,
    tails: Int32Matrix,
    shifts: UInt8s,
    longest: int,
    first: int,
    starts: Int64s,
    counts: Out[Int32s],
) -> None:
    """Add a block's counts for a batch of `AllPairs`."""
    run = np.empty(64 * longest + STRIDE, np.uint32)
    for item in range(first, first + len(starts) - 1):
        origin = starts[item - first] - item - 1
        tail, end = int(tail_offsets[item]), tail_offsets[item + 1]
        while tail < end:
            taken, length = _gather(items, tails, shifts, tail, end, run)
            records = 1 << shifts[tails[2, tail]]
            for at in range(np.uint64(length)):
                counts[np.uint64(origin + (run[at] & _ITEM))] += records
            tail += taken


@kernel
def add_listed_pairs(
    items: Int32s,
    tail_offsets: Int32s,
    tails: Int32Matrix,
    shifts: UInt8s,
    longest: int,
    sizes: Int32s,
    partner_offsets: Int64s,
    partners: Int32s,
    first: int,
    stop: int,
    value_by_size: Int64s,
    sums: Out[Int64s],
    widths: Int64s,
    cursors: Out[Int64s],
    words: Out[UInt64s],
) -> None:
    """For the listed pairs of the anchors from `first` to `stop`, add their rows' values.

    The same scan writes a block's words of the bitmaps of each anchor that has a width, and of its
    row of shifts after them. Its rows are that width apart, and go on from `cursors[anchor]`.
    """
    run = np.empty(64 * longest + STRIDE, np.uint32)
    # A word and a sum for each item, and what each tail of a run adds to them.
    pending, added = np.empty((len(tail_offsets), 2), np.int64), np.empty((64, 2), np.int64)
    for place in range(64):
        added[place, 0] = 1 << place
    for anchor in range(first, stop):
        pair, width = partner_offsets[anchor], widths[anchor]
        mine = partners[pair : partner_offsets[anchor + 1]]
        tail, end = int(tail_offsets[anchor]), tail_offsets[anchor + 1]
        if tail == end or not len(mine):
            continue
        for partner in mine:
            pending[np.uint32(partner), 0] = pending[np.uint32(partner), 1] = 0
        while tail < end:
            taken, length = _gather(items, tails, shifts, tail, end, run)
            shift = shifts[tails[2, tail]]
            for place in range(taken):
                size = sizes[np.uint32(tails[2, np.uint64(tail + place)])]
                added[np.uint64(place), 1] = value_by_size[np.uint32(size)] << shift
            for at in range(np.uint64(length)):
                add_two(pending, run[at] & _ITEM, added, run[at] >> _ITEM_BITS)
            tail += taken
            if width:
                word = cursors[anchor]
                for slot in range(len(mine)):
                    words[np.uint64(word + slot * width)] = pending[np.uint32(mine[slot]), 0]
                    pending[np.uint32(mine[slot]), 0] = 0
                words[word + len(mine) * width] = shift
                cursors[anchor] += 1
        for slot in range(len(mine)):
            sums[np.uint64(pair + slot)] += pending[np.uint32(mine[slot]), 1]
