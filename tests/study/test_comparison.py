"""Two results side by side, and a site beside its federation, against brute force."""

from random import Random

import polars as pl
import pytest

import fedmine
from federation.job.outcome import Findings, Local
from fedmine import FedmineError, Source
from fedmine.party_result import save_party_result
from fedmine.tables import site_support
from tests.study.support import counts_among


def draw(seed, count=120):
    random = Random(seed)
    chances = {item: random.uniform(0.05, 0.8) for item in "abcdefg"}
    return [[item for item in chances if random.random() < chances[item]] for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_a_comparison_has_each_count_or_bounds_it(seed):
    data = {"a": draw(seed), "b": draw(seed + 10, 90)}
    a = fedmine.mine(data["a"], min_count=15, max_size=2, exclude="g")
    table = fedmine.compare(a, fedmine.mine(data["b"], min_count=8))
    true = {side: counts_among(records) for side, records in data.items()}
    opened = {
        "a": {one for one, n in true["a"].items() if n >= 15 and len(one) < 3 and "g" not in one},
        "b": {one for one, n in true["b"].items() if n >= 8},
    }
    assert sorted(table["items"].to_list()) == sorted(map(sorted, opened["a"] | opened["b"]))
    for row in table.to_dicts():
        items = frozenset(row["items"])
        for side, least in ("a", 15), ("b", 8):
            size, count = len(data[side]), true[side][items]
            value, low, high = (row[f"support_{side}{end}"] for end in ("", "_low", "_high"))
            if items in opened[side]:
                assert [value, low, high] == pytest.approx([count / size] * 3)
            elif side == "a" and "g" in items:
                assert (value, low, high, row["state_a"]) == (None, None, None, "left out")
            else:
                parts = [items - {item} for item in items if len(items) > 1]
                ends = [true[side][one] if one in opened[side] else least - 1 for one in parts]
                most = min(ends) if (side, len(items)) == ("a", 3) else least - 1
                assert (value, high) == (None, pytest.approx(most / size))
                assert low <= count / size <= high
        if row["change"] is not None:
            assert row["change"] == pytest.approx(true["b"][items] / 90 - true["a"][items] / 120)


@pytest.mark.parametrize("choice", [{"min_size": 2}, {"group_support": {"a": 5}}])
def test_only_the_itemsets_that_a_result_lists_are_compared(choice):
    def itemsets(*tables):
        return {frozenset(items) for table in tables for items in table["items"].to_list()}

    a, b = (fedmine.mine(draw(seed), min_count=20, **choice) for seed in (0, 1))
    table = fedmine.compare(a, b)
    assert itemsets(table) == itemsets(a.itemsets, b.itemsets)
    whole = fedmine.compare(*(fedmine.mine(draw(seed), min_count=a.min_count) for seed in (0, 1)))
    assert len(whole) > len(table) and whole.join(table, on="items", how="semi").equals(table)
    together = fedmine.simulate({"north": draw(0), "south": draw(1)}, min_count=40, **choice)
    assert itemsets(together.site_support("north")) == itemsets(together.itemsets)


def test_a_private_results_bounds_allow_for_its_noise():
    records = draw(1, 5000)
    exact = fedmine.mine([[item.upper() for item in one] for one in records], min_support=0.02)
    table = fedmine.compare(exact, fedmine.mine(records, min_support=0.1, epsilon=3))
    assert {*table["state_b"]} >= {"counted", "rare"}
    assert (table["change_low"] < table["change_high"]).all()
    assert ((table["change_low"] <= 0) & (table["change_high"] >= 0)).mean() > 0.8


def test_other_bins_are_unknown_and_not_rare():
    ages = Source(pl.DataFrame({"age": range(100), "x": ["y"] * 100}))
    a, b = (fedmine.mine(ages, bins={"age": [edge]}) for edge in (30, 50))
    states = fedmine.compare(a, b).select("state_a", "state_b").rows()
    assert states.count(("counted", "counted")) == 1
    assert "rare" not in {state for row in states for state in row}


@pytest.mark.parametrize("most", [10_000, 12])
def test_a_site_counts_the_federations_itemsets_in_its_own_records(most, tmp_path, monkeypatch):
    monkeypatch.setattr(site_support, "MOST_ITEMSETS", most)
    north = [[item for item in one if item != "a"] for one in draw(0)]
    result = fedmine.simulate({"north": north, "south": draw(2)}, min_count=10)
    table, own = result.site_support("north"), counts_among(north)
    assert table["count_here"].to_list() == [own[frozenset(one)] for one in table["items"]]
    assert ["a"] in table["items"].to_list()
    assert len(table) == len(result.itemsets) if most > 12 else 7 < len(table) <= 7 + most

    findings = Findings(result.outcome, Local({"north": {}}))
    save_party_result(findings, result.datasets["north"], tmp_path / "out")
    assert fedmine.load(tmp_path / "out").site_support().equals(table)
    assert "Here and in the federation" in (tmp_path / "out/local/north/report.html").read_text()
    assert "support_here" not in (tmp_path / "out/report.html").read_text()


def test_a_site_is_not_compared_in_what_it_does_not_see():
    sites = {"north": {key: ["x", "y"] for key in "pqr"}, "south": {key: ["z"] for key in "pqrs"}}
    result = fedmine.simulate(sites, min_count=2)
    assert result.site_support("south").select("items", "difference").rows() == [(["z"], 0)]
    with pytest.raises(FedmineError, match="name one of the sites: north, south"):
        result.site_support()
    with pytest.raises(FedmineError, match="which of its records are in a cohort"):
        fedmine.simulate(sites, min_count=2, cohort='"x"').site_support("south")
