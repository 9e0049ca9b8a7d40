"""Identifying values, such as phone numbers, that tie records together."""

from collections.abc import Iterable

import polars as pl

from federation.arrays import Int32s
from federation.data.dataset import LINK_SCHEMA
from federation.names import column_name
from site_node.reading.records.line_groups import key_part
from site_node.reading.source import Source, link_parts
from site_node.reading.table import Table
from site_node.reading.values.as_text import cells_of
from site_node.reading.values.normalise import blanked
from site_node.reading.values.stand_ins import check_no_stand_in


def read_links(table: Table, records: Int32s, source: Source) -> list[pl.DataFrame]:
    """For each column of links, with lines in place of records."""
    frames = []
    for kind, name in map(link_parts, source.links):
        rows, cells = cells_of(table.named(name))
        part = key_part(cells, source.model_copy(update={"keep_zeros": True}))
        values = blanked(part.texts, part.texts.str.contains(r"^[\W_]*$")).gather(part.numbers)
        check_no_stand_in(values, pl.Series(records[rows]), name, source)
        links = {
            "record": rows,
            "kind": pl.repeat(column_name(kind), len(rows), dtype=pl.String, eager=True),
            "value": values,
            "spelling": part.spellings.gather(part.numbers),
        }
        frames.append(pl.DataFrame(links, LINK_SCHEMA).drop_nulls())
    return frames


def distinct_links(parts: Iterable[tuple[pl.DataFrame, Int32s]]) -> pl.DataFrame | None:
    """From links, each with a new number for each of its records, or -1."""
    frames = [links.with_columns(record=new[links["record"].to_numpy()]) for links, new in parts]
    if not frames:
        return None
    links = pl.concat(frames).filter(pl.col("record") >= 0)
    return links.unique(["record", "kind", "value"], keep="first", maintain_order=True)
