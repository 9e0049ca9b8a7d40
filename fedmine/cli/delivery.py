"""What the commands that yield a result, or a table from one, do around their work."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from federation.errors import FedmineError
from federation.text import printable
from fedmine.outputs.folder import check_destination

if TYPE_CHECKING:
    from fedmine.result import Result

Force = Annotated[bool, typer.Option("--force", help="Replace a file even if it holds your work.")]


def deliver(work: Callable[[], "Result"], out: Path | None, force: bool = False) -> None:
    """Check `out` before the work, and save before printing: a closed pipe must lose nothing."""
    if out is not None:
        check_destination(out, force=force)
    result = work()

    from fedmine.outputs.terminal import print_result

    if out is not None:
        result.save(out, force=force)
    print_result(result)
    if out is None:
        print("\nNothing was saved; add --out DIR to keep every table and a report.")
    else:
        point_to_report(out)


def point_to_report(folder: Path) -> None:
    print("\nReport:", printable(str(folder / "report.html")))


def check_outside(out: Path | None, *results: Path | None) -> None:
    """Even with --force, an export replaces no file of a result that it was made from."""
    if out and any(one and out.resolve().is_relative_to(one.resolve()) for one in results):
        raise FedmineError(f"{out} is inside the result, which must stay whole; save it elsewhere")
