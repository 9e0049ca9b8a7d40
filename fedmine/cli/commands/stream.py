"""`fedmine stream`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from federation.job.options.stream import StreamOptions
from federation.job.spec import Job
from fedmine.cli.flags import Quiet, source_flags, with_flags
from fedmine.cli.node_commands import RunByDefault
from fedmine.simulation.options import Simulation

if TYPE_CHECKING:
    import polars as pl

    from fedmine.streams.view import StreamView


def _option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The stream's folder.")]
Items = Annotated[list[str], typer.Argument(metavar="ITEM")]
Json = Annotated[bool, _option("Print JSON lines.", None, "--json")]
Top = Annotated[int | None, typer.Option(min=1, metavar="N", help="Print this many rows.")]
Last = Annotated[int | None, _option("Cover at least this many of the latest rounds.", "N")]
Since = Annotated[str | None, _option("Cover the rounds from this date or step on.", "TIME")]
Until = Annotated[str | None, _option("Cover the rounds up to this date or step.", "TIME")]
Support = Annotated[str | None, _option("Use this instead of the stream's.", "NUMBER")]
Weight = Annotated[float | None, _option("Use this instead of the stream's.", "NUMBER")]

_MINING = {
    *StreamOptions.model_fields,
    *("min_support", "min_count", "max_size", "strategy", "mind_map", "min_weight"),
    *("max_itemsets", "max_work", "since", "until", "within", "include", "exclude"),
}


@source_flags
@with_flags(Job, "What to mine", without=Job.model_fields.keys() - _MINING)
@with_flags(Simulation, "A simulated federation")
def run(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="The data, or a job file (.toml) of sites.")
    ],
    out: Annotated[
        Path | None, _option("Keep the stream here; one that is there goes on.", "DIR")
    ] = None,
    follow: Annotated[bool, _option("Go on as the files grow.", None, "--follow")] = False,
    simulate: Annotated[bool, _option("Make each file a site.", None, "--simulate")] = False,
    start: Annotated[Path | None, _option("Start from this GraphML mind-map.", "FILE")] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Run a round for each period of the data. 'fedmine stream FILE' does the same."""
    from fedmine.cli.stream_run import run_stream

    run_stream(files, out, follow, simulate, options | {"start": start, "progress": not quiet})


def watch(
    folder: Folder,
    as_json: Json = False,
    follow: Annotated[bool, typer.Option(help="Wait for further rounds.")] = True,
    after: Annotated[int, _option("Leave out the rounds up to this one.", "ROUND")] = 0,
) -> None:
    """Print each group that is new, recurring or forgotten."""
    from fedmine.streams.folder import stored_rounds
    from fedmine.streams.summary import event_line

    with suppress(KeyboardInterrupt):
        for found in stored_rounds(folder, after, lambda: follow):
            for event in found.events:
                print(event_line(event, as_json), flush=True)


def frequent(
    folder: Folder,
    last: Last = None,
    since: Since = None,
    until: Until = None,
    min_support: Support = None,
    fading: Annotated[str | None, _option("What a round counts beside the next.", "NUMBER")] = None,
    top: Top = None,
    as_json: Json = False,
) -> None:
    """Show the frequent itemsets of a period."""
    from fedmine.streams.summary import coverage

    view = _view(folder)
    answer = view.frequent(last, since=since, until=until, min_support=min_support, fading=fading)
    _print(coverage(answer), answer.itemsets, top, as_json)


def periods(
    folder: Folder, items: Items, min_support: Support = None, as_json: Json = False
) -> None:
    """Show in which windows an itemset was frequent."""
    table = _view(folder).periods(items, min_support=min_support)
    _print(" + ".join(items), table, len(table), as_json)


def changes(
    folder: Folder,
    last: Last = None,
    before: Annotated[int | None, _option("Compare with this many rounds, not all.", "N")] = None,
    since: Since = None,
    until: Until = None,
    emerging: Annotated[bool, _option("Only what has doubled.", None, "--emerging")] = False,
    min_support: Support = None,
    top: Top = None,
    as_json: Json = False,
) -> None:
    """Show the itemsets whose support changed most, by default in the last round."""
    from fedmine.streams.terminal import print_changes

    view = _view(folder)
    found = (view.emerging if emerging else view.changes)(
        1 if last is None else last,
        before=before,
        since=since,
        until=until,
        min_support=min_support,
    )
    print_changes(found, top, as_json)


def strongest(
    folder: Folder,
    min_weight: Weight = None,
    follow: Annotated[bool, _option("Again after each round.", None, "--follow")] = False,
    top: Top = None,
    as_json: Json = False,
) -> None:
    """Show the skeleton's strongest connected groups."""
    for view in _views(folder, follow):
        table = view.strongest(None, min_weight=min_weight)
        _print(f"After round {view.rounds}", table, top, as_json)


def trace(
    folder: Folder,
    items: Annotated[tuple[str, str], typer.Argument(metavar="ITEM ITEM")],
    follow: Annotated[bool, _option("Go on after each round.", None, "--follow")] = False,
    as_json: Json = False,
) -> None:
    """Show the weight of one connection over time."""
    shown = -1
    for view in _views(folder, follow):
        for number, end, weight in view.trace(*items).rows():
            if number > shown:
                shown, time = number, end if isinstance(end, int | None) else end.isoformat()
                facts = json.dumps({"round": number, "end": time, "weight": weight})
                print(facts if as_json else f"round {number}: {weight:.6g}", flush=True)


def suggest(
    folder: Folder, items: Items, min_weight: Weight = None, top: Top = None, as_json: Json = False
) -> None:
    """Show what goes with some items, by spreading activation over the skeleton."""
    table = _view(folder).suggest(items, None, min_weight=min_weight)
    _print(f"With {' + '.join(items)}", table, top, as_json)


def memory(folder: Folder, top: Top = None, as_json: Json = False) -> None:
    """Show when each lasting group appeared, vanished and recurred."""
    _print("Long-term memory", _view(folder).long_term, top, as_json)


@source_flags
def anomalies(
    folder: Folder,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="The records to rank.")],
    top: Top = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Rank your own records by how unusual their pairs of items are. Nothing is sent."""
    _print("The most unusual records", _view(folder).anomalies(files, **options), top, as_json)


def report(folder: Folder) -> None:
    """Write the stream's tables and report as of its last round."""
    from fedmine.streams.save import write_files
    from fedmine.streams.terminal import print_stream

    view = _view(folder)
    write_files(view, folder)
    print_stream(view)


def _view(folder: Path) -> "StreamView":
    from fedmine.streams.folder import stored_state
    from fedmine.streams.view import StreamView

    return StreamView(stored_state(folder))


def _views(folder: Path, follow: bool) -> Iterator["StreamView"]:
    from fedmine.streams.folder import stored_rounds

    yield (view := _view(folder))
    with suppress(KeyboardInterrupt):
        for found in stored_rounds(folder, view.rounds, lambda: True) if follow else ():
            if found.number > view.rounds:
                yield (view := _view(folder))


def _print(title: str, table: "pl.DataFrame", top: int | None, as_json: bool) -> None:
    from fedmine.streams.terminal import print_table

    print_table(title, table, top, as_json)


def register(app: typer.Typer) -> None:
    commands = typer.Typer(cls=RunByDefault)
    text = "Mine data that keeps arriving: 'fedmine stream FILE --time COLUMN --every 1d'."
    app.add_typer(commands, name="stream", help=text)
    queries = (frequent, periods, changes, strongest, trace, suggest, memory, anomalies)
    for command in (run, watch, *queries, report):
        commands.command()(command)
