"""Each step of a private job: how far one record can move it, and what it may cost.

A record counts with its fragments at all sites. The norms also hold for a site that has one of
those fragments, and asks whether the other sites have theirs.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

from federation.counting.weights import WEIGHT_BITS
from federation.privacy.accounting import Cost
from federation.tally.disclosures import Disclosure

NAME_UNITS = 2**10
"""For offering names, a fragment of n items gives each this many units over √n."""
LONGEST = 2048
"""No cap is higher."""

KEY_SIZES, RECORDS, FRAGMENT_LENGTHS, ROUGH_COUNTS, RECORD_LENGTHS = 0.02, 0.01, 0.015, 0.05, 0.025
WEIGHTS, GROUP_SIZES, GROUPS, STRATA = 0.03, 0.01, 0.3, 0.15
NAMES = 0.02, 0.35
"""Shares of a job's ρ. Names take what they need within these bounds, and counts the rest."""


@dataclass(frozen=True)
class Step:
    name: Disclosure
    squared_norm: float
    """Of the most that one record changes in the step's vector."""
    cost: Cost

    @property
    def variance(self) -> float:
        return self.squared_norm / (2 * self.cost.rho)


@dataclass(frozen=True)
class Norms:
    """`whole` is the job's cost. A record has up to `fragments`: one for each site with keys."""

    whole: Cost
    fragments: int
    joined: bool
    """If not, each fragment counts as a record of its own."""

    def key_sizes(self) -> Step:
        """The sizes of the sites' key sets and of their overlaps; see `dummies`."""
        return self._step(Disclosure.PADDED_KEYS, 1, KEY_SIZES, fails=True)

    def records(self) -> Step:
        return self._step(Disclosure.NOISY_RECORDS, self._copies**2, RECORDS)

    def fragment_lengths(self) -> Step:
        """A histogram. All of a record's fragments may be in one bucket."""
        return self._step(Disclosure.NOISY_LENGTHS, self.fragments**2, FRAGMENT_LENGTHS)

    def names(self, share: float) -> Step:
        """Each site's own sums, side by side. A fragment's units have the norm `NAME_UNITS`."""
        return self._step(
            Disclosure.OFFERED_NAMES, self.fragments * NAME_UNITS**2, share, fails=True
        )

    def rough_counts(self, cap: int, items: int) -> Step:
        """Of items, in fragments cut to `cap`, and then the overlong fragments' weight in all.

        Its δ is for the margins of gather lists.
        """
        overlong = self.fragments * self.overlong_weight(cap, items)
        squared = self._rough_items(cap, items) + overlong**2
        return self._step(Disclosure.NOISY_ITEMS, squared, ROUGH_COUNTS, fails=self.joined)

    def overlong_weight(self, cap: int, items: int) -> int:
        """What an overlong fragment adds to its sum: as near as can be to a fifth of the step."""
        return max(1, round(math.sqrt(self._rough_items(cap, items)) / 2 / self.fragments))

    def record_lengths(self) -> Step:
        """A histogram. Other sites' fragments can move a record from one bucket to another."""
        return self._step(
            Disclosure.NOISY_LENGTHS, 2 if self.joined else self._copies**2, RECORD_LENGTHS
        )

    def counts(self, size: int, most_held: int, share: float) -> Step:
        """Of candidates of one size, of which a capped record holds at most `most_held`."""
        name = Disclosure.NOISY_ITEMS if size == 1 else Disclosure.NOISY_COUNTS
        return self._step(name, self._copies**2 * most_held, share)

    def group_sizes(self) -> Step:
        return self.group_counts(1, GROUP_SIZES)

    def group_counts(self, most_held: int, share: float) -> Step:
        """A record is in one group and stratum. Other sites' fragments can move it to another."""
        return self._step(Disclosure.NOISY_GROUPS, most_held * (2 if self.joined else 1), share)

    def weights(self) -> Step:
        """A record of n items gives 1/n, rounded up, to fewer than n²/2 pairs.

        Other sites' fragments can also take away what one fragment alone would give.
        """
        one_record = (2**WEIGHT_BITS + LONGEST) ** 2 / 2
        return self._step(Disclosure.NOISY_WEIGHTS, one_record * (2 if self.joined else 1), WEIGHTS)

    def _rough_items(self, cap: int, items: int) -> int:
        return self._copies**2 * min(self.fragments * cap if self.joined else cap, items)

    @property
    def _copies(self) -> int:
        return 1 if self.joined else self.fragments

    def _step(self, name: Disclosure, squared: float, share: float, *, fails: bool = False) -> Step:
        """Three steps can fail, each with a third of δ."""
        return Step(name, squared, Cost(share * self.whole.rho, fails * self.whole.delta / 3))


def most_held(cap: int, size: int, candidates: int, by_item: list[int] | None = None) -> int:
    """The most candidates in a record of `cap` items. `by_item` says how many each item is in."""
    most = min(math.comb(cap, size), candidates)
    if by_item is None or not most:
        return most
    each = math.comb(cap - 1, size - 1)
    return min(most, sum(min(count, each) for count in sorted(by_item)[-cap:]) // size)


def deviations_for(chance: float) -> float:
    """How many a Gaussian passes with this chance. A discrete one may be a unit further out."""
    return -NormalDist().inv_cdf(min(chance, 0.5))
