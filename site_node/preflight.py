"""`site check`: all that must be right before a site can serve a job. It prints to its operator."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Literal, NamedTuple

from federation.errors import FedmineError, PartyLostError
from federation.job.spec import Job
from federation.node.home import KEY, Home, Membership
from site_node.home import SiteHome, SiteSettings
from site_node.network.coordinator_client import Asker
from site_node.network.diagnosis import diagnose
from site_node.policy import IDENTITY_PERMISSIONS, advice_on
from site_node.reading.source import Source

if TYPE_CHECKING:
    from federation.data.dataset import Dataset

_PREVIEW_RECORDS, _PREVIEW_ITEMS = 3, 6


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "FAILED", ""]
    text: str


def check_site(home: SiteHome) -> Iterator[Finding]:
    try:
        settings = home.settings()
        yield Finding("ok", f"settings: {_policy_of(settings)}")
        for number, rule in enumerate(settings.policy.rules, 1):
            if rule.has_expired:
                yield Finding("warning", f"approval rule {number} expired on {rule.expires}")
        if not settings.datasets:
            yield Finding("FAILED", f"data: add a [[datasets.NAME]] table to {home.settings_path}")
        for name in settings.datasets:
            yield from check_dataset(name, settings, home)
    except FedmineError as error:
        yield Finding("FAILED", f"settings: {error}")
        return
    yield from _check_budgets(home)
    yield from check_membership(home)


def check_dataset(name: str, settings: SiteSettings, home: SiteHome) -> Iterator[Finding]:
    yield from _check_data(name, settings.datasets[name], home, settings.policy.floor)
    lacking = [one for one in IDENTITY_PERMISSIONS if one not in settings.policy.allowed]
    if lacking and settings.has_identities(name):
        yield Finding("warning", f"no job can match its identities until you {advice_on(lacking)}")


def check_membership(home: Home) -> Iterator[Finding]:
    try:
        membership = home.membership()
    except FedmineError as error:
        yield Finding("FAILED", f"identity: {error}")
        return
    card, roster, key = membership.identity.card, membership.roster, home.folder / KEY
    yield Finding("ok", f"identity: {card.name}, valid until {card.expires:%Y-%m-%d}")
    if key.stat().st_mode & 0o077:
        yield Finding("warning", f"others can read the key; run 'chmod 600 {key}'")
    yield Finding("ok", f"roster: {', '.join(roster.sites)}; fingerprint {roster.fingerprint}")
    for notice in roster.expiry_notices():
        yield Finding("warning", notice)
    yield _check_coordinator(membership)


def _policy_of(settings: SiteSettings) -> str:
    policy = settings.policy
    approval = policy.approve if isinstance(policy.approve, str) else "by rule"
    return (
        f"epsilon up to {policy.max_epsilon:g} a job, "
        f"floor {policy.floor}, at least {policy.min_sites} sites, approve {approval}, "
        f"allows {', '.join(sorted(policy.allowed)) or 'nothing optional'}"
    )


def _check_budgets(home: SiteHome) -> Iterator[Finding]:
    from site_node.approval.job_store import JobStore
    from site_node.approval.review import Review
    from site_node.approval.statement import statements_of

    try:
        with closing(JobStore(home)) as store:
            statements, notices = statements_of(home, store), Review(home, store).notices()
    except FedmineError as error:
        yield Finding("FAILED", f"budget: {error}")
        return
    for statement in statements:
        balance = statement.balance
        if balance.datasets:
            job, names = balance.usual_job, ", ".join(balance.datasets)
            verdict: Literal["ok", "warning"] = "ok" if balance.fits(job.cost) else "warning"
            yield Finding(verdict, f"budget of {names}: {balance.standing(job)}")
        notices += [statement.notice] if statement.notice else []
    for notice in notices:
        yield Finding("warning", notice)


def _check_data(
    name: str, sources: Sequence[Source], home: SiteHome, floor: int
) -> Iterator[Finding]:
    from federation.data.out_of_core import Partitioned
    from site_node.approval.snapshots import read_dataset
    from site_node.approval.source_files import reading_contained

    try:
        dataset = read_dataset(sources, None, home.state("snapshots"))
        with reading_contained():
            previews = list(_previews(dataset))
    except FedmineError as error:
        yield Finding("FAILED", f"data set {name}: {error}")
        return
    records = len(dataset.records)
    keys = "no keys, so no record is joined with another site's"
    if records and any(source.key_columns for source in sources):
        blank = records if dataset.keys is None else dataset.keys.null_count()
        keys = f"{blank / records:.1%} with a blank {'identity' if dataset.roles else 'key'}"
    yield Finding(
        "ok", f"data set {name}: {records:,} records, {len(dataset.items):,} items, {keys}"
    )
    if records < floor:
        yield Finding("warning", f"that is below the floor of {floor:,}, so only a stream can run")
    if not dataset.roles:
        try:
            read_dataset(sources, Job().between_organisations(), home.state("snapshots"))
        except FedmineError as error:
            yield Finding("warning", f"a private job cannot read it: {error}")
    if isinstance(dataset.records, Partitioned):
        yield Finding("", f"  read in partitions: {dataset.records.partitions:,}")
    if dataset.roles:
        yield Finding("", f"  people are matched by {', '.join(dataset.roles)}")
    for preview in previews:
        yield Finding("", preview)
    if dataset.prefix_advice:
        yield Finding("", f"  {dataset.prefix_advice}")
    for warning in dataset.warnings:
        yield Finding("warning", warning)


def _previews(dataset: "Dataset") -> Iterator[str]:
    from federation.data.dataset import BETWEEN_ROLES
    from federation.data.row_selection import first_rows

    first = first_rows(dataset.records, _PREVIEW_RECORDS)
    for record in range(len(first)):
        items = first.items[first.offsets[record] : first.offsets[record + 1]]
        shown = dataset.items["label"].gather(items[:_PREVIEW_ITEMS]).to_list()
        more = f", and {len(items) - len(shown):,} more" if len(items) > len(shown) else ""
        key = None if dataset.keys is None else dataset.keys[record]
        if key and dataset.roles:
            key = " ".join(filter(None, key.split(BETWEEN_ROLES)))
        yield f"  {key or f'record {record + 1}'}: {', '.join(shown) or 'no items'}{more}"


def _check_coordinator(membership: Membership) -> Finding:
    try:
        with Asker(membership, patience=10) as asker:
            reply = asker.greet()
    except PartyLostError as error:
        return Finding("FAILED", str(diagnose(membership, error)))
    except FedmineError as error:
        return Finding("FAILED", str(error))
    if reply.roster_fingerprint != membership.roster.fingerprint:
        return Finding(
            "FAILED",
            f"coordinator has another roster ({reply.roster_fingerprint}); "
            "get its roster.toml and run 'fedmine site join'",
        )
    connected = ", ".join(reply.connected) or "no site"
    return Finding("ok", f"coordinator: answers at {membership.address}; connected: {connected}")
