"""Numeric columns as items such as `age=[30,40)`, cut alike at every site."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from federation.arrays import Floats, offsets_of, renumbering
from federation.data.dataset import ITEM_SCHEMA, Dataset
from federation.data.records import Records
from federation.data.row_selection import renumber_items
from federation.data.wildcards import included
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.kinds.numbers.columns import Column
from federation.kinds.numbers.quantiles import Edge, even_grid, find_edges, two_digit_grid
from federation.names import column_name, item_name

BINS = "bins"
"""The table in `Outcome.opened`."""
MANY_VALUES = 50
_SCHEMA = {"column": pl.String, "item": pl.String, "low": pl.Float64, "high": pl.Float64}


def agree_on_edges(
    job: Job, columns: Mapping[str, Column], threshold: int
) -> dict[str, list[Edge]]:
    """By column, as the job spells it."""
    edges = given_edges(job)
    grids = {column_name(label): grid for label, grid in job.grid.items()}
    for label, bins in job.bins.items():
        if isinstance(bins, int):
            column, steps = columns[column_name(label)], grids.get(column_name(label))
            grid = two_digit_grid() if steps is None else even_grid(*steps)
            records = column.joined.total
            edges[label] = find_edges(column.count, grid, bins, column.tally, threshold, records)
    return dict(sorted(edges.items()))


def given_edges(job: Job) -> dict[str, list[Edge]]:
    listed = {label: bins for label, bins in job.bins.items() if isinstance(bins, tuple)}
    return {label: [Edge(value) for value in bins] for label, bins in listed.items()}


def bin_table(edges: Mapping[str, list[Edge]]) -> pl.DataFrame:
    rows = [row for label, own in edges.items() for row in _bins(label, own)]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def edges_in(bins: pl.DataFrame) -> dict[str, list[Edge]]:
    """The reverse of `bin_table`."""
    edges: dict[str, list[Edge]] = {}
    for label, item, _, high in bins.filter(pl.col("high").is_finite()).rows():
        edges.setdefault(label, []).append(Edge(high, after=item.endswith("]")))
    return edges


def with_bins(
    dataset: Dataset, label: str, edges: list[Edge], values: Floats, *, refuses: bool = True
) -> Dataset:
    """Each record that has a value also holds its bin.

    A basket may hold a bin's name already, such as an item of an earlier result. Unless this
    `refuses` such an item, it is dropped.
    """
    labels = [item for _, item, _, _ in _bins(label, edges)]
    names = list(map(item_name, labels))
    if (known := dataset.items["name"].is_in(names)).any():
        if refuses:
            raise FedmineError(
                f"the data has an item {dataset.items['label'].filter(known)[0]!r}, which is also "
                f"a bin of {label}; rename it, or give its source a prefix"
            )
        items, kept = dataset.items.filter(~known), ~known.to_numpy()
        left = renumbering(kept)
        records = renumber_items(dataset.records, left, len(items))
        dataset = replace(dataset, records=records, items=items, label_records=None)
    given = ~np.isnan(values)
    if not edges or not given.any():
        return dataset
    places = np.searchsorted([edge.cut for edge in edges], values[given], side="right")
    held = np.bincount(places, minlength=len(edges) + 1) > 0
    new = {"name": names, "label": labels, "column": column_name(label)}
    items = pl.concat([dataset.items, pl.DataFrame(new, ITEM_SCHEMA).filter(held)])
    records = dataset.records
    numbers = (records.item_count + np.cumsum(held) - 1)[places]
    entries = np.insert(records.items, records.offsets[1:][given], numbers)
    longer = Records(records.offsets + offsets_of(given), entries, len(items))
    return replace(dataset, records=longer, items=items)


def unbinned_advice(job: Job, items: pl.DataFrame) -> str | None:
    """Of table columns that look like amounts, but are mined a value at a time."""
    if "bins" not in job.traits.options or len(items) - items["column"].null_count() <= MANY_VALUES:
        return None
    if job.include or job.exclude:
        items = items.filter(included(items["name"], job.include, job.exclude))
    parts = pl.col("label").str.splitn("=", 2).struct
    found = (
        items.lazy()
        .filter(pl.col("column").is_not_null())
        .select("column", heading=parts[0], number=parts[1].cast(pl.Float64, strict=False))
        .group_by("column")
        .agg(pl.col("heading").min(), pl.len(), numbers=pl.col("number").count())
        .filter(pl.col("numbers") > MANY_VALUES, pl.col("numbers") >= 0.9 * pl.col("len"))
        .sort("heading")
        .collect()
    )
    if found.is_empty():
        return None
    listed = ", ".join(f"{name} ({count:,})" for name, count in found["heading", "numbers"].rows())
    return (
        f"many distinct numbers are each mined as an item of their own in {listed}; if they are "
        f"amounts, set bins, as in bins='{found['heading'][0]}=4', or leave the columns out"
    )


def _bins(label: str, edges: list[Edge]) -> list[tuple[str, str, float, float]]:
    ends = [Edge(-np.inf, after=True), *edges, Edge(np.inf)] if edges else []
    return [
        (label, f"{label}={_range(low, high)}", low.value, high.value)
        for low, high in pairwise(ends)
    ]


def _range(low: Edge, high: Edge) -> str:
    start, end = (repr(edge.value).removesuffix(".0") for edge in (low, high))
    return f"{'(' if low.after else '['}{start},{end}{']' if high.after else ')'}"
