"""Options that say which lines of a source a job reads."""

import datetime
import re
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from federation.options import Options

Moment = datetime.datetime | int
"""A time in UTC, or a step."""

TICK = datetime.timedelta(microseconds=1)


def span_of(text: str) -> tuple[Moment, Moment]:
    """The first and last moment of a step, or of a month, day or time in ISO 8601."""
    try:
        if re.fullmatch(r"(19|20)\d\d-?[01]\d-?[0-3]\d|\d{4}-\d\d-\d\d", text):
            first = _in_utc(text)
            return first, first + (datetime.timedelta(1) - TICK)
        if re.fullmatch(r"-?\d{1,18}", text):
            return int(text), int(text)
        if re.fullmatch(r"\d{4}-\d\d", text):
            first = _in_utc(f"{text}-01")
            return first, (first + datetime.timedelta(31)).replace(day=1) - TICK
        return _in_utc(text), _in_utc(text)
    except (ValueError, OverflowError):
        raise ValueError(
            "must be a date or time such as 2024-03, 2024-03-31 or 2024-03-31T17:00+01:00, "
            "or a whole number of steps"
        ) from None


def _in_utc(text: str) -> datetime.datetime:
    moment = datetime.datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).astimezone(datetime.UTC)


class PeriodOptions(Options):
    since: str | None = Field(None, description="Read only lines from this date, time or step on")
    until: str | None = Field(
        None, description="Read only lines up to and including this date, time or step"
    )

    @property
    def period_bounds(self) -> tuple[Moment | None, Moment | None]:
        """The first and the last moment that the job reads."""
        return (
            None if self.since is None else span_of(self.since)[0],
            None if self.until is None else span_of(self.until)[1],
        )

    @field_validator("since", "until", mode="before")
    @classmethod
    def _read_moment(cls, value: Any) -> str | None:
        if value is None:
            return None
        text = str(value).strip()
        span_of(text)
        return text

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        bounds: tuple[Any, Any] = self.period_bounds
        first, last = bounds
        if first is not None and last is not None:
            if type(first) is not type(last):
                raise ValueError("since and until must both be dates, or both be steps")
            if first > last:
                raise ValueError("since is after until; swap them")
        return self
