"""The bins of numeric columns, and the subsets whose mean is out of the ordinary."""

import numpy as np
import polars as pl

from federation.counting.tables import measure_column
from federation.job.outcome import Outcome
from federation.kinds.numbers.bins import BINS
from federation.kinds.numbers.means import Subsets
from federation.kinds.numbers.sums import SUMS
from federation.names import item_name
from fedmine.analysis.intervals import with_count_interval
from fedmine.analysis.item_lists import Labels
from fedmine.analysis.significance import adjusted
from fedmine.analysis.unusual_means import describe, weakest_contrasts, z_test
from fedmine.tables.hierarchy import ancestry_of
from fedmine.tables.registry import ResultTable


def build_bins(outcome: Outcome) -> pl.DataFrame:
    """A row for each bin in rising order; `count` is null for one that is not frequent."""
    bins, counts = outcome.opened[BINS], outcome.itemsets.of_size(1).counts
    names = pl.Series(list(map(item_name, bins["item"])), dtype=pl.String)
    count = names.replace_strict(outcome.items["name"], counts, default=None, return_dtype=pl.Int64)
    table = bins.with_columns(count=count, support=count / outcome.records)
    return with_count_interval(table, outcome, 1)


def build_means(outcome: Outcome) -> pl.DataFrame:
    """A row for each column and subset whose sums were opened, the most extraordinary first."""
    from scipy.special import ndtr  # slow to import

    job, sums = outcome.job, outcome.opened[SUMS]
    subsets = Subsets.of(outcome.itemsets, job.max_mean_size, ancestry_of(outcome))
    names = Labels(outcome.items["label"]).lists(subsets.levels[1:])
    names = pl.concat([pl.Series([[]], dtype=names.dtype), names], rechunk=True)
    table = pl.concat(
        _against_parents(own, subsets, names)
        for own in sums.partition_by("column", maintain_order=True)
    )
    chances = 2 * ndtr(-table["z"].abs().fill_null(0).to_numpy())
    corrected = adjusted(chances, len(chances), "holm")
    return table.with_columns(
        p_value=chances, p_adjusted=corrected, extraordinary=corrected <= job.mean_alpha
    ).sort(pl.col("z").abs(), descending=True, nulls_last=True, maintain_order=True)


def overall_means(outcome: Outcome) -> pl.DataFrame:
    """For each column: its `count`, `mean` and `deviation` over all records, and its `step`."""
    sums = outcome.opened[SUMS].filter(subset=0)
    step = 10.0 ** -sums["digits"].to_numpy()
    mean, variance = describe(sums["count", "sum", "squares"].to_numpy())
    return sums.select("column", "count").with_columns(
        mean=(mean + sums["origin"].to_numpy()) * step,
        deviation=measure_column(np.sqrt(variance) * step),
        step=step,
    )


def _against_parents(sums: pl.DataFrame, subsets: Subsets, names: pl.Series) -> pl.DataFrame:
    shown, moments = sums["subset"].to_numpy(), sums["count", "sum", "squares"].to_numpy()
    origin, per_unit = sums["origin"][0], 10.0 ** sums["digits"][0]
    found = weakest_contrasts(subsets, shown, moments)
    child, parent = found["child"].to_numpy(), found["parent"].to_numpy()
    inside = moments[child]
    rest, others = moments[parent] - inside, moments[0] - inside
    (mean, variance), rest_mean = describe(inside), describe(rest)[0]
    return pl.DataFrame(
        {
            "column": sums["column"].gather(child),
            "items": names.gather(shown[child]),
            "count": inside[:, 0],
            "mean": (mean + origin) / per_unit,
            "deviation": measure_column(np.sqrt(variance) / per_unit),
            "parent": names.gather(shown[parent]),
            "rest_count": rest[:, 0],
            "rest_mean": (rest_mean + origin) / per_unit,
            "difference": (mean - rest_mean) / per_unit,
            "z": found["z"],
            "others_mean": (describe(others)[0] + origin) / per_unit,
            "others_z": measure_column(z_test(inside, others)),
        }
    )


def _bin_notes(outcome: Outcome) -> list[str]:
    made = outcome.opened[BINS]["column"].to_list()
    return [
        f"{column} has {made.count(column)} bins, not {bins}: equal edges merge, and each bin "
        f"needs {outcome.min_count:,} records. If its values lie close together, set a finer grid."
        for column, bins in outcome.job.bins.items()
        if isinstance(bins, int) and made.count(column) < bins
    ]


def _mean_notes(outcome: Outcome) -> list[str]:
    job, notes = outcome.job, []
    outside = {"refuse": "", "clip": ", and clipped to {}", "omit": ", and left out beyond {}"}
    for column, count, mean, deviation, step in overall_means(outcome).rows():
        bounds = "{:.15g} to {:.15g}".format(*job.means[column])
        coarse = " For more digits, narrow its bounds." if (deviation or 0) < 100 * step else ""
        notes.append(
            f"The mean of {column} is {mean:.6g} in {count:,} records. Its values were rounded to "
            f"multiples of {step:g}{outside[job.outside].format(bounds)}.{coarse}"
        )
    return notes


def _means_size(outcome: Outcome) -> str:
    table = build_means(outcome)
    return f"{table['extraordinary'].sum():,} extraordinary, of {len(table):,} subsets tested"


TABLES = (
    ResultTable(
        name="bins",
        title="Bins",
        order=34,
        build=build_bins,
        applies=lambda outcome: bool(outcome.job.bins),
        needs="bins",
        heading="Bins",
        columns=("item", "count", "support"),
        notes=_bin_notes,
    ),
    ResultTable(
        name="means",
        title="Means",
        order=36,
        build=build_means,
        applies=lambda outcome: bool(outcome.job.means),
        needs="means",
        heading="Subsets with the most unusual means, beside the rest of their parent",
        columns=("column", "items", "count", "mean", "parent", "rest_mean", "z"),
        shown=lambda table, rows: table.filter("extraordinary").head(rows),
        rank=3,
        size=_means_size,
        notes=_mean_notes,
    ),
)
