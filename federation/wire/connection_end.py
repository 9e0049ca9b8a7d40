"""One end of a gRPC call: the frames to be written, and signs of life from the far end."""

import threading
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from federation.errors import PartyError, PartyLostError, ProtocolError
from federation.wire.credit import MAX_UNREAD
from federation.wire.deadlines import Deadlines
from federation.wire.frames import AttemptId, bundled
from federation.wire.wire_pb2 import Frame

MAX_URGENT_FRAMES = 10_000
_BUNDLE_BYTES, _FRAMING = 2**18, 4


class _Queued(NamedTuple):
    attempt: AttemptId
    party: str
    cost: int
    data: bytes


class ConnectionEnd:
    """Posting never blocks, so a peer that is slow to read holds up nobody else."""

    def __init__(self, peer: str, deadlines: Deadlines) -> None:
        self.peer = peer
        self.bytes_sent = 0
        self._deadlines = deadlines
        self._changed = threading.Condition(threading.Lock())
        self._urgent: deque[bytes] = deque()
        self._in_order: deque[_Queued] = deque()
        self._backlog: Counter[tuple[AttemptId, str]] = Counter()
        self._overfull = False
        self._closed = False
        self._silent_for = 0.0

    def post(self, frame: Frame, cost: int = 0) -> None:
        """Messages and `Done` keep their order. All other frames overtake them."""
        data = frame.SerializeToString()
        with self._changed:
            if self._closed or self._overfull:
                return
            if frame.WhichOneof("body") in ("message", "done"):
                queued = _Queued(AttemptId.of(frame), frame.message.party, cost, data)
                self._in_order.append(queued)
                self._backlog[queued.attempt, queued.party] += cost
                # Only credit for messages that are still here can raise it so far.
                self._overfull = self._backlog[queued.attempt, queued.party] > MAX_UNREAD
            else:
                self._urgent.append(data)
                self._overfull = len(self._urgent) > MAX_URGENT_FRAMES
            self._changed.notify()

    def forget(self, attempt: AttemptId) -> None:
        """Drop the unsent messages of an attempt that is over."""
        with self._changed:
            self._in_order = deque(q for q in self._in_order if q.attempt != attempt)
            for pair in [pair for pair in self._backlog if pair[0] == attempt]:
                del self._backlog[pair]

    def outgoing(self) -> Iterator[bytes]:
        """Frames to write, until this end is closed and drained."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._urgent or self._in_order or self._closed)
                frames = list(self._take_bundle())
            if not frames:
                return
            data = bundled(frames)
            self.bytes_sent += len(data)
            yield data

    def _take_bundle(self) -> Iterator[bytes]:
        """gRPC takes about as long for a small frame as for many."""
        size = 0
        while self._urgent or self._in_order:
            length = len(self._urgent[0] if self._urgent else self._in_order[0].data) + _FRAMING
            if size and size + length > _BUNDLE_BYTES:
                return
            size += length
            if self._urgent:
                yield self._urgent.popleft()
            else:
                attempt, party, cost, data = self._in_order.popleft()
                self._backlog[attempt, party] -= cost
                yield data

    def heard(self) -> None:
        self._silent_for = 0.0

    def tick(self) -> PartyError | None:
        """Call once a heartbeat. Returns the reason to give up on the peer, if there is one."""
        self._silent_for += self._deadlines.heartbeat
        if self._overfull:
            return ProtocolError(self.peer, "does not read what it asks for")
        if self._silent_for > self._deadlines.silence:
            return PartyLostError(self.peer, f"has been silent for {self._deadlines.silence:g} s")
        return None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
