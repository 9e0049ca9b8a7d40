"""A site's one stream to the coordinator. A site only dials out, and listens on no port."""

import threading
from collections.abc import Iterator
from typing import Self

import grpc

from federation.errors import PartyError, PartyLostError, ProtocolError
from federation.members.identity import TLS_NAME, Identity
from federation.members.roster import Roster
from federation.node.roster_file import is_loopback
from federation.transport import COORDINATOR
from federation.wire import grpc_call
from federation.wire.connection_end import ConnectionEnd
from federation.wire.deadlines import Deadlines
from federation.wire.frames import frames_of, peer_text
from federation.wire.wire_pb2 import Frame
from site_node.network.offers import Attempts, Offer

_CLOSING_SECONDS = 2.0
_UNREACHED = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
)


class UnreachedError(PartyLostError):
    details = ""
    """gRPC's own reason."""


def open_channel(
    identity: Identity, roster: Roster, address: str, proxy: str | None = None
) -> grpc.Channel:
    """Trusts the coordinator's certificate alone, so no other member can pose as it."""
    credentials = grpc.ssl_channel_credentials(
        roster.cards[COORDINATOR].pem, identity.key_pem, identity.card.pem
    )
    options = (
        *grpc_call.GRPC_OPTIONS,
        ("grpc.ssl_target_name_override", TLS_NAME),
        # gRPC would send even loopback traffic to a proxy named in the environment.
        ("grpc.enable_http_proxy", int(bool(proxy) or not is_loopback(address))),
        *([("grpc.http_proxy", proxy)] if proxy else []),
        # A new connection must not inherit the back-off of an earlier one.
        ("grpc.use_local_subchannel_pool", 1),
        # Retries would keep a copy of what was sent.
        ("grpc.enable_retries", 0),
    )
    return grpc.secure_channel(address, credentials, options)


def version_metadata() -> tuple[tuple[str, str]]:
    return ((grpc_call.VERSIONS_HEADER, grpc_call.list_versions(grpc_call.VERSIONS)),)


def explain(error: grpc.RpcError, address: str) -> PartyError:
    details = peer_text(error.details() or "")
    if error.code() not in _UNREACHED:
        return PartyError(COORDINATOR, f"refused this site: {details}")
    unreached = UnreachedError(
        COORDINATOR,
        f"cannot be reached at {address}; check that it runs there, and that both of you "
        f"have the same roster ({details})",
    )
    unreached.details = details
    return unreached


class Connection:
    """Dials `address` ("host:port") once. When the stream is lost, make a new connection."""

    def __init__(
        self,
        identity: Identity,
        roster: Roster,
        address: str,
        deadlines: Deadlines | None = None,
        proxy: str | None = None,
    ) -> None:
        self._address = address
        self._deadlines = deadlines or Deadlines()
        self._connection_end = ConnectionEnd(COORDINATOR, self._deadlines)
        self._attempts = Attempts(identity.name, roster, self._connection_end)
        self.change_roster = self._attempts.change_roster
        self._closed = threading.Event()
        self._channel = open_channel(identity, roster, address, proxy)
        connect: grpc.StreamStreamMultiCallable[bytes, bytes]
        connect = self._channel.stream_stream(f"/{grpc_call.SERVICE}/{grpc_call.METHOD}")
        self._call = connect(self._connection_end.outgoing(), metadata=version_metadata())
        self._heart = threading.Thread(target=self._beat, name="fedmine-heartbeat", daemon=True)
        self._heart.start()
        incoming = frames_of(self._call, COORDINATOR)
        try:
            self.version = self._await_welcome(incoming)
        except BaseException:
            self._hang_up()
            raise
        self._reader = threading.Thread(
            target=self._read, args=(incoming,), name="fedmine-reader", daemon=True
        )
        self._reader.start()

    @property
    def bytes_sent(self) -> int:
        return self._connection_end.bytes_sent

    def next_offer(self) -> Offer:
        """Waits for as long as the stream lives; raises a `PartyError` once it does not."""
        return self._attempts.next_offer()

    def close(self) -> None:
        # The coordinator ends the stream once it has read our last frames, a failure's reason too.
        self._connection_end.close()
        self._reader.join(_CLOSING_SECONDS)
        self._hang_up()
        self._reader.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _await_welcome(self, incoming: Iterator[Frame]) -> int:
        try:
            version = next(incoming, Frame()).welcome.version
        except grpc.RpcError as error:
            raise self._attempts.fail(explain(error, self._address)) from None
        if version not in grpc_call.VERSIONS:
            ours = grpc_call.list_versions(grpc_call.VERSIONS)
            raise ProtocolError(
                COORDINATOR, f"chose protocol version {version}, but this site speaks {ours}"
            )
        return version

    def _read(self, incoming: Iterator[Frame]) -> None:
        cause: PartyError = PartyLostError(COORDINATOR, "is no longer connected")
        try:
            for frame in incoming:
                self._connection_end.heard()
                self._attempts.take(frame)
        except ProtocolError as error:
            cause = error
        except grpc.RpcError:
            pass
        finally:
            self._drop(cause)

    def _beat(self) -> None:
        while not self._closed.wait(self._deadlines.heartbeat):
            if cause := self._connection_end.tick():
                self._drop(cause)
            self._connection_end.post(self._attempts.heartbeat())

    def _drop(self, cause: PartyError) -> None:
        self._attempts.fail(cause)
        self._closed.set()
        self._connection_end.close()
        self._call.cancel()

    def _hang_up(self) -> None:
        self._drop(PartyLostError(COORDINATOR, "is no longer connected"))
        # gRPC waits for a write that it has begun, which a frozen peer may never read.
        closing = threading.Thread(target=self._channel.close, name="fedmine-close", daemon=True)
        closing.start()
        closing.join(_CLOSING_SECONDS)
        self._heart.join()
