"""Streams after a backup is restored, or a site is gone for good."""

import shutil
from contextlib import closing

import pytest

from federation.errors import JobError, PartyLostError
from federation.node.signed_job import SignedJob
from federation.streams.round_plan import GivenUp, Plan
from federation.streams.shelf import StreamShelf
from fedmine import Source, Stream
from site_node import participation
from site_node.policy import Policy
from site_node.streams.manager import Streams
from site_node.streams.rounds import OutdatedError, Rounds
from tests.api.conftest import cli  # noqa: F401
from tests.operating.conftest import make  # noqa: F401
from tests.operating.world import HUB, PATIENCE, eventually
from tests.streams.support import COLUMNS, HEADER, day_lines, stock
from tests.streams.test_real_sites import OPTIONS, append, impatient, kept, rounds_of  # noqa: F401

TWO = 'approve = "always"\nmin_sites = 2\nneutral_coordinator = true'


@pytest.fixture
def running(make, monkeypatch):  # noqa: F811
    """A stream that has counted one round at every party."""
    monkeypatch.setattr("coordinator.streams.run.SETTLING_SECONDS", 0.3)
    monkeypatch.setattr("site_node.node._FIRST_PAUSE", 0.02)

    def running(policy='approve = "always"'):
        world = make()
        stock(world, dict.fromkeys("abc", day_lines(1, 10)), policy)
        job = world.start().client().submit("sales", **OPTIONS)
        counted(world, job, 1)
        return world, job

    return running


def counted(world, job, rounds):
    eventually(
        lambda: all((s := kept(world, x, job)) and s.rounds == rounds for x in world.parties)
    )


def add_day(world, day, sites="abc"):
    for site in sites:
        append(world, site, day_lines(day, 10 + day))


def back_up(world, name):
    world.stop(name)
    assert not list((world.root / name).glob("state/streams/*/*-wal"))
    shutil.copytree(world.root / name / "state", world.root / "backup")
    world.start(name)


def restore(world, name):
    if name in world.parties:
        world.stop(name)
    shutil.rmtree(world.root / name / "state")
    shutil.copytree(world.root / "backup", world.root / name / "state")
    world.start(name)


def failing_at_c(monkeypatch, owner, name):
    """Site c keeps failing there, until the returned list is cleared."""
    failures, real = ["on"], getattr(owner, name)

    def fail(first, *arguments, **options):
        identity = first if owner is participation else first._site.membership().identity
        if failures and identity.name == "c":
            failures.append("failed")
            raise PartyLostError("c", "broke down")
        return real(first, *arguments, **options)

    monkeypatch.setattr(owner, name, fail)
    return failures


def test_a_restored_coordinator_stops_with_the_cause_and_goes_on_from_a_sites_copy(running):
    world, job = running()
    back_up(world, HUB)
    add_day(world, 2)
    counted(world, job, 2)
    world.client().stream(job).save(world.root / "copy")
    restore(world, HUB)
    end = world.end_of(job)
    assert end.state == "paused" and "has counted 2 rounds and it 1" in end.reason
    eventually(lambda: all(world.stage(site, job) == "paused" for site in "abc"))
    restore(world, HUB)
    assert "has already ended this job" in world.end_of(job).reason

    world.stop(HUB)
    shutil.copy(world.root / "copy/state/stream.sqlite", world.hub.state("streams") / job)
    client = world.start(HUB).client()
    add_day(world, 3)
    assert rounds_of(client, client.resume(job), 3) == [(30, "abc"), (36, "abc"), (39, "abc")]


def test_a_restored_coordinator_takes_up_the_round_that_it_forgot(running, monkeypatch):
    world, job = running()
    back_up(world, HUB)
    failures = failing_at_c(monkeypatch, participation, "take_part")
    add_day(world, 2)
    eventually(lambda: "failed" in failures)
    world.stop(HUB)
    failures.clear()
    restore(world, HUB)
    assert rounds_of(world.client(), job, 2) == [(30, "abc"), (36, "abc")]


def test_a_restored_site_stops_a_stream_that_needs_it(running):
    world, job = running()
    back_up(world, "c")
    add_day(world, 2)
    counted(world, job, 2)
    restore(world, "c")
    end = world.end_of(job)
    assert end.state == "paused" and "too few sites are left: c was restored" in end.reason


def test_a_round_that_never_began_goes_on_without_a_removed_site(running, monkeypatch):
    world, job = running()
    failures = failing_at_c(monkeypatch, Streams, "batch")
    add_day(world, 2)
    eventually(lambda: "failed" in failures)
    for site in "ab":
        world.configure(site, TWO, datasets=world.datasets)
    said = world.parties[HUB]._scheduler._runs[job].standings
    eventually(lambda: all(said.said[site].min_sites == 2 for site in "ab"))
    world.hub.remove(["c"])
    assert rounds_of(world.client(), job, 2) == [(30, "abc"), (24, "ab")]


def test_a_round_that_began_is_given_up_with_its_lines(running, monkeypatch, cli):  # noqa: F811
    world, job = running()
    assert "no unfinished round" in cli("job", "give-up", "a", job).err
    failures = failing_at_c(monkeypatch, participation, "take_part")
    add_day(world, 2)
    eventually(lambda: "failed" in failures)
    world.stop("c")
    failures.clear()
    client = world.client()
    eventually(lambda: "c is not connected; 'fedmine job give-up'" in client.status(job).reason)
    client.give_up(job)
    add_day(world, 3)
    world.start("c")
    assert rounds_of(client, job, 2) == [(30, "abc"), (39, "abc")]
    for site in "abc":
        assert [e["spent"] for e in world.audit(site, job) if e["event"] == "gave up"] == [True]


def test_a_stream_resumes_without_a_site_that_lost_its_batch(running, monkeypatch, cli):  # noqa: F811
    world, job = running()
    back_up(world, "c")
    failures = failing_at_c(monkeypatch, participation, "take_part")
    add_day(world, 2)
    eventually(lambda: "failed" in failures)
    world.stop("c")
    failures.clear()
    restore(world, "c")
    end = world.end_of(job)
    assert end.state == "paused" and "round 2 cannot run again: c does not have" in end.reason
    assert cli("job", "give-up", HUB, job).status == 0
    world.hub.remove(["c"])
    for site in "ab":
        world.configure(site, TWO, datasets=world.datasets)
        world.join(site)
    add_day(world, 3, "ab")
    eventually(lambda: "c" not in world.parties[HUB]._membership.roster.cards)
    client = world.client()
    assert rounds_of(client, client.resume(job), 2) == [(30, "abc"), (26, "ab")]
    assert client.wait(job, timeout=PATIENCE).state == "paused"


@pytest.mark.parametrize("begun", [False, True])
def test_a_site_goes_by_its_own_account_of_a_round_that_was_given_up(make, begun):  # noqa: F811
    world, policy = make(), Policy(min_sites=2, neutral_coordinator=True)
    file = world.root / "a" / "sales.csv"
    file.write_text(HEADER + day_lines(1, 10))
    identity = world.homes["a"].membership().identity
    signed = SignedJob.sign(identity, "sales", world.sites, Stream(exact=True).job)
    shelf = StreamShelf(world.homes["a"], None)
    with closing(Rounds("a", signed, shelf)) as rounds:
        rounds.refresh([Source(file, **COLUMNS)])
        plan = Plan(number=1, end=rounds.readiness(10).due, sites=world.sites)
        with pytest.raises(OutdatedError):
            rounds.settle([GivenUp(plan=plan, begun=True)])
        rounds.new_batch(plan, policy)
        if begun:
            rounds.begin()
        assert rounds.settle([GivenUp(plan=plan, begun=False)]).begun == begun
    with closing(Rounds("a", signed, shelf)) as rounds:
        rounds.refresh([Source(file, **COLUMNS)])
        assert (rounds.readiness(1).enough is None) == begun
        # The other sites may not have been told, and would repeat their batches.
        with pytest.raises(JobError, match="does not have its batch"):
            rounds.stored_batch(plan, policy)
