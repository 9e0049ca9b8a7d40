"""A result in a notebook: its summary and its best rows, with no script."""

from fedmine.outputs.highlights import highlights
from fedmine.outputs.report.markup import Html, definitions, element, note, plain_table
from fedmine.outputs.summary import facts, notes, table_notes
from fedmine.result_data import ResultData

NOTEBOOK_ROWS = 10
_OPENED_FIRST = "contrasts", "precedence", "rules"

# Colours are left to the notebook's theme, and every selector stays inside the result.
_STYLE = Html("""
.fedmine dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1.5em; }
.fedmine dl dt, .fedmine dl dd { float: none; width: auto; margin: 0; padding: 0; }
.fedmine dt, .fedmine summary { font-weight: 600; }
.fedmine summary { margin-top: .5em; cursor: pointer; }
.fedmine table { margin-left: 0; }
.fedmine table th, .fedmine table td { text-align: left; }
.fedmine table .number { text-align: right; }
.fedmine .note { border-left: 3px solid #e0a23b; padding-left: .7em; }
""")


def notebook_html(result: ResultData) -> str:
    shown = highlights(result, NOTEBOOK_ROWS)
    first = next((name for name in (*_OPENED_FIRST, *shown) if name in shown), None)
    tables = (
        element(
            "details",
            element("summary", table.title),
            plain_table(table),
            open="open" if name == first else "",
        )
        for name, table in shown.items()
    )
    remarks = notes(result.outcome) + table_notes(result.outcome, result.tables())
    return element(
        "div",
        element("style", _STYLE),
        definitions(facts(result.outcome, result.tables(), result.absent())),
        *map(note, [*remarks, *result.warnings]),
        *tables,
        class_="fedmine",
    )
