"""Which lines make up a record, by `key` or `identity`, and `id`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32s, Int64s
from federation.data.dataset import row_numbers
from federation.errors import FedmineError
from site_node.reading.source import Source
from site_node.reading.values.as_text import texts_of
from site_node.reading.values.normalise import (
    NO_KEY,
    changed_where,
    check_unrounded,
    comparable,
    distinct,
    first_places,
)

# A key's parts are joined by one control character, which another escapes inside a part.
_JOINT, _ESCAPE = "\x1f", "\x1b"
ID_MARK = _ESCAPE + "i"


@dataclass(frozen=True)
class KeyPart:
    """Line i is spelled `spellings[numbers[i]]`, and compared as `texts[numbers[i]]`."""

    numbers: Int32s
    texts: pl.Series
    spellings: pl.Series


@dataclass(frozen=True)
class Grouping:
    """Line i belongs to record `records[i]`, or to none if that is -1.

    `compared_ids` are the normalised ids of the records that follow those with keys. `runs` has
    the parts of what users call the records, as spelled: by `key`, by `id` or by `row`, in turn.
    Both are of all the records, if only some are `kept`.
    """

    records: Int32s
    count: int
    keys: pl.Series | None = None
    runs: tuple[tuple[str, list[pl.Series]], ...] = ()
    compared_ids: pl.Series | None = None
    kept: Bools | None = None

    @classmethod
    def by_line(cls, lines: int) -> "Grouping":
        return cls(np.arange(lines, dtype=np.int32), lines)

    @classmethod
    def by_key(cls, keys: pl.Series) -> "Grouping":
        """Lines with equal normalised keys are one record, and each without a key is its own."""
        keyed = cls.by_parts(keys)
        loose = np.flatnonzero(keyed.records < 0).astype(np.int32)
        return keyed.with_own_records(loose, loose)

    @classmethod
    def by_parts(cls, keys: pl.Series, parts: Sequence[KeyPart] = ()) -> "Grouping":
        """`keys` has each line's, made of `parts` that may be blank."""
        numbers, keys = distinct(keys)
        if keys.has_nulls():
            present = keys.is_not_null().to_numpy()
            numbers = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)[numbers]
            keys = keys.drop_nulls()
        lines = first_places(numbers, len(keys))
        spellings = [part.spellings.fill_null("")[part.numbers[lines]] for part in parts]
        named = keys.alias("key") if len(keys) else None
        return cls(numbers, len(keys), named, (("key", spellings),))

    @classmethod
    def by_columns(cls, key: Sequence[pl.Series], source: Source) -> "Grouping":
        """Lines without a key are in no record."""
        parts = [key_part(column, source) for column in key]
        if len(parts) > 1:
            texts = pl.concat_str([one.texts[one.numbers] for one in parts], separator=_JOINT)
            return cls.by_parts(pl.select(texts).to_series(), parts)
        # A single column is grouped by its distinct spellings, and its lines follow.
        numbers, spellings, own = parts[0].numbers, parts[0].spellings, cls.by_parts(parts[0].texts)
        if own.count < len(spellings):
            numbers = own.records.take(numbers)
            spellings = spellings[first_places(own.records, own.count)]
        return replace(own, records=numbers, runs=(("key", [spellings]),))

    def with_ids(self, id: Sequence[pl.Series], source: Source) -> "Grouping":
        """Group the lines that are in no record by these columns."""
        if not id:
            return self
        loose = np.flatnonzero(self.records < 0) if self.count else slice(None)
        own = self.by_columns([part[loose] for part in id], source)
        whole = self._with_records(loose, own.records, "id", own.runs[0][1])
        return replace(whole, compared_ids=own.keys)

    def with_own_records(self, lines: Int32s, rows: Int32s) -> "Grouping":
        """Make a record of each of these lines, which stand in these rows of the source."""
        numbers = np.arange(len(lines), dtype=np.int32)
        return self._with_records(lines, numbers, "row", [pl.Series(rows + 1)])

    def only(self, lines: Bools | None) -> "Grouping":
        """Without the other lines, and without the records that then have none."""
        if lines is None:
            return self
        lines = lines & (self.records >= 0)
        kept = np.bincount(self.records[lines], minlength=self.count) > 0
        numbers = np.append(np.cumsum(kept) - 1, -1).astype(np.int32)
        keys = None if self.keys is None or not kept[: self.keyed].any() else self.keys.filter(kept)
        records = np.where(lines, numbers[self.records], np.int32(-1))
        return replace(self, records=records, count=int(kept.sum()), keys=keys, kept=kept)

    def ids(self) -> pl.Series:
        """Each record's distinct text. Among keys, an id reads `id 7` and a row `row 7`."""
        texts = [
            f"{kind} " * bool(at) + pl.select(pl.concat_str(parts, separator="/")).to_series()
            for at, (kind, parts) in enumerate(self.runs)
        ]
        count = self.count if self.kept is None else len(self.kept)
        ids = made_distinct(pl.concat(texts, rechunk=True)) if texts else row_numbers(count)
        return ids if self.kept is None else ids.filter(self.kept)

    def identities(self, source_number: int) -> pl.Series:
        """A text by which each record's lines find each other across the partitions of a site.

        It is the key, or else the id after a mark that starts no key, or else null.
        """
        texts = pl.Series("key", dtype=pl.String) if self.keys is None else self.keys.drop_nulls()
        if self.compared_ids is not None:
            texts = pl.concat([texts, f"{ID_MARK}{source_number}:" + self.compared_ids])
        return texts.extend_constant(None, self.count - len(texts))

    @property
    def keyed(self) -> int:
        """How many records have a key. They come first."""
        return 0 if self.keys is None else self.keys.count()

    def _with_records(
        self, lines: Int32s | Int64s | slice, numbers: Int32s, kind: str, ids: list[pl.Series]
    ) -> "Grouping":
        """Add a record without a key for each id; `numbers` places each of the lines."""
        records, count, start = self.records.copy(), len(ids[0]), self.count
        records[lines] = np.where(numbers < 0, -1, numbers + start) if start else numbers
        keys = None if self.keys is None else self.keys.extend_constant(None, count).rechunk()
        runs = (*self.runs, (kind, ids))
        return Grouping(records, start + count, keys, runs, self.compared_ids)


def made_distinct(ids: pl.Series) -> pl.Series:
    while ids.n_unique() < len(ids):
        rank = ids.to_frame("id").select(pl.int_range(1, pl.len() + 1).over("id")).to_series()
        ids = ids.zip_with(rank == 1, ids + "#" + rank.cast(pl.String))
    return ids


def key_part(values: pl.Series, source: Source) -> KeyPart:
    numbers, spellings = texts_of(values, source)
    if values.dtype.is_integer():  # a whole number has only one spelling
        return KeyPart(numbers, spellings, spellings)
    check_unrounded(spellings, values)
    if source.verbatim:
        texts = comparable(spellings, source)
    else:
        short = (spellings.str.len_bytes() <= 4).arg_true()
        spellings.scatter(short.filter(spellings.gather(short).str.contains(NO_KEY)), None)
        texts = _plain_digits(comparable(spellings, source), values, source)
    if texts.str.contains(f"[{_JOINT}{_ESCAPE}]").any():
        texts = texts.str.replace_many([_ESCAPE, _JOINT], [_ESCAPE + "e", _ESCAPE + "j"])
    return KeyPart(numbers, texts, spellings)


def _plain_digits(texts: pl.Series, values: pl.Series, source: Source) -> pl.Series:
    """123.00 is 123, and so is 00123 unless `keep_zeros`. 1.000 may be a thousand."""
    padded = texts.str.contains("^0|[.,]0+$")
    if not padded.any():
        return texts
    point = r"\.0+" if values.dtype == pl.Decimal else r"[.,](?:0{1,2}|0{4,})"
    kept = changed_where(texts, padded, lambda some: some.str.replace(f"^(-?[0-9]+){point}$", "$1"))
    if source.keep_zeros:
        return kept
    plain = changed_where(kept, padded, lambda some: some.str.replace(r"^0*([0-9]+)(\.0+)?$", "$1"))
    if source.keep_zeros is None and plain.n_unique() < kept.n_unique():
        forms = pl.DataFrame({"plain": plain, "kept": kept}).unique(maintain_order=True)
        pair = forms.filter(plain=pl.col("plain").filter(pl.col("plain").is_duplicated()).first())
        raise zeros_in_doubt(values.name, *pair["kept"].head(2))
    return plain


def zeros_in_doubt(column: str, *keys: str) -> FedmineError:
    return FedmineError(
        f"{column or 'the key'} holds both {' and '.join(keys)}; set keep_zeros to true if zeros "
        "tell records apart, or to false if they do not"
    )
