"""Writes a publication: its tables, and a note on how they were made."""

import json
import textwrap
from pathlib import Path
from typing import Any

from federation.errors import FedmineError
from federation.job.options.rule_filters import ChoiceOptions
from federation.job.outcome import Outcome
from federation.job.spec import Job
from federation.text import counted, printable
from fedmine.analysis.significance import ALPHA
from fedmine.outputs.folder import SUMMARY, check_destination, read_summary, staged
from fedmine.outputs.privacy import delta_of
from fedmine.outputs.save import write_parquet
from fedmine.outputs.spreadsheet import write_csv
from fedmine.publication.convention import Convention
from fedmine.publication.tables import Publication, publication_of
from fedmine.version import VERSION

KIND, NOTE = "publication", "README.txt"
_OPTIONS = {
    *("kind", "min_support", "min_count", "min_confidence", "max_size", "max_consequent"),
    *("top_k", "min_size"),
    *("within", "include", "exclude", "since", "until", "min_gap", "max_gap", "contiguous"),
    *("cohort", "groups", "strata", "precedence"),
    *("level_support", "group_support", "min_interest", *ChoiceOptions.model_fields),
}
"""Those that a reader needs. Others can name a site."""


def publish(
    outcome: Outcome, folder: Path, *, min_cell: int, round_to: int, force: bool
) -> Publication:
    convention = Convention.parse({"min_cell": min_cell, "round_to": round_to})
    _check_outside_results(folder)
    check_destination(folder, force=force, kind=KIND)
    publication = publication_of(outcome, convention)
    with staged(folder, force=force, kind=KIND) as stage:
        for name, table in publication.tables.items():
            write_parquet(table, stage / f"{name}.parquet")
            write_csv(table, stage / f"{name}.csv")
        (stage / NOTE).write_text(_note(outcome, publication), "utf-8")
        files = sorted([SUMMARY, *(path.name for path in stage.iterdir())])
        summary = _summary(outcome, publication) | {"files": files}
        (stage / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    return publication


def table_lines(publication: Publication) -> list[str]:
    return [
        f"{name}.csv: {counted(len(table), 'row')}, and {publication.withheld[name]:,} withheld"
        for name, table in publication.tables.items()
    ]


def _check_outside_results(folder: Path) -> None:
    target = folder.absolute()
    try:
        inside = any(map(read_summary, [target.resolve(), *target.resolve().parents]))
    except (OSError, RuntimeError):  # the check of the destination names the cause
        return
    if inside:
        raise FedmineError(
            f"{folder} is a result or lies in one, which must stay whole; publish it elsewhere"
        )


def _options(job: Job) -> dict[str, Any]:
    usual = Job().model_dump(mode="json")
    always = ("kind", "min_confidence", "max_size")
    return {
        name: value
        for name, value in job.model_dump(mode="json", include=_OPTIONS).items()
        if name in always or value != usual[name]
    }


def _summary(outcome: Outcome, publication: Publication) -> dict[str, Any]:
    job = outcome.job
    return {
        "format": f"fedmine {KIND}",
        "format_version": 1,
        "fedmine_version": VERSION,
        "job": _options(job),
        "epsilon": job.epsilon,
        "delta": delta_of(outcome) if job.is_private else None,
        **publication.convention.model_dump(),
        "records": publication.records,
        "rows": {name: len(table) for name, table in publication.tables.items()},
        "withheld": publication.withheld,
        "left_out": publication.left_out,
    }


def _note(outcome: Outcome, publication: Publication) -> str:
    sites = f" at {len(outcome.sites)} sites" if outcome.sites else ""
    options = (
        f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in _options(outcome.job).items()
    )
    others = "all that concerns one site, record links, negative patterns and the report"
    parts = {
        "Tables": table_lines(publication),
        "Left out": [*publication.left_out, others],
        "Method": _method(outcome, publication),
        "Options of the job": [*options],
    }
    lines = [f"Patterns in about {publication.records:,} records{sites}, by fedmine {VERSION}"]
    for heading, texts in parts.items():
        lines += ["", heading]
        for text in map(printable, texts):
            lines += textwrap.wrap(text, 100, initial_indent="  * ", subsequent_indent="    ")
    return "\n".join(lines) + "\n"


def _method(outcome: Outcome, publication: Publication) -> list[str]:
    job, convention = outcome.job, publication.convention
    if job.is_private:
        texts = [
            f"The job was differentially private, with ε = {job.epsilon:g} and "
            f"δ = {delta_of(outcome):g}, for one record added or removed. Every count "
            "has noise, and none was rounded. Columns that end in _low and _high are 95% intervals."
        ]
    else:
        texts = [
            "The job was exact. Every count, and the number of records, was rounded to the nearest "
            f"multiple of {convention.round_to:,}. All other figures, and which rules pass, follow "
            f"from the rounded counts. Patterns below {convention.least_count(outcome):,} are not "
            "listed, nor counted as withheld.",
            "This is a convention and no proof. Someone who knows some of the records, or who sets "
            "many rows or two publications side by side, may still work out facts about a person.",
        ]
    if convention.min_cell > 1:
        which = "as shown" if job.is_private else "true or rounded"
        texts.append(
            f"A pattern and its rules were withheld if its count, or a cell that follows from it "
            f"and its parts, was from 1 to {convention.min_cell - 1:,}, {which}, or if the counts "
            "as shown contradict each other. So a missing row does not mean a rare pattern."
        )
    if "rules" in publication.tables:
        texts.append(
            f"p_adjusted has Holm's correction for the whole search, at a level of {ALPHA}."
        )
    if "contrasts" in publication.tables:
        texts.append(
            "In contrasts, a and b are the first and second of the groups, and each was checked "
            "like all the records. With strata, the odds ratio and its test are Mantel and "
            "Haenszel's" + ("." if job.is_private else ", over the strata that have no small cell.")
        )
    if "precedence" in publication.tables:
        texts.append(
            "In precedence, a blank reverse is below the least count that is listed, or would show "
            "a small cell. The interval and the test then take the most that it can be."
        )
    return texts
