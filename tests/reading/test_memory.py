import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from federation.data.records import records_of
from federation.errors import FedmineError
from site_node.reading.read import read_site
from site_node.reading.source import Source
from site_node.reading.values.normalise import distinct
from tests.reading.support import baskets, contents, warnings


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([["a", "a", "A"], {"b"}, ()], [[], ["a"], ["b"]]),
        ([("a", np.nan), ("a", None), ("a", "b", pd.NA, " ")], [["a"], ["a"], ["a", "b"]]),
        (pd.DataFrame([("a", np.nan), ("a", None), ("a", "b")]), [["a"], ["a"], ["a", "b"]]),
        ([{1, "a"}, [1.0, np.int8(1), "1"]], [["1"], ["1", "a"]]),
        ([[2**70, True], [np.str_("a"), b"b"]], [[str(2**70), "true"], ["a", "b"]]),
        ([["250.10", "250.1", "250.0", "250"]], [["250", "250.0", "250.1", "250.10"]]),
        ([["Straße", "STRASSE"], ["cafe\u0301", "café"]], [["STRASSE"], ["cafe\u0301"]]),
        (pl.DataFrame({"basket": [["a", "b"], [], ["a"]]}), [[], ["a"], ["a", "b"]]),
        (pd.DataFrame({"basket": [["a", 1], [], None]}), [[], ["1", "a"]]),
        (pd.Series([["a"], ["b"]]), [["a"], ["b"]]),
        (np.array([[True, False], [True, True]]), [["0"], ["0", "1"]]),
        ([[], []], [[], []]),
        ([], []),
        ({}, []),
        (pl.DataFrame(), []),
        (pd.DataFrame({"a": [], "b": []}), []),
    ],
)
def test_records_in_memory(data, expected):
    assert baskets(data) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["a b", "c"], "a record must be"),
        ([{"a": 1}], "pass a frame"),
        ([[[["a"]]]], "not a list"),
        (7, "type int"),
        (np.eye(2), "flags or items"),
        (pd.DataFrame(np.eye(2)), "numbers for names"),
        (Source([["a"]], key="k"), "no named columns"),
        ([["é" * 501]], "1,000 bytes"),
        (pl.DataFrame({"n": [*range(600)] * 2, "i": np.arange(1200) % 7}), "id='n', item='i'"),
        (Source(pl.DataFrame({"a": [1]}), item="a"), "needs id or key"),
        (Source(pl.DataFrame({"patient": [1]}), key="patiant"), "did you mean 'patient'"),
        (Source(pl.DataFrame({"k": [1e17], "a": [1]}), key="k"), "rounded number"),
        (Source(pl.DataFrame({"a": ["maybe"]}), one_hot="a"), "'maybe', neither true nor false"),
        (pl.DataFrame({"a": [1], "A ": [2]}), "2 columns are named"),
        (pl.DataFrame({"a": [{"b": 1}]}), "plain values"),
    ],
)
def test_bad_data_is_explained(data, message):
    with pytest.raises(FedmineError, match=message):
        read_site(data)


@pytest.mark.parametrize("others", [{}, {"Menge": 1, "Preis": 2.5}])
@pytest.mark.parametrize(
    ("orders", "products"),
    [
        ([1, 1], "ab"),
        ([17, 17, 40], "abc"),
        ([1, 2, 1, 3, 2], "aabbc"),
        (["R7", "R90", "R7", "R90"], "aabb"),
        ([1001 + 37 * (n % 31) for n in range(90)], "abcdefghi" * 10),
    ],
)
def test_a_short_or_unsorted_long_table_is_refused_in_any_language(orders, products, others):
    frame = pl.DataFrame({"Bon": orders, "Ware": list(products), **others})
    with pytest.raises(FedmineError, match=r"id='Bon', item='Ware' .* or layout=table"):
        read_site(frame)


def test_the_commonest_spelling_is_shown():
    data = [["milk"], [" milk "], ["Milk"], ["tea"], ["Tea"]]
    assert read_site(data).items.rows() == [("milk", "milk", None), ("tea", "Tea", None)]
    assert len(read_site(Source(data, keep_case=True)).items) == 4


def test_many_rare_items():
    dataset = read_site([("x", f"rare {number}") for number in range(200_000)])
    assert (len(dataset.items), len(dataset.records.items)) == (200_001, 400_000)


@pytest.mark.parametrize(("kinds", "run"), [(0, 1), (50, 1), (50, 3), (10**12, 1), (9000, 9)])
def test_long_columns_are_numbered_in_order_of_appearance(kinds, run):
    drawn = np.random.default_rng(0).integers(0, kinds + 1, 6000).repeat(run)
    texts = [str(value) if value else None for value in drawn]
    numbers, values = distinct(pl.Series(texts, dtype=pl.String))
    assert values.to_list() == list(dict.fromkeys(texts))
    assert values.gather(numbers).to_list() == texts


@pytest.mark.parametrize("length", [3, 60, 600])
def test_pairs_in_any_order_make_records_of_distinct_rising_items(length):
    holders, items = np.random.default_rng(0).integers(0, [[5], [2 * length]], (2, 5 * length))
    records = records_of(holders, items, 6, 2 * length)
    rows = [row.tolist() for row in np.split(records.items, records.offsets[1:-1])]
    assert rows == [sorted(set(items[holders == record])) for record in range(6)]


@pytest.mark.parametrize(
    ("field", "at", "value"), [("indices", 0, 3), ("indices", 2, -1), ("indptr", 1, 9)]
)
def test_a_damaged_matrix_is_refused(field, at, value):
    matrix = sparse.csr_array(np.eye(3))
    getattr(matrix, field)[at] = value
    with pytest.raises(FedmineError, match="outside its shape"):
        read_site(matrix)


def test_keys_are_compared_as_text():
    data = {"17850.0": ["a"], 17850: ["b"], "007": ["c"], "7": ["d"], None: ["e"], " ": ["f"]}
    assert contents(Source(data, keep_zeros=True, blank_keys="separate")) == [
        ("17850", ["a", "b"]),
        ("007", ["c"]),
        ("7", ["d"]),
        (None, ["e"]),
        (None, ["f"]),
    ]


def test_composite_keys_are_unambiguous():
    keys = [("a", "bc"), ("ab", "c"), ("a\x1fb", "c"), ("a", "b\x1fc"), ("a\x1bjb", "c")]
    frame = pl.DataFrame([(*key, "x") for key in keys], ["p", "q", "i"], orient="row")
    site = [Source(frame, key=["p", "q"], item="i"), Source({key: ["y"] for key in keys})]
    assert baskets(site) == [["x", "y"]] * 5
    data = {("a", "b"): [], None: [], ("a", None): [], ("a", ""): []}
    assert len(baskets(Source(data, blank_keys="separate"))) == 4
    with pytest.raises(FedmineError, match="number of parts"):
        read_site({("a", "b"): [], "a\x1fb": []})


def test_placeholders_are_real_until_declared_missing():
    source = Source(pl.DataFrame({"a": ["?", "None", "-", ".", "NA", "Nan"]}))
    assert len(read_site(source).items) == 6
    assert "'-', '.', '?', 'na', 'none' counted as real" in warnings(source)
    assert baskets(Source(source, missing=["none", "?", "-", ".", "na"]))[-2:] == [[], ["a=Nan"]]


def test_table_columns_stay_apart():
    frame = pd.DataFrame({"Smoker": ["yes", "no"], "diabetic": ["no", "yes"]})
    assert baskets(frame) == [["Smoker=no", "diabetic=yes"], ["Smoker=yes", "diabetic=no"]]
    assert set(read_site(Source(frame, prefix="A:")).items["column"]) == {"a:smoker", "a:diabetic"}


def test_one_hot_is_declared_or_boolean():
    flags = pl.DataFrame({"kids": [0, 1], "pets": [1, 1]})
    assert baskets(flags) == [["kids=0", "pets=1"], ["kids=1", "pets=1"]]
    assert "one_hot" in warnings(flags)
    assert baskets(Source(flags, one_hot="kids")) == [["kids", "pets=1"], ["pets=1"]]
    booleans = pd.DataFrame(flags.to_dict(as_series=False)).astype(bool)
    for data in (
        Source(flags, one_hot=True),
        Source(pl.DataFrame({"kids": [None, "Yes"], "pets": ["2.0", "TRUE"]}), one_hot=True),
        flags.cast(pl.Boolean),
        booleans,
        booleans.astype("boolean"),
        booleans.astype(pd.SparseDtype(bool, False)),
        pd.DataFrame({"kids": [np.nan, True], "pets": [True, True]}),
    ):
        assert baskets(data) == [["kids", "pets"], ["pets"]]


def test_a_typed_frame_reads_as_its_csv_does(saved):
    columns = {
        "k": [17850, None, 3],
        "kids": [1, None, 2],
        "dose": [2.0, 0.25, None],
        "word": ["a", None, "b"],
        "day": [datetime.date(2020, 1, 2), None, datetime.date(2020, 1, 3)],
        "at": [datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 5, 600), None],
    }
    expected = [
        ("17850", ["at=2020-01-02", "day=2020-01-02", "dose=2", "kids=1", "word=a"]),
        ("3", ["day=2020-01-03", "kids=2", "word=b"]),
        (None, ["at=2020-01-02 03:04:05.0006", "dose=0.25"]),
    ]
    pandas, polars = pd.DataFrame(columns), pl.DataFrame(columns)
    for data in (
        pandas,
        pandas.convert_dtypes(),
        pandas.astype("category"),
        pandas.astype(object),
        pandas.set_index("k"),
        polars,
        polars.lazy().cast({"word": pl.Categorical}),
        saved(pandas.to_csv(), "pandas.csv"),
        saved(polars.write_csv(), "polars.csv"),
    ):
        assert contents(Source(data, key="k", blank_keys="separate")) == expected


def test_a_clean_matrix_is_not_copied():
    matrix = sparse.csr_array(([1.0, 2.0, 1.0], np.int32([1, 0, 1]), np.int32([0, 2, 2, 3])))
    assert np.shares_memory(read_site(matrix).records.items, matrix.indices)
    assert contents(matrix) == [(None, ["0", "1"]), (None, []), (None, ["1"])]
    assert baskets(Source(matrix, prefix="SKU "), "name")[2] == ["sku 1"]


@pytest.mark.parametrize("seed", range(40))
def test_matrices_match_their_stored_entries(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(0, 4, random.integers(1, 6))
    width = int(random.choice([3, 12, 2**40]))
    columns = random.integers(0, width, lengths.sum())
    values = random.choice([1, 2] if seed % 2 else [0, 1, np.nan], len(columns))
    offsets = np.cumsum([0, *lengths])
    matrix = sparse.csr_array((values, columns.copy(), offsets), (len(lengths), width))
    expected = [
        (None, sorted({str(columns[at]) for at in range(start, start + length) if values[at] > 0}))
        for start, length in zip(offsets, lengths, strict=False)
    ]
    assert contents(matrix) == contents(matrix.tocoo()) == expected
    assert width > 12 or contents(matrix.tocsc()) == expected
    assert matrix.indices.tolist() == columns.tolist()
