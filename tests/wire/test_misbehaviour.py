"""A member that breaks the rules fails its own job, and the server goes on."""

import pytest

from federation.errors import PartyLostError, ProtocolError
from federation.transport import COORDINATOR, MAX_PAYLOAD
from federation.wire.connection_end import ConnectionEnd
from federation.wire.credit import LEAST_COST, MAX_UNREAD
from federation.wire.deadlines import Deadlines
from federation.wire.endpoint import Endpoint
from federation.wire.frames import AttemptId, decode, frames_of
from federation.wire.grpc_call import MAX_FRAME
from federation.wire.wire_pb2 import Credit, End, Frame, Message, Offer, Ready
from tests.wire.test_transport import PARTIES, greet
from tests.wire.world import BareSite, World, ends_of


def message(size, party="a", label="x"):
    return {"message": Message(party=party, label=label, payload=bytes(size))}


BUNDLE = Frame(job_id="job", attempt=1, bundle={}).SerializeToString()
FAULTS = {
    "window": (message(2**20), MAX_UNREAD // 2**20 + 1, "sent more than its window allows"),
    "tiny": (message(0), MAX_UNREAD // LEAST_COST, "sent more than its window allows"),
    "payload": (message(MAX_PAYLOAD + 1), 1, "sent an oversized message"),
    "label": (message(1, label="x" * 999), 1, "sent an oversized message"),
    "stranger": (message(1, party="z"), 1, "addressed a party that is not in the job"),
    "credit": ({"credit": Credit(party="a")}, 1, "gave credit for what was never sent"),
    "rejoin": ({"ready": Ready()}, 1, "joined twice"),
    "offer": ({"offer": Offer()}, 1, "sent a frame out of turn"),
    "garbage": ({"data": b"\xff\xff\xff"}, 1, "sent a malformed frame"),
    "bundled garbage": ({"bundle": {"frames": [b"\xff"]}}, 1, "sent a malformed frame"),
    "nested": ({"bundle": {"frames": [BUNDLE]}}, 1, "sent a frame out of turn"),
}


def wait_elsewhere(name, transport):
    transport.receive("a" if name == "c" else "c", "never")


def ends_after(frame, times=1):
    with World() as world:
        b = BareSite(world, "b")
        futures = world.start(wait_elsewhere, without=["b"])
        b.join()
        for _ in range(times):
            b.write(**frame)
        ends = ends_of(futures)
        assert world.run(greet, job_id="next") == dict.fromkeys(PARTIES, True)
    return {(type(error), str(error)) for error in ends.values()}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_blamed_on_its_sender_everywhere(fault):
    frame, times, problem = FAULTS[fault]
    assert ends_after(frame, times) == {(ProtocolError, f"b {problem}")}


def test_an_oversized_frame_closes_the_stream_unread():
    lost = (PartyLostError, "b lost its connection to the coordinator")
    assert ends_after(message(MAX_FRAME)) == {lost}


def test_a_site_can_neither_declare_success_nor_shift_blame_nor_write_to_terminals():
    ((_, text),) = ends_after({"end": End(kind=End.SUCCEEDED, party="c", reason="\x1b[2J!")})
    assert text == "b stopped the job:  [2J!"


def test_a_member_outside_a_job_cannot_touch_it():
    with World() as world:
        outside = BareSite(world, "b")
        world.sites = ("a", "c")
        futures = world.start(lambda name, transport: name, without=["c"])
        outside.write(end=End())
        outside.write(b"\xff")
        with pytest.raises(Exception, match="CANCELLED"):
            outside.read("end")
        with world.connect(world.identities["c"]).next_offer().accept():
            pass
        assert ends_of(futures) == {COORDINATOR: COORDINATOR, "a": "a"}


def test_a_site_holds_the_coordinator_to_the_window():
    attempt = AttemptId("job", 1)
    endpoint = Endpoint(attempt, ["a"], lambda frame, cost: None)
    endpoint.deliver(attempt.frame(ready=Ready()))
    with pytest.raises(ProtocolError, match="coordinator sent more than its window"):
        for _ in range(MAX_UNREAD // 2**20 + 1):
            endpoint.deliver(attempt.frame(**message(2**20)))


def test_credit_from_a_peer_that_reads_nothing_cannot_fill_our_memory():
    link = ConnectionEnd("b", Deadlines())
    for _ in range(100):
        link.post(Frame(**message(2**20)), 2**20)
    assert isinstance(link.tick(), ProtocolError)
    link.close()
    assert sum(map(len, link.outgoing())) < MAX_UNREAD + 2 * MAX_PAYLOAD


def test_unknown_fields_are_not_relayed():
    known = Frame(**message(1)).SerializeToString()
    assert decode(known + b"\xfa\x07\x64" + bytes(100), "b").SerializeToString() == known


def test_frames_that_wait_together_travel_together_and_in_order():
    link, sizes = ConnectionEnd("b", Deadlines()), [1, 2, 2**20, 3, *[2**16] * 9]
    for size in sizes:
        link.post(Frame(**message(size)), size)
    link.post(Frame(ready=Ready()))
    link.close()
    sent = list(link.outgoing())
    assert len(sent) == 5 and max(map(len, sent)) <= MAX_FRAME
    first, *rest = frames_of(sent, "b")
    assert first.HasField("ready") and [len(frame.message.payload) for frame in rest] == sizes
