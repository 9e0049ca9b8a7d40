"""The coordinator's one port: a stream for each site, members' questions, and a health check."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1.health_pb2 import HealthCheckResponse

from coordinator.admission import MAX_CALLS, Admission, negotiate
from coordinator.relay import Relay
from federation.errors import FedmineError, PartyError, PartyLostError, ProtocolError
from federation.members.identity import Identity
from federation.members.roster import MAX_MEMBERS, Roster
from federation.node.files import StorageError
from federation.node.signed_job import check_size
from federation.transport import COORDINATOR, Transport
from federation.wire import grpc_call
from federation.wire.connection_end import ConnectionEnd
from federation.wire.deadlines import Deadlines
from federation.wire.endpoint import Endpoint
from federation.wire.frames import frames_of
from federation.wire.terms import Terms
from federation.wire.wire_pb2 import Frame, Reply, Request, Welcome

Answer = Callable[[str, Request], Reply]
"""Takes a member's name and its request. The text of a `FedmineError` goes back as a refusal."""

_CLOSING_SECONDS = 2.0


class Server:
    """Listens on `address` ("host:port"; port 0 picks a free one) until it is closed."""

    def __init__(
        self,
        identity: Identity,
        roster: Roster,
        address: str,
        deadlines: Deadlines | None = None,
        *,
        answer: Answer | None = None,
        at_once: int | None = None,
    ) -> None:
        self.bytes_sent = 0
        """Over all streams that have ended, relayed messages included."""
        self._answer = answer
        self._admission = Admission(identity, roster)
        self._deadlines = deadlines or Deadlines()
        self._relay = Relay(self._deadlines, at_once)
        self.delay_of = self._relay.delay_of
        self._closed = threading.Event()
        # Threads start only as needed, and no member can use up the others' share.
        threads = MAX_MEMBERS * MAX_CALLS
        self._pool = ThreadPoolExecutor(threads, "fedmine-stream")
        self._grpc = grpc.server(
            self._pool,
            self._handlers(),
            # With port reuse, a second coordinator would silently get half of the sites.
            options=(*grpc_call.GRPC_OPTIONS, ("grpc.so_reuseport", 0)),
            maximum_concurrent_rpcs=threads,
        )
        try:
            self.port = self._grpc.add_secure_port(address, self._admission.credentials())
        except RuntimeError:
            raise FedmineError(
                f"cannot listen on {address}; choose a free port and an address of this machine"
            ) from None
        self._grpc.start()
        self._heart = threading.Thread(target=self._beat, name="fedmine-heartbeat", daemon=True)
        self._heart.start()

    @property
    def connected(self) -> tuple[str, ...]:
        return self._relay.connected

    @property
    def roster(self) -> Roster:
        return self._admission.roster

    def change_roster(self, identity: Identity, roster: Roster) -> None:
        """A member whose card is gone loses its stream, its calls and its attempts."""
        gone = self._admission.change(identity, roster)
        for site in roster.sites if COORDINATOR in gone else ():
            self._relay.expel(site, PartyLostError(COORDINATOR, "has a new key"))
        for site in gone:
            self._relay.expel(site, PartyLostError(site, "has lost its card in the roster"))

    def offer(self, terms: Terms, roster: Roster, deadlines: Deadlines | None = None) -> Endpoint:
        """Offer `terms` to their sites, which must have pinned the same cards. Returns our end."""
        if problem := roster.problem_with(terms.sites):
            raise FedmineError(problem)
        return self._relay.open(terms, roster.among(terms.sites).fingerprint, deadlines)

    @contextmanager
    def attempt(self, terms: Terms) -> Iterator[Transport]:
        """Offer `terms` to their sites and take part. Several threads may each run one attempt.

        The block is entered once every site has joined, and is left without an error only once
        every site has finished. An error raised in it ends the attempt everywhere.
        """
        with self.offer(terms, self.roster).running() as transport:
            yield transport

    def close(self) -> None:
        self._closed.set()
        self._relay.close()
        self._grpc.stop(_CLOSING_SECONDS).wait()
        self._pool.shutdown()
        self._heart.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _handlers(self) -> list[grpc.GenericRpcHandler]:
        ours: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            grpc_call.METHOD: grpc.stream_stream_rpc_method_handler(self._serve),
            grpc_call.ASK_METHOD: grpc.stream_unary_rpc_method_handler(self._reply),
        }
        check: grpc.RpcMethodHandler[bytes, bytes]
        check = grpc.stream_unary_rpc_method_handler(self._report_health)
        return [
            grpc.method_handlers_generic_handler(grpc_call.SERVICE, ours),
            grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Check": check}),
        ]

    def _beat(self) -> None:
        while not self._closed.wait(self._deadlines.heartbeat):
            self._relay.tick()
            for site in self.connected:
                if problem := self.roster.expiry_problem([site]):
                    self._relay.expel(site, PartyLostError(site, f"is cut off: {problem}"))

    def _report_health(self, _: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        with self._admission.member(context):
            health = HealthCheckResponse(
                status="SERVING" if self._heart.is_alive() else "NOT_SERVING"
            )
            return bytes(health.SerializeToString())

    def _reply(self, incoming: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        with self._admission.member(context) as member:
            negotiate(context)
            try:
                request = _whole_request(incoming)
                if request.WhichOneof("body") and self._answer:
                    reply = self._answer(member, request)
                else:
                    fingerprint = self.roster.fingerprint
                    reply = Reply(roster_fingerprint=fingerprint, connected=self.connected)
            except (DecodeError, grpc.RpcError):
                reply = Reply(refusal="the request is malformed")
            except StorageError as error:
                reply = Reply(refusal=f"{COORDINATOR} could not answer: {error}")
            except FedmineError as error:
                reply = Reply(refusal=str(error))
            return reply.SerializeToString()

    def _serve(self, incoming: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        with self._admission.member(context, site_only=True) as site:
            connection = ConnectionEnd(site, self._deadlines)
            connection.post(Frame(welcome=Welcome(version=negotiate(context))))
            self._relay.connect(connection, context.cancel)
            reader = threading.Thread(
                target=self._read, args=(connection, incoming), name="fedmine-reader", daemon=True
            )
            reader.start()
            try:
                yield from connection.outgoing()
            finally:
                self.bytes_sent += connection.bytes_sent

    def _read(self, connection: ConnectionEnd, incoming: Iterator[bytes]) -> None:
        cause: PartyError = PartyLostError(
            connection.peer, "lost its connection to the coordinator"
        )
        try:
            for frame in frames_of(incoming, connection.peer):
                self._relay.take(connection, frame)
        except ProtocolError as error:
            cause = error
        except grpc.RpcError:
            pass
        finally:
            self._relay.disconnect(connection, cause)


def _whole_request(incoming: Iterator[bytes]) -> Request:
    request = last = Request.FromString(next(incoming, b""))
    if request.submit.more:
        order = bytearray(request.submit.order.encode())
        while last.submit.more:
            last = Request.FromString(next(incoming, b""))
            order += last.submit.order.encode()
            check_size(len(order))
        request.submit.order = order.decode()
    return request
