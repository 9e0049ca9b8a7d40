"""Read a site's data, whatever form it takes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from federation.data.dataset import Dataset
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.names import item_name
from site_node.reading.formats.frames import is_frame, is_sparse
from site_node.reading.formats.open import Opened, open_source
from site_node.reading.records.baskets import Lines, read_lines
from site_node.reading.records.layouts import read_table
from site_node.reading.records.matrix import read_matrix
from site_node.reading.records.merge import merge
from site_node.reading.records.rename import Renaming
from site_node.reading.records.row_filter import select_lines
from site_node.reading.source import Source, is_url
from site_node.reading.table import Table, listed
from site_node.reading.values.as_text import spelled


def read_site(data: Any, job: Job | None = None) -> Dataset:
    """The records of a `Source`, of anything that a `Source` takes, or of a list of sources."""
    sources = sources_of(data)
    datasets, private = [], job is not None and job.is_private
    for source in sources:
        with blamed(source):
            datasets.append(read_opened(open_source(source, private), source, job))
    if job and job.period_bounds != (None, None) and len(sources) > 1 and not job.cohort:
        pairs = zip(sources, datasets, strict=True)
        has_steps = any(source.timeless and one.events is not None for source, one in pairs)
        if has_steps or (job.numeric_columns and not private):
            # Sources may disagree on a number or on the kind of time, in whichever period.
            read_site(sources, job.model_copy(update={"since": None, "until": None}))
    return merge(datasets, names_of(sources), private)


def names_of(sources: list[Source]) -> list[str]:
    """Each source's file name, or its number if that would not tell it apart."""
    names = [source.path and source.path.name for source in sources]
    return [
        name if name and names.count(name) == 1 else f"source{number}"
        for number, name in enumerate(names, 1)
    ]


def sources_of(data: Any) -> list[Source]:
    """A site's sources. Options on a list of them apply to each that has no say of its own."""
    source = data if isinstance(data, Source) else Source(data)
    members = source.data
    if not isinstance(members, list | tuple) or not members or not _is_source(members[0]):
        return [source]
    own = (one if isinstance(one, Source) else Source(one, **source.options) for one in members)
    return [one for member in own for one in sources_of(member.with_defaults(source.options))]


def _is_source(value: Any) -> bool:
    if isinstance(value, str):
        return is_url(value) or os.path.exists(value) or bool(Path(value).suffix[1:].isalpha())
    return isinstance(value, Source | os.PathLike) or is_frame(value) or is_sparse(value)


def read_opened(opened: Opened, source: Source, job: Job | None) -> Dataset:
    renaming = renaming_of(source)
    if isinstance(opened, Table):
        source = source.for_columns(opened.has)
        table, grouping = select_lines(opened, source, job)
        dataset = read_table(table, grouping, source, job, renaming)(None)
    elif isinstance(opened, Lines):
        dataset = read_lines(opened, source, job, renaming)
    else:
        dataset = read_matrix(opened, source, job, renaming)
    warnings = titled(dataset.warnings + renaming.warnings, source, len(dataset.records))
    return replace(dataset, warnings=warnings)


def titled(warnings: tuple[str, ...], source: Source, records: int) -> tuple[str, ...]:
    if not source.title:
        return warnings
    warnings += () if records else ("has no records",)
    return tuple(f"{source.title}: {text}" for text in warnings)


def renaming_of(source: Source) -> Renaming:
    """`rename` is a dict, or a file with a header, old names in one column and new in another."""
    if not isinstance(source.rename, Path):
        given = (source.rename or {}).items()
        return Renaming.of(((old, new) for old, news in given for new in news), source)
    options = {"encoding": source.encoding, "columns": source.rename_columns, "header": True}
    file = Source(source.rename, layout="table", **options)
    with blamed(file):
        table = open_source(file)
        if not isinstance(table, Table):
            raise FedmineError("rename needs a header and two columns: the old name, then the new")
        places = table.find(file.for_columns(table.has).columns)
        places, notes = places or [at for at, name in enumerate(table.names) if name], []
        if len(places) > 2 and not file.columns and source.item and table.has(source.item):
            places = places[places.index(table.find([source.item])[0]) :][:2]
            used = listed([table.names[at] for at in places])
            notes = [f"rename uses {used}; see rename_columns"]
        if len(places) != 2:
            raise FedmineError(
                f"rename needs two columns, the old name and then the new, and this has "
                f"{listed(table.names)}; choose two with rename_columns"
            )
        columns = (spelled(table.column(at)) for at in places)
        old, new = (texts.fill_null("").gather(numbers).to_list() for numbers, texts in columns)
        pairs = zip(old, new, strict=True)
        renaming = Renaming.of((pair for pair in pairs if pair[0].strip()), source)
        # The first line is a pair too, in case it is no header.
        first, second = (table.names[at] for at in places)
        renaming.names.setdefault(item_name(first, source.keep_case), second)
        return replace(renaming, notes=tuple(notes))


@contextmanager
def blamed(source: Source) -> Iterator[None]:
    """Name the source in any error."""
    title = source.title and f"{source.title}: "
    try:
        yield
    except FileNotFoundError:
        raise FedmineError(f"{title}there is no such file; check the path") from None
    except OSError as error:
        raise FedmineError(f"{title}cannot be read: {error.strerror or error}") from None
    except MemoryError:
        raise FedmineError(f"{title}memory ran out; save it as Parquet, or cut it down") from None
    except UnicodeEncodeError as error:
        raise FedmineError(
            f"{title}{error.object[:40]!a} is not valid Unicode; decode the data with its own "
            "encoding, and without errors='surrogateescape'"
        ) from None
    except FedmineError as error:
        raise FedmineError(f"{title}{error}") from None
