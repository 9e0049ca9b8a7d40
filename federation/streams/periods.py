"""Runs of rounds, and the calendar that cuts time into rounds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from federation.job.options.period import TICK, Moment
from federation.job.options.stream import length_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_FIRST_MONDAY = 4 * 86_400 * 10**6


@dataclass(frozen=True)
class Period:
    """Rounds `first` to `last`, counted from 1, which cover times from `start` to before `end`."""

    first: int
    last: int
    start: Moment | None
    end: Moment | None
    records: int
    sites: dict[str, int]
    """In how many of the rounds each site took part."""

    @property
    def batches(self) -> int:
        return self.last - self.first + 1

    @property
    def title(self) -> str:
        rounds = (
            f"round {self.last}" if self.batches == 1 else f"rounds {self.first} to {self.last}"
        )
        if self.start is None or self.end is None:
            return rounds
        return f"{rounds} (from {written(self.start)}, before {written(self.end)})"


def joined(periods: Sequence[Period]) -> Period:
    """Of neighbours, oldest first."""
    timed = [period for period in periods if period.start is not None] or periods
    sites = sum((Counter(period.sites) for period in periods), Counter[str]())
    return Period(
        *(periods[0].first, periods[-1].last, timed[0].start, timed[-1].end),
        sum(period.records for period in periods),
        dict(sorted(sites.items())),
    )


def period_table(periods: Sequence[Period]) -> pl.DataFrame:
    numbers = {
        name: pl.Series([getattr(period, name) for period in periods], dtype=pl.Int64)
        for name in ("first", "last", "records")
    }
    return pl.DataFrame(numbers).select(
        "first",
        "last",
        pl.Series("start", [period.start for period in periods]),
        pl.Series("end", [period.end for period in periods]),
        "records",
        pl.Series("sites", [list(period.sites) for period in periods], pl.List(pl.String)),
    )


def written(moment: Moment) -> str:
    if isinstance(moment, int):
        return str(moment)
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")


def ticks(moment: Moment) -> int:
    """A step as it is, and a date in microseconds since 1970."""
    return moment if isinstance(moment, int) else (moment - _EPOCH) // TICK


def now() -> int:
    return ticks(datetime.now(UTC))


class Calendar:
    """Cuts times, given in `ticks`, into periods of one length. A week starts on Monday."""

    def __init__(self, every: str) -> None:
        self.length, self._unit = length_of(every)
        self.is_dated = bool(self._unit)

    def start_of(self, time: int) -> int:
        return self._border(time, 0)

    def end_of(self, time: int) -> int:
        return self._border(time, 1)

    def moment(self, time: int) -> Moment:
        return _EPOCH + time * TICK if self.is_dated else time

    def span_before(self, end: int) -> tuple[Moment, Moment]:
        return self.moment(self.start_of(end - 1)), self.moment(end)

    def _border(self, time: int, later: int) -> int:
        if self._unit in ("mo", "y"):
            months = self.length * (12 if self._unit == "y" else 1)
            month: Any = np.datetime64(time, "us").astype("M8[M]").astype(int)
            border = np.datetime64(int(month // months + later) * months, "M")
            return int(border.astype("M8[us]").astype(int))
        length = self.length * (_SECONDS[self._unit] * 10**6 if self.is_dated else 1)
        origin = _FIRST_MONDAY if self._unit == "w" else 0
        return ((time - origin) // length + later) * length + origin
