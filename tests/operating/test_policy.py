"""A site stays in charge: refusal, approval, holds, and a coordinator that lies."""

import json
import logging
from contextlib import closing

import pytest

from coordinator import job_run
from coordinator.server import Server
from federation.errors import FedmineError, JobError
from federation.job.disclosure_plan import PERMISSIONS, plan_of
from federation.job.spec import Job
from federation.node.signed_job import SignedJob
from federation.wire.terms import Terms
from fedmine.job_contents import with_files_read
from site_node import participation
from site_node.approval.gate import Gate, seal_of
from site_node.approval.job_store import JobStore
from site_node.policy import Policy
from tests.operating.world import (
    DATASET,
    HUB,
    KEY,
    PATIENCE,
    RARE,
    SITES,
    eventually,
    lines_of,
    write_data,
)


def test_the_defaults_are_the_careful_ones(make):
    policy = make(policy="", exact=False).homes["a"].settings().policy
    assert (policy.floor, policy.min_sites, policy.approve) == (10, 3, "ask")
    assert (policy.budget, policy.total_delta) == (10, 1e-7)
    assert (policy.max_epsilon, policy.max_delta) == (3, 1e-8)
    assert policy.allowed == {"weights"} and policy == Policy()
    assert Policy.parse(dict.fromkeys(PERMISSIONS, True)).allowed == set(PERMISSIONS)


def test_a_site_refuses_before_it_sends_anything(make):
    world = make(
        policy='approve = "always"\nfloor = 2\nmin_sites = 2\n'
        "neutral_coordinator = true\npartition = true"
    ).start()
    world.configure("c", 'approve = "always"\nweights = false')
    refusals = [
        ({"min_count": 9}, "min_count 9 is below its floor of 10; use min_count 10"),
        ({"sites": ["a", "c"]}, "its policy needs at least 3 sites"),
        ({"strategy": "partition"}, "its policy does not allow partition"),
        ({"mind_map": True}, "its policy does not allow weights; turn mind_map off"),
    ]
    for options, reason in refusals:
        end = world.run(**{"mind_map": False, **options})
        assert end.reason.startswith(f"c stopped the job: {reason}")
        assert [entry["event"] for entry in world.audit("c", end.id)] == ["offered", "refused"]
    assert "has no data set named other" in world.run(dataset="other", mind_map=False).reason


def test_a_support_below_the_floor_is_refused_with_one_that_passes(make, monkeypatch):
    def opened():
        return {entry.get("name") for site in SITES for entry in world.audit(site)}

    def refuse_late(*arguments, real=job_run.take_part, **options):
        """Or the coordinator may end the job before any site has read the count."""
        try:
            return real(*arguments, **options)
        finally:
            eventually(lambda: "record count" in opened())

    monkeypatch.setattr(job_run, "take_part", refuse_late)
    world = make().start()
    end = world.run(min_count=None, min_support=0.01)
    assert "below a site's floor of 10" in end.reason
    assert opened() == {
        None,
        "announcements",
        "key numbers",
        "shared count",
        "keys match",
        "record count",
    }
    assert world.run(min_count=None, min_support=end.reason.split()[-1]).state == "succeeded"


def test_each_operator_is_told_what_a_job_discloses_and_decides(make, cli):
    world = make(policy="").start(HUB, "a", "b")
    job, client = world.submit(), world.client()
    eventually(lambda: client.status(job).reason.startswith("a has yet to approve it"))
    listing = cli("site", "approve", "a").out
    assert job in listing and world.stage("a", job) == "waiting"
    for disclosure in plan_of(Job(exact=True), 3).opens:
        assert disclosure.to_sites in listing and disclosure.to_coordinator in listing
    assert "100 with A and 99 with A and B" in listing

    # The node of c is not running, and has never heard of the job.
    for site in SITES:
        assert cli("site", "approve", site, job).out.endswith(f"Approved job {job}.\n")
    world.start("c")
    assert world.end_of(job).state == "succeeded"
    assert "takes part in no job typo" in cli("site", "approve", "a", "typo").err

    job = world.submit()
    assert cli("site", "approve", "b", job).status == 0
    assert cli("site", "reject", "b", job, "--reason", "second thoughts").status == 0
    assert (
        world.end_of(job).reason == "b stopped the job: its operator rejected it: second thoughts"
    )
    assert "rejected" in cli("site", "approve", "b", job).err


def test_the_listing_has_the_jobs_that_came_while_the_node_was_down(make, cli, monkeypatch):
    monkeypatch.setattr("fedmine.cli.commands.site._PATIENCE", PATIENCE)
    world = make(policy="")
    unasked = cli("site", "approve", "a")
    assert unasked.status == 0 and "is not shown: coordinator cannot be reached" in unasked.out

    job, over = world.start(HUB).submit("b"), world.submit("b")
    world.client("b").cancel(over)
    listing = cli("site", "approve", "a").out
    assert f"Job {job} on visits, from b" in listing and f"reject a {job}" in listing
    assert "node is not connected" in listing and over not in listing
    assert world.entry("a", job) is None

    world.start("a")
    eventually(lambda: world.stage("a", job) and "a" in world.client().connected())
    assert cli("site", "approve", "a").out.endswith("Jobs that wait for approval: 1\n")


def test_a_tightened_policy_binds_a_job_that_was_approved(make):
    world = make().start(HUB, "a", "b")
    job = world.submit()
    eventually(lambda: world.stage("a", job) == "approved")
    world.configure("a", "floor = 50")
    assert "below its floor of 50" in world.start("c").end_of(job).reason
    assert "began" not in [entry["event"] for entry in world.audit("a")]


@pytest.fixture
def admit(make):
    """Offers a job to the site a, with no network. Returns its stage, and why it is held."""
    world = make((*SITES, "d"))
    home = world.homes["a"]
    with closing(JobStore(home)) as store:
        gate = Gate(home, store)

        def admit(by="b", dataset="visits", sites=SITES, **options):
            membership = world.homes[by].membership()
            job = Job.parse(with_files_read({"exact": True} | options))
            signed = SignedJob.sign(membership.identity, dataset, sites, job)
            entry = gate.admit(signed, membership.roster)
            held = [e["risks"] for e in world.audit("a", entry.id) if e["event"] == "held"]
            admit.last = entry
            return " ".join([entry.stage, *(held[0] if held else ())])

        admit.world, admit.gate, admit.store = world, gate, store
        yield admit


def test_rules_approve_by_submitter_data_set_and_kind(admit):
    rules = '[[policy.approve]]\nsubmitter = "b"\ndataset = ["visits"]\nkind = "itemsets"\n'
    datasets = DATASET + DATASET.replace("visits", "other")
    admit.world.configure("a", rules + '[[policy.approve]]\nkind = "none"', datasets=datasets)
    assert admit() == "approved"
    assert admit(by="c") == admit(dataset="other") == "waiting"


def test_other_participants_are_held_even_after_a_failed_job(admit):
    assert admit(sites=(*SITES, "d"), min_count=1) == "refused"
    assert admit() == "approved"
    admit.store.conclude(admit.last.id, "failed")
    assert "would expose the counts of d" in admit(sites=(*SITES, "d"))
    assert admit() == "approved"

    admit.world.configure("a", 'approve = "always"', datasets=DATASET.replace("visits", "alias"))
    assert "other participants" in admit(dataset="alias", sites=("a", "b", "d"))
    admit.world.configure("a", 'approve = "always"\ncompare_days = 1e-12')
    assert admit(sites=("a", "b", "d")) == "approved"


def test_an_approval_does_not_cover_a_risk_that_arose_after_it_was_shown(admit):
    admit.world.configure("a", "")
    first, second = [admit(sites=("a", "b", other)) and admit.last.id for other in "cd"]
    seals = {job: seal_of(admit.gate._entry(job), []) for job in (first, second)}
    admit.gate.approve(first, seals[first], "someone")
    with pytest.raises(FedmineError, match="look at this one again"):
        admit.gate.approve(second, seals[second], "someone")


def test_other_cohorts_and_overlapping_periods_are_held(admit):
    text = "".join(f"{number},x,{number}\n" for number in range(80))
    (admit.world.root / "a" / "conditions.csv").write_text("PATIENT,DESCRIPTION,DAY\n" + text)
    admit.world.configure("a", 'approve = "always"', datasets=DATASET + 'time = "DAY"')
    assert admit(until=29) == admit(until=29, min_count=30) == "approved"
    assert admit(since=30, within="x") == "approved"
    assert "another cohort" in admit(until=29, within="x")
    assert "another period" in admit(until=28)
    assert "another period" in admit(since=29, until=29)


def test_a_private_job_is_never_held_and_holds_none(admit):
    assert admit(exact=False, sites=("a", "b", "d")) == admit() == "approved"
    assert admit(exact=False, within="x", sites=(*SITES, "d")) == "approved"


def test_an_exact_job_needs_the_permission_and_a_private_one_keeps_within_limits(admit):
    admit.world.configure("a", "exact = false")
    for options, reason in [
        ({}, "allow exact; leave out exact for a private job, or ask its operator to set exact ="),
        ({"kind": "stream"}, "no private form, so leave the site out, or ask its operator"),
        ({"bins": {"age": 4}}, "no private form"),
        ({"exact": False, "epsilon": 3.5}, "3.5 is above its max_epsilon of 3; use epsilon 3"),
        ({"exact": False, "delta": 1e-6}, "1e-06 is above its max_delta of 1e-08"),
    ]:
        assert admit(**options) == "refused" and reason in admit.last.reason


def test_the_approval_text_leads_with_what_matters(admit, cli):
    admit.world.configure("a", "")
    admit(exact=False)
    private = cli("site", "approve", "a", admit.last.id).out
    assert "private, with epsilon 3 and delta 1e-08" in private and "WARNING" not in private
    assert "one record: all lines with the same PATIENT" in private
    assert "0.00 of 10 spent, with room for 9 more" in private and "room for 8 more" in private
    admit()
    exact = cli("site", "approve", "a", admit.last.id).out
    assert exact.startswith("WARNING: This job is exact") and "named people" in exact.split("\n")[0]


def test_a_site_does_not_take_the_coordinators_word(make):
    world = make().start(*SITES)
    hub, member = world.hub.membership(), world.homes["a"].membership()
    server = world.enter_context(Server(hub.identity, hub.roster, world.address))

    def error_of(signed, number=1, job_id=None, sites=SITES):
        terms = Terms(job_id or signed.id, number, signed.text, sites)
        with pytest.raises(JobError) as raised, server.attempt(terms) as transport:
            for site in SITES:
                transport.receive(site, "keys")
            raise JobError("it began")
        return str(raised.value)

    signed = SignedJob.sign(member.identity, "visits", SITES, Job(min_count=50, exact=True))
    forged = SignedJob.decode(signed.text.replace('count\\":50', 'count\\":10'))
    assert "was not signed by" in error_of(forged)
    assert "other terms" in error_of(forged, job_id=signed.id, number=9)
    assert "other terms" in error_of(signed, number=8, sites=("a", "b"))
    assert error_of(signed, 2) == "it began"
    assert "has had this attempt before" in error_of(signed, 2)
    assert "has had this attempt before" in error_of(signed, 1)


def test_no_log_and_no_other_party_hears_of_a_record(make, cli, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    world = make().start()
    ends = [world.run()]
    (world.root / "c" / "conditions.csv").write_text(f"{KEY}1,{RARE}\n{KEY}2,x\n")
    ends.append(world.run(exclude=RARE))
    assert ends[1].reason.startswith("c stopped the job: its data set visits cannot be read")
    assert KEY in cli("job", "show", "c", ends[1].id).out.partition("here:")[2]

    write_data(world.root / "c", lines_of("c"))
    monkeypatch.setattr(participation, "take_part", lambda *_: {}[RARE])
    ends.append(world.run())
    assert "a local error" in ends[2].reason
    eventually(lambda: all(world.stage(site, ends[2].id) == "failed" for site in SITES))
    logs = json.dumps([caplog.text, [e.reason for e in ends], [world.audit(s) for s in SITES]])
    assert "KeyError" in logs and KEY not in logs and RARE not in logs
