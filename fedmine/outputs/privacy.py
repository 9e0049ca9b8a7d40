"""What a reader must know about a private result's noise, in words and as data."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from federation.job.options.trust import DEFAULT_DELTA
from federation.job.outcome import Outcome
from federation.privacy.uncertainty import Uncertainty, Z
from federation.text import counted
from fedmine.analysis.intervals import Intervals
from fedmine.analysis.noisy_significance import STANDS_OUT


def roughly(outcome: Outcome) -> str:
    """The word that goes before a noisy count."""
    return "about " if outcome.job.is_private else ""


def privacy_fields(outcome: Outcome) -> dict[str, Any] | None:
    """For summary.json; None for an exact result."""
    if (noise := outcome.uncertainty) is None:
        return None
    sizes = [{"size": size, **asdict(own)} for size, own in noise.sizes.items()]
    cost = {"epsilon": outcome.job.epsilon, "delta": delta_of(outcome)}
    return cost | asdict(noise) | {"sizes": sizes}


def privacy_line(outcome: Outcome) -> str:
    if not outcome.job.is_private:
        return "exact, with no noise"
    cost = f"ε = {outcome.job.epsilon:g}, δ = {delta_of(outcome):g}"
    return f"private, {cost}; every figure has noise"


def noise_facts(outcome: Outcome) -> dict[str, str]:
    if (intervals := Intervals.of(outcome)) is None:
        return {}
    noise = intervals.noise
    found = {
        f"Size {size}": f"±{Z * own.deviation:,.0f} for noise (σ = {own.deviation:,.1f}) plus "
        f"±{intervals.cut_share(size):.1%} for the {1 - own.kept:.1%} cut, "
        f"real threshold {own.threshold:,}"
        for size, own in noise.sizes.items()
    }
    if noise.cap:
        unit = "item" if outcome.job.traits.finds_itemsets else "event"
        found["Cap"] = f"{counted(noise.cap, unit)} a record; counts are scaled up for the cut"
    if noise.overlong:
        found["Long records"] = f"a count may be too low by a further {noise.overlong:,}"
    found["Names"] = (
        f"from a public list of {len(outcome.job.items):,}"
        if outcome.job.items
        else f"an item needed about {counted(noise.name_threshold, 'record')} at one site"
    )
    return found


def noise_notes(outcome: Outcome, noise: Uncertainty) -> list[str]:
    job, asked = outcome.job, outcome.min_count
    ways = "more records, a larger epsilon" + ("" if job.items else ", a public list in items")
    if not outcome.itemsets.levels:
        first = noise.sizes[1]
        if not first.candidates and not job.items:
            cause = f"no item had the {noise.name_threshold:,} records at one site to be named"
        else:
            cause = f"no {'listed ' * bool(job.items)}item reached {first.threshold:,} records"
        if job.items:
            ways += ", names spelt as in the data"
        if first.threshold <= asked and noise.name_threshold < asked:
            ways = f"a lower min_support or min_count, {ways}"
        return [f"Nothing stands out of the noise: {cause}. What helps: {ways}."]
    notes = []
    raised = [
        f"{own.threshold:,} at size {at}"
        for at, own in noise.sizes.items()
        if own.threshold > asked
    ]
    if raised:
        notes.append(
            f"Noise raised the threshold from {asked:,} to {' and '.join(raised)}, so rarer "
            f"patterns are missing. What helps: {ways}, or a higher min_support."
        )
    if noise.name_threshold * max(len(outcome.sites), 1) > asked:
        notes.append(
            f"An item that no one site has in about {noise.name_threshold:,} records is missing, "
            "even if it is frequent. To count it, give a public list in items."
        )
    return notes


def finding_notes(tables: Mapping[str, pl.DataFrame]) -> list[str]:
    rules = tables.get("rules", tables.get("sequence_rules"))
    if rules is None or STANDS_OUT not in rules or rules.is_empty() or rules[STANDS_OUT].any():
        return []
    return ["No rule stands out from chance and noise, so none is a finding."]


def delta_of(outcome: Outcome) -> float:
    return outcome.job.delta or DEFAULT_DELTA
