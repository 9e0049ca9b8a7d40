"""The coordinator's jobs, in SQLite."""

import json
import sqlite3
from functools import lru_cache

from federation.node import audit
from federation.node.database import Database
from federation.node.home import Home
from federation.node.signed_job import SignedJob, State
from federation.transport import COORDINATOR
from federation.wire.wire_pb2 import JobReport

PAGE = 100

_FORMAT_1 = (
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY, signed_order TEXT NOT NULL, submitter TEXT NOT NULL,
        submitted TEXT NOT NULL, dataset TEXT NOT NULL, sites TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting', reason TEXT NOT NULL DEFAULT '',
        attempt INTEGER NOT NULL DEFAULT 0, runs INTEGER NOT NULL DEFAULT 0,
        saved INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX by_state ON jobs (state, saved)",
)
_FORMAT_2 = ("ALTER TABLE jobs ADD COLUMN approved INTEGER NOT NULL DEFAULT 0",)
_FORMAT_3 = (
    "ALTER TABLE jobs ADD COLUMN epsilon REAL NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN delta REAL NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN begun TEXT NOT NULL DEFAULT '[]'",
)
_FORMATS = (_FORMAT_1, _FORMAT_2, _FORMAT_3, audit.TABLES)
_PLAIN = ("id", "state", "attempt", "submitter", "submitted", "dataset", "epsilon", "delta")
_FACTS = ", ".join((*_PLAIN, "sites", "begun", "reason"))
_TAKES_PART = f"(?1 = '{COORDINATOR}' OR ?1 IN (SELECT value FROM json_each(sites)))"


class JobStore:
    """An open job is stored as waiting; only the scheduler knows whether it runs."""

    def __init__(self, home: Home) -> None:
        self._database = Database(home.state() / "jobs.sqlite", _FORMATS)
        self.transaction, self.close = self._database.transaction, self._database.close
        self.audit = audit.AuditLog(home.folder / "audit.log", self._database)
        self.signed = lru_cache(32)(self._signed)
        """Members ask about a job twice a second, and its order may be long."""

    def add(self, signed: SignedJob) -> bool:
        """False if it is there already."""
        submission = signed.submission
        with self.transaction():
            is_new = self._write(
                "INSERT OR IGNORE INTO jobs (id, signed_order, submitter, submitted, dataset,"
                " sites, epsilon, delta) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(signed.id, signed.text, submission.submitter, submission.submitted.isoformat()),
                *(submission.dataset, json.dumps(submission.sites)),
                *(submission.job.epsilon or 0, 2 * submission.job.cost.delta),
            )
            if is_new:
                self.audit.add("submitted", signed.id, **audit.logged_terms(submission))
        return bool(is_new)

    def next_attempt(self, job_id: str) -> tuple[int, int]:
        """A number that has never been offered, and how many earlier attempts had begun."""
        statement = "UPDATE jobs SET attempt = attempt + 1 WHERE id = ? RETURNING attempt, runs"
        attempt, runs = self._write(statement, job_id)[0]
        return attempt, runs

    def count_run(self, job_id: str) -> None:
        statement = "UPDATE jobs SET runs = runs + 1 WHERE id = ? RETURNING attempt"
        with self.transaction(flush=False):
            for (attempt,) in self._write(statement, job_id):
                self.audit.add("began", job_id, attempt=attempt)

    def note_begun(self, job_id: str, attempt: int) -> None:
        """A site that is restored from a backup learns from this what its budget has paid for."""
        statement = "UPDATE jobs SET begun = json_insert(begun, '$[#]', ?) WHERE id = ?"
        self._write(statement, attempt, job_id)

    def forget_runs(self, job_id: str) -> None:
        self._write("UPDATE jobs SET runs = 0 WHERE id = ?", job_id, flush=False)

    def approve(self, job_id: str) -> None:
        """All sites have approved this stream. It has no one outcome to save at its end."""
        self._write("UPDATE jobs SET approved = 1, saved = 1 WHERE id = ?", job_id)

    def is_approved(self, job_id: str) -> bool:
        return bool(self._database.run("SELECT 1 FROM jobs WHERE id = ? AND approved", job_id))

    def conclude(self, job_id: str, state: State, reason: str = "") -> None:
        with self.transaction():
            self._write("UPDATE jobs SET state = ?, reason = ? WHERE id = ?", state, reason, job_id)
            self.audit.add(state, job_id, **({"reason": reason} if reason else {}))

    def mark_saved(self, job_id: str) -> None:
        self._write("UPDATE jobs SET saved = 1 WHERE id = ?", job_id, flush=False)

    def open_jobs(self) -> list[SignedJob]:
        rows = self._database.run(
            "SELECT signed_order FROM jobs WHERE state = ? ORDER BY rowid", State.WAITING
        )
        return [SignedJob.decode(text) for (text,) in rows]

    def unsaved(self) -> list[tuple[str, int]]:
        statement = "SELECT id, attempt FROM jobs WHERE state = ? AND saved = 0"
        return [(job, attempt) for job, attempt in self._database.run(statement, State.SUCCEEDED)]

    def counts(self) -> dict[str, int]:
        rows = self._database.run("SELECT state, count(*) FROM jobs GROUP BY state")
        return {row[0]: row[1] for row in rows}

    def report(self, member: str, job_id: str) -> JobReport:
        statement = f"SELECT {_FACTS} FROM jobs WHERE {_TAKES_PART} AND id = ?2"
        for row in self._database.run(statement, member, job_id):
            return _report_of(row, reason=row["reason"], order=self.signed(job_id).short_text)
        return JobReport(state=State.UNKNOWN)

    def page(self, member: str, skip: int) -> list[JobReport]:
        statement = (
            f"SELECT {_FACTS} FROM jobs WHERE {_TAKES_PART} ORDER BY rowid DESC LIMIT ?2 OFFSET ?3"
        )
        return [_report_of(row) for row in self._database.run(statement, member, PAGE, skip)]

    def order(self, job_id: str, offset: int, size: int) -> bytes:
        return self.signed(job_id).text.encode()[offset : offset + size]

    def _signed(self, job_id: str) -> SignedJob:
        ((text,),) = self._database.run("SELECT signed_order FROM jobs WHERE id = ?", job_id)
        return SignedJob.decode(text)

    def _write(self, statement: str, *values: object, flush: bool = True) -> list[sqlite3.Row]:
        with self._database.transaction(flush=flush):
            return self._database.run(statement, *values)


def _report_of(row: sqlite3.Row, reason: str = "", order: str = "") -> JobReport:
    plain = {name: row[name] for name in _PLAIN}
    lists = {name: json.loads(row[name]) for name in ("sites", "begun")}
    return JobReport(**plain, **lists, reason=reason, order=order)
