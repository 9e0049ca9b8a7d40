"""Private pattern mining across sites that may not pool their records."""

import importlib
from typing import TYPE_CHECKING, Any

from fedmine.own_packages import check_own
from fedmine.version import VERSION

if TYPE_CHECKING:
    from federation.errors import FedmineError
    from fedmine.api import compare, load, mine, simulate
    from fedmine.client import Client
    from fedmine.data_warning import DataWarning
    from fedmine.result import Result
    from fedmine.spatial import spatial_items
    from fedmine.streams.stream import Stream
    from fedmine.taxonomy import read_taxonomy
    from site_node.reading.source import Source

# Not a FedmineError, which lives in one of these.
check_own("federation", ImportError)
check_own("site_node", ImportError)

__version__ = VERSION
__all__ = [
    "Client",
    "DataWarning",
    "FedmineError",
    "Result",
    "Source",
    "Stream",
    "compare",
    "load",
    "mine",
    "read_taxonomy",
    "simulate",
    "spatial_items",
]

# Imported on first use, so that `fedmine --help` waits for neither Numba nor Polars.
_HOMES = {
    "Client": "fedmine.client",
    "DataWarning": "fedmine.data_warning",
    "FedmineError": "federation.errors",
    "Result": "fedmine.result",
    "Source": "site_node.reading.source",
    "Stream": "fedmine.streams.stream",
    "compare": "fedmine.api",
    "load": "fedmine.api",
    "mine": "fedmine.api",
    "read_taxonomy": "fedmine.taxonomy",
    "simulate": "fedmine.api",
    "spatial_items": "fedmine.spatial",
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for valid

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'fedmine' has no attribute {name!r}")
        if name == "Client":  # nothing else here needs that package
            check_own("coordinator", __getattr__("FedmineError"))
        globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
