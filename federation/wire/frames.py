"""Building frames, reading a peer's, and carrying errors in them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from federation.errors import (
    JobError,
    LimitError,
    PartyError,
    PartyLostError,
    ProtocolError,
    public_reason,
)
from federation.transport import MAX_PAYLOAD
from federation.wire.wire_pb2 import End, Frame, Heartbeat, Message

MAX_LABEL = 256
MAX_REASON = 2000


class AttemptId(NamedTuple):
    job_id: str
    number: int

    @classmethod
    def of(cls, tagged: Frame | Heartbeat.Wait) -> "AttemptId":
        return cls(tagged.job_id, tagged.attempt)

    def frame(self, **body: Any) -> Frame:
        return Frame(job_id=self.job_id, attempt=self.number, **body)


def decode(data: bytes, sender: str) -> Frame:
    try:
        frame = Frame.FromString(data)
    except DecodeError:
        raise ProtocolError(sender, "sent a malformed frame") from None
    # Otherwise they would be relayed and queued free of charge.
    frame.DiscardUnknownFields()
    return frame


def frames_of(incoming: Iterable[bytes], sender: str) -> Iterator[Frame]:
    for data in incoming:
        frame = decode(data, sender)
        if frame.HasField("bundle"):
            yield from (decode(inner, sender) for inner in frame.bundle.frames)
        else:
            yield frame


def bundled(frames: list[bytes]) -> bytes:
    return frames[0] if len(frames) == 1 else Frame(bundle={"frames": frames}).SerializeToString()


def checked_payload(message: Message, sender: str) -> bytes:
    payload = message.payload
    if len(payload) > MAX_PAYLOAD or len(message.label) > MAX_LABEL:
        raise ProtocolError(sender, "sent an oversized message")
    return payload


def peer_text(text: str) -> str:
    """A peer's text, made fit for a terminal or a log."""
    return "".join(c if c.isprintable() else " " for c in text[:MAX_REASON])


def report_of(error: BaseException) -> End:
    """What a party tells the coordinator about its own failure."""
    kind = End.LIMIT if isinstance(error, LimitError) else End.FAILED
    return End(kind=kind, reason=peer_text(public_reason(error)))


def error_of_report(report: End, sender: str) -> JobError:
    """The sender is named as the cause: nobody else can check whom it accuses."""
    if report.kind == End.LIMIT:
        return LimitError(peer_text(report.reason))
    return PartyError(sender, f"stopped the job: {peer_text(report.reason)}")


def verdict_of(error: JobError | None) -> End:
    """How the coordinator tells every party that an attempt is over."""
    if error is None:
        return End(kind=End.SUCCEEDED)
    if not isinstance(error, PartyError):
        return report_of(error)
    kinds = {PartyLostError: End.LOST, ProtocolError: End.PROTOCOL}
    kind = next((kinds[cause] for cause in kinds if isinstance(error, cause)), End.FAILED)
    return End(kind=kind, party=error.party, reason=error.problem)


def error_of_verdict(verdict: End) -> JobError | None:
    if verdict.kind == End.SUCCEEDED:
        return None
    if verdict.kind == End.LIMIT:
        return LimitError(peer_text(verdict.reason))
    kind = {End.LOST: PartyLostError, End.PROTOCOL: ProtocolError}.get(verdict.kind, PartyError)
    return kind(peer_text(verdict.party), peer_text(verdict.reason))
