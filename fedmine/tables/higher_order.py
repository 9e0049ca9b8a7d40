"""The higher-order associations of a job: paths through items, and through record links."""

import numpy as np
import polars as pl

from federation.counting.tables import best_first
from federation.errors import FedmineError, LimitError
from federation.job.outcome import Outcome
from federation.kinds.hierarchy.generalisations import over_items
from federation.kinds.record_links import PATHS
from fedmine.analysis.intervals import Intervals
from fedmine.tables.find_items import columns_of
from fedmine.tables.hierarchy import ancestry_of, without_related


def build_higher_order(outcome: Outcome) -> pl.DataFrame:
    """Paths through links stand alone if those through items are refused; see `items_refusal`."""
    links = _through_links(outcome)
    if links is None:
        return _through_items(outcome)
    try:
        both = pl.concat([_through_items(outcome), links], how="vertical_relaxed")
    except FedmineError:
        both = links
    return both[best_first(both["lift"].to_numpy())]


def items_refusal(outcome: Outcome, table: pl.DataFrame) -> str | None:
    """Why a table that has paths through links has none through items, if they were refused."""
    if len(table) and (table["kind"] == "links").all():
        try:
            _through_items(outcome)
        except FedmineError as refusal:
            return str(refusal)
    return None


def _through_items(outcome: Outcome) -> pl.DataFrame:
    from fedmine.analysis.higher_order import higher_order_table

    job = outcome.job
    if job.max_size is not None and job.max_size < job.size_for_paths:
        raise FedmineError(
            f"paths of order {job.max_order} need max_size {job.size_for_paths}, and this job has "
            f"{job.max_size}; raise max_size, or lower max_order"
        )
    itemsets, items, ancestry = outcome.itemsets, outcome.items, ancestry_of(outcome)
    columns = columns_of(outcome)
    if len(ancestry):
        # Paths are worked out from joint counts, and an item has none with its ancestor.
        narrowest = np.ones(len(items), np.bool_)
        narrowest[ancestry[:, 1]] = False
        itemsets, items = over_items(itemsets, narrowest), items.filter(narrowest)
        columns = columns.filter(narrowest)
    table = higher_order_table(itemsets, items["label"], columns, job)
    if (intervals := Intervals.of(outcome)) is not None:
        from fedmine.analysis.higher_order.noise import judged_paths

        table = judged_paths(table, itemsets, items["label"], intervals)
    return table


def _through_links(outcome: Outcome) -> pl.DataFrame | None:
    opened, job = outcome.opened.get(PATHS), outcome.job
    if opened is None or opened.is_empty():
        return None
    from fedmine.analysis.higher_order.link_table import link_table

    table = without_related(link_table(opened, outcome), outcome)
    if len(table) > job.max_rows:
        raise LimitError(
            f"record links give more than {job.max_rows:,} higher-order rows; raise "
            "min_higher_support or max_rows"
        )
    return table if len(table) else None
