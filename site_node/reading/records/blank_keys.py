"""A table's lines as records, and what becomes of those whose key, or else id, is blank."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from federation.arrays import Bools
from federation.errors import FedmineError
from federation.names import BLANKS
from federation.text import counted
from site_node.reading.records.identities import identity_grouping
from site_node.reading.records.line_groups import Grouping, key_part
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import is_collection, series_of
from site_node.reading.values.normalise import NO_VALUE
from site_node.reading.warnings import LineCount

_NOTHING = f"^[{BLANKS}]*(?:{NO_VALUE})[{BLANKS}]*$"


def filled_down(table: Table, source: Source, above: Mapping[int, str | None]) -> Table:
    """`above` has the last key before these lines, by column, if they are part of a source."""
    if source.blank_keys != "fill":
        return table
    if source.identity:  # a person may lack some fields, and takes none from the one above
        is_named = identity_grouping(table, source)[0].records >= 0
        lines = np.maximum.accumulate(np.arange(table.height) * is_named)
        own = table.find(source.key_columns)
        return replace(
            table,
            column=lambda at: table.column(at).gather(lines) if at in own else table.column(at),
        )
    filled, blanks = {}, []
    for at in table.find(source.key or source.id):
        part = key_part(table.column(at), source)
        texts = part.spellings.gather(part.numbers).alias(table.names[at])
        blanks.append(texts.is_null())
        texts = texts.forward_fill()
        filled[at] = texts if above.get(at) is None else texts.fill_null(above[at])
        if table.is_private and (filled[at].has_nulls() or (blanks[-1] != blanks[0]).any()):
            raise FedmineError(
                "a private job cannot fill a key that is blank in part or in the first line, since "
                "it would come from another record; write it in, or change blank_keys"
            )
    return replace(table, column=lambda at: filled[at] if at in filled else table.column(at))


def grouped(table: Table, source: Source, by_line: bool) -> tuple[Table, Grouping]:
    """The lines that stay, and their records. With `by_line`, one in no record makes its own."""
    key, id = ([table.column(at) for at in table.find(by)] for by in (source.key, source.id))
    grouping, has_key = Grouping(np.full(table.height, -1, np.int32), 0), bool(source.key_columns)
    notes: tuple[str, ...] = ()
    if source.identity:
        grouping, notes = identity_grouping(table, source)
    elif key:
        grouping = Grouping.by_columns(key, source)
    grouping = grouping.with_ids(id, source)
    blank = (grouping.records < 0) | (has_key and grouping.records >= grouping.keyed)
    empty = _empty_rows(table, blank)
    lines = np.flatnonzero((grouping.records < 0) & ~empty).astype(np.int32)
    filled = int(np.count_nonzero(~empty))
    keyless = int(np.count_nonzero(blank & ~empty)) if has_key or id else 0, filled
    verb, count = "left out", min(len(lines), keyless[0])
    if keyless[0] and source.blank_keys == "drop":
        (table, grouping), count = grouped(table.filter(~blank), source, by_line), keyless[0]
        notes = ()  # the table has them already
    elif len(lines) and (by_line or source.blank_keys == "separate"):
        grouping = grouping.with_own_records(lines, table.source_rows(lines))
        verb, count = "made a record of each of", count * (source.blank_keys != "separate")
    warnings = (LineCount.of(verb, count, _with_a_blank(source)),) if count else ()
    return replace(table, keyless=keyless, warnings=table.warnings + notes + warnings), grouping


def check_blank_keys(blank: int, lines: int, source: Source) -> None:
    if blank and 100 * blank >= lines and source.blank_keys is None and not source.verbatim:
        own = "group them by id" if source.key_columns and source.id else "make each a record"
        raise FedmineError(
            f"it has {counted(blank, 'line')} of {lines:,} {_with_a_blank(source)}; set blank_keys "
            f"to drop (leave them out), separate ({own}, at this site only) or fill (take the key "
            "of the line above, as for merged cells)"
        )


def _with_a_blank(source: Source) -> str:
    return f"with a blank {'identity' if source.identity else ' or '.join(source.key or source.id)}"


def _empty_rows(table: Table, rows: Bools) -> Bools:
    """Those of the rows that have nothing in any column, like an empty line of a file."""
    rows = rows.copy()
    for at in range(len(table.names)):
        if not rows.any():
            break
        cells = table.column(at).filter(rows)
        if cells.dtype == pl.Object:  # a list is something, even an empty one
            cells = series_of([1 if is_collection(type(one)) else one for one in cells])
        if cells.dtype == pl.String:
            rows[rows] = cells.str.contains(_NOTHING).fill_null(True)
        else:
            rows[rows] = (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()
    return rows
