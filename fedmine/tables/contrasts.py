"""Two groups side by side, a row for each itemset that is frequent in either."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from federation.arrays import Floats, Int64s
from federation.counting.tables import measure_column
from federation.job.outcome import Outcome
from federation.kinds.groups import GROUP_COUNTS, GROUP_SIZES
from fedmine.analysis import two_groups
from fedmine.analysis.intervals import Intervals, beside
from fedmine.analysis.item_lists import itemset_table
from fedmine.analysis.noisy_groups import NoisyCells, most_lost, records_cut
from fedmine.analysis.significance import ALPHA, adjusted
from fedmine.analysis.two_groups import Cells, Ratio
from fedmine.tables.registry import ResultTable

IS_WHOLE = pl.col("stratum").is_null()
_RATIOS = {"risk": "risk_ratio", "odds": "odds_ratio", "crude": "crude_odds_ratio"}


def group_sizes(outcome: Outcome) -> tuple[int, int]:
    a, b = outcome.opened[GROUP_SIZES].filter(IS_WHOLE).select("count_a", "count_b").row(0)
    return a, b


def is_listed(outcome: Outcome) -> pl.Expr:
    """The itemsets under `min_size` were counted only on the way to larger ones."""
    return pl.col("items").list.len() >= outcome.job.min_size


def build_contrasts(outcome: Outcome, *, bound_hidden: bool = True) -> pl.DataFrame:
    rows, (size_a, size_b) = outcome.opened[GROUP_COUNTS].filter(IS_WHOLE), group_sizes(outcome)
    intervals, items = Intervals.of(outcome), rows["items"]
    ends: dict[str, Int64s] = {}
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if intervals is None:
            figures, tests = _exact(outcome, items, bound_hidden), len(rows)
        else:
            figures, ends = _noisy(outcome, rows, intervals)
            tests = _tried(outcome, intervals, items.list.len().to_numpy())
            # One owner alone has its own spellings, which the job did not open.
            spelt = pl.element().replace(outcome.items["name"], outcome.items["label"])
            items = items.list.eval(spelt).list.sort() if len(outcome.items) else items
    chances = figures["p_value"]
    corrected = adjusted(np.nan_to_num(chances, nan=1), tests, "holm")
    figures["p_adjusted"] = np.where(np.isnan(chances), np.nan, corrected)
    a, b = pl.col("count_a").clip(0, size_a), pl.col("count_b").clip(0, size_b)
    table = rows.select(
        items,
        a,
        b,
        support_a=a / size_a,
        support_b=b / size_b,
        **{name: measure_column(values) for name, values in figures.items()},
    ).with_columns(
        significant=(pl.col("p_adjusted") <= ALPHA).fill_null(False),
        records_a=pl.lit(size_a, pl.Int64),
        records_b=pl.lit(size_b, pl.Int64),
    )
    strength = pl.max_horizontal("odds_low", 1 / pl.col("odds_high"))
    # Rounded, so that every machine writes the rows in one order.
    order = pl.col("p_value").log().round(6), -strength.round(6), pl.col("items").list.len()
    return beside(table, ends).filter(is_listed(outcome)).sort(*order, "items", nulls_last=True)


def _cells(outcome: Outcome, *, by_stratum: bool, columns: tuple[str, str] | None = None) -> Cells:
    """Every stratum lists the same itemsets in the same order."""
    sizes, counts = (
        outcome.opened[name]
        .filter(~IS_WHOLE if by_stratum else IS_WHOLE)
        .select(
            pl.col(column).cast(pl.Float64).alias(side)
            for side, column in zip("ab", columns or ("count_a", "count_b"), strict=True)
        )
        for name in (GROUP_SIZES, GROUP_COUNTS)
    )
    shape = len(sizes), len(counts) // max(len(sizes), 1)
    a, b = (column.to_numpy().reshape(shape) for column in counts)
    return Cells(a, b, *(column.to_numpy()[:, None] for column in sizes))


def _named(stem: str, ratio: Ratio) -> dict[str, Floats]:
    return dict(zip((_RATIOS[stem], f"{stem}_low", f"{stem}_high"), ratio, strict=True))


def _figures(
    risk: Ratio, crude: Ratio, pooled: Ratio | None, strata: Cells, chances: Floats
) -> dict[str, Any]:
    figures: dict[str, Any] = _named("risk", risk) | _named("odds", pooled or crude)
    if pooled is not None:
        figures |= _named("crude", crude) | {"strata_used": strata.usable.sum(axis=0)}
    return figures | {"p_value": chances}


def _exact(outcome: Outcome, items: pl.Series, bound_hidden: bool) -> dict[str, Any]:
    whole, strata = _cells(outcome, by_stratum=False), _cells(outcome, by_stratum=True)
    is_hidden, bounded = ~whole.usable[0], whole
    if bound_hidden and is_hidden.any():
        bounded = _least_different(whole, outcome, items)
    risk, crude = (
        _one_sided(measure(bounded), is_hidden)
        for measure in (two_groups.risk_ratio, two_groups.odds_ratio)
    )
    if outcome.job.strata is None:
        return _figures(risk, crude, None, strata, two_groups.exact_chances(bounded))
    pooled, chances = two_groups.stratified(strata, whole)
    return _figures(risk, crude, pooled, strata, chances)


def overall_counts(outcome: Outcome, items: pl.Series) -> Floats:
    """Of these sorted lists of labels among all the records; NaN where they are not frequent."""
    known = itemset_table(outcome.itemsets, outcome.items["label"], outcome.records)
    known = known.select(pl.col("items").cast(pl.List(pl.String)), "count")
    found = items.to_frame().join(known, on="items", how="left", maintain_order="left")
    return found["count"].cast(pl.Float64).to_numpy()


def _least_different(whole: Cells, outcome: Outcome, items: pl.Series) -> Cells:
    """Each hidden count as near to the other group's share as it can be, if that is not equal.

    It is within the floor of 0 or of its group's size, and the count of all records tells which.
    """
    opened = whole.a, whole.b, whole.size_a - whole.a, whole.size_b - whole.b
    floor = np.nanmin([*np.ravel(opened), outcome.min_count])  # or the sites' floor is lower
    overall = overall_counts(outcome, items)
    outside = outcome.records - whole.size_a - whole.size_b

    def filled(own: Floats, size: Floats, other: Floats, other_size: Floats) -> Floats:
        is_few = np.nan_to_num(overall, nan=outcome.min_count - 1) - other <= size - floor
        is_most = overall - other - outside >= floor
        equal = other / other_size * size
        few = np.where(is_few & (equal > floor - 1), floor - 1, np.nan)
        bound = np.where(is_most & (equal < size - floor + 1), size - floor + 1, few)
        return np.where(np.isnan(own), bound, own)

    return replace(
        whole,
        a=filled(whole.a, whole.size_a, whole.b, whole.size_b),
        b=filled(whole.b, whole.size_b, whole.a, whole.size_a),
    )


def _one_sided(ratio: Ratio, is_bound: np.ndarray) -> Ratio:
    """A bound on a count gives no ratio, and only the end of its interval that is nearer to 1."""
    value, low, high = ratio
    return (
        np.where(is_bound, np.nan, value),
        np.where(is_bound & (value < 1), 0, low),
        np.where(is_bound & (value > 1), np.inf, high),
    )


def _noisy(
    outcome: Outcome, rows: pl.DataFrame, intervals: Intervals
) -> tuple[dict[str, Any], dict[str, Int64s]]:
    kept, sizes = rows["kept"].to_numpy(), group_sizes(outcome)
    cut = records_cut(intervals, outcome.itemsets, rows["items"].list.len().to_numpy(), kept)
    lost = [most_lost(cut, kept, size) for size in sizes]
    whole, strata = (
        NoisyCells(
            _cells(outcome, by_stratum=by_stratum),
            _cells(outcome, by_stratum=by_stratum, columns=("deviation", "deviation")),
            kept,
            *lost,
        )
        for by_stratum in (False, True)
    )
    ends = {}
    for side, size, (low, high) in zip("ab", sizes, whole.count_ends(), strict=True):
        count = rows[f"count_{side}"].to_numpy()
        for name, end in ("low", np.fmin(low, count)), ("high", np.fmax(high, count)):
            ends[f"count_{side}_{name}"] = np.nan_to_num(end).clip(0, size).round().astype(np.int64)
    strata, has_strata = strata.without_faint_strata(), outcome.job.strata is not None
    pooled = strata.ratio(of_odds=True) if has_strata else None
    risk, crude = whole.ratio(of_odds=False), whole.ratio(of_odds=True)
    chances = (strata if has_strata else whole).chances()
    return _figures(risk, crude, pooled, strata.cells, chances), ends


def _tried(outcome: Outcome, intervals: Intervals, sizes: Int64s) -> int:
    """About how many candidates had a noisy count: any of them could have passed by luck."""
    found = np.bincount(sizes, minlength=2)[1:].tolist()
    grown = (count * found[0] // (size + 1) for size, count in enumerate(found, 1))
    larger = sum(list(grown)[: (outcome.job.max_size or len(found) + 1) - 1])
    return max(len(sizes), int(intervals.noise.sizes[1].candidates + larger))


def with_ends_named(contrasts: pl.DataFrame) -> pl.DataFrame:
    """The ends of each ratio under the names by which a page or a terminal finds them."""
    ends = {
        f"{stem}_{end}": f"{name}_{end}"
        for stem, name in _RATIOS.items()
        for end in ("low", "high")
    }
    return contrasts.rename(ends, strict=False)


def _notes(outcome: Outcome) -> list[str]:
    is_hidden = pl.any_horizontal(pl.col("^count_.$").is_null())
    counts = outcome.opened[GROUP_COUNTS].filter(is_listed(outcome), is_hidden)
    whole = len(counts.filter(IS_WHOLE))
    told = [f"Contrasts with a count that a site's floor hides: {whole:,}."] * bool(whole)
    if len(counts) > whole:
        told.append(
            "An odds ratio leaves out each stratum in which a site's floor hides a count; "
            "strata_used says how many remain."
        )
    return told


TABLES = (
    ResultTable(
        name="contrasts",
        title="Contrasts",
        order=38,
        build=build_contrasts,
        applies=lambda outcome: GROUP_COUNTS in outcome.opened,
        needs="two groups, as in groups=['sex=F', 'sex=M']",
        heading="Clearest differences between the groups",
        columns=("items", "support_a", "support_b", "odds_ratio", "p_adjusted"),
        shown=lambda table, rows: with_ends_named(table.head(rows)),
        rank=4,
        notes=_notes,
    ),
)
