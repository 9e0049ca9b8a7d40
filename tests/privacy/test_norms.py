"""One record moves no step by more than the norm that its noise is made for."""

import itertools
from random import Random

import numpy as np
import polars as pl
import pytest

from federation import threads
from federation.data.row_selection import count_held
from federation.job.spec import Job
from federation.privacy import dummies
from federation.privacy.caps import cut, name_units
from federation.privacy.dummies import Dummies
from federation.privacy.norms import Norms, most_held
from federation.secure.committee import keyed_records
from federation.tally.disclosures import Disclosure
from fedmine import Source
from site_node.reading.read import read_site
from tests.privacy.replay import trace

ITEMS = [f"i{number:02}" for number in range(14)]
COST = Job(epsilon=3).cost
OPTIONS = [
    {},
    {"max_size": None},
    {"within": "i00"},
    {"items": ITEMS[:9]},
    {"taxonomy": {item: f"group {at % 3}" for at, item in enumerate(ITEMS)}},
    {"top_k": 6, "min_size": 2},
]


def crowd(random, holders):
    """400 records of up to four items, so that the caps are low and a long record is far over."""
    sites = {site: {} for site in "abc"}
    for number in range(400):
        own = random.sample("abc", random.randint(*holders))
        for item in sorted({"i00" if number % 2 else "i01", *random.sample(ITEMS, 3)}):
            sites[random.choice(own)].setdefault(f"k{number:03}", []).append(item)
    return sites


def strangers(random, holders):
    """Fragments of one more record: short, at the caps, and far too long."""
    for length in (1, 2, 3, 4, 5, len(ITEMS)):
        own = random.sample("abc", random.randint(*holders))
        yield {site: sorted({"i00", *random.sample(ITEMS, length - 1)}) for site in own}


def with_one_more(sites, fragments):
    return {
        site: own | ({"z": fragments[site]} if site in fragments else {})
        for site, own in sites.items()
    }


def check(first, second):
    """Returns the names of the steps that the record moved."""
    changes = first.changes_to(second)
    for step, squared in changes:
        assert squared <= step.squared_norm, step.name
    return {step.name for step, squared in changes if squared}


ALL_SUMS = {
    Disclosure.NOISY_RECORDS,
    Disclosure.NOISY_LENGTHS,
    Disclosure.NOISY_ITEMS,
    Disclosure.NOISY_COUNTS,
    Disclosure.NOISY_WEIGHTS,
}


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
@pytest.mark.parametrize("keyed", [False, True])
def test_itemsets(seed, keyed, monkeypatch):
    monkeypatch.setattr(keyed_records, "prefers_groups", lambda *_: seed % 2 == 0)
    random, holders, moved = Random(seed), (1, 3 if keyed else 1), set()
    sites, options = crowd(random, holders), OPTIONS[seed] | {"epsilon": 3000, "min_count": 2}

    def run(fragments, like=None):
        data = with_one_more(sites, fragments)
        return trace(
            data if keyed else {site: list(own.values()) for site, own in data.items()},
            like,
            **options,
        )

    without = run({})
    for fragments in strangers(random, holders):
        whole = run(fragments, without)
        moved |= check(without, whole)
        if len(fragments) > 1 and seed < 3:  # a site has the record, and asks about the others
            check(run(dict([fragments.popitem()]), without), whole)
    assert moved == ALL_SUMS


@pytest.mark.parametrize(
    "more", [{}, {"contiguous": True}, {"min_gap": 2, "max_gap": 2, "within": "i00"}]
)
def test_sequences(more):
    random = Random(len(more))

    def history(key, length):
        return [(key, random.choice(ITEMS[:4]), random.randrange(length)) for _ in range(length)]

    def run(lines, like=None):
        frames = {
            site: pl.DataFrame(own, ["k", "i", "t"], orient="row") for site, own in lines.items()
        }
        sites = {site: Source(own, key="k", item="i", time="t") for site, own in frames.items()}
        return trace(sites, like, kind="sequences", epsilon=3000, min_count=2, **more)

    lines = {site: [one for n in range(100) for one in history(f"k{n:03}", 4)] for site in "abc"}
    without, moved = run(lines), set()
    for length in (1, 4, 5, 40):
        same = history("z", length)  # the same at every site is the worst case
        moved |= check(without, run({site: own + same for site, own in lines.items()}, without))
    assert moved == ALL_SUMS - {Disclosure.NOISY_WEIGHTS}


@pytest.mark.parametrize("length", [1, 2, 3, 7, 64, 65, 1000])
def test_names(length):
    records = read_site([[f"i{number}" for number in range(length)]]).records
    units = name_units(records, np.ones(length, np.bool_), 64)
    assert np.square(units).sum() <= Norms(COST, 1, False).names(0.1).squared_norm
    assert units.any() == (length <= 64)


@pytest.mark.parametrize("sites", ["ab", "abc", "abcd"])
def test_key_sizes(sites, monkeypatch):
    """Whatever a record does to the groups' sizes, the others' parts can undo with norm 1."""
    padding = Dummies(sites, Norms(Job(epsilon=1000).cost, len(sites), True).key_sizes())
    groups = [
        {*group} for size in range(len(sites)) for group in itertools.combinations(sites, size + 1)
    ]

    def dummies_of(site, raised=None):
        noise = lambda variance, count: (np.arange(count) == raised).astype(np.int64)  # noqa: E731
        monkeypatch.setattr(dummies, "discrete_gaussian", noise)
        return set(padding.of(site)[0])

    def sizes(keys):
        holders = [
            {site for site in sites if key in keys[site]} for key in set().union(*keys.values())
        ]
        return np.array([holders.count(group) for group in groups])

    usual = {site: dummies_of(site) for site in sites}
    moves = [
        sizes(usual | {site: dummies_of(site, part)}) - sizes(usual)
        for site in sites[1:]
        for part in range(2 ** (len(sites) - 1))
    ]
    for group in groups:
        # Site a knows its own keys. The record is at the others of the group, or at none of them.
        change = np.array([(one == group) - (one == group & {"a"}) for one in groups])
        parts = np.linalg.lstsq(np.transpose(moves), change)[0]
        assert np.allclose(parts @ moves, change)
        assert parts @ parts <= padding.step.squared_norm + 1e-9


@pytest.mark.parametrize("seed", range(30))
def test_no_capped_record_holds_more_candidates_than_is_reckoned(seed):
    random = Random(seed)
    cap, size = random.randint(3, 6), random.randint(2, 3)
    every = list(itertools.combinations(range(8), size))
    candidates = [{*one} for one in random.sample(every, random.randint(1, 25))]
    by_item = [sum(item in one for one in candidates) for item in range(8)]
    held = (
        sum(one <= {*record} for one in candidates)
        for record in itertools.combinations(range(8), cap)
    )
    assert max(held) <= most_held(cap, size, len(candidates), by_item)


def test_a_cut_keeps_each_item_of_a_long_record_alike_and_a_short_record_whole():
    records = read_site([ITEMS[:10], ITEMS[:3]] * 4000).records
    wanted = np.arange(10) != 9
    kept = cut(records, wanted, 3)
    assert (np.diff(kept.offsets) == 3).all()
    counts = np.bincount(kept.items, minlength=10) - 4000 * (np.arange(10) < 3)
    assert np.allclose(counts, wanted * 4000 / 3, rtol=0.1)
    assert np.diff(cut(records, wanted, 3, blanked=True).offsets).tolist() == [0, 3] * 4000


def test_threads_change_neither_the_lengths_nor_the_units(monkeypatch):
    lists = [ITEMS[at % 7 : at % 11] for at in range(200)]
    records, wanted = read_site(lists).records, np.arange(10) % 3 > 0
    whole = name_units(records, wanted, 4)
    monkeypatch.setattr(threads, "PIECE_STEPS", 1)
    assert (name_units(records, wanted, 4) == whole).all()
    rows = np.split(records.items, records.offsets[1:-1])
    assert count_held(records, wanted).tolist() == [wanted[row].sum() for row in rows]
