# mypy: disable-error-code="type-arg"
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Frame(_message.Message):
    __slots__ = ("job_id", "attempt", "welcome", "heartbeat", "offer", "ready", "message", "credit", "done", "end", "pending", "bundle")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    OFFER_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    job_id: str
    attempt: int
    welcome: Welcome
    heartbeat: Heartbeat
    offer: Offer
    ready: Ready
    message: Message
    credit: Credit
    done: Done
    end: End
    pending: Pending
    bundle: Bundle
    def __init__(self, job_id: _Optional[str] = ..., attempt: _Optional[int] = ..., welcome: _Optional[_Union[Welcome, _Mapping]] = ..., heartbeat: _Optional[_Union[Heartbeat, _Mapping]] = ..., offer: _Optional[_Union[Offer, _Mapping]] = ..., ready: _Optional[_Union[Ready, _Mapping]] = ..., message: _Optional[_Union[Message, _Mapping]] = ..., credit: _Optional[_Union[Credit, _Mapping]] = ..., done: _Optional[_Union[Done, _Mapping]] = ..., end: _Optional[_Union[End, _Mapping]] = ..., pending: _Optional[_Union[Pending, _Mapping]] = ..., bundle: _Optional[_Union[Bundle, _Mapping]] = ...) -> None: ...

class Bundle(_message.Message):
    __slots__ = ("frames",)
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    frames: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, frames: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("version",)
    VERSION_FIELD_NUMBER: _ClassVar[int]
    version: int
    def __init__(self, version: _Optional[int] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("waits",)
    class Wait(_message.Message):
        __slots__ = ("job_id", "attempt", "party")
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        ATTEMPT_FIELD_NUMBER: _ClassVar[int]
        PARTY_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        attempt: int
        party: str
        def __init__(self, job_id: _Optional[str] = ..., attempt: _Optional[int] = ..., party: _Optional[str] = ...) -> None: ...
    WAITS_FIELD_NUMBER: _ClassVar[int]
    waits: _containers.RepeatedCompositeFieldContainer[Heartbeat.Wait]
    def __init__(self, waits: _Optional[_Iterable[_Union[Heartbeat.Wait, _Mapping]]] = ...) -> None: ...

class Offer(_message.Message):
    __slots__ = ("spec", "sites", "roster_fingerprint", "plan", "again")
    SPEC_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    AGAIN_FIELD_NUMBER: _ClassVar[int]
    spec: str
    sites: _containers.RepeatedScalarFieldContainer[str]
    roster_fingerprint: str
    plan: str
    again: bool
    def __init__(self, spec: _Optional[str] = ..., sites: _Optional[_Iterable[str]] = ..., roster_fingerprint: _Optional[str] = ..., plan: _Optional[str] = ..., again: _Optional[bool] = ...) -> None: ...

class Pending(_message.Message):
    __slots__ = ("on_approval", "permissions")
    ON_APPROVAL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    on_approval: bool
    permissions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, on_approval: _Optional[bool] = ..., permissions: _Optional[_Iterable[str]] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Message(_message.Message):
    __slots__ = ("party", "label", "payload")
    PARTY_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    party: str
    label: str
    payload: bytes
    def __init__(self, party: _Optional[str] = ..., label: _Optional[str] = ..., payload: _Optional[bytes] = ...) -> None: ...

class Credit(_message.Message):
    __slots__ = ("party",)
    PARTY_FIELD_NUMBER: _ClassVar[int]
    party: str
    def __init__(self, party: _Optional[str] = ...) -> None: ...

class Done(_message.Message):
    __slots__ = ("party",)
    PARTY_FIELD_NUMBER: _ClassVar[int]
    party: str
    def __init__(self, party: _Optional[str] = ...) -> None: ...

class End(_message.Message):
    __slots__ = ("kind", "party", "reason")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FAILED: _ClassVar[End.Kind]
        SUCCEEDED: _ClassVar[End.Kind]
        LIMIT: _ClassVar[End.Kind]
        LOST: _ClassVar[End.Kind]
        PROTOCOL: _ClassVar[End.Kind]
    FAILED: End.Kind
    SUCCEEDED: End.Kind
    LIMIT: End.Kind
    LOST: End.Kind
    PROTOCOL: End.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARTY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    kind: End.Kind
    party: str
    reason: str
    def __init__(self, kind: _Optional[_Union[End.Kind, str]] = ..., party: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("submit", "list", "show", "cancel", "fetch", "stand", "give_up")
    class Submit(_message.Message):
        __slots__ = ("order", "roster_fingerprint", "more")
        ORDER_FIELD_NUMBER: _ClassVar[int]
        ROSTER_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
        MORE_FIELD_NUMBER: _ClassVar[int]
        order: str
        roster_fingerprint: str
        more: bool
        def __init__(self, order: _Optional[str] = ..., roster_fingerprint: _Optional[str] = ..., more: _Optional[bool] = ...) -> None: ...
    class List(_message.Message):
        __slots__ = ("skip",)
        SKIP_FIELD_NUMBER: _ClassVar[int]
        skip: int
        def __init__(self, skip: _Optional[int] = ...) -> None: ...
    class Show(_message.Message):
        __slots__ = ("job_id", "wait_ms")
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        WAIT_MS_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        wait_ms: int
        def __init__(self, job_id: _Optional[str] = ..., wait_ms: _Optional[int] = ...) -> None: ...
    class Cancel(_message.Message):
        __slots__ = ("job_id",)
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        def __init__(self, job_id: _Optional[str] = ...) -> None: ...
    class Fetch(_message.Message):
        __slots__ = ("job_id", "offset", "rounds", "order")
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        OFFSET_FIELD_NUMBER: _ClassVar[int]
        ROUNDS_FIELD_NUMBER: _ClassVar[int]
        ORDER_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        offset: int
        rounds: int
        order: bool
        def __init__(self, job_id: _Optional[str] = ..., offset: _Optional[int] = ..., rounds: _Optional[int] = ..., order: _Optional[bool] = ...) -> None: ...
    class Stand(_message.Message):
        __slots__ = ("job_id", "rounds", "has_read", "enough", "due", "min_sites", "history", "stored", "lacks", "is_out", "has_ended", "permissions")
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        ROUNDS_FIELD_NUMBER: _ClassVar[int]
        HAS_READ_FIELD_NUMBER: _ClassVar[int]
        ENOUGH_FIELD_NUMBER: _ClassVar[int]
        DUE_FIELD_NUMBER: _ClassVar[int]
        MIN_SITES_FIELD_NUMBER: _ClassVar[int]
        HISTORY_FIELD_NUMBER: _ClassVar[int]
        STORED_FIELD_NUMBER: _ClassVar[int]
        LACKS_FIELD_NUMBER: _ClassVar[int]
        IS_OUT_FIELD_NUMBER: _ClassVar[int]
        HAS_ENDED_FIELD_NUMBER: _ClassVar[int]
        PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        rounds: int
        has_read: bool
        enough: int
        due: int
        min_sites: int
        history: bytes
        stored: str
        lacks: str
        is_out: bool
        has_ended: bool
        permissions: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, job_id: _Optional[str] = ..., rounds: _Optional[int] = ..., has_read: _Optional[bool] = ..., enough: _Optional[int] = ..., due: _Optional[int] = ..., min_sites: _Optional[int] = ..., history: _Optional[bytes] = ..., stored: _Optional[str] = ..., lacks: _Optional[str] = ..., is_out: _Optional[bool] = ..., has_ended: _Optional[bool] = ..., permissions: _Optional[_Iterable[str]] = ...) -> None: ...
    class GiveUp(_message.Message):
        __slots__ = ("job_id",)
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        job_id: str
        def __init__(self, job_id: _Optional[str] = ...) -> None: ...
    SUBMIT_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    SHOW_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    STAND_FIELD_NUMBER: _ClassVar[int]
    GIVE_UP_FIELD_NUMBER: _ClassVar[int]
    submit: Request.Submit
    list: Request.List
    show: Request.Show
    cancel: Request.Cancel
    fetch: Request.Fetch
    stand: Request.Stand
    give_up: Request.GiveUp
    def __init__(self, submit: _Optional[_Union[Request.Submit, _Mapping]] = ..., list: _Optional[_Union[Request.List, _Mapping]] = ..., show: _Optional[_Union[Request.Show, _Mapping]] = ..., cancel: _Optional[_Union[Request.Cancel, _Mapping]] = ..., fetch: _Optional[_Union[Request.Fetch, _Mapping]] = ..., stand: _Optional[_Union[Request.Stand, _Mapping]] = ..., give_up: _Optional[_Union[Request.GiveUp, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("refusal", "roster_fingerprint", "connected", "jobs", "block", "rounds")
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    CONNECTED_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    refusal: str
    roster_fingerprint: str
    connected: _containers.RepeatedScalarFieldContainer[str]
    jobs: _containers.RepeatedCompositeFieldContainer[JobReport]
    block: bytes
    rounds: int
    def __init__(self, refusal: _Optional[str] = ..., roster_fingerprint: _Optional[str] = ..., connected: _Optional[_Iterable[str]] = ..., jobs: _Optional[_Iterable[_Union[JobReport, _Mapping]]] = ..., block: _Optional[bytes] = ..., rounds: _Optional[int] = ...) -> None: ...

class JobReport(_message.Message):
    __slots__ = ("id", "state", "attempt", "submitter", "submitted", "dataset", "sites", "epsilon", "delta", "begun", "reason", "order", "progress", "steps", "rounds", "given_up")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    SUBMITTER_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    BEGUN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    GIVEN_UP_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: str
    attempt: int
    submitter: str
    submitted: str
    dataset: str
    sites: _containers.RepeatedScalarFieldContainer[str]
    epsilon: float
    delta: float
    begun: _containers.RepeatedScalarFieldContainer[int]
    reason: str
    order: str
    progress: _containers.RepeatedScalarFieldContainer[str]
    steps: int
    rounds: int
    given_up: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., state: _Optional[str] = ..., attempt: _Optional[int] = ..., submitter: _Optional[str] = ..., submitted: _Optional[str] = ..., dataset: _Optional[str] = ..., sites: _Optional[_Iterable[str]] = ..., epsilon: _Optional[float] = ..., delta: _Optional[float] = ..., begun: _Optional[_Iterable[int]] = ..., reason: _Optional[str] = ..., order: _Optional[str] = ..., progress: _Optional[_Iterable[str]] = ..., steps: _Optional[int] = ..., rounds: _Optional[int] = ..., given_up: _Optional[_Iterable[str]] = ...) -> None: ...
