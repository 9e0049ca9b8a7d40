"""Results on standard output. Users' text never passes as markup or as a control sequence."""

import re
from typing import Any, Literal

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from federation.text import counted, printable
from fedmine.analysis.intervals import with_ends
from fedmine.analysis.noisy_significance import STANDS_OUT, standing_out
from fedmine.outputs.highlights import Highlight, cell, highlight, highlights
from fedmine.outputs.summary import result_summary
from fedmine.result_data import ResultData
from fedmine.tables.registry import declared
from fedmine.tables.site_support import SUPPORT

TERMINAL_ROWS = 10


def print_result(result: ResultData) -> None:
    """The summary, then the best rows of the study's tables, or else of the rules."""
    print(result_summary(result))
    shown = highlights(result, TERMINAL_ROWS)
    ranks = {name: declared()[name].rank for name in shown}
    for name in shown:
        if ranks[name] == max(ranks.values()):
            print()
            print_highlight(shown[name])
    if SUPPORT in result.local.tables.get(result.local.site or "", {}):
        print()
        print_site_support(result.site_support(), TERMINAL_ROWS)


def print_site_support(support: pl.DataFrame, rows: int) -> None:
    shown = support.head(rows).select("items", "support_here", "support", "difference")
    noise = ", which has noise" * ("count_low" in support)
    print_highlight(highlight(f"This site's own support against the federation's{noise}", shown))


def print_comparison(comparison: pl.DataFrame, rows: int) -> None:
    """Bounds stand in for a figure that is missing, and beside one that has noise."""
    figures = "support_a", "support_b", "change"

    def text(row: dict[str, Any], name: str) -> str:
        value, low, high = (row[name + end] for end in ("", "_low", "_high"))
        if low is None:
            return "unknown"
        bounds = f"{cell(low)} to {cell(high)}"
        return (
            cell(low) if low == high else bounds if value is None else f"{cell(value)} ({bounds})"
        )

    cells = [
        [cell(row["items"]), *(text(row, name) for name in figures)]
        for row in comparison.head(rows).iter_rows(named=True)
    ]
    title = f"Surest changes from a to b, among {counted(len(comparison), 'itemset')}"
    print_highlight(Highlight(title, {"items": False} | dict.fromkeys(figures, True), cells))


def print_rules(title: str, rules: pl.DataFrame, mentioned: str) -> None:
    """The main columns, and any other whose name is a word of `mentioned`."""
    words = [word for word in re.findall(r"\w+", mentioned) if word in rules]
    words += [STANDS_OUT] * (len(standing_out(rules)) < len(rules))
    columns = with_ends(rules, [*declared()["rules"].columns, *words])
    print_highlight(highlight(title, rules.select(columns)))


def print_highlight(shown: Highlight) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns = []
    for at, (name, numeric) in enumerate(shown.numeric.items()):
        cells = [row[at] for row in shown.rows]
        has_intervals = numeric and any(" (" in text for text in cells)
        if has_intervals:  # each goes under its figure, unbroken
            cells = [text.replace(" (", "\n").removesuffix(")") for text in cells]
        justify: Literal["right", "left"] = "right" if numeric else "left"
        table.add_column(name, justify=justify, overflow="fold", no_wrap=has_intervals)
        columns.append(map(Text, cells))
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    print(printable(shown.title))
    Console().print(table)
