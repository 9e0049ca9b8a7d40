"""Rounds between a coordinator and site nodes, as threads on loopback."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from federation.errors import ProtocolError
from federation.node.signed_job import SignedJob
from federation.streams.periods import Calendar
from federation.streams.round_plan import Plan
from federation.streams.shelf import StreamShelf
from fedmine import FedmineError, Source, Stream
from fedmine.cli.approval_text import brief_lines
from site_node.approval.job_store import JobStore
from site_node.approval.review import Review
from site_node.participation import Participation
from site_node.policy import Policy
from site_node.streams import feed
from site_node.streams.rounds import Rounds
from tests.api.conftest import cli  # noqa: F401
from tests.operating.conftest import make  # noqa: F401
from tests.operating.world import HUB, PATIENCE, eventually
from tests.streams.support import COLUMNS, HEADER, day_lines, everything, stock

OPTIONS = {"kind": "stream", "exact": True, "min_count": 10, "min_support": 0.3, "survival": 1}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(feed, "QUIET_SECONDS", 0)
    monkeypatch.setattr("site_node.node.TENDING_SECONDS", 0.05)
    monkeypatch.setattr("coordinator.streams.run.SETTLING_SECONDS", 0.5)


def append(world, site, text):
    with (world.root / site / "sales.csv").open("a") as file:
        file.write(text)


def kept(world, name, job):
    return StreamShelf(world.hub if name == HUB else world.homes[name], None).load(job)


def rounds_of(client, job, count):
    assert client.wait(job, rounds=count, timeout=PATIENCE).rounds == count
    return [
        (one.period.records, "".join(one.period.sites)) for one in client.stream(job).state.recent
    ]


def test_absent_and_small_sites_keep_their_records_and_catch_up(make, cli):  # noqa: F811
    world = make(tuple("abcd"))
    stock(
        world, {site: day_lines(1, 10) + day_lines(2, 4 if site == "d" else 11) for site in "abcd"}
    )
    world.configure("a", 'approve = "ask"', datasets=world.datasets)
    client = world.start().client("b")
    job = client.submit("sales", **OPTIONS)
    eventually(lambda: world.stage("a", job) == "waiting")
    with closing(JobStore(world.homes["a"])) as store:
        review = Review(world.homes["a"], store)
        text = "".join(brief_lines(review.brief(job)))
        assert "until the stream is stopped" in text
        assert "Two of a round's committee could together learn" in text
        review.approve(job, review.brief(job).seal)
    assert rounds_of(client, job, 2) == [(40, "abcd"), (33, "abc")]

    world.stop("c")
    append(world, "c", day_lines(3, 10))
    append(world, "d", day_lines(3, 6))
    for site in "ab":
        append(world, site, day_lines(3, 10) + day_lines(1, 1, first=50) + "4-0,mi")
    assert rounds_of(client, job, 3)[2] == (32, "abd")
    world.start("c")
    eventually(lambda: kept(world, "c", job).rounds == 3)
    for site in "ab":
        append(world, site, "lk,2024-03-04\n" + day_lines(4, 10))
    assert rounds_of(client, job, 4)[3] == (30, "abc")

    assert "rounds:    4" in cli("job", "show", "a", job).out
    assert cli("job", "show", "a", job, "--out", "out").status == 0
    assert Stream.open("out").periods("milk")["low"].sum() == 135
    client.cancel(job)
    for site in world.sites:
        eventually(lambda: world.stage(site, job) == "cancelled")  # noqa: B023
        assert kept(world, site, job).recent == kept(world, HUB, job).recent
    events = [(entry["event"], entry.get("round")) for entry in world.audit("a", job)]
    assert events.count(("approved", None)) == 1 and ("counted", 4) in events


def test_a_limit_pauses_the_stream_until_it_gets_new_options(make, cli):  # noqa: F811
    world = make()
    stock(world, dict.fromkeys("abc", day_lines(1, 10) + day_lines(2, 10, items="wxyz")))
    client = world.start().client()
    job = client.submit("sales", **OPTIONS, max_itemsets=10, until="2024-03-31")
    status = client.wait(job, timeout=PATIENCE)
    assert (status.state, status.rounds) == ("paused", 1) and "max_size" in status.reason
    with pytest.raises(FedmineError, match="every cannot change"):
        client.resume(job, every="1w")
    done = cli("job", "resume", "b", job, "--max-size", "2", "--out", "out")
    assert done.status == 0, done.err
    pooled = Stream(**OPTIONS, max_size=2, **COLUMNS)
    pooled.replay([world.root / site / "sales.csv" for site in "abc"])
    assert everything(Stream.open("out")) == everything(pooled)


def test_a_site_that_rejects_stops_the_stream_and_one_with_an_old_state_stays_out(make):  # noqa: F811
    world = make(policy='approve = "always"\nmin_sites = 2\nneutral_coordinator = true')
    stock(
        world,
        dict.fromkeys("abc", day_lines(1, 10)),
        'approve = "always"\nmin_sites = 2\nneutral_coordinator = true',
    )
    append(world, "a", '2-0,"half a li')
    client = world.start().client()
    job = client.submit("sales", **OPTIONS)
    assert rounds_of(client, job, 1) == [(30, "abc")]
    world.stop("c")
    shutil.rmtree(world.root / "c" / "state" / "streams")
    world.start("c")
    eventually(lambda: "count twice" in world.entry("c", job).detail)
    with closing(JobStore(world.homes["b"])) as store:
        Review(world.homes["b"], store).reject(job, "")
    assert client.wait(job, timeout=PATIENCE).state == "cancelled"
    assert client.stream(job).records == 30


def test_a_stream_waits_for_empty_files_and_fails_on_data_that_does_not_fit(make):  # noqa: F811
    world = make()
    stock(world, dict.fromkeys("abc", ""))
    (world.root / "c" / "sales.csv").write_text("")
    client = world.start().client()
    job = client.submit("sales", **OPTIONS)
    eventually(lambda: "waits for new records" in client.status(job).reason)
    for site in "abc":
        append(world, site, HEADER * (site == "c") + day_lines(1, 10))
    assert rounds_of(client, job, 1) == [(30, "abc")]
    for site in "abc":
        (world.root / site / "other.csv").write_text(HEADER + day_lines(1, 10, items="xy"))
        other_data = world.datasets.replace("sales", "other")
        world.configure(site, 'approve = "always"', datasets=world.datasets + other_data)
    other = client.wait(client.submit("other", **OPTIONS, every=5), timeout=PATIENCE)
    assert other.state == "failed" and "cannot be read as a stream" in other.reason
    assert "needs a unit" in world.entry(other.reason[0], other.id).detail


def test_a_round_runs_again_only_with_the_same_sites_and_batch(make):  # noqa: F811
    world, policy = make(), Policy(min_sites=2, neutral_coordinator=True)
    file = world.root / "a" / "sales.csv"
    file.write_text(HEADER + day_lines(1, 10))
    identity = world.homes["a"].membership().identity
    signed = SignedJob.sign(identity, "sales", world.sites, Stream(exact=True).job)
    with closing(Rounds("a", signed, StreamShelf(world.homes["a"], None))) as rounds:
        rounds.refresh([Source(file, **COLUMNS)])
        plan = Plan(number=1, end=rounds.readiness(10).due, sites=world.sites)
        with pytest.raises(FedmineError, match="than its floor"):
            rounds.new_batch(plan, Policy(floor=11))
        rounds.new_batch(plan, policy)
        file.write_text(HEADER + day_lines(1, 12))
        rounds.refresh([Source(file, **COLUMNS)])
        assert len(rounds.stored_batch(plan, policy).records) == 10
        with pytest.raises(ProtocolError, match="other sites"):
            rounds.stored_batch(plan.model_copy(update={"sites": ("a", "b")}), policy)
        with pytest.raises(FedmineError, match="at least 4 sites"):
            rounds.stored_batch(plan, Policy(min_sites=4))


def test_sites_that_are_offered_different_rounds_open_nothing(make, monkeypatch):  # noqa: F811
    """Otherwise two sites could repeat a batch while a third moves on, and shows its counts."""
    begin = Participation.__init__

    def misled(self, offer, membership, *others):
        begin(self, offer, membership, *others)
        if membership.identity.name == "c" and offer.terms.plan:
            plan = Plan.model_validate_json(offer.terms.plan)
            later = plan.model_copy(update={"end": Calendar("1d").end_of(plan.end)})
            self._terms = replace(offer.terms, plan=later.model_dump_json())

    monkeypatch.setattr(Participation, "__init__", misled)
    world = make()
    stock(world, dict.fromkeys("abc", day_lines(1, 10)))
    job = world.start().client().submit("sales", **OPTIONS)
    for site in "abc":
        ends = {"stopped", "finished"}
        eventually(lambda: ends & {entry["event"] for entry in world.audit(site, job)})  # noqa: B023
        assert "disclosed" not in {entry["event"] for entry in world.audit(site, job)}


def test_a_small_cohort_does_not_pause_running_sites(make):  # noqa: F811
    world = make()
    stock(world, dict.fromkeys("abc", day_lines(1, 10, items="xy") + day_lines(2, 10)))
    client = world.start().client()
    job = client.submit("sales", **OPTIONS, within="milk")
    assert rounds_of(client, job, 2) == [(0, "abc"), (30, "abc")]
