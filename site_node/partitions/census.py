"""Reading a source's pieces, and what only all of them together can tell.

A name's commonest spelling, a column's decimal mark, the share of blank keys and a warning are the
whole source's.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from federation.arrays import Int32s, Int64s
from federation.data.records import records_of
from federation.job.spec import Job
from site_node.partitions.pieces import Piece
from site_node.reading.formats.frames import table_of
from site_node.reading.formats.parquet import Span, read_spans
from site_node.reading.read import blamed, titled
from site_node.reading.records import entries
from site_node.reading.records.blank_keys import check_blank_keys, filled_down
from site_node.reading.records.columns import layout_of, mined_columns
from site_node.reading.records.layouts import entries_of, flag_advice, prefixes_of
from site_node.reading.records.line_groups import zeros_in_doubt
from site_node.reading.records.numeric import bare_amounts
from site_node.reading.records.rename import Renaming
from site_node.reading.records.row_filter import select_lines
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import cells_of
from site_node.reading.values.normalise import distinct, trimmed
from site_node.reading.values.numerals import check_read_alike, telling_numerals
from site_node.reading.warnings import combined

_SPELLINGS = {"label": pl.String, "column": pl.String, "count": pl.Int64}
_DESCRIPTIONS = {"spelling": pl.Int32, "label": pl.String, "count": pl.Int64}

Keys = dict[int, str | None]
"""The parts of a key, by the places of their columns."""


@dataclass(frozen=True)
class Found:
    """What one piece holds, apart from its records."""

    records: int
    spellings: pl.DataFrame
    descriptions: pl.DataFrame | None
    numerals: dict[tuple[str, str], pl.Series]
    keyless: tuple[int, int]
    paddings: dict[tuple[str, int, int], str]
    prefixes: tuple[str, ...]
    warnings: tuple[str, ...]
    renaming: Renaming


@dataclass(frozen=True)
class Reader:
    """Reads pieces of one Parquet source, in whichever process."""

    source: Source
    number: int
    path: Path
    columns: pl.DataFrame
    job: Job | None
    renaming: Renaming

    def last_keys(self, spans: Sequence[Span]) -> Keys:
        with blamed(self.source):
            table = table_of(read_spans(self.path, spans, self.columns), self.source)
            source = self.source.for_columns(table.has)
            table = filled_down(table, source, {})
            lasts = {at: table.column(at)[-1] for at in table.find(source.key or source.id)}
        return {at: text for at, text in lasts.items() if text is not None}

    def read(self, spans: Sequence[Span], piece: Piece, above: Keys) -> Found:
        with blamed(self.source):
            whole = table_of(read_spans(self.path, spans, self.columns), self.source)
            source = self.source.for_columns(whole.has)
            table, grouping = select_lines(whole, source, self.job, above)
            parts = entries_of(table, source, self.renaming)
            identities = grouping.identities(self.number) if source.key or source.id else None
            grouping = grouping.only(table.current)
            if identities is not None and grouping.kept is not None:
                identities = identities.filter(grouping.kept)
            held = entries.gathered(parts, grouping, source)
            labels = entries.descriptions_of(table, source)
            found = Found(
                grouping.count,
                held.spellings,
                None if labels is None else entries.count_descriptions(held, labels),
                _numerals(whole, table, source) if source.decimal is None else {},
                table.keyless,
                _paddings(whole, source) if source.keep_zeros is None else {},
                prefixes_of(whole, source, self.renaming),
                (*table.warnings, *flag_advice(parts, source)),
                self.renaming,
            )
        piece.write(
            records_of(held.records, held.numbers, grouping.count, len(held.spellings)),
            identities,
        )
        return found


class Census:
    def __init__(self, source: Source, renaming: Renaming) -> None:
        self._source, self._renaming = source, renaming
        self._spellings = pl.DataFrame(schema=_SPELLINGS)
        self._descriptions = pl.DataFrame(schema=_DESCRIPTIONS)
        self._numerals: defaultdict[tuple[str, str], list[pl.Series]] = defaultdict(list)
        self._paddings: dict[tuple[str, int, int], str] = {}
        self._blank = self._lines = 0
        self.prefixes: tuple[str, ...] = ()
        self._warnings: list[tuple[str, ...]] = []
        self._records = 0

    def add(self, found: Found) -> Int32s:
        """The source's number for each of the piece's spellings."""
        known = len(self._spellings)
        spellings = pl.concat([self._spellings, found.spellings], rechunk=True)
        numbers = distinct(spellings["label"])[0][known:]
        self._spellings = spellings.group_by("label", maintain_order=True).agg(
            pl.col("column").min(), pl.col("count").sum()
        )
        if (counts := found.descriptions) is not None:
            counts = counts.with_columns(spelling=pl.Series(numbers).gather(counts["spelling"]))
            counts = pl.concat([self._descriptions, counts])
            self._descriptions = counts.group_by("spelling", "label").sum()
        for column, numerals in found.numerals.items():
            self._numerals[column].append(numerals)
        self._paddings |= found.paddings
        self._blank, self._lines = self._blank + found.keyless[0], self._lines + found.keyless[1]
        self.prefixes = found.prefixes
        self._warnings.append(found.warnings)
        self._records += found.records
        with blamed(self._source):
            self._renaming.absorb(found.renaming)
        return numbers

    def conclude(self) -> tuple[Int32s, pl.DataFrame, tuple[str, ...]]:
        """Each spelling's item, the items with their lines as in `tallied`, and the warnings."""
        with blamed(self._source):
            check_blank_keys(self._blank, self._lines, self._source)
            firsts: dict[tuple[str, int], str] = {}
            for (name, digits, _), key in self._paddings.items():
                if (other := firsts.setdefault((name, digits), key)) != key:
                    raise zeros_in_doubt(name, other, key)
            for (_, name), parts in self._numerals.items():
                check_read_alike(parts, name)
            item_of, items = entries.items_of(self._spellings, self._source.keep_case)
        items = entries.described(items, item_of, self._descriptions)
        items = self._with_lines(items, item_of)
        advice = entries.placeholder_advice(items["name"])
        warnings = combined(self._warnings) + advice + self._renaming.warnings
        return item_of, items, titled(warnings, self._source, self._records)

    def _with_lines(self, items: pl.DataFrame, item_of: Int32s) -> pl.DataFrame:
        def lines(item: Int32s, counts: pl.DataFrame) -> Int64s:
            using = counts["count"] * (counts["label"] == items["label"].gather(item))
            return np.bincount(item, using.to_numpy(), len(items)).astype(np.int64)

        spellings, descriptions = self._spellings, self._descriptions
        described = item_of[descriptions["spelling"].to_numpy()]
        return items.with_columns(
            held=np.bincount(item_of, spellings["count"].to_numpy(), len(items)).astype(np.int64),
            using=np.maximum(lines(item_of, spellings), lines(described, descriptions)),
        )


def _paddings(table: Table, source: Source) -> dict[tuple[str, int, int], str]:
    """A key for each column, number of digits that count, and length with leading zeros.

    007 and 7 may lie in different pieces, so partitions ask for 007 and 8 too.
    """
    found = {}
    for column in map(table.named, (*source.key, *source.id)):
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            keys = column.cast(pl.String).str.strip_chars()
            keys = keys.filter(keys.str.contains("^[0-9]+$"))
            digits, length = keys.str.strip_chars_start("0").str.len_bytes(), keys.str.len_bytes()
            for at in (digits.cast(pl.Int64) * 2**32 + length).arg_unique():
                found[column.name, digits[at], length[at]] = keys[at]
    return found


def _numerals(whole: Table, chosen: Table, source: Source) -> dict[tuple[str, str], pl.Series]:
    """By role and column, the texts by which this piece judged a decimal mark."""

    def texts(column: pl.Series) -> pl.Series:
        values = cells_of(column)[1]
        if values.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Binary):
            return pl.Series(dtype=pl.String)
        return trimmed(values.unique().cast(pl.String), source)

    mined = mined_columns(chosen, source) if layout_of(chosen, source) == "table" else {}
    judged = {("items", name): texts(chosen.column(at)) for at, name in mined.items()}
    for condition in source.conditions:
        if condition.operator not in ("=", "!="):
            judged["where", condition.column] = bare_amounts(texts(whole.named(condition.column)))
    return {column: telling_numerals(values) for column, values in judged.items()}
