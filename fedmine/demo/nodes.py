"""A real federation on loopback, and all that its operators do in the demo."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from coordinator.home import CoordinatorHome
from federation.errors import FedmineError
from federation.node.outcome_files import Outcomes
from federation.take_part import prepare
from federation.transport import COORDINATOR
from fedmine.outputs.digests import DIGESTS
from fedmine.outputs.folder import staged
from fedmine.simulation.processes import start_party
from site_node.approval.balance import Balance
from site_node.approval.brief import Brief
from site_node.approval.job_store import JobStore
from site_node.approval.review import Review
from site_node.approval.statement import statements_of
from site_node.enrolment import join_roster
from site_node.home import SiteHome
from site_node.reading.source import Source

DATASET = "patients"
PATIENCE = 300.0
"""Seconds to wait for any one step."""
_PROGRAM = "fedmine.demo.node_process"
_DATA = f'\n[[datasets.{DATASET}]]\npath = "lines.parquet"\nkey = "patient"\nitem = "item"\n'


class Nodes:
    def __init__(self, folder: Path, sites: Mapping[str, Source]) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        hub = CoordinatorHome.create(folder / COORDINATOR, address)
        self.sites = {name: SiteHome.create(folder / name, name) for name in sites}
        self.homes = {COORDINATOR: hub, **self.sites}
        hub.add([home.card() for home in self.sites.values()])
        for name, home in self.sites.items():
            sites[name].data.write_parquet(home.folder / "lines.parquet")
            _add_settings(home, _DATA)
            join_roster(home, hub.roster_path)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, stack: ExitStack) -> None:
        for name, home in self.homes.items():
            with (home.folder / "log").open("wb") as log:
                command = [_PROGRAM, name, str(home.folder)]
                process = self._processes[name] = start_party(command, os.environ, log)
            stack.enter_context(process)
            stack.callback(process.wait)
            stack.callback(process.kill)

    def await_start(self) -> None:
        for name, process in self._processes.items():
            assert process.stdout
            if not process.stdout.readline():
                told = (self.homes[name].folder / "log").read_text(errors="replace").splitlines()
                cause = told[-1] if told else "it was stopped"
                raise FedmineError(f"the demo's {name} did not start ({cause}); run it again")

    def approve(self, job: str) -> dict[str, Brief]:
        """As each operator would with `site approve`. Returns what each was shown."""
        briefs = {}
        for name, home in self.sites.items():
            with closing(JobStore(home)) as store:
                review = Review(home, store)
                self._wait(partial(_has_come, job, review))
                briefs[name] = review.brief(job)
                review.approve(job, briefs[name].seal)
        return briefs

    def balance(self, site: str) -> Balance:
        """As `site budget` has it."""
        with closing(JobStore(self.sites[site])) as store:
            return statements_of(self.sites[site], store)[0].balance

    def allow_exact(self) -> None:
        for home in self.sites.values():
            _add_settings(home, "\n[policy]\nexact = true\n")

    def copy_result(self, party: str, job: str, out: Path, force: bool) -> None:
        saved = Outcomes(self.homes[party]).result_folder(job)
        self._wait(saved.exists)
        with staged(out, force=force) as stage:
            shutil.copytree(saved, stage, ignore=lambda *_: [DIGESTS], dirs_exist_ok=True)

    def _wait(self, is_done: Callable[[], bool]) -> None:
        give_up = time.monotonic() + PATIENCE
        while not is_done():
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise FedmineError(f"the demo's {name} has stopped; try fewer --patients")
            if time.monotonic() > give_up:
                raise FedmineError("the demo's nodes are too slow here; try fewer --patients")
            time.sleep(0.02)


@contextmanager
def started(sites: Mapping[str, Source]) -> Iterator[Nodes]:
    """However the block ends, no process, key or copy of the data is left."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="fedmine-demo-"))
        nodes = Nodes(Path(folder), sites)
        prepare()  # or each node would compile the same kernels
        nodes.start(stack)
        yield nodes


def _has_come(job: str, review: Review) -> bool:
    return job in review.waiting()


def _add_settings(home: SiteHome, text: str) -> None:
    with home.settings_path.open("a", encoding="utf-8") as settings:
        settings.write(text)
