"""What a taxonomy and the supports of levels and groups make of a job's counts."""

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int64s
from federation.job.options.supports import least_count
from federation.job.outcome import Outcome
from federation.kinds.hierarchy.categories import categories_of
from federation.kinds.hierarchy.generalisations import reaching_own_support
from federation.names import column_name
from fedmine.analysis.intervals import with_count_interval
from fedmine.analysis.item_lists import Labels, numbers_of
from fedmine.tables.find_items import named
from fedmine.tables.registry import ResultTable


def ancestry_of(outcome: Outcome) -> Int32Matrix:
    """Each frequent item with each of its frequent ancestors."""
    if outcome.job.taxonomy is None:
        return np.zeros((0, 2), np.int32)
    return categories_of(outcome.job.taxonomy).ancestry(outcome.items["name"])


def listed_itemsets(outcome: Outcome) -> Bools | None:
    """Which of the counted itemsets have `min_size` and their own support; None if all must."""
    job, levels = outcome.job, outcome.itemsets.levels
    if job.lists_all:
        return None
    listed = np.arange(len(outcome.itemsets)) >= sum(map(len, levels[: job.min_size - 1]))
    if job.own_supports:
        listed &= reaching_own_support(outcome.itemsets, least_counts(outcome))
    return listed


def listed_by_size(outcome: Outcome) -> list[Bools]:
    """`listed_itemsets`, with a mask for each level."""
    listed, lengths = listed_itemsets(outcome), [*map(len, outcome.itemsets.levels)]
    whole = np.ones(sum(lengths), np.bool_) if listed is None else listed
    return np.split(whole, np.cumsum(lengths, dtype=np.int64))[:-1]


def least_counts(outcome: Outcome) -> Int64s:
    """Each item's minimum count: its groups' lowest, or else its level's, or else the job's."""
    job, records = outcome.job, outcome.records
    beyond = records + 1
    least = np.full(
        len(outcome.items), min(max(outcome.min_count, job.usual_threshold(records)), beyond)
    )
    if job.taxonomy is not None and job.level_support:
        levels = categories_of(job.taxonomy).levels(outcome.items["name"]).fill_null(-1).to_numpy()
        names = list(map(column_name, job.taxonomy.levels))
        for name, support in job.level_support.items():
            at_level = levels == names.index(column_name(name))
            least[at_level] = min(least_count(support, records), beyond)
    groups = [
        (min(least_count(job.group_support[pattern], records), beyond), members)
        for pattern, members in _groups(outcome).items()
    ]
    for count, members in sorted(groups, key=lambda group: -group[0]):
        least[members] = count
    return least


def without_related(table: pl.DataFrame, outcome: Outcome) -> pl.DataFrame:
    """Drops the rows whose `left` holds an ancestor of an item in `right`, or the reverse."""
    if not len(ancestry := ancestry_of(outcome)):
        return table
    sides = pl.DataFrame(
        [numbers_of(side, outcome.items["label"]) for side in table["left", "right"]]
    )
    pairs = sides.with_row_index().explode("left").explode("right")
    related = pl.DataFrame(
        np.vstack([ancestry, ancestry[:, ::-1]]), ["left", "right"], orient="row"
    )
    rows = pairs.join(related, on=["left", "right"], how="semi")["index"]
    return table.filter(~np.isin(np.arange(len(table)), rows.to_numpy()))


def build_hierarchy(outcome: Outcome) -> pl.DataFrame:
    """A row for each counted item that the taxonomy has: broadest level first, then commonest."""
    taxonomy, items = outcome.job.taxonomy, outcome.items
    assert taxonomy is not None
    categories, labels = categories_of(taxonomy), Labels(items["label"])
    levels, counts = categories.levels(items["name"]), outcome.itemsets.of_size(1).counts
    below, above = categories.ancestry(items["name"]).T
    under = labels.by_number.gather(above)
    ancestors = (
        pl.DataFrame({"index": below, "under": under, "at": levels.gather(above)})
        .sort("at", "under")
        .group_by("index")
        .agg("under")
    )
    table = pl.DataFrame(
        {
            "index": np.arange(len(items), dtype=np.int32),
            "items": labels.lists([outcome.itemsets.of_size(1).members]),
            "level": pl.Series(taxonomy.levels).gather(levels),
            "count": counts,
            "support": counts / max(outcome.records, 1),
            "min_count": least_counts(outcome),
            "at": levels,
        }
    )
    table = (
        table.drop_nulls("at")
        .join(ancestors, on="index", how="left")
        .sort("at", "index", descending=True)
        .with_columns(pl.col("under").fill_null(pl.col("items").list.head(0)))
        .select("items", "level", "under", "count", "support", "min_count")
    )
    return with_count_interval(table, outcome)


def support_notes(outcome: Outcome) -> list[str]:
    if not outcome.job.own_supports:
        return []
    unused = [pattern for pattern, members in _groups(outcome).items() if not members.any()]
    return [
        "An itemset or rule is listed if it reaches the lowest support among its items. All else "
        f"uses the lowest of the job, {outcome.min_count:,} records.",
        *(
            f"No counted item fits {text!r} in group_support; check its spelling."
            for text in unused
        ),
    ]


def _groups(outcome: Outcome) -> dict[str, Bools]:
    """The items that fit each pattern, or lie under a category that does."""
    job, items = outcome.job, outcome.items
    groups = {pattern: named(items, [pattern]) for pattern in job.group_support}
    if job.taxonomy is not None and groups:
        above = categories_of(job.taxonomy).above(items["name"])
        for pattern, members in groups.items():
            members[above["item"].to_numpy()[named(above, [pattern])]] = True
    return groups


def _notes(outcome: Outcome) -> list[str]:
    assert outcome.job.taxonomy is not None
    levels = categories_of(outcome.job.taxonomy).levels(outcome.items["name"])
    if not (outside := levels.null_count()):
        return []
    example = outcome.items["label"].filter(levels.is_null())[-1]
    if outside == len(levels):
        return [f"The taxonomy has none of the frequent items; name them as in {example!r}."]
    return [f"The taxonomy lacks {outside:,} of the frequent items, such as {example!r}."]


TABLES = (
    ResultTable(
        name="hierarchy",
        title="Hierarchy",
        order=32,
        build=build_hierarchy,
        applies=lambda outcome: outcome.job.taxonomy is not None,
        needs="a taxonomy",
        heading="Commonest categories",
        columns=("items", "level", "count", "support"),
        notes=_notes,
    ),
)
