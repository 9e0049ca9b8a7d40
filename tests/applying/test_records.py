"""Records are read as the job read them, and none drops out or shifts."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import fedmine
from fedmine import FedmineError
from fedmine.data_warning import DataWarning

TESTS = Path(__file__).parents[1]
ADULT = TESTS.parents[1] / "shared" / "data" / "adult.csv"
PEOPLE = pl.DataFrame(
    {
        "age": [20 + row % 50 for row in range(200)],
        "Home-Town": ["Ayr", "Bath", "Ayr"] * 66 + ["Bath"] * 2,
        "pay": ["High" if row % 50 >= 30 else "Low" for row in range(200)],
    }
)
BASKETS = [["tea", "milk"]] * 20 + [["jam", "bread"]] * 10


@pytest.fixture(scope="module")
def people():
    return fedmine.mine(PEOPLE, bins={"age": [50]})


@pytest.fixture(scope="module")
def shop():
    return fedmine.mine(BASKETS)


def test_the_mined_records_give_the_counts_with_quantiles_and_categories(tmp_path):
    taxonomy = pl.DataFrame({"home town": ["Ayr", "Bath"], "land": ["Scotland", "England"]})
    result = fedmine.simulate(PEOPLE, split="horizontal", bins={"age": 4}, taxonomy=taxonomy)
    result = fedmine.load(result.save(tmp_path / "out"))
    respelled = PEOPLE.rename({"Home-Town": "HOME TOWN"}).with_columns(
        pl.col("pay").str.to_uppercase()
    )
    assert result.transform(respelled).sum(axis=0).tolist() == result.itemsets["count"].to_list()
    assert len(result.holding(PEOPLE, "land=scotland")) == 132
    for target in ("home town", "age"):  # neither a class nor its category gives itself away
        blind = PEOPLE.drop("age" if target == "age" else "Home-Town")
        assert result.predict(PEOPLE, target).equals(result.predict(blind, target))


def test_a_basket_gets_its_bins(people):
    for basket in ({"age": 55}, "age=50", ["AGE=[50,inf)"]):
        assert people.recommend(basket, 1)["item"].to_list() == ["pay=High"]
    assert people.predict([["age=49.5"], ["age=50"]], "pay")["prediction"].to_list() == [
        "Low",
        "High",
    ]
    assert people.predict({"age": 55, "Home-Town": "Ayr"}, "pay")["prediction"].item() == "High"
    found = people.recommend(pl.DataFrame({"age": [55, 55], "pay": ["unheard of", None]}))
    assert found.filter(pl.col("item").str.starts_with("pay"))["record"].to_list() == [2]


@pytest.mark.parametrize("form", ["polars", "pandas", "csv"])
def test_an_empty_row_keeps_its_place(people, form, tmp_path):
    cells = {"age": [None, 60, None, 25, 61], "Home-Town": [None] * 5, "pay": [None] * 4 + ["Low"]}
    data = pd.DataFrame(cells) if form == "pandas" else pl.DataFrame(cells)
    if form == "csv":
        data.write_csv(data := tmp_path / "new.csv")
    found = people.predict(data, "pay")
    assert found["record"].to_list() == [1, 2, 3, 4, 5]
    assert found["prediction"].to_list() == ["Low", "High", "Low", "Low", "High"]
    assert found["antecedent"].list.len().to_list() == [0, 1, 0, 1, 1]
    assert people.evaluate(data, "pay")["records", "unscored", "accuracy"].row(0) == (1, 4, 0)
    assert people.predict(data, "pay", where="age>30")["record"].to_list() == [2, 5]


def test_a_blank_line_is_an_empty_basket(shop, tmp_path):
    (file := tmp_path / "new.baskets").write_text("tea,x\n\njam,x\n\n")
    assert shop.recommend(file)["record", "item"].rows() == [(1, "milk"), (3, "bread")]
    with pytest.raises(FedmineError, match="pass Path"):
        shop.recommend(str(file))


def test_records_go_by_key_or_id(shop):
    lines = pl.DataFrame({"order": ["007", "b", "007", "c"], "what": ["x", "jam", "Tea", None]})
    expected = [("007", "milk"), ("b", "bread")]
    assert shop.recommend(lines, id="order", item="what")["record", "item"].rows() == expected
    assert shop.recommend({"007": ["tea"], "b": {"jam"}})["record", "item"].rows() == expected
    assert shop.holding(lines, key="order", item="what")["record"].to_list() == ["007", "b", "c"]
    assert shop.recommend(pl.Series([None, [], ["tea"]]))["record", "item"].rows() == [(3, "milk")]
    assert shop.transform([]).shape == (0, len(shop.itemsets))
    assert shop.predict([], ["milk", "bread"]).is_empty()


def test_labels_and_kept_case_are_the_jobs():
    lines = pl.DataFrame({"id": [*range(20)] * 2, "code": ["A"] * 20 + ["a"] * 20})
    lines = lines.with_columns(text=pl.col("code").replace({"A": "Ale", "a": "Nuts"}))
    result = fedmine.mine(lines, id="id", item="code", label="text", keep_case=True)
    found = result.recommend([["A"], ["a"], ["Ale", "A"]])
    assert found["item"].to_list() == ["Nuts", "Ale", "Nuts"]


def test_a_flag_is_true_or_false_and_a_blank_one_is_not_scored():
    frame = PEOPLE.select("age", rich=(pl.col("pay") == "High") ^ (pl.col("age") == 20))
    result = fedmine.mine(frame, bins={"age": [50]}, min_count=2)
    new = pl.DataFrame({"age": [30, 60, 60, 60], "rich": [False, True, False, None]})
    found = result.predict(new, "rich")["prediction", "confidence"]
    assert found.rows()[:2] == [(False, pytest.approx(29 / 30)), (True, 1)]
    assert result.evaluate(new, "rich").row(0) == pytest.approx((3, 1, 2 / 3, 2 / 3, 1))


def test_one_value_against_the_others_of_its_column(people):
    new = pl.DataFrame({"age": [30, 60, 60], "Home-Town": "Ayr", "pay": ["Low", "High", None]})
    assert people.evaluate(new, "pay=High")["records", "accuracy"].row(0) == (2, 1)


def test_the_jobs_period_leaves_no_new_record_out():
    lines = pl.DataFrame({"id": [*range(20)] * 2, "what": ["a"] * 20 + ["b"] * 20, "day": 1})
    result = fedmine.mine(lines, id="id", item="what", time="day", until=5)
    assert result.recommend([["a"]])["item"].to_list() == ["b"]


def test_results_of_format_1_and_of_real_nodes():
    old = fedmine.load(TESTS / "api" / "format_1")
    assert old.recommend([["TEA"], []])["record", "item"].rows() == [(1, "Milk")]
    folder = TESTS / "operating" / "format_1" / "a" / "results" / "13e36192c68f"
    real = fedmine.load(folder)
    assert json.loads((folder / "summary.json").read_text())["sites"] == ["a", "b", "c"]
    assert real.transform(real.itemsets["items"].to_list()).diagonal().all()


def test_a_private_result_answers_in_the_sites_own_spelling():
    result = fedmine.simulate(
        pl.concat([PEOPLE] * 20), split="horizontal", epsilon=3, bins="age=[50]"
    )
    found = result.predict(PEOPLE, "pay")
    assert found["prediction"].equals(PEOPLE["pay"])
    assert "confidence_low" in found


def test_mistakes_are_named(people, shop):
    for call, text in [
        (lambda: people.predict(PEOPLE, "pey"), "target: no frequent item is 'pey'"),
        (lambda: people.predict(PEOPLE, []), "name a target"),
        (lambda: people.evaluate(PEOPLE.drop("pay"), "pay"), "no record has 'pay'"),
        (lambda: people.transform(PEOPLE, kee="id"), "no option kee; did you mean key"),
        (lambda: people.transform(PEOPLE, shop.itemsets), "no item 'bread'"),
        (lambda: people.transform(PEOPLE, people.rules), "rows of the result's itemsets"),
        (lambda: shop.transform(BASKETS * 200, memory="100kB"), "18,000 entries"),
        (lambda: shop.holding(BASKETS, "tee"), "has an item 'tee'"),
        (lambda: shop.recommend(BASKETS, k=-1), "k must"),
        (lambda: shop.evaluate([["tea"]]), "no record has two items"),
        (lambda: fedmine.mine([[["a"]]], kind="sequences").transform(BASKETS), "no itemsets"),
    ]:
        with pytest.raises(FedmineError, match=text):
            call()
    for call, text in [
        (lambda: shop.recommend(BASKETS, prefix="x:"), "knows no item of this data"),
        (lambda: people.predict(PEOPLE.drop("age"), "pay"), "the rules use 'age'"),
        (lambda: people.with_options(min_lift=9).predict(PEOPLE, "pay"), "no rule leads to"),
    ]:
        with pytest.warns(DataWarning, match=text) as told:
            call()
        assert {one.filename for one in told} == {__file__}


@pytest.mark.skipif(not ADULT.exists(), reason="needs the Adult data set")
@pytest.mark.filterwarnings("ignore::fedmine.DataWarning")
def test_held_out_accuracy_on_adult():
    adult = pl.read_csv(ADULT).drop("fnlwgt", "education-num")
    bins = {"age": 4, "hours-per-week": 4, "capital-gain": [1, 5000], "capital-loss": [1]}
    score = fedmine.mine(adult[:24_000], bins=bins).evaluate(adult[24_000:], "income")
    assert score["accuracy"][0] >= 0.82 > 0.76 > score["baseline"][0]


@pytest.mark.parametrize(
    "options", [{}, {"min_count": 1}, {"epsilon": 3}, {"taxonomy": {"milk": "dairy"}}], ids=str
)
def test_what_never_meets_a_common_item_speaks_against_it(options):
    result = fedmine.mine(BASKETS * 200, **options)
    answers = result.predict([["tea"], ["jam"], ["new"]], "milk")
    assert answers["prediction"].to_list() == [True, False, True]
    assert answers["antecedent"].to_list() == [["tea"], ["jam"], []]
    if not result.epsilon:  # all that is known of a hidden count is that it is below τ
        assert answers["confidence"][1] == pytest.approx(1 - (result.min_count - 1) / 2000)
    assert result.with_options(without="jam").predict([["jam"]], "milk")["prediction"].item()


def test_a_private_result_lets_a_basket_have_two_values_if_records_had():
    result = fedmine.mine([["tag=a", "tag=b", "sex=f"], ["tag=c", "sex=m"]] * 3000, epsilon=3)
    assert {*result.recommend(["tag=a"])["item"]} == {"tag=b", "sex=f"}
    assert result.recommend(["tag=a", "sex=m"], None)["item"].str.starts_with("sex").sum() == 0
    avoiding = result.negative(0.2).select(pl.concat_list("left", "right").cast(pl.List(pl.String)))
    pairs = [{*pair} for pair in avoiding.to_series()]
    assert {"tag=a", "tag=c"} in pairs
    assert {"sex=f", "sex=m"} not in pairs
