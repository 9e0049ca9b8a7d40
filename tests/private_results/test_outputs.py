"""What a private result says of itself, its files, and the public list of items."""

import json
import re
from dataclasses import replace

import networkx as nx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fedmine
from fedmine.job_contents import with_files_read
from tests.private_results.cases import baskets, independent, planted

BASKETS = baskets(planted(6000))
NAMES = ["Rain", "milk, 2%", "007", "café"]


def test_every_summary_tells_of_the_noise(tmp_path):
    result = fedmine.simulate(BASKETS, split="hybrid", epsilon=2, min_count=10)
    folder = result.save(tmp_path / "out")
    page, pairs = (folder / "report.html").read_text(), result.outcome.uncertainty.sizes[2]
    for text in (result.summary(), result._repr_html_(), page):
        for words in (
            "private, ε = 2, δ = 1e-08",
            f"about {result.records:,}",
            "% cut",
            "at one site",
            f"real threshold {pairs.threshold}",
            "Noise raised the threshold",
            "larger epsilon",
        ):
            assert words in text
        for words in ("are shared", "several sites<", "exact results", "no noise"):
            assert words not in text
    fields = json.loads((folder / "summary.json").read_text())["privacy"]
    assert (fields["epsilon"], fields["sizes"][1]["threshold"]) == (2, pairs.threshold)
    assert "exact, with no noise" in fedmine.mine(BASKETS).summary()


def test_the_summarys_margin_is_that_of_the_intervals():
    result = fedmine.mine(BASKETS, epsilon=3, max_size=2)
    noise = result.outcome.uncertainty
    noise.sizes = {size: replace(own, kept=0.5) for size, own in noise.sizes.items()}
    outcome = replace(result.outcome, opened=result.outcome.opened | noise.tables())
    cut = fedmine.Result(replace(result.findings, outcome=outcome))
    told = re.search(r"Size 1 +±(\d+) for noise .* ±([\d.]+)% for the 50.0% cut", cut.summary())
    sun = next(row for row in cut.itemsets.to_dicts() if row["items"] == ["Sun"])
    margin = int(told[1]) + float(told[2]) / 100 * sun["count"]
    assert sun["count_high"] - sun["count"] == pytest.approx(margin, abs=4)


def test_a_private_result_is_saved_loaded_and_exported(tmp_path):
    result = fedmine.mine(BASKETS, epsilon=3)
    loaded = fedmine.load(result.save(tmp_path / "out"))
    assert (loaded.epsilon, loaded.summary()) == (3, result.summary())
    for name, table in result.tables().items():
        assert_frame_equal(loaded.tables()[name], table)
    assert "lift_low" in pl.read_csv(tmp_path / "out" / "rules.csv")
    graph = nx.read_graphml(tmp_path / "out" / "skeleton.graphml")
    assert graph.edges["Sun", "Twin"] == result.skeleton.edges["Sun", "Twin"]
    assert graph.nodes["Sun"] == result.skeleton.nodes["Sun"]
    assert len(loaded.to_mlxtend()) == len(result.rules)
    assert "Umbrella" in loaded.to_pmml(tmp_path / "rules.pmml").read_text()


def test_an_empty_result_explains_itself(tmp_path):
    result = fedmine.mine(independent(1000, [0.005] * 200), epsilon=3)
    assert "Nothing stands out of the noise" in result.summary()
    assert "public list in items" in result.summary()
    assert fedmine.load(result.save(tmp_path / "out")).itemsets.is_empty()
    assert all(
        table.is_empty()
        for table in (result.top(), result.significance(), result.closed(), result.negative())
    )


def test_a_stream_refuses_epsilon(tmp_path):
    with pytest.raises(fedmine.FedmineError, match="a stream is always exact"):
        fedmine.Stream(epsilon=3, folder=tmp_path / "stream")
    assert not (tmp_path / "stream").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "\ufeffRain\r\nmilk, 2%\r\n\r\n 007 \r\ncafé"),
        ("list", "Rain\nmilk, 2%\n007\ncafé\nRain\n"),
        ("list.csv", 'Rain\n"milk, 2%"\n007\ncafé\n'),
        ("list.csv", "Item;price\nRain;1\nmilk, 2%;2\n007;3\ncafé;4\n"),
        ("list.parquet", pl.DataFrame({"product": NAMES, "price": 1}).write_parquet),
        ("list.xlsx", pl.DataFrame({"name": NAMES}).write_excel),
    ],
)
def test_items_are_read_from_a_file(tmp_path, name, content):
    file = tmp_path / name
    content(file) if callable(content) else file.write_bytes(content.encode())
    for given in (file, str(file), [str(file)]):
        assert with_files_read({"items": given}) == {"items": NAMES}


def test_items_may_be_names_in_any_collection():
    for given in (NAMES, iter(NAMES), pl.Series(NAMES), pl.DataFrame({"x": NAMES})):
        assert with_files_read({"items": given}) == {"items": NAMES}
    assert with_files_read({"items": ["robots.txt", "a"]})["items"] == ["robots.txt", "a"]


def test_a_missing_or_empty_list_is_refused(tmp_path):
    for name in ("names.txt", "lists/names", tmp_path / "names"):
        with pytest.raises(fedmine.FedmineError, match="items: there is no file"):
            fedmine.mine(BASKETS, items=name)
    (tmp_path / "blank.txt").write_text("\n")
    with pytest.raises(fedmine.FedmineError, match="names no items"):
        fedmine.mine(BASKETS, items=tmp_path / "blank.txt")


def test_a_job_file_finds_its_list_beside_it(tmp_path):
    (tmp_path / "names.txt").write_text("RAIN\numbrella\n")
    (tmp_path / "a.txt").write_text("\n".join(map(" ".join, filter(None, BASKETS))))
    sites = "".join(f'[[sites.{site}]]\npath = "a.txt"\n' for site in "ab")
    (tmp_path / "job.toml").write_text(
        f'epsilon = 3\nseparator = "space"\nitems = "names.txt"\n{sites}'
    )
    result = fedmine.simulate(tmp_path / "job.toml")
    assert result.job.items == ("RAIN", "umbrella")
    assert sorted(result.outcome.items["name"]) == ["rain", "umbrella"]
