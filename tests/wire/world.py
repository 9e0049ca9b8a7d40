"""A real server and real connections on loopback, with each party's job on a thread."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from coordinator.server import Server
from federation.members.identity import Identity
from federation.members.roster import Roster
from federation.transport import COORDINATOR
from federation.wire import grpc_call
from federation.wire.deadlines import Deadlines
from federation.wire.frames import frames_of
from federation.wire.terms import Terms
from federation.wire.wire_pb2 import Frame, Ready
from site_node.network.connection import Connection, open_channel, version_metadata

PATIENCE = 60
"""Seconds after which a test takes a wait for a hang."""


class World(ExitStack):
    def __init__(self, sites=("a", "b", "c"), extra=(), **deadlines):
        super().__init__()
        self.sites = sites
        self.deadlines = Deadlines(**{"heartbeat": 0.05, **deadlines})
        self.identities = {name: Identity.create(name) for name in (COORDINATOR, *sites)}
        self.identities.update({identity.name: identity for identity in extra})
        self.roster = Roster.of(identity.card for identity in self.identities.values())
        self.threads = self.enter_context(ThreadPoolExecutor(32))
        self.server = self.enter_context(
            Server(self.identities[COORDINATOR], self.roster, "127.0.0.1:0", self.deadlines)
        )
        self.address = f"127.0.0.1:{self.server.port}"
        self.connections = {}

    def connect(self, identity, roster=None):
        connection = Connection(identity, roster or self.roster, self.address, self.deadlines)
        return self.enter_context(connection)

    def start(self, play, job_id="job", without=()):
        """Run `play(name, transport)` at every party. Returns once each site has its offer."""

        def run(name, session):
            with session as transport:
                return play(name, transport)

        present = [site for site in self.sites if site not in without]
        for site in present:
            if site not in self.connections:
                self.connections[site] = self.connect(self.identities[site])
        session = self.server.attempt(Terms(job_id, 1, "{}", self.sites))
        futures = {COORDINATOR: self.threads.submit(run, COORDINATOR, session)}
        offers = {site: self.connections[site].next_offer() for site in present}
        for site, offer in offers.items():
            futures[site] = self.threads.submit(run, site, offer.accept())
        return futures

    def run(self, play, **options):
        return ends_of(self.start(play, **options))


def ends_of(futures):
    """Each party's error, or else what it returned."""
    return {name: future.exception(PATIENCE) or future.result() for name, future in futures.items()}


class BareSite:
    """A member whose frames the test writes itself."""

    def __init__(self, world, name):
        self._outgoing = queue.Queue()
        channel = open_channel(world.identities[name], world.roster, world.address)
        self.call = channel.stream_stream(f"/{grpc_call.SERVICE}/{grpc_call.METHOD}")(
            iter(self._outgoing.get, None),
            metadata=version_metadata(),
            timeout=PATIENCE,
        )
        world.callback(channel.close)
        world.callback(self._outgoing.put, None)
        self._frames = frames_of(self.call, "coordinator")
        self.read("welcome")

    def write(self, data=None, **body):
        self._outgoing.put(data or Frame(job_id="job", attempt=1, **body).SerializeToString())

    def read(self, kind):
        return next(frame for frame in self._frames if frame.HasField(kind))

    def join(self):
        self.read("offer")
        self.write(ready=Ready())
        self.read("ready")
