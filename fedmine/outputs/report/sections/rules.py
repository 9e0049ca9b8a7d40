"""The rules: a few in words, then all in a plot and a table."""

from typing import Any

import numpy as np
import polars as pl

from federation.counting.tables import best_first
from federation.job.options.rule_filters import ChoiceOptions
from fedmine.analysis.intervals import with_ends
from fedmine.analysis.noisy_significance import STANDS_OUT
from fedmine.analysis.varied import varied
from fedmine.outputs.highlights import cell, percent
from fedmine.outputs.report.markup import Html, definitions, element, joined, paragraph
from fedmine.outputs.report.page import Section
from fedmine.outputs.report.widgets import table
from fedmine.result_data import ResultData
from fedmine.tables.rules import needless

ORDER = 10
RULE_ROWS = 100_000
FINDINGS = 3
COLUMNS = [
    "antecedent",
    "consequent",
    "count",
    "support",
    "confidence",
    "lift",
    "redundant",
    STANDS_OUT,
]
TERMS = {
    "count, support": "The number and the share of records that hold both sides.",
    "confidence": "The share of records with the antecedent that also hold the consequent.",
    "lift": "How many times more often the sides meet than by chance. It shows no cause.",
    "redundant": "A rule with a shorter antecedent is at least as confident.",
}
NOISY_TERMS = {
    "stands out": "Neither chance nor noise explains it, among all the rules that were tried.",
    "ranges": "95% intervals for the exact figures. The low end of the lift ranks the rules.",
}


def terms(result: ResultData) -> dict[str, str]:
    if result.epsilon is None:
        return TERMS
    redundant = "A rule with a shorter antecedent may be as confident, given the noise."
    return TERMS | {"redundant": redundant} | NOISY_TERMS


def section(result: ResultData) -> Section | None:
    rules = result.tables().get("rules")
    if rules is None or not len(result.outcome.itemsets.of_size(2)):
        return None
    intro = "A rule says that records with its antecedent tend to hold its consequent too."
    intro += narrowing(result)
    if rules.is_empty():
        least = percent(result.job.min_confidence)
        advice = f"No rule meets this job's options, such as a confidence of {least}."
        return Section("Rules", intro, [paragraph(advice)])
    shown = rules.select(with_ends(rules, COLUMNS))
    if len(shown) > RULE_ROWS:  # redundant rules are the first to go
        kept = ~rules["redundant"].to_numpy()
        kept[np.flatnonzero(~kept)[: max(RULE_ROWS - kept.sum(), 0)]] = True
        shown = shown[np.flatnonzero(kept)[:RULE_ROWS]]
    explorer = table(
        shown,
        noun="rules",
        shares=("support", "confidence"),
        hide="redundant",
        plot=("support", "confidence", "lift"),
        limit=RULE_ROWS,
        total=len(rules),
    )
    return Section("Rules", intro, [findings(result, rules), explorer, definitions(terms(result))])


def narrowing(result: ResultData) -> str:
    """A sentence on the job's constraints, if it has any."""
    options = {*ChoiceOptions.model_fields} - {"keep_redundant"}
    narrowed = result.job.model_dump(include=options, exclude_defaults=True)
    told = "; ".join(f"{name}: {cell(value)}" for name, value in narrowed.items())
    return f" These were chosen by {told}." if told else ""


def findings(result: ResultData, rules: pl.DataFrame) -> Html:
    """A few of the best rules that are no variants of each other, in words."""
    # A lift is marked down by the doubt in its count, or chance variants of a rule would win.
    assured = pl.col("lift_low" if "lift_low" in rules else "lift") * (
        1 - 2 / pl.col("count").sqrt()
    )
    strong = rules.lazy().with_row_index().filter(~needless(rules), assured > 1)
    scores = strong.select("index", assured=assured).collect()
    rows = scores["index"].gather(best_first(scores["assured"].to_numpy()))
    # The first few nearly always do, which spares a copy of the table.
    for tried in (rows.head(RULE_ROWS), rows):
        ranked = rules.select(*with_ends(rules, COLUMNS), "antecedent_count")[tried]
        best = varied(ranked, result.outcome, FINDINGS)
        if len(best) == FINDINGS or len(tried) == len(rows):
            break
    return element("div", *map(_card, best.iter_rows(named=True)), class_="findings")


def _card(rule: dict[str, Any]) -> Html:
    lift, share, roughly = f"{cell(rule['lift'])}×", percent(rule["confidence"]), ""
    if "lift_low" in rule:
        lift += f" ({cell(rule['lift_low'])}–{cell(rule['lift_high'])})"
        share = f"{percent(rule['confidence_low'])} to {percent(rule['confidence_high'])}"
        roughly = "about "
    return element(
        "div",
        element("b", lift),
        paragraph(
            f"Of {roughly}{rule['antecedent_count']:,} records with ",
            _named(rule["antecedent"]),
            f", {share} also have ",
            _named(rule["consequent"]),
            f", against {roughly}{percent(rule['confidence'] / rule['lift'])} of all records.",
        ),
    )


def _named(items: list[str]) -> Html:
    parts = [part for item in items for part in (" and ", element("strong", item))]
    return joined(*parts[1:])
