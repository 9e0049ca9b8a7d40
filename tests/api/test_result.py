import json

import pytest

import fedmine
from fedmine import FedmineError
from tests.api.views import counts, everything


def test_nothing_frequent_gives_empty_tables_and_a_hint(run, baskets, tmp_path):
    result = run([["a"], ["b"]], min_support=0.9, max_size=None)
    full = fedmine.mine(baskets, min_count=2).tables()
    for found in (result, fedmine.load(result.save(tmp_path / "out"))):
        assert {name: table.shape[0] for name, table in found.tables().items()} == dict.fromkeys(
            full, 0
        )
        assert [table.columns for table in found.tables().values()] == [
            table.columns for table in full.values()
        ]
        assert len(found.skeleton) == 0
        assert "no item is in 2 or more records. Set a lower min_support" in str(found)


def test_no_records_at_all(run, tmp_path):
    result = fedmine.load(run([]).save(tmp_path / "out"))
    assert "no records" in result.summary()


def test_the_summary_tells_sizes_and_where_the_search_stopped():
    records = [list("abcd")] * 3 + [["e"]]
    summary = fedmine.mine(records, min_count=2).summary()
    assert [" ".join(line.split()) for line in summary.splitlines()[:5]] == [
        "Records 4",
        "Privacy exact, with no noise",
        "Threshold 2 records (50%)",
        "Itemsets 14 (4 of size 1, 6 of size 2, 4 of size 3)",
        "Rules 24",
    ]
    assert "stopped at max_size 3" in summary
    assert "stopped" not in fedmine.mine(records, min_count=2, max_size="all").summary()


def test_tables_are_built_on_first_use_and_once(baskets):
    result = fedmine.mine(baskets)
    assert "Rules" not in repr(result)
    assert result.rules is result.rules
    assert "Rules" in repr(result)


def test_higher_order_refuses_a_small_max_size(baskets, tmp_path):
    result = fedmine.mine(baskets, max_size=2)
    with pytest.raises(FedmineError, match="need max_size 3"):
        result.higher_order  # noqa: B018
    assert "absent: paths of order 2 need max_size 3" in result.summary()
    assert not list(result.save(tmp_path / "out").glob("higher_order*"))


def test_order_one_gives_an_empty_table_with_its_columns(baskets):
    table = fedmine.mine(baskets, max_order=1, max_size=1).higher_order
    assert table.is_empty()
    assert table.columns == fedmine.mine(baskets).higher_order.columns


def test_past_max_rows_the_itemsets_are_kept(baskets, tmp_path):
    options = {"min_count": 2, "min_confidence": 0.1}
    result = fedmine.mine(baskets, max_rows=5, **options)
    with pytest.raises(FedmineError, match="max_rows"):
        result.rules  # noqa: B018
    out = result.save(tmp_path / "out")
    absent = json.loads((out / "summary.json").read_text())["absent"]
    assert set(absent) == {"rules", "higher_order"}
    assert "max_rows" in absent["rules"]
    assert "max_rows" in (out / "report.html").read_text()
    assert not list(out.glob("rules*"))
    again = fedmine.load(out).with_options(max_rows=10_000)
    assert everything(again) == everything(fedmine.mine(baskets, **options))


def test_with_options_refuses_what_needs_a_new_search(baskets):
    with pytest.raises(FedmineError, match="min_count shapes the search"):
        fedmine.mine(baskets, min_support=0.1).with_options(min_count=1)


def test_a_job_without_a_mind_map(run, baskets, tmp_path):
    result = run(baskets, mind_map=False)
    loaded = fedmine.load(result.save(tmp_path / "out"))
    assert counts(loaded) == counts(result)
    with pytest.raises(FedmineError, match="mind_map=True"):
        loaded.skeleton  # noqa: B018


def test_a_notebook_has_the_summarys_advice():
    result = fedmine.mine([["a", "b"], ["a"], ["b"]], min_count=1, min_confidence=0.9)
    advice = result.summary().splitlines()[-1]
    assert "min_confidence=0.5 finds 2" in advice and advice in result._repr_html_()
