"""The `Transport` of one party in one attempt. Sites and the coordinator use the same one."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from federation.errors import JobError, ProtocolError
from federation.transport import COORDINATOR, MAX_PAYLOAD, Transport
from federation.wire.credit import CREDIT_STEP, CreditWindow, cost_of
from federation.wire.frames import MAX_LABEL, AttemptId, checked_payload, report_of
from federation.wire.wire_pb2 import Credit, Done, Frame, Pending, Ready


@dataclass
class _Peer:
    inbox: deque[tuple[str, bytes]] = field(default_factory=deque)
    to_them: CreditWindow = field(default_factory=CreditWindow)
    from_them: CreditWindow = field(default_factory=CreditWindow)
    read_since_credit: int = 0
    done: bool = False


class Endpoint:
    """The job thread calls `running`, `send` and `receive`; the stream's threads call the rest.

    `post` takes a frame for the relay and its cost in credit. It is never called under our lock.
    """

    def __init__(
        self, attempt: AttemptId, peers: Iterable[str], post: Callable[[Frame, int], None]
    ) -> None:
        self.waiting_for: str | None = None
        self._id = attempt
        self._post = post
        self._peers = {name: _Peer() for name in peers}
        self._changed = threading.Condition(threading.Lock())
        self._begun = self._done = self._over = False
        self._failure: JobError | None = None

    @contextmanager
    def running(self) -> Iterator[Transport]:
        """Enters once all parties have joined, and leaves normally only once all have finished."""
        try:
            self._post(self._id.frame(ready=Ready()), 0)
            with self._changed:
                self._wait(lambda: self._begun)
            yield self
            self._done = True
            self._post(self._id.frame(done=Done()), 0)
            with self._changed:
                self._wait(lambda: self._over)
        except BaseException as error:
            self.give_up(error)
            raise

    @property
    def is_over(self) -> bool:
        return self._over

    def postpone(self, *, on_approval: bool, permissions: Sequence[str] = ()) -> None:
        """Before joining, a site says why it takes longer."""
        pending = Pending(on_approval=on_approval, permissions=permissions)
        self._post(self._id.frame(pending=pending), 0)

    def await_others(self) -> None:
        """For the coordinator, which can then store the verdict before anyone hears it."""
        with self._changed:
            for name in self._peers:
                self._wait(partial(getattr, self._peers[name], "done"), name)

    def give_up(self, error: BaseException) -> None:
        """End the attempt everywhere, telling the others only what is public of `error`."""
        if not self._over:
            self._post(self._id.frame(end=report_of(error)), 0)

    def send(self, party: str, label: str, payload: bytes) -> None:
        if len(payload) > MAX_PAYLOAD or len(label) > MAX_LABEL:
            raise ValueError(f"message {label!r} of {len(payload)} bytes is too long")
        peer, cost = self._peers[party], cost_of(len(payload))
        with self._changed:
            self._wait(lambda: peer.to_them.is_open or peer.done, party)
            if not peer.to_them.spend(cost):
                raise ProtocolError(party, f"finished without reading {label!r}")
        frame = self._id.frame()
        # Filled in place: handing the frame a ready-made Message would copy the payload twice.
        message = frame.message
        message.party, message.label, message.payload = party, label, payload
        self._post(frame, cost)

    def receive(self, party: str, label: str) -> bytes:
        peer = self._peers[party]
        with self._changed:
            self._wait(lambda: bool(peer.inbox) or peer.done, party)
            if not peer.inbox:
                raise ProtocolError(party, f"finished without sending {label!r}")
            found, payload = peer.inbox.popleft()
            peer.read_since_credit += cost_of(len(payload))
            credit_is_due = peer.read_since_credit >= CREDIT_STEP
            if credit_is_due:
                peer.read_since_credit -= CREDIT_STEP
                peer.from_them.refund()
        if found != label:
            raise ProtocolError(party, f"sent {found!r} where {label!r} was due")
        if credit_is_due:
            self._post(self._id.frame(credit=Credit(party=party)), 0)
        return payload

    def deliver(self, frame: Frame) -> None:
        """Take a frame from the relay. It has checked the sender, so any fault is the relay's."""
        with self._changed:
            match frame.WhichOneof("body"):
                case "ready":
                    self._begun = True
                case "message":
                    payload = checked_payload(frame.message, COORDINATOR)
                    peer = self._peer(frame.message.party)
                    if not peer.from_them.spend(cost_of(len(payload))):
                        raise ProtocolError(COORDINATOR, "sent more than its window allows")
                    peer.inbox.append((frame.message.label, payload))
                case "credit":
                    if not self._peer(frame.credit.party).to_them.refund():
                        raise ProtocolError(COORDINATOR, "gave credit for what was never sent")
                case "done":
                    self._peer(frame.done.party).done = True
                case _:
                    raise ProtocolError(COORDINATOR, "sent a frame out of turn")
            # Waking the job for another party's message would cost it a turn at the GIL.
            if frame.message.party in ("", self.waiting_for):
                self._changed.notify()

    def end(self, failure: JobError | None) -> None:
        with self._changed:
            if self._over:
                return
            if failure is None and not self._done:
                failure = ProtocolError(COORDINATOR, "declared an unfinished job a success")
            self._over, self._failure = True, failure
            for peer in self._peers.values():
                peer.inbox.clear()
            self._changed.notify()

    def _peer(self, name: str) -> _Peer:
        if name not in self._peers or not self._begun:
            raise ProtocolError(COORDINATOR, "relayed from a party that is not in the job")
        return self._peers[name]

    def _wait(self, is_ready: Callable[[], bool], party: str | None = None) -> None:
        # Needs no timeout: the heartbeat thread ends the attempt when a deadline passes.
        while self._failure is None and not is_ready():
            self.waiting_for = party
            self._changed.wait()
        self.waiting_for = None
        if self._failure is not None:
            raise self._failure
