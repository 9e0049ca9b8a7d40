"""A caller's inputs as the feeds of a stream, alone or in a simulation."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from federation.data.dataset import Dataset
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.observer import Observer
from federation.tally.interface import ALONE
from fedmine.data_warning import DataWarning
from fedmine.inputs import as_source
from fedmine.simulation.options import Simulation
from fedmine.simulation.sites import make_datasets
from site_node.reading.read import sources_of
from site_node.reading.source import Source
from site_node.reading.table import listed
from site_node.streams.feed import Feed


def by_owner(data: Any, sites: Sequence[str]) -> Mapping[str, Any]:
    """`sites` are those that each bring their own data. One that is left out is absent."""
    if not sites:
        return {ALONE: data}
    if not isinstance(data, Mapping):
        raise FedmineError(
            f"this stream has the sites {listed(list(sites))}; give a dict from site to data, "
            "or make the sites as before, with --simulate, split or site_by"
        )
    for name in data.keys() - set(sites):
        raise FedmineError(f"{name!r} is no site of this stream; they are {listed(list(sites))}")
    return {site: own for site, own in data.items() if own is not None}


def feeds_of(
    inputs: Mapping[str, Any],
    options: Mapping[str, Any],
    job: Job,
    how: Simulation,
    marks: Callable[[], Mapping[str, bytes]],
    grows: bool,
    scratch: Path | None,
) -> list[Feed]:
    owners = marks().keys()
    if (gone := owners - inputs.keys()) and inputs.keys() - owners:
        before = "one input" if ALONE in gone else f"the sites {listed(sorted(owners))}"
        raise FedmineError(
            f"this stream has been fed by {before}, whose records could count twice under another "
            "name; give it the same again, or start a new stream"
        )
    return [
        Feed(
            *(owner, sources_of(as_source(data, options)), job),
            partial(_marks_of, marks, owner),
            grows=grows,
            scratch=scratch,
            divide=None if how.site_by is None else partial(_divided, job, how),
        )
        for owner, data in inputs.items()
    ]


def _marks_of(marks: Callable[[], Mapping[str, bytes]], owner: str) -> bytes:
    return marks().get(owner, b"")


def _divided(job: Job, how: Simulation, sources: list[Source]) -> dict[str, Dataset]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # the feed gives each only once
        return make_datasets(sources, {}, job, how, Observer())[0]
