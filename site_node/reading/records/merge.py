"""Several sources as one site's data, joined just as a federation joins sites."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from federation.arrays import Int32s, Int64s
from federation.data.dataset import ROLES, Dataset, row_numbers
from federation.data.records import records_of
from federation.data.row_selection import count_items
from federation.linkage.summary import linkage_table
from site_node.reading.records.events import merged_events
from site_node.reading.records.identities import linked
from site_node.reading.records.line_groups import Grouping, made_distinct
from site_node.reading.records.links import distinct_links
from site_node.reading.records.numeric import per_record
from site_node.reading.values.normalise import distinct, first_places


def merge(datasets: Sequence[Dataset], names: Sequence[str], private: bool = False) -> Dataset:
    """Equal keys or matching identities are one record, and equal names one item.

    In a `private` job, a record with two values of a number has none, and is not refused.
    """
    if len(datasets) == 1:
        return _without_nan(datasets[0])
    keyed = [one for one in datasets if one.has_keys]
    keys = pl.concat(map(Dataset.keys_or_nulls, datasets), rechunk=True)
    if len(keyed) > 1 and any(one.roles for one in keyed):
        grouping, ambiguous = linked(datasets, names)
    else:
        grouping, ambiguous = Grouping.by_key(keys), 0
    # Holds on to what makes the sources' ids, and not to their records.
    makers = [one.make_ids or partial(row_numbers, len(one.records)) for one in datasets]
    ids = partial(_merged_ids, makers, names, keys, first_places(grouping.records, grouping.count))
    all_times = in_period = None
    if any(one.all_times for one in datasets):
        all_times = _merged([one.all_times or one for one in datasets], grouping, ids, private)
        in_period = np.zeros(grouping.count, np.bool_)
        marks = (np.full(len(d.records), d.in_period is None or d.in_period) for d in datasets)
        in_period[grouping.records[np.concatenate(list(marks))]] = True
    linkage = _linkage(datasets, grouping, ambiguous) if len(keyed) > 1 else None
    merged = _merged(datasets, grouping, ids, private)
    return _without_nan(replace(merged, all_times=all_times, in_period=in_period, linkage=linkage))


def _without_nan(one: Dataset) -> Dataset:
    numbers = None if one.numbers is None else one.numbers.fill_nan(None)
    return replace(one, numbers=numbers, all_times=one.all_times and _without_nan(one.all_times))


def _linkage(datasets: Sequence[Dataset], grouping: Grouping, ambiguous: int) -> pl.DataFrame:
    holders = np.bincount(grouping.records)[: grouping.keyed]
    keys, records = int(holders.sum()), sum(len(one.records) for one in datasets if one.has_keys)
    spread = np.bincount(holders, minlength=len(datasets) + 1)[2:]
    return linkage_table(keys, records - keys, ambiguous, spread.tolist())


def _merged(
    datasets: Sequence[Dataset], grouping: Grouping, ids: Callable[[], pl.Series], private: bool
) -> Dataset:
    sources = list(map(tallied, datasets))
    items, new_items = merged_items(sources)
    held = [new[one.records.items] for new, one in zip(new_items, datasets, strict=True)]

    record_of = np.split(grouping.records, np.cumsum([len(one.records) for one in datasets])[:-1])
    lengths = np.concatenate([np.diff(dataset.records.offsets) for dataset in datasets])
    holders = np.repeat(grouping.records, lengths)
    records = records_of(holders, np.concatenate(held), grouping.count, len(items))
    using = label_records_of(items, count_items(records), sources, new_items)
    for source, new in zip(sources, new_items, strict=True):
        using[new] = np.maximum(using[new], _using(source, items["label"].gather(new)))
    renumbered = zip(datasets, record_of, strict=True)
    return Dataset(
        records,
        items,
        grouping.keys,
        tuple(warning for dataset in datasets for warning in dataset.warnings),
        distinct_links((one.links, new) for one, new in renumbered if one.links is not None),
        merged_events(datasets, record_of, new_items),
        _merged_numbers(datasets, grouping, None if private else ids),
        ids,
        tuple(prefix for dataset in datasets for prefix in dataset.prefixes),
        any(dataset.blank_keys for dataset in datasets),
        any(dataset.key_option for dataset in datasets),
        using,
        tuple(role for role in ROLES if any(role in dataset.roles for dataset in datasets)),
    )


def tallied(dataset: Dataset) -> pl.DataFrame:
    """The items, with the records that each is `held` by, and those of them `using` its label."""
    held, using = count_items(dataset.records), dataset.label_records
    return dataset.items.with_columns(held=held, using=0 * held if using is None else using)


def label_records_of(
    items: pl.DataFrame, counts: Int64s, sources: Sequence[pl.DataFrame], numbers: Sequence[Int32s]
) -> Int64s:
    """A lower bound: the items' `counts`, less all that the `tallied` sources label otherwise."""
    using = counts.copy()
    for source, new in zip(sources, numbers, strict=True):
        using[new] -= source["held"].to_numpy() - _using(source, items["label"].gather(new))
    return using.clip(min=0)


def _using(source: pl.DataFrame, labels: pl.Series) -> Int64s:
    return (source["using"] * (source["label"] == labels)).to_numpy()


def merged_items(sources: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, list[Int32s]]:
    """The items of several sources, and each source's numbers among them.

    An item takes the first of the sources' labels, not the commonest over all of them, so that
    it does not matter which sites the sources belong to.
    """
    items = pl.concat(sources, rechunk=True)
    item_of, _ = distinct(items["name"])
    items = items.group_by("name", maintain_order=True).agg(pl.col("label", "column").min())
    return items, np.split(item_of, np.cumsum([len(one) for one in sources])[:-1])


def _merged_numbers(
    datasets: Sequence[Dataset], grouping: Grouping, ids: Callable[[], pl.Series] | None
) -> pl.DataFrame | None:
    frames = [one.numbers for one in datasets if one.numbers is not None]
    if not frames:
        return None
    blank = pl.concat([frame.clear() for frame in frames], how="diagonal")
    stacked = pl.concat(
        [blank.clear(len(one.records)) if one.numbers is None else one.numbers for one in datasets],
        how="diagonal",
    )
    return pl.DataFrame(
        [per_record(values, grouping.records, grouping.count, ids) for values in stacked]
    )


def _merged_ids(
    makers: list[Callable[[], pl.Series]], names: Sequence[str], keys: pl.Series, first: Int32s
) -> pl.Series:
    """A key stays as first spelled, and any other id follows its source's name: `a.csv:7`."""
    ids = [make() for make in makers]
    qualified = pl.concat([f"{name}:" + own for name, own in zip(names, ids, strict=True)])
    return made_distinct(qualified.zip_with(keys.is_null(), pl.concat(ids)).gather(first))
