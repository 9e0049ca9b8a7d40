"""What every layout comes down to: lines that hold spelled items, and the records they make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from federation.arrays import Int32s, Int64s, offsets_of
from federation.data.dataset import MAX_NAME_BYTES, Dataset
from federation.data.records import records_of
from federation.data.row_selection import count_items
from federation.errors import FedmineError
from federation.names import column_name
from site_node.reading.records.events import events_of
from site_node.reading.records.item_lists import check_one_item_a_cell, split_cells
from site_node.reading.records.line_groups import Grouping
from site_node.reading.source import Source
from site_node.reading.table import Table, listed
from site_node.reading.values.as_text import cells_of, texts_of
from site_node.reading.values.normalise import check_unrounded, distinct, item_names, placeholders


@dataclass(frozen=True)
class Entries:
    """Line `lines[e]` holds the item `spellings[numbers[e]]`, or nothing if that is null."""

    lines: Int32s
    numbers: Int32s
    spellings: pl.Series
    column: str | None = None

    @classmethod
    def of(cls, lines: Int32s, values: pl.Series, source: Source, codes: bool = True) -> "Entries":
        """Entries whose values are the items themselves, or several under `item_separator`."""
        entries = cls(lines, *texts_of(values, source))
        if source.item_separator is None and not values.dtype.is_integer():  # digits hold no mark
            check_one_item_a_cell(entries.spellings)
        elif source.item_separator not in (None, "none"):
            entries = entries.split(split_cells(entries.spellings, source.item_separator))
            numbers, texts = texts_of(entries.spellings, source)
            entries = cls(entries.lines, numbers[entries.numbers], texts)
        if codes:
            check_unrounded(entries.spellings, values)
        return entries

    def split(self, lists: pl.Series) -> "Entries":
        """With the members of a list in place of each spelling."""
        owners, members = cells_of(lists)
        lengths = np.bincount(owners, minlength=len(lists))
        repeats = lengths[self.numbers]
        shifts = np.repeat(offsets_of(lengths)[self.numbers] - offsets_of(repeats)[:-1], repeats)
        numbers = (shifts + np.arange(len(shifts))).astype(np.int32)
        return Entries(np.repeat(self.lines, repeats), numbers, members)

    def only(self, spellings: pl.Series) -> "Entries":
        """The entries of the spellings that are marked true."""
        kept = spellings.fill_null(False).to_numpy()[self.numbers]
        return Entries(self.lines[kept], self.numbers[kept], self.spellings, self.column)


@dataclass(frozen=True)
class Spelled:
    """Line `lines[e]` of record `records[e]` holds the item spelled as in row `numbers[e]`.

    `spellings` has the `label`, `column` and `count` of each spelling that some line holds.
    """

    lines: Int32s
    records: Int32s
    numbers: Int32s
    spellings: pl.DataFrame


def assemble(
    parts: Sequence[Entries],
    grouping: Grouping,
    source: Source,
    times: pl.Series | None = None,
    descriptions: Entries | None = None,
) -> Dataset:
    """One source's records. `times` and `descriptions` have a value for each line."""
    held = gathered(parts, grouping, source)
    item_of, items = items_of(held.spellings, source.keep_case)
    numbers = held.numbers if len(items) == len(item_of) else item_of[held.numbers]
    if descriptions is not None:
        items = described(items, item_of, count_descriptions(held, descriptions))
    records = records_of(held.records, numbers, grouping.count, len(items))
    label_records = count_items(records)
    if descriptions is not None or len(items) < len(item_of):
        label_records = _users(label_records, held, item_of, items["label"], descriptions)
    return Dataset(
        records,
        items,
        grouping.keys,
        placeholder_advice(items["name"]),
        events=None if times is None else events_of(held.lines, numbers, grouping.records, times),
        make_ids=grouping.ids if grouping.runs or grouping.kept is not None else None,
        prefixes=(source.prefix,),
        blank_keys=source.blank_keys is not None,
        key_option=source.is_keyed,
        label_records=label_records,
        roles=tuple(source.identity),
    )


def _users(
    counts: Int64s, held: Spelled, item_of: Int32s, labels: pl.Series, descriptions: Entries | None
) -> Int64s:
    """Of each item's `counts` of records, those in which a line writes its label."""
    items = item_of.take(held.numbers)
    uses = (held.spellings["label"] == labels.gather(item_of)).to_numpy().take(held.numbers)
    if descriptions is not None:
        numbers = distinct(pl.concat([labels, descriptions.spellings], rechunk=True))[0]
        described = descriptions.numbers.take(held.lines)
        uses |= numbers[len(labels) :].take(described) == numbers.take(items)
    varied = np.bincount(items[~uses], minlength=len(labels)) > 0
    if not varied.any():
        return counts
    uses &= varied[items]
    again = records_of(held.records[uses], items[uses], held.records.max() + 1, len(labels))
    return np.where(varied, count_items(again), counts)


def gathered(parts: Sequence[Entries], grouping: Grouping, source: Source) -> Spelled:
    sizes = np.array([len(part.spellings) for part in parts])
    starts = offsets_of(sizes).tolist()
    numbers = np.concatenate([part.numbers + at for part, at in zip(parts, starts, strict=False)])
    lines = np.concatenate([part.lines for part in parts])
    records = grouping.records.take(lines)
    labels = pl.concat([part.spellings for part in parts], rechunk=True)
    labels = source.prefix + labels if source.prefix else labels
    check_lengths(labels, source.keep_case)  # of every line, whichever are in records
    if labels.has_nulls() or records.min(initial=0) < 0:
        held = labels.is_not_null().to_numpy().take(numbers) & (records >= 0)
        numbers, lines, records = numbers[held], lines[held], records[held]
    counts = np.bincount(numbers, minlength=len(labels))
    columns = [p.column and column_name(source.prefix + p.column, source.keep_case) for p in parts]
    names = pl.Series(columns, dtype=pl.String)[np.repeat(np.arange(len(parts)), sizes)]
    spellings, used = pl.DataFrame({"label": labels, "column": names, "count": counts}), counts > 0
    if not used.all():
        numbers, spellings = (np.cumsum(used, dtype=np.int32) - 1)[numbers], spellings.filter(used)
    return Spelled(lines, records, numbers, spellings)


def placeholder_advice(names: pl.Series) -> tuple[str, ...]:
    """NA may be a country, so only `missing` can say that it means none."""
    if not (found := placeholders(names)):
        return ()
    return (f"{listed(found)} counted as real; if that means none, add it to missing",)


def items_of(spellings: pl.DataFrame, keep_case: bool) -> tuple[Int32s, pl.DataFrame]:
    """Each spelling's item, and the items under their commonest spellings."""
    item_of, names = distinct(item_names(spellings["label"].str.strip_chars(), keep_case))
    if len(names) < len(spellings):
        spellings = spellings.with_columns(item=item_of)
        columns = spellings.group_by("item").agg(pl.col("column").min()).sort("item")
        spellings = columns.with_columns(_commonest(spellings)["label"])
    return item_of, pl.DataFrame([names.alias("name"), spellings["label"], spellings["column"]])


def _commonest(counts: pl.DataFrame) -> pl.DataFrame:
    """For each `item` in order, the `label` with the highest `count`."""
    totals = counts.group_by("item", "label").agg(pl.col("count").sum())
    best = totals.filter(pl.col("count") == pl.col("count").max().over("item"))
    return best.group_by("item").agg(pl.col("label").min()).sort("item")


def descriptions_of(table: Table, source: Source) -> Entries | None:
    """Each line's `label`. One that is too long to be shown counts as none."""
    if source.label is None:
        return None
    numbers, texts = texts_of(table.named(source.label), source)
    texts = source.prefix + texts
    texts.scatter((texts.str.len_bytes() > MAX_NAME_BYTES).arg_true(), None)
    return Entries(np.arange(table.height, dtype=np.int32), numbers, texts)


def count_descriptions(held: Spelled, descriptions: Entries) -> pl.DataFrame:
    """The `count` of lines that give each `spelling` each `label`."""
    pairs = pl.DataFrame({"spelling": held.numbers, "label": descriptions.numbers[held.lines]})
    counts = pairs.group_by(pl.all()).agg(count=pl.len().cast(pl.Int64))
    # A point's region is an item of its line too, but not the one described.
    counts = counts.filter(held.spellings["column"].gather(counts["spelling"]).is_null())
    return counts.with_columns(label=descriptions.spellings.gather(counts["label"])).drop_nulls()


def described(items: pl.DataFrame, item_of: Int32s, counts: pl.DataFrame) -> pl.DataFrame:
    """Each item under its commonest description, if it has any."""
    best = _commonest(counts.with_columns(item=item_of[counts["spelling"].to_numpy()]))
    return items.with_columns(items["label"].clone().scatter(best["item"], best["label"]))


def check_lengths(labels: pl.Series, keep_case: bool) -> None:
    # Folding makes a text at most 11 times as long.
    if not len(long := labels.filter(labels.str.len_bytes() > MAX_NAME_BYTES // 20)):
        return
    names = pl.concat([long, item_names(long, keep_case)])
    for name in names.filter(names.str.len_bytes() > MAX_NAME_BYTES):
        raise FedmineError(
            f"the item that starts {name[:40]!r} is longer than {MAX_NAME_BYTES:,} bytes; "
            "check the separator, or leave free text out with columns"
        )
