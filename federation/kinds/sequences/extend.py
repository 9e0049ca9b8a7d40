"""From the entries at which sequences end, to the counts and the ends of those one item longer."""

from dataclasses import dataclass

import numpy as np

from federation.arrays import Bools, Int32Matrix, Int32s, Int64s, Out
from federation.kernels import kernel
from federation.kinds.sequences.candidates import Growth
from federation.kinds.sequences.histories import Histories
from federation.threads import each, pieces

DENSE = 8
"""Tables of items by records are worth having up to this many cells for each entry."""
DENSE_FOR_PAIRS = 2
"""Pairs need a look-up for every two items, which beats a scan only up to this many."""
_AHEAD = 64
_LANES = 8
_NEVER = 2**31 - 1
_NO_ENDS = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Ends:
    """Matches of sequence `rows[i]` end at `entries[starts[i]:starts[i + 1]]`, which rise.

    Of a record's matches only the first is kept, and those that linger.
    """

    rows: Int64s
    starts: Int64s
    entries: Int32s


class Grower:
    """Scans what follows each match; on dense records of single items, looks each step up."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self.lingering = bool(histories.lingers.any())
        items, records, item_count = histories.items, histories.records, histories.item_count
        ends = _single_ends(items, records, histories.lingers, item_count)
        self.singles = Ends(np.arange(item_count), *ends)
        self._cells = item_count * (int(records[-1]) + 1) / len(items) if len(items) else np.inf
        is_dense = self._cells <= DENSE and not self.lingering
        self._tables = _tables(items, records, item_count) if is_dense else None

    def count(self, ends: Ends, growth: Growth, *, lingering: bool = False) -> Int32s:
        """The records that hold each grown sequence; with `lingering`, the number of its ends."""
        counts = np.zeros(len(growth), np.int32)
        self._grow(ends, growth, lingering, counts, _NO_ENDS)
        return counts

    def place(self, ends: Ends, growth: Growth, starts: Int64s, entries: Int32s) -> None:
        """Write the ends of each grown sequence into `entries`, from its place in `starts`."""
        if len(entries):
            self._grow(ends, growth, self.lingering, starts.astype(np.int32), entries)

    def _grow(
        self, ends: Ends, growth: Growth, lingering: bool, tallies: Int32s, entries: Int32s
    ) -> None:
        own, places = self._histories, ends.rows.searchsorted(growth.rows)
        low, high = ends.starts[places], ends.starts[places + 1]

        def grow(rows: slice) -> None:
            starts = growth.starts[rows.start : rows.stop + 1]
            task = ends.entries, low[rows], high[rows], starts, growth.steps, tallies, entries
            if self._tables is not None and (len(growth.steps) or self._cells <= DENSE_FOR_PAIRS):
                earliest, latest, again = self._tables
                _look_up(own.records, own.onset, earliest, latest, again, *task)
            else:
                layout = own.items, own.records, own.element_end, own.onset, own.reach, own.lingers
                _scan(*(*layout, own.item_count, lingering, *task))

        each(grow, pieces(len(places), 4 * int((high - low).sum())))


@kernel
def _single_ends(
    items: Int32s, records: Int32s, lingers: Bools, item_count: int
) -> tuple[Int64s, Int32s]:
    """The `starts` and `entries` of single items' `Ends`, by a counting sort."""
    holder = np.full(item_count, -1, np.int32)
    kept = np.empty(len(items) + 1, np.uint32)
    starts, total = np.zeros(item_count + 1, np.int64), 0
    for entry, item in enumerate(items):
        stays = (holder[item] != records[entry]) | lingers[entry]
        holder[item], kept[total] = records[entry], entry
        starts[item + 1] += stays
        total += stays
    for item in range(item_count):
        starts[item + 1] += starts[item]
    places, entries = starts.copy(), np.empty(total, np.int32)
    for entry in kept[:total]:
        entries[places[items[entry]]] = entry
        places[items[entry]] += 1
    return starts, entries


@kernel
def _tables(
    items: Int32s, records: Int32s, item_count: int
) -> tuple[Int32Matrix, Int32Matrix, Int32s]:
    """Each item's first and last entry in each record, and each entry's next of its item there."""
    earliest = np.full((item_count, records[-1] + 1), -1, np.int32)
    latest, again = earliest.copy(), np.empty(len(items), np.int32)
    for entry in range(len(items) - 1, -1, -1):
        cell = items[entry], records[entry]
        again[entry], earliest[cell] = earliest[cell], entry
        latest[cell] = max(latest[cell], entry)
    return earliest, latest, again


@kernel
def _scan(
    items: Int32s,
    records: Int32s,
    element_end: Int32s,
    onset: Int32s,
    reach: Int32s,
    lingers: Bools,
    item_count: int,
    lingering: bool,
    ends: Int32s,
    low: Int64s,
    high: Int64s,
    starts: Int64s,
    steps: Int32s,
    tallies: Out[Int32s],
    grown: Out[Int32s],
) -> None:
    """Count into `tallies`; or, if `grown` is not empty, write the ends where they point."""
    seen = np.zeros(2 * item_count + 1, np.int64)  # the last only keeps loads from being dropped
    wanted = np.zeros(2 * item_count, np.bool_)
    by_step = np.zeros(2 * item_count, np.int32)
    stamp = 0
    for row in range(len(low)):
        own = steps[starts[row] : starts[row + 1]]
        tally = by_step if len(own) else tallies[starts[row] :]
        for at, step in enumerate(own):
            tally[step], wanted[step] = tallies[starts[row] + at], True
        record, scanned = -1, 0
        for done, end in enumerate(ends[low[row] : high[row]]):
            if not done % _AHEAD:
                # Loads that no branch waits for overlap, where the scan would miss at each.
                for later in ends[low[row] + done : min(low[row] + done + _AHEAD, high[row])]:
                    seen[-1] += items[later] + records[later] + element_end[later] + reach[later]
            stamp += records[end] != record
            record = records[end]
            # First the rest of this element, then later ones. A helper that took these arrays
            # would count references to them at every entry.
            for joins in range(1, -1, -1):
                first = end + 1 if joins else max(onset[end], scanned)
                stop = element_end[end] if joins else reach[end]
                for entry in range(np.uint32(first), np.uint32(stop)):
                    met = np.uint32(2 * item_count - 1 - items[entry] if joins else items[entry])
                    counts = (seen[met] != stamp) | (lingering & lingers[entry])
                    seen[met] = stamp
                    if not len(grown):
                        tally[met] += counts
                    elif wanted[met] & counts:
                        grown[np.uint32(tally[met])] = entry
                        tally[met] += 1
            scanned = reach[end]
        for at, step in enumerate(own):
            tallies[starts[row] + at], wanted[step] = tally[step], False


@kernel
def _look_up(
    records: Int32s,
    onset: Int32s,
    earliest: Int32Matrix,
    latest: Int32Matrix,
    again: Int32s,
    ends: Int32s,
    low: Int64s,
    high: Int64s,
    starts: Int64s,
    steps: Int32s,
    tallies: Out[Int32s],
    grown: Out[Int32s],
) -> None:
    """As `_scan`, from the `_tables`."""
    holders = np.empty(latest.shape[1], np.uint32)
    onsets = np.empty(latest.shape[1], np.int32)
    by_record = np.empty(latest.shape[1], np.int32)
    hits = np.empty(latest.shape[1] + 1, np.uint32)
    for row in range(len(low)):
        own = ends[low[row] : high[row]]
        for at in range(len(own)):
            holders[at], onsets[at] = records[np.uint32(own[at])], onset[np.uint32(own[at])]
        # A vector compares many records in the time of one look-up.
        if by_vectors := not len(grown) and _LANES * len(own) > len(by_record):
            by_record[:] = _NEVER
            for at in range(len(own)):
                by_record[holders[at]] = onsets[at]
        for child in range(starts[row], starts[row + 1]):
            item, count = steps[child] if len(steps) else child - starts[row], np.uint64(0)
            if item >= len(latest):
                continue
            if by_vectors:
                lasts, total = latest[item], np.int32(0)
                for record in range(len(by_record)):
                    total = np.int32(total + (lasts[record] >= by_record[record]))
                tallies[child] = total
                continue
            if not len(grown):
                for at in range(len(own)):
                    count += np.uint64(latest[item, holders[at]] >= onsets[at])
                tallies[child] = count
                continue
            for at in range(len(own)):
                hits[count] = at
                count += np.uint64(latest[item, holders[at]] >= onsets[at])
            place = np.uint64(tallies[child])
            for hit in range(count):
                entry = earliest[item, holders[hits[hit]]]
                while entry < onsets[hits[hit]]:
                    entry = again[entry]
                grown[place + hit] = entry
