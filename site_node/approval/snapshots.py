"""The data as a job first saw it: on disk for later attempts, and in memory for the next job."""

import hashlib
import logging
import os
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakSet

from federation.data.dataset import Dataset
from federation.data.dataset_codec import decode_dataset, encode_dataset
from federation.errors import FedmineError, JobError
from federation.job.spec import Job
from federation.node.files import storing, write_whole
from site_node.approval.source_files import (
    are_finished,
    files_of,
    files_tell_all,
    reading_contained,
)
from site_node.partitions.read import read_partitions
from site_node.partitions.store import open_store, store_of
from site_node.reading.read import read_site
from site_node.reading.records.layouts import WITHHELD
from site_node.reading.source import Source

_log = logging.getLogger(__name__)

_NO_BEARING_ON_READING = {
    *("min_support", "min_count", "min_confidence", "max_size", "max_consequent", "strategy"),
    *("mind_map", "min_weight", "max_order", "max_higher_size", "min_higher_support", "min_via"),
    *("max_itemsets", "max_work", "max_rows", "within", "include", "exclude"),
    *("epsilon", "delta", "exact", "committee", "top_k", "min_size", "start_from"),
    *("purpose", "reference"),
}
"""Any other option, a new one included, has the data read again when it changes."""

SETTLING_SECONDS = 2.0
"""A file younger than this may change again without its time changing."""

GRACE_SECONDS = 600.0
"""A file that no job names yet may be about to be named, by another process."""

WRITING_SECONDS = 30.0
"""How long a job waits for an export to be finished."""


class UnfinishedError(JobError):
    """A data set's files are being written."""


class Shelf:
    """A folder of files, each named for the hash of its content, and of folders of partitions."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, data: bytes | memoryview) -> str:
        name = hashlib.sha256(data).hexdigest()
        if not self.renew(name):
            write_whole(self._folder / name, data)
        return name

    def renew(self, name: str) -> bool:
        try:
            os.utime(self._folder / name)
        except OSError:
            return False
        return True

    def get(self, name: str) -> bytes:
        with storing():
            return (self._folder / name).read_bytes()

    def time_of(self, name: str) -> float:
        with storing():
            return (self._folder / name).stat().st_mtime

    def sweep(self, keep: Collection[str], at_once: Collection[tuple[str, float]] = ()) -> None:
        """`at_once` has names with their `time_of`, which get no grace unless it has changed."""
        with storing():
            for path in self._folder.iterdir():
                with suppress(FileNotFoundError):  # a reader has cleared its own away
                    written = path.stat().st_mtime
                    is_due = time.time() - written > GRACE_SECONDS
                    if path.name not in keep and (is_due or (path.name, written) in at_once):
                        (shutil.rmtree if path.is_dir() else os.unlink)(path)


@dataclass(frozen=True, eq=False)
class Snapshot:
    name: str
    dataset: Dataset
    all_records: int
    """In the data set as a whole, whatever the job's period."""


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder, self._shelf = folder, Shelf(folder)
        self._reading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._loaded: dict[str, tuple[Any, Snapshot]] = {}
        self._lock = threading.Lock()
        self._in_hand: WeakSet[Snapshot] = WeakSet()
        self._taken: dict[str, float] = {}
        """When this process last took each. A later time on disk is another process's."""

    def take(self, name: str, sources: Sequence[Source], job: Job) -> Snapshot:
        """The data set as it is now. Files that have not changed are not read again."""
        give_up = time.monotonic() + WRITING_SECONDS
        with self._reading[name]:
            while (snapshot := self._take_if_finished(name, sources, job)) is None:
                if time.monotonic() > give_up:
                    raise UnfinishedError(
                        f"its data set {name} is still being written; submit the job again later"
                    )
                time.sleep(0.1)
            return snapshot

    def _take_if_finished(self, name: str, sources: Sequence[Source], job: Job) -> Snapshot | None:
        files, options = files_of(sources), job.model_dump(exclude=_NO_BEARING_ON_READING)
        options["is_private"] = job.is_private
        known, last = self._loaded.get(name, (None, None))
        all_records = None
        if last and known and known[:2] == (sources, files):
            all_records = last.all_records
            with self._lock:
                if known[2] == options and self._shelf.renew(last.name):
                    return self._hand_out(last)
        # A stream's files never stop growing, and its rounds do not use the snapshot.
        grows = job.traits.runs_in_rounds
        if not grows and not are_finished(sources, files):
            return None
        del last
        self._loaded.pop(name, None)
        started = time.time()
        try:
            # Even if the period has plenty: the time that this takes must not tell.
            lacks_some = job.period_bounds != (None, None) and not job.cohort
            if all_records is None and not grows and lacks_some:
                all_records = len(read_dataset(sources, Job(), self._folder).records)
            dataset = read_dataset(sources, job, self._folder)
        except FedmineError:
            if files_of(sources) == files:
                raise
            return None
        if files_of(sources) != files:
            return None
        _log_withheld(name, dataset)
        all_records = len(dataset.records) if all_records is None else all_records
        with self._lock:
            snapshot = self._hand_out(Snapshot(self._keep(dataset), dataset, all_records))
        settled = files and all(file.changed < started - SETTLING_SECONDS for file in files)
        is_reusable = settled and files_tell_all(sources) and not grows
        self._loaded[name] = ((sources, files, options) if is_reusable else None), snapshot
        return snapshot

    def _hand_out(self, snapshot: Snapshot) -> Snapshot:
        self._in_hand.add(snapshot)
        self._taken[snapshot.name] = self._shelf.time_of(snapshot.name)
        return snapshot

    def load(self, name: str) -> Dataset:
        for _, snapshot in list(self._loaded.values()):
            if snapshot.name == name:
                return snapshot.dataset
        if (self._folder / name).is_dir():
            return open_store(self._folder / name)
        return decode_dataset(self._shelf.get(name))

    def sweep(self, needed: Callable[[], Collection[str]], datasets: Collection[str]) -> None:
        """What this process has taken goes as soon as no job needs it, and the rest in time."""
        for name in self._loaded.keys() - datasets:
            self._loaded.pop(name, None)
        with self._lock:
            # In this order: a snapshot stays in hand until its job has been stored.
            keep = {snapshot.name for snapshot in self._in_hand}.union(needed())
            spare = {name: self._taken.pop(name) for name in self._taken.keys() - keep}
            self._shelf.sweep(keep, spare.items())

    def _keep(self, dataset: Dataset) -> str:
        """Partitions are a copy of the data already."""
        if store := store_of(dataset):
            store.keep()
            return store.folder.name
        return self._shelf.put(encode_dataset(dataset))


def read_dataset(sources: Sequence[Source], job: Job | None, folder: Path) -> Dataset:
    """One that is too large for memory is put into `folder`, in partitions."""
    with reading_contained():
        return read_partitions(sources, job, folder) or read_site(list(sources), job)


def _log_withheld(name: str, dataset: Dataset) -> None:
    """Other warnings may quote the data, so only `site check` shows them."""
    for warning in dataset.warnings:
        if WITHHELD in warning:
            _log.warning("data set %s: %s", name, warning[warning.index(WITHHELD) :])
