"""A job that starts from an earlier result equals a fresh one, in fewer passes."""

from itertools import combinations
from random import Random

import numpy as np
import pytest

import fedmine
from federation.counting import ahead
from federation.errors import FedmineError
from federation.job.options.search import Start
from federation.job.spec import Job
from federation.secure.tally import SecureTally
from federation.tally.disclosures import Disclosure
from tests import oracle
from tests.federated.splits import SPLITS, deal, draw_records
from tests.federated.test_exactness import assert_same
from tests.federated.world import watch_job
from tests.operating.world import PATIENCE, World, pooled

DEEP = [list("abcdef")] * 30 + [list("abx")] * 9 + [list("xy")] * 20


@pytest.mark.parametrize("seed", range(36))
def test_after_any_change_the_answer_is_the_fresh_one(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(ahead, "_FEW", random.choice([0, 20, 2**12]))
    monkeypatch.setattr(ahead, "_MOST_HOPES", random.choice([0, 10, 2**13]))
    monkeypatch.setattr(SecureTally, "batch", random.choice([11, 2**22]))
    before = draw_records(random) * 2
    records = [one for one in before if random.random() < 0.8] + draw_records(random)[: seed % 9]
    earlier = fedmine.mine(
        before, min_count=random.randint(1, 6), max_size=random.choice([2, None])
    )
    options = {"min_count": random.randint(2, 6), "max_size": random.choice([3, None])}
    sites = deal(random, records, SPLITS[seed % 3], random.randint(2, 4))
    result, fresh = (
        fedmine.simulate(sites, start_from=earlier, **options),
        fedmine.mine(records, **options),
    )
    assert_same(result, fresh)
    assert result.stopped_at_max_size <= fresh.stopped_at_max_size
    assert oracle.itemsets_of(result.itemsets) == oracle.itemsets(records, *options.values())


def passes(records, **options):
    sites = deal(Random(0), records, "horizontal", 3)
    views = watch_job(sites, min_count=10, max_size=None, **options)
    return len(views["coordinator"].opened_as(Disclosure.FREQUENT_CANDIDATES))


def test_one_pass_serves_unless_the_border_moves(monkeypatch):
    assert passes(DEEP) == 1
    monkeypatch.setattr(ahead, "_FEW", 0)
    assert passes(DEEP) == 2  # all pairs pass, so the larger sizes go together
    monkeypatch.setattr(ahead, "_HOPEFUL_RATE", 2)
    earlier = fedmine.mine(DEEP, min_count=10, max_size=None)
    assert passes(DEEP) == 5
    assert passes(DEEP + DEEP[:5], start_from=earlier) == 1
    assert passes(DEEP + [list("abcdefx")] * 10, start_from=earlier) == 2


def test_a_border_that_moves_far_takes_one_more_pass_if_most_candidates_passed(monkeypatch):
    monkeypatch.setattr(ahead, "_FEW", 0)
    monkeypatch.setattr(ahead, "_MOST_HOPES", 0)
    earlier = fedmine.mine(DEEP, min_count=10, max_size=None)
    records = DEEP + [list("abcdefx")] * 10
    assert passes(records, start_from=earlier) == 2
    monkeypatch.setattr(ahead, "_HOPEFUL_RATE", 2)
    assert passes(records, start_from=earlier) > 2


def test_hopes_that_fail_lead_to_no_size_far_larger_than_the_result(monkeypatch):
    monkeypatch.setattr(ahead, "_FEW", 0)
    monkeypatch.setattr(ahead, "_MOST_HOPES", 0)
    asked, verdicts = [], ahead._Pass.verdicts

    def noted(own):
        asked.append(own._count_asked)
        return verdicts(own)

    monkeypatch.setattr(ahead._Pass, "verdicts", noted)
    before = [[f"old {at}" for at in range(12)]] * 10
    records = before + list(map(list, combinations(map(str, range(28)), 2))) * 10
    options = {"min_count": 10, "max_size": None, "min_confidence": 1, "mind_map": False}
    sites = deal(Random(0), records, "horizontal", 3)
    result = fedmine.simulate(sites, start_from=fedmine.mine(before, **options), **options)
    assert max(asked) < 2 * len(result.itemsets)


def test_real_nodes_start_from_a_folder(cli, tmp_path):
    fedmine.mine(DEEP, min_count=10).save(tmp_path / "other")
    with World(tmp_path / "world").start() as world:
        first = world.client().result(world.submit(top_k=8), timeout=PATIENCE)
        assert oracle.itemsets_of(first.itemsets) == pooled(first.min_count)
        for earlier in (first, tmp_path / "other"):
            job = world.submit(start_from=earlier, min_count=20)
            result = world.client().result(job, timeout=PATIENCE)
            assert oracle.itemsets_of(result.itemsets) == pooled(20)
        assert "an earlier result's 44 itemsets" in cli("job", "show", "world/b", job).out
    assert fedmine.load(result.save(tmp_path / "out")).itemsets.equals(result.itemsets)


def test_a_job_from_another_party_names_no_file_and_no_unknown_item():
    unknown = {"names": ["a"], "levels": Start.of("abc", [np.array([[0, 2]])]).levels}
    for start in ("results/old", unknown, {"names": [], "levels": ["AAAA"]}):
        with pytest.raises(FedmineError, match="start_from"):
            Job.parse({"start_from": start})


def test_what_cannot_start_a_job_is_refused(tmp_path):
    earlier = fedmine.mine(DEEP)
    with pytest.raises(FedmineError, match="private job cannot have start_from"):
        fedmine.mine(DEEP, start_from=earlier, epsilon=3)
    with pytest.raises(FedmineError, match="takes an earlier result"):
        fedmine.mine(DEEP, start_from=earlier.itemsets)
    with pytest.raises(FedmineError, match="is not a result"):
        fedmine.mine(DEEP, start_from=tmp_path)


def test_the_limit_on_itemsets_is_that_of_a_fresh_job():
    sites, options = dict.fromkeys("abc", [list("abcdefgh")] * 10), {"max_size": None}
    earlier = fedmine.mine(sites["a"], **options)
    with pytest.raises(FedmineError, match="set max_size to 2"):
        fedmine.simulate(sites, start_from=earlier, max_itemsets=40, **options)
