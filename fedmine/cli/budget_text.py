"""A site's budgets, as lines for a terminal."""

from collections.abc import Sequence

from fedmine.cli.node_commands import in_columns
from site_node.approval.statement import HEADINGS, Statement

_KEY = (
    "USED is the share of a job's cost that it spent, and TOTAL the budget's epsilon after it.",
    "Epsilons add up to less than their sum. A budget never renews.",
)


def budget_lines(statements: Sequence[Statement]) -> list[str]:
    if not statements:
        return ["This site has no data set, and has spent nothing."]
    lines = [line for statement in statements for line in (*_lines_of(statement), "")]
    return [*lines, *_KEY] if any(statement.lines for statement in statements) else lines[:-1]


def _lines_of(statement: Statement) -> list[str]:
    lines = [statement.title]
    lines += [f"  {name + ':':6} {text}" for name, text in statement.figures.items()]
    if rows := statement.rows():
        table = in_columns([[heading.upper() for heading in HEADINGS], *rows])
        lines += ["", *(f"  {row}" for row in table)]
    return lines
