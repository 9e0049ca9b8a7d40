"""Times, events, sequences and periods."""

import datetime as dt

import pandas as pd
import polars as pl
import pytest

from federation.errors import FedmineError
from federation.job.spec import Job
from site_node.reading.read import read_site
from site_node.reading.source import Source
from tests.reading.support import baskets, contents, events


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC)


def times(values, **options):
    frame = pl.DataFrame({"t": values}).with_columns(x=1)
    return read_site(Source(frame, time="t", **options)).events["time"].to_list()


@pytest.mark.parametrize("form", [None, "steps", "unix"])
@pytest.mark.parametrize(
    "values",
    [[-3, None, 7], [19_000_100], [19_000_101], [20_991_231], [20_991_232], [30_000], [1, 2**63]],
    ids=str,
)
def test_whole_numbers_read_as_their_texts_do(values, form):
    def outcome(dtype):
        try:
            return times(pl.Series(values, dtype=pl.Int128).cast(dtype), time_format=form)
        except FedmineError as error:
            return str(error)

    assert outcome(pl.Int128) == outcome(pl.String)


MOMENTS = [utc(2020, 3, 4, 0, 5), utc(2021, 12, 25, 13, 30)]


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "%Y-%m-%d %H:%M:%S",
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y-%m-%dT%H:%M:%S.%f+00:00",
            "%Y/%m/%d %H:%M",
        ),
        *(
            "%d/%m/%Y %H:%M",
            "%m/%d/%y %I:%M %p",
            "%d.%m.%Y, %H:%M",
            "%d-%b-%y %H:%M",
            "%Y%m%d %H:%M",
        ),
        *("%B %d, %Y at %I:%M%p", "%a, %d %b %Y %H:%M:%S GMT", " %d %B %Y %H:%M UTC "),
    ],
)
def test_spellings_of_a_time(pattern):
    assert times([moment.strftime(pattern) for moment in MOMENTS] + [""]) == [*MOMENTS, None]


@pytest.mark.parametrize(
    ("value", "form", "expected"),
    [
        ("2020-03-04T01:05:00+01:00", None, MOMENTS[0]),
        ("2020-03-03 18:35-0530", None, MOMENTS[0]),
        ("2020-03-04 00:05:00.25", None, utc(2020, 3, 4, 0, 5, 0, 250_000)),
        ("March 4th, 2020", None, utc(2020, 3, 4)),
        (20200304, None, utc(2020, 3, 4)),
        ("2020-03", None, utc(2020, 3, 1)),
        ("04.03.2020", "day-first", utc(2020, 3, 4)),
        ("04/04/2020", None, utc(2020, 4, 4)),
        ("04/03/2020", "day-first", utc(2020, 3, 4)),
        ("04/03/2020", "monthfirst", utc(2020, 4, 3)),
        ("20/03/04", "year-first", utc(2020, 3, 4)),
        ("4|3|2020", "%d|%m|%Y", utc(2020, 3, 4)),
        ("2020-03-04 01:05 +0100", "%Y-%m-%d %H:%M %z", MOMENTS[0]),
        ("43894,003472", "spreadsheet", MOMENTS[0]),
        (1583280300, "unix", MOMENTS[0]),
        (1583280300000, "unix-ms", MOMENTS[0]),
        ("7.0", None, 7),
        (20200304, "steps", 20200304),
        (dt.date(2020, 3, 4), None, utc(2020, 3, 4)),
        (dt.datetime(2020, 3, 4, 0, 5), None, MOMENTS[0]),
    ],
)
def test_one_time(value, form, expected):
    assert times([value], time_format=form) == [expected]


def test_typed_times_with_a_zone():
    zoned = pl.Series(MOMENTS).dt.convert_time_zone("Asia/Tokyo")
    assert times(zoned) == MOMENTS
    frame = pd.DataFrame({"t": pd.to_datetime([*zoned, None]), "x": 1})
    assert read_site(Source(frame, time="t")).events["time"].to_list() == [*MOMENTS, None]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2020", "03/03/2020"], "'01/02/2020', which may be day-first or month-first"),
        (["01.02.2024"], "day-first or month-first"),
        (["20-01-13"], "day-first or year-first"),
        (["13/02/2020", "02/13/2020"], "mixes orders"),
        (["2020-02-30"], "'2020-02-30', which is no date"),
        (["2020-02-03 10:00 EST"], "no date"),
        (["1", "2", "soon"], "'soon'"),
        (["43894.5"], "spreadsheet"),
    ],
)
def test_unclear_times_are_explained(values, message):
    with pytest.raises(FedmineError, match=f"time column 't' .*{message}"):
        times(values)


def test_days_that_may_be_a_spreadsheets_dates_are_not_taken_for_steps():
    with pytest.raises(FedmineError, match="spreadsheet or steps"):
        read_site(Source(pl.DataFrame({"InvoiceDate": [43894]}), time="InvoiceDate"))


def test_events_follow_the_lines(saved):
    path = saved("k,t,a,b\nq,5,x,y\np,,,\nq,3,X,\n")
    assert events(read_site(Source(path, key="k", time="t"))) == [
        *(("q", "a=X", 5), ("q", "b=y", 5), ("p", None, None), ("q", "a=X", 3))
    ]
    assert read_site(Source(path, key="k")).events is None
    site = [Source(path, key="k", time="t", item="b"), Source({"P": ["z"], "r": []})]
    assert events(read_site(site)) == [
        *(("q", "y", 5), ("p", None, None), ("q", None, 3), ("p", "z", None), ("r", None, None))
    ]
    dated = Source(pl.DataFrame({"t": MOMENTS}), time="t")
    with pytest.raises(FedmineError, match="dates and another's are plain numbers"):
        read_site([*site, dated])


@pytest.mark.parametrize("name", ["a.spmf", "a.txt", "a.dat", None])
def test_sequences(name, saved):
    text = "# shop\n@ITEM=1=tea\n1 -1 2 1 1 -1 -2\n-2\n\n-1 2 -1 -2\n"
    data = saved(text, name) if name else [[["tea"], (2, "tea", "tea")], [], [[], {2}]]
    assert events(read_site(data)) == [
        *(("1", "tea", 1), ("1", "2", 2), ("1", "tea", 2)),
        *(("3", None, 1), ("3", "2", 2), ("2", None, None)),
    ]
    assert baskets(data) == [[], ["2"], ["2", "tea"]]
    assert events(read_site(data, Job(until=1))) == [("1", "tea", 1), ("3", None, 1)]


def test_other_forms_of_sequences(saved):
    assert events(read_site(saved("<0> 1 -1 <7> 2 -1 -2\n", "a.txt"))) == [
        ("1", "1", 0),
        ("1", "2", 7),
    ]
    clicks = Source({"p": ["a", "b"]}, layout="sequences")
    assert events(read_site(clicks)) == [("p", "a", 1), ("p", "b", 2)]
    assert baskets(saved("1 2\n2\n", "a.spmf")) == [["1", "2"], ["2"]]
    for text in ("Signs\n1 -1 -2\n", "1 -1 -2 2 -1 -2\n"):
        with pytest.raises(FedmineError, match="line 1 is not one sequence"):
            read_site(saved(text, "a.spmf"))


VISITS = "k,t,i\np,2020-01-31 23:59,a\np,2020-02-01,b\nq,2020-02-29 23:59,c\nr,2020-03-01,d\ns,,e\n"


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ({"since": "2020-02-01", "until": dt.date(2020, 2, 29)}, [("p", ["b"]), ("q", ["c"])]),
        ({"since": "2020-02", "until": "2020-02"}, [("p", ["b"]), ("q", ["c"])]),
        ({"until": "2020-02-01T00:59+01:00"}, [("p", ["a"])]),
        ({"since": "2021-01-01"}, []),
    ],
)
def test_a_period_keeps_its_lines_and_their_records(period, expected, saved):
    source = Source(saved(VISITS), key="k", time="t", item="i")
    job = Job.parse(Job.parse(period).model_dump(mode="json"))
    assert contents(source, job=job) == expected
    assert "left out 1 line with a blank time" in read_site(source, job).warnings[0]


def test_a_period_needs_times(saved):
    job = Job(since="2020-01-01")
    with pytest.raises(FedmineError, match=r"set time .* or set timeless"):
        read_site([["a"]], job)
    assert baskets(Source([["a"]], timeless=True), job=job) == [["a"]]
    with pytest.raises(FedmineError, match="times are plain numbers"):
        read_site([[["a"]]], job)
    with pytest.raises(FedmineError, match="times are dates"):
        read_site(Source(saved(VISITS), time="t"), Job(since=2020))
    for period in (
        {"since": "01/02/2020"},
        {"since": 2, "until": 1},
        {"since": 1, "until": "2020-01"},
    ):
        with pytest.raises(FedmineError, match="since"):
            Job.parse(period)
