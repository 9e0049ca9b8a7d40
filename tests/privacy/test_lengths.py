"""What a noisy histogram is taken to say of the records' lengths."""

import numpy as np
import pytest

from federation.privacy.lengths import TOPS, Lengths, histogram

DEVIATION = 15


def with_long_records(counts, short=30_000):
    lengths = np.repeat([10, *counts], [short, *counts.values()])
    return Lengths.from_noisy(histogram(lengths), DEVIATION, wary=True)


@pytest.mark.parametrize("length", [23, 77, 818])
@pytest.mark.parametrize("short", [70, 30_000])
def test_a_lone_far_bucket_that_noise_could_make_scales_no_count(length, short):
    lengths = with_long_records({length: 70}, short)
    assert lengths.kept(np.array([10]), 3) == 1
    assert lengths.strays == 70


def test_a_far_bucket_that_noise_could_not_make_is_kept_with_those_before_it():
    assert with_long_records({77: 70, 818: 90}).records.sum() == 30_160


def test_a_thin_tail_without_a_gap_is_kept():
    assert with_long_records({18: 70, 30: 70, 55: 70}).records.sum() == 30_210


@pytest.mark.parametrize("each", [40, 59, 70])
@pytest.mark.parametrize("first", [32, 35])
def test_a_far_group_is_judged_as_a_whole(each, first):
    group = dict.fromkeys(TOPS[first : first + 8].tolist(), each)
    assert with_long_records(group).longest >= TOPS[first]


def test_long_records_are_kept_where_there_are_no_others():
    assert with_long_records({220: 70}, short=0).longest >= 220


def test_noise_alone_makes_no_far_bucket():
    true = histogram(np.full(30_000, 10))
    draws = np.random.default_rng(0).normal(true, DEVIATION, (2000, len(true))).round()
    found = (Lengths.from_noisy(one.astype(np.int64), DEVIATION, wary=True) for one in draws)
    assert max(lengths.longest for lengths in found) < 40
