"""Options of record links."""

from pydantic import Field

from federation.options import Options

MAX_LINK_ORDER = 32


class LinkOptions(Options):
    record_links: bool = Field(
        False, description="Tie records by their links columns (mine and simulate do so unasked)"
    )
    max_link_order: int | None = Field(
        None,
        ge=1,
        le=MAX_LINK_ORDER,
        description="Most records on a path of record links; 1 gives only the adjacency lists "
        "(default: max_order)",
    )
    max_link_size: int = Field(100, ge=2, description="Leave out a link value of more records")
    max_ties: int = Field(
        20_000_000, ge=1, le=2**31 - 1, description="Refuse past this many pairs of tied records"
    )

    @property
    def link_order(self) -> int:
        """The highest order of associations over record links."""
        return self.max_link_order or min(int(vars(self)["max_order"]), MAX_LINK_ORDER)
