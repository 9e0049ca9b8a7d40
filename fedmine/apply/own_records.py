"""A user's records in the terms of a finished job: its spellings, bins and categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, owners_of
from federation.data.dataset import ITEM_SCHEMA, Dataset
from federation.data.records import Records, records_of
from federation.data.row_selection import renumber_items
from federation.job.outcome import Outcome
from federation.job.spec import Job
from federation.kinds.hierarchy.categories import categories_of
from federation.kinds.numbers.bins import BINS, bin_table, edges_in, with_bins
from federation.kinds.numbers.columns import values_of
from federation.kinds.numbers.quantiles import Edge
from federation.names import column_name, item_name
from federation.steps.vocabulary import places_in
from fedmine.apply.every_row import read_every_row, record_names
from fedmine.data_warning import warn
from fedmine.inputs import as_source, sort_options
from fedmine.tables.find_items import named
from site_node.reading.budget import budget_of
from site_node.reading.formats.frames import is_sparse
from site_node.reading.read import sources_of
from site_node.reading.source import Source
from site_node.reading.values.as_text import is_collection
from site_node.reading.values.normalise import distinct, item_names


@dataclass(frozen=True)
class OwnRecords:
    """`given` has the records with their bins, and `whole` with their categories too.

    Both keep the items that the job did not find frequent. `room` is the most bytes for an answer.
    """

    outcome: Outcome
    given: Dataset
    names: pl.Series
    room: int = 2**62

    @classmethod
    def read(
        cls, outcome: Outcome, data: Any, options: Mapping[str, Any], flag: str | None = None
    ) -> Self:
        """All the records, whatever the job's period or cohort. `read_every_row` takes `flag`."""
        (options,) = sort_options(options, Source)
        if is_one_row(data) and data:
            data = pl.DataFrame({str(column): [value] for column, value in data.items()})
        sources = sources_of(as_source(data, {"keep_case": _keeps_case(outcome), **options}))
        # A private job reads numbers by rules of its own, and matches no identities.
        epsilon = None if any(one.identity for one in sources) else outcome.job.epsilon
        job = Job().model_copy(update={"bins": outcome.job.bins, "epsilon": epsilon})
        dataset = read_every_row(sources, job, flag)
        names = record_names(dataset, sources)
        own = cls(outcome, _as_mined(dataset, outcome), names, budget_of(sources))
        if len(dataset.items) and len(outcome.items) and (own.numbers < 0).all():
            warn(
                f"the result knows no item of this data, which has {dataset.items['label'][0]!r} "
                f"where the job had {outcome.items['label'][-1]!r}; read it with the same options"
            )
        return own

    @classmethod
    def of_basket(cls, outcome: Outcome, texts: Sequence[str]) -> Self:
        known = outcome.items["name"].filter(named(outcome.items, texts, literal=True))
        names = list(dict.fromkeys([*known, *map(item_name, texts)]))
        items = pl.DataFrame([(name, name, None) for name in names], ITEM_SCHEMA, orient="row")
        held = np.arange(len(names), dtype=np.int32)
        dataset = Dataset(Records(np.array([0, len(held)]), held, len(held)), items)
        return cls(outcome, _as_mined(dataset, outcome), pl.Series("record", [1]))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def whole(self) -> Dataset:
        job = self.outcome.job
        if job.taxonomy is None:
            return self.given
        return categories_of(job.taxonomy).added_to(self.given, job.exclude)

    @cached_property
    def numbers(self) -> Int32s:
        """The job's number for each item of `whole`, or −1."""
        return places_in(self.outcome.items["name"], self.whole.items["name"])

    def without(self, items: Bools) -> Self:
        """As if the data had never had these items of `given`."""
        numbers = np.where(items, -1, np.arange(len(items))).astype(np.int32)
        return self.with_records(renumber_items(self.given.records, numbers, len(items)))

    def with_records(self, records: Records) -> Self:
        return replace(self, given=replace(self.given, records=records))

    def hold(self, rows: Int32s, items: Int32s) -> Bools:
        """Whether each of these records holds its item, which has the job's number."""
        records, width = self.whole.records, len(self.outcome.items) + 1
        owners = owners_of(records.offsets)
        held = pl.Series(owners * np.int64(width) + self.numbers[records.items])
        return pl.Series(rows * np.int64(width) + items).is_in(held.implode()).to_numpy()


def is_one_row(data: Any) -> bool:
    """Whether it is a dict from column to value, and not from key to items."""
    if not isinstance(data, Mapping) or is_sparse(data):
        return False
    return not any(is_collection(type(value)) for value in data.values())


def compared(texts: Sequence[str], outcome: Outcome) -> pl.Series:
    """The names of items that a user has typed, or has taken from a table of the result."""
    names = [item_name(text, _keeps_case(outcome)) for text in texts]
    return _respelled(pl.Series(names, dtype=pl.String), outcome)


def _keeps_case(outcome: Outcome) -> bool:
    """That is a source's option, so only the names tell of it."""
    names = outcome.items["name"]
    return any(name != name.casefold() for name in names.filter(names.str.contains(r"\p{Lu}")))


def _respelled(names: pl.Series, outcome: Outcome) -> pl.Series:
    """An item answers to its label too, and to today's form of a name that an old result has."""
    known, keep_case = outcome.items["name"], _keeps_case(outcome)
    forms = [item_names(texts, keep_case) for texts in (known, outcome.items["label"])]
    spellings = pl.concat([known, *forms])
    firsts = spellings.arg_unique()
    found = places_in(spellings.gather(firsts), names)
    rows = np.flatnonzero(found >= 0)
    return names.clone().scatter(rows, known.gather(firsts[found[rows]] % max(len(known), 1)))


def _as_mined(dataset: Dataset, outcome: Outcome) -> Dataset:
    edges = edges_in(outcome.opened[BINS]) if BINS in outcome.opened else {}
    for label, own in edges.items():
        if not np.isnan(values := values_of(dataset, column_name(label))).all():
            dataset = with_bins(dataset, label, own, values, refuses=False)
    names = dataset.items["name"]
    for label, own in edges.items():
        names = _in_bins(names, label, own, outcome.items["name"])
    items = dataset.items.with_columns(name=_respelled(names, outcome))
    records = dataset.records
    if items["name"].n_unique() < len(items):
        numbers = distinct(items["name"])[0]
        items = items.unique("name", keep="first", maintain_order=True)
        rows = owners_of(records.offsets)
        records = records_of(rows, numbers[records.items], len(records), len(items))
    return Dataset(records, items, numbers=dataset.numbers, prefixes=dataset.prefixes)


def _in_bins(names: pl.Series, label: str, edges: list[Edge], known: pl.Series) -> pl.Series:
    """A basket has no columns, so there the item `age=35` stands for its bin."""
    start = f"{column_name(label)}="
    values = names.str.strip_prefix(start).cast(pl.Float64, strict=False)
    is_value = names.str.starts_with(start) & values.is_finite() & ~names.is_in(known.implode())
    rows = is_value.arg_true()
    bins = item_names(bin_table({label: edges})["item"], False)
    found = np.searchsorted([edge.cut for edge in edges], values.gather(rows), side="right")
    return names.clone().scatter(rows, bins.gather(found))
