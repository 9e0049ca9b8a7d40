"""What `mine` and `simulate` settle from the data in hand, before and after the job."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import polars as pl

from federation.data.dataset import Dataset
from federation.data.wildcards import matching
from federation.errors import FedmineError, LimitError
from federation.job.criteria import Has
from federation.job.outcome import Findings, Outcome
from federation.job.spec import Job
from federation.steps.private_findings import LABELS
from federation.steps.vocabulary import one_row_per_name
from federation.tally.interface import ALONE
from federation.text import printable
from fedmine.data_warning import warn
from fedmine.outputs.advice import confidence_advice, count_advice
from fedmine.result import Result


def job_for(job: Job, datasets: Iterable[Dataset]) -> Job:
    """A source with links turns record links on, unless the caller has decided."""
    datasets = list(datasets)
    _check_codes(job, datasets)
    has_links = any(dataset.links is not None for dataset in datasets)
    if job.record_links and not has_links:
        raise FedmineError("record_links needs a source with links; name its identifying columns")
    if (
        has_links
        and job.traits.finds_itemsets
        and not (job.has_cohort or job.is_private)
        and "record_links" not in job.model_fields_set
    ):
        return job.model_copy(update={"record_links": True})
    return job


def _check_codes(job: Job, datasets: list[Dataset]) -> None:
    """Sites may label a code differently, so the options that act before mining go by code."""
    for option in ("within", "include", "exclude"):
        for pattern in getattr(job, option):
            items = pl.concat([dataset.items for dataset in datasets])
            labelled = items.filter(matching(items["label"], [pattern]))
            if len(labelled) and not matching(items["name"], [pattern]).any():
                code = printable(labelled["name"][0])
                raise FedmineError(f"{option} takes codes, and {pattern!r} is a label, of {code!r}")


def with_own_labels(findings: Findings) -> Findings:
    """A private job opens no spelling, but one owner alone has nobody to keep it from."""
    outcome = findings.outcome
    if not outcome.job.is_private:
        return findings
    own = findings.local.tables[ALONE][LABELS]
    label = pl.col("name").replace_strict(own["name"], own["label"], default=pl.col("label"))
    items = one_row_per_name(outcome.items.with_columns(label=label)) if len(own) else outcome.items
    ordered = outcome.items.select("name").join(items, on="name", maintain_order="left")
    return replace(findings, outcome=replace(outcome, items=ordered))


def result_of(
    findings: Findings,
    datasets: Mapping[str, Dataset],
    told: tuple[str, ...],
    run: Callable[[Job], Findings],
) -> Result:
    """`told` has the warnings from reading, which the caller has seen. `run` runs another job."""
    outcome = findings.outcome
    new = [f"{site}: {text}" if outcome.sites else text for site, text in findings.local.warnings]
    new += [*outcome.notices, *_unmet_patterns(outcome.job, datasets.values())]
    if outcome.job.has_cohort and any(dataset.links is not None for dataset in datasets.values()):
        new.append("a job with a cohort ties no records; run one without it for the record links")
    new += filter(None, [_threshold_advice(outcome, run)])
    for text in new:
        warn(text)
    return Result(findings, (*told, *new), datasets=datasets)


def _threshold_advice(outcome: Outcome, run: Callable[[Job], Findings]) -> str | None:
    """Where the default thresholds find no rule. The data is in hand, so it can say which would."""
    job, items, pairs = outcome.job, outcome.itemsets.of_size(1), outcome.itemsets.of_size(2)
    steering = {"min_confidence", "max_size", "min_size", "top_k", "groups", "means", "precedence"}
    if job.has_threshold or job.own_supports or steering & job.model_fields_set:
        return None
    if not job.traits.finds_itemsets or job.is_private:
        return None
    if len(pairs):
        has_rule = (pairs.counts >= job.min_confidence * items.counts[pairs.members[:, 0]]).any()
        return None if has_rule else confidence_advice(outcome)
    trial = {"top_k": 100, "min_size": 2, "max_size": 2, "mind_map": False, "record_links": False}
    try:
        return count_advice(outcome, run(job.model_copy(update=trial)).outcome)
    except LimitError:
        return None


def _unmet_patterns(job: Job, datasets: Iterable[Dataset]) -> list[str]:
    """Under `not`, a misspelt item would pass unnoticed. Bins and categories are not looked for."""
    added = bool(job.bins or job.taxonomy)
    patterns = [leaf.pattern for leaf in job.leaves if isinstance(leaf, Has)]
    names = [(one.all_times or one).items["name"] for one in datasets]
    return [
        f"no record has an item {pattern!r}; check its spelling"
        for pattern in dict.fromkeys(patterns)
        if not (added and {*pattern} & {*"=<>"})
        and not any(matching(own, [pattern]).any() for own in names)
    ]
