"""Deals one owner's records out to made-up sites, so that their pool is what the owner had."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s, offsets_of, owners_of, renumbering
from federation.data.dataset import WHOLE_NAME, Dataset
from federation.data.out_of_core import needs_whole
from federation.data.records import Records
from federation.data.row_selection import take_rows
from fedmine.simulation.options import Simulation
from site_node.partitions.store import StoredRecords, copy_of

REPEATED_SHARE = 0.1
"""In a hybrid split, the share of a shared record's items that are dealt out a second time."""


def split_dataset(dataset: Dataset, how: Simulation) -> dict[str, Dataset]:
    if isinstance(dataset.records, StoredRecords):
        return _split_partitions(dataset.records, dataset, how)
    parts = _split(dataset, how)
    if dataset.all_times is None:
        return parts
    # Where a record lies follows from the seed and the number of records, so the rows agree.
    wholes = _split(dataset.all_times, how)
    return {name: replace(part, all_times=wholes[name]) for name, part in parts.items()}


def _split(dataset: Dataset, how: Simulation) -> dict[str, Dataset]:
    random = np.random.default_rng(how.seed)
    if how.split == "vertical":
        return _split_items(dataset, how.sites, random)
    return _split_records(dataset, how, random)


def _split_partitions(
    records: StoredRecords, whole: Dataset, how: Simulation
) -> dict[str, Dataset]:
    if how.split != "horizontal":
        raise needs_whole(f"a {how.split} split")
    datasets = {}
    for site in range(how.sites):
        hands = [partial(_hand, how, site, first) for first in records.starts[:-1].tolist()]
        datasets[_name(site)] = copy_of(records.changed(hands, records.item_count), whole)
    return datasets


def _hand(how: Simulation, site: int, first: int, records: Records) -> Records:
    """A site's records of the partition that starts at record `first`."""
    places = np.random.default_rng([how.seed, first]).permutation(len(records)) + first
    return take_rows(records, np.flatnonzero(places % how.sites == site))


def _split_items(dataset: Dataset, sites: int, random: np.random.Generator) -> dict[str, Dataset]:
    """Every site has every record. The values of one column, or one kind of link, stay together."""
    groups = dataset.items.select(pl.coalesce("column", "name").rank("dense") - 1)
    group = groups.to_series().to_numpy()
    owners = (random.permutation(int(group.max(initial=0)) + 1) % sites)[group]
    entry_sites = owners[dataset.records.items]
    everyone = np.ones(len(dataset.records), np.bool_)
    link_sites = np.zeros(0, np.int64)
    if dataset.links is not None:
        link_sites = (dataset.links["kind"].rank("dense").to_numpy() - 1) % sites
    numeric = [] if dataset.numbers is None else dataset.numbers.columns
    parts = {
        _name(site): _part(
            dataset,
            everyone,
            entry_sites == site,
            link_sites == site,
            [pl.col(name) for name in numeric[site::sites]],
            keyed=True,
        )
        for site in range(sites)
    }
    # Real sites would say where their items lie with prefixes, or by their headings.
    return {
        name: replace(part, prefixes=tuple(part.items["name"] + WHOLE_NAME))
        for name, part in parts.items()
    }


def _split_records(
    dataset: Dataset, how: Simulation, random: np.random.Generator
) -> dict[str, Dataset]:
    """A record lies at its home site; a shared one also at one or more of the next sites."""
    count, sites, hybrid = len(dataset.records), how.sites, how.split == "hybrid"
    homes = random.permutation(count) % sites
    holders = np.ones(count, np.int64)
    shared = random.permutation(count)[: round(how.shared * count) if hybrid else 0]
    holders[shared] = random.integers(2, sites + 1, len(shared))
    rows = owners_of(dataset.records.offsets)

    def deal(rows: Int32s) -> Int64s:
        dealt: Int64s = (homes[rows] + random.integers(holders[rows])) % sites
        return dealt

    first = deal(rows)
    second = np.where(random.random(len(rows)) < REPEATED_SHARE, deal(rows), first)
    link_sites = deal(rows[:0] if dataset.links is None else dataset.links["record"].to_numpy())
    # A numeric column has one owner among the holders of a record.
    numeric = [] if dataset.numbers is None else dataset.numbers.columns
    return {
        _name(site): _part(
            dataset,
            (site - homes) % sites < holders,
            (first == site) | (second == site),
            link_sites == site,
            [pl.when(pl.Series(homes == site)).then(pl.col(name)) for name in numeric],
            keyed=hybrid,
        )
        for site in range(sites)
    }


def _part(
    dataset: Dataset, rows: Bools, entries: Bools, links: Bools, numeric: list[pl.Expr], keyed: bool
) -> Dataset:
    """The chosen entries and links, which lie in the chosen rows. A row's number is its key."""
    records = dataset.records
    items = records.items[entries]
    held = np.bincount(items, minlength=records.item_count) > 0
    item_of, record_of = renumbering(held), renumbering(rows)
    lengths = np.diff(offsets_of(entries)[records.offsets])[rows]
    keys = pl.Series(np.flatnonzero(rows)).cast(pl.String) if keyed and rows.any() else None
    part = Records(offsets_of(lengths), item_of[items], int(held.sum()))
    own_links = own_events = own_numbers = None
    if dataset.links is not None:
        own_links = _renumbered(dataset.links.filter(links), "record", record_of)
    if dataset.events is not None:
        events = _renumbered(dataset.events, "record", record_of).filter(pl.col("record") >= 0)
        own_events = _held_events(_renumbered(events, "item", item_of), part)
    if dataset.numbers is not None and numeric:
        own_numbers = dataset.numbers.select(numeric).filter(rows)
    return replace(
        dataset.part(part, held, keys),
        key_option=keyed,
        links=own_links,
        events=own_events,
        numbers=own_numbers,
        in_period=None if dataset.in_period is None else dataset.in_period[rows],
        make_ids=lambda: dataset.record_ids().filter(rows),
    )


def _renumbered(frame: pl.DataFrame, column: str, numbers: Int32s) -> pl.DataFrame:
    return frame.with_columns(pl.Series(column, numbers).gather(frame[column]))


def _held_events(events: pl.DataFrame, part: Records) -> pl.DataFrame:
    """An event whose item went elsewhere keeps its time, so a record's holders agree on those."""
    holders = owners_of(part.offsets)
    held = pl.Series(holders.astype(np.int64) << 32 | part.items).implode()
    pair = pl.col("record").cast(pl.Int64) * 2**32 + pl.col("item")
    return events.with_columns(pl.when(pair.is_in(held)).then("item"))


def _name(site: int) -> str:
    return f"site{site + 1}"
