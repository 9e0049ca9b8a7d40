"""Joining records into persons, from nothing but which of their match keys are equal.

The result does not depend on the order of records or on the tags' values, so one owner who has all
the files finds the same persons as a coordinator does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from federation.arrays import Int32Matrix, Int32s, Int64s, UInt64s, WordMatrix
from federation.errors import JobError
from federation.linkage.match_keys import NUMBER, MatchKey

_DOUBT_OF_ONE_KEY, _DOUBT_IN_ALL = 0.2, 0.003
"""The share of a key's links, and of all links, that chance may be expected to have made."""
_LEAST_TO_JUDGE = 10


@dataclass(frozen=True)
class Tagged:
    """One site's records."""

    tags: WordMatrix
    """A row for each match key: each record's tag, or 0 if it has none that is unique here."""
    doubles: Int64s
    """For each match key, how many of its values exactly two records here have."""


def join_persons(sites: Sequence[Tagged], keys: Sequence[MatchKey]) -> Int32s:
    """The person of each site's records in turn, as the first of that person's records."""
    site_of = np.arange(len(sites), dtype=np.uint64).repeat([one.tags.shape[1] for one in sites])
    person = np.arange(len(site_of), dtype=np.int32)
    held_at = (1 << site_of).astype(np.uint64, copy=False)
    # Two strangers at two sites agree on a key at most as often as two records within a site do.
    within = sum(np.square(np.count_nonzero(one.tags, axis=1), dtype=float) / 2 for one in sites)
    doubles, most = sum(one.doubles for one in sites), [key.most_chance for key in keys]
    seen, feared = (
        np.minimum(np.add(doubles, unseen) / np.maximum(within, 1), most)
        for unseen in (0, [key.unseen_pairs for key in keys])
    )
    numbers = _tags(sites, keys.index(NUMBER)) if NUMBER in keys else np.zeros_like(held_at)
    links = false_links = 0.0
    for at in np.argsort(feared, kind="stable"):
        tags = _tags(sites, at)
        everywhere = np.bitwise_or.reduce(1 << site_of[tags != 0])
        records = np.flatnonzero((tags != 0) & (held_at[person] & everywhere != everywhere))
        pairs = _equal_pairs(tags, records)
        if keys[at] == NUMBER:
            _check_numbers(sites, at, pairs)
        elif keys[at].most_chance:  # short of full agreement, two numbers mean two people
            one, other = numbers[pairs]
            pairs = pairs[:, (one == other) | (one == 0) | (other == 0)]
        ends = np.sort(person[pairs], axis=0)
        ends = ends[:, held_at[ends[0]] & held_at[ends[1]] == 0]
        if not (found := len(np.unique(ends[0].astype(np.int64) << 32 | ends[1]))):
            continue
        possible = _possible_links(held_at[np.unique(person[records])])
        in_all = false_links + seen[at] * possible
        is_weak = feared[at] * possible > _DOUBT_OF_ONE_KEY * found
        if is_weak or in_all > _DOUBT_IN_ALL * (links + found):
            continue
        links, false_links = links + found, in_all
        person = _merged(ends, held_at)[person]
    return person


def _tags(sites: Sequence[Tagged], key: int) -> UInt64s:
    return np.concatenate([one.tags[key] for one in sites])


def _check_numbers(sites: Sequence[Tagged], number: int, pairs: Int64s) -> None:
    """A site's own patient numbers would link strangers, and look like a perfect match."""
    compared, agreed = np.zeros((2, pairs.shape[1]), np.bool_)
    for key in {*range(len(sites[0].doubles))} - {number}:
        one, other = _tags(sites, key)[pairs]
        compared |= (one != 0) & (other != 0)
        agreed |= (one != 0) & (one == other)
    if compared.sum() >= _LEAST_TO_JUDGE and 2 * agreed.sum() < compared.sum():
        raise JobError(
            "most records with the same number agree on nothing else; give the role number only "
            "to a number that means the same person at every site"
        )


def _equal_pairs(tags: UInt64s, records: Int64s) -> Int64s:
    """All pairs of these records that have one tag, as two rows."""
    records = records[np.argsort(tags[records])]
    ordered, pairs, apart = tags[records], [np.zeros((2, 0), np.int64)], 1
    while (equal := ordered[apart:] == ordered[:-apart]).any():
        pairs.append(np.stack([records[:-apart][equal], records[apart:][equal]]))
        apart += 1
    return np.concatenate(pairs, axis=1)


def _possible_links(held_at: UInt64s) -> float:
    """The pairs of these persons that no site has both of."""
    sets, counts = np.unique(held_at, return_counts=True)
    apart = (counts[sets & one == 0].sum() for one in sets)
    return float(counts @ np.fromiter(apart, np.float64)) / 2


def _merged(ends: Int32Matrix, held_at: UInt64s) -> Int32s:
    """Each person's new number. Links that give a person two records at a site are dropped."""
    persons, places = np.unique(ends, return_inverse=True)
    links = sparse.coo_array(
        (np.ones(ends.shape[1], np.bool_), places.reshape(ends.shape)), shape=(len(persons),) * 2
    )
    count, whole = csgraph.connected_components(links, directed=False)
    together, first = np.zeros(count, np.uint64), np.full(count, len(held_at), np.int32)
    np.bitwise_or.at(together, whole, held_at[persons])
    np.minimum.at(first, whole, persons)
    fits = np.bincount(whole, np.bitwise_count(held_at[persons])) == np.bitwise_count(together)
    renumbered = np.arange(len(held_at), dtype=np.int32)
    renumbered[persons[fits[whole]]] = first[whole[fits[whole]]]
    held_at[first[fits]] = together[fits]
    return renumbered
