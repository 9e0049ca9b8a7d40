"""Options of numeric columns: bins, and the means of subsets."""

from collections.abc import Iterable
from numbers import Integral
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from federation.names import column_name
from federation.options import Options, Share, by_name

MAX_BINS = 100
MAX_EDGES = 1000
MAX_GRID_STEPS = 10_000
LARGEST_BOUND = 1e18
_USUAL_BINS = 10
_LONGEST_COLUMN = 200


def _read_list(value: Any) -> Any:
    if isinstance(value, str):
        value = [part for part in value.strip("[]() ").split(",") if part.strip()]
    try:
        return tuple(float(number) + 0.0 for number in value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("must be a list of numbers, as in [18, 65] or 18,65") from None


def _read_bins(value: Any) -> Any:
    if isinstance(value, Integral) or (isinstance(value, str) and value.strip().isdigit()):
        if not 2 <= int(value) <= MAX_BINS:
            raise ValueError(f"must be 2 to {MAX_BINS} bins; write one edge as a list, [{value}]")
        return int(value)
    # The outer bins are open anyway.
    edges = sorted({edge for edge in _read_list(value) if abs(edge) != float("inf")})
    if not 1 <= len(edges) <= MAX_EDGES or any(edge != edge for edge in edges):
        raise ValueError(f"must be a number of bins, or a list of 1 to {MAX_EDGES:,} edges")
    return tuple(edges)


def _read_bounds(value: Any) -> Any:
    bounds = _read_list(value)
    if len(bounds) != 2 or not -LARGEST_BOUND <= bounds[0] < bounds[1] <= LARGEST_BOUND:
        raise ValueError("must be the lowest and the highest value, as in [0, 100], up to ±1e18")
    return bounds


def _read_grid(value: Any) -> Any:
    grid = _read_list(value)
    if len(grid) != 3 or not 0 < grid[2] <= grid[1] - grid[0]:
        raise ValueError("must be the first point, the last and the step, as in [1900, 2030, 5]")
    if grid[1] - grid[0] > MAX_GRID_STEPS * grid[2]:
        raise ValueError(f"has more than {MAX_GRID_STEPS:,} steps; make them longer")
    return grid


Bins = Annotated[int | tuple[float, ...], BeforeValidator(_read_bins)]
Bounds = Annotated[tuple[float, float], BeforeValidator(_read_bounds)]
Grid = Annotated[tuple[float, float, float], BeforeValidator(_read_grid)]
_BY_NAME = BeforeValidator(by_name)


class NumberOptions(Options):
    bins: Annotated[dict[str, Bins], _BY_NAME] = Field(
        {}, description="Cut a numeric column into quantiles, as age=4, or at edges, as age=18,65"
    )
    grid: Annotated[dict[str, Grid], _BY_NAME] = Field(
        {}, description="Where quantiles may fall, as year=1900,2030,5 (else: at two digits)"
    )
    means: Annotated[dict[str, Bounds], _BY_NAME] = Field(
        {}, description="Find subsets with an unusual mean of a column in bounds, as hours=0,100"
    )
    outside: Literal["refuse", "clip", "omit"] = Field(
        "refuse", description="What to do with a value outside its bounds"
    )
    max_mean_size: int = Field(2, ge=1, description="Most items that define a subset with a mean")
    mean_alpha: Share = Field(
        0.05, gt=0, lt=1, description="Accepted chance that any mean is called unusual wrongly"
    )
    owners: Annotated[dict[str, str], _BY_NAME] = Field(
        {}, description="The site whose value counts in a shared record, as age=clinic"
    )

    @property
    def measured_columns(self) -> dict[str, str]:
        """The columns that are binned or averaged, as spelt here, by normalised name."""
        return {column_name(column): column for column in (*self.means, *self.bins)}

    @property
    def finds_quantiles(self) -> bool:
        return any(isinstance(bins, int) for bins in self.bins.values())

    @property
    def bin_advice(self) -> list[str]:
        """A number of bins that large is more often meant as an edge."""
        return [
            f"bins cuts {column} into up to {bins} quantiles; "
            f"for one edge at {bins}, write {column}=[{bins}]"
            for column, bins in self.bins.items()
            if isinstance(bins, int) and bins > _USUAL_BINS
        ]

    @field_validator("bins", "grid", "means", "owners")
    @classmethod
    def _check_columns(cls, columns: dict[str, Any]) -> dict[str, Any]:
        if any(not column_name(column) or len(column) > _LONGEST_COLUMN for column in columns):
            raise ValueError(f"must name each column, in up to {_LONGEST_COLUMN} characters")
        if len(_normalised(columns)) < len(columns):
            raise ValueError("names a column twice; keep one")
        return columns

    @model_validator(mode="after")
    def _check_numbers(self) -> Self:
        if not (self.bins or self.grid or self.owners):
            return self
        quantiles = _normalised(name for name, bins in self.bins.items() if isinstance(bins, int))
        for column in _normalised(self.grid) - quantiles:
            raise ValueError(f"grid is for quantiles; give {column} a number of bins")
        for column in _normalised(self.owners) - self.measured_columns.keys():
            raise ValueError(f"owners names {column}, which is in neither bins nor means")
        # A cohort is settled before N is known, and before shared records are.
        narrowed = _normalised(item.partition("=")[0] for item in vars(self).get("within", ()))
        for column in narrowed & (quantiles | _normalised(self.owners)):
            raise ValueError(f"within can name a bin of {column} only if it has edges and no owner")
        return self


def _normalised(columns: Iterable[str]) -> set[str]:
    return set(map(column_name, columns))
