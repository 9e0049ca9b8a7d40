"""The second step of a private job: name the items, count them roughly, and cap the records."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s
from federation.counting.levelwise import check_itemset_limit
from federation.data.records import Records
from federation.data.row_selection import count_items
from federation.job.spec import Job
from federation.names import column_name
from federation.privacy import norms
from federation.privacy.caps import count_lengths, cut, name_units
from federation.privacy.leaders import Leaders
from federation.privacy.lengths import TOPS, Lengths, buckets_up_to
from federation.privacy.levels import NoisyLevels
from federation.privacy.noise import discrete_gaussian
from federation.privacy.norms import NAME_UNITS, deviations_for
from federation.privacy.release import Release
from federation.privacy.uncertainty import DOUBT, SizeNoise
from federation.steps.join_records import Joined
from federation.steps.vocabulary import (
    Vocabulary,
    follow,
    is_chosen,
    listed_items,
    one_row_per_name,
    places_in,
    scatter,
)
from federation.tally.disclosures import Disclosure
from federation.tally.interface import Part, SharedRecords

_ROUGH_SHARE = 0.995
"""Of all items in fragments, that the first cap keeps."""


@dataclass(frozen=True)
class Likely:
    """The items that may be frequent, by rough counts, in name order."""

    items: pl.DataFrame
    counts: Int64s
    deviation: float
    named: int
    """How many items were counted."""
    numbers: Int32s
    """The number of each of this party's items, or −1."""
    unshared: Records
    shared: SharedRecords | None
    bounds: Int64s
    """No site has an item in more rows of the joint table, but for δ."""


def find_likely(
    names: pl.Series, joined: Joined, job: Job, release: Release, threshold: int
) -> Likely:
    tally, own = release.party.tally, (joined.unshared, joined.pieces)
    chosen = is_chosen(names, job)
    step = release.norms.fragment_lengths()
    histogram = Part(np.add(*(count_lengths(records, chosen) for records in own)))
    noisy = release.open(step, histogram, 2**40)
    lengths = Lengths.from_noisy(noisy, release.deviation(step))
    if job.items:
        items = listed_items(job)
        items = items.filter(is_chosen(items["name"], job))
    else:
        offered = _offer(own, chosen, lengths, release, threshold)
        items = tally.union(Disclosure.OFFERED_NAMES, names.filter(offered).to_frame("name"))
        items = items.sort("name").with_columns(label="name")
    numbers = places_in(items["name"], names)

    cap, size = lengths.cap_keeping(_ROUGH_SHARE), len(items)
    unshared, pieces = (cut(records, numbers >= 0, cap) for records in own)
    part, shared = Part(scatter(count_items(unshared), numbers, size)), None
    if joined.rows.size and size:
        fragments = joined.fragments(numbers, joined.announced.holders(items["name"]))
        # The ring holds ±4N. Noise that wraps it is so wide that no count would pass anyway.
        shared = tally.share(replace(fragments, records=pieces), 8 * joined.total, 1)
        assert shared is not None
        shared = shared if joined.cohort is None else shared.within(joined.cohort)
        part = Part(part.own, shared.count_items(), len(shared))
    step, counts = release.norms.rough_counts(cap, size), np.zeros(0, np.int64)
    if size:
        overlong = int(histogram.own[lengths.longest < TOPS].sum())
        counts = _open_rough(part, overlong, cap, release, 2 * joined.total)
    deviation = release.deviation(step)
    threshold = max(threshold, Leaders(job.top_k, job.min_size).bar(1, counts) - round(deviation))
    kept = np.flatnonzero(counts >= max(threshold - 2 * deviation, deviation))
    bounds = counts[kept]
    if shared is not None:
        bounds = bounds + _margin(deviation, step.cost.delta / size)
        shared = shared.ranked(kept, bounds) if len(kept) else None
    numbers = follow(numbers, kept, size)
    return Likely(items[kept], counts[kept], deviation, size, numbers, unshared, shared, bounds)


def plan_levels(
    likely: Likely,
    histogram: Int64s,
    job: Job,
    release: Release,
    threshold: int,
    records: int,
) -> NoisyLevels:
    """Settles the cap. `histogram` has the lengths of this party's unshared records."""
    part, step = Part(histogram), release.norms.record_lengths()
    if likely.shared is not None:
        shares = likely.shared.count_lengths(buckets_up_to(len(likely.items)))
        part = Part(histogram, np.pad(shares, (0, len(TOPS) - len(shares))))
    noisy = release.open(step, part, 2 * records)
    lengths = Lengths.from_noisy(noisy, release.deviation(step), wary=True)
    release.uncertainty.overlong += lengths.strays
    rising, leaders = np.sort(likely.counts), Leaders(job.top_k, job.min_size)
    usual = max(threshold, leaders.guess(rising, records))
    partners = len(rising) - rising.searchsorted(usual * records / rising)
    reserve = norms.WEIGHTS * (job.mind_map and job.traits.finds_itemsets and job.max_size != 1)
    reserve += norms.GROUPS * bool(job.groups) + norms.STRATA * bool(job.strata)
    levels = NoisyLevels(
        release,
        lengths,
        threshold,
        records,
        job.max_size,
        reserve,
        int(partners.sum()) // 2,
        release.uncertainty.sizes,
        leaders,
    )
    levels.choose_cap(usual)
    return levels


def settle_items(likely: Likely, capped: Records, levels: NoisyLevels, job: Job) -> Vocabulary:
    """Counts the items again, in the capped records, which takes far less noise."""
    size, shared, release = len(likely.items), likely.shared, levels.release
    if not size:
        release.uncertainty.sizes[1] = SizeNoise(
            likely.deviation, levels.threshold, 1.0, likely.named
        )
        return Vocabulary(described(likely.items, job), likely.counts, likely.numbers, None)
    part = Part(scatter(count_items(capped), likely.numbers, size))
    if shared is not None:
        shared = shared.capped(levels.cap)
        part = Part(part.own, shared.count_items(), len(shared))
    levels.begin(1, size, None)
    second, fine = levels.estimates(part), release.uncertainty.sizes[1]

    # The rough counts have more noise, but next to no cut.
    def share_of_rough(counts: Int64s | int) -> np.ndarray:
        doubt = DOUBT * (1 - fine.kept) + fine.unseen
        variance = fine.deviation**2 + (doubt * np.asarray(counts)) ** 2
        return np.asarray(variance / (variance + likely.deviation**2)).round(3)

    counts = np.rint(second + share_of_rough(second) * (likely.counts - second)).astype(np.int64)
    rough = float(share_of_rough(levels.threshold))
    deviation = math.hypot(rough * likely.deviation, (1 - rough) * fine.deviation)
    least = max(levels.threshold, math.ceil(deviation * deviations_for(1 / (likely.named + 5))))
    release.uncertainty.sizes[1] = SizeNoise(deviation, least, fine.kept, likely.named, fine.unseen)

    order = levels.leading(1, counts, least, deviation)
    order = (
        order[np.argsort(counts[order], kind="stable")] if least <= levels.records else order[:0]
    )
    release.party.observer.progress(
        f"size 1: {len(order):,} items in about {least:,} or more records"
    )
    check_itemset_limit(
        len(order), job.max_itemsets, 1, "itemsets" if job.traits.finds_itemsets else "items"
    )
    shared = (
        None if shared is None or not len(order) else shared.ranked(order, likely.bounds[order])
    )
    counts, numbers = counts[order].clip(max=levels.records), follow(likely.numbers, order, size)
    return Vocabulary(described(likely.items[order], job), counts, numbers, shared)


def described(items: pl.DataFrame, job: Job) -> pl.DataFrame:
    """With the column that each name shows. No site's spelling or column is opened."""
    column = pl.col("name").str.extract("^([^=]+)=")
    levels = [] if job.taxonomy is None else list(map(column_name, job.taxonomy.levels[1:]))
    return one_row_per_name(items.with_columns(column=pl.when(~column.is_in(levels)).then(column)))


def _open_rough(items: Part, overlong: int, cap: int, release: Release, bound: int) -> Int64s:
    """Also counts the fragments that the histogram hid: one sum has far less noise than many."""
    step = release.norms.rough_counts(cap, len(items))
    weight = release.norms.overlong_weight(cap, len(items))
    shares = None if items.shares is None else np.pad(items.shares, (0, 1))
    part = replace(items, own=np.append(items.own, weight * overlong), shares=shares)
    noisy = release.open(step, part, bound * weight)
    if noisy[-1] >= release.deviation(step):
        release.uncertainty.overlong = int(noisy[-1]) // weight
    return noisy[:-1]


def _offer(
    own: tuple[Records, Records],
    chosen: Bools,
    lengths: Lengths,
    release: Release,
    threshold: int,
) -> Bools:
    """Weighted Gaussian set union (Gopi et al., 2020), at each site alone, with all the noise."""
    longest, sites = min(4 * lengths.longest, norms.LONGEST), len(release.party.sites) or 1
    trial = release.norms.names(1)
    # A name that only one record brings must stay here, though it may bring this many.
    safe = deviations_for(trial.cost.delta / (release.norms.fragments * longest))
    usual = NAME_UNITS * lengths.name_weight * threshold / sites
    share = float(np.clip(trial.variance * ((safe + 1) / usual) ** 2, *norms.NAMES))
    step = release.norms.names(share)
    release.begin(step)
    deviation = math.sqrt(step.variance)
    least = max(NAME_UNITS + 1 + safe * (deviation + 1), usual / 2 - 2 * deviation)
    release.uncertainty.name_threshold = round(least / NAME_UNITS / lengths.name_weight)

    units = np.add(*(name_units(records, chosen, longest) for records in own))
    held, offered = np.flatnonzero(units), np.zeros(len(chosen), np.bool_)
    offered[held] = units[held] + discrete_gaussian(step.variance, len(held)) >= least
    return offered


def _margin(deviation: float, chance: float) -> int:
    """A sum of discrete Gaussians has tails below exp(−x² / 2σ²). Each may be a little wider."""
    return math.ceil(1.02 * deviation * math.sqrt(-2 * math.log(chance)))
