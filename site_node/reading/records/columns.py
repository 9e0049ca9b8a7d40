"""A table's layout, and which of its columns give items."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from federation.errors import FedmineError
from federation.names import BLANKS, fold
from site_node.reading.option_values import EVERY_COLUMN
from site_node.reading.records.item_lists import TEXTS, check_no_slots, check_one_item_a_cell
from site_node.reading.source import Layout, Source
from site_node.reading.table import Table, check_width, listed
from site_node.reading.values.as_text import holds_lists, is_collection, texts_of

_MOST_MINED = 20_000
_SAMPLE_ROWS = 20_000
_DATE_OR_AMOUNT = r"^\d+[-/.]\d+[-/.]\d|^-?\d+[.,]\d+(?:[eE][-+]\d+)?$"


def layout_of(table: Table, source: Source) -> Layout:
    """Decide from headings and types, which sites with the same export have in common."""
    if source.layout == "sequences":
        raise FedmineError("for sequences in a table, set id or key and time, and no layout")
    if source.declared_layout is not None:
        return source.declared_layout
    if len(table.names) == 1 and holds_lists(table.column(0)):
        is_baskets = True
    elif all(name in (str(at), f"column_{at}") for at, name in enumerate(table.names)):
        types = {table.column(at).dtype for at in range(len(table.names))}
        if not (is_baskets := pl.String() in types) and types - {pl.Boolean()}:
            raise FedmineError(
                "the columns have numbers for names; set layout=baskets if the values are the "
                "items, one_hot='*' if they are flags, or layout=table"
            )
    else:
        return "table"
    if table.is_private and is_baskets and _may_be_tipped(table):
        raise FedmineError(
            "this may hold baskets or a table; set layout, which a private job needs"
        )
    return "baskets" if is_baskets else "table"


def _may_be_tipped(table: Table) -> bool:
    """Whether these baskets are within one record of a table: in names, lists or Booleans."""
    for cells in map(table.column, range(len(table.names))):
        kinds = set(map(type, cells)) - {type(None)} if cells.dtype == pl.Object else ()
        may_be_flags = cells.dtype in (pl.String, pl.Boolean)
        has_flags = may_be_flags and cells.cast(pl.String).is_in(["true", "false"]).any()
        if has_flags or not all(map(is_collection, kinds)):
            return True
    return not table.has_header


def has_a_record_a_line(table: Table, source: Source, points: bool) -> bool:
    """Whether a line that has no key or id is a record of its own."""
    if source.item is None:
        return True
    has_lists = holds_lists(table.named(source.item))
    if source.key_columns or source.id:
        return has_lists and not table.is_private  # one cell may be the only list
    if has_lists or points or source.item_separator not in (None, "none") or not table.height:
        return True
    check_one_item_a_cell(texts_of(table.named(source.item), source)[1])
    raise FedmineError(
        "item needs id or key, the column that groups lines into records; "
        f"there are {listed(table.names)}"
    )


def long_options(table: Table, mined: Iterable[int], keys: Sequence[int] = ()) -> dict[str, str]:
    """The `id`, `item` and `label` that the values suggest, if a record seems to span lines."""
    columns = {}
    for at in (*keys, *mined)[:16]:
        name, cells = table.names[at], table.column(at).head(_SAMPLE_ROWS)
        if name and (cells.dtype.is_integer() or cells.dtype in TEXTS):
            texts = cells.cast(pl.String).str.strip_chars().alias(name)
            if texts.count() and not texts.str.contains(_DATE_OR_AMOUNT).all():
                columns[name] = texts
    sample = pl.DataFrame(columns)
    record = next((table.names[at] for at in keys if table.names[at] in columns), None)
    record = record or next((one.name for one in sample if _groups_lines(one, table)), None)
    if record is None:
        return _without_runs(sample, len(table.names))
    # An item tells a record's lines apart, and turns up again in other records.
    pairs = {name: sample.n_unique({record, name}) for name in sample.columns}
    items = [one for one in sample if max(pairs[record], one.n_unique()) < 0.9 * pairs[one.name]]
    items = [one for one in items if pairs[one.name] >= 0.95 * max(pairs[i.name] for i in items)]
    if not items and not keys and (options := _without_runs(sample, len(table.names))):
        return options
    options = ({} if keys else {"id": record}) | ({"item": items[0].name} if items else {})
    for other in items[1:2]:
        if sample.n_unique([items[0].name, other.name]) < 1.1 * items[0].n_unique():
            code, text = sorted(items[:2], key=lambda one: one.str.len_bytes().sum())
            options |= {"item": code.name, "label": text.name}
    return options


def _groups_lines(cells: pl.Series, table: Table) -> bool:
    """Each of many values stands in one short run. In a narrow table, the first need only recur."""
    kinds, runs, is_first = cells.n_unique(), len(cells.rle()), cells.name == table.names[0]
    if is_first and len(table.names) < 4 and 500 < table.column(0).n_unique() < table.height / 1.5:
        return True
    longest = 200 if kinds > 9 else 10 if is_first and kinds > 2 else 0
    return runs < 1.1 * kinds and 1.3 < len(cells) / runs < longest


def _without_runs(sample: pl.DataFrame, width: int) -> dict[str, str]:
    """For a table that is short or not in order: a code recurs, and a name seldom twice with it."""
    rows, kinds = len(sample), {one.name: one.n_unique() for one in sample}
    # Row numbers are no items, and beside a third column, numbers are likelier amounts.
    texts = [one for one in sample if width == 2 or one.head(100).str.contains(r"\pL").any()]
    items = [one.name for one in texts if rows < 10 or kinds[one.name] < rows]
    for at, (record, count) in enumerate(kinds.items()):
        cells = sample[record]
        rivals = [one for one in items if one != record and count * kinds[one] > 0.95 * rows]
        if not (rivals and (at > 0) < count <= 0.9 * rows and cells.str.contains(r"\d").all()):
            continue
        # Ages and amounts recur too, but they are short, and neither consecutive nor in order.
        numbers = cells.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
        is_dense = not len(numbers) or 0.9 * np.ptp(numbers) < count
        is_long = (cells.str.len_bytes() > 3).all()
        is_code = (at == 0 or count <= 0.6 * rows) and (is_dense or is_long)
        for item in rivals if is_code or len(cells.rle()) == count else ():
            if sample.n_unique([record, item]) > 0.95 * rows:
                return {"id": record, "item": item}
    return {}


def mined_columns(table: Table, source: Source) -> dict[int, str]:
    """The place of each column that gives items, and its name as the options spell it."""
    named = source.item_columns
    mined = {}
    if source.item is None and not source.columns:
        identifying = table.find(source.unmined_columns)
        mined = {at: name for at, name in enumerate(table.names) if at not in identifying}
    mined |= zip(table.find(named), named, strict=True)
    for at in mined.keys() & table.find(source.link_columns):
        raise FedmineError(f"{mined[at]!r} is in links, so it cannot give items; choose one")
    if source.layout == "baskets":
        return mined
    return {at: name.strip(BLANKS) for at, name in mined.items() if fold(name)}


def one_hot_columns(table: Table, source: Source) -> set[int]:
    every = EVERY_COLUMN in source.one_hot
    return set(range(len(table.names)) if every else table.find(source.one_hot))


def check_mined_width(table: Table, source: Source) -> None:
    if table.cells is not None:  # blanks take no room in the file, but take time here
        most = min((10**8 + 50 * table.cells) // max(table.height, 1), _MOST_MINED)
        check_width(len(mined_columns(table, source)), most, "choose some with columns, or ")


def check_is_table(table: Table, source: Source, values: dict[int, str]) -> None:
    """Refuse columns of `values` that may be meant otherwise, unless `layout` says so."""
    if source.layout is None and not source.verbatim:
        check_no_slots(table, values)
    if source.declared_layout is not None:
        return
    if "item" in (options := long_options(table, values)):
        advice = ", ".join(f"{option}={name!r}" for option, name in options.items())
        raise FedmineError(
            f"this may have an item a line or a record a row; set {advice} (key for id, if other "
            "sites share the records), or layout=table"
        )
