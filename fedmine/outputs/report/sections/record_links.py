"""The shape of the record graph, and the associations over it. No record appears here."""

import polars as pl

from federation.kinds.record_links import STATISTICS
from federation.kinds.record_links.statistics import Statistics
from fedmine.outputs.highlights import cell
from fedmine.outputs.report.markup import Html, caption, tiles
from fedmine.outputs.report.page import Section
from fedmine.outputs.report.widgets import GRAPH_EDGES, chart, graph
from fedmine.result_data import ResultData

ORDER = 35


def section(result: ResultData) -> Section | None:
    if STATISTICS not in result.outcome.opened:
        return None
    shape = Statistics.of(result.outcome.opened[STATISTICS])
    figures = {
        "Tied records": shape.records,
        "Ties": shape.edges,
        "Connected groups": sum(shape.components.values()),
        "Largest group": max(shape.components, default=0),
        f"Values left out, of over {result.job.max_link_size:,} records": shape.left_out,
    }
    blocks = [tiles(figures)]
    if shape.edges:
        blocks += [
            _bars(_binned(shape.degrees), "neighbours", "records"),
            _bars(_binned(shape.components), "records in a group", "groups"),
            _bars({str(order): paths for order, paths in shape.paths.items()}, "order", "paths"),
            *_associations(result),
        ]
    return Section(
        "Record links",
        "Two records are tied when they have the same identifying value, such as a phone number. "
        "Each site finds its own records and their neighbours in its local report.",
        blocks,
    )


def _bars(counts: dict[str, int], x: str, y: str) -> Html:
    return chart(pl.DataFrame({x: list(counts), y: list(counts.values())}), x, y)


def _binned(counts: dict[int, int]) -> dict[str, int]:
    """Sizes past 8 in doubling ranges."""
    bins: dict[str, int] = {}
    for size, count in sorted(counts.items()):
        top = 1 << (size - 1).bit_length()
        name = str(size) if size <= 8 else f"{top // 2 + 1:,}–{top:,}"
        bins[name] = bins.get(name, 0) + count
    return bins


def _associations(result: ResultData) -> list[Html]:
    found = result.tables().get("higher_order")
    edges: dict[frozenset[str], tuple[str, str, float, str]] = {}
    best = [] if found is None else found.filter(kind="links").head(GRAPH_EDGES // 4).to_dicts()
    for row in best:
        ends = cell(row["left"]), cell(row["right"])
        told = f"{row['paths']:,} paths of order {row['order']}, lift {cell(row['lift'])}"
        edges.setdefault(frozenset(ends), (*ends, row["lift"], told))
    if not edges:
        return []
    return [
        graph(
            pl.DataFrame([*edges.values()], ["source", "target", "weight", "note"], orient="row")
        ),
        caption("Records with one end are tied to records with the other: the best pairs by lift."),
    ]
