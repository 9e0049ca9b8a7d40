import math
import random
from itertools import combinations, permutations

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from federation.errors import LimitError
from federation.job.spec import Job
from fedmine.analysis.higher_order import apriori, chains, higher_order_table
from tests import oracle
from tests.analysis.opened import from_counts, random_records

SHOP = [{"computer", "OS"}, {"laptop", "OS"}, {"laptop", "mouse", "battery"}]
DEFAULTS = {
    "max_order": 2,
    "max_higher_size": 2,
    "min_higher_support": 0.0,
    "min_via": 1,
    "max_rows": 10**6,
}


def table_of(counts, columns=None, **options):
    itemsets, labels = from_counts(counts)
    names = pl.Series([(columns or {}).get(label) for label in labels], dtype=pl.String)
    return higher_order_table(itemsets, labels, names, Job().model_copy(update=DEFAULTS | options))


def check_against_formula(counts, **options):
    table = table_of(counts, **options)
    expected = oracle.higher_order_from_counts(counts, **{"min_via": 1} | options)
    assert oracle.higher_order_of(table) == expected
    assert table["lift"].is_sorted(descending=True, nulls_last=True)
    return table


def alike(items, count, max_size):
    """The counts of `count` records that each hold all of so many items."""
    names = [f"i{number:03}" for number in range(items)]
    return dict.fromkeys(oracle.subsets(names, max_size), count)


def test_the_published_example():
    table = table_of(oracle.itemsets(SHOP, 1), max_order=6)
    found = {
        (*left, *right, order): (paths, set(via))
        for left, right, order, paths, via in table["left", "right", "order", "paths", "via"].rows()
    }
    expected = {
        ("computer", "laptop", 2): (1, {"OS"}),
        ("OS", "mouse", 2): (1, {"laptop"}),
        ("OS", "battery", 2): (1, {"laptop"}),
        ("computer", "mouse", 3): (1, {"OS", "laptop"}),
        ("computer", "battery", 3): (1, {"OS", "laptop"}),
    }
    assert found == expected | {(b, a, order): row for (a, b, order), row in expected.items()}
    assert table["latent"].all()


@pytest.mark.parametrize("seed", range(10))
def test_paths_equal_enumeration_when_no_count_is_hidden(seed):
    records = random_records(seed, most_records=6, most_items=6)
    counts = oracle.itemsets(records, 1)
    table = table_of(counts, max_order=4, max_higher_size=3)
    expected = {
        (left, right, order): paths
        for left, right in permutations(counts, 2)
        if not left & right and len(left | right) <= 3
        for order in (2, 3, 4)
        if (paths := oracle.enumerated_paths(records, left, right, order))
    }
    assert {key: row["paths"] for key, row in oracle.higher_order_of(table).items()} == expected


@pytest.mark.parametrize("seed", range(48))
def test_the_table_equals_the_formula(seed):
    draw = random.Random(seed)
    order, size = [(2, 2), (2, 3), (2, 5), (3, 2), (3, 3), (3, 4), (4, 3), (5, 2)][seed % 8]
    records = random_records(seed, most_items=7 if order < 4 else 6)
    check_against_formula(
        oracle.itemsets(records, draw.randint(1, 1 + len(records) // 4), order + size - 1),
        max_order=order,
        max_higher_size=size,
        min_via=draw.choice([1, 1, 2, 3]),
        min_higher_support=draw.choice([0, 0, 0.7 * order]),
        columns=draw.choice([{}, {"a": "x", "c": "x", "b": "y"}]),
    )


@pytest.mark.parametrize("seed", range(6))
def test_hidden_counts_overstate_orders_2_and_3_within_the_stated_bounds(seed):
    records, threshold = random_records(seed, most_records=14), 3
    counts, everything = oracle.itemsets(records, threshold), oracle.itemsets(records, 1)
    hops_only = {itemset: count for itemset, count in counts.items() if len(itemset) <= 2}
    for (left, right, order), row in oracle.higher_order_of(table_of(counts, max_order=3)).items():
        exact = oracle.paths_by_links(everything, left, right, order)
        choices = oracle.paths_by_links(hops_only, left, right, order)
        excess = row["paths"] - sum(exact[links] for links in choices)
        assert 0 <= excess < {2: 1, 3: 3}[order] / threshold * sum(choices.values())


def test_blocks_change_nothing(monkeypatch):
    counts = oracle.itemsets(random_records(5), 2)
    whole = table_of(counts, max_order=4, max_higher_size=3)
    monkeypatch.setattr(apriori, "_PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(chains, "_CELLS_AT_ONCE", 2**12)
    assert set(whole["order"]) == {2, 3, 4}
    assert_frame_equal(table_of(counts, max_order=4, max_higher_size=3), whole, check_exact=True)


@pytest.mark.parametrize(("count", "order"), [(2**31 - 2, 2), (10**8 + 7, 3), (10**7 + 19, 4)])
def test_sums_past_64_bits_are_exact(count, order):
    table = table_of(alike(7, count, order + 1), max_order=order)
    assert set(table["order", "paths"].rows()) == {
        (n, math.perm(5, n - 1) * math.perm(count, n)) for n in range(2, order + 1)
    }
    assert table["paths"].max() > 2**64


def test_huge_uneven_counts_equal_the_formula():
    counts = oracle.itemsets(random_records(5), 2)
    huge = {itemset: count * 1_000_003 for itemset, count in counts.items()}
    assert check_against_formula(huge, max_order=3, max_higher_size=3)["paths"].dtype == pl.Int128


def test_sums_too_large_to_be_exact_are_refused():
    with pytest.raises(LimitError, match=r"order 4 .* exactly; lower max_order"):
        table_of(alike(6, 10**8 * 3, 5), max_order=4)


def test_high_orders_are_refused_before_any_work(monkeypatch):
    monkeypatch.delattr(apriori, "Product")
    with pytest.raises(LimitError, match=r"order 4 .* steps.*lower max_order"):
        table_of(alike(60, 5, 2), max_order=1000)


def test_too_many_rows_are_refused_with_advice():
    assert len(table_of(alike(5, 3, 3), max_rows=20)) == 20
    with pytest.raises(LimitError, match=r"more than 19 higher-order rows.*min_via.*max_rows"):
        table_of(alike(5, 3, 3), max_rows=19)


def test_two_values_of_one_column_make_no_row_but_count_in_confidence():
    counts = oracle.itemsets([{"sex=F", "x"}, {"sex=M", "x"}, {"y", "x"}], 1)
    table = check_against_formula(counts, columns={"sex=F": "sex", "sex=M": "sex"})
    assert table.filter(pl.col("left").list.contains("sex=F"))["right", "confidence"].rows() == [
        (["y"], 0.5)
    ]


@pytest.mark.parametrize(
    ("records", "options"),
    [
        ([], {}),
        ([{"a"}], {}),
        ([{"a", "b"}], {"max_order": 5, "max_higher_size": 9}),
        ([set(pair) for pair in combinations("abc", 2)] + [{"d"}, {"e"}], {"max_order": 1}),
        (SHOP, {"max_order": 4, "min_via": 10**30}),
    ],
)
def test_an_empty_table_keeps_its_columns(records, options):
    empty = table_of(oracle.itemsets(records, 1), **options)
    full = table_of(oracle.itemsets(SHOP, 1))
    assert empty.is_empty()
    assert empty.columns == full.columns
    assert [dtype.base_type() for dtype in empty.dtypes] == [d.base_type() for d in full.dtypes]


@pytest.mark.parametrize(("least", "kept"), [(0.5, True), (1.0, False)])
def test_a_pair_is_kept_only_if_its_smaller_pairs_were(least, kept):
    """No records have these counts: they stand for a formula that errs in a larger end's favour."""
    counts = dict.fromkeys(["a", "b", "i", "x", "ax", "ix", "bi", "aix"], 20) | {"ai": 2}
    counts = {frozenset(name): count for name, count in counts.items()}
    table = check_against_formula(counts, max_higher_size=3, min_higher_support=least)
    rows = oracle.higher_order_of(table)
    larger, other = frozenset("ax"), frozenset("b")
    assert ((larger, other, 2) in rows) == ((other, larger, 2) in rows) == kept
