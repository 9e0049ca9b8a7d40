"""Numbers with a decimal comma, or with separators between thousands."""

import polars as pl

from federation.errors import FedmineError
from site_node.reading.values.as_text import as_text
from site_node.reading.values.normalise import changed_where


def _numeral(mark: str, separator: str) -> str:
    grouped = "|".join(
        rf"(?:[{gap}][0-9]{{3}})+" for gap in (separator, "'\u2019", " \u00a0\u202f")
    )
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if separator == "," else ""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouped}){lakhs})"
    return rf"^[-+]?(?:{whole}(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_MARKED = (
    "^[-+]?[0-9]*[.,'\u2019 \u00a0\u202f][0-9][0-9.,'\u2019 \u00a0\u202f]*(?:[eE][-+]?[0-9]+)?$"
)


def plain_numerals(
    texts: pl.Series, name: str, decimal: str | None, separator: str | None, strict: bool
) -> pl.Series:
    """One column's distinct texts, with its numbers written as 1234.5.

    The column shows its decimal mark, unless all its numbers look like 1,234 or 1.234.
    """
    numerals = texts.filter(texts.str.contains(_MARKED))
    misfits = {
        mark: numerals.filter(~numerals.str.contains(form)) for mark, form in _NUMERALS.items()
    }
    fitting = [mark for mark in misfits if not len(misfits[mark])]
    if decimal is None and not fitting and strict:
        point, comma = misfits["."][0], misfits[","][0]
        found = f"both {comma!r} and {point!r}; write all with one decimal mark"
        found = f"{point!r}, which is no number; add it to missing" if point == comma else found
        raise FedmineError(f"{name!r} holds {found}")
    if not len(numerals) or not (decimal or fitting):
        return texts
    mark = decimal or (fitting[0] if len(fitting) == 1 else None)
    strict = strict or numerals.str.contains(".", literal=True).any()
    plain, doubtful = each_numeral(texts, mark, separator, strict)
    for text in texts.filter(doubtful).head(1):
        raise FedmineError(in_doubt(name, text))
    return plain


def each_numeral(
    texts: pl.Series, decimal: str | None, separator: str | None, strict: bool
) -> tuple[pl.Series, pl.Series]:
    """Each text as a number by itself, and which are in doubt, and so left alone.

    With commas between cells, or no file at all, 1.234 has a decimal point. With commas between
    cells 1,234 has thousands, unless `strict` asks for more evidence.
    """
    marked = texts.str.contains(_MARKED).fill_null(False)
    point, comma = (
        marked & (decimal in (None, mark) and texts.str.contains(form).fill_null(False))
        for mark, form in _NUMERALS.items()
    )
    unsure = "," * (strict or separator != ",") + "." * (separator not in (None, ","))
    doubtful = point & comma & (texts.str.contains(f"[{unsure}]") if unsure else False)
    return _rewritten(_rewritten(texts, point & ~doubtful, "."), comma & ~point, ","), doubtful


def in_doubt(name: str, text: str) -> str:
    return (
        f"{name!r} holds {text!r}, whose mark may be for decimals or thousands; "
        "set decimal to point or comma"
    )


def _rewritten(texts: pl.Series, wanted: pl.Series, mark: str) -> pl.Series:
    gap = rf"[^-+0-9eE{mark}]"
    return changed_where(texts, wanted, lambda t: t.str.replace_all(gap, "").str.replace(",", "."))


def telling_numerals(texts: pl.Series) -> pl.Series:
    """A few of the texts, from which `plain_numerals` concludes what it would from all."""
    numerals = texts.filter(texts.str.contains(_MARKED))
    signs = [*_NUMERALS.values(), ",", r"\.", "[^-+0-9eE.,]"]
    shown = [numerals.str.contains(sign).alias(str(at)) for at, sign in enumerate(signs)]
    return numerals.filter(pl.DataFrame(shown).to_struct().is_first_distinct())


def check_read_alike(parts: list[pl.Series], name: str) -> None:
    """Refuse a column of which some part, by itself, showed another decimal mark than all do."""
    apart = pl.concat([plain_numerals(part, name, None, None, False) for part in parts])
    texts = pl.concat(parts)
    for text in texts.filter(apart != plain_numerals(texts, name, None, None, False)):
        raise FedmineError(
            f"{name!r} holds {text!r}, whose mark reads otherwise beside the column's other "
            "values; set decimal to point or comma"
        )


def without_exponents(texts: pl.Series) -> pl.Series:
    """A spreadsheet's 1.8E+01 is 18. From E+11 on it has rounded, so those stay as they are."""
    scientific = texts.str.contains(r"^-?[0-9](?:\.[0-9]+)?[eE](?:[-+]0[0-9]|\+10)$")
    return changed_where(texts, scientific, lambda some: as_text(some.cast(pl.Float64)))
