"""Where a stream's state lies in its folder, and reading it from there."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from federation.errors import FedmineError
from federation.node.files import about
from federation.streams.state import Round, StreamState
from federation.streams.store import FILE, StreamStore
from fedmine.outputs.folder import STATE

POLL_SECONDS = 0.5


def open_store(folder: Path) -> StreamStore | None:
    with about(folder):
        return StreamStore(folder / STATE) if (folder / STATE / FILE).is_file() else None


def stored_state(folder: Path) -> StreamState:
    with closing(_existing_store(folder)) as store:
        if state := store.load():
            return state
    raise _no_stream(folder)


def stored_rounds(folder: Path, after: int, goes_on: Callable[[], bool]) -> Iterator[Round]:
    """The rounds in a stream's folder, and those that come while `goes_on()`."""
    with closing(_existing_store(folder)) as store:
        while True:
            for found in store.rounds_after(after):
                after = found.number
                yield found
            if not goes_on():
                return
            time.sleep(POLL_SECONDS)


def claim(folder: Path) -> StreamStore:
    """A store in a new or empty folder."""
    with about(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # A start that was killed may have left the state's folder, empty.
        for path in [*folder.iterdir(), *folder.glob(f"{STATE}/*")]:
            if path.name != STATE and not path.name.startswith("."):
                raise FedmineError(
                    f"it holds {path.name}, which is no part of a stream; "
                    "name a new or empty folder, so that nothing is lost"
                )
        return StreamStore(folder / STATE)


def _existing_store(folder: Path) -> StreamStore:
    if (store := open_store(folder)) is None:
        raise _no_stream(folder)
    return store


def _no_stream(folder: Path) -> FedmineError:
    return FedmineError(f"{folder} holds no stream; name the folder that 'fedmine stream' wrote")
