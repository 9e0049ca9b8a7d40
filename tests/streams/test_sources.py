"""Each record in exactly one round, however its source changes."""

import random
import warnings
from datetime import UTC, datetime

import polars as pl
import pytest

from federation.streams.periods import Calendar, ticks
from federation.streams.round_plan import Readiness, next_plan
from fedmine import DataWarning, FedmineError, Source, Stream
from fedmine.streams import stream as stream_module
from site_node.streams import feed
from tests.streams.support import COLUMNS, HEADER, day_lines, everything


def sizes(stream):
    return [one.period.records for one in stream.state.recent]


def counts(stream):
    table = stream.frequent(min_support=1e-9).itemsets
    return {"+".join(items): low for items, low, _ in table.rows()}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sales.csv"


@pytest.fixture
def follow(monkeypatch):
    """Runs each step between two looks at the sources."""
    monkeypatch.setattr(feed, "QUIET_SECONDS", 0)
    monkeypatch.setattr(stream_module, "POLL_SECONDS", 0)

    def run(stream, data, *steps):
        left, seen = list(steps), []

        def pause(_):
            seen.append(stream.records)
            if left:
                left.pop(0)()

        monkeypatch.setattr(
            stream_module, "time", type("Clock", (), {"sleep": pause, "monotonic": float})
        )
        with warnings.catch_warnings(record=True) as told:
            warnings.simplefilter("always")
            stream.follow(data, stop=lambda: len(seen) > len(steps))
        return seen, [str(one.message) for one in told]

    return run


def appending(file, text, encoding="utf-8"):
    def append():
        with file.open("ab") as opened:
            opened.write(text.encode(encoding))

    return append


def test_replay_equals_batches_by_hand_in_any_order_of_lines(file):
    days = {1: 3, 2: 5, 9: 4}
    by_hand = Stream(min_count=1)
    for day, count in days.items():
        by_hand.add([["milk", "bread"]] * count, at=f"2024-03-0{day}")
    lines = "".join(day_lines(*day) for day in days.items()).splitlines(True)
    file.write_text(HEADER + "".join(random.Random(0).sample(lines * 2, 2 * len(lines))))
    replayed = Stream(min_count=1, **COLUMNS)
    assert replayed.replay(file) == 3
    assert everything(replayed) == everything(by_hand)


def test_late_lines_join_the_next_round_and_a_rewritten_file_adds_nothing(file):
    stream, text = Stream(min_count=1, **COLUMNS), day_lines(1, 3) + day_lines(2, 3)
    file.write_text(HEADER + text)
    stream.replay(file)
    text += day_lines(1, 2, first=3) + day_lines(3, 4) + "1-0,jam,2024-03-01\n"
    other = file.with_name("renamed.csv")
    other.write_text(HEADER + "".join(reversed(text.upper().splitlines(True))))
    assert (stream.replay(other), stream.replay(other)) == (1, 0)
    assert sizes(stream) == [3, 3, 7]
    file.write_text(HEADER + day_lines(3, 5))
    with pytest.warns(DataWarning, match="stay counted") as told:
        stream.replay(file)
    assert {one.filename for one in told} == {__file__}
    assert sizes(stream) == [3, 3, 7, 1] and stream.state.end.day == 4


def test_a_source_that_is_read_in_another_way_is_refused(file):
    file.write_text(HEADER + day_lines(1, 3))
    stream = Stream(**COLUMNS)
    stream.replay(file)
    with pytest.raises(FedmineError, match="count twice"):
        stream.replay(file, prefix="shop ")


def test_equal_baskets_are_told_apart_by_their_number(tmp_path):
    file, stream = tmp_path / "baskets.dat", Stream(min_count=1, every=2)
    file.write_text("a b\na b\nc\n")
    stream.replay(file)
    file.write_text("c\nb a\na b\na b\nc\nd\n")
    stream.replay(file)
    assert sizes(stream) == [2, 1, 2, 1]
    assert counts(stream) == {"a": 3, "b": 3, "a+b": 3, "c": 2, "d": 1}
    file.write_text("a b\n")
    with pytest.raises(FedmineError, match="cannot tell new records from old"):
        stream.replay(file)


def test_a_key_joins_lines_and_sources_only_within_a_round():
    visits = pl.DataFrame(
        {"who": [1, 1, 1, 2], "what": ["a", "a", "b", "a"], "step": [1, 2, None, 2]}
    )
    drugs = pl.DataFrame({"who": [1], "what": ["c"], "step": [2]})
    stream = Stream(min_count=1, every=1, key="who", item="what", time="step")
    stream.replay([Source(visits), Source(drugs)])
    assert sizes(stream) == [1, 2]
    assert counts(stream) == {"a": 3, "b": 1, "c": 1, "a+b": 1, "a+c": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_half_written_line_waits_for_its_end(file, follow, encoding):
    file.write_bytes(b"")
    stream = Stream(min_count=1, encoding=encoding, **COLUMNS)
    steps = [HEADER + day_lines(1, 2) + "9,tea,2024-03-1", "2\n10,caf", "é,2024-03-13\n"]
    seen, told = follow(stream, file, *(appending(file, text, encoding) for text in steps))
    assert seen == [0, 2, 3, 4] and "waits for a line end" in told[0]
    assert [one.period.start.day for one in stream.state.recent] == [1, 12, 13]
    assert counts(stream)["café"] == 1


def test_following_waits_for_a_period_to_end_and_outlives_a_broken_file(file, follow):
    today = f"x,tea,{datetime.now(UTC).year + 1}-01-01\n"
    file.write_text(HEADER + day_lines(1, 2) + today)
    seen, told = follow(Stream(**COLUMNS), file, appending(file, "y,tea,soon\n"))
    assert seen == [2, 2] and str(file) in told[0] and "'soon'" in told[0]
    file.write_text(HEADER + "1,a,1\n2,a,2\n")
    seen, _ = follow(Stream(every=1, **COLUMNS), file, appending(file, "3,a,2\n4,a,3\n"))
    assert seen == [1, 3]


def test_sites_are_made_by_a_column_or_a_split(file):
    lines = day_lines(1, 6) + day_lines(2, 6)
    file.write_text(HEADER + lines)
    streams = [
        Stream(**COLUMNS, min_count=2, **how)
        for how in ({}, {"split": "hybrid"}, {"site_by": "invoice", "sites": 3})
    ]
    for stream in streams:
        assert (stream.replay(file), stream.replay(file)) == (2, 0)
        assert everything(stream) == everything(streams[0])
    assert [len(stream.sites) for stream in streams] == [0, 3, 3]


def test_a_round_runs_only_where_each_site_has_its_minimum_of_sites():
    sites = {"a": Readiness(1, 1, 3), "b": Readiness(1, 1, 2), "c": Readiness(4, 4, 2)}
    assert (next_plan(1, sites, None).end, next_plan(1, sites, None).sites) == (4, ("a", "b", "c"))
    sites |= {"c": Readiness(1, 1, 2), "a": Readiness(1, 1, 4)}
    assert next_plan(1, sites, None).sites == ("b", "c")
    assert next_plan(1, sites | {"c": Readiness()}, 0) is None


@pytest.mark.parametrize(
    ("every", "start", "end"),
    [
        ("1w", "2024-02-26", "2024-03-04"),
        ("month", "2024-02-01", "2024-03-01"),
        ("3mo", "2024-01-01", "2024-04-01"),
        ("15 min", "2024-02-29T10:15", "2024-02-29T10:30"),
    ],
)
def test_periods_follow_the_calendar(every, start, end):
    calendar = Calendar(every)
    span = calendar.span_before(calendar.end_of(ticks(datetime(2024, 2, 29, 10, 20, tzinfo=UTC))))
    assert span == tuple(datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (start, end))
