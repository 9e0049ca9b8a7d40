"""Records prepared for counting, in blocks that stay in the processor's cache."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from federation.arrays import Int32Matrix, Int32s, Int64s, UInt8s, UInt64s, offsets_of
from federation.counting.lanes import STRIDE
from federation.data.records import Records
from federation.kernels import kernel
from federation.threads import each

BLOCK_ENTRIES = 2**18
_TAIL_STEPS = 5


@dataclass(frozen=True)
class Block:
    """Rows of two or more rising items, indexed by item.

    Equal records are merged, and their row is placed once per set bit of their number: row r
    stands for `1 << shifts[r]` records of `sizes[r]` items. Rows come in order of shift.

    A *tail* is what follows an item in a row. Item i has the tails from `tail_offsets[i]` to
    `tail_offsets[i + 1]`, each with its start in `items`, its length and its row. A bit for each
    takes `widths[i]` words, if no word mixes shifts. `items` has a `STRIDE` to spare at its end.
    """

    items: Int32s
    tail_offsets: Int32s
    tails: Int32Matrix
    shifts: UInt8s
    sizes: Int32s
    widths: Int64s

    @cached_property
    def index(self) -> tuple[Int32s, Int32s, Int32Matrix, UInt8s, int]:
        """What every scan takes first; last, the longest row's size."""
        longest = int(self.sizes.max(initial=0))
        return self.items, self.tail_offsets, self.tails, self.shifts, longest

    def steps(self, first: int, stop: int) -> int:
        """About how long it takes to scan the tails of these items."""
        return _TAIL_STEPS * int(self.tail_offsets[stop] - self.tail_offsets[first])


_Merged = tuple[Int64s, Int32s, Int32s]
"""Offsets and items of distinct rows, and how many records each stands for."""


def build_blocks(records: Records, numbers: Int32s, item_count: int) -> list[Block]:
    """Item i of the records becomes `numbers[i]`, or is dropped if that is -1."""
    entries = len(records.items)
    count = -(-entries // BLOCK_ENTRIES)
    marks = [entries * cut // count for cut in range(count + 1)] if count else []
    codes = _codes(numbers)

    def merge(bounds: tuple[int, int]) -> _Merged:
        offsets = records.offsets[bounds[0] : bounds[1] + 1]
        return _merge_equal(offsets, records.items, np.ones(len(offsets) - 1, np.int32), codes)

    parts = each(merge, list(pairwise(records.offsets.searchsorted(marks))))
    if len(parts) > 1 and 4 * sum(len(items) for _, items, _ in parts) < entries:
        parts = _merge_again(parts, item_count)
    return each(lambda part: Block(*_place_and_index(*part, item_count)), parts)


def _merge_again(parts: list[_Merged], item_count: int) -> list[_Merged]:
    """Parts that shrank a lot are likely to have rows in common, and fit fewer blocks."""
    groups = offsets_of(np.array([len(items) for _, items, _ in parts]))[:-1] // BLOCK_ENTRIES

    def merge(group: int) -> _Merged:
        offsets, items, repeats = zip(*compress(parts, groups == group), strict=True)
        joined = offsets_of(np.concatenate([np.diff(ends) for ends in offsets]))
        same = _codes(np.arange(item_count, dtype=np.int32))
        return _merge_equal(joined, np.concatenate(items), np.concatenate(repeats), same)

    return each(merge, np.unique(groups).tolist())


def _codes(numbers: Int32s) -> UInt64s:
    """Each number plus one, below 32 bits that scramble it. So a dropped item's code is 0."""
    shifted = (numbers + 1).astype(np.uint64)
    mixed = shifted * 0x9E3779B97F4A7C15
    return np.asarray((mixed ^ (mixed >> 29)) << 32 | shifted, np.uint64)


@kernel
def _merge_equal(offsets: Int64s, items: Int32s, weights: Int32s, codes: UInt64s) -> _Merged:
    """Distinct rows and how often each occurs. Equal sets in another order merely stay apart."""
    records = len(offsets) - 1
    kept = np.empty(offsets[-1] - offsets[0] + 1, np.int32)
    ends = np.zeros(records + 1, np.int64)
    repeats = np.empty(records, np.int32)
    bits = 4
    while 1 << bits < 2 * records:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    rows = 0
    for record in range(records):
        start = end = np.uint64(ends[rows])
        digest = np.uint64(0)
        for entry in range(np.uint64(offsets[record]), np.uint64(offsets[record + 1])):
            code = codes[np.uint32(items[entry])]
            kept[end] = np.int32(code) - 1
            end += np.uint64(code != 0)
            digest += code
        length = end - start
        if length < 2:
            continue
        slot = (digest * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(64 - bits)
        # One probe only: a missed merge costs a little time, and no input can make this slow.
        twin = table[slot]
        if twin >= 0 and ends[twin + 1] - ends[twin] == length:
            twin_start, difference = np.uint64(ends[twin]), 0
            for place in range(length):
                difference |= kept[twin_start + place] ^ kept[start + place]
            if difference == 0:
                repeats[twin] += weights[record]
                continue
        table[slot] = rows
        repeats[rows] = weights[record]
        rows += 1
        ends[rows] = end
    return ends[: rows + 1], kept[: ends[rows]].copy(), repeats[:rows]


@kernel
def _place_and_index(
    ends: Int64s, items: Int32s, repeats: Int32s, item_count: int
) -> tuple[Int32s, Int32s, Int32Matrix, UInt8s, Int32s, Int64s]:
    sources = np.empty(min(repeats.sum(), 32 * len(repeats)) + 1, np.int32)
    shifts = np.empty(len(sources), np.uint8)
    rows, shift = 0, 0
    most = repeats.max() if len(repeats) else 0
    while most >> shift:
        for source in range(len(repeats)):
            sources[rows], shifts[rows] = source, shift
            rows += (repeats[source] >> shift) & 1
        shift += 1

    sizes = np.empty(rows, np.int32)
    offsets = np.zeros(rows + 1, np.int32)
    for row in range(rows):
        sizes[row] = ends[sources[row] + 1] - ends[sources[row]]
        offsets[row + 1] = offsets[row] + sizes[row]
    entries = offsets[rows]
    placed = np.zeros(entries + STRIDE, np.int32)
    owners = np.empty(entries, np.int32)
    tail_offsets = np.zeros(item_count + 2, np.int32)
    widths, counted = np.zeros(item_count, np.int64), np.zeros(item_count, np.int32)
    for row in range(rows):
        origin = np.uint64(ends[sources[row]])
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            placed[entry], owners[entry] = items[origin], row
            tail_offsets[np.uint32(items[origin] + 2)] += 1
            origin += np.uint64(1)
        if row + 1 == rows or shifts[row + 1] != shifts[row]:
            for item in range(item_count):
                widths[item] += (tail_offsets[item + 2] - counted[item] + 63) // 64
                counted[item] = tail_offsets[item + 2]
    for item in range(item_count):
        tail_offsets[item + 2] += tail_offsets[item + 1]

    # Transposing twice gives the index, and sorts every row on the way back.
    tails = np.empty((3, entries), np.int32)
    for entry in range(entries):
        cursor = np.uint32(placed[entry] + 1)
        tails[2, np.uint32(tail_offsets[cursor])] = owners[entry]
        tail_offsets[cursor] += 1
    cursors = offsets[:rows].copy()
    for item in range(item_count):
        for tail in range(np.uint64(tail_offsets[item]), np.uint64(tail_offsets[item + 1])):
            owner = np.uint32(tails[2, tail])
            start = cursors[owner] + 1
            placed[np.uint32(start - 1)], cursors[owner] = item, start
            tails[0, tail], tails[1, tail] = start, offsets[owner + 1] - start
    return placed, tail_offsets[:-1], tails, shifts[:rows].copy(), sizes, widths
