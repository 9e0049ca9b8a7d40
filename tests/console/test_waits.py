"""What the pages cost when the coordinator hangs, and when there are many jobs."""

import re
import socket
from contextlib import closing

import pytest

from coordinator.job_store import JobStore as CoordinatorStore
from federation.job.spec import Job
from federation.node.signed_job import SignedJob, State
from fedmine.console.party import Party
from fedmine.console.server import serving
from fedmine.console.visit import ROWS
from site_node.approval.holds import View
from site_node.approval.job_store import JobStore, Stage
from site_node.network.coordinator_client import Asker
from tests.console.test_pages import FORM
from tests.console.visitors import Visitor, link_for
from tests.operating.world import HUB, PATIENCE, SITES, World

GLANCE, LONGER, UNKNOWN = 0.02, 0.03, "0" * 12


@pytest.fixture
def own(tmp_path):
    with World(tmp_path) as own:
        yield own


@pytest.fixture
def questions(monkeypatch):
    """How long each question to the coordinator may take."""
    asked, ask = [], Asker._ask

    def noted(asker, *requests, **options):
        asked.append(asker._patience)
        return ask(asker, *requests, **options)

    monkeypatch.setattr(Asker, "_ask", noted)
    return asked


def operator_at(own, name):
    console = own.enter_context(serving(Party(own.root / name), 0))
    return Visitor(console, link_for(console, "operator"))


def past_jobs(own, count, state="succeeded", **options):
    """In the stores of site a and the coordinator; oldest first."""
    identity, job = own.homes["a"].membership().identity, Job(exact=True, **options)
    jobs = [SignedJob.sign(identity, "visits", SITES, job) for _ in range(count)]
    with (
        closing(JobStore(own.homes["a"])) as site,
        closing(CoordinatorStore(own.hub)) as hub,
        site.transaction(),
        hub.transaction(),
    ):
        for signed in jobs:
            site.add(signed, "", View.of(signed, frozenset({"visits"}), 0).model_dump_json())
            site.approve(signed.id, "policy")
            site.begin(signed.id, 1, [])
            site.conclude(signed.id, Stage(state))
            hub.add(signed)
            hub.conclude(signed.id, State(state))
            hub.mark_saved(signed.id)
    return [signed.id for signed in jobs]


def test_no_page_waits_twice_for_a_coordinator_that_hangs(own, questions, monkeypatch):
    monkeypatch.setattr("fedmine.console.party._GLANCE", GLANCE)
    monkeypatch.setattr("fedmine.console.party._PATIENCE", LONGER)
    monkeypatch.setattr("site_node.network.diagnosis._retrace", lambda *_: questions.append("why"))
    (job,), (stream,) = past_jobs(own, 1, "failed"), past_jobs(own, 1, "paused", kind="stream")
    site, hub = operator_at(own, "a"), operator_at(own, HUB)
    own.enter_context(socket.create_server(("127.0.0.1", int(own.address.rpartition(":")[2]))))

    def seen(answer):
        waits = [*questions]
        questions.clear()
        return answer.status, waits, "cannot be reached" in answer.text

    for page in ("new", "budget", "policy", "log", "people"):
        assert seen(site.get(page)) == (200, [], False), page
    for page in ("approvals", "jobs", f"jobs/{job}", f"jobs/{job}/cancel", "roster"):
        assert seen(site.get(page)) == (200, [GLANCE], True), page
    assert seen(hub.get("sites")) == (200, [GLANCE], True)
    assert seen(site.get(f"jobs/{stream}/download")) == (409, [GLANCE], True)
    assert seen(site.get(f"approvals/{UNKNOWN}")) == (409, [LONGER], True)
    for change in (f"jobs/{job}/cancel", f"approvals/{UNKNOWN}/reject"):
        assert seen(site.post(change)) == (409, [LONGER], True), change
    assert seen(site.post("new", **FORM)) == (422, [LONGER], True)


def test_a_long_list_is_fetched_and_shown_a_page_at_a_time(own, questions, monkeypatch, cli):
    monkeypatch.setattr("fedmine.console.party._GLANCE", PATIENCE)
    monkeypatch.setattr("coordinator.job_store.PAGE", ROWS + 1)
    jobs = past_jobs(own, ROWS + 3)
    site, hub = operator_at(own, "a"), operator_at(own, HUB)

    def ids(answer):
        return re.findall(r'jobs/([0-9a-f]{12})"', answer.text)

    def check_pages(person):
        first, second = person.get("jobs"), person.get(f"jobs?skip={ROWS}")
        assert (ids(first), ids(second)) == (jobs[:2:-1], jobs[2::-1])
        assert "Older" in first.text and "Newer" not in first.text
        assert "Newer" in second.text and "Older" not in second.text

    for person in (site, hub):  # from their own stores
        check_pages(person)
    own.start(HUB)
    questions.clear()
    assert "last known" not in site.get("jobs").text and len(questions) == 1
    check_pages(site)

    budget = site.get("budget")
    assert ids(budget) == jobs[-ROWS:] and f"{len(jobs)} jobs, which no budget" in budget.text
    listed = cli("site", "budget", own.root / "a").out
    assert all(job in listed for job in jobs)
