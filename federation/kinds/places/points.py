"""A site's records as points, each with a place, a region and at most one feature."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from federation.arrays import Bools, FloatMatrix, Int32s, renumbering
from federation.data.dataset import Dataset
from federation.data.records import Records
from federation.data.row_selection import renumber_items
from federation.data.wildcards import included
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.kinds.places.neighbours import FURTHEST
from federation.names import column_name

_FEATURE_ADVICE = "set columns to the one that holds it, or region to the column of regions"


@dataclass(frozen=True)
class Points:
    """`records` hold the numbers of `features`, and `regions` those of `region_names`."""

    records: Records
    features: pl.DataFrame
    places: FloatMatrix
    regions: Int32s
    region_names: pl.Series

    @staticmethod
    def of(job: Job, dataset: Dataset) -> "Points":
        places = _coordinates(job, dataset)
        names, is_region = dataset.items["name"], _region_items(job, dataset)
        wanted = included(names, job.include, job.exclude)
        records = _only(dataset, wanted & ~is_region, "feature", _FEATURE_ADVICE)
        _check_places(job, dataset, places, np.diff(records.offsets) > 0)

        homes = _only(dataset, is_region, "region", "give each point a record of its own")
        regions, region_names = np.zeros(len(homes), np.int32), names.filter(is_region)
        if len(homes.items) < len(homes):  # the points with a blank region form one more
            regions[:] = len(region_names)
            region_names = region_names.extend_constant("", 1)
        regions[np.diff(homes.offsets) > 0] = homes.items
        features = dataset.items.filter(wanted & ~is_region)
        return Points(records, features, places, regions, region_names)


def _region_items(job: Job, dataset: Dataset) -> Bools:
    columns = dataset.items["column"]
    if not job.region or not len(dataset.records):
        return np.zeros(len(columns), np.bool_)
    wanted = column_name(job.region)
    spellings = [name for name in columns.unique().drop_nulls() if column_name(name) == wanted]
    if not spellings:
        raise FedmineError(
            f"no region was read from a column {job.region!r}; check its spelling, fill it in if "
            "it is all blank, and at a real site list it in the source's columns or numbers"
        )
    return columns.is_in(spellings).fill_null(False).to_numpy()


def _only(dataset: Dataset, kept: Bools, noun: str, advice: str) -> Records:
    """The records with only these items, of which each may have one."""
    numbers = renumbering(kept)
    records = renumber_items(dataset.records, numbers, int(kept.sum()))
    for row in np.flatnonzero(np.diff(records.offsets) > 1)[:1].tolist():
        held = records.items[records.offsets[row] :][:2]
        one, other = dataset.items["label"].filter(kept).gather(held)
        raise FedmineError(
            f"a point has one {noun}, but record {dataset.record_ids()[row]!r} has {one!r} and "
            f"{other!r}; {advice}"
        )
    return records


def _coordinates(job: Job, dataset: Dataset) -> FloatMatrix:
    places = np.zeros((len(dataset.records), 2))
    for axis, name in enumerate(job.coordinates if len(places) else ()):
        if dataset.numbers is None or column_name(name) not in dataset.numbers:
            raise FedmineError(
                f"there is no column {name!r} of coordinates; "
                "set x and y, or latitude and longitude, to their columns"
            )
        places[:, axis] = dataset.numbers[column_name(name)].to_numpy()
    return places


def _check_places(job: Job, dataset: Dataset, places: FloatMatrix, needed: Bools) -> None:
    limits = (360, 90) if job.latitude else (FURTHEST, FURTHEST)
    for name, values, limit in zip(job.coordinates, places.T, limits, strict=True):
        for row in np.flatnonzero(needed & ~(np.abs(values) <= limit))[:1].tolist():
            record = f"record {dataset.record_ids()[row]!r}"
            if np.isnan(values[row]):
                raise FedmineError(
                    f"{record} has no {name}; fill it in, or leave such rows out with where"
                )
            raise FedmineError(
                f"{record} has {name} {values[row]:g}, beyond ±{limit:g}; "
                "check which column is which, and that x and y name any planar ones"
            )
