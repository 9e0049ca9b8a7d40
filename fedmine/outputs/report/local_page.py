"""The page about one site's own records, which stays in its local folder."""

import polars as pl

from federation.job.outcome import WARNINGS, Outcome
from federation.kinds.record_links import ADJACENCY
from fedmine.outputs.report import Html, Section, caption, note, page, table, tiles
from fedmine.outputs.report.record_paths import record_paths
from fedmine.tables.site_support import MOST_ITEMSETS, SUPPORT

_ORDER_ALONE = 4
"""One owner may follow paths of any order, and this one closes a ring of six."""
_SUPPORT_ROWS = 2000


def local_page(site: str, tables: dict[str, pl.DataFrame], outcome: Outcome) -> str:
    lead = [note("This page tells of your own records. Keep it at your site.")]
    sections: list[Section] = []
    if ADJACENCY in tables:
        order = max(outcome.job.link_order, 2 if outcome.sites else _ORDER_ALONE)
        lead, sections = _links(site, tables, order)
    if SUPPORT in tables:
        sections.append(_support(tables[SUPPORT]))
    lead += map(note, tables[WARNINGS]["text"] if WARNINGS in tables else ())
    title = "Record links" if ADJACENCY in tables else "The records"
    return page(f"{title} at {site}", sections, lead=lead)


def _support(support: pl.DataFrame) -> Section:
    shares = "support_here", "support", "difference"
    rows = support.select("items", "count_here", *shares)
    return Section(
        "Here and in the federation",
        "The share of your own records that hold each itemset, beside that of all records."
        + " That has noise, and so has the difference." * ("count_low" in support),
        [
            table(rows, noun="itemsets", shares=shares, limit=_SUPPORT_ROWS),
            caption(
                f"Of the frequent items and the {MOST_ITEMSETS:,} commonest larger itemsets, those "
                "that the job lists and your site records. Of a shared record you see only your "
                "own part, so an item that other sites record too can look rarer here."
            ),
        ],
    )


def _links(
    site: str, tables: dict[str, pl.DataFrame], order: int
) -> tuple[list[Html], list[Section]]:
    adjacency = tables[ADJACENCY]
    pairs = adjacency.unique(["record", "neighbour_site", "neighbour"], maintain_order=True)
    elsewhere = pl.col("neighbour_site") != site
    records = (
        pairs.group_by("record", maintain_order=True)
        .agg(pl.col("handle").first(), neighbours=pl.len(), elsewhere=elsewhere.sum())
        .sort("elsewhere", "neighbours", descending=True, maintain_order=True)
    )
    figures = {
        "Tied records": len(records),
        "Tied to another site": int((records["elsewhere"] > 0).sum()),
    }
    lead = [
        note("This page names your own records and link values. Keep it at your site."),
        tiles(figures),
    ]
    sections = [
        Section(
            "Paths",
            "Where the ties of one of your records lead. Two paths to one record make a ring. "
            f"A ring of more than {2 * order - 2} records needs a higher max_link_order to close.",
            record_paths(tables, records["record"], order),
        ),
        Section(
            "Most tied records",
            "Your records with the most neighbours at other sites.",
            [table(records, noun="records", limit=2000)],
        ),
        Section(
            "Adjacency list",
            "Each neighbour of your records, and your value that ties them. Another site's record "
            "has a handle, which only that site can resolve.",
            [table(adjacency.drop("handle"), noun="ties", limit=5000)],
        ),
    ]
    return lead, sections if len(records) else []
