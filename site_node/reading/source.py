"""Where a site's data is, and how to read it. Loads no data library, so that help is quick."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationError, model_validator

from federation.errors import FedmineError
from federation.options import Options, Text, Texts
from site_node.reading.conditions import Condition, parse_conditions
from site_node.reading.identity_option import read_roles
from site_node.reading.option_values import (
    EVERY_COLUMN,
    TIME_FORMATS,
    ColumnsOrAll,
    Conditions,
    DatabaseUrl,
    DecimalMark,
    Encoding,
    EngineAddress,
    ItemSeparator,
    Memory,
    Renames,
    Separator,
    SourcePath,
    TimeFormat,
)

Layout = Literal["baskets", "long", "table", "sequences"]

NO_COLUMN = "-"
LOCAL_ENGINE = "local"
_COLUMN_LISTS = ("id", "key", "columns", "one_hot", "numbers", "links")


def is_url(text: str) -> bool:
    """Also after `Path` has made one slash of two, and any connection string with a password."""
    pattern = r"^\s*(jdbc:)?[a-z][\w+]+:[/\\]|[\s;?&](password|pwd)\s*="
    return bool(re.search(pattern, text, re.IGNORECASE))


def link_parts(link: str) -> tuple[str, str]:
    """The kind and the column of `kind=column`. A column alone is its own kind."""
    kind, _, column = link.partition("=")
    return kind, column or kind


class Source(Options):
    """A file, a folder or data in memory, with the options for reading it."""

    path: SourcePath = Field(None, description="The file, or a folder of Parquet files")
    layout: Layout | None = Field(
        None,
        description="baskets: a record a line; long: an item a line; "
        "table: items are column=value; sequences: a sequence a line",
    )
    item: Text | None = Field(None, description="The item column; implies the long layout")
    label: Text | None = Field(None, description="The column that describes item, to show instead")
    item_separator: ItemSeparator = Field(
        None, description="Splits a cell into items: a character, list for ['a', 'b'], or none"
    )
    id: Texts = Field((), description="Columns that group lines into a record at this site only")
    key: Texts = Field((), description="Columns that identify a record at every site")
    identity: Annotated[dict[str, Text], BeforeValidator(read_roles)] = Field(
        {},
        description="In place of key, a person's columns by role, as given=first: "
        "number, given, family, born, postcode, phone, email or address",
    )
    born_format: TimeFormat = Field(
        None, description="How an identity's birth dates are written, as for time_format"
    )
    keep_zeros: bool | None = Field(
        None, description="Tell 007 from 7 in keys and ids (default: no, and ask if both occur)"
    )
    blank_keys: Literal["drop", "separate", "fill"] | None = Field(
        None, description="Lines with a blank key: drop them, keep them separate, or fill it down"
    )
    columns: Texts = Field(
        (), description="The columns to mine, or - for none (default: all with no other role)"
    )
    one_hot: ColumnsOrAll = Field(
        (), description="Columns whose name is the item when true; * for all"
    )
    numbers: Texts = Field(
        (), description="Further columns that a job may read as numbers or regions; * for all"
    )
    links: Texts = Field(
        (), description="Identifying columns that link records, as column or kind=column"
    )
    time: Text | None = Field(None, description="The column that holds each line's date or step")
    time_format: TimeFormat = Field(
        None, description=f"One of {', '.join(TIME_FORMATS)}, or a pattern such as %d.%m.%Y"
    )
    timeless: bool = Field(
        False, description="Read this source whole, whatever since and until say"
    )
    where: Conditions = Field(
        (), description="A condition that lines must meet, such as 'quantity>0'"
    )
    rename: Renames = Field(
        None, description="A file of local codes and the names that sites share, or OLD=NEW"
    )
    rename_columns: Texts = Field(
        (), description="The old and the new column of a wider rename file"
    )
    missing: Texts = Field((), description="Values that mean none, besides blanks")
    prefix: str = Field("", description="Text to put before each item")
    keep_case: bool = Field(False, description="Tell upper from lower case in items and keys")
    encoding: Encoding = Field("utf-8", description="The text's encoding, such as cp1252 or utf-16")
    separator: Separator = Field(
        None, description="One character, 'tab' or 'space' (default: the one that the file uses)"
    )
    header: bool | None = Field(
        None, description="Whether a file has a header; without one, its columns are 1, 2, ..."
    )
    multiline: bool | None = Field(
        None, description="Whether a quoted cell may span lines (default: ask where in doubt)"
    )
    skip_lines: int | None = Field(
        None, ge=0, description="Lines to skip at the top of a text file (default: a table's title)"
    )
    decimal: DecimalMark = Field(
        None, description="The decimal mark, point or comma (default: the one that a column shows)"
    )
    sheet: Text | None = Field(None, description="The name or number of a workbook's sheet")
    query: str | None = Field(None, description="A SQL query, for database or for a SQLite file")
    database: DatabaseUrl = Field(
        None, description="The URL to run query or a .sql file on, or env:NAME for a variable's"
    )
    memory: Memory | None = Field(
        None,
        description="Read Parquet in partitions past this budget, as 2GB "
        "(default: half of the machine's memory)",
    )
    engine: EngineAddress = Field(
        LOCAL_ENGINE, description="Your Dask scheduler's address, for its workers to read Parquet"
    )

    verbatim: ClassVar[bool] = False
    """Take cells as they are written, as the marks of a stream in format 1 did."""

    _in_memory: Any = PrivateAttr(None)

    def __init__(self, data: Any = None, /, **options: Any) -> None:
        if isinstance(data, Source):
            options = data.options | options
            data = data.data
        if data is not None and options.get("path") is not None:
            raise FedmineError("give a source its data or a path, not both")
        if isinstance(data, str) and is_url(data) and "query" in options:
            options["database"], data = data, None
        if isinstance(data, str | os.PathLike):
            options["path"], data = data, None
        # Before any message can show the path, and a password in it.
        if is_url(str(options.get("path"))):
            raise FedmineError(
                "a path cannot be a URL; download the file, or for SQL set database to the URL "
                "and give a query or a .sql file"
            )
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise self.explain(error) from None
        if data is None and self.path is None and not (self.database and self.query):
            raise FedmineError(
                "path is missing: a source needs a file, data in memory, or a database and a query"
            )
        # A generator would be empty at a second reading.
        self._in_memory = list(data) if isinstance(data, Iterator) else data

    @property
    def data(self) -> Any:
        """The path, or else the data in memory."""
        return self._in_memory if self.path is None else self.path

    @property
    def options(self) -> dict[str, Any]:
        """The options that were given, without the path."""
        return {name: getattr(self, name) for name in self.model_fields_set - {"path"}}

    @property
    def title(self) -> str:
        """What messages call this source. Data in memory has no name."""
        return str(self.path or ("" if self.query is None else "SQL"))

    @property
    def is_keyed(self) -> bool:
        return bool(self.key_columns) or isinstance(self.data, Mapping)

    @property
    def key_columns(self) -> tuple[str, ...]:
        """Those of the key, or of the identity."""
        return self.key or tuple(self.identity.values())

    @property
    def conditions(self) -> list[Condition]:
        return [condition for text in self.where for condition in parse_conditions(text)]

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that an option names."""
        filtered = (condition.column for condition in self.conditions)
        return (*self.unmined_columns, *self.item_columns, *filtered)

    @property
    def item_columns(self) -> tuple[str, ...]:
        """The columns that are named as giving items."""
        names = (*self.columns, *self.one_hot) if self.item is None else (self.item,)
        return tuple(name for name in names if name not in (EVERY_COLUMN, NO_COLUMN))

    @property
    def number_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.numbers if name != EVERY_COLUMN)

    @property
    def link_columns(self) -> tuple[str, ...]:
        lists = (link.split(",") for link in self.links)
        return tuple(",".join(link_parts(link)[1] for link in links) for links in lists)

    @property
    def unmined_columns(self) -> tuple[str, ...]:
        """The columns whose role keeps them from being mined by default."""
        others = (name for name in (self.time, self.label, *self.number_columns) if name)
        return (*self.key_columns, *self.id, *self.link_columns, *others)

    @property
    def declared_layout(self) -> Layout | None:
        """The layout that the options state or imply."""
        if self.layout is not None:
            return self.layout
        if self.item is not None:
            return "long"
        return "table" if self.key_columns or self.id or self.columns or self.one_hot else None

    def with_defaults(self, options: Mapping[str, Any]) -> Self:
        """This source, with those of the options on which it has no say of its own."""
        own = self.options
        if own.get("time") or own.get("timeless"):
            options = {name: options[name] for name in options.keys() - {"time", "timeless"}}
        return type(self)(self, **{**options, **own}) if options else self

    def resolved(self, folder: str | os.PathLike[str]) -> Self:
        """This source, with relative paths taken to start at `folder`."""
        given = {"path": self.path, "rename": self.rename}
        paths = {name: Path(folder) / one for name, one in given.items() if isinstance(one, Path)}
        return self.model_copy(update=paths)

    def for_columns(self, exists: Callable[[str], bool]) -> Self:
        """This source, with each `a,b` that is no column's name taken as a list."""

        def parts(option: str, name: str) -> list[str]:
            column = link_parts(name)[1] if option == "links" else name
            whole = "," not in name or exists(column)
            return [name] if whole else [part.strip() for part in name.split(",")]

        return self.model_copy(
            update={
                option: tuple(part for name in names for part in parts(option, name))
                for option in _COLUMN_LISTS
                if (names := getattr(self, option))
            }
        )

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        layout = self.declared_layout
        if self.key and self.identity:
            raise ValueError("give key or identity, not both; a key can be the role number")
        if layout == "long" and self.item is None:
            raise ValueError("the long layout needs item, the column that holds the items")
        if layout != "long" and self.item is not None:
            raise ValueError(f"item implies the long layout; for layout={layout}, use columns")
        if layout == "long" and self.columns:
            raise ValueError("give item or columns, not both; a site may have a source for each")
        if self.label is not None and self.item is None:
            raise ValueError("label describes the codes of item; set item to their column")
        if self.timeless and self.time is not None:
            raise ValueError("give time or timeless, not both")
        if self.database and self.path and (self.query or self.path.suffix.lower() != ".sql"):
            raise ValueError("database takes a query or a .sql file, and no other path")
        if layout != "table" and self.one_hot:
            raise ValueError(f"one_hot is for the table layout, not for {layout}")
        return self
