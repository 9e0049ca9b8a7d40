"""A study's tables, and each form that they take."""

import json
import re
from dataclasses import replace
from random import Random

import polars as pl
import pytest
from scipy.stats import binomtest

import fedmine
from federation.kinds.groups import GROUP_COUNTS
from federation.kinds.precedence import PRECEDENCE
from fedmine import FedmineError, Source
from fedmine.verification import check_files
from tests.api.conftest import cli  # noqa: F401
from tests.study.support import deal, draw_patients
from tests.study.test_contrasts import ARMS, paradox, row_of

STUDY = {
    "cohort": 'count("drug:*", "dx:*") >= 1',
    "groups": ["sex=f", "sex=m"],
    "strata": "region=*",
    "precedence": True,
    "min_count": 30,
}


@pytest.fixture(scope="module")
def study():
    random = Random(0)
    return fedmine.simulate(deal(random, draw_patients(random, 800)), **STUDY)


def timed(**orders):
    """For each pair of letters: the records with that order, the reverse, and equal times."""
    lines = [
        (f"{pair}{times}{key}", item, time)
        for pair, counts in orders.items()
        for times, count in zip([(1, 2), (2, 1), (1, 1)], counts, strict=True)
        for key in range(count)
        for item, time in zip(pair, times, strict=True)
    ]
    frame = pl.DataFrame(lines, ["key", "item", "time"], orient="row")
    source = Source(frame, key="key", item="item", time="time")
    return fedmine.mine(source, precedence=True, min_count=20)


def test_precedence_names_the_commoner_direction_and_bounds_a_hidden_one():
    table = timed(ab=(25, 60, 5), cd=(70, 3, 40), ef=(50, 2, 0), gh=(15, 15, 0)).precedence
    assert table["first", "then", "count", "reverse", "both", "ratio"].rows() == [
        ("e", "f", 50, None, 52, None),
        ("c", "d", 70, None, 113, None),
        ("b", "a", 60, 25, 90, 2.4),
    ]
    for row, reverse in zip(table.to_dicts(), (2, 19, 25), strict=True):
        theirs = binomtest(row["count"], row["count"] + reverse)
        low, high = (share / (1 - share) for share in theirs.proportion_ci())
        assert [row["ratio_low"], row["p_value"]] == pytest.approx([low, theirs.pvalue])
        assert row["ratio_high"] == pytest.approx(high if row["reverse"] else float("inf"))


def test_a_study_is_shown_saved_and_verified(study, tmp_path):
    out = study.save(tmp_path / "out")
    again = fedmine.load(out)
    for name in "contrasts", "precedence", "linkage":
        assert len(getattr(study, name))
        assert getattr(again, name).equals(getattr(study, name))
    check_files(again, out)
    assert study.linkage.filter(what="people")["count"].sum() == 800
    assert all(text in str(study) for text in (STUDY["cohort"], "of 800 people", "a: sex=f"))
    page = (out / "report.html").read_text()
    assert all(f"<h2>{title}</h2>" in page for title in ("Groups", "What came first", "Linkage"))
    assert "records where count(" in page.partition("</title>")[0]
    assert all(text in study._repr_html_() for text in ("odds_ratio", "reverse", "Linkage"))


@pytest.mark.parametrize("name", ["contrasts", "precedence", "linkage"])
def test_a_missing_table_names_what_the_job_needs(name):
    with pytest.raises(FedmineError, match=f"no {name}.*(groups|precedence=True|identity)"):
        getattr(fedmine.mine([["a"]]), name)


@pytest.mark.parametrize("epsilon", [None, 3])
def test_groups_with_nothing_to_compare_are_saved_and_published(epsilon, tmp_path):
    result = fedmine.mine([["arm=a"], ["arm=b"]] * 2000, strata="arm=a", epsilon=epsilon, **ARMS)
    assert fedmine.load(result.save(tmp_path / "out")).contrasts.is_empty()
    assert pl.read_parquet(result.publish(tmp_path / "paper") / "contrasts.parquet").is_empty()


def test_a_publication_follows_from_rounded_counts_alone(tmp_path):
    result = fedmine.mine(paradox(3000), strata="case=*", **ARMS)
    counts = pl.col("count_a", "count_b")
    nudged = result.outcome.opened[GROUP_COUNTS].with_columns((counts + 2) // 5 * 5)
    outcome = replace(result.outcome, opened=result.outcome.opened | {GROUP_COUNTS: nudged})
    other = fedmine.Result(replace(result.findings, outcome=outcome))
    one, two = (
        pl.read_parquet(own.publish(tmp_path / name) / "contrasts.parquet")
        for name, own in {"one": result, "two": other}.items()
    )
    assert row_of(one, "cured") == row_of(two, "cured")
    assert row_of(one, "cured")["crude_high"] < 1 < row_of(one, "cured")["odds_low"]
    assert not one.select(pl.col("^(count|records)_.$") % 5).to_numpy().any()


def test_a_publication_withholds_each_small_cell(tmp_path):
    a = [["x", "y", "z"]] * 60 + [["x"]] * 4 + [["y"]] * 30 + [[]] * 106
    b = [["x", "y"]] * 40 + [["x"]] * 40 + [["y", "z"]] * 10 + [["y"]] * 30 + [[]] * 80
    records = [[*one, arm] for arm, own in zip(ARMS["groups"], (a, b), strict=True) for one in own]
    paper = fedmine.mine(records, **ARMS).publish(tmp_path / "groups")
    assert sorted(pl.read_parquet(paper / "contrasts.parquet")["items"].to_list()) == [["x"], ["y"]]

    paper = timed(ab=(26, 61, 0), cd=(70, 3, 0), ef=(50, 30, 4), gh=(62, 18, 0)).publish(
        tmp_path / "orders"
    )
    table = pl.read_parquet(paper / "precedence.parquet")
    assert table["first", "count", "reverse", "ratio"].rows() == [
        ("g", 60, None, None),
        ("b", 60, 25, 2.4),
        ("e", 50, None, None),
    ]
    assert table["p_value"][-1] == pytest.approx(binomtest(50, 85).pvalue)
    assert json.loads((paper / "summary.json").read_text())["withheld"][PRECEDENCE] == 1


def test_the_commands_take_a_study_and_compare_results(cli, tmp_path):  # noqa: F811
    lines = [
        f"{key},{item},{at}" for key, one in enumerate(paradox(300)) for at, item in enumerate(one)
    ]
    (tmp_path / "lines.csv").write_text("\n".join(["key,item,time", *lines]))
    mine = "mine", "lines.csv", "--key", "key", "--item", "item", "--time", "time"
    shown = cli(
        *mine, "--groups", "arm=a,arm=b", "--strata", "case=*", "--precedence", "--out", "a"
    )
    assert all(text in shown.out for text in ("b: arm=b", "odds_ratio", "What came first"))
    counted = 'count("idle", "other") > 0'
    cli(*mine, "--cohort", '"cured"', "--groups", counted, "--groups", "arm=b", "--out", "b")
    assert fedmine.load(tmp_path / "b").job.groups == (counted, "arm=b")
    assert "--groups twice" in cli(*mine, "--groups", counted).err
    assert "Surest changes" in cli("compare", "a", "b", "--out", "all.parquet").out
    for inside in ("a/itemsets.parquet", "b/more.csv"):
        assert "inside the result" in cli("compare", "a", "b", "--out", inside, "--force").err
    assert pl.read_parquet("all.parquet").equals(fedmine.compare("a", "b"))


def test_contrasts_leave_out_itemsets_under_min_size(tmp_path):
    baskets = [["x", "y", "a"], ["x", "y", "b"], ["x", "a"], ["y", "b"], ["a"], ["b"]] * 20
    baskets += [["x", "b"], ["y", "a"]] * 20 + [["z", "a"]] * 15 + [["z", "b"]] * 3
    every, pairs = (fedmine.mine(baskets, groups=['"a"', '"b"'], min_size=size) for size in (1, 2))
    assert pairs.contrasts["items"].to_list() == [["x", "y"]] and len(every.contrasts) == 4
    for result, withheld in (every, 1), (pairs, 0):
        note = (result.publish(tmp_path / str(withheld)) / "README.txt").read_text()
        assert re.search(f"contrasts.csv: .*, and {withheld} withheld", note)
