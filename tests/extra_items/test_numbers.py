"""Known answers for bins and means, and the data that they refuse."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from typer.testing import CliRunner

import fedmine
from federation.job.spec import MAX_RECORDS, Job
from federation.kinds.itemsets.extra_items import ExtraItems
from federation.kinds.numbers.sums import Scale
from fedmine import FedmineError, Source
from fedmine.cli import app
from fedmine.data_warning import DataWarning
from fedmine.tables.site_support import SiteRecords
from site_node.reading.read import read_site
from tests.extra_items.support import DATA, assert_same, needs_data

PEOPLE = pl.DataFrame({"key": range(40), "a": ["u", "v"] * 20, "x": np.arange(40.0)})


def keyed(**frames):
    return {site: Source(frame, key="key") for site, frame in frames.items()}


@needs_data
def test_hours_in_the_census(tmp_path):
    options = {"missing": "?", "max_size": 2, "max_order": 1, "means": {"hours-per-week": (0, 100)}}
    options["bins"] = {"age": 4, "capital-gain": 4, "hours-per-week": 4}
    result, people = fedmine.mine(DATA / "adult.csv", **options), pl.read_csv(DATA / "adult.csv")
    assert result.bins["item"].to_list() == [
        *("age=(-inf,28)", "age=[28,37)", "age=[37,48)", "age=[48,inf)"),
        *("capital-gain=(-inf,0]", "capital-gain=(0,inf)"),
        *("hours-per-week=(-inf,40)", "hours-per-week=[40,45)", "hours-per-week=[45,inf)"),
    ]
    rows = {frozenset(row["items"]): row for row in result.means.to_dicts()}
    hours, women = people["hours-per-week"], people["sex"] == "Female"
    row = rows[frozenset(["sex=Female"])]
    welch = stats.ttest_ind(hours.filter(women), hours.filter(~women), equal_var=False)
    assert row["extraordinary"] and row["z"] == pytest.approx(welch.statistic)
    assert row["mean"] == pytest.approx(hours.filter(women).mean())
    # They work long hours, but no longer than the others with that income.
    row = rows[frozenset(["education=Bachelors", "income=>50K"])]
    assert row["others_z"] > 20 and row["parent"] == ["income=>50K"] and not row["extraordinary"]
    assert not any("hours" in item for subset in rows for item in subset)
    assert_same(result, fedmine.simulate(DATA / "adult.csv", split="hybrid", **options))
    assert_same(result, fedmine.load(result.save(tmp_path / "out")))
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "have a mean hours-per-week of" in report and "age (range)" in report
    assert "capital-gain has 2 bins, not 4" in result.summary()


def test_noise_is_not_extraordinary_and_a_planted_subrule_is():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.integers(0, 3, 9000) for name in "abcdefgh"})
    planted = (frame["a"].to_numpy() == 0) * (1 + 2 * (frame["b"].to_numpy() == 0))

    def found(x):
        means = fedmine.mine(frame.with_columns(x=x), means={"x": (-10, 20)}).means
        assert len(means) == 24 + 28 * 9 and (means["p_value"] < 0.05).any()
        return {" ".join(sorted(items)) for items in means.filter("extraordinary")["items"]}

    assert found(random.normal(size=9000)) == set()
    extraordinary = found(random.normal(size=9000) + planted)
    assert {"a=0", "a=0 b=0"} <= extraordinary
    assert {item[0] for subset in extraordinary for item in subset.split()} == {"a", "b"}


def test_processes_bin_and_average_as_one_owner_does():
    options = {"bins": {"x": 3}, "means": {"x": (0, 40)}, "min_count": 5, "key": "key"}
    federated = fedmine.simulate(PEOPLE, split="hybrid", sites=2, transport="grpc", **options)
    assert_same(fedmine.mine(PEOPLE, **options), federated)


def test_sites_that_disagree_on_a_value_need_an_owner():
    other = PEOPLE.with_columns(x=pl.when(key=7).then(7.000001).otherwise("x"))
    sites, options = keyed(clinic=PEOPLE, lab=other[:20]), {"means": {"x": (0, 40)}}
    with pytest.raises(FedmineError, match=r"different values of x; .*owners="):
        fedmine.simulate(sites, **options)
    owned = fedmine.simulate(sites, owners={"X": "clinic"}, **options)
    assert_same(owned, fedmine.mine(PEOPLE, key="key", **options))
    with pytest.raises(FedmineError, match="'clnic', which is no site here; use clinic, lab"):
        fedmine.simulate(sites, owners={"x": "clnic"}, **options)


def test_a_value_that_only_another_site_has_is_refused_under_an_owner():
    sites = keyed(
        clinic=PEOPLE.with_columns(x=pl.when(pl.col("key") > 0).then("x")), lab=PEOPLE[:5]
    )
    with pytest.raises(FedmineError, match="at another site but not at clinic"):
        fedmine.simulate(sites, bins="x=2", owners="x=clinic")
    assert fedmine.simulate(sites, bins="x=2").bins["count"].to_list() == [20, 20]


@pytest.mark.parametrize("split", ["horizontal", "vertical"])
def test_values_outside_the_bounds_are_never_changed_unasked(split):
    options = {"means": {"x": (0, 30)}, "split": split, "key": "key"}
    with pytest.raises(FedmineError, match="x has a value outside its bounds, 0 to 30"):
        fedmine.simulate(PEOPLE, **options)
    clipped, omitted = (
        fedmine.simulate(PEOPLE, outside=way, **options) for way in ("clip", "omit")
    )
    assert "is 18.375 in 40 records" in clipped.summary() and "clipped to 0 to 30" in str(clipped)
    assert "is 15 in 31 records" in omitted.summary() and "left out beyond" in str(omitted)


@pytest.mark.parametrize("records", [1, 1000, MAX_RECORDS])
@pytest.mark.parametrize("bounds", [(0, 1), (-1e18, 1e18), (1e15, 1e15 + 9), (-3e-30, 1e-31)])
def test_no_sum_can_wrap(bounds, records):
    scale = Scale.finest(*bounds, records)
    low, high = scale.units(np.array(bounds, float)).tolist()
    assert 0 <= low <= 1 and 9 <= high <= scale.span and records * high**2 < 2**63


def test_the_largest_sums_stay_exact_over_shared_records():
    frame = pl.DataFrame({"a": ["u", "v"] * 4600, "x": [1e9 + 30, 1e9 + 30, 1e9 + 30, 1e9] * 2300})
    result = fedmine.simulate(frame, split="vertical", means={"x": (1e9, 1e9 + 30)})
    assert result.outcome.opened["sums"]["squares"].max() > 2**62
    assert sorted(result.means["mean", "deviation"].rows()) == [
        (1e9 + 15, pytest.approx(15, rel=1e-3)),
        (1e9 + 30, 0),
    ]


def test_a_cohort_can_be_a_bin_with_given_edges():
    options = {"bins": {"x": [0, 25]}, "within": "x=[0,25)", "means": {"x": (0, 30)}, "key": "key"}
    result = fedmine.simulate(PEOPLE, split="hybrid", **options)
    assert result.records == 25 and result.bins["count"].to_list() == [None, 25, None]
    assert result.means["items"].explode().sort().to_list() == ["a=u", "a=v"]


def test_close_values_need_a_grid():
    years = PEOPLE.select(year=pl.col("key") + 1950)
    assert "set a finer grid" in fedmine.mine(years, bins={"year": 4}).summary()
    result = fedmine.mine(years, bins={"year": 4}, grid={"year": (1900, 2030, 1)})
    assert result.bins["high"].to_list() == [1960, 1970, 1980, np.inf]


def test_a_column_of_amounts_without_bins_gets_a_warning():
    frame = pl.DataFrame({"pay": np.arange(200) * 1.5, "town": [f"t{n}" for n in range(200)]})
    with pytest.warns(DataWarning, match=r"in pay \(200\); if they are amounts, set bins"):
        result = fedmine.mine(frame)
    assert result.itemsets.is_empty() and "set bins" not in result.summary()
    assert "set bins" in fedmine.Result(result.findings).summary()  # as a real site gets it
    for options in ({"bins": "pay=4"}, {"exclude": "pay=*"}):
        assert fedmine.mine(frame, min_count=10, **options).warnings == ()


def test_nothing_frequent_still_saves(tmp_path):
    result = fedmine.simulate(PEOPLE["x", "key"], split="hybrid", means="x=0,40", bins="x=[1]")
    assert result.means.is_empty() and "No subset has 10" in (
        result.save(tmp_path / "out") / "report.html"
    ).read_text("utf-8")
    assert fedmine.simulate(PEOPLE["x", "key"], split="vertical", means="x=0,40").means.is_empty()


def test_the_command_line(tmp_path):
    PEOPLE.drop("key").rename({"x": "=x"}).write_csv(tmp_path / "people.csv")
    flags = ["--bins", "=x=10,20", "--means", "=x=0,40", "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(app, ["mine", str(tmp_path / "people.csv"), *flags])
    assert done.exit_code == 0 and "of 2 subsets tested" in done.output
    assert "\n'=x,\"'=x=[10,20)\"," in (tmp_path / "out" / "bins.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": {"y": 4}}, "fewer than 10 records have a number in 'y'; check the column's name"),
        ({"bins": {"a": 4}}, "'u', which is no number"),
        ({"bins": {"x": 500}}, r"write one edge as a list, \[500\]"),
        ({"bins": {"x": [1, float("nan")]}}, "a list of 1 to 1,000 edges"),
        ({"bins": ["x=4", "X=2"]}, "names a column twice"),
        ({"means": "x"}, "name=value"),
        ({"means": {"x": (5, 5)}}, "the lowest and the highest"),
        ({"means": {"x": (50, 60)}, "outside": "omit"}, "too few records have x within"),
        ({"grid": "x=0,10,1"}, "grid is for quantiles"),
        ({"bins": "x=4", "grid": "x=0,1e9,1"}, "more than 10,000 steps"),
        ({"owners": "x=a"}, "neither bins nor means"),
        ({"bins": "x=4", "within": "x=[0,10)"}, "only if it has edges and no owner"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(FedmineError, match=message):
        fedmine.mine(PEOPLE, **options)


def test_flags_and_keywords_give_one_job():
    flags = {"bins": ["b=65,18", "a=4"], "means": ["h=0,100"]}
    job = Job.parse({"bins": {"a": 4, "b": np.array([18, 65])}, "means": {"h": [0, 100]}})
    assert Job.parse(flags).model_dump_json() == job.model_dump_json()
    assert Job.model_validate_json(job.model_dump_json()) == job


@pytest.mark.parametrize("within", ["level1=odd", "*n*"])
def test_a_cohort_cannot_cover_a_bin_that_is_settled_after_it(within):
    frame = pl.DataFrame({"a": ["one", "two"] * 30, "x": range(60)})
    options = {"bins": {"x": [30]}, "within": within, "min_count": 5}
    options["taxonomy"] = {"x=[30,inf)": "odd", "a=one": "odd"}
    assert fedmine.mine(frame, **options).records == (60 if "*" in within else 45)
    with pytest.raises(fedmine.FedmineError, match="within covers a bin of x"):
        fedmine.simulate(frame, split="horizontal", owners={"x": "site1"}, **options)


def test_a_sites_records_get_the_bins_and_categories_of_a_finished_job():
    frame = pl.DataFrame({"a": ["u", "v", "w"] * 20, "x": [0] * 40 + [*range(1, 21)]})
    outcome = fedmine.mine(frame, bins={"x": 4}, taxonomy={"a=u": "c", "a=v": "c"}).outcome
    assert "x=(-inf,0]" in outcome.items["label"]
    dataset = read_site([Source(frame)], outcome.job)
    mined = ExtraItems(outcome.job).as_mined(dataset, outcome.opened)
    assert SiteRecords(mined, outcome).weights().tolist() == outcome.weights.tolist()
