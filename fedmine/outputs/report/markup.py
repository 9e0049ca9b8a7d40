"""HTML. Any string that is not `Html` is text, and is escaped on its way in."""

from collections.abc import Mapping
from html import escape

from federation.text import printable
from fedmine.outputs.highlights import Highlight, cell


class Html(str):
    """Markup that is safe as it stands. String operations give plain text again."""


def joined(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else _escaped(part) for part in parts))


def element(tag: str, *children: str, **attributes: str) -> Html:
    """`element("p", text, class_="note")`. In an attribute's name, `_` stands for `-`."""
    written = "".join(
        f' {name.strip("_").replace("_", "-")}="{_escaped(value)}"'
        for name, value in attributes.items()
        if value
    )
    return Html(f"<{tag}{written}>{joined(*children)}</{tag}>")


def paragraph(*parts: str) -> Html:
    return element("p", *parts)


def note(text: str) -> Html:
    """A remark that the reader must not miss."""
    return element("p", text, class_="note")


def caption(text: str) -> Html:
    return element("p", text, class_="caption")


def definitions(terms: Mapping[str, str]) -> Html:
    pairs = (joined(element("dt", term), element("dd", text)) for term, text in terms.items())
    return element("dl", *pairs)


def tiles(figures: Mapping[str, int | str]) -> Html:
    """Headline figures, each over its name."""
    boxes = (element("div", element("b", cell(figure)), name) for name, figure in figures.items())
    return element("div", *boxes, class_="tiles")


def plain_table(shown: Highlight) -> Html:
    """A table that needs no script. Text cells repeat their heading, for a narrow screen."""
    styles = ["number" if numeric else "" for numeric in shown.numeric.values()]

    def row(tag: str, cells: list[str]) -> Html:
        about = zip(cells, styles, shown.numeric, strict=True)
        return element(
            "tr",
            *(
                element(tag, cell, class_=style, data_title=title * (not style))
                for cell, style, title in about
            ),
        )

    body = element("tbody", *(row("td", cells) for cells in shown.rows))
    return element("table", element("thead", row("th", list(shown.numeric))), body)


def _escaped(text: str) -> str:
    return escape(printable(text))
