"""`fedmine job`."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from federation.job.options.stream import ADJUSTABLE
from federation.job.spec import Job
from fedmine.cli.delivery import Force, deliver
from fedmine.cli.flags import Out, Quiet, job_flags, with_flags
from fedmine.cli.node_commands import Folder, JobId, group, in_columns, say

if TYPE_CHECKING:
    from fedmine.client import Client

Wait = Annotated[bool, typer.Option("--wait", help="Wait for the result; --out implies it.")]


@job_flags
def submit(
    folder: Folder,
    dataset: Annotated[str, typer.Option(metavar="NAME", help="As each site.toml names it.")],
    sites: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,C", help="Who takes part (default: every site in the roster)."),
    ] = None,
    wait: Wait = False,
    out: Out = None,
    quiet: Quiet = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Submit a job as the member whose folder this is, and print its id."""
    with _client(folder) as client:
        send = partial(client.submit, dataset, sites=_names_in(sites), **options)
        if (wait or out) and options.get("kind") == "stream":
            _deliver_stream(client, _announced(send()), out, True, quiet)
        elif wait or out:
            deliver(lambda: client.result(_announced(send()), progress=not quiet), out, force)
        else:
            say(send())


@with_flags(Job, "What to change", without=Job.model_fields.keys() - ADJUSTABLE, defaults=False)
def resume(
    folder: Folder,
    job: JobId,
    sites: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,C", help="Who goes on (default: its sites still in the roster)."),
    ] = None,
    wait: Wait = False,
    out: Out = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Go on with a stream that has stopped, as a new job for the sites to approve."""
    with _client(folder) as client:
        resumed = client.resume(job, sites=_names_in(sites), **options)
        if wait or out:
            _deliver_stream(client, _announced(resumed), out, True, quiet)
        else:
            say(resumed)


def give_up(folder: Folder, job: JobId) -> None:
    """Drop a stream's unfinished round. If it had begun, its records are never counted."""
    with _client(folder) as client:
        client.give_up(job)
    say(
        f"Gave up the unfinished round of job {job}.",
        "If that round had begun, its records will never be counted. Later ones still wait.",
    )


def _names_in(sites: list[str] | None) -> list[str] | None:
    if not sites:
        return None
    return [name.strip() for name in ",".join(sites).split(",") if name.strip()]


def _announced(job: str) -> str:
    print(f"Submitted job {job}. It goes on if you stop waiting.", file=sys.stderr)
    return job


def _deliver_stream(client: "Client", job: str, out: Path | None, wait: bool, quiet: bool) -> None:
    from fedmine.cli.stream_run import deliver_stream

    deliver_stream(client, job, out, wait, quiet)


def list_jobs(folder: Folder) -> None:
    """List the jobs that this member takes part in, newest first."""
    with _client(folder) as client:
        jobs = client.jobs()
    rows = [("JOB", "STATE", "SUBMITTED (UTC)", "BY", "DATA SET", "PRIVACY", "SITES")]
    for job in jobs:
        time = job.submitted[:16].replace("T", " ")
        sites = ", ".join(job.sites)
        rows.append((job.id, job.state, time, job.submitter, job.dataset, job.privacy, sites))
    say(*in_columns(rows))


def show(
    folder: Folder,
    job: JobId,
    wait: Wait = False,
    out: Out = None,
    quiet: Quiet = False,
    force: Force = False,
) -> None:
    """Show a job's terms and state, or with --wait or --out its result."""
    from federation.node.signed_job import SignedJob
    from fedmine.cli.approval_text import terms_lines
    from site_node.approval.brief import terms_of
    from site_node.approval.job_store import JobStore

    with _client(folder) as client:
        if (wait or out) and client.wait(job, rounds=0).is_stream:
            _deliver_stream(client, job, out, wait, quiet)
            return
        if wait or out:
            deliver(lambda: client.result(job, progress=not quiet), out, force)
            return
        status = client.status(job)
    signed = SignedJob.decode(status.order)
    terms = terms_of(signed)
    terms["state"] = status.state + (f": {status.reason}" if status.reason else "")
    if status.is_stream:
        terms["rounds"] = f"{status.rounds:,}"
    if client.home.role == "site":
        with closing(JobStore(client.home)) as store:
            if (entry := store.entry(job)) and entry.detail:
                terms["here"] = entry.detail
    say(*terms_lines(signed, terms))


def cancel(folder: Folder, job: JobId) -> None:
    """Stop a job at every party."""
    with _client(folder) as client:
        client.cancel(job)
    say(f"Cancelled job {job}.")


def _client(folder: Path) -> "Client":
    from fedmine.client import Client

    return Client(folder)


def register(app: typer.Typer) -> None:
    commands = group(app, "job", "Submit and follow jobs in a running federation.")
    commands.command()(submit)
    commands.command("list")(list_jobs)
    commands.command()(show)
    commands.command()(cancel)
    commands.command()(resume)
    commands.command("give-up")(give_up)
