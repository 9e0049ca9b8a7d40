"""A partition's blocks as an engine holds them: in about a third of their size.

They are most of what a job writes, and a pass is slow once they outgrow the system's cache.
"""

from functools import partial
from itertools import chain

import numpy as np

from federation.arrays import Int32Matrix, Int32s, Out
from federation.counting.blocks import Block, build_blocks
from federation.data.records import Records
from federation.kernels import kernel
from federation.threads import each
from site_node.partitions.engine import Arrays

_ARRAYS_PER_BLOCK = 7


def block_arrays(records: Records, numbers: Int32s, item_count: int) -> Arrays:
    return list(chain.from_iterable(each(_packed, build_blocks(records, numbers, item_count))))


def blocks_of(arrays: Arrays, anchors: range) -> list[Block]:
    """With the tails of the `anchors` alone, so good for just the itemsets that start with one."""
    firsts = range(0, len(arrays), _ARRAYS_PER_BLOCK)
    return each(partial(_unpacked, anchors), [arrays[at : at + _ARRAYS_PER_BLOCK] for at in firsts])


def _packed(block: Block) -> Arrays:
    """Each array in its narrowest type. A tail ends with its row, so its start is left out."""
    _, lengths, rows = block.tails
    wide = block.items, block.tail_offsets, lengths, rows, block.shifts, block.sizes, block.widths
    return [array.astype(np.min_scalar_type(array.max(initial=0))) for array in wide]


def _unpacked(anchors: range, arrays: Arrays) -> Block:
    items, offsets, lengths, rows, shifts, sizes, widths = arrays
    first, stop = int(offsets[anchors.start]), int(offsets[anchors.stop])
    tails = np.empty((3, stop - first), np.int32)
    tails[1], tails[2] = lengths[first:stop], rows[first:stop]
    _find_starts(tails, np.cumsum(sizes, dtype=np.int32))
    return Block(
        items.astype(np.int32),
        offsets.astype(np.int32).clip(first, stop) - first,
        tails,
        shifts,
        sizes.astype(np.int32),
        widths.astype(np.int64),
    )


@kernel
def _find_starts(tails: Out[Int32Matrix], row_ends: Int32s) -> None:
    for tail in range(tails.shape[1]):
        tails[0, tail] = row_ends[np.uint32(tails[2, tail])] - tails[1, tail]
