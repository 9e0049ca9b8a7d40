"""The records of a table, in each layout."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s
from federation.data.dataset import WHOLE_NAME, Dataset
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.names import column_name
from site_node.reading.option_values import EVERY_COLUMN
from site_node.reading.records.columns import (
    check_is_table,
    layout_of,
    mined_columns,
    one_hot_columns,
)
from site_node.reading.records.entries import Entries, assemble, descriptions_of
from site_node.reading.records.line_groups import Grouping
from site_node.reading.records.links import distinct_links, read_links
from site_node.reading.records.numeric import per_record, read_numbers
from site_node.reading.records.rename import Renaming
from site_node.reading.records.row_filter import of_period
from site_node.reading.source import Source
from site_node.reading.table import Table, listed
from site_node.reading.values.as_text import cells_of
from site_node.reading.values.normalise import blanked, folded, plainly_written
from site_node.reading.values.numerals import each_numeral, plain_numerals, without_exponents
from site_node.reading.warnings import OfWhole

WITHHELD = "the job gets no numbers from"
_TRUE = ["true", "t", "yes", "y", "x"]
_FALSE = ["false", "f", "no", "n"]


def read_table(
    table: Table, grouping: Grouping, source: Source, job: Job | None, renaming: Renaming
) -> Callable[[Bools | None], Dataset]:
    """Reads all the lines that `select_lines` gave. What it returns makes records of some or all.

    That refuses nothing and infers nothing, so no job can probe single lines with its period.
    """
    numeric, notes = _numeric_columns(table, source, job, renaming)
    parts = entries_of(table, source, renaming, numeric)
    prefixes = prefixes_of(table, source, renaming)
    if job is not None and job.traits.reads_points and job.region:
        regions, unoffered = _unmined_regions(table, source, job, renaming)
        parts, notes = parts + regions, notes + unoffered
        prefixes += (source.prefix,) if regions else ()
    links = read_links(table, grouping.records, source)
    descriptions = descriptions_of(table, source)
    numbers = []
    for at, name in numeric.items():
        values = read_numbers(table.column(at), source, table, notes if table.is_private else None)
        ids = None if table.is_private else grouping.ids
        whole = per_record(values.alias(name), grouping.records, grouping.count, ids)
        if whole.is_nan().any():
            notes.append(f"records with two different values of {table.names[at]!r} have none")
            doubled = np.append(whole.is_nan().fill_null(False), False)[grouping.records]
            values = values.clone().scatter(np.flatnonzero(doubled), np.nan)
        numbers.append(values.alias(name))
    warnings = (*table.warnings, *notes, *flag_advice(parts, source))

    def dataset_of(own: Grouping) -> Dataset:
        dataset = assemble(parts, own, source, table.times, descriptions)
        held = [per_record(values, own.records, own.count, None) for values in numbers]
        return replace(
            dataset,
            warnings=warnings + dataset.warnings,
            links=distinct_links((one, own.records) for one in links),
            numbers=pl.DataFrame(held) if held else None,
            prefixes=prefixes,
        )

    return partial(of_period, dataset_of, grouping, table.current, job)


def entries_of(
    table: Table, source: Source, renaming: Renaming, numeric: Container[int] = ()
) -> list[Entries]:
    """What the lines hold in the mined columns."""
    mined = {at: name for at, name in mined_columns(table, source).items() if at not in numeric}
    if layout_of(table, source) == "table":
        flags, parts = one_hot_columns(table, source), []
        check_is_table(table, source, {at: name for at, name in mined.items() if at not in flags})
        shown = {at: new for at, name in mined.items() if (new := renaming.heading(name))}
        _check_distinct([name for at, name in shown.items() if at not in flags], source.keep_case)
        for at in shown:
            parts += _column_entries(table, at, mined[at], at in flags, source, renaming)
    else:
        parts = [renaming.items(Entries.of(*cells_of(table.column(at)), source)) for at in mined]
    return parts or [Entries.of(*cells_of(pl.Series(dtype=pl.String)), source)]


def prefixes_of(table: Table, source: Source, renaming: Renaming) -> tuple[str, ...]:
    """See `Dataset.prefixes`."""
    mined = mined_columns(table, source)
    types = [table.types[at] if table.types else pl.String() for at in mined]
    # The heading of a column of flags is an item's name, which may be a rare one.
    has_flags = source.one_hot or pl.Boolean() in types or pl.List(pl.Boolean) in types
    if layout_of(table, source) != "table" or has_flags or not (table.has_header or source.columns):
        return (source.prefix,)
    prefixes = []
    for heading, kind in zip(map(renaming.heading, mined.values()), types, strict=True):
        # Any text may be the word true, which gives the heading alone.
        is_text = renaming.names or not (kind.is_numeric() or kind.is_temporal())
        ends = ("=", WHOLE_NAME) if is_text else ("=",)
        prefixes += [source.prefix + heading + end for end in ends if heading]
    return tuple(prefixes)


def _numeric_columns(
    table: Table, source: Source, job: Job | None, renaming: Renaming
) -> tuple[dict[int, str], list[str]]:
    """The place and normalised name of each, and a warning for each that is not on offer."""
    asked = _asked_for(table, source, job.numeric_columns if job else (), renaming)
    names = {at: asked[at] for at in asked if _offers_numbers(table, at, source, renaming)}
    withheld = (table.names[at] for at in asked if at not in names)
    return names, [f"{WITHHELD} {name!r}; to offer them, set numbers" for name in withheld]


def _unmined_regions(
    table: Table, source: Source, job: Job, renaming: Renaming
) -> tuple[list[Entries], list[str]]:
    """The job's regions as items, if their column gives none already, or a warning."""
    asked = _asked_for(table, source, [job.region or ""], renaming)
    for at in asked.keys() - mined_columns(table, source).keys():
        heading = table.names[at]
        if not _offers_numbers(table, at, source, renaming):
            return [], [f"{WITHHELD} {heading!r}, and no regions; to offer them, set numbers"]
        return _column_entries(table, at, heading, False, source, renaming), []
    return [], []


def _asked_for(
    table: Table, source: Source, wanted: Sequence[str], renaming: Renaming
) -> dict[int, str]:
    """The place and compared name of each column that a job names, unless it names records."""
    forms = set(map(column_name, wanted))
    identifying = table.find([*source.key_columns, *source.id, *source.link_columns])
    names = enumerate(column_name(renaming.heading(name)) for name in table.names if forms)
    asked = {at: name for at, name in names if name in forms and at not in identifying}
    _check_distinct(list(asked.values()))
    return asked


def _offers_numbers(table: Table, at: int, source: Source, renaming: Renaming) -> bool:
    """A job comes from another party, and must reach no value that the items would not show."""
    if EVERY_COLUMN in source.numbers or at in table.find(source.number_columns):
        return True
    heading = mined_columns(table, source).get(at)
    if heading is None or layout_of(table, source) != "table":
        return False
    if at in one_hot_columns(table, source):
        return False
    for mark in (source.decimal or ".,") if renaming.names else ():
        # With these options set, no value is refused.
        plain = Source(source, decimal=mark, item_separator=source.item_separator or "none")
        texts = _values_of(table.column(at), table, heading, plain).spellings
        if not texts.equals(renaming.values(texts, heading, renaming.heading(heading))):
            if table.is_private:  # or else one value would withhold all the others
                raise FedmineError(
                    f"rename changes values of {heading!r}, which the job reads as numbers; "
                    "add it to numbers to offer them, or leave it out of columns"
                )
            return False
    return True


def _check_distinct(headings: list[str], keep_case: bool = False) -> None:
    names = [column_name(heading, keep_case) for heading in headings]
    for name, count in Counter(names).items():
        if name and count > 1:
            heading = headings[names.index(name)]
            raise FedmineError(f"{count} columns are named {heading!r}; rename all but one")


def _column_entries(
    table: Table, at: int, heading: str, one_hot: bool, source: Source, renaming: Renaming
) -> list[Entries]:
    column, name = table.column(at), renaming.heading(heading)
    if column.dtype == pl.Boolean and (one_hot or source.verbatim or not renaming.names):
        return [_flagged(column.arg_true().to_numpy().astype(np.int32), name)]
    if one_hot:
        cells = Entries.of(*cells_of(column), source, codes=False)
        return [_flagged(cells.only(_truth(cells.spellings, heading)).lines, name)]
    cells = _values_of(column, table, heading, source)
    texts = renaming.values(cells.spellings, heading, name)
    cells = renaming.several(replace(cells, column=cells.column and name), texts)
    texts, flags = cells.spellings, []
    # A file has no types, so these two words stand for a Boolean, whatever else the column holds.
    if not source.verbatim and (words := texts.str.contains("(?i)^(true|false)$")).any():
        flags = [_flagged(cells.only(texts.str.contains("(?i)^true$")).lines, name)]
        texts = blanked(texts, words)
    cells = cells.only(texts.is_not_null()) if texts.has_nulls() else cells
    return [replace(cells, spellings=f"{name}=" + texts), *flags]


def _values_of(column: pl.Series, table: Table, heading: str, source: Source) -> Entries:
    """A column's values, as items show them."""
    rows, values = cells_of(column)
    cells = Entries.of(rows, values, source, codes=False)
    texts = cells.spellings
    if texts.str.contains(r"\d[^\d]|[^\d]\d").any():  # or else no mark stands in a number
        if not values.dtype.is_numeric():
            marks = source.decimal, table.separator
            if table.is_private:
                texts, _ = each_numeral(texts, *marks, strict=False)
            else:
                texts = plain_numerals(texts, heading, *marks, strict=False)
            texts = without_exponents(texts)
        texts = plainly_written(texts)
    # Several values of one cell do not exclude each other, as a column's values do.
    is_single = values is column and source.item_separator in (None, "none")
    return Entries(cells.lines, cells.numbers, texts, heading if is_single else None)


def _flagged(lines: Int32s, name: str) -> Entries:
    return Entries(lines, np.zeros(len(lines), np.int32), pl.Series([name]))


def _truth(texts: pl.Series, name: str) -> pl.Series:
    """A count above zero is true, as are the usual words."""
    words = folded(texts)
    counts = words.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_nan(0)
    unknown = texts.filter(~(words.is_in(_TRUE + _FALSE) | (counts >= 0).fill_null(False)))
    if len(unknown):
        raise FedmineError(
            f"the one_hot column {name!r} holds {listed(unknown.to_list(), 3)}, neither true nor "
            "false; add that to missing, or take the column out of one_hot"
        )
    return (words.is_in(_TRUE) | (counts > 0)).fill_null(False)


def flag_advice(parts: list[Entries], source: Source) -> list[str]:
    """Values never decide that a column is one-hot, but they can suggest it."""
    flags = rf"(?i)=([0-9]+|{'|'.join(_TRUE + _FALSE)})$"
    absent = rf"(?i)=(0|{'|'.join(_FALSE)})$"
    columns = [part.spellings for part in parts if part.column and len(part.lines)][:100]
    others = [texts for texts in columns if not texts.str.contains(flags).all()]
    lacking = sum(texts.str.contains(absent).any() for texts in columns)
    # One yes/no column among those that the user chose is an outcome, whose absence matters.
    least = max(2 if source.columns else 1, len(columns) / 2)
    if len(others) <= (len(columns) > 2) and lacking >= least:
        advice = "one_hot='*' avoids that, with id for a column that names the row"
        return [OfWhole(f"the columns hold flags or counts, so absence is mined too; {advice}")]
    return []
