"""Testing several sizes in one pass, which saves round trips.

A pass guesses which candidates are frequent, derives the larger ones from that guess, and tests all
at once. Guesses decide only what is tested when. A test that was not needed fails, and so says no
more than the failure of a subset does.
"""

import sys
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from federation.arrays import Int32Matrix, Int32s, Int64s, WordMatrix, offsets_of
from federation.counting.candidates import Batch, Recipe
from federation.counting.levelwise import check_itemset_limit
from federation.counting.search import Search, Tested
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part

_MOST_HOPES = 2**13
"""Past a moved border, a pass builds on so many untested candidates, unless most have passed."""
_MOST_BATCHES = 4
"""A size with more is left to the search, since a pass holds all its counts at once."""
_FEW = 2**12
"""So many tests take the fewest round trips."""
_HOPEFUL_RATE = 0.5
"""After a size of which this share passed, few tests ahead are made for nothing."""


@dataclass
class _Pass(Search):
    """Counts as the search does, but takes a guess for each test."""

    earlier: dict[int, Int32Matrix] | None = None
    """The guess. Without it, all are taken to pass."""
    most: int | None = None
    """It ends before a size that would take it past so many candidates."""
    hopes: int = _MOST_HOPES
    """Without `most`, it builds on no more candidates once it has asked for so many."""
    asked: list[tuple[Batch, Part]] = field(default_factory=list, init=False)

    @classmethod
    def ahead_of(cls, search: Search, **guess: Any) -> Self:
        own = search.counter, search.shared, search.tally, search.threshold
        ahead = cls(*own, apart=search.apart, **guess)
        ahead.tested, ahead.frontier = search.tested, search.frontier
        ahead.levels = [*search.levels]
        return ahead

    def verdicts(self) -> list[tuple[Batch, Part, Int64s]]:
        """Tests what was asked. Returns it with the positions that passed."""
        whole = Part.join([part for _, part in self.asked])
        passed = self.tally.at_least(Disclosure.FREQUENT_CANDIDATES, whole, self.threshold)
        starts = offsets_of(np.array([len(part) for _, part in self.asked]))
        each = zip(
            self.asked, np.split(passed, passed.searchsorted(starts[1:-1])), starts, strict=False
        )
        return [(batch, part, own - start) for (batch, part), own, start in each]

    @property
    def _prunes(self) -> bool:
        return self.shared is not None  # the committee counts from subsets

    @property
    def _count_asked(self) -> int:
        return sum(len(part) for _, part in self.asked)

    def _recipes(self) -> list[Recipe]:
        recipes = super()._recipes()
        if self.most is None:
            return recipes if len(recipes) <= _MOST_BATCHES and not self._outgrows_hopes() else []
        if len(recipes) != 1 or len(self.levels[-1]) > self.most:
            return []
        batch = recipes[0]()
        first = self.asked[0][0] if self.asked else batch
        # Sizes that grow fast are mostly built on hopes that fail.
        is_steady = len(batch) <= 2 * max(len(first), _FEW)
        return [lambda: batch] if is_steady and self._count_asked + len(batch) <= self.most else []

    def _outgrows_hopes(self) -> bool:
        """Whether the further hopes lead to a size that would cost far more than the result."""
        if self.frontier is None or min(self.hopes, self._count_asked) <= _MOST_HOPES:
            return False
        return len(self.frontier.extend(2 * self.hopes, 1)) > 1

    def _judge(self, batch: Batch, part: Part) -> tuple[Int64s, Part]:
        self.asked.append((batch, part))
        if self.earlier is None or len(batch) <= _FEW // 16:  # so few lead to few more
            hoped = np.arange(len(batch) * (self._count_asked <= (self.most or self.hopes)))
        elif (members := self.earlier.get(len(self.levels) + 1)) is None:
            hoped = np.zeros(0, np.int64)
        else:
            located = batch.locate(members)
            hoped = np.unique(located[located >= 0])
        return hoped, part.take(hoped)


def run_looking_ahead(search: Search, max_size: int | None, max_itemsets: int) -> bool:
    """As `search.run`, but sizes are tested together if they are small, or most should pass."""
    while len(search.levels) != max_size:
        if not _next_levels(search, max_size, max_itemsets):
            return False
    return search.run(max_size, max_itemsets)


def _next_levels(search: Search, max_size: int | None, max_itemsets: int) -> bool:
    is_settled = search.untested_fail or max(search.tested, default=0) > len(search.levels)
    most = search.tally.batch if search.pass_rate >= _HOPEFUL_RATE else _FEW
    ahead = _Pass.ahead_of(search, most=most)
    # Counting shared records for nothing would cost more than the wait.
    if search.shared is None and not is_settled:
        ahead.run(max_size, sys.maxsize)
    if not ahead.asked:
        return search.next_level(max_itemsets)
    for batch, part, passed in ahead.verdicts():
        kept = search.without_apart(batch.take(passed), part.take(passed))
        found = sum(map(len, search.levels)) + len(kept[0])
        check_itemset_limit(found, max_itemsets, len(search.levels) + 1)
        if not search.add_level([kept], len(batch)):
            return False
    return True


def settle_from(
    search: Search, earlier: dict[int, Int32Matrix], max_size: int | None, max_itemsets: int
) -> None:
    """Incremental mining (Thomas et al., 1997), which leaves its verdicts with `search`.

    The first pass tests the `earlier` itemsets, by size, and their negative border. Later ones
    take all that the moved border leads to.
    """
    ahead, where = _Pass.ahead_of(search, earlier=earlier), "the earlier itemsets and their border"
    while True:
        ahead.run(max_size, sys.maxsize)
        if not ahead.asked:
            return
        verdicts = ahead.verdicts()
        for verdict in verdicts:
            _note(search.tested, *verdict)
        passed, tested = (sum(len(verdict[at]) for verdict in verdicts) for at in (2, 1))
        search.observer.progress(f"{where}: {passed:,} of {tested:,} candidates frequent")
        if (found := sum(len(own.passed) for own in search.tested.values())) > max_itemsets:
            return  # the search says at what size to stop
        is_hopeful = search.shared is None and passed >= _HOPEFUL_RATE * tested
        hopes = max(_MOST_HOPES, found * is_hopeful)
        ahead, where = _Pass.ahead_of(search, hopes=hopes), "past that border"


def renumbered(levels: list[WordMatrix], numbers: Int32s) -> dict[int, Int32Matrix]:
    """By size, with item i as `numbers[i]`, and without the itemsets in which that is −1."""
    rows = (np.sort(numbers[level]) for level in levels)
    return {own.shape[1]: own[(np.diff(own, prepend=-1) > 0).all(axis=1)] for own in rows}


def _note(tested: dict[int, Tested], batch: Batch, part: Part, passed: Int64s) -> None:
    size = batch.smaller.shape[1] + 1
    if size == 2:  # every pair is a candidate, and they are too many to list
        batch, part, passed = batch.take(passed), part.take(passed), np.arange(len(passed))
    members = batch.members
    if (before := tested.get(size)) is not None:
        members, part = np.concatenate([before.members, members]), Part.join([before.part, part])
        passed = np.append(before.passed, passed + len(before.members))
    tested[size] = Tested(members, part, passed, rest_fail=size == 2)
