"""A private folder of partitions, and the records that it holds."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from federation.arrays import Int32s, offsets_of
from federation.container import check_format
from federation.counting.counter import CountedInParts, Counter
from federation.data.dataset import Dataset
from federation.data.dataset_codec import decode_dataset, encode_dataset
from federation.data.out_of_core import needs_whole
from federation.data.records import Records
from federation.data.row_selection import count_items, renumber_items
from federation.errors import FedmineError
from federation.node.files import storing, write_whole
from site_node.partitions.counter import SummedCounter
from site_node.partitions.disk_counter import DiskCounter
from site_node.partitions.engine import Done, Engine, ThisProcess
from site_node.partitions.packed_blocks import block_arrays
from site_node.reading.source import LOCAL_ENGINE

FORMAT = 1

_KEY_BYTES, _KEY_PLACE_BYTES = 64, 24
"""What matching takes for each key besides its text, and for each record with or without one."""

_BUDGET_PER_PAIR = 16
"""Counts of 4 bytes, made ahead of their batch, take a quarter of the budget."""

_Change = Callable[[Records], Records]


@dataclass(frozen=True)
class Resources:
    """What a site has to work with."""

    budget: int
    engine: str


@dataclass(frozen=True)
class Written:
    """What is in a partition's files."""

    records: int
    keys: int
    key_bytes: int


class PartitionStore:
    """Partition n is the file `n.records`, with `n.keys` if it has any. `items` names the items."""

    def __init__(self, folder: Path, resources: Resources) -> None:
        self.folder, self.resources = folder, resources
        self.engine = _open_engine(resources.engine, folder)
        self._removal: weakref.finalize[..., PartitionStore] | None = None

    @classmethod
    def create(cls, parent: Path | None, resources: Resources) -> "PartitionStore":
        """In `parent`, or with the system's temporary files. It is removed once nothing uses it."""
        _open_engine(resources.engine, Path())  # may refuse, before there is anything to remove
        with storing():
            store = cls(Path(tempfile.mkdtemp(prefix="fedmine-", dir=parent)).absolute(), resources)
        store._removal = weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        return store

    def keep(self) -> None:
        """Leave it to the caller to remove the folder."""
        if self._removal:
            self._removal.detach()

    def remove(self) -> None:
        if self._removal:
            self._removal()

    def finish(self, partitions: Iterable[Written], about: Dataset) -> Dataset:
        """`about` has all but the records and their keys."""
        index = {
            "format": FORMAT,
            "means": asdict(self.resources),
            "partitions": list(map(asdict, partitions)),
        }
        about = replace(about, records=Records.none(len(about.items)))
        write_whole(self.folder / "items", encode_dataset(about))
        write_whole(self.folder / "index.json", json.dumps(index).encode())
        return open_store(self.folder, self)


class StoredRecords(CountedInParts):
    def __init__(
        self, store: PartitionStore, loaders: list[Callable[[], Records]], item_count: int
    ) -> None:
        super().__init__(len(loaders), item_count)
        self.store, self._loaders = store, loaders

    def apply(self, works: Sequence[Callable[[Records], Done]]) -> Iterator[Done]:
        return self.store.engine.run(self._then(works))

    def changed(self, changes: Sequence[_Change], item_count: int) -> "StoredRecords":
        return StoredRecords(self.store, self._then(changes), item_count)

    def counter(self, numbers: Int32s, item_count: int) -> Counter:
        build = partial(block_arrays, numbers=numbers, item_count=item_count)
        held = self.store.engine.hold(self._then([build] * self.partitions))
        if isinstance(self.store.engine, ThisProcess):
            return DiskCounter(held, item_count, self.store.resources.budget // _BUDGET_PER_PAIR)
        return SummedCounter(held, item_count)

    def _then(self, works: Sequence[Callable[[Records], Done]]) -> list[Callable[[], Done]]:
        return [partial(_after, *pair) for pair in zip(self._loaders, works, strict=True)]


def store_of(dataset: Dataset) -> PartitionStore | None:
    """None for a dataset in memory."""
    return dataset.records.store if isinstance(dataset.records, StoredRecords) else None


def copy_of(records: StoredRecords, whole: Dataset) -> Dataset:
    """These records of the `whole` in a store of their own, with the items that they hold."""
    held = count_items(records) > 0
    numbers = np.cumsum(held, dtype=np.int32) - 1
    change = partial(renumber_items, numbers=numbers, item_count=int(held.sum()))
    renumbered = records.changed([change] * records.partitions, int(held.sum()))
    store = PartitionStore.create(records.store.folder.parent, records.store.resources)
    writes = [partial(write_partition, store.folder, at) for at in range(records.partitions)]
    return store.finish(renumbered.apply(writes), whole.part(renumbered, held))


def write_partition(
    folder: Path, number: int, records: Records, keys: pl.Series | None = None
) -> Written:
    nothing = Dataset.none()
    write_whole(folder / f"{number}.records", encode_dataset(replace(nothing, records=records)))
    if keys is None or not keys.count():
        return Written(len(records), 0, 0)
    write_whole(folder / f"{number}.keys", encode_dataset(replace(nothing, keys=keys)))
    return Written(len(records), keys.count(), int(keys.str.len_bytes().cast(pl.Int64).sum()))


def open_store(folder: Path, store: PartitionStore | None = None) -> Dataset:
    try:
        with storing():
            index = json.loads((folder / "index.json").read_bytes())
    except ValueError:
        raise FedmineError("the stored dataset is damaged; start a new job") from None
    check_format("the stored dataset", index["format"], FORMAT)
    store = store or PartitionStore(folder.absolute(), Resources(**index["means"]))
    partitions = [Written(**written) for written in index["partitions"]]
    about = _read(folder / "items")
    files = [store.folder / f"{number}.records" for number in range(len(partitions))]
    records = StoredRecords(store, [partial(_records, file) for file in files], len(about.items))
    records.starts = offsets_of(np.array([written.records for written in partitions]))
    return replace(about, records=records, keys=_keys(store, partitions), make_ids=_no_ids)


def _keys(store: PartitionStore, partitions: list[Written]) -> pl.Series | None:
    if not any(written.keys for written in partitions):
        return None
    need = sum(
        _KEY_PLACE_BYTES * one.records + _KEY_BYTES * one.keys + one.key_bytes for one in partitions
    )
    if need > store.resources.budget:
        raise FedmineError(
            f"keys must fit in memory to be matched, and these need {-(-need // 10**6):,}MB; raise "
            "memory to that, or use id in place of key if no other site has these records"
        )
    parts = []
    for number, written in enumerate(partitions):
        keys = _read(store.folder / f"{number}.keys").keys if written.keys else None
        parts.append(pl.Series(dtype=pl.String).clear(written.records) if keys is None else keys)
    return pl.concat(parts).alias("key")


def _read(file: Path) -> Dataset:
    with storing():
        return decode_dataset(file.read_bytes())


def _records(file: Path) -> Records:
    return _read(file).records


def _after(load: Callable[[], Records], work: Callable[[Records], Done]) -> Done:
    return work(load())


def _no_ids() -> NoReturn:
    raise needs_whole("naming a record")


def _open_engine(address: str, folder: Path) -> Engine:
    """`folder` is private, and the tasks read and write there."""
    if address == LOCAL_ENGINE:
        return ThisProcess(folder)
    from site_node.partitions.cluster import Cluster  # Dask is an extra, and slow to import

    return Cluster(address, folder)
