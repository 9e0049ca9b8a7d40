"""The one level-wise loop: count candidates, keep those that pass, derive the next."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Sized
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np

from federation.arrays import Int64s
from federation.counting.plain_tally import PlainTally
from federation.errors import LimitError
from federation.observer import Observer
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part, Tally
from federation.threads import each

COSTLY_SECONDS = 2.0
"""A step that takes longer is announced."""
_MANY_BATCHES = 5

_Batch = TypeVar("_Batch", bound=Sized)
_Kept = TypeVar("_Kept", bound=Sized)
_Level = TypeVar("_Level", bound=Sized)


class Noise(Protocol):
    """In a private job, this opens every candidate's count in place of the hidden test."""

    def begin(self, size: int, candidates: int, by_item: list[int] | None) -> bool: ...

    def frequent(self, part: Part) -> tuple[Int64s, Part]: ...


class Levelwise(ABC, Generic[_Batch, _Kept, _Level]):
    """Finds the frequent patterns of two or more items.

    A kind of pattern says how its candidates are made, and how a batch of them is tested.
    """

    patterns: ClassVar[str] = "itemsets"
    """What messages call them."""

    tally: Tally
    observer: Observer
    threshold: int
    levels: list[_Level]
    """The frequent patterns so far, from single items up."""
    parts: list[Part]
    """This party's part of their counts, from pairs up."""
    noise: Noise | None = None
    pass_rate = 0.0
    """The share of the latest size's candidates that were frequent."""

    def run(self, max_size: int | None, max_itemsets: int) -> bool:
        """Search until no candidate is left. Returns whether `max_size` stopped it earlier."""
        while len(self.levels) != max_size:
            if not self.next_level(max_itemsets):
                return False
        return any(len(make()) for make in self._recipes())

    def next_level(self, max_itemsets: int) -> bool:
        """Returns whether any pattern of the next size is frequent."""
        size, recipes = len(self.levels) + 1, self._recipes()
        if not recipes:
            return False
        self._prepare(recipes)
        if self.noise is not None and not self.noise.begin(size, *self._survey(recipes)):
            return False
        found, candidates = [len(level) for level in self.levels], []

        def test(make: Callable[[], _Batch]) -> tuple[_Kept, Part]:
            batch = make()
            frequent, part = self._keep_frequent(batch)
            candidates.append(len(batch))
            found.append(len(frequent))
            check_itemset_limit(sum(found), max_itemsets, size, self.patterns)
            return frequent, part

        kept = []
        if len(recipes) >= _MANY_BATCHES:
            # The first batch is the best guide to the rest, on any machine and any link.
            began = time.monotonic()
            kept.append(test(recipes[0]))
            if (seconds := (time.monotonic() - began) * (len(recipes) - 1)) >= COSTLY_SECONDS:
                size_text = f"size {size}: about {candidates[0] * len(recipes):,} candidates"
                self.observer.progress(f"{size_text}, which may take {seconds:,.0f} s")
        rest = recipes[len(kept) :]
        kept += each(test, rest) if self._alone else [test(make) for make in rest]
        return self.add_level(kept, sum(candidates))

    def add_level(self, kept: list[tuple[_Kept, Part]], candidates: int) -> bool:
        """From what passed in each batch. Returns whether any did."""
        size, passed = len(self.levels) + 1, sum(len(frequent) for frequent, _ in kept)
        if candidates:
            self.observer.progress(f"size {size}: {passed:,} of {candidates:,} candidates frequent")
        if passed:
            self.levels.append(self._join([frequent for frequent, _ in kept]))
            self.parts.append(
                kept[0][1] if len(kept) == 1 else Part.join([part for _, part in kept])
            )
            self.pass_rate = passed / candidates
        return passed > 0

    def open_counts(self, name: Disclosure, records: int) -> list[Int64s]:
        """Last of all, so that an exact job that fails or is refused has opened none of them."""
        if not self.parts or self.noise is not None:
            return [part.opened for part in self.parts if part.opened is not None]
        if self._alone:
            return [self.tally.total(name, part, records) for part in self.parts]
        counts = self.tally.total(name, Part.join(self.parts), records)
        return np.split(counts, np.cumsum([len(part) for part in self.parts[:-1]], dtype=np.int64))

    @abstractmethod
    def _recipes(self) -> Sequence[Callable[[], _Batch]]:
        """What makes each batch of the next size's candidates, from public facts alone."""

    def _prepare(self, recipes: Sequence[Callable[[], _Batch]]) -> None:
        """Called before the first batch of a size is tested."""

    @abstractmethod
    def _keep_frequent(self, batch: _Batch) -> tuple[_Kept, Part]:
        """The candidates that pass, and this party's part of their counts."""

    @abstractmethod
    def _join(self, kept: list[_Kept]) -> _Level:
        """The next level, from what passed in each batch."""

    def _passing(self, name: Disclosure, part: Part) -> tuple[Int64s, Part]:
        if self.noise is not None:
            return self.noise.frequent(part)
        passed = self.tally.at_least(name, part, self.threshold)
        return passed, part.take(passed)

    def _survey(self, recipes: Sequence[Callable[[], _Batch]]) -> tuple[int, list[int] | None]:
        """The number of candidates and, if it is worth knowing, how many each item is in."""
        return sum(len(make()) for make in recipes), None

    @property
    def _alone(self) -> bool:
        """With no one to keep in step with, batches can be tested side by side."""
        return isinstance(self.tally, PlainTally)


def check_itemset_limit(
    itemsets: int, max_itemsets: int, size: int, patterns: str = "itemsets"
) -> None:
    if itemsets > max_itemsets:
        shorter = f"set max_size to {size - 1}, " if size > 1 else ""
        raise LimitError(
            f"more than {max_itemsets:,} {patterns} are frequent by size {size}; "
            f"raise min_support or min_count, {shorter}or raise max_itemsets"
        )
