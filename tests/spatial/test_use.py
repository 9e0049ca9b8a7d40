"""The items in jobs, on the command line, and what is refused."""

import json
import shlex
import sys
from random import Random

import polars as pl
import pytest
import shapely

import fedmine
from fedmine import DataWarning, FedmineError, Source
from tests import oracle as mining
from tests.operating.world import PATIENCE, World
from tests.spatial import oracle
from tests.spatial.support import layer, records

KINDS = {"by": {"road": "class"}, "kinds": {"road": "Motorway=highway,trunk=highway,lane"}}
POINT = layer(["POINT (0 0)"], name=["a"])


def region(seed):
    """The items of 40 towns, and the oracle's records with their categories."""
    draw = Random(seed)
    spots = [shapely.Point(draw.uniform(0, 30), draw.uniform(0, 30)) for _ in range(60)]
    towns, lakes = [spot.buffer(1).envelope for spot in spots[:40]], spots[40:52]
    roads = [shapely.LineString([(s.x, s.y), (s.x + 9, s.y + 1)]) for s in spots[52:]]
    names = [f"patient-{40 * seed + at}" for at in range(40)]
    classes = ["motorway", "TRUNK", "lane", "lane", "lane", f"secret{seed}", None, 7]
    layers = {"water": layer(lakes), "road": layer(roads, **{"class": classes})}
    options = {"distance": 2, "crs": "plane", "key": "name", **KINDS}
    found = fedmine.spatial_items(layer(towns, name=names), layers, **options)
    kinds = {"water": lakes, "highway": roads[:2], "lane": roads[2:5], "other_road": roads[5:]}
    expected = oracle.items(towns, kinds, 2)
    assert records(found) == expected and set() in expected
    for record in expected:
        near = {item.partition(":")[2] for item in record}
        record |= {f"close_to={kind}" for kind in near}
        record |= {"close_to_any=road" for _ in near - {"water"}}
    return found, expected


def test_sites_mine_the_items_joined_by_key(tmp_path):
    regions, expected = zip(*map(region, range(3)), strict=True)
    taxonomy = regions[0].taxonomy
    assert all(found.taxonomy.equals(taxonomy) for found in regions)
    rich = {f"patient-{at}": ["rich"] for at in range(0, 120, 2)}
    whole = [record for own in expected for record in own]
    whole = [record | ({"rich"} if at % 2 == 0 else set()) for at, record in enumerate(whole)]
    job = {"taxonomy": taxonomy, "min_count": 10, "max_size": 2}
    sources = [*(found.source for found in regions), Source(rich)]
    pooled = fedmine.mine(sources, **job)
    counts = mining.itemsets_of(pooled.itemsets)
    assert pooled.records == 120 and frozenset({"rich", "close_to_any=road"}) in counts
    assert counts.items() <= mining.itemsets(whole, 10, 2).items()
    assert counts.items() >= mining.itemsets(whole, 10, 1).items()
    assert fedmine.simulate(sources, **job).itemsets.equals(pooled.itemsets)

    dataset = '[[datasets.visits]]\npath = "items.parquet"\nkey = "key"\nitem = "item"\n'
    with World(tmp_path) as world:
        for site, found in zip(world.sites, regions, strict=True):
            found.table.write_parquet(tmp_path / site / "items.parquet")
            world.configure(site, 'approve = "always"\ntaxonomy = true', datasets=dataset)
        submitted = world.start().submit(**job)
        result = world.client().result(submitted, timeout=PATIENCE)
    assert result.records == 120
    assert mining.itemsets_of(result.itemsets) == {
        items: count for items, count in counts.items() if "rich" not in items
    }


def test_own_properties_and_keys():
    own = {
        "size": ["big", None, 3.0],
        "port": [True, False, None],
        "tags": [["a", "b"], [], "c\ud83d"],
    }
    towns = layer(["POINT (5 5)"] * 3, people=[10, None, 2.5], **own)
    for feature, name in zip(towns["features"], [7.0, "way/1", -3], strict=True):
        feature["id"] = name
    found = fedmine.spatial_items(
        towns, {"x": POINT}, distance=1, key="id", columns=list(own), numbers="people"
    )
    assert found.table.unique("key", maintain_order=True).drop("item").rows() == [
        ("7", 10),
        ("way/1", None),
        ("-3", 2.5),
    ]
    assert records(found) == [
        {"size=big", "port", "tags=a", "tags=b"},
        set(),
        {"size=3", r"tags=c\ud83d"},
    ]
    binned = fedmine.mine(found.source, min_count=1, bins={"people": [5]})
    assert (
        sum(
            items[0].startswith("people")
            for items in binned.itemsets["items"].to_list()
            if len(items) == 1
        )
        == 2
    )


def test_objects_without_a_key_are_joined_to_none():
    found = fedmine.spatial_items(layer(["POINT (0 0)", "POINT (9 9)"]), {"x": POINT}, distance=1)
    assert fedmine.simulate([found.source, found.source], min_count=1).records == 4


def test_the_command_prints_how_to_mine(cli, tmp_path):
    towns = layer([f"POINT ({x} 50)" for x in range(30)])
    (tmp_path / "towns.json").write_text(json.dumps(towns), "utf-8-sig")
    roads = layer(["LINESTRING (-1 49.999, 19.5 49.999)"], type=["A"])
    (tmp_path / "roads.json").write_text(json.dumps(roads))
    line = "spatial towns.json road=roads.json towns.json --by road=type --kinds road=A=highway"
    done = cli(*line.split(), "--distance", "1km", "--distance", "towns=80km", "--out", "a b")
    assert (done.status, done.err) == (0, "")
    assert cli(*shlex.split(done.out.splitlines()[-1])[1:], "--out", "mined").status == 0
    result = fedmine.load("mined")
    counts = mining.itemsets_of(result.itemsets)
    assert result.records == counts[frozenset({"close_to=towns"})] == 30
    assert counts[frozenset({"north_of:highway"})] == counts[frozenset({"close_to_any=road"})] == 20

    (tmp_path / "a b" / "taxonomy.csv").write_text("mine")
    assert "has been edited" in cli(*line.split(), "--distance", "1", "--out", "a b").err
    assert pl.read_parquet("a b/items.parquet")["item"].null_count() == 0
    assert "name once" in cli(*line.split(), "towns.json", "--distance", "1", "--out", "c").err


def test_a_misspelt_kind_and_a_layer_far_away_are_told():
    options = {"distance": 1, "by": {"x": "name"}, "kinds": {"x": ["a", "b"]}}
    with pytest.warns(DataWarning) as told:
        fedmine.spatial_items(layer(["POINT (9 9)"]), {"x": POINT}, **options)
    assert [str(one.message) for one in told] == [
        "x: no feature's name is b",
        "x: no feature is close to an object; check distance and crs",
    ]
    assert {one.filename for one in told} == {__file__}


@pytest.mark.parametrize(
    ("objects", "options", "told"),
    [
        ("absent.geojson", {}, "absent.geojson: cannot be read"),
        (__file__, {}, "not JSON"),
        ([], {}, "give a GeoJSON file or dict"),
        ({"type": "Topology"}, {}, "export it as a FeatureCollection"),
        (layer([]), {}, "there are no features"),
        (layer([{"type": "LineString", "coordinates": [[0, 0]]}]), {}, "feature 1 has a malformed"),
        (layer([None, {"type": "Circle"}]), {}, "feature 2 has a malformed"),
        (layer([{"type": "Point", "coordinates": [float("nan"), 0]}]), {}, "no number"),
        (layer(["POINT (530000 180000)"]), {}, "not longitude and latitude"),
        (layer(["POINT (1e12 0)"], "EPSG:32632"), {}, "not in WGS 84 / UTM zone 32N"),
        (layer(["LINESTRING (0 0, 1e12 0)"], "EPSG:32632"), {}, "too long"),
        (layer(["POINT (530000 180000)"]), {"crs": 32632}, "x: the coordinates look like degrees"),
        (layer(["LINESTRING (179 0, -179 0)"]), {}, "either way round"),
        (layer(["POINT (0 0)"], "EPSG:0"), {}, "no known map system"),
        (layer(["POINT (0 0)"] * 2, n=[1, None]), {"key": "n"}, "first in feature 2"),
        (layer(["POINT (0 0)"], n=["N/A"]), {"key": "n"}, "first in feature 1"),
        (layer(["POINT (0 0)"], n=[{}]), {"columns": "n"}, "is nested"),
        (POINT, {"key": "id"}, "no feature has the property 'id'; there are name"),
        (POINT, {"distance": -1}, "0 or more"),
        (POINT, {"distance": "2 degrees"}, "in m, km, ft or mi"),
        (POINT, {"distance": "1001km"}, "at most 1000km"),
        (POINT, {"distance": {"y": 1}}, "the layers are x"),
        (POINT, {"distance": None}, "has no distance"),
        (POINT, {"distance": "1m", "crs": "plane"}, "a plane has no unit"),
        (POINT, {"crs": {"x": "plane"}}, "only for all layers"),
        (POINT, {"by": {"x": "name"}}, "needs both by"),
        (POINT, {"by": {"x": "name"}, "kinds": {"x": "other_x"}}, "two layers or kinds"),
        (POINT, {"by": {"x": "name"}, "kinds": {"x": "a=@b"}}, "cannot name"),
        (POINT, {"relations": "above"}, "no relation 'above'"),
        (POINT, {"numbers": "item"}, "rename that property"),
    ],
    ids=lambda value: value if isinstance(value, str) and value != __file__ else "",
)
def test_refusals(objects, options, told):
    with pytest.raises(FedmineError, match=told):
        fedmine.spatial_items(objects, {"x": POINT}, **{"distance": 1, **options})


@pytest.mark.parametrize("library", ["shapely", "pyproj"])
def test_the_extra_is_named_when_absent(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(FedmineError, match=r"fedmine\[spatial\]"):
        fedmine.spatial_items(POINT, {"x": POINT}, distance=1)
