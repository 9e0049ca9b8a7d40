"""The lines of some sources that no round has counted yet, in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from federation.arrays import UInt64s
from federation.data.dataset import Dataset
from federation.data.records import records_of
from federation.errors import FedmineError
from federation.streams.periods import Calendar
from federation.streams.round_plan import Readiness
from site_node.reading.records.merge import merge
from site_node.reading.source import Source
from site_node.reading.values.normalise import distinct
from site_node.streams.format_1_marks import Origin, restated
from site_node.streams.line_hashes import NO_TIME, check_bare_records, marked_lines, occur_in


@dataclass(frozen=True)
class Piece:
    """What was read from a source, and for which site."""

    owner: str
    dataset: Dataset
    source: Source


@dataclass(frozen=True)
class Batch:
    datasets: dict[str, Dataset]
    marks: bytes


class Backlog:
    """With `in_writing`, the last record that each source knows by id may be unfinished."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        counted: UInt64s,
        calendar: Calendar,
        in_writing: bool,
        origin: Origin,
    ) -> None:
        self._blank_keys = any(source.blank_keys for source in origin.sources)
        self._is_keyed = any(source.is_keyed for source in origin.sources)
        self._pieces, self._calendar = pieces, calendar
        self._is_timed = _check_times(pieces, calendar)
        self._by_count = not self._is_timed and not calendar.is_dated
        tables = [
            _lines_of(piece, number, in_writing)
            for number, piece in enumerate(pieces or [Piece("", Dataset.none(), Source([]))])
        ]
        lines = pl.concat(tables, rechunk=True)
        leads = lines["leads"].to_numpy()
        marks = lines["mark"].to_numpy()[leads]
        seen = occur_in(marks, counted)
        if np.count_nonzero(seen) < len(counted):
            counted = restated(counted, origin)
            seen = occur_in(marks, counted)
        check_bare_records(marks[seen], counted)
        self.gone = len(counted) - int(np.count_nonzero(seen))
        # The rows that share a mark follow the one that leads.
        lines = lines.filter(~seen[np.cumsum(leads) - 1] & ~lines["waits"].to_numpy())
        if self._by_count:
            lines = lines.with_columns(time=distinct(lines["who"])[0].astype(np.int64))
        self._lines = lines.drop("waits").sort("time", maintain_order=True).rechunk()
        self._front = 0, b""

    def __len__(self) -> int:
        return len(self._lines)

    def late(self, reached: int | None) -> int:
        """How many marks have a time in a period that has had its round."""
        if reached is None or not self._is_timed:
            return 0
        lines = self._lines.head(self._rows_before(reached, reached))
        return len(lines.filter(pl.col("leads") & (pl.col("time") != NO_TIME)))

    def readiness(self, floor: int, reached: int | None, now: int, closed: int | None) -> Readiness:
        """Dates before `closed` are over; None says that all are, and that no step is to come."""
        times, shift, calendar = self._lines["time"], self._shift(reached), self._calendar
        if (row := self._row_of_record(floor)) is None:
            return Readiness()
        enough = NO_TIME if times[row] == NO_TIME else calendar.end_of(times[row] + shift)
        fresh = times.search_sorted(NO_TIME + 1 if reached is None else reached - shift)
        if times[-1] == NO_TIME:
            due = calendar.end_of(now if calendar.is_dated else reached or 0)
            return Readiness(enough, due if reached is None or due > reached else None)
        if fresh == len(times):
            return Readiness(enough)
        due = max(enough, calendar.end_of(times[fresh] + shift))
        if closed is not None and not calendar.is_dated:
            closed = times[-1] + shift + self._by_count
        return Readiness(enough, due if closed is None or due <= closed else None)

    def batch(self, end: int, reached: int | None) -> Batch:
        lines = self._lines.head(self._rows_before(end, reached))
        parts: dict[str, list[Dataset]] = {}
        for number, piece in enumerate(self._pieces):
            if len(own := lines.filter(piece=number)):
                parts.setdefault(piece.owner, []).append(_dataset_of(own, piece.dataset))
        marks = lines.filter("leads")["mark"].to_numpy().astype("<u8").tobytes()
        self._front = len(lines), marks
        return Batch({owner: self._merged(owner, own) for owner, own in parts.items()}, marks)

    def _merged(self, owner: str, parts: list[Dataset]) -> Dataset:
        """Other sites learn what the options say, so sources without new lines count too."""
        wholes = [piece.dataset for piece in self._pieces if piece.owner == owner]
        return replace(
            merge(parts, list(map(str, range(len(parts))))),
            prefixes=tuple(prefix for whole in wholes for prefix in whole.prefixes),
            blank_keys=self._blank_keys,
            key_option=self._is_keyed or any(whole.key_option for whole in wholes),
        )

    def drop(self, marks: bytes) -> bool:
        """A batch has been counted. False if it is not the front of these lines."""
        rows, front = self._front
        if marks == front:
            self._lines, self._front = self._lines.slice(rows), (0, b"")
        return marks in (front, b"")

    def has_reached(self, step: int) -> bool:
        return self._is_timed and len(self) > 0 and self._lines["time"][-1] >= step

    def _rows_before(self, end: int, reached: int | None) -> int:
        return self._lines["time"].search_sorted(end - self._shift(reached))

    def _shift(self, reached: int | None) -> int:
        """Records that have no time are steps that go on from the last round's end."""
        return (reached or 0) - self._lines["time"][0] if self._by_count and len(self) else 0

    def _row_of_record(self, number: int) -> int | None:
        """Where the record of that number, from 1, begins."""
        rows = 64 * number
        while len(firsts := self._lines["who"].head(rows).arg_unique()) < number:
            if rows >= len(self):
                return None
            rows *= 8
        return int(firsts.sort()[number - 1])


def _check_times(pieces: Sequence[Piece], calendar: Calendar) -> bool:
    events = (piece.dataset.events for piece in pieces)
    kinds = {
        one["time"].dtype == pl.Int64 for one in events if one is not None and one["time"].count()
    }
    if calendar.is_dated and True in kinds:
        raise FedmineError(
            "the times are plain numbers; set every to a number of steps, such as 1, "
            "or set time_format to spreadsheet or unix"
        )
    if not calendar.is_dated and False in kinds:
        raise FedmineError("the times are dates, so every needs a unit, as in 1d or 1w")
    return bool(kinds)


def _lines_of(piece: Piece, number: int, in_writing: bool) -> pl.DataFrame:
    record, key = pl.col("record"), pl.col("key")
    lines = marked_lines(piece.dataset, piece.source)
    return lines.with_columns(
        piece=pl.lit(number, pl.Int32),
        who=pl.when(key != 0).then(key).otherwise((record + (number << 32)).cast(pl.UInt64)),
        waits=(record == record.last()) & (key == 0) & (in_writing and bool(piece.source.id)),
    ).drop("key")


def _dataset_of(lines: pl.DataFrame, whole: Dataset) -> Dataset:
    rows, records = np.unique(lines["record"].to_numpy(), return_inverse=True)
    items = lines["item"].to_numpy()
    holders, items = records[items >= 0].astype(np.int32), items[items >= 0]
    held = np.bincount(items, minlength=len(whole.items)) > 0
    numbers = (np.cumsum(held) - 1).astype(np.int32)
    keys = None if whole.keys is None else whole.keys.gather(rows)
    return whole.part(
        records_of(holders, numbers[items], len(rows), int(held.sum())),
        held,
        keys if keys is not None and keys.count() else None,
    )
