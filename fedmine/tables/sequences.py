"""The tables of a job that finds sequences."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from federation.arrays import Int64s
from federation.counting.tables import best_first
from federation.job.outcome import Outcome
from federation.job.spec import exact
from federation.kinds.sequences import SEQUENCES
from fedmine.analysis.intervals import Estimates, Intervals, with_count_interval
from fedmine.analysis.item_lists import Labels
from fedmine.tables.registry import ResultTable, by_size, commonest
from fedmine.tables.rules import constraints_of
from fedmine.tables.select import certainty

if TYPE_CHECKING:
    from federation.kinds.sequences.tree import Tree


def build_sequences(outcome: Outcome) -> pl.DataFrame:
    tree = _tree(outcome)
    sequences = _column(tree, outcome)
    support = tree.counts / outcome.records
    table = pl.DataFrame({"sequence": sequences, "count": tree.counts, "support": support})
    table = with_count_interval(table, outcome, outcome.opened[SEQUENCES]["size"].to_numpy())
    return table[_first_listed(outcome) :]


def build_sequence_rules(outcome: Outcome) -> pl.DataFrame:
    from fedmine.analysis.sequence_rules import wanted_rules

    job, tree, noisy = outcome.job, _tree(outcome), _estimates(outcome)
    rows = wanted_rules(
        tree,
        outcome.records,
        constraints_of(outcome),
        (tree.counts, tree.counts) if noisy is None else (noisy.low, noisy.high),
        min_confidence=exact(job.min_confidence),
        max_consequent=job.max_consequent,
        max_rows=job.max_rows,
        limits_gaps=job.limits_gaps,
    )
    listed = rows[0] >= _first_listed(outcome)
    rows = rows[0][listed], rows[1][listed], rows[2][listed]
    both, left, right = (tree.counts[side] for side in rows)
    lift = both * outcome.records / (left * right)
    order, is_side = best_first(lift), np.zeros(len(tree.counts), np.bool_)
    is_side[rows[1]] = is_side[rows[2]] = True
    sides = _column(tree, outcome, np.flatnonzero(is_side)).rechunk()
    places = np.cumsum(is_side, dtype=np.int32) - 1
    table = pl.DataFrame(
        {
            "antecedent": sides.gather(places[rows[1][order]]),
            "consequent": sides.gather(places[rows[2][order]]),
            "count": both[order],
            "support": both[order] / outcome.records,
            "confidence": (both / left)[order],
            "lift": lift[order],
        }
    )
    if (intervals := Intervals.of(outcome)) is None or noisy is None:
        return table
    from fedmine.analysis.noisy_significance import judged

    tests = sum((size - 1) * own.candidates for size, own in intervals.noise.sizes.items())
    return judged(table, intervals, [noisy[side[order]] for side in rows], tests)


def condensed_sequences(
    outcome: Outcome, sequences: pl.DataFrame, *, maximal: bool
) -> pl.DataFrame:
    """The closed ones, or the maximal ones. Under noise, counts that may be equal are taken so."""
    tree, noisy = _tree(outcome), _estimates(outcome)
    lows, highs = (tree.counts, tree.counts) if noisy is None else (noisy.low, noisy.high)
    kept = tree.uncovered(lows * (not maximal), highs, outcome.job.limits_gaps)
    first = _first_listed(outcome)
    sizes = pl.lit(outcome.opened[SEQUENCES]["size"][first:])
    certain = certainty(outcome, sizes, len(tree.levels), float(maximal))
    return sequences.with_columns(certain=certain).filter(kept[first:])


def _first_listed(outcome: Outcome) -> int:
    """The sequences under `min_size` come before it."""
    return int(outcome.opened[SEQUENCES]["size"].to_numpy().searchsorted(outcome.job.min_size))


def _estimates(outcome: Outcome) -> Estimates | None:
    if (intervals := Intervals.of(outcome)) is None:
        return None
    opened = outcome.opened[SEQUENCES]
    return intervals.around(opened["size"].to_numpy(), opened["count"].to_numpy())


def _column(tree: "Tree", outcome: Outcome, rows: Int64s | None = None) -> pl.Series:
    labels = Labels(outcome.items["label"])
    return tree.column(labels.by_rank, labels.ranks, rows)


def _tree(outcome: Outcome) -> "Tree":
    from federation.kinds.sequences.tree import Tree

    return Tree.of(outcome.opened[SEQUENCES])


def _finds_sequences(outcome: Outcome) -> bool:
    return SEQUENCES in outcome.opened


def _sizes(outcome: Outcome) -> str:
    sizes = outcome.opened[SEQUENCES]["size"][_first_listed(outcome) :]
    return by_size(np.bincount(sizes.to_numpy())[1:].tolist())


TABLES = (
    ResultTable(
        name="sequences",
        title="Sequences",
        order=110,
        build=build_sequences,
        applies=_finds_sequences,
        needs="kind='sequences'",
        heading="Commonest sequences",
        columns=("sequence", "count", "support"),
        best=commonest,
        rank=1,
        size=_sizes,
    ),
    ResultTable(
        name="sequence_rules",
        title="Sequence rules",
        order=120,
        build=build_sequence_rules,
        applies=_finds_sequences,
        needs="kind='sequences'",
        heading="Best rules by lift: the consequent follows the antecedent",
        columns=("antecedent", "consequent", "count", "confidence", "lift"),
        rank=2,
    ),
)
