import re
import shutil
from itertools import combinations
from pathlib import Path
from random import Random

import networkx as nx
import polars as pl
import pytest

import fedmine
from federation.counting.paths import path_counts
from fedmine import FedmineError, Source
from fedmine.links import through_items
from fedmine.outputs.report.sections import higher_order
from tests.links import pooled


@pytest.fixture(scope="module")
def example():
    """Six accounts form a ring in which no two neighbours use the same bank."""
    columns = ["phone", "device"]
    banks = {
        bank: [
            {"account": f"{bank}-{n}", "product": ["current", "savings"][n % 2]}
            | {column: f"{bank} {column} {n}" for column in columns}
            for n in range(1000)
        ]
        for bank in ["east", "north", "west"]
    }
    ring = [accounts[n] for n in (17, 404) for accounts in banks.values()]
    for place, account in enumerate(ring):
        column = columns[place % 2]
        account[column] = ring[place - 1][column]
    sources = {
        bank: Source(pl.DataFrame(accounts), id="account", links=columns)
        for bank, accounts in banks.items()
    }
    return {"ring": ring, "sources": sources, "result": fedmine.simulate(sources, max_link_order=4)}


def test_the_example_finds_a_ring_that_no_bank_sees_alone(example):
    links = example["result"].links
    (cycle,) = nx.cycle_basis(links.graph(site="east"))
    found = {links.resolve(name) if ":" in name else name for name in cycle}
    assert found == {account["account"] for account in example["ring"]}
    assert links.paths("east-17", to="east-404")["order"].to_list() == [4, 4]
    for source in example["sources"].values():
        assert fedmine.mine(source).links["own"].is_empty()


def test_the_commands_follow_and_resolve(example, cli):
    example["result"].save("out")
    run = cli("links", "paths", "EAST-17", "--order", 4, "--result", "out", "--graphml", "g.xml")
    assert "6 records in the group" in run.out
    assert "6 paths" in run.out
    assert nx.is_isomorphic(nx.read_graphml("g.xml"), nx.cycle_graph(6))
    handle = re.search(r"east-17 → (north:\w+)", run.out)[1]
    assert cli("links", "resolve", handle, "--result", "out").out == "north-17\n"
    assert "1 path\n" in cli("links", "paths", "east-17", "--to", handle, "--result", "out").out
    assert "2 rows" in cli("links", "show", "east-17", "--result", "out").out
    for arguments, advice in {
        ("resolve", handle, "--site", "east"): "only a site that holds",
        ("paths", "east-17", "--order", 5): "max_link_order 5",
        ("paths", "east-17", "--order", 1): "from 2",
        ("paths", "east-17", "--to", "east-17"): "a ring shows as two paths",
        ("paths", "nobody"): "no record nobody",
        ("paths", "east-17", "--to", "north-17"): "SITE:HANDLE",
        ("paths", "east-17", "--graphml", "no/g.xml"): "cannot be written",
        ("paths", "east-17", "--key", "id"): "how to read --data",
        ("show",): "east, north, west",
    }.items():
        run = cli("links", *arguments, "--result", "out")
        assert run.status != 0
        assert advice in run.err
    shutil.rmtree("out/local")
    assert fedmine.load("out").links.statistics.edges == 6
    assert "local folder" in cli("links", "show", "--result", "out").err


def test_a_narrow_terminal_splits_no_handle(example, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    example["result"].save("out")
    lines = cli("links", "show", "--site", "east", "--result", "out").out.splitlines()
    assert [tuple(re.split(r"\s{3,}", line)) for line in lines[2:]] == (
        example["result"].links["east"].rows()
    )


def test_an_order_without_a_record_is_not_ignored(example):
    with pytest.raises(FedmineError, match="name that record"):
        example["result"].links.graph(order=2, site="east")


def test_the_drawing_of_linking_items_has_no_row_of_links():
    def drawn(result):
        return higher_order.section(result).blocks[:-2]

    assert not drawn(fedmine.mine(accounts(["1"] * 30), links="phone"))
    baskets = [["a", "x", "y", "z"], ["b", "x", "y", "z"], ["p"], ["q"]] * 10
    frame = pl.DataFrame({"id": range(40), "item": baskets, "phone": [None, None, "1", "1"] * 10})
    both, alone = (
        fedmine.mine(frame, id="id", item="item", links="phone", min_via=1, record_links=tied)
        for tied in (True, False)
    )
    assert set(both.higher_order["kind"]) == {"items", "links"}
    assert drawn(both) == drawn(alone) != []


def test_the_command_follows_items_in_a_file(cli):
    Path("b.csv").write_text("tea,milk\nmilk,jam\njam,bun\n")
    run = cli(
        "links", "paths", 1, "--to", 3, "--order", 3, "--data", "b.csv", "--layout", "baskets"
    )
    assert "1 path\n1 → 2 → 3\n" in run.out


def accounts(phones, **more):
    columns = {"phone": phones, "type": ["ab"[n % 2] for n in range(len(phones))], **more}
    return pl.DataFrame(columns, schema_overrides={"phone": pl.String})


def test_blanks_and_common_values_tie_nothing():
    phones = ["", " ", None, None, "?", "?", "1", " 1 ", *["0800"] * 101, *["9"] * 100]
    result = fedmine.mine(accounts(phones), links="phone", missing="?")
    assert result.links.statistics.components == {2: 1, 100: 1}
    assert "1 value of more than 100 records left out" in result.summary()
    assert result.links.paths(1).is_empty()
    assert result.links.group(1).rows() == [("1", "own", 1)]


@pytest.mark.parametrize("phones", [[], [None], ["1", "2"]])
def test_a_graph_may_be_empty(phones, tmp_path):
    sites = {"a": Source(accounts(phones), links="phone"), "b": [["type=a"]]}
    result = fedmine.load(fedmine.simulate(sites, min_count=1, max_order=3).save(tmp_path / "out"))
    assert [len(table) for table in result.links.values()] == [0, 0]
    assert len(result.links.graph(site="a")) == 0


def test_a_kind_that_ties_only_a_sites_own_keyed_records_is_warned_of():
    def site(name):
        keys = [f"{name}{n}" for n in range(10)] + ["everywhere"]
        lines = {"key": keys, "item": "x", "phone": [f"{name}{n // 2}" for n in range(11)]}
        return Source(pl.DataFrame(lines), key="key", item="item", links="phone")

    with pytest.warns(fedmine.DataWarning, match="no phone value ties a record to another site"):
        assert len(fedmine.simulate({name: site(name) for name in "abc"}).warnings) == 3


def test_a_kind_that_ties_no_other_site_is_warned_of():
    here, there = accounts(["1", "2"]), accounts(["1", "2"]).rename({"phone": "tel"})
    with pytest.warns(fedmine.DataWarning, match="ties a record to another site"):
        result = fedmine.simulate(
            {"a": Source(here, links="phone"), "b": Source(there, links="tel")}
        )
    assert [text[:9] for text in result.warnings] == ["a: no pho", "b: no tel"]
    result = fedmine.simulate(
        {"a": Source(here, links="phone"), "b": Source(there, links="phone=tel")}
    )
    assert (result.warnings, result.links.statistics.edges) == ((), 2)


def test_the_option_follows_the_sources():
    source = Source(accounts(["1"] * 30), links="phone")
    with pytest.raises(FedmineError, match="tied no records"):
        fedmine.mine(source, record_links=False).links["own"]
    with pytest.raises(FedmineError, match="needs a source with links"):
        fedmine.mine([["a"]], record_links=True)
    with pytest.raises(FedmineError, match="cannot be mined within a cohort"):
        fedmine.mine(source, record_links=True, within="type=a")
    with pytest.warns(fedmine.DataWarning, match="a cohort ties no records"):
        assert "own" not in fedmine.mine(source, within="type=a").links
    only_lists = fedmine.mine(source, max_link_order=1)
    assert (len(only_lists.links["own"]), len(only_lists.higher_order)) == (30 * 29, 0)


def test_link_rows_outlive_refused_item_paths_and_follow_options():
    result = fedmine.mine(accounts(["1"] * 30), links="phone", max_size=1, max_order=3)
    assert result.higher_order["paths"].sort().to_list() == [225, 225, 225 * 28, 225 * 28]
    assert result.higher_order["latent"].is_null().all()
    assert "only the paths through record links: paths of order 3 need" in result.summary()
    assert result.with_options(max_order=2).higher_order["paths"].to_list() == [225, 225]
    assert "counted up to order 3" in result.with_options(max_order=4).summary()
    assert result.with_options(min_higher_support=9).tables().keys() == {"itemsets", "rules"}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"max_link_order": 30}, "steps to count; set max_link_order to 3"),
        ({"max_ties": 100}, "tie more than 100 pairs"),
        ({"max_work": 1e-5}, "max_work"),
    ],
)
def test_a_job_that_would_explode_is_refused(options, advice, monkeypatch):
    monkeypatch.setattr(path_counts, "MAX_STEPS", 10**7)
    with pytest.raises(FedmineError, match=advice):
        fedmine.simulate(accounts(["1"] * 100), links="phone", split="horizontal", **options)


def test_paths_that_join_too_many_pairs_are_refused():
    hub = {"hub": (set(), {("phone", str(n)) for n in range(50)})}
    spokes = {str(n): (set(), {("phone", str(n))}) for n in range(50)}
    with pytest.raises(FedmineError, match="join more than 60 pairs"):
        fedmine.mine(pooled.source(hub | spokes), max_link_order=3, max_ties=60)


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_through_items_equals_enumeration(seed):
    random = Random(seed)
    records = {f"r{n}": random.sample("abcdefghijkl", random.randint(0, 2)) for n in range(14)}
    whole = nx.Graph(
        pair for pair in combinations(records, 2) if {*records[pair[0]]} & {*records[pair[1]]}
    )
    graph = fedmine.mine(records).links.through_items()
    assert nx.utils.edges_equal(graph.graph().edges, whole.edges)
    for key, items in records.items():
        expected = sorted(pooled.paths_from(whole, key, 4))
        assert sorted(map(tuple, graph.paths(key, order=4)["path"])) == expected
        end = "r0" if key == "r13" else "r13"
        to_end = sorted(map(tuple, graph.paths(key, end, 4)["path"]))
        assert to_end == [path for path in expected if path[-1] == end]
        assert sorted(graph.neighbours(key).rows()) == sorted(
            (other, item)
            for other in records.keys() - {key}
            for item in {*items} & {*records[other]}
        )


def test_a_popular_item_is_expanded_only_on_demand():
    graph = through_items([["bread", f"own {n}"] for n in range(30_000)])
    assert len(graph.group(1, order=5)) == 30_000
    assert len(graph.paths(1, to=2, order=3)) == 29_999
    with pytest.raises(FedmineError, match="lower the order"):
        graph.paths(1, order=3)
    with pytest.raises(FedmineError, match="more than 1,000 paths"):
        graph.paths(1, max_paths=1000)
    with pytest.raises(FedmineError, match="too many neighbours"):
        graph.graph()
