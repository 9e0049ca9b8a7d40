"""A short page of the rules that a user chose."""

import polars as pl

from federation.text import counted
from fedmine.analysis.intervals import with_ends
from fedmine.outputs.privacy import roughly
from fedmine.outputs.report.markup import definitions, note
from fedmine.outputs.report.overview import cohort_of, purpose_of, subtitle_of
from fedmine.outputs.report.page import Section, page
from fedmine.outputs.report.sections import disclosure
from fedmine.outputs.report.sections.rules import COLUMNS, RULE_ROWS, findings, narrowing, terms
from fedmine.outputs.report.widgets import table
from fedmine.result_data import ResultData

PAGE_ROWS = 25


def chosen_page(result: ResultData, rules: pl.DataFrame, more: list[str], how: str) -> str:
    """`more` names columns to show besides the usual ones, and `how` tells of the choice."""
    usual = [name for name in COLUMNS if name != "redundant"]
    shown = rules.select(with_ends(rules, [*usual, *more]))
    blocks = [
        findings(result, rules),
        table(
            shown,
            noun="rules",
            shares=("support", "confidence"),
            limit=RULE_ROWS,
            page_rows=PAGE_ROWS,
        ),
        definitions({term: text for term, text in terms(result).items() if term != "redundant"}),
    ]
    return page(
        f"{counted(len(rules), 'rule')} in {roughly(result.outcome)}"
        f"{counted(result.records, 'record')}{cohort_of(result)}",
        [Section("Rules", f"{how}{narrowing(result)}", blocks), disclosure.section(result)],
        subtitle=subtitle_of(result),
        lead=[*purpose_of(result.job), *map(note, result.warnings)],
    )
