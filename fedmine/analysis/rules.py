"""The table of association rules, from the counts of the frequent itemsets."""

from fractions import Fraction

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int64Matrix
from federation.counting.itemsets import Itemsets
from federation.counting.tables import all_counts, best_first, gather_lists
from federation.kinds.hierarchy.generalisations import generalise_all, predicting_rules
from fedmine.analysis.constraints import Constraints
from fedmine.analysis.intervals import Intervals
from fedmine.analysis.item_lists import Labels
from fedmine.analysis.measures import Contingency, lift, measure_columns
from fedmine.analysis.noisy_significance import judged
from fedmine.analysis.rule_search import Bounds, find_rules, integer_threshold

_LEADING_MEASURES = ("support", "confidence", "lift")


def rule_table(
    itemsets: Itemsets,
    labels: pl.Series,
    records: int,
    *,
    min_confidence: Fraction,
    max_consequent: int | None,
    max_rows: int,
    constraints: Constraints,
    listed: Bools | None = None,
    ancestry: Int32Matrix | None = None,
    min_interest: float = 1.0,
    intervals: Intervals | None = None,
    tests: int = 1,
) -> pl.DataFrame:
    """The rules that are confident enough, best lift first, and among equals the shortest.

    Only `listed` itemsets give rules. With an `ancestry`, the table says which are `explained`.
    With `intervals`, the low end of the lift ranks, and a rule stands out among so many `tests`.
    """
    counts = all_counts(itemsets)
    noisy = None if intervals is None else intervals.of_itemsets(itemsets)
    bounds = (counts, counts, counts) if noisy is None else (counts, noisy.low, noisy.high)
    rules = find_rules(
        itemsets, bounds, records, min_confidence, max_consequent, max_rows, constraints, listed
    )

    def contingency(rules: Int32Matrix) -> Contingency:
        both, left, right = (counts.take(rules[:, column]) for column in range(3))
        return Contingency(both, left, right, records)

    rules = rules.take(best_first(lift(contingency(rules))), axis=0)
    marks = {}
    if ancestry is not None:
        explained = np.zeros(len(rules), np.bool_)
        if len(rules):
            ways = generalise_all(itemsets.levels, ancestry)
            rule, whole, left = _predicted(bounds, ways, rules, min_interest).T
            numerator, denominator, margin = integer_threshold(min_confidence)
            holds = counts[whole] * denominator - counts[left] * numerator >= margin
            explained[rule[holds if listed is None else holds & listed[whole]]] = True
        kept = ~explained | constraints.keep_redundant
        rules, marks = rules[kept], {"explained": explained[kept]}
    # Lists first: short of memory, Polars ends the process, where NumPy only raises.
    sides = Labels(labels).lists(level.stored for level in itemsets.levels).rechunk()
    antecedents, consequents = (gather_lists(sides, rules[:, side]) for side in (1, 2))
    table, redundant = contingency(rules), rules[:, 3].astype(np.bool_)
    parts = [] if noisy is None else [noisy[rules[:, column]] for column in range(3)]
    del sides, rules
    measures = measure_columns(table)
    found = pl.DataFrame(
        {
            "antecedent": antecedents,
            "consequent": consequents,
            "count": table.both,
            **{name: measures.pop(name) for name in _LEADING_MEASURES},
            "redundant": redundant,
            **marks,
            **measures,
            "antecedent_count": table.left,
            "consequent_count": table.right,
        }
    )
    return found if intervals is None else judged(found, intervals, parts, tests)


def _predicted(
    bounds: Bounds, ways: pl.DataFrame, rules: Int32Matrix, min_interest: float
) -> Int64Matrix:
    """`predicting_rules`, within a factor that each rule's noise widens, in steps of 5%."""
    counts, lows, highs = bounds
    whole, left = rules[:, 0], rules[:, 1]
    doubt = counts[whole] * highs[left] / (lows[whole].clip(1) * counts[left])
    steps = np.ceil(np.log(doubt.clip(1, 10)) / np.log(1.05)) * (min_interest > 1)
    parts = []
    for step in np.unique(steps):
        rows = np.flatnonzero(steps == step)
        found = predicting_rules(counts, ways, rules[rows], min_interest * 1.05**step)
        parts.append(found.with_columns(rule=rows[found["rule"].to_numpy()]).to_numpy())
    return np.concatenate(parts)
