"""Sorts a call's keywords by what they belong to, and reads the data that it names."""

import dataclasses
import difflib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from federation.data.dataset import Dataset
from federation.data.out_of_core import Partitioned
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.observer import Observer
from federation.options import Options
from federation.text import counted
from fedmine.data_warning import warn
from site_node.partitions.read import read_partitions
from site_node.reading.option_values import EVERY_COLUMN
from site_node.reading.read import read_site, sources_of
from site_node.reading.source import Source, is_url


def sort_options(options: Mapping[str, Any], *kinds: type[Options]) -> list[dict[str, Any]]:
    """The options that belong to each kind. An option that belongs to none is an error."""
    fields = [kind.model_fields for kind in kinds]
    for name in options:
        if not any(name in known for known in fields):
            close = difflib.get_close_matches(name, [n for known in fields for n in known], n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise FedmineError(f"there is no option {name}{hint}")
    return [{name: options[name] for name in options if name in known} for known in fields]


def one_or_many(given: Any) -> list[Any]:
    """Text is one value, and no collection of letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def item_texts(items: Any) -> list[str]:
    return list(map(str, one_or_many(items)))


def read_input(
    data: Any, options: Mapping[str, Any], job: Job, observer: Observer, site: str = ""
) -> Dataset:
    """Read one owner's data."""
    owner = f"{site}: " if site else ""
    try:
        # Keys matter only where other sites have some. Links tie records unless the job says not.
        ties = not (job.has_cohort or "record_links" in job.model_fields_set)
        sources = sources_of(as_source(data, options))
        partitioned = read_partitions(sources, job, keep_keys=bool(site), keep_links=ties)
        dataset = partitioned or read_site(sources, job)
    except FedmineError as error:
        raise FedmineError(f"{owner}{error}") from None
    return announced(dataset, observer, site)


def as_source(data: Any, options: Mapping[str, Any]) -> Source:
    """Where a `Source` sets one of the `options` itself, it wins.

    The caller owns both the data and the job, so the job may read any column as numbers.
    """
    options = {"numbers": EVERY_COLUMN, **options}
    return data.with_defaults(options) if isinstance(data, Source) else Source(data, **options)


def announced(dataset: Dataset, observer: Observer, site: str = "") -> Dataset:
    """Tell the user what was read, and give the warnings under the site's name."""
    owner = f"{site}: " if site else ""
    sizes = counted(len(dataset.records), "record"), counted(len(dataset.items), "item")
    records = dataset.records
    how = (
        f", in {counted(records.partitions, 'partition')}"
        if isinstance(records, Partitioned)
        else ""
    )
    observer.progress(f"{owner}read {' with '.join(sizes)}{how}")
    if not dataset.warnings:
        return dataset
    texts = tuple(f"{owner}{text}" for text in dataset.warnings)
    for text in texts:
        warn(text)
    return dataclasses.replace(dataset, warnings=texts)


def path_of(data: Any) -> Path | None:
    """The file that an input names, if it is one."""
    if isinstance(data, Source):
        return data.path
    # A database URL may hold a password, which must not become a site's name.
    return Path(data) if isinstance(data, str | os.PathLike) and not is_url(str(data)) else None
