from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import fedmine
from federation.errors import LimitError
from fedmine.analysis.constraints import Constraints
from fedmine.analysis.rules import rule_table
from tests import oracle
from tests.analysis.opened import from_counts, opened, random_records

RETAIL = Path(__file__).parents[3] / "shared/data/fimi/retail.dat.gz"


def table_of(itemsets, labels, records, confidence=0, max_consequent=1, max_rows=10**6):
    return rule_table(
        itemsets,
        labels,
        records,
        min_confidence=Fraction(confidence),
        max_consequent=max_consequent,
        max_rows=max_rows,
        constraints=Constraints(*np.zeros((2, len(labels)), bool)),
    )


def mine(baskets, min_count=2, **options):
    records = [set(basket) for basket in baskets.split()]
    return table_of(*opened(records, min_count), len(records), **options)


def by_name(table):
    return {
        "".join(sorted(row["antecedent"])) + ">" + "".join(sorted(row["consequent"])): row
        for row in table.to_dicts()
    }


@pytest.mark.parametrize("seed", range(60))
def test_rules_equal_the_oracle(seed):
    records = random_records(seed)
    min_count, max_consequent = 1 + seed % 4, [1, 2, None][seed % 3]
    confidence = ["0", "1/2", "2/3", "0.8", "1"][seed % 5]
    table = table_of(*opened(records, min_count), len(records), confidence, max_consequent)
    assert oracle.rules_of(table) == oracle.rules(
        records, min_count, min_confidence=confidence, max_consequent=max_consequent
    )
    sizes = table["antecedent"].list.len() + table["consequent"].list.len()
    order = list(zip(-table["lift"], sizes, strict=True))
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("confidence", "kept"),
    [
        (Fraction(4, 5), {"a>b", "b>a"}),
        (Fraction(4, 5) - Fraction(1, 10**30), {"a>b", "b>a"}),
        (Fraction(4, 5) + Fraction(1, 10**30), {"b>a"}),
    ],
)
def test_confidence_is_compared_exactly(confidence, kept):
    assert set(by_name(mine("ab ab ab ab a c", 3, confidence=confidence))) == kept


def test_redundancy_looks_past_shorter_rules_that_are_not_confident():
    rules = by_name(mine("abcz abcz abc ab ac bc" + " az" * 9, confidence="2/3"))
    assert not {"ab>z", "ac>z", "bc>z"} & set(rules)
    assert rules["abc>z"]["redundant"]


def test_redundancy_tells_apart_confidences_that_are_one_float():
    n = 2**31 - 10
    counts = {"a": n, "b": n + 5, "c": n + 5, "ab": n - 1, "ac": n - 1, "bc": n - 2, "abc": n - 2}
    assert (n - 1) / n == (n - 2) / (n - 1)
    counts = {frozenset(name): count for name, count in counts.items()}
    assert by_name(table_of(*from_counts(counts), n + 8))["ab>c"]["redundant"]
    counts |= {frozenset("a"): n + 1, frozenset("ab"): n, frozenset("abc"): n - 1}
    counts |= {frozenset("bc"): n - 1}
    assert not by_name(table_of(*from_counts(counts), n + 8))["ab>c"]["redundant"]


def test_too_many_rules_are_refused_with_advice():
    assert len(mine("abcd abcd", max_consequent=None, max_rows=50)) == 50
    with pytest.raises(LimitError, match=r"more than 49 rules.*min_confidence.*max_rows"):
        mine("abcd abcd", max_consequent=None, max_rows=49)


@pytest.mark.parametrize("baskets", ["", "a b", "a a"])
def test_an_empty_table_keeps_its_columns(baskets):
    empty, full = mine(baskets), mine("ab ab")
    assert empty.is_empty()
    assert empty.columns == full.columns
    assert empty.dtypes[2:] == full.dtypes[2:]


@pytest.mark.skipif(not RETAIL.exists(), reason="needs the public data")
@pytest.mark.parametrize(("max_consequent", "rules"), [(1, 8168), (None, 8887)])
def test_retail_has_as_many_rules_as_other_miners_find(max_consequent, rules):
    result = fedmine.mine(RETAIL, min_count=70, max_size=None, max_consequent=max_consequent)
    assert len(result.rules) == rules
