"""`fedmine transform`, `holding`, `recommend`, `predict` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fedmine
from federation.errors import FedmineError
from federation.text import counted, printable
from fedmine.cli.delivery import Force, check_outside
from fedmine.cli.flags import source_flags

if TYPE_CHECKING:
    import polars as pl

    from fedmine.result import Result

SHOWN = 20

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A saved result.")]
_FILES = typer.Argument(metavar="FILE", help="Your records; several files are pooled.")
Files = Annotated[list[Path], _FILES]
Top = Annotated[int, typer.Option(metavar="N", min=1, help="How many rows to print.")]
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write every row, as .csv or .parquet.")
]
_TARGET = typer.Option(metavar="TEXT", help="A column, or an item; repeat to choose among items.")
K = Annotated[int, typer.Option("--k", "-k", metavar="N", min=1, help="Items for each record.")]
By = Annotated[str, typer.Option(metavar="MEASURE", help="Rank the rules by this.")]


@source_flags
def transform(
    folder: Folder,
    files: Files,
    top: Top = SHOWN,
    out: Out = None,
    force: Force = False,
    **options: Any,
) -> None:
    """List the itemsets that each of your records holds."""
    from fedmine.apply.features import itemset_rows
    from fedmine.apply.own_records import OwnRecords

    result = _load(folder, files, out)
    itemsets = result.itemsets
    table = itemset_rows(OwnRecords.read(result.outcome, _data(files), options), itemsets)
    _deliver(f"Itemsets in {counted(table['record'].n_unique(), 'record')}", table, top, out, force)


@source_flags
def holding(
    folder: Folder,
    files: Files,
    pattern: Annotated[list[str], typer.Option(metavar="ITEM", help="An item; repeat for more.")],
    top: Top = SHOWN,
    out: Out = None,
    force: Force = False,
    **options: Any,
) -> None:
    """List your records that hold a pattern."""
    table = _load(folder, files, out).holding(_data(files), pattern, **options)
    _deliver(f"{counted(len(table), 'record')} with {' + '.join(pattern)}", table, top, out, force)


@source_flags
def recommend(
    folder: Folder,
    files: Annotated[list[Path] | None, _FILES] = None,
    basket: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM", help="In place of files, one basket; repeat for each item."),
    ] = None,
    k: K = 5,
    by: By = "confidence",
    top: Top = SHOWN,
    out: Out = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Recommend items for each of your records, by a result's rules."""
    if bool(files) == bool(basket) or (basket and options):
        raise FedmineError("give either files and how to read them, or one basket with --basket")
    result, by = _load(folder, files or [], out), by.lower()
    table = result.recommend(_data(files) if files else basket, k, by, **options)
    if files:
        served = counted(table["record"].n_unique(), "record")
        title = f"Recommendations for {served}; no rule adds to any other"
    else:
        from fedmine.analysis.intervals import with_ends

        table = table.select(with_ends(table, ["item", "antecedent", "confidence", "lift", by]))
        title = counted(len(table), "recommendation")
    _deliver(title, table, top, out, force)


@source_flags
def predict(
    folder: Folder,
    files: Files,
    target: Annotated[list[str], _TARGET],
    top: Top = SHOWN,
    out: Out = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Classify each of your records by a result's rules."""
    table = _load(folder, files, out).predict(_data(files), target, **options)
    defaults = (table["antecedent"].list.len() == 0).sum()
    title = f"Predictions for {counted(len(table), 'record')}, {defaults:,} of them by default"
    _deliver(title, table, top, out, force)


@source_flags
def evaluate(
    folder: Folder,
    files: Files,
    target: Annotated[list[str] | None, _TARGET] = None,
    k: K = 5,
    by: By = "confidence",
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the items to hide.")] = 0,
    out: Out = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Score predictions on held-out records or, without --target, recommendations."""
    result = _load(folder, files, out)
    table = result.evaluate(_data(files), target or None, k=k, by=by.lower(), seed=seed, **options)
    title = "Accuracy beside the commonest class" if target else "Hits beside the commonest items"
    _deliver(title, table, 1, out, force)


def _load(folder: Path, files: list[Path], out: Path | None) -> "Result":
    check_outside(out, folder)
    if out is not None and any(out.resolve().is_relative_to(file.resolve()) for file in files):
        raise FedmineError(f"{out} is among the data to read; name another file")
    return fedmine.load(folder)


def _data(files: list[Path]) -> Path | list[Path]:
    return files[0] if len(files) == 1 else files


def _deliver(title: str, table: "pl.DataFrame", top: int, out: Path | None, force: bool) -> None:
    """Saves before it prints: a closed pipe must lose nothing."""
    from fedmine.outputs.export import export_table
    from fedmine.outputs.highlights import highlight
    from fedmine.outputs.terminal import print_highlight

    if out is not None:
        export_table(table, out, force=force)
    print_highlight(highlight(title, table.head(top)))
    if out is not None:
        print(f"\nSaved {counted(len(table), 'row')}:", printable(str(out)))
    elif len(table) > top:
        print(f"\nThese are {top:,} of {len(table):,} rows; add --out FILE to keep them all.")


def register(app: typer.Typer) -> None:
    for command in (transform, holding, recommend, predict, evaluate):
        app.command()(command)
