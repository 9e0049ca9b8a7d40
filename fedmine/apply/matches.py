"""Which patterns each record holds, tested for 64 records at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numba.cpython.unsafe.numbers import trailing_zeros

from federation.arrays import Int32Matrix, Int32s, Int64s, Out, offsets_of, owners_of
from federation.errors import FedmineError
from federation.kernels import kernel
from federation.threads import each, pieces
from fedmine.analysis.item_lists import members_of
from fedmine.apply.own_records import OwnRecords

_BLOCK = 64


@dataclass(frozen=True)
class Patterns:
    """Patterns in their order of preference, over marks that items set in a record.

    The marks are the job's items by number, then `ALWAYS` and `NEVER`, then any of the caller's.
    A record matches a pattern if it has each mark of its row of `members`, and not the one that is
    `barred`. Of the patterns in one of the `groups`, it matches only the first.
    """

    members: Int32Matrix
    barred: Int32s
    groups: Int32s

    @classmethod
    def of(cls, lists: pl.Series, labels: pl.Series) -> "Patterns":
        """One for each list of labels, with nothing barred and a group of its own."""
        barred = np.full(len(lists), len(labels) + NEVER, np.int32)
        return cls(marks_of(lists, labels), barred, np.arange(len(lists), dtype=np.int32))


ALWAYS, NEVER, OTHER_MARKS = range(3)
"""Marks, counted from the end of the items."""


@dataclass(frozen=True)
class Matches:
    """Record r matches `patterns[offsets[r]:offsets[r + 1]]`, which rise."""

    offsets: Int64s
    patterns: Int32s

    @property
    def records(self) -> Int32s:
        return owners_of(self.offsets)


def marks_of(lists: pl.Series, labels: pl.Series) -> Int32Matrix:
    """A row of marks for each list of labels, filled up with `ALWAYS`."""
    return members_of(lists, labels, len(labels) + ALWAYS)


def find_matches(
    own: OwnRecords,
    patterns: Patterns,
    most: int | None = None,
    *,
    more_marks: Int32s | None = None,
    match_bytes: int = 0,
) -> Matches:
    """Each record's first matches. An item of `own.whole` also sets its `more_marks`, unless −1.

    It refuses if the answer, at `match_bytes` for each, would not fit into memory.
    """
    records, items = own.whole.records, len(own.outcome.items)
    marks = np.column_stack([own.numbers, own.numbers if more_marks is None else more_marks])
    marks[marks < 0] = items + ALWAYS
    mark_count = 1 + int(max(items + NEVER, marks.max(initial=0), patterns.barred.max(initial=0)))
    most = len(patterns.members) if most is None else min(most, len(patterns.members))
    blocks = -(-len(records) // _BLOCK)

    def run(starts: Int64s, found: Int32s) -> Int64s:
        """Without room in `found`, it only counts."""
        ends = starts.copy()

        def work(part: slice) -> None:
            rows = slice(part.start * _BLOCK, part.stop * _BLOCK)
            offsets = records.offsets[rows.start : rows.stop + 1]
            tests = patterns.members, patterns.barred, patterns.groups, most
            _match(
                offsets, records.items, marks, mark_count, items + ALWAYS, *tests, ends[rows], found
            )

        each(work, pieces(blocks if most else 0, blocks * len(patterns.members)))
        return ends

    offsets = offsets_of(run(np.zeros(len(records), np.int64), np.zeros(0, np.int32)))
    if offsets[-1] * match_bytes > own.room:
        raise FedmineError(
            f"the answer has {offsets[-1]:,} entries, too many for {own.room >> 20:,} MB; pass "
            "fewer records at a time, ask for fewer patterns, or raise memory"
        )
    found = np.empty(offsets[-1], np.int32)
    run(offsets[:-1], found)
    return Matches(offsets, found)


@kernel
def _match(
    offsets: Int64s,
    items: Int32s,
    marks: Int32Matrix,
    mark_count: int,
    always: int,
    members: Int32Matrix,
    barred: Int32s,
    groups: Int32s,
    most: int,
    ends: Out[Int64s],
    found: Out[Int32s],
) -> None:
    """A word has a bit for each record of a block. `ends` moves on by one for each match."""
    marked, served = np.zeros(mark_count, np.int64), np.zeros(groups.max() + 1, np.int64)
    taken = np.zeros(_BLOCK, np.int64)
    for first in range(0, len(ends), _BLOCK):
        marked[:], served[:], taken[:], waiting = 0, 0, 0, 0
        for place in range(min(_BLOCK, len(ends) - first)):
            bit = 1 << place
            waiting |= bit
            for entry in range(offsets[first + place], offsets[first + place + 1]):
                marked[marks[items[entry], 0]] |= bit
                marked[marks[items[entry], 1]] |= bit
        marked[always] = -1
        for pattern in range(len(members)):
            bits = waiting
            for member in range(members.shape[1]):
                bits &= marked[np.uint32(members[pattern, member])]
            bits &= ~(marked[np.uint32(barred[pattern])] | served[np.uint32(groups[pattern])])
            if not bits:
                continue
            served[groups[pattern]] |= bits
            while bits:
                place = trailing_zeros(bits)
                bits &= bits - 1
                if len(found):
                    found[ends[first + place]] = pattern
                ends[first + place] += 1
                taken[place] += 1
                if taken[place] == most:
                    waiting &= ~(1 << place)
            if not waiting:
                break
