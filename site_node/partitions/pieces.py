"""A piece: the records that a run of a source's lines makes, dealt out to the partitions.

Its items are numbers of its own, until all pieces are read and the site's items are known.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from federation.arrays import Int32s, Int64s, offsets_of
from federation.data.dataset import Dataset
from federation.data.dataset_codec import decode_dataset, encode_dataset
from federation.data.records import Records, records_of
from federation.data.row_selection import count_items, take_rows
from federation.node.files import storing, write_whole
from site_node.partitions.store import Written, write_partition
from site_node.reading.records.line_groups import ID_MARK, Grouping


@dataclass(frozen=True)
class Piece:
    file: Path
    shares: int
    """The partitions that it is dealt to."""

    @property
    def _numbers(self) -> Path:
        return self.file.with_suffix(".numbers")

    def write(self, records: Records, identities: pl.Series | None) -> None:
        """Equal identities go to the same share, from whichever piece."""
        homes = np.arange(len(records)) % self.shares
        if identities is not None:
            hashed = (identities.hash() % self.shares).to_numpy().astype(np.int64)
            homes = np.where(identities.is_null().to_numpy(), homes, hashed)
        order = np.argsort(homes.astype(np.min_scalar_type(self.shares)), kind="stable")
        shares = []
        for start, stop in pairwise(offsets_of(np.bincount(homes, minlength=self.shares))):
            rows = order[start:stop]
            own = records if self.shares == 1 else take_rows(records, rows)
            keys = None if identities is None else identities.gather(rows)
            shares.append(
                encode_dataset(replace(_NOTHING, records=own, keys=keys)) if len(rows) else b""
            )
        ends = offsets_of(np.array([8 * (self.shares + 1), *map(len, shares)]))[1:]
        write_whole(self.file, b"".join([ends.tobytes(), *shares]))

    def number(self, numbers: Int32s) -> None:
        """Note what each of its item numbers stands for."""
        write_numbers(self._numbers, numbers)

    def read(self, share: int) -> Dataset | None:
        """One share, under the numbers that were noted; None if it is empty."""
        with storing(), self.file.open("rb") as file:
            file.seek(8 * share)
            start, stop = np.frombuffer(file.read(16), np.int64)
            if start == stop:
                return None
            file.seek(start)
            dataset = decode_dataset(file.read(stop - start))
        records = dataset.records
        items = _renumbered(records.items, self._numbers)
        return replace(dataset, records=replace(records, items=items))

    def has_synonyms(self, item_of: Path) -> bool:
        """Whether two of its spellings are one item, which a record may then hold twice."""
        with storing():
            items = _renumbered(np.load(self._numbers), item_of)
        return len(np.unique(items)) < len(items)

    def remove(self) -> None:
        with storing():
            self.file.unlink()
            self._numbers.unlink()


_NOTHING = Dataset.none()


def write_numbers(file: Path, numbers: Int32s) -> None:
    data = io.BytesIO()
    np.save(data, numbers)
    write_whole(file, data.getbuffer())


def join_pieces(
    folder: Path,
    number: int,
    shares: Sequence[tuple[Piece, int]],
    item_of: Path,
    item_count: int,
    keep_keys: bool,
) -> tuple[Written, Int64s]:
    """Write a partition and count its items. `item_of` has the item of each number noted."""
    parts = [part for piece, share in shares if (part := piece.read(share))] or [_NOTHING]
    lengths: Int64s = np.concatenate([np.diff(part.records.offsets) for part in parts])
    items = _renumbered(np.concatenate([part.records.items for part in parts]), item_of)
    grouping, keyed = Grouping.by_line(len(lengths)), any(part.keys is not None for part in parts)
    if keyed:
        identities = pl.concat([part.keys_or_nulls() for part in parts], rechunk=True)
        grouping = Grouping.by_key(identities)
    del parts
    if keyed or any(piece.has_synonyms(item_of) for piece, _ in shares):
        owners = np.repeat(grouping.records, lengths)
        records = records_of(owners, items, grouping.count, item_count)
    else:
        records = Records(offsets_of(lengths), items, item_count)
    keys = grouping.keys if keep_keys else None
    if keys is not None:
        keys = keys.scatter(keys.str.starts_with(ID_MARK).arg_true(), None)
    return write_partition(folder, number, records, keys), count_items(records)


def _renumbered(items: Int32s, file: Path) -> Int32s:
    with storing():
        return np.asarray(np.load(file, mmap_mode="r")[items])
