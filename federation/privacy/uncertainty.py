"""How far a private result's figures may be from the exact ones. All of it is public."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from federation.arrays import Floats

SIZES, WHOLE = "noise_by_size", "noise"
"""The tables in `Outcome.opened`."""
Z = 1.96
"""Deviations on each side of a 95% interval."""
DOUBT = 0.6
"""The cut is made up for by an average. One count may be off by this share of that correction."""


@dataclass(frozen=True)
class SizeNoise:
    """Of the counts of patterns of one size, which are scaled up to make up for the cut."""

    deviation: float
    threshold: int
    """The least count that was kept. It is above τ where noise would give false patterns."""
    kept: float
    """The share of the records' patterns that outlived the cut, by estimate."""
    candidates: int
    unseen: float = 0.0
    """The share by which a count may be too low, for long records that hid in the noise."""


@dataclass
class Uncertainty:
    record_deviation: float = 0.0
    name_threshold: int = 0
    """About how many records at one site an item needed, to be named. 0 with a public list."""
    cap: int = 0
    """The most items, or events, that a record was counted with."""
    weight_deviation: float = 0.0
    """Of a pair's weight in the mind-map."""
    overlong: int = 0
    """So many fragments may be longer than any that the cut is made up for."""
    sizes: dict[int, SizeNoise] = field(default_factory=dict)

    @classmethod
    def of(cls, opened: Mapping[str, pl.DataFrame]) -> Self | None:
        """None for an exact result."""
        if WHOLE not in opened:
            return None
        sizes = {row.pop("size"): SizeNoise(**row) for row in opened[SIZES].to_dicts()}
        return cls(**opened[WHOLE].row(0, named=True), sizes=sizes)

    def tables(self) -> dict[str, pl.DataFrame]:
        """Rounded, so that every machine signs the same digits."""
        whole = asdict(self)
        sizes = [{"size": size, **_rounded(own)} for size, own in whole.pop("sizes").items()]
        return {WHOLE: pl.DataFrame([_rounded(whole)]), SIZES: pl.DataFrame(sizes)}

    def margin(self, size: int, counts: NDArray[Any]) -> Floats:
        """Half the width of each count's 95% interval, which allows for the noise and the cut."""
        own = self.sizes[size]
        margins: Floats = Z * own.deviation + (DOUBT * (1 - own.kept) + own.unseen) * counts
        return margins


def _rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {
        name: float(f"{value:.4g}") if isinstance(value, float | np.floating) else int(value)
        for name, value in figures.items()
    }
