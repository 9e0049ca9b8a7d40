"""`top_k` and `min_size` against brute force, and what the search for the threshold opens."""

from random import Random

import numpy as np
import polars as pl
import pytest

import fedmine
from federation.errors import FedmineError
from federation.steps import top_k
from federation.tally.disclosures import Disclosure
from fedmine.data_warning import DataWarning
from tests import oracle
from tests.federated.splits import SPLITS, deal, draw_records
from tests.federated.world import watch_job
from tests.private_results.cases import baskets, histories, planted
from tests.sequences import oracle as sequence_oracle
from tests.sequences.support import counts_of, source
from tests.sequences.test_exactness import random_case

SHOP = [["milk", "bread"]] * 40 + [["milk", "tea"]] * 25 + [["jam"]] * 20 + [["salt", "jam"]] * 14


def commonest(counts, k, min_size=1, size=len):
    counts = {pattern: count for pattern, count in counts.items() if size(pattern) >= min_size}
    last = min(sorted(counts.values(), reverse=True)[:k], default=0)
    return {pattern: count for pattern, count in counts.items() if count >= last}


@pytest.mark.parametrize("seed", range(36))
def test_any_split_gives_the_commonest_itemsets_with_their_ties(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(top_k, "_SPARE", random.choice([0, 2**12]))
    monkeypatch.setattr(top_k, "_TESTS_AT_ONCE", random.choice([1, 2**19]))
    records = [record for record in draw_records(random) for _ in range(random.randint(1, 4))]
    k, least, size = random.choice([1, 3, 10, 40]), random.randint(1, 3), random.choice([3, None])
    options = {"top_k": k, "min_size": least, "max_size": size, "min_count": random.choice([1, 4])}
    expected = commonest(oracle.itemsets(records, options["min_count"], size), k, least)
    sites = deal(random, records, SPLITS[seed % 3], random.randint(2, 4))
    for result in (fedmine.mine(records, **options), fedmine.simulate(sites, **options)):
        assert oracle.itemsets_of(result.itemsets) == expected
        rules = oracle.rules(records, result.min_count, size)
        large = {sides: row for sides, row in rules.items() if sum(map(len, sides)) >= least}
        assert oracle.rules_of(result.rules) == large
        assert oracle.weights_of(result.mind_map) == oracle.weights(records, result.min_count)


@pytest.mark.parametrize("seed", range(16))
def test_the_commonest_sequences(seed, monkeypatch):
    monkeypatch.setattr(top_k, "_SPARE", seed % 2 * 2**12)
    records, options = random_case(seed)
    k, least = Random(seed).choice([1, 5, 20]), min(1 + seed % 3, options["max_size"] or 3)
    counts = sequence_oracle.sequences(records, **options)
    options |= {"kind": "sequences", "top_k": k, "min_size": least}
    sites = {"a": source(records[:2]), "b": source(records[2:])}
    for result in (fedmine.mine(source(records), **options), fedmine.simulate(sites, **options)):
        assert counts_of(result.sequences) == commonest(counts, k, least, sequence_oracle.size)
        assert counts_of(result.closed()).items() <= counts_of(result.sequences).items()


@pytest.mark.parametrize("split", SPLITS)
def test_an_item_with_its_category_takes_no_place(split):
    taxonomy = {"milk": "drink", "tea": "drink", "bread": "food", "jam": "food"}
    options = {"taxonomy": taxonomy, "min_size": 2}
    every = oracle.itemsets_of(fedmine.mine(SHOP, min_count=1, **options).itemsets)
    result = fedmine.simulate(deal(Random(0), SHOP, split, 3), top_k=5, **options)
    assert oracle.itemsets_of(result.itemsets) == commonest(every, 5)


@pytest.mark.parametrize("split", SPLITS)
def test_no_count_or_name_below_the_last_is_opened(split):
    views = watch_job(deal(Random(0), SHOP, split, 3), top_k=2, min_size=2)
    for view in views.values():
        assert view.outcome.min_count == 25
        counts = [
            *view.opened_as(Disclosure.ITEM_COUNTS),
            *view.opened_as(Disclosure.ITEMSET_COUNTS),
        ]
        assert np.concatenate(counts).min() == 25
        (names,) = view.opened_as(Disclosure.ITEM_NAMES)
        assert set(names["name"]) == {"milk", "bread", "tea", "jam"}
        # Each answer is a run of the trial thresholds, and so says nothing of any one pattern.
        for reached in view.opened_as(Disclosure.ENOUGH_PATTERNS):
            assert reached.tolist() == list(range(len(reached)))


def test_the_search_stops_at_the_floor():
    views = watch_job(deal(Random(0), SHOP, "horizontal", 3), floor=20, top_k=100)
    result = fedmine.Result(views["coordinator"].findings)
    assert result.min_count == 20
    assert oracle.itemsets_of(result.itemsets) == oracle.itemsets(SHOP, 20)


def test_dense_data_needs_no_search_far_below_the_last_count():
    held = np.random.default_rng(0).random((2000, 40)) < np.linspace(0.9, 0.97, 40)
    result = fedmine.mine(held, top_k=200, max_size=None, max_itemsets=30_000)
    wider = fedmine.mine(held, min_count=result.min_count - 5, max_size=None)
    assert oracle.itemsets_of(result.itemsets) == commonest(oracle.itemsets_of(wider.itemsets), 200)


@pytest.mark.parametrize(("split", "min_size"), [("horizontal", 1), ("vertical", 2)])
def test_a_private_job_finds_nearly_the_same_itemsets(split, min_size):
    records = baskets(planted(8000).rename(str.lower))
    options = {"top_k": 19, "min_size": min_size}
    exact = fedmine.mine(records, **options)
    result = fedmine.simulate(records, split=split, epsilon=3, **options)
    assert 19 <= len(result.itemsets) <= 23 and result.min_count == result.itemsets["count"].min()
    assert result.min_count == pytest.approx(exact.min_count, rel=0.1)
    clear = exact.itemsets.filter(pl.col("count") > 1.25 * exact.min_count)
    assert oracle.itemsets_of(clear).keys() <= oracle.itemsets_of(result.itemsets).keys()
    assert result.mind_map.number_of_edges() == len(result.outcome.itemsets.of_size(2))


def test_a_private_job_finds_the_commonest_sequence_of_two():
    options = {"id": "id", "item": "item", "time": "at", "kind": "sequences", "epsilon": 3}
    events = histories().filter(pl.col("item").is_in(["a", "b"]) | (pl.col("id") % 3 == 0))
    result = fedmine.mine(events, top_k=1, min_size=2, **options)
    assert result.sequences["sequence"].to_list() == [[["a"], ["b"]]]
    assert result.outcome.items["name"].sort().to_list() == ["a", "b"]


def test_a_result_keeps_its_threshold_and_small_itemsets_through_its_folder(cli, tmp_path):
    (tmp_path / "shop.txt").write_text("".join(",".join(basket) + "\n" for basket in SHOP))
    run = cli(
        "mine", "shop.txt", "--layout", "baskets", "--top-k", 3, "--min-size", 2, "--out", "out"
    )
    assert run.status == 0 and "3 (3 of size 2)" in run.out
    result = fedmine.load(tmp_path / "out")
    assert result.min_count == 14 and result.itemsets["count"].to_list() == [14, 25, 40]
    assert result.rules.equals(fedmine.mine(SHOP, min_count=14).rules)
    published = result.publish(tmp_path / "paper")
    assert pl.read_parquet(published / "itemsets.parquet")["count"].sort().to_list() == [25, 40]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_k": 0}, "top_k must be greater"),
        ({"min_size": 3, "max_size": 2}, "raise max_size to 3"),
        ({"top_k": 5, "group_support": {"tea": 3}}, "top_k finds one threshold"),
        ({"top_k": 5, "kind": "places", "distance": 1}, "top_k is an option of"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(FedmineError, match=message):
        fedmine.mine(SHOP, **options)


@pytest.mark.parametrize(
    "records",
    [
        [[f"a{at % 40}", f"b{at % 40}"] for at in range(200)],
        [[f"a{at % 20}", f"b{at % 7}"] for at in range(280)],
        [[f"a{at % 4}", f"b{at % 5}"] for at in range(400)],
    ],
)
@pytest.mark.parametrize("split", [None, "hybrid"])
def test_when_the_defaults_find_no_rule_the_advice_does(records, split):
    def run(**options):
        if split:
            return fedmine.simulate(records, split=split, **options)
        return fedmine.mine(records, **options)

    with pytest.warns(DataWarning, match="No rule") as told:
        assert run().rules.is_empty()
    advised = dict(word.split("=") for word in str(told[0].message).split() if "=" in word)
    assert len(run(**advised).rules) >= 10
