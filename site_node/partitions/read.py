"""Deciding whether a site's data is read in partitions."""

from collections.abc import Sequence
from pathlib import Path

from federation.data.dataset import Dataset
from federation.data.out_of_core import needs_whole
from federation.errors import FedmineError
from federation.job.spec import Job
from federation.node.files import StorageError
from site_node.partitions.build import build_partitions
from site_node.partitions.store import PartitionStore, Resources
from site_node.reading.budget import budget_of
from site_node.reading.formats.parquet import Parquet, is_parquet
from site_node.reading.read import blamed
from site_node.reading.source import LOCAL_ENGINE, Source


def read_partitions(
    sources: Sequence[Source],
    job: Job | None,
    folder: Path | None = None,
    *,
    keep_keys: bool = True,
    keep_links: bool = False,
) -> Dataset | None:
    """What `read_site` would give, in partitions; None if the data is for `read_site` itself.

    Partitions go into `folder`, or else with the system's temporary files. They have no keys
    unless `keep_keys`, and never any links: `keep_links` rules them out.
    """
    parquet = {}
    for number, source in enumerate(sources):
        if source.path is not None and source.query is None and is_parquet(source.path):
            with blamed(source):
                parquet[number] = Parquet(source.path)
    if not parquet:
        return None
    resources, need = Resources(budget_of(sources[at] for at in parquet), _engine_of(sources)), 0
    for number, files in parquet.items():
        with blamed(sources[number]):
            need += files.need(resources.budget // len(parquet))
    obstacle = _whole_data_feature(job, keep_links and any(source.links for source in sources))
    if any(source.identity for source in sources):
        obstacle = "matching by identity"
    if need <= resources.budget and (obstacle or resources.engine == LOCAL_ENGINE):
        return None
    if obstacle:
        raise needs_whole(obstacle)
    try:
        store = PartitionStore.create(folder, resources)
        try:
            return build_partitions(store, sources, parquet, job, keep_keys)
        except BaseException:
            store.remove()
            raise
    except StorageError as error:
        if folder is not None:
            raise
        raise FedmineError(f"partitions go where TMPDIR points, and {error}") from None


def _engine_of(sources: Sequence[Source]) -> str:
    engines = {source.engine for source in sources} - {LOCAL_ENGINE}
    if len(engines) > 1:
        raise FedmineError("a site's sources name different engines; give them one")
    return engines.pop() if engines else LOCAL_ENGINE


def _whole_data_feature(job: Job | None, links: bool) -> str | None:
    """What keeps a job from running on partitions."""
    job = job or Job()
    features = {
        f"mining {job.kind}": job.traits.needs_whole_data,
        "record_links": job.record_links or links,
        "reading numbers": job.numeric_columns,
        "a taxonomy": job.taxonomy,
        "cohort": job.cohort,
        "groups": job.groups,
        "precedence": job.precedence,
    }
    return next((name for name, used in features.items() if used), None)
