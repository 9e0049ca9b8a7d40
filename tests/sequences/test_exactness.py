import random
from collections import Counter
from fractions import Fraction

import polars as pl
import pytest

import fedmine
from federation import threads
from federation.counting.plain_tally import PlainTally
from federation.kinds.sequences import counter, extend
from federation.secure.tally import SecureTally
from tests.sequences import oracle
from tests.sequences.support import DATA, PEI, counts_of, key, sides_of, source

public_data = pytest.mark.skipif(not DATA.exists(), reason="needs the public data")


def random_case(seed):
    rng = random.Random(seed)
    widest, items = rng.choice([1, 1, 2, 3]), "abcdefg"[: rng.randint(3, 7)]
    records = [
        {
            time: {*rng.choices(items, range(1, len(items) + 1), k=rng.randint(1, widest))}
            for time in rng.sample(range(-3, 9), rng.randint(1, 8 - widest))
        }
        for _ in range(rng.randint(3, 14))
    ]
    options = {
        "min_count": rng.randint(2, 4),
        "max_size": rng.choice([1, 2, 3, 4, None, None, None]),
        "max_gap": rng.choice([None, None, None, 0, 2, 4]),
        "contiguous": rng.random() < 0.25,
    }
    if rng.random() < 0.4:
        options["min_gap"] = min(
            gap for gap in (rng.choice([1, 2, 2, 3]), options["max_gap"]) if gap is not None
        )
    return records, options


@pytest.fixture
def cramped(monkeypatch):
    """Tiny batches and threads' shares, and room for the ends of few sizes."""
    monkeypatch.setattr(counter, "KEPT_ENDS", 40)
    monkeypatch.setattr(counter, "PASSING_ENDS", 25)
    monkeypatch.setattr(threads, "PIECE_STEPS", 32)
    monkeypatch.setattr(PlainTally, "batch", 20)
    monkeypatch.setattr(SecureTally, "batch", 60)


@pytest.mark.parametrize("seed", range(60))
def test_sequences_closed_ones_and_rules_equal_the_oracle(seed):
    records, options = random_case(seed)
    expected, longest = oracle.sequences(records, **options), [1, 2, None][seed % 3]
    result = fedmine.mine(source(records), kind="sequences", max_consequent=longest, **options)
    assert counts_of(result.sequences) == expected
    assert counts_of(result.closed()) == oracle.closed(expected, result.job.limits_gaps)
    assert counts_of(result.maximal()) == oracle.maximal(expected, result.job.limits_gaps)
    rules = {
        (key(left), key(right)): (count, confidence, lift)
        for left, right, count, _, confidence, lift in result.sequence_rules.rows()
    }
    assert len(rules) == len(result.sequence_rules)
    assert rules == oracle.rules(expected, len(records), Fraction(1, 2), longest)
    assert result.sequence_rules["lift"].is_sorted(descending=True)
    assert sides_of(result.top(None)) == [
        rule for rule in rules if not oracle.is_redundant(*rule, expected, result.job.limits_gaps)
    ]


@pytest.mark.parametrize("seed", range(100, 130))
def test_little_memory_changes_nothing(seed, cramped, monkeypatch):
    monkeypatch.setattr(extend, "DENSE", 8 * (seed % 2))
    records, options = random_case(seed)
    result = fedmine.mine(source(records), kind="sequences", **options)
    assert counts_of(result.sequences) == oracle.sequences(records, **options)


@pytest.mark.parametrize("seed", range(200, 216))
def test_federated_equals_pooled_equals_the_oracle(seed, request):
    if seed % 4 == 0:
        request.getfixturevalue("cramped")
    records, options = random_case(seed)
    count = 2 + seed % 2
    sites = {f"s{site}": source(records[site::count]) for site in range(count)}
    federated = fedmine.simulate(sites, kind="sequences", **options)
    pooled = fedmine.mine(source(records), kind="sequences", **options)
    assert counts_of(federated.sequences) == oracle.sequences(records, **options)
    assert federated.sequences.equals(pooled.sequences)
    assert federated.sequence_rules.equals(pooled.sequence_rules)
    assert federated.stopped_at_max_size == pooled.stopped_at_max_size


def test_the_example_of_pei_et_al():
    options = {"kind": "sequences", "min_count": 2, "max_size": None}
    for result in (
        fedmine.mine(PEI, **options),
        fedmine.simulate({"a": PEI[:1], "b": PEI[1:3], "c": PEI[3:]}, **options),
    ):
        counts = counts_of(result.sequences)
        assert Counter(map(oracle.size, counts)) == {1: 6, 2: 22, 3: 21, 4: 4}
        assert counts[key(["ab", "d", "c"])] == 2


@pytest.mark.parametrize("limit", [{"max_gap": 1}, {"contiguous": True}])
def test_a_frequent_sequence_may_have_a_rare_subsequence_when_gaps_are_limited(limit):
    result = fedmine.mine([[["a"], ["b"], ["c"]]] * 2, kind="sequences", min_count=2, **limit)
    assert set(counts_of(result.sequences)) == set(map(key, ["a", "b", "c", "ab", "bc", "abc"]))


def test_a_later_match_may_be_the_one_that_goes_on():
    record = {0: {"a"}, 1: {"b"}, 10: {"a"}, 11: {"b"}, 12: {"c"}}
    result = fedmine.mine(source([record]), kind="sequences", min_count=1, max_gap=1)
    assert key("abc") in counts_of(result.sequences)


@pytest.mark.parametrize("dense", [0, 8])
def test_min_gap_passes_over_what_comes_too_soon(dense, monkeypatch):
    monkeypatch.setattr(extend, "DENSE", dense)
    record = {0: {"a"}, 1: {"b"}, 2: {"c"}, 3: {"b"}, 5: {"c"}}
    found = fedmine.mine(source([record]), kind="sequences", min_count=1, min_gap=2).sequences
    assert set(counts_of(found)) == set(
        map(key, ["a", "b", "c", "ab", "ac", "bb", "bc", "cc", "abc", "acc", "bbc"])
    )


def test_a_gap_may_span_all_steps():
    records = [{-(2**63): {"a"}, 2**63 - 2: {"b"}, 2**63 - 1: {"c"}}]
    for limit, pairs in ({"min_gap": 2}, ["ab", "ac"]), ({"max_gap": 2}, ["bc"]):
        found = fedmine.mine(source(records), kind="sequences", min_count=1, **limit).sequences
        assert set(counts_of(found)) == set(map(key, ["a", "b", "c", *pairs]))


def test_a_private_job_keeps_both_gaps():
    records = [{0: {"a"}, 1: {"b"}, 3: {"c"}, 6: {"d"}}] * 300
    options = {"min_count": 100, "min_gap": 2, "max_gap": 3, "max_size": 3}
    sites = {name: source(records) for name in ("x", "y", "z")}
    result = fedmine.simulate(sites, kind="sequences", epsilon=1000, **options)
    assert set(counts_of(result.sequences)) == set(oracle.sequences(records, **options))
    assert set(counts_of(result.maximal())) == {key("acd"), key("bcd")}


def test_a_rare_item_parts_contiguous_ones():
    records = [[["a"], ["x"], ["b"]], [["a"], ["b"]]]
    result = fedmine.mine(records, kind="sequences", min_count=2, contiguous=True)
    assert counts_of(result.sequences) == {key("a"): 2, key("b"): 2}


@public_data
@pytest.mark.parametrize(("count", "found"), [(365, 173), (146, 9718), (73, 110_417)])
def test_sign(count, found):
    options = {"kind": "sequences", "min_count": count, "max_size": None}
    pooled = fedmine.mine(DATA / "sign.spmf", **options).sequences
    assert len(pooled) == found
    federated = fedmine.simulate(DATA / "sign.spmf", split="horizontal", **options)
    assert federated.sequences.equals(pooled)


@public_data
@pytest.mark.parametrize(("days", "size"), [(None, 2), (365, 3)])
def test_patient_histories(days, size):
    path = DATA / "synthea" / "conditions.csv"
    lines = pl.read_csv(path).select(
        "PATIENT", pl.col("START").str.to_date().cast(int), "DESCRIPTION"
    )
    records = {}
    for patient, day, condition in lines.rows():
        records.setdefault(patient, {}).setdefault(day, set()).add(condition.strip())
    result = fedmine.simulate(
        fedmine.Source(path, key="PATIENT", item="DESCRIPTION", time="START"),
        split="horizontal",
        kind="sequences",
        min_count=10,
        max_size=size,
        max_gap=days and f"{days}d",
    )
    assert counts_of(result.sequences) == oracle.sequences(records.values(), 10, size, days)
