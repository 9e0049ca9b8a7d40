"""A stream's answers on standard output."""

import sys

import polars as pl

from federation.streams.window_queries import Changes
from fedmine.outputs.highlights import highlight
from fedmine.outputs.report.widgets import TABLE_ROWS
from fedmine.outputs.terminal import TERMINAL_ROWS, print_highlight
from fedmine.streams.changes import readable_changes
from fedmine.streams.queries import StreamQueries
from fedmine.streams.report import readable
from fedmine.streams.summary import coverage, shortened


def print_table(
    title: str, table: pl.DataFrame, top: int | None, as_json: bool = False, total: int = 0
) -> None:
    """JSON lines have every row unless `top` is given; their title goes to standard error."""
    if as_json:
        print(title, file=sys.stderr)
        print(table[:top].write_ndjson(), end="")
        return
    shown = readable(table[: top or 2 * TERMINAL_ROWS])
    if "items" in shown:
        texts = [shortened(items) for items in shown["items"].to_list()]
        shown = shown.with_columns(items=pl.Series(texts, dtype=pl.String))
    print_highlight(highlight(title, shown))
    if len(shown) < (total := total or len(table)):
        print(f"The first {len(shown):,} of {total:,} rows.")


def print_changes(found: Changes, top: int | None, as_json: bool) -> None:
    title = f"{found.recent.title} against {found.earlier.title}".capitalize()
    if as_json:
        return print_table(title, found.itemsets, top, as_json)
    table = readable_changes(found, max(top or 0, TABLE_ROWS))
    table = table.rename({"change_in_points": "points"})
    title += "; the change is in percentage points"
    return print_table(title, table, top, total=len(found.itemsets))


def print_stream(view: StreamQueries) -> None:
    print(view.summary())
    if view.rounds:
        print()
        answer = view.frequent()
        print_table(coverage(answer), answer.itemsets, TERMINAL_ROWS)
