"""`fedmine compare`."""

from pathlib import Path
from typing import Annotated

import typer

import fedmine
from federation.text import printable
from fedmine.cli.delivery import Force, check_outside


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A saved result, such as last month's.")],
    b: Annotated[
        Path | None,
        typer.Argument(metavar="[B]", help="Another. Without it, A is a site's own result."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many rows to print.")] = 20,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every row, as .csv or .parquet.")
    ] = None,
    force: Force = False,
) -> None:
    """Set two results side by side, or a site's own records against the federation's."""
    from fedmine.outputs.export import export_table
    from fedmine.outputs.terminal import print_comparison, print_site_support

    check_outside(out, a, b)
    table = fedmine.load(a).site_support() if b is None else fedmine.compare(a, b)
    if out is not None:
        export_table(table, out, force=force)
    (print_site_support if b is None else print_comparison)(table, top)
    if out is not None:
        print("\nSaved:", printable(str(out)))


def register(app: typer.Typer) -> None:
    app.command()(compare)
