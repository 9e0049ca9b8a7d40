"""Testing a subset's mean against the rest of each parent, from opened counts, sums and squares."""

import numpy as np
import polars as pl

from federation.arrays import Floats, Int64Matrix, Int64s
from federation.kinds.numbers.means import Subsets


def describe(moments: Int64Matrix) -> tuple[Floats, Floats]:
    """The mean and the sample variance of each row; NaN where there are too few records."""
    count, total, squares = moments.T
    # Centred in integers first, or a large mean would cancel the variance's digits.
    centre, rest = np.divmod(total, np.maximum(count, 1))
    spread = squares - centre * (total + rest)
    with np.errstate(divide="ignore", invalid="ignore"):
        return centre + rest / count, (spread - rest * (rest / count)) / (count - 1)


def z_test(inside: Int64Matrix, rest: Int64Matrix) -> Floats:
    """How many standard errors the first mean lies above the second."""
    (mean, variance), (rest_mean, rest_variance) = describe(inside), describe(rest)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(variance / inside[:, 0] + rest_variance / rest[:, 0])
        return np.where((mean == rest_mean) & (error == 0), 0.0, (mean - rest_mean) / error)


def weakest_contrasts(subsets: Subsets, shown: Int64s, moments: Int64Matrix) -> pl.DataFrame:
    """Each `child` with the `parent` whose other records it differs from least, and their `z`.

    Both are rows of `moments`, which are those of the subsets in `shown`.
    """
    row_of = np.full(subsets.firsts[-1], -1)
    row_of[shown] = np.arange(len(shown))
    sizes = range(1, len(subsets.levels))
    pairs = row_of[np.hstack([np.zeros((3, 0), np.int64), *map(subsets.parents, sizes)])[:2]]
    child, parent = pairs[:, (pairs >= 0).all(axis=0)]
    z = z_test(moments[child], moments[parent] - moments[child])
    table = pl.DataFrame({"child": child, "parent": parent, "z": z}).fill_nan(None)
    return table.sort("child", pl.col("z").abs(), "parent").unique(
        "child", keep="first", maintain_order=True
    )
