"""What the pages say and do."""

import io
import re
import zipfile
from dataclasses import replace

import polars as pl

import fedmine
from federation.errors import FedmineError, PartyLostError
from federation.job.outcome import Local
from federation.job.outcome_codec import decode_findings, encode_findings
from federation.job.spec import Job
from federation.node.outcome_files import Outcomes
from fedmine.console import job_form
from fedmine.console.party import Party
from fedmine.console.server import serving
from site_node.approval.review import Review
from site_node.network.coordinator_client import Asker
from tests import oracle
from tests.console.visitors import Visitor, link_for
from tests.operating.world import HUB, KEY, PATIENCE, SITES, World, eventually, pooled
from tests.streams.support import day_lines, stock

FORM = {"dataset": "visits", "sites": SITES, "min_count": 20, "exact": "on", "action": "submit"}


def test_the_form_has_every_option_and_an_empty_one_changes_none(visitor):
    page = visitor("analyst").get("new").text
    assert all(page.count(f' name="{name}"') == 1 for name in Job.model_fields)
    blank = {one.name: one.default for one in job_form.INPUTS.values()}
    assert not job_form.job_from(blank, None).model_fields_set
    typed = {"mind_map": "off", "bins": "age=18,65\r\n\r\n", "groups": "a\nb", "min_support": " 5%"}
    job = Job(mind_map=False, bins={"age": (18, 65)}, groups=["a", "b"], min_support=0.05)
    assert job_form.job_from(blank | typed, None) == job
    assert (
        "dairy"
        in job_form.job_from({"taxonomy": "item\tkind\r\nmilk\tdairy"}, None).model_dump_json()
    )


def test_no_field_reads_a_file_that_it_names(tmp_path, visitor):
    (path := tmp_path / "names.csv").write_text("item,kind\nunseen,unseen too\n")
    folder = fedmine.mine([["unseen"]], min_count=1).save(tmp_path / "result")
    analyst, form = visitor("analyst"), FORM | {"action": "check"}
    assert f"items = ['{path}']" in analyst.post("new", **form, items=path).text
    assert "takes part in no job" in analyst.post("new", **form, start_from=folder).text
    for name in job_form.INPUTS.keys() - {"start_from"}:
        try:
            told = job_form.job_from({name: str(path)}, None).model_dump_json()
        except FedmineError as error:
            told = str(error)
        assert "unseen" not in told, name


def test_a_job_that_the_own_site_would_refuse_is_not_sent(world, visitor):
    analyst, before = visitor("analyst"), len(world.client().jobs())
    for change, told in [
        ({"sites": ["a", "b"]}, "needs at least 3 sites"),
        ({"sites": ["b", "c"]}, "add a to the sites"),
        ({"dataset": "other"}, "no data set named other"),
        ({"exact": "", "epsilon": 4}, "above its max_epsilon of 3"),
        ({"min_count": "many"}, "min_count must be a valid integer"),
        ({"purpose": "w" * 2001}, "purpose has 2,001 characters; cut it to 2,000</p>"),
    ]:
        answer = analyst.post("new", **FORM | change)
        assert answer.status == 422 and told in answer.text
    checked = {"action": "check", "max_size": "all", "min_confidence": "1.1%"}
    page = analyst.post("new", **FORM | checked).text
    assert "max_size = all" in page and re.search(r"min_confidence = 0\.011\b", page)
    assert len(world.client().jobs()) == before


def test_a_form_sent_twice_is_one_job_and_an_analyst_cancels_only_the_sites_own(
    world, visitor, waiting
):
    analyst, theirs = visitor("analyst"), waiting()
    (own,) = {analyst.post("new", **FORM).headers["Location"][-12:] for _ in range(2)}
    assert "cancels only the jobs of a" in analyst.post(f"jobs/{theirs}/cancel").text
    analyst.post(f"jobs/{own}/cancel")
    assert [world.client().status(job).state for job in (own, theirs)] == ["cancelled", "waiting"]
    assert "was cancelled" in analyst.get(f"jobs/{own}/download").text
    for path in (f"jobs/{own}/cancel", f"approvals/{own}/reject"):  # nothing is left to confirm
        assert visitor("operator").get(path).headers["Location"].endswith(f"jobs/{own}")
    assert "has no result" in analyst.get(f"jobs/{theirs}/report").text


def test_stopping_a_job_takes_a_second_step(world, visitor, waiting):
    operator, job = visitor("operator"), waiting(purpose="Plan clinics")
    page = operator.get(f"jobs/{job}").text
    assert f'href="{operator.address.base}jobs/{job}/cancel"' in page
    for path in (f"jobs/{job}/cancel", f"approvals/{job}/reject"):
        question = operator.get(path).text
        assert "Plan clinics" in question and f'action="{operator.address.base}{path}"' in question
    assert "cancels only the jobs of a" in visitor("analyst").get(f"jobs/{job}/cancel").text
    assert world.client().status(job).state == world.stage("a", job) == "waiting"


def test_a_form_whose_answer_was_lost_makes_no_second_job(world, visitor, waiting, monkeypatch):
    analyst, before, send = visitor("analyst"), len(world.client().jobs()), Asker.submit

    def lose_the_answer(asker, signed):
        send(asker, signed)
        raise PartyLostError(HUB, "hung up")

    with monkeypatch.context() as patch:
        patch.setattr(Asker, "submit", lose_the_answer)
        first = analyst.post("new", **FORM, form_nonce="first")
    assert "Not confirmed" in first.text
    # As when that very job has taken the last of the budget.
    monkeypatch.setattr(Review, "objection_to", lambda *_: "nothing is left")
    again = [analyst.post("new", **FORM, form_nonce=first.hidden("form_nonce")) for _ in range(2)]
    jobs = world.client().jobs()
    assert len(jobs) == before + 1
    assert {answer.headers["Location"][-12:] for answer in again} == {jobs[0].id}


def test_an_approval_needs_the_seal_of_that_very_page(world, visitor, waiting):
    approver, first, second = visitor("approver"), waiting(), waiting()
    seal = approver.get(f"approvals/{first}").hidden("seal")
    for wrong in (seal, ""):
        assert (
            "look at this one again"
            in approver.post(f"approvals/{second}/approve", seal=wrong).text
        )
    assert world.stage("a", second) == "waiting"


def test_the_brief_and_the_budget_page_show_what_a_job_costs(world, visitor, waiting, cli):
    approver, job = visitor("approver"), waiting(exact=False, min_count=100)
    brief = approver.get(f"approvals/{job}")
    assert "epsilon 0.00 of 10 spent" in brief.text and "epsilon 2.73 of 10 spent" in brief.text
    approver.post(f"approvals/{job}/approve", seal=brief.hidden("seal"))
    eventually(lambda: world.stage("a", job) != "approved")
    page = approver.get("budget").text
    spent = re.search("spent: (.*)", cli("site", "budget", world.root / "a").out)[1]
    assert job in page and spent in page and "0.00" not in spent and page.count("<circle") == 1


def test_the_pages_and_results_stay_while_the_others_are_down(tmp_path, cli, world):
    with World(tmp_path / "own") as own:
        own.configure("a", "")
        job = own.start(HUB, "b", "c").submit("b", purpose="Plan clinics")
        site, hub = (own.enter_context(serving(Party(own.root / one), 0)) for one in ("a", HUB))
        approver, analyst = (Visitor(site, link_for(site, one)) for one in ("approver", "analyst"))
        assert "Read and decide" in approver.get(f"jobs/{job}").text
        page = approver.get("approvals").text
        assert f"approvals/{job}" in page and "is not connected" in page and "Nothing" not in page
        seal = approver.get(f"approvals/{job}").hidden("seal")
        approver.post(f"approvals/{job}/approve", seal=seal)
        own.start("a")
        eventually(lambda: own.stage("a", job) == "succeeded")
        checked = analyst.post("new", **FORM | {"action": "check", "start_from": job})
        assert f"start_from = an earlier result's {len(pooled(20))} itemsets" in checked.text
        for name in (HUB, *SITES):
            own.stop(name)

        for console in (site, hub):
            operator = Visitor(console, link_for(console, "operator"))
            assert {operator.get(path).status for _, path, _ in console.menu} == {200}
            page = operator.get("jobs").text
            assert "last known" in page and "succeeded" in page and "Plan clinics" in page
            assert "The log is intact" in operator.get("log").text
            log = console.party.home.folder / "audit.log"
            log.write_text(log.read_text().replace("Plan clinics", "Plan nothing") + "rubbish\n")
            assert "does not match its hash" in operator.get("log").text
        assert "last known" not in analyst.get(f"jobs/{job}").text
        assert KEY in approver.get("data").text
        assert own.address in approver.get("jobs").text
        assert own.address not in analyst.get("jobs").text

        outcomes, attempt = Outcomes(own.homes["a"]), own.entry("a", job).attempt
        local = Local({"a": {"own": pl.DataFrame({"key": [KEY]})}})
        findings = replace(decode_findings(outcomes.read(job, attempt)), local=local)
        outcomes.write(job, attempt, encode_findings(findings))
        zipfile.ZipFile(io.BytesIO(analyst.get(f"jobs/{job}/download").body)).extractall()
        assert oracle.itemsets_of(fedmine.load(job).itemsets) == pooled(20)
        assert cli("verify", job, "--roster", own.hub.roster_path).status == 0
        assert not (tmp_path / job / "local").exists()
        outcomes.result_folder(job).mkdir()
        (outcomes.result_folder(job) / "report.html").write_text("as the node saved it")
        report = analyst.get(f"jobs/{job}/report")
        assert report.text == "as the node saved it"
        assert report.headers["Content-Security-Policy"].startswith("sandbox ")
        taken = (own.root / "a" / "audit.log").read_text().splitlines()[-1]
        assert '"by": "The analyst (console)", "part": "report"' in taken

        own.configure("a", 'floor = "a password"')
        assert "a password" in approver.get("policy").text
        answers = [analyst.get("jobs"), analyst.get("new"), analyst.post("new", **FORM)]
        assert all(
            "tell its operator" in one.text and "password" not in one.text for one in answers
        )


def test_a_stream_is_submitted_followed_and_taken_away(tmp_path, world, monkeypatch):
    monkeypatch.setattr("site_node.streams.feed.QUIET_SECONDS", 0)
    monkeypatch.setattr("site_node.node.TENDING_SECONDS", 0.05)
    with World(tmp_path) as own, serving(Party(tmp_path / HUB), 0) as hub:
        stock(own, dict.fromkeys(SITES, day_lines(1, 10)))
        own.start()
        analyst = Visitor(hub, link_for(hub, "analyst"))
        form = FORM | {"dataset": "sales", "kind": "stream", "min_count": 10}
        page = analyst.post("new", **form).headers["Location"]
        own.client().wait(page[-12:], rounds=1, timeout=PATIENCE)
        assert "It has counted 1 round." in analyst.get(page).text
        zipfile.ZipFile(io.BytesIO(analyst.get(f"{page}/download").body)).extractall(tmp_path)
        assert fedmine.Stream.open(tmp_path / page[-12:]).rounds == 1
