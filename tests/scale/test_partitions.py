"""Data past the memory budget gives what it gives in memory, or is refused."""

import gc
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

import fedmine
from federation.errors import FedmineError
from fedmine import Source
from site_node.reading import budget
from tests.scale.support import TIGHT, baskets, facts, lines, partitions, run, saved


def assert_same(data, memory=TIGHT, **options):
    whole = run(fedmine.mine, data, **options)
    parted = run(fedmine.mine, data, memory=memory, **options)
    assert partitions(whole) == [0] and partitions(parted)[0] > 2
    assert facts(parted) == facts(whole)
    assert sorted(parted.warnings) == sorted(whole.warnings)
    return parted


@pytest.mark.parametrize(
    "options", [{}, {"strategy": "partition"}, {"within": ["tea", "*m*"]}, {"exclude": "jam"}]
)
def test_baskets(tmp_path, options):
    assert_same(saved(baskets(), tmp_path / "data"), **options)


def test_items_with_one_spelling_each(tmp_path):
    names = pl.element().str.strip_chars().str.to_lowercase()
    assert_same(saved(baskets().select(pl.col("item").list.eval(names)), tmp_path / "data"))


def test_baskets_against_brute_force(tmp_path):
    frame = baskets()
    result = run(fedmine.mine, saved(frame, tmp_path / "data"), memory=TIGHT)
    sets = [{item.strip().lower() for item in row or () if item} for row in frame["item"].to_list()]
    counts = Counter(
        part for one in sets for size in range(1, 5) for part in combinations(sorted(one), size)
    )
    rows = result.itemsets.select("items", "count").rows()
    found = {tuple(sorted(item.lower() for item in items)): count for items, count in rows}
    assert found == {part: count for part, count in counts.items() if count >= 10}


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "table"},
        {"columns": "item,size", "one_hot": "flag", "key": "key"},
        {"item": "item", "id": "id", "blank_keys": "drop"},
        {"item": "item", "id": "id,size", "keep_case": True, "prefix": "x:"},
        {"item": "item", "key": "key", "blank_keys": "fill"},
        {"item": "item", "key": "key", "id": "id", "label": "text", "strategy": "partition"},
        {"item": "item", "key": "key", "where": ["size>1", "key!=k7"], "within": "tea"},
        {"item": "item", "key": "key", "rename": {"jam": "Bun", "oil": ""}, "missing": "n/a"},
        {"item": "item", "key": "key", "rename": {"nothing": "else"}},
        {"item": "item", "key": "key", "time": "day", "since": "2024-03-05"},
        {"item": "item", "id": "id", "links": "key", "record_links": False},
    ],
)
def test_tables_and_long_files(tmp_path, options):
    assert_same(saved(lines(), tmp_path / "data"), **options)


def test_a_condition_that_only_some_partitions_meet_is_no_warning(tmp_path):
    data = saved(lines().sort("size"), tmp_path / "data")
    assert not assert_same(data, columns="flag,text", where="size=3").warnings


def test_files_that_differ_in_columns_and_types(tmp_path):
    frame = lines()
    saved(frame, tmp_path / "data" / "shop=007")
    saved(frame.drop("text").cast({"size": pl.Float64}), tmp_path / "data" / "shop=8")
    frame.clear().write_parquet(tmp_path / "data" / "empty.parquet")
    assert_same(tmp_path / "data", columns="shop,text,size")


def test_sources_meet_by_key_and_not_by_id(tmp_path):
    lines(500, seed=2).write_csv(tmp_path / "small.csv")
    first, second = (saved(lines(seed=seed), tmp_path / str(seed)) for seed in range(2))
    sources = [
        Source(first, item="item", key="key", id="id"),
        Source(tmp_path / "small.csv", columns="text", key="key", id="id"),
        Source(second, item="item", id="id"),
        Source([["tea", "new"]] * 20),
    ]
    assert_same(sources)


@pytest.mark.parametrize(
    "options", [{}, {"within": "tea", "strategy": "partition"}, {"transport": "grpc"}]
)
def test_keys_match_other_sites(tmp_path, options):
    frames = [lines(seed=0), lines(1500, seed=1).filter(pl.col("key") < "k2"), lines(40, seed=2)]
    sites = [saved(frame, tmp_path / f"site{at}") for at, frame in enumerate(frames)]
    options = {"item": "item", "key": "key", "id": "id", **options}
    parted = run(fedmine.simulate, sites, memory=TIGHT, **options)
    assert [count > 0 for count in partitions(parted)] == [True, True, False]
    assert parted.outcome.shared_records > 100
    assert facts(parted) == facts(run(fedmine.simulate, sites, **options | {"transport": "memory"}))


def test_a_horizontal_split(tmp_path):
    data = saved(baskets(), tmp_path / "data")
    parted = run(fedmine.simulate, data, split="horizontal", memory=TIGHT)
    assert min(partitions(parted)) > 2
    assert {len(one.records) for one in parted.datasets.values()} == {1000, 1001}
    assert facts(parted) == facts(run(fedmine.mine, data))


def test_the_default_budget_follows_the_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "_installed", lambda: 400_000)
    assert partitions(run(fedmine.mine, saved(baskets(), tmp_path / "data")))[0] > 2


def test_a_partition_never_guesses_another_decimal_mark(tmp_path):
    frame = pl.DataFrame({"price": ["1.234"] * 3000 + ["2,5"] * 3000, "x": "a"})
    data = saved(frame, tmp_path / "data")
    for options in {}, {"columns": "x", "where": "price>2"}:
        with pytest.raises(FedmineError, match=r"'1\.234'.*set decimal"):
            fedmine.mine(data, memory=TIGHT, **options)
    assert_same(data, decimal="comma")


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (fedmine.mine, {"kind": "sequences", "time": "day"}),
        (fedmine.mine, {"links": "text"}),
        (fedmine.mine, {"bins": {"size": 2}}),
        (fedmine.simulate, {"split": "vertical"}),
        (fedmine.simulate, {"site_by": "flag"}),
    ],
)
def test_what_needs_the_whole_is_refused(tmp_path, function, options):
    with pytest.raises(FedmineError, match=r"needs all the data in memory.*raise memory"):
        run(
            function,
            saved(lines(), tmp_path / "d"),
            item="item",
            key="key",
            memory=TIGHT,
            **options,
        )


def test_nothing_can_take_a_part_for_the_whole(tmp_path):
    result = run(fedmine.mine, saved(baskets(), tmp_path / "data"), memory=TIGHT)
    (dataset,) = result.datasets.values()
    for ask in (lambda: dataset.records.items, lambda: dataset.records.offsets, dataset.record_ids):
        with pytest.raises(FedmineError, match="needs all the data in memory"):
            ask()


def test_keys_past_the_budget_matter_only_in_a_federation(tmp_path):
    data = saved(lines().with_columns(key=pl.int_range(pl.len())), tmp_path / "data")
    options = {"columns": "item,text", "key": "key", "memory": TIGHT}
    assert run(fedmine.mine, data, **options).records == 3000
    with pytest.raises(FedmineError, match="keys must fit in memory"):
        fedmine.simulate([data, data], **options)


def test_partitions_are_private_and_removed(tmp_path, spill):
    data = saved(lines(), tmp_path / "data")
    result = run(fedmine.mine, data, item="item", id="id", memory=TIGHT)
    (folder,) = spill.iterdir()
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    assert folder.stat().st_mode & 0o777 == 0o700
    result.save(tmp_path / "out")
    del result
    gc.collect()
    with pytest.raises(FedmineError, match="no column 'absent'"):
        fedmine.mine(data, item="item", id="absent", memory=TIGHT)
    assert not list(spill.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": 2}, "memory must be a size with a unit"),
        ({"memory": "plenty"}, "memory must be a size with a unit"),
        ({"engine": "dask"}, "engine must be local, or a Dask scheduler's address"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(FedmineError, match=message):
        fedmine.mine([["a"]], **options)
