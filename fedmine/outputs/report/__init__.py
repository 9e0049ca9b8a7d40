"""report.html: one offline page. It shows only what every party has.

To add a section, put a module in `sections/`. For a page of another kind, call `page`.
"""

import importlib
import pkgutil
from collections.abc import Sequence

from federation.text import counted
from fedmine.outputs.privacy import roughly
from fedmine.outputs.report import sections
from fedmine.outputs.report.markup import (
    Html,
    caption,
    definitions,
    element,
    note,
    paragraph,
    tiles,
)
from fedmine.outputs.report.overview import cohort_of, overview, subtitle_of
from fedmine.outputs.report.page import Section, page
from fedmine.outputs.report.widgets import chart, graph, table
from fedmine.result_data import ResultData

__all__ = [
    "Html",
    "Section",
    "caption",
    "chart",
    "definitions",
    "element",
    "graph",
    "note",
    "page",
    "paragraph",
    "report_page",
    "table",
    "tiles",
]


def report_page(result: ResultData, notes: Sequence[str]) -> str:
    modules = [
        importlib.import_module(f"{sections.__name__}.{found.name}")
        for found in pkgutil.iter_modules(sections.__path__)
    ]
    parts = [module.section(result) for module in sorted(modules, key=lambda found: found.ORDER)]
    records = roughly(result.outcome) + counted(result.records, "record")
    return page(
        f"Patterns in {records}{cohort_of(result)}",
        parts,
        subtitle=subtitle_of(result),
        lead=overview(result, notes),
    )
