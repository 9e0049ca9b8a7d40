"""When each record gained each item."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from federation.arrays import Int32s
from federation.data.dataset import Dataset
from federation.errors import FedmineError


def events_of(lines: Int32s, items: Int32s, records: Int32s, times: pl.Series) -> pl.DataFrame:
    """Line `lines[e]` holds `items[e]`, and line i lies in `records[i]` at `times[i]`."""
    rise, empty = (lines[1:] > lines[:-1]).all(), records >= 0
    if rise and len(lines) == np.count_nonzero(empty):  # each line of a record holds one item
        own = slice(None) if len(lines) == len(times) else lines
        return pl.DataFrame({"record": records[own], "item": items, "time": times[own]})
    pairs, empty[lines] = pl.DataFrame({"line": lines, "item": items}), False
    if not rise:
        pairs = pairs.filter(pl.Series(lines.astype(np.int64) << 32 | items).is_first_distinct())
    blanks = pl.DataFrame({"line": np.flatnonzero(empty).astype(np.int32)})
    line, item = pl.concat([pairs, blanks], how="diagonal").sort("line", maintain_order=True)
    return pl.DataFrame({"record": records[line.to_numpy()], "item": item, "time": times[line]})


def merged_events(
    datasets: Sequence[Dataset], record_of: Sequence[Int32s], item_of: Sequence[Int32s]
) -> pl.DataFrame | None:
    """The sources' events under new numbers. A source without times gives events without them."""
    times = [dataset.events["time"] for dataset in datasets if dataset.events is not None]
    if not times:
        return None
    kinds = {column.dtype for column in times if column.count()} or {times[0].dtype}
    if len(kinds) > 1:
        raise FedmineError(
            "one source's times are dates and another's are plain numbers; "
            "set time_format for the numbers, such as spreadsheet or unix"
        )
    (kind,) = kinds
    frames = []
    for dataset, records, items in zip(datasets, record_of, item_of, strict=True):
        events = _untimed(dataset) if dataset.events is None else dataset.events
        frames.append(
            events.with_columns(
                record=pl.Series(records).gather(events["record"]),
                item=pl.Series(items).gather(events["item"]),
                time=pl.col("time").cast(kind),
            )
        )
    return pl.concat(frames, rechunk=True)


def _untimed(dataset: Dataset) -> pl.DataFrame:
    records = dataset.records
    numbers = np.arange(len(records), dtype=np.int32)
    holders = np.repeat(numbers, np.diff(records.offsets))
    return events_of(holders, records.items, numbers, pl.Series(dtype=pl.Int64).clear(len(records)))
