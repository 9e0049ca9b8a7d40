"""The frequent sequences as they are stored, and what follows from their counts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise, starmap

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int32s, Int64s, Words, offsets_of
from federation.counting.itemsets import find_rows
from federation.errors import LimitError
from federation.kinds.sequences.steps import Sequences, items_of

_ROWS_AT_ONCE = 2**17
"""Making lists of lists takes several times the memory that they then hold."""


def stored(levels: Sequence[Sequences], counts: Sequence[Int64s]) -> pl.DataFrame:
    """A row for each sequence, smallest first, with the columns of `Sequences`."""
    whole = Sequences.join(list(levels))
    sizes = np.repeat(np.arange(1, len(levels) + 1, dtype=np.int32), list(map(len, levels)))
    return pl.DataFrame({"size": sizes, **vars(whole), "count": np.concatenate(counts)})


@dataclass(frozen=True)
class Cut:
    """Every sequence of a level, cut in two at one place. Rows are among all sequences."""

    sizes: tuple[int, int]
    """Of the left and the right."""
    whole: Int64s
    left: Int64s
    right: Int64s
    parts: Bools
    """Whether the cut falls between two elements, as a rule's must."""


@dataclass(frozen=True)
class Tree:
    levels: list[Sequences]
    starts: Int64s
    """Where each level starts among all sequences."""
    counts: Int64s

    @staticmethod
    def of(table: pl.DataFrame) -> "Tree":
        starts = offsets_of(np.bincount(table["size"].to_numpy())[1:])
        columns = [table[name].to_numpy() for name in ("prefix", "suffix", "last")]
        levels = [Sequences(*(part[a:b] for part in columns)) for a, b in pairwise(starts)]
        return Tree(levels, starts, table["count"].to_numpy())

    @property
    def item_count(self) -> int:
        return len(self.levels[0]) if self.levels else 0

    def steps(self) -> Iterator[Int32Matrix]:
        """Each level's sequences, spelled out."""
        steps = np.zeros((1, 0), np.int32)
        for level in self.levels:
            steps = np.column_stack([steps.take(level.prefix, axis=0), level.last])
            yield steps

    def column(self, items: pl.Series, ranks: Words, rows: Int64s | None = None) -> pl.Series:
        """Each sequence, or those in these rising rows, as a list of lists of items.

        Item i is `items[ranks[i]]`, and an element lists its items by rank.
        """
        parts = []
        for size, (start, stop) in enumerate(pairwise(self.starts), 1):
            own = np.arange(start, stop) if rows is None else rows[(rows >= start) & (rows < stop)]
            for first in range(0, len(own), _ROWS_AT_ONCE):
                steps = self._steps_of(size, own[first : first + _ROWS_AT_ONCE] - start)
                parts.append(self._as_lists(items, ranks, steps))
        return pl.concat(parts or [pl.Series(dtype=pl.List(pl.List(items.dtype)))], rechunk=False)

    def _steps_of(self, size: int, rows: Int64s) -> Int32Matrix:
        steps = np.empty((len(rows), size), np.int32)
        for place in reversed(range(size)):
            level = self.levels[place]
            steps[:, place], rows = level.last[rows], level.prefix[rows].astype(np.int64)
        return steps

    def _as_lists(self, items: pl.Series, ranks: Words, steps: Int32Matrix) -> pl.Series:
        opens = steps < self.item_count
        ranked = ranks.take(items_of(steps, self.item_count).ravel())
        if opens.all():
            values = items[pl.Series(ranked.astype(np.uint32))]
            return values.reshape((*steps.shape, 1)).cast(pl.List(pl.List(items.dtype)))
        # The element's number is in the high half, so one sort orders them all.
        values = items[pl.Series(np.sort(np.cumsum(opens) << 32 | ranked).astype(np.uint32))]
        elements = _lists(values, np.diff(np.flatnonzero(opens), append=opens.size))
        return _lists(elements, opens.sum(axis=1))

    def one_shorter(
        self, limits_gaps: bool, *, lacking: bool = False
    ) -> Iterator[Iterator[tuple[Int64s, Int32s]]]:
        """For each level from pairs up, and each place: its rows, and theirs a level down without
        that item. A private result may lack the shorter sequence, and the row is then left out, or
        with `lacking` has −1.

        Where gaps are limited, an element between two others cannot go: a record may hold the
        longer sequence and not the shorter.
        """

        def without(shorter: Int32Matrix, longer: Int32Matrix) -> Iterator[tuple[Int64s, Int32s]]:
            opens, size = longer < self.item_count, longer.shape[1]
            for place in range(size):
                rest, rows = np.delete(longer, place, axis=1), np.arange(len(longer))
                if place < size - 1:
                    heads = opens[:, place]
                    rest[heads, place] = items_of(rest[heads, place], self.item_count)
                    if limits_gaps and place:
                        rows = rows[~(heads & opens[:, place + 1])]
                found = find_rows(shorter, rest[rows])
                yield (rows, found) if lacking else (rows[found >= 0], found[found >= 0])

        return starmap(without, pairwise(self.steps()))

    def uncovered(self, lows: Int64s, highs: Int64s, limits_gaps: bool) -> Bools:
        """Which sequences have a `lows` above the `highs` of all that are an item longer."""
        kept = np.ones(len(self.counts), np.bool_)
        for below, places in enumerate(self.one_shorter(limits_gaps)):
            for rows, found in places:
                shorter = self.starts[below] + found
                kept[shorter[lows[shorter] <= highs[self.starts[below + 1] + rows]]] = False
        return kept

    def cuts(self, max_consequent: int | None) -> Iterator[list[Cut]]:
        """For each level from pairs up, a cut before its last item, its last two, and so on."""
        cuts: list[Cut] = []
        for size, level in enumerate(self.levels[1:], 2):
            below, whole = self.starts[size - 2], np.arange(*self.starts[size - 1 : size + 1])
            longer = [(one.left[level.prefix], one.parts[level.prefix]) for one in cuts]
            lefts = [(below + level.prefix, level.last < self.item_count), *longer][:max_consequent]
            rights = [*(one.right[level.suffix] for one in cuts), below + level.suffix]
            cuts = [
                Cut((size - length, length), whole, left, right, parts)
                for length, ((left, parts), right) in enumerate(zip(lefts, rights, strict=False), 1)
            ]
            yield cuts

    def rules(
        self,
        min_confidence: Fraction,
        max_consequent: int | None,
        max_rows: int,
        wanted: Callable[[Cut], Bools | bool] = lambda _: True,
    ) -> tuple[Int64s, Int64s, Int64s]:
        """The rows of each rule's whole sequence, of its first elements, and of the rest."""
        found, total = [np.zeros((3, 0), np.int64)], 0
        for cut in chain.from_iterable(self.cuts(max_consequent)):
            scaled = self.counts[cut.whole] * min_confidence.denominator
            confident = scaled >= self.counts[cut.left] * min_confidence.numerator
            kept = np.flatnonzero(confident & cut.parts & wanted(cut))
            if (total := total + len(kept)) > max_rows:
                raise LimitError(
                    f"there are more than {max_rows:,} rules; raise min_confidence or max_rows"
                )
            found.append(np.stack([cut.whole[kept], cut.left[kept], cut.right[kept]]))
        whole, left, right = np.concatenate(found, axis=1)
        return whole, left, right


def _lists(values: pl.Series, lengths: Int64s) -> pl.Series:
    """The values, cut into lists of these lengths, none of which is 0."""
    owners = pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)).set_sorted()
    table = pl.DataFrame({"owner": owners, "values": values})
    return table.group_by("owner", maintain_order=True).agg("values")["values"]
