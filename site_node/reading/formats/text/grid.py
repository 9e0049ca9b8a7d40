"""Delimited text as rows of cells. Rows may differ in length, and one long row pads no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s, offsets_of
from federation.errors import FedmineError
from federation.names import BLANKS
from site_node.reading.budget import check_room

_QUOTE, _LINE_END = b'"\n'
_BLOCK_BYTES = 1 << 21
_CELL_BYTES = 40
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 1000


@dataclass(frozen=True)
class Grid:
    """Row r has `widths[r]` cells from `cells[starts[r]]` on, and ends on line `lines[r]`."""

    cells: pl.Series
    starts: Int64s
    widths: Int64s
    lines: Int64s

    def __len__(self) -> int:
        return len(self.starts)

    @classmethod
    def parse(
        cls, text: bytes, separator: str, first_line: int, multiline: bool | None, private: bool
    ) -> "Grid":
        """The rows that are not blank."""
        if separator == " ":
            text = text.replace(b"\t", b" ")
        is_quoted, may_span = b'"' in text, multiline is not False
        if is_quoted and not (
            may_span and all(_is_well_quoted(b, separator) for b in _blocks(text))
        ):
            text = _requoted(text, separator, first_line, may_span)
        grids: list[Grid] = []
        top = first_line - 1
        for block in _blocks(text):
            check_room(len(text) + _CELL_BYTES * (len(block) + sum(len(g.cells) for g in grids)))
            grid, line_count = cls._parse_block(block, separator, first_line)
            grids.append(grid)
            first_line += line_count
        before = offsets_of(np.array([len(grid.cells) for grid in grids]))
        grid = cls(
            pl.concat([grid.cells for grid in grids], rechunk=True),
            np.concatenate([grid.starts + at for grid, at in zip(grids, before, strict=False)]),
            np.concatenate([grid.widths for grid in grids]),
            np.concatenate([grid.lines for grid in grids]),
        )
        if is_quoted and multiline is None and (np.diff(grid.lines, prepend=top) > 1).any():
            grid._check_line_ends(separator, private)
        return grid

    def _check_line_ends(self, separator: str, private: bool) -> None:
        """Two stray quotes make one cell of the rows between them. A private job always asks."""
        places = self.cells.str.contains("\n", literal=True).arg_true()
        cells, rows = self.cells.gather(places), self._rows_of(places)
        usual = int(np.bincount(self.widths).argmax())
        ends = cells.str.count_matches("\n+").to_numpy()
        widths = cells.str.count_matches(separator, literal=True).to_numpy() + self.widths[rows]
        fit = (widths - 1 == (ends + 1) * (usual - 1)) | (np.mean(self.widths == usual) < 0.6)
        for at in np.flatnonzero(fit | private).tolist():
            last = self.lines[rows[at]]
            raise FedmineError(
                f"quotes make one cell of lines {last - cells[at].count(chr(10))} to {last}; set "
                "multiline to false if they are stray and each line is a row, or else to true"
            )

    @classmethod
    def _parse_block(cls, text: bytes, separator: str, first_line: int) -> tuple["Grid", int]:
        """Also the number of lines. Polars reads the cells as one column, a line each."""
        heading = b"cell\n"
        buffer = bytearray().join((heading, text))
        characters = np.frombuffer(buffer, np.uint8)[len(heading) :]
        ends = np.flatnonzero((characters == ord(separator)) | (characters == _LINE_END))
        ends_line = characters.take(ends) == _LINE_END
        line_count = int(np.count_nonzero(ends_line))
        lines = np.arange(line_count) + first_line
        if b'"' in text:
            outside = np.searchsorted(np.flatnonzero(characters == _QUOTE), ends) % 2 == 0
            lines, ends, ends_line = lines[outside[ends_line]], ends[outside], ends_line[outside]
        characters[ends] = _LINE_END
        cells = pl.read_csv(bytes(buffer), separator="\0", infer_schema=False).to_series()
        widths = np.diff(np.flatnonzero(ends_line), prepend=-1)
        if separator == " " and cells.has_nulls():  # a run of spaces is one separator
            filled = cells.is_not_null().to_numpy()
            widths = np.add.reduceat(filled, offsets_of(widths)[:-1], dtype=np.int64)
            cells = cells.drop_nulls()
        grid = cls(cells.rechunk(), offsets_of(widths)[:-1], widths, lines)
        # A row that starts with a letter or a digit is not blank.
        firsts = characters[np.append(0, ends[ends_line] + 1)[:-1]]
        kept = (firsts >= ord("0")) & (firsts <= ord("z"))
        if kept.all():
            return grid, line_count
        kept[~kept] = grid.take(~kept).filled_from(0)
        return grid.take(kept), line_count

    def take(self, rows: Bools | Int64s | slice) -> "Grid":
        return Grid(self.cells, self.starts[rows], self.widths[rows], self.lines[rows])

    def row(self, row: int, most: int = 2**31) -> list[str]:
        """One row's trimmed cells."""
        cells = self.cells.slice(int(self.starts[row]), min(int(self.widths[row]), most))
        return [(cell or "").strip(BLANKS) for cell in cells.to_list()]

    @cached_property
    def sample(self) -> list[list[str]]:
        return [self.row(row, _SAMPLE_CELLS) for row in range(min(len(self), _SAMPLE_ROWS))]

    def rows_with(self, heading: str) -> Int64s:
        """The rows in which some cell is this heading, whatever its case and spacing."""
        letters = map(pl.escape_regex, re.split(r"[\s_.-]+", heading[:1000]))
        pattern = r"(?i)^[\s\x{feff}]*" + r"[\s_.-]*".join(letters) + r"\s*$"
        rows = self._rows_of(self.cells.str.contains(pattern).arg_true())
        return np.unique(rows[rows >= 0])

    def _rows_of(self, places: pl.Series) -> Int64s:
        return np.searchsorted(self.starts, places.to_numpy(), "right") - 1

    def column(self, place: int | Int64s) -> pl.Series:
        """Null where a row is too short. Each row may have a place of its own."""
        positions = pl.Series(np.add(self.starts, place, dtype=np.uint32, casting="unsafe"))
        short = np.flatnonzero(self.widths <= place)
        return self.cells[positions.scatter(short, None) if len(short) else positions]

    def entries(self) -> tuple[Int32s, pl.Series]:
        """Every cell of these rows, each with its row."""
        rows = np.repeat(np.arange(len(self), dtype=np.int32), self.widths)
        if len(rows) == len(self.cells):
            return rows, self.cells
        gaps = self.starts - offsets_of(self.widths)[:-1]
        return rows, self.cells.gather(np.arange(len(rows)) + gaps[rows])

    def filled_from(self, place: int) -> Bools:
        """Which rows have something in this column or a later one."""
        filled = _filled(self.column(place))
        doubtful = np.flatnonzero(~filled & (self.widths > place + 1))
        rest = self.take(doubtful)
        rest = replace(rest, starts=rest.starts + place, widths=rest.widths - place)
        rows, cells = rest.entries()
        filled[doubtful[rows[_filled(cells)]]] = True
        return filled


def extent(row: list[str]) -> int:
    """A row's width without the blank cells at its end."""
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def _blocks(text: bytes) -> Iterator[bytes]:
    """Whole rows, few enough at a time that the passes over them stay in the cache."""
    start = 0
    while True:
        end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        quotes = text.count(b'"', start, end) if text.find(b'"', start, end) >= 0 else 0
        while quotes % 2 and end < len(text):
            further = text.find(b"\n", text.find(b'"', end) % len(text)) + 1 or len(text)
            quotes += text.count(b'"', end, further)
            end = further
        yield text[start:end]
        if end == len(text):
            return
        start = end


def _filled(cells: pl.Series) -> Bools:
    return (cells.str.strip_chars_start(BLANKS) != "").fill_null(False).to_numpy(writable=True)


def _is_well_quoted(block: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose whole cells, as in RFC 4180."""
    characters = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(characters == _QUOTE)
    borders = np.zeros(256, np.bool_)
    borders[[ord(separator), _LINE_END, _QUOTE]] = True
    # Before the first character comes the last, a line end.
    before, after = characters[quotes[::2] - 1], characters[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and bool(borders[before].all() and borders[after].all())


def _requoted(text: bytes, separator: str, first_line: int, multiline: bool) -> bytes:
    """Quote properly what people type: `6" sub`, or a space before a quoted cell."""
    stop = re.escape(separator) + r"\n"
    pad = "" if separator == " " else " *+"
    quoted = r'"(?:[^"]++|"")*+"' if multiline else r'"(?:[^"\n]++|"")*+"'
    cell = rf'(?<![^{stop}])(?:{pad}({quoted}){pad}(?=[{stop}])|[^{stop}"]*+"[^{stop}]*+)'

    def mend(match: re.Match[bytes]) -> bytes:
        if match[1]:
            return match[1]
        if multiline and match[0].lstrip().startswith(b'"') and match[0].count(b'"') % 2:
            line = first_line + text.count(b"\n", 0, match.start())
            raise FedmineError(
                f"line {line} opens a quote that does not close at the end of a cell; "
                "close it, check the separator, or set multiline=false if the quote is stray"
            )
        return b'"' + match[0].replace(b'"', b'""') + b'"'

    return re.sub(cell.encode(), mend, text)
