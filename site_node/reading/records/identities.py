"""People who are known by name, birth date and the like, within a source and between sources."""

from collections.abc import Sequence

import polars as pl

from federation.data.dataset import BETWEEN_ROLES, ROLES, Dataset
from federation.errors import FedmineError
from site_node.reading.records.line_groups import Grouping, KeyPart, key_part
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import texts_of
from site_node.reading.values.normalise import NO_KEY, blanked, check_unrounded
from site_node.reading.values.person_fields import are_impossible, person_field
from site_node.reading.values.stand_ins import ask_about, check_no_stand_in
from site_node.reading.warnings import LineCount

_MOST_SOURCES = 64
"""A person's sources are the bits of a word."""
_NOBODY = BETWEEN_ROLES * (len(ROLES) - 1)
_NO_DATE = "that hold no possible date; if they do, set born_format"


def identity_grouping(table: Table, source: Source) -> tuple[Grouping, tuple[str, ...]]:
    """Lines with equal fields are one record, and those with no field in none. Also warnings."""
    parts = {role: _part(role, table.named(name), source) for role, name in source.identity.items()}
    texts = {role: part.texts.fill_null("").gather(part.numbers) for role, part in parts.items()}
    joined = pl.concat_str([texts.get(role, pl.lit("")) for role in ROLES], separator=BETWEEN_ROLES)
    keys = pl.select(joined).to_series().replace(_NOBODY, None)
    _check_no_stand_ins(parts, keys, source)
    born = parts.get("born")
    odd = int(are_impossible(born.texts).gather(born.numbers).sum()) if born else 0
    warnings = (LineCount.of("compared as text the birth dates of", odd, _NO_DATE),) if odd else ()
    return Grouping.by_parts(keys, list(parts.values())), warnings


def _check_no_stand_ins(parts: dict[str, KeyPart], keys: pl.Series, source: Source) -> None:
    """Also a word that is both names of several people, or all that is known of someone."""
    firsts = keys.arg_unique().to_numpy()
    fields = {}
    for role, part in parts.items():
        spellings = part.spellings.zip_with(part.texts.is_not_null(), part.texts)
        fields[role] = spellings.gather(part.numbers[firsts])
        check_no_stand_in(fields[role], pl.Series(firsts), source.identity[role], source)
    if {"given", "family"} <= fields.keys():
        twice = fields["given"] == fields["family"]
        names = fields["given"].filter(twice)
        is_bare = ~keys[firsts].filter(twice).str.contains(r"\d")
        for name in names.filter(names.is_duplicated() | is_bare).head(1):
            ask_about(name, source.identity["given"], source)


def _part(role: str, values: pl.Series, source: Source) -> KeyPart:
    if role == "number":
        return key_part(values, source)
    numbers, texts = texts_of(values, source)
    spellings = blanked(texts, texts.str.contains(NO_KEY) & (texts != "Na"))  # Na is a name
    if role == "phone":
        check_unrounded(spellings, values)
    return KeyPart(numbers, person_field(role, spellings, values.name, source), spellings)


def linked(datasets: Sequence[Dataset], names: Sequence[str]) -> tuple[Grouping, int]:
    """The sources' records as persons, each source standing for a site. Also the ambiguous."""
    from federation.linkage.match_keys import common_keys
    from federation.secure.identities import persons_among  # SciPy and AES are slow to import

    keyed = {name: one for name, one in zip(names, datasets, strict=True) if one.has_keys}
    if len(keyed) > _MOST_SOURCES:
        raise FedmineError(
            f"at most {_MOST_SOURCES} sources can be linked by identity; put some into one file"
        )
    match_keys = common_keys(one.roles for one in keyed.values())
    for name in (name for name, one in keyed.items() if not one.roles):
        raise FedmineError(
            f"{name} has a key and another source an identity; give that column as the role "
            "number of an identity, which another source must have too"
        )
    for name, one in keyed.items():
        if not any(key.is_given_by(one.roles) for key in match_keys):
            raise FedmineError(
                f"{name} has too few roles of identity in common with any other source; it takes "
                "number, or two of given, family and born"
            )
    own = [one.keys_or_nulls().drop_nulls() for one in keyed.values()]
    persons, ambiguous = persons_among(own, match_keys)
    keys = pl.concat(map(Dataset.keys_or_nulls, datasets), rechunk=True)
    numbers = pl.Series(dtype=pl.Int32).clear(len(keys))
    numbers.scatter(keys.is_not_null().arg_true(), persons)
    grouping = Grouping.by_key(numbers)
    whole = _first_fields(keys.drop_nulls(), pl.Series(persons))
    filled = whole.extend_constant(None, grouping.count - len(whole)) if len(whole) else None
    return Grouping(grouping.records, grouping.count, filled), ambiguous


def _first_fields(keys: pl.Series, persons: pl.Series) -> pl.Series:
    """Each person's key, in order of appearance: every field from the first record that has it."""
    split = keys.str.split_exact(BETWEEN_ROLES, len(ROLES) - 1).struct.rename_fields(ROLES)
    fields = split.struct.unnest().select(pl.all().replace("", None), person=persons)
    first = fields.group_by("person", maintain_order=True).agg(pl.all().drop_nulls().first())
    joined = pl.concat_str(pl.col(ROLES).fill_null(""), separator=BETWEEN_ROLES)
    return first.select(key=joined).to_series()
