import random
import re
from dataclasses import replace
from itertools import combinations

import polars as pl
import pytest

import fedmine
from federation.job.coalitions import coalitions
from federation.job.disclosure_plan import plan_of
from federation.job.spec import Job
from fedmine.outputs.report import report_page
from fedmine.outputs.report.chosen import chosen_page
from fedmine.outputs.report.overview import subtitle_of
from fedmine.outputs.report.sections import disclosure, job
from fedmine.outputs.report.sections import rules as rules_section
from tests.api.test_text_stays_text import LABELS

RULES = "section:has(.plot)"


@pytest.fixture(scope="module")
def result():
    draw = random.Random(3)
    goods = [f"{kind} {food}" for kind in ("Red", "old") for food in ("tea", "jam", "wine", "rice")]
    baskets = [draw.sample(goods, draw.randint(1, 6)) for _ in range(200)]
    return fedmine.simulate(baskets, split="hybrid", min_count=10, min_confidence=0.4)


def status(page):
    return page.texts(f"{RULES} .status")[0]


def section(page, title):
    return page.each("nav a", "node.hash")[page.texts("nav a").index(title)]


def test_redundant_rules_are_hidden_at_first(show, result):
    page, kept = show(report_page(result, [])), result.rules.filter(~pl.col("redundant"))
    assert 10 < len(kept) < len(result.rules)
    hidden = len(result.rules) - len(kept)
    assert status(page) == f"1–10 of {len(kept)} rules; {hidden} hidden as redundant"
    first = f"{RULES} tbody tr:first-child"
    assert page.texts(f"{first} .item") == [*kept["antecedent"][0], *kept["consequent"][0]]
    assert page.texts(f"{first} td:last-child") == [f"{kept['lift'][0]:.2f}"]
    page.click(f"{RULES} [type=checkbox]")
    page.click(f"{RULES} .pager button:last-child")
    assert status(page) == f"11–20 of {len(result.rules)} rules"


def test_the_table_sorts_and_searches(show, result):
    page, kept = show(report_page(result, [])), result.rules.filter(~pl.col("redundant"))
    for descending in (True, False):
        page.click(f"{RULES} th:nth-child(3) button")
        shown = [int(text) for text in page.texts(f"{RULES} td:nth-child(3)")]
        assert shown == kept["count"].sort(descending=descending).head(10).to_list()
    page.type(f"{RULES} [type=search]", "red JAM")
    texts = [" ".join(left + right) for left, right in kept["antecedent", "consequent"].rows()]
    assert f"of {sum('Red' in text and 'jam' in text for text in texts)} rules" in status(page)
    page.type(f"{RULES} [type=search]", "caviar")
    assert status(page) == "No rules"


def test_a_box_in_the_plot_chooses_rows(show):
    baskets = [["a", "b"]] * 4 + [["a"]] * 4 + [["c", "d"]] * 20 + [["c"]] * 19
    page = show(report_page(fedmine.mine(baskets, min_count=2), []))
    page.drag(".overlay", (0.5, 0.01), (0.999, 0.4))
    assert page.texts(f"{RULES} .item") == ["d", "c"]
    page.reload()
    assert page.texts(f"{RULES} .item") == ["d", "c"]
    page.click(".overlay")
    assert status(page) == "1–4 of 4 rules"


def test_the_graphs_and_the_disclosures(show, result):
    page = show(report_page(result, ["A remark."]))
    assert set(page.texts(f"{section(page, 'Skeleton')} .node")) == set(result.skeleton)
    assert len(page.texts(f"{section(page, 'Skeleton')} .edge")) == len(result.skeleton.edges)
    higher, best = section(page, "Higher order"), result.higher_order.row(0, named=True)
    assert {*best["left"], *best["right"], *best["via"]} <= set(page.texts(f"{higher} .node"))
    assert page.texts(f"{higher} .status") == [f"1–10 of {len(result.higher_order) // 2} pairs"]
    assert page.texts(".party") == [*result.sites, "coordinator"]
    listed = [text.partition(",")[0] for text in page.texts(".prose td:first-child")]
    opens = plan_of(result.job, 3, identities=True).opens
    assert listed[: len(opens)] == opens
    assert {"every member", "two of the committee"} < {*listed}
    assert any(text.endswith(f"keys: {', '.join(result.sites)}.") for text in page.texts("p"))
    assert "A remark." in page.texts(".note")


@pytest.mark.parametrize(
    ("options", "who", "learns"),
    [
        ({"sites": 2}, "the coordinator and any site", "all that two of the committee could"),
        ({"shared_keys": True}, "the coordinator and any site", "a guessed key is"),
        ({"identities": True}, "the coordinator and any site", "name and birth date"),
        ({"identities": None}, "the coordinator and any site", "only if the sites match"),
        ({"record_links": True}, "the coordinator and any site", "keys and link values"),
        ({"record_links": True}, "two of the committee", "tied records' frequent items"),
        ({"means": {"pay": [0, 9]}}, "two of the committee", "numeric values"),
        ({"kind": "stream"}, "two of a round's committee", "the coordinator joins"),
        ({"epsilon": 1}, "any sites", "parts of the noise"),
    ],
)
def test_a_coalition_is_told_just_what_it_could_learn(options, who, learns):
    def told(sites=3, identities=False, **own):
        return coalitions(Job.parse(own), sites, identities=identities).get(who, "")

    assert learns in told(**options) and learns not in told()


def test_only_a_simulation_is_called_one(result, monkeypatch):
    page = report_page(result, [])
    assert "Simulated on one machine, as 3 sites" in page and "This was a simulation" in page
    assert "No party saw" not in page
    signed = result.findings.receipt.model_copy(update={"signed_job": "a job"})
    for receipt in (signed, None):
        monkeypatch.setattr(result, "findings", replace(result.findings, receipt=receipt))
        assert "imulat" not in subtitle_of(result) + disclosure.section(result).intro


@pytest.mark.parametrize(
    ("kind", "own", "others"),
    [
        ("itemsets", "min_via strategy", "contiguous min_participation every max_ties mean_alpha"),
        ("sequences", "contiguous", "min_via strategy mind_map precedence windows shared_keys"),
    ],
)
def test_only_the_jobs_own_options_are_listed(kind, own, others):
    lines = pl.DataFrame({"id": [1, 1], "item": ["a", "b"], "at": [1, 2]})
    found = fedmine.mine(lines, id="id", item="item", time="at", kind=kind, min_count=1)
    listed = {*re.findall("<dt>(.*?)</dt>", job.section(found).blocks[-1])}
    assert {"min_count", "max_size", *own.split()} <= listed
    assert listed.isdisjoint(others.split())


def test_labels_stay_text(show):
    why = {"purpose": "<img src=x> in tea", "reference": "EC 12/3"}
    result = fedmine.mine([LABELS] * 2 + [["z"]], min_count=2, min_weight=0, **why)
    page = show(report_page(result, ["<img src=x>"]))
    assert page.texts("main > :first-child dd") == [*why.values()]
    assert page.evaluate("document.scripts.length + document.images.length") == 1
    assert {label for label in LABELS if label.isprintable() and len(label) < 27} < set(
        page.texts(".node")
    )
    page.type(f"{RULES} [type=search]", "<script>")
    assert "<script>alert(1)</script>" in page.texts(f"{RULES} .item")


def test_past_the_limit_redundant_rules_go_first(show, result, monkeypatch):
    kept = (~result.rules["redundant"]).sum()
    monkeypatch.setattr(rules_section, "RULE_ROWS", kept + 1)
    page = show(report_page(result, []))
    left_out = f"This page leaves out {len(result.rules) - kept - 1} more"
    assert status(page) == f"1–10 of {kept} rules; 1 hidden as redundant. {left_out}."
    page.type(f"{RULES} [type=search]", "caviar")
    assert status(page) == f"No rules among the first {kept + 1}. {left_out}, which may match."


@pytest.mark.parametrize("baskets", [[], [["a"]] * 2, [["a", "b"]] * 2])
def test_the_smallest_results_have_a_page(show, baskets):
    page = show(report_page(fedmine.mine(baskets, min_count=2), []))
    assert ("Rules" in page.texts("h2")) == (baskets == [["a", "b"]] * 2)
    assert "NaN" not in page.evaluate("document.querySelector('main').innerHTML")


def test_findings_are_no_variants_and_an_exception_shows(show):
    baskets = [list("abcd")] * 50 + [["x", "y"]] * 3000 + [["x"], ["y"]] + [["z"]] * 3000
    page = show(report_page(fedmine.mine(baskets, min_count=20), []))
    first, second = page.texts(".findings p")
    assert "100% also have" in first
    assert second.startswith("Of 3,001 records with ")
    assert "99.97% also have" in second


def test_a_cohort_is_named_by_its_label(show):
    lines = pl.DataFrame({"who": [1, 2], "code": ["I10"] * 2, "text": ["Hypertension"] * 2})
    found = fedmine.mine(lines, id="who", item="code", label="text", within="i10", min_count=2)
    assert show(report_page(found, [])).texts("h1") == ["Patterns in 2 records with Hypertension"]


def test_wide_labels_do_not_overlap(show):
    names = [f"WOMEN'S WARM WOOL MUFF {number}" for number in range(30)]
    page = show(report_page(fedmine.mine([["HUB", name] for name in names], min_count=1), []))
    edges = "(box => [box.left, box.right, box.top, box.bottom])(node.getBoundingClientRect())"
    boxes = page.each(f"{section(page, 'Skeleton')} .node text", edges)
    assert len(boxes) == 31
    for a, b in combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_a_page_of_chosen_rules_has_only_those_as_text(show):
    result = fedmine.mine([LABELS] * 2 + [["z"]], min_count=2).with_options(having="<script>*")
    chosen = result.top(20)
    page = show(chosen_page(result, chosen, ["jaccard"], "<img src=x>"))
    assert page.texts("h2") == ["Rules", "Disclosure"]
    assert page.texts("th")[-1] == "jaccard"
    assert page.texts(".item").count("<script>alert(1)</script>") == len(chosen) > 10
    assert page.evaluate("document.scripts.length + document.images.length") == 1
