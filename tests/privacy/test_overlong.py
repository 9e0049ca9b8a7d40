"""Intervals allow for a few very long records, which hide in the noise of the lengths."""

import numpy as np
import polars as pl

import fedmine
from federation.job.spec import Job
from federation.privacy.norms import Norms

OPTIONS = {"min_support": 0.01, "max_size": 1}


def baskets(long):
    random = np.random.default_rng(0)
    lengths = np.append(np.full(30_000, 4), random.integers(50, 150, long))
    return [random.choice(200, length, replace=False).tolist() for length in lengths]


def private_results(records):
    return [fedmine.mine(records, epsilon=3, **OPTIONS) for _ in range(12)]


def test_intervals_hold_the_counts_that_hidden_long_records_add_to():
    records = baskets(120)
    exact = fedmine.mine(records, **OPTIONS).itemsets.select("items", true="count")
    results = private_results(records)
    both = pl.concat(result.itemsets for result in results).join(exact, on="items")
    assert both.select(pl.col("true").is_between("count_low", "count_high").mean()).item() > 0.75
    assert any("too low by a further" in str(result) for result in results)


def test_they_are_counted_even_with_short_fragments_at_many_sites():
    assert Norms(Job(epsilon=3).cost, 6, True).overlong_weight(4, 200) == 1


def test_without_them_intervals_widen_little():
    assert np.median([one.outcome.uncertainty.overlong for one in private_results(baskets(0))]) < 30
