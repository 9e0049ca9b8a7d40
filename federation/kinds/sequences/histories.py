"""A party's own records as one row of entries, in order of record, time and item."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s, UInt32s
from federation.errors import FedmineError
from federation.kernels import kernel

MAX_EVENTS = 2**31 - 2
_LONGEST = 2**63 - 1


@dataclass(frozen=True)
class Histories:
    """Each array has a value for each entry: a frequent item in an element of a record."""

    item_count: int
    items: Int32s
    records: Int32s
    element_end: Int32s
    """The entry after the last of its element."""
    onset: Int32s
    """The first entry that may open a pattern's next element; at most `reach`."""
    reach: Int32s
    """The entry after the last that may open a pattern's next element."""
    lingers: Bools
    """Whether a match that ends here can lead to more than the record's first match does."""

    @staticmethod
    def of(
        records: Int32s,
        times: Int64s,
        items: Int32s,
        item_count: int,
        min_gap: int,
        max_gap: int | None,
        contiguous: bool,
    ) -> "Histories":
        """From events in any order. A rare item is -1; its element still parts two others."""
        if len(items) > MAX_EVENTS:
            raise FedmineError(f"a site mines at most {MAX_EVENTS:,} events; set since or until")
        if not _in_order(records, times):
            events = pl.DataFrame({"record": records, "time": times, "item": items})
            records, times, items = (part.to_numpy() for part in events.sort("record", "time"))
        entries, firsts = _entries(records, times, items, contiguous)
        if not (entries[1:] > entries[:-1]).all():
            entries.sort()
            entries = entries[np.diff(entries, prepend=-1) > 0]
        gaps = min(min_gap, _LONGEST), -1 if max_gap is None else min(max_gap, _LONGEST)
        return Histories(item_count, *_laid_out(entries, firsts, records, times, *gaps, contiguous))


def _in_order(records: Int32s, times: Int64s) -> bool:
    same = records[1:] == records[:-1]
    return bool(((records[1:] > records[:-1]) | (same & (times[1:] >= times[:-1]))).all())


@kernel
def _entries(
    records: Int32s, times: Int64s, items: Int32s, contiguous: bool
) -> tuple[Int64s, UInt32s]:
    """Each frequent item, with its element's number in the high half, and an event of each element.

    An element of rare items alone gets a number only if `contiguous`.
    """
    entries, firsts = np.empty(len(items), np.int64), np.empty(len(items), np.uint32)
    total, element, is_counted = np.uint64(0), -1, False
    for at in range(len(items)):  # without a branch, since rare items come at random
        is_counted &= (records[at] == records[at - 1]) & (times[at] == times[at - 1])
        opens = (not is_counted) & (contiguous | (items[at] >= 0))
        firsts[np.uint64(element + 1)] = at
        element += opens
        is_counted |= opens
        entries[total] = element << 32 | items[at]
        total += np.uint64(items[at] >= 0)
    return entries[:total], firsts[: element + 1]


@kernel
def _laid_out(
    entries: Int64s,
    firsts: UInt32s,
    records: Int32s,
    times: Int64s,
    min_gap: int,
    max_gap: int,
    contiguous: bool,
) -> tuple[Int32s, Int32s, Int32s, Int32s, Int32s, Bools]:
    """The arrays of `Histories`, from the last entry back. A `max_gap` of -1 is none."""
    size = len(entries)
    ends, lingers = np.empty(size, np.int32), np.empty(size, np.bool_)
    items, owners, reaches = np.empty_like(ends), np.empty_like(ends), np.empty_like(ends)
    onsets = np.empty_like(ends) if min_gap else ends  # a scan then misses the cache once less
    moments = np.empty(size, np.uint64)  # unsigned, so that no gap overflows
    record, later, end, onset, reach = -1, -1, 0, 0, 0
    for at in range(size - 1, -1, -1):
        element = entries[at] >> 32
        event = firsts[np.uint64(element)]
        moment = moments[at] = np.uint64(times[event])
        if records[event] != record:
            record, end, onset, reach = records[event], at + 1, at + 1, at + 1
        elif element != later:
            if contiguous:
                reach = end if later == element + 1 else at + 1
            end = at + 1
            while max_gap >= 0 and reach > end and moments[reach - 1] - moment > np.uint64(max_gap):
                reach -= 1
            while onset > end and moments[onset - 1] - moment >= np.uint64(min_gap):
                onset -= 1
        items[at], owners[at], ends[at], later = entries[at], record, end, element
        onsets[at], reaches[at] = min(onset, reach), reach
        lingers[at] = (end > at + 1) | contiguous | (max_gap >= 0)
    return items, owners, ends, onsets, reaches, lingers
