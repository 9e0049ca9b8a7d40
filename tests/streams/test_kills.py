"""Real processes that die at exact points of a round, and start again."""

import os
import random
import signal

import pytest

from fedmine import Stream
from fedmine.client import Client
from tests.forks import fork
from tests.operating.test_format_1 import text_of
from tests.operating.world import HUB, SITES, Folders, eventually
from tests.streams.support import COLUMNS, day_lines, everything, stock

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("FEDMINE_SEED", "0"))
DAYS = 8
STORE = "federation.streams.store.StreamStore"
PHASES = [
    (f"before:{STORE}.begin", 2),
    (f"after:{STORE}.begin", 2),
    ("after:federation.secure.tally.SecureTally.total", 6),
    ("after:federation.streams.state.StreamState.after", 2),
    ("sql:INSERT INTO rounds", 2),
    ("after:federation.streams.shelf.StreamShelf.changed", 2),
]


def test_no_kill_of_any_party_loses_or_doubles_a_record(tmp_path):
    """Each phase strikes one party. Other values of FEDMINE_SEED choose other victims."""
    world, draw = Folders(tmp_path), random.Random(SEED)
    lines = {
        site: "".join(
            day_lines(day, draw.randint(10, 20), items=draw.sample("wxyz", 3))
            for day in range(1, DAYS + 1)
        )
        for site in SITES
    }
    stock(world, lines)
    traps = {name: [] for name in (HUB, *SITES)}
    for name, phase in zip([HUB, HUB, HUB, *SITES], draw.sample(PHASES, 6), strict=True):
        traps[name].append(phase)

    def start(name):
        where, count = traps[name].pop() if traps[name] else ("sql:never", 1)
        role = "coordinator" if name == HUB else "site"
        log = tmp_path / f"{name}.log"
        log.touch()
        return fork("tests.streams.dying", where, count, role, "run", tmp_path / name, log=log)

    def has_all(name):
        summary = tmp_path / name / "results" / job / "summary.json"
        return f'"rounds": {DAYS}' in text_of(summary)

    def is_done():
        for name, process in parties.items():
            if process.exitcode is not None:
                kills.append(process.exitcode)
                parties[name] = start(name)
        return all(map(has_all, parties))

    parties, kills = {name: start(name) for name in traps}, []
    try:
        eventually(lambda: "listening" in (tmp_path / f"{HUB}.log").read_text())
        with Client(tmp_path / "a") as client:
            job = client.submit("sales", kind="stream", exact=True, min_support=0.2, survival=1)
        for count in range(1, 7):  # each wait is well within the patience for a hang
            eventually(lambda: is_done() or len(kills) >= count)  # noqa: B023
        eventually(is_done)
    finally:
        for process in parties.values():
            process.kill()
            process.join()
    assert kills == [-signal.SIGKILL] * 6
    pooled = Stream(min_support=0.2, survival=1, **COLUMNS)
    pooled.replay([tmp_path / site / "sales.csv" for site in SITES])
    for name in parties:
        with Stream.open(tmp_path / name / "results" / job) as stream:
            assert everything(stream) == everything(pooled)
