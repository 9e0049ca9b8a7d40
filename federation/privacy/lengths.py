"""A noisy histogram of the records' lengths, and the caps that follow from it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from federation.arrays import Floats, Int64s
from federation.privacy.norms import LONGEST

TOPS = np.array([*range(1, 25), *np.geomspace(27, LONGEST, 34).round()], np.int64)
"""The longest record in each bucket. The last has all longer ones too."""
_TYPICAL = (np.append(0, TOPS[:-1]) + 1 + TOPS) / 2
_SURE = 4.0
"""Deviations. Noise alone gets some bucket this far in one histogram of a few hundred."""
_FIRM = 5.0
"""The same for buckets far past the others, since a false one there would ruin a cap."""
_FALL = 0.5


def buckets_up_to(longest: int) -> Int64s:
    """The bucket of each length, and −1 for an empty record."""
    return np.append(-1, TOPS[:-1].searchsorted(np.arange(1, longest + 1)))


def histogram(lengths: Int64s) -> Int64s:
    by_length = np.bincount(lengths, minlength=1)
    counts = np.bincount(buckets_up_to(len(by_length) - 1)[1:], by_length[1:], len(TOPS))
    return counts.astype(np.int64)


@dataclass(frozen=True)
class Lengths:
    records: Floats
    """In each bucket. Some bucket has any."""
    at_most: Floats
    """The same, with as long a tail as the noise may hide."""
    strays: int = 0
    """Records in far buckets that were left out, as noise may have made them."""

    @classmethod
    def from_noisy(cls, noisy: Int64s, deviation: float, *, wary: bool = False) -> Self:
        """Keeps the buckets that stand out, alone or in runs of 2, 4, 8 or 16.

        Be `wary` of far ones if counts are to be scaled by them.
        """
        records, unsure = np.zeros(len(TOPS)), noisy.astype(np.float64)
        is_open = np.ones(len(TOPS), np.bool_)
        shape = unsure.clip(0) / _TYPICAL**2  # a thin tail falls off, so nearer buckets get more
        for width in (1, 2, 4, 8, 16):
            run = np.arange(len(TOPS)) // width
            count, total, whole = (
                np.bincount(run, own * is_open)[run] for own in (1, unsure, shape)
            )
            is_sure = is_open & (total >= _SURE * deviation * np.sqrt(count))
            records[is_sure] = (total * shape)[is_sure] / whole[is_sure]
            is_open &= ~is_sure
        strays = 0
        for last, further in pairwise(np.flatnonzero(~is_open)) if wary else ():
            if TOPS[further] > 2 * TOPS[last] and not _stands_firm(unsure[last + 1 :], deviation):
                strays, records[further:] = round(records[further:].sum()), 0
                break
        if not records.any():
            records[np.argmax(noisy[:16])] = 1
        # Past the last sure bucket the noisy figures count, but only as far as a tail falls off.
        last = np.flatnonzero(records)[-1]
        tail, at_most = slice(last + 1, None), records.copy()
        falling = min(_SURE * deviation, records[last]) * _FALL ** np.arange(len(TOPS[tail]))
        falling *= falling >= deviation / 8
        records[tail] = unsure[tail].clip(0, falling)
        at_most[tail] = (unsure[tail] + 1.5 * deviation).clip(0, falling)
        return cls(records, at_most, strays)

    @property
    def longest(self) -> int:
        return int(TOPS[np.flatnonzero(self.at_most)[-1]])

    @property
    def name_weight(self) -> float:
        """1/√n, on average over the items in records."""
        return float(self.records @ np.sqrt(_TYPICAL) / (self.records @ _TYPICAL))

    def kept(self, caps: Int64s, size: int, *, blanked: bool = False) -> Floats:
        """For each cap, the share of all records' sets of `size` items that outlive it.

        A longer record keeps that many items, or none if it is `blanked`.
        """
        if not (whole := self.records @ _sets_in(_TYPICAL, size)):
            return np.ones(len(caps))
        left = np.minimum(_TYPICAL, caps[:, None])
        left = np.where(blanked & (caps[:, None] < TOPS), 0, left)
        kept: Floats = _sets_in(left, size) @ self.records / whole
        return kept

    def unseen(self, caps: Int64s, size: int, *, blanked: bool = False) -> Floats:
        """For each cap, the share by which a count may still be too low after `kept`."""
        least = replace(self, records=self.at_most).kept(caps, size, blanked=blanked)
        more: Floats = self.kept(caps, size, blanked=blanked) / least.clip(1e-3) - 1
        return more.clip(0, 1)

    def cap_keeping(self, share: float) -> int:
        return int(TOPS[np.argmax(self.kept(TOPS, 1) >= share)])


def _stands_firm(noisy: Floats, deviation: float) -> bool:
    """Whether any run of these buckets does, wherever it starts and ends."""
    sums, (start, stop) = np.append(0, noisy.cumsum()), np.triu_indices(len(noisy) + 1, 1)
    return bool((sums[stop] - sums[start] >= _FIRM * deviation * np.sqrt(stop - start)).any())


def _sets_in(lengths: Floats, size: int) -> Floats:
    sets: Floats = np.prod([(lengths - at).clip(0) / (at + 1) for at in range(size)], axis=0)
    return sets
