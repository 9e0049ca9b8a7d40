"""Which of a party's own points are neighbours."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from federation.arrays import FloatMatrix, Int32s, Int64s
from federation.counting.paths.matrices import pattern
from federation.counting.sparse import row_starts
from federation.errors import FedmineError

EARTH_RADIUS = 6_371_008.8
"""The mean, in metres."""
FURTHEST = 1e15
"""No planar coordinate may be larger."""
_ROUNDING = 2.0**-50
_AT_A_TIME = 2**20


def on_globe(degrees: FloatMatrix, distance: float) -> tuple[FloatMatrix, float]:
    """Longitudes and latitudes as points in space, and the chord under an arc of `distance`."""
    east, north = np.radians(degrees).T
    unit = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    chord = 2 * math.sin(min(distance / EARTH_RADIUS, math.pi) / 2)
    return EARTH_RADIUS * np.column_stack(unit), EARTH_RADIUS * chord


@dataclass(frozen=True)
class Neighbours:
    """Points are numbered by feature: those of feature f run from `first[f]` to `first[f + 1]`.

    Point p has the neighbours `near[starts[p]:starts[p + 1]]`, which rise, of other features.
    """

    features: Int32s
    first: Int64s
    starts: Int64s
    near: Int32s

    @staticmethod
    def of(
        places: FloatMatrix,
        features: Int32s,
        regions: Int32s,
        feature_count: int,
        distance: float,
        max_pairs: int,
    ) -> "Neighbours":
        # Points that lie near each other in memory too are quicker to walk through.
        order = np.lexsort((places[:, 0], regions, features))
        places, features, regions = places[order], features[order], regions[order]
        distance = min(distance, 4 * FURTHEST)
        pairs = _nearby(places, regions, distance, max_pairs)
        kept = [np.zeros((0, 2), np.int32)]
        for start in range(0, len(pairs), _AT_A_TIME):
            some = pairs[start : start + _AT_A_TIME].astype(np.int32)
            some = some[features[some[:, 0]] != features[some[:, 1]]]
            kept.append(some[_within(places, some, distance)])
        del pairs
        one, other = np.concatenate(kept).T
        half = pattern(one, other, (len(places), len(places)))
        both = half + half.T
        first = row_starts(features, feature_count)
        return Neighbours(
            features, first, both.indptr.astype(np.int64), both.indices.astype(np.int32)
        )


def _nearby(places: FloatMatrix, regions: Int32s, distance: float, max_pairs: int) -> Int64s:
    """All pairs of neighbours, and some that are a hair further apart."""
    radius = distance + 2 * _ROUNDING * (distance + np.abs(places).max(initial=0))
    if regions.any():
        places = np.column_stack([places, regions * (2 * radius + 1)])
    tree = KDTree(places, balanced_tree=False)
    # A sample's pairs are among all pairs, and show a great excess sooner.
    trees = KDTree(places[::64]), tree
    if math.comb(len(places), 2) > max_pairs and any(
        tree.count_neighbors(some, radius) - some.n > 2 * max_pairs for some in trees
    ):
        raise FedmineError(
            f"more than {max_pairs:,} pairs of points are neighbours; "
            "lower distance, or raise max_ties"
        )
    pairs: Int64s = tree.query_pairs(radius, output_type="ndarray")
    return pairs


def _within(places: FloatMatrix, pairs: Int32s, distance: float) -> Int64s:
    """0.4 is within 0.1 of 0.3, though not as floats. The answer depends on the pair alone."""
    one, other = places.take(pairs[:, 0], axis=0), places.take(pairs[:, 1], axis=0)
    step = one - other
    excess = np.sqrt(np.einsum("ij,ij->i", step, step)) - distance
    doubtful = np.flatnonzero(excess > 0)
    size = np.maximum(np.abs(one[doubtful]), np.abs(other[doubtful])).max(axis=1)
    excess[doubtful] -= _ROUNDING * (distance + size)
    return np.flatnonzero(excess <= 0)
