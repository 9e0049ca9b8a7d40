"""What one approval of a stream covers, and what it does not."""

import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from federation.errors import FedmineError, JobError, ProtocolError
from federation.job.spec import Job
from federation.node.background import DAY
from federation.node.signed_job import SignedJob
from federation.streams.periods import ticks
from federation.streams.round_plan import Plan
from federation.streams.shelf import StreamShelf
from fedmine import Source, mine
from site_node.approval.gate import Gate
from site_node.approval.job_store import JobStore
from site_node.policy import Policy
from site_node.streams.rounds import Rounds
from tests.operating.world import Folders
from tests.streams.support import COLUMNS, day_lines, stock

STREAM = {"kind": "stream"}
LINES = day_lines(1, 30) + day_lines(2, 30)


class Site:
    """Site a's gate, whose rules approve every job."""

    def __init__(self, world, store):
        self.world, self.store, self.home = world, store, world.homes["a"]
        self.gate = Gate(self.home, store)

    def sign(self, dataset="sales", continues=None, **options):
        identity, job = self.home.membership().identity, Job.parse({"exact": True} | options)
        return SignedJob.sign(identity, dataset, self.world.sites, job, continues)

    def admit(self, **options):
        return self.gate.admit(self.sign(**options), self.home.membership().roster)

    def risks(self, entry):
        assert entry.stage == "waiting"
        return " ".join(self.gate.risks(entry, self.home.settings().policy))


@pytest.fixture
def site(tmp_path):
    world = Folders(tmp_path)
    stock(world, {"a": LINES})
    with closing(JobStore(world.homes["a"])) as store:
        yield Site(world, store)


@pytest.mark.parametrize("other", [STREAM | {"every": "25h"}, STREAM, {"until": "2024-03-01"}, {}])
@pytest.mark.parametrize("stream_is_first", [True, False])
def test_a_stream_and_any_other_job_on_its_data_need_a_person(site, other, stream_is_first):
    first, second = (STREAM, other) if stream_is_first else (other, STREAM)
    earlier = site.admit(**first)
    assert earlier.stage == "approved"
    risks = site.risks(site.admit(**second))
    assert earlier.id in risks and "a stream's rounds" in risks


def test_a_stream_must_ask_to_be_exact(site):
    with pytest.raises(FedmineError, match=r"kind='stream' .* needs exact \(--exact\)"):
        site.sign(**STREAM, exact=False)


def test_neither_age_nor_another_name_hides_a_stream(site, monkeypatch):
    site.admit(**STREAM)
    stock(site.world, {"a": LINES + day_lines(3, 30)})
    names = site.world.datasets + site.world.datasets.replace("datasets.sales", "datasets.alias")
    site.world.configure("a", 'approve = "always"\ncompare_days = 1', datasets=names)
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    for dataset in ("sales", "alias"):
        assert "is a stream" in site.risks(site.admit(dataset=dataset))


def test_a_stream_goes_on_by_rule_unless_it_was_held_or_rejected(site):
    first = site.admit(**STREAM)
    stock(site.world, {"a": LINES + day_lines(3, 2)})
    second = site.admit(**STREAM, continues=first.id, max_size=2)
    assert second.stage == "approved"
    assert site.admit(**STREAM, continues=first.id, min_count=9).stage == "refused"
    held = site.admit(**STREAM, every="25h")
    assert "is a stream" in site.risks(site.admit(**STREAM, every="25h", continues=held.id))
    site.gate.reject(second.id, "", "someone")
    assert "rejected" in site.risks(site.admit(**STREAM, continues=first.id))


def test_a_site_takes_only_whole_periods_that_are_due(site, monkeypatch):
    def march(day, hour=0):
        return datetime(2024, 3, day, hour, tzinfo=UTC)

    def batch(end):
        plan = Plan(number=rounds.state.rounds + 1, end=ticks(end), sites=site.world.sites)
        return rounds.new_batch(plan, Policy())

    def without_this_site(state, end):
        return state.after(outcome, (march(1), end), ["b", "c"])

    monkeypatch.setattr("site_node.streams.feed.QUIET_SECONDS", 0)
    monkeypatch.setattr("site_node.streams.rounds.now", lambda: ticks(march(2, 12)))
    signed, outcome = site.sign(**STREAM), mine([["milk"]] * 10).outcome
    with closing(Rounds("a", signed, StreamShelf(site.home, None))) as rounds:
        rounds.refresh([Source(site.home.folder / "sales.csv", **COLUMNS)])
        with pytest.raises(ProtocolError, match="whole period"):
            batch(march(1, 6))
        with pytest.raises(JobError, match="not due"):
            batch(march(4))
        rounds.catch_up(without_this_site(rounds.state, march(2)))
        with pytest.raises(JobError, match="not due"):
            batch(march(2))  # late lines wait for the next round
        for end in (march(1), march(2, 6)):
            with pytest.raises(ProtocolError, match="another state"):
                rounds.catch_up(without_this_site(rounds.state, end))
        assert len(batch(march(3)).records) == 60
