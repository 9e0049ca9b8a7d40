"""The streams that a running party keeps, and the copies of them among its results."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from weakref import WeakSet

from federation.node.background import do_each
from federation.node.files import write_whole
from federation.node.home import Home
from federation.node.outcome_files import Outcomes
from federation.streams.state import StreamState
from federation.streams.store import StreamStore

SaveStream = Callable[[StreamState, Path], None]
"""Writes a stream's result folder."""

PUBLISHING_SECONDS = 2.0


class StreamShelf:
    """A copy holds only what every party has, so an operator may hand it on or delete it."""

    def __init__(self, home: Home, save: SaveStream | None) -> None:
        self._folder, self._outcomes, self._save = home.state("streams"), Outcomes(home), save
        self._lock = threading.Lock()
        self._opened: WeakSet[StreamStore] = WeakSet()
        self._changed = {path.name for path in self._folder.iterdir() if path.is_dir()}

    def folder(self, stream: str) -> Path:
        return self._folder / stream

    def open(self, stream: str) -> StreamStore:
        store = StreamStore(self.folder(stream))
        with self._lock:
            self._opened.add(store)
        return store

    def close(self) -> None:
        """Also the stores of threads that the exit will cut off, so each file stands alone."""
        with self._lock:
            for store in self._opened:
                store.close()

    def load(self, stream: str) -> StreamState | None:
        with closing(self.open(stream)) as store:
            return store.load()

    def changed(self, stream: str) -> None:
        with self._lock:
            self._changed.add(stream)

    def publish(self) -> None:
        with self._lock:
            changed, self._changed = self._changed, set()
        do_each(self._publish, changed)

    def _publish(self, stream: str) -> None:
        try:
            stamp = self.folder(stream) / "published"
            with closing(self.open(stream)) as store:
                if stamp.exists() and stamp.read_text() == str(store.rounds):
                    return
                state = store.load() if self._save else None
            if self._save and state:
                self._save(state, self._outcomes.result_folder(stream))
                write_whole(stamp, str(state.rounds).encode())
        except BaseException:
            self.changed(stream)
            raise
