"""Each party as a process of its own, speaking gRPC over mutual TLS on loopback."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import IO, Any, NamedTuple

from federation.container import read_parts, write_parts
from federation.data.dataset import Dataset
from federation.errors import FedmineError, PartyError, PartyLostError
from federation.job.outcome import Findings
from federation.job.outcome_codec import decode_findings
from federation.job.spec import Job
from federation.observer import Observer
from federation.take_part import prepare
from federation.transport import COORDINATOR
from federation.wire.deadlines import Deadlines
from fedmine.own_packages import party_search_path
from fedmine.simulation.handover import Handover, rebuild_error
from fedmine.simulation.memory import FOREVER, found_federation

PROGRAM = "fedmine.simulation.party_process"
IS_PARTY = "FEDMINE_PARTY"
"""Set in the environment of each party, and so of whatever it might start."""


class _Report(NamedTuple):
    party: str
    kind: str
    value: Any
    parts: list[bytes]


def run_processes(
    datasets: dict[str, Dataset],
    job: Job,
    observer: Observer,
    usage: dict[str, dict[str, int]] | None = None,
    deadlines: Deadlines | None = None,
) -> Findings:
    """Run `job`. However this returns or raises, every process that it started has ended.

    After success `usage[name]` holds each party's `bytes_sent` and `peak_memory`. The
    coordinator's bytes include those that it relayed.
    """
    if IS_PARTY in os.environ:
        raise FedmineError(
            f"a party may not start parties, and {IS_PARTY} marks this process as one; "
            "move the call of simulate out of any module that Python imports as it starts"
        )
    prepare(job)
    deadlines = deadlines or Deadlines(stall=max(Deadlines.stall, 3 * job.max_work))
    identities, attempt = found_federation(list(datasets), job)
    parties = _Parties()
    try:
        for name, identity in identities.items():
            dataset = Dataset.none() if name == COORDINATOR else datasets[name]
            parties.start(Handover(identity, attempt, dataset, deadlines))
        results = parties.follow(observer, deadlines)
    finally:
        parties.stop()
    if usage is not None:
        usage.update({name: results[name].value for name in identities})
    findings = {name: decode_findings(report.parts[0]) for name, report in results.items()}
    return findings[COORDINATOR].with_local_of(findings.values())


def start_party(
    command: Sequence[str], variables: Mapping[str, str], errors: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """Runs a module in a fresh interpreter that finds our libraries, and no user's script."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fedmine.process", *command],
        stdin=subprocess.PIPE,  # a party ends when this closes, even if we are killed
        stdout=subprocess.PIPE,
        stderr=errors,
        env={**variables, "PYTHONPATH": os.pathsep.join(party_search_path())},
        start_new_session=True,  # Ctrl-C reaches only us, and we end the parties
    )


class _Parties:
    """The processes, and a thread for each that feeds it and queues its reports."""

    def __init__(self) -> None:
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._threads: list[threading.Thread] = []
        self._reports: queue.Queue[_Report] = queue.Queue()
        self._address: Future[str] = Future()

    def start(self, handover: Handover) -> None:
        variables = {"GRPC_VERBOSITY": "ERROR", **os.environ, IS_PARTY: "1"}
        process = self._processes[handover.identity.name] = start_party([PROGRAM], variables)
        thread = threading.Thread(target=self._attend, args=(process, handover), daemon=True)
        thread.start()
        self._threads.append(thread)

    def follow(self, observer: Observer, deadlines: Deadlines) -> dict[str, _Report]:
        """Every party's last report, once all have succeeded."""
        last: dict[str, _Report] = {}
        # The parties watch each other from the moment the coordinator listens until all finish.
        patience: float | None = deadlines.start
        succeeded = False
        while len(last) < len(self._processes):
            try:
                report = self._reports.get(timeout=patience or FOREVER)
            except queue.Empty:
                late = next(name for name in self._processes if name not in last)
                raise PartyLostError(late, f"has been silent for {patience:g} s") from None
            if report.kind == "progress":
                observer.progress(report.value)
            elif report.kind == "address":
                self._address.set_result(report.value)
                patience = None
            elif report.kind == "finished":
                succeeded, patience = True, deadlines.stall
            elif succeeded:
                last.setdefault(report.party, report)
            else:
                raise self._first_cause(report)
        for report in last.values():
            if report.kind != "result":
                raise self._error_of(report)
        return last

    def stop(self) -> None:
        self._address.cancel()
        for process in self._processes.values():
            process.kill()
        for thread in self._threads:
            thread.join()
        for process in self._processes.values():
            # Closes the pipes and reaps the process.
            with suppress(OSError), process:
                pass
            process.wait()

    def _attend(self, process: subprocess.Popen[bytes], handover: Handover) -> None:
        assert process.stdin and process.stdout
        name = handover.identity.name
        try:
            with suppress(EOFError, OSError, CancelledError):
                handover.write(process.stdin)
                if name != COORDINATOR:
                    write_parts(process.stdin, self._address.result())
                while True:
                    (kind, value), parts = read_parts(process.stdout)
                    self._reports.put(_Report(name, kind, value, parts))
        finally:
            self._reports.put(_Report(name, "gone", None, []))

    def _first_cause(self, report: _Report) -> Exception:
        """Others learn only the public side of a party's failure; its own report has it all."""
        error = self._error_of(report)
        self.stop()
        if isinstance(error, PartyError):
            for later in self._reports.queue:
                if later.party == error.party != report.party and later.kind == "failed":
                    own = self._error_of(later)
                    # What a party that we just killed says of its connection is our own doing.
                    return error if isinstance(own, PartyLostError) else own
        return error

    def _error_of(self, report: _Report) -> Exception:
        if report.kind != "gone":
            return rebuild_error(report.value)
        process = self._processes[report.party]
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        hint = "; the machine may be out of memory" if process.returncode == -9 else ""
        return PartyLostError(report.party, f"ended with exit status {process.returncode}{hint}")
