"""What a running coordinator and a running site have in common."""

import threading
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Self

from federation.node.background import DAY, Chore, announce_expiry
from federation.node.home import Home, Membership, Settings
from federation.node.outcome_files import Outcomes, SaveResult
from federation.streams.shelf import PUBLISHING_SECONDS, SaveStream, StreamShelf
from federation.take_part import prepare

Figures = dict[str, float | dict[str, int]]


class Daemon(ABC):
    """Serves from `with` to the end of the block. Open jobs go on at the next start."""

    def __init__(
        self, home: Home, settings: Settings, save: SaveResult, save_stream: SaveStream | None
    ) -> None:
        self.metrics_host, self.metrics_port = settings.metrics_host, settings.metrics_port
        self._keep_days = settings.keep_days
        self._home, self._save = home, save
        self._membership = home.membership()
        self._pinned = b""
        self._outcomes = Outcomes(home)
        self._shelf = StreamShelf(home, save_stream if settings.result_folders else None)
        self._closing = threading.Event()
        self._saving = Chore("write a result folder", self._save_results, 30, sees_data=True)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._home.occupied())
            stack.callback(self._shelf.close)
            prepare()
            self._start(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def figures(self) -> Figures:
        first = min(card.expires for card in self._membership.roster.cards.values())
        return {"first_card_expiry_timestamp_seconds": first.timestamp()}

    @abstractmethod
    def _start(self, stack: ExitStack) -> None:
        """Begin to serve, and leave on `stack` all that ends it."""

    @abstractmethod
    def _save_results(self) -> None: ...

    @abstractmethod
    def _unfinished(self) -> set[str]:
        """The jobs and streams that are open, or whose result folders are yet to be written."""

    @abstractmethod
    def _take_up(self, membership: Membership) -> None:
        """The roster file is new."""

    def _usual_chores(self) -> list[Chore]:
        publish = self._shelf.publish
        return [
            self._saving,
            Chore("write a stream's folder", publish, PUBLISHING_SECONDS, sees_data=True),
            Chore("follow the roster", self._follow_roster, 0.25),
            Chore("check expiry", lambda: announce_expiry(self._membership.roster), DAY),
            Chore("delete old results", self._delete_old_results, 3600),
        ]

    def _delete_old_results(self) -> None:
        if self._keep_days is not None:
            self._outcomes.delete_before(time.time() - self._keep_days * DAY, self._unfinished())

    def _follow_roster(self) -> None:
        pinned = self._home.roster_path.read_bytes()
        if pinned != self._pinned:
            self._take_up(self._home.membership())
            self._pinned = pinned
