"""`fedmine site`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from federation.errors import FedmineError
from fedmine.cli.node_commands import (
    By,
    Folder,
    JobId,
    OnlyJob,
    Verify,
    group,
    say,
    show_findings,
    show_log,
    show_roster,
)

if TYPE_CHECKING:
    from site_node.approval.job_store import JobStore
    from site_node.approval.review import Review
    from site_node.home import SiteHome

_PATIENCE = 3.0
"""Seconds that the list of waiting jobs waits for the coordinator."""


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder to make.")],
    name: Annotated[
        str | None, typer.Option(help="The site's name in the roster (default: the folder's).")
    ] = None,
) -> None:
    """Make a site's key, its public card and a site.toml to fill in."""
    from site_node.home import SiteHome

    home = SiteHome.create(folder, folder.resolve().name if name is None else name)
    say(
        f"Made the site {home.card().name}, with card {home.card().fingerprint[:32]}.",
        f"Send {folder / 'card.pem'} to the coordinator's operator.",
        f"Name your data in {home.settings_path}.",
    )


def join(
    folder: Folder,
    roster: Annotated[
        Path, typer.Argument(metavar="ROSTER", help="The coordinator's roster.toml.")
    ],
    fingerprint: Annotated[
        str | None, typer.Option(help="Refuse the roster unless it has this fingerprint.")
    ] = None,
) -> None:
    """Pin a roster: the only parties that this site will work with."""
    from site_node.enrolment import join_roster

    home = _home(folder)
    changes = join_roster(home, roster, fingerprint)
    show_roster(home.pinned().roster)
    say(*changes, "Compare the fingerprint with the other sites' operators, as by telephone.")


def rotate(folder: Folder) -> None:
    """Make a new key. The old one serves until you join a roster that has the new card."""
    card = _home(folder).new_card()
    say(
        f"Made the new card {card.fingerprint[:32]}.",
        f"Send {folder / 'new-card.pem'} to the coordinator, for 'coordinator add --replace'.",
    )


def check(folder: Folder) -> None:
    """Test the settings, the data, the identity and the way to the coordinator."""
    from site_node.preflight import check_site

    show_findings(check_site(_home(folder)))


def run(folder: Folder) -> None:
    """Serve until stopped. The site only dials out."""
    home = _home(folder)
    home.membership()

    from fedmine.cli.serve import save_result, save_stream, serve
    from site_node.node import Node

    serve(Node(home, save_result, save_stream))


def approve(
    folder: Folder,
    job: Annotated[
        str | None, typer.Argument(metavar="JOB", help="Without it, show the jobs that wait.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    by: By = None,
) -> None:
    """Show what a job will disclose, and let it run."""
    from federation.node.audit import at_terminal
    from fedmine.cli.approval_text import brief_lines
    from site_node.approval.review import Review

    with _store(folder) as (home, store):
        review = Review(home, store)
        if job is None:
            _show_waiting(review, folder)
            return
        if review.is_approved(job):
            say(f"Job {job} is already approved.")
            return
        brief = review.brief(job)
        say(*brief_lines(brief), "")
        if not yes and sys.stdin and sys.stdin.isatty() and not _confirmed():
            raise FedmineError(f"job {job} still waits; approve it later, or reject it")
        review.approve(job, brief.seal, at_terminal(by))
        say(f"Approved job {job}.")


def reject(
    folder: Folder,
    job: JobId,
    reason: Annotated[str, typer.Option(help="The other parties will read this.")] = "",
    by: By = None,
) -> None:
    """Turn a job down, or stop one that you approved."""
    from federation.node.audit import at_terminal
    from site_node.approval.review import Review

    with _store(folder) as (home, store):
        Review(home, store).reject(job, reason, at_terminal(by))
    say(f"Rejected job {job}.")


def budget(folder: Folder) -> None:
    """Show what each data set's privacy budget has spent and left, job by job."""
    from fedmine.cli.budget_text import budget_lines
    from site_node.approval.statement import statements_of

    with _store(folder) as (home, store):
        say(*budget_lines(statements_of(home, store)))


def log(folder: Folder, job: OnlyJob = None, verify: Verify = False) -> None:
    """Show the audit log: each job, decision and disclosure."""
    with _store(folder) as (_, store):
        if job is not None and store.entry(job) is None:
            raise FedmineError(f"this site knows no job {job}; give the whole id, or none")
        show_log(store.audit, job, verify)


def _show_waiting(review: "Review", folder: Path) -> None:
    from fedmine.cli.approval_text import brief_lines

    for job in (waiting := review.waiting()):
        say(*brief_lines(review.brief(job)), "")
        say(f"To decide: fedmine site approve|reject {folder} {job}", "")
    say(f"Jobs that wait for approval: {len(waiting)}")
    for notice in review.notices():
        say(f"The {notice}.")
    try:
        missed = review.missed(_PATIENCE)
    except FedmineError as error:
        say(f"A job that has yet to reach this site is not shown: {error}")
        return
    if missed is not None:
        say("This site's node is not connected, so no job can run here; see 'fedmine site run'.")
    for report in missed or ():
        say(
            f"Job {report.id} on {report.dataset}, from {report.submitter}, came meanwhile.",
            f"To read and decide: fedmine site approve|reject {folder} {report.id}",
        )


def _confirmed() -> bool:
    try:
        return typer.confirm("Approve this job?")
    except typer.Abort:
        return False


def _home(folder: Path) -> "SiteHome":
    from site_node.home import SiteHome

    return SiteHome(folder)


@contextmanager
def _store(folder: Path) -> Iterator[tuple["SiteHome", "JobStore"]]:
    from site_node.approval.job_store import JobStore

    home = _home(folder)
    with closing(JobStore(home)) as store:
        yield home, store
        store.audit.flush()


def register(app: typer.Typer) -> None:
    commands = group(app, "site", "Set up and run a site, and decide what it discloses.")
    for command in (init, join, rotate, check, run, approve, reject, budget, log):
        commands.command()(command)
