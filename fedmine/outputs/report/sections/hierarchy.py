"""The taxonomy's frequent items, and the rules that no broader rule explains."""

import polars as pl

from fedmine.analysis.intervals import with_ends
from fedmine.outputs.report.markup import caption, tiles
from fedmine.outputs.report.page import Section
from fedmine.outputs.report.widgets import TABLE_ROWS, table
from fedmine.result_data import ResultData

ORDER = 12
_RULE_COLUMNS = ["antecedent", "consequent", "count", "confidence", "lift", "explained"]


def section(result: ResultData) -> Section | None:
    items = result.tables().get("hierarchy")
    if items is None or items.is_empty():
        return None
    levels = items.group_by("level", maintain_order=True).len().rows()
    blocks = [
        tiles({f"Counted in {level}": count for level, count in levels}),
        table(items, noun="items", shares=["support"]),
    ]
    rules = result.tables().get("rules")
    if rules is not None and len(rules := rules.filter(~pl.col("redundant"))):
        shown = rules.select(with_ends(rules, _RULE_COLUMNS))
        shown = shown.sort("explained", maintain_order=True).head(TABLE_ROWS)
        blocks += [
            caption(
                f"Of {len(rules):,} rules that are not redundant, {rules['explained'].sum():,} are "
                "explained: a rule with a broader category predicts their count and confidence "
                f"within a factor of {result.job.min_interest:g}"
                + ("." if result.epsilon is None else ", or within their noise.")
            ),
            table(shown, noun="rules", shares=["confidence"], hide="explained", total=len(rules)),
        ]
    return Section("Hierarchy", "A record holds a category if it holds any item under it.", blocks)
