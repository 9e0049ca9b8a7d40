"""`fedmine rules`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fedmine
from federation.errors import FedmineError
from federation.job.options.rule_filters import ChoiceOptions
from federation.job.spec import Job
from federation.text import counted, printable
from fedmine.cli.delivery import Force, check_outside
from fedmine.cli.flags import with_flags

if TYPE_CHECKING:
    import polars as pl

SHOWN = 20
_OPTIONS = {*ChoiceOptions.model_fields, "min_confidence", "max_consequent", "max_rows"}
_OPTIONS -= {"keep_redundant"}


@with_flags(
    Job,
    "Which rules (default: as the job had it)",
    without=Job.model_fields.keys() - _OPTIONS,
    defaults=False,
)
def rules(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A saved result.")],
    by: Annotated[str, typer.Option(metavar="MEASURE", help="Sort by this, best first.")] = "lift",
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"Keep the best N (default: print {SHOWN}, save all)."
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="SQL", help='A condition on measures, as "count >= 50 and lift > 2".'),
    ] = None,
    redundant: Annotated[
        bool, typer.Option("--redundant", help="Keep rules that a shorter one makes needless.")
    ] = False,
    varied: Annotated[
        bool, typer.Option("--varied", help="Leave out mirror images and variants of better rules.")
    ] = False,
    alpha: Annotated[
        str | None,
        typer.Option(metavar="NUMBER", help="Keep the rules that are significant at this level."),
    ] = None,
    correction: Annotated[
        str | None,
        typer.Option(metavar="CHOICE", help="For the number of tests: holm (the default) or bh."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the rules as .html, .csv, .parquet or .pmml."),
    ] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Filter, sort and print the rules of a saved result."""
    from fedmine.analysis.varied import varied as varied_rules
    from fedmine.outputs.export import export_rules
    from fedmine.outputs.terminal import print_rules
    from fedmine.tables.select import TESTED, best

    check_outside(out, folder)
    saved = fedmine.load(folder)
    if in_order := saved.job.kind == "sequences":
        of_itemsets = {"--varied": varied, "--alpha": alpha, "--correction": correction}
        if given := [flag for flag, value in of_itemsets.items() if value]:
            raise FedmineError(f"{given[0]} is for the rules of itemsets; leave it out")
        if out is not None and out.suffix.lower() not in (".csv", ".parquet"):
            raise FedmineError(f"{out} cannot hold rules of sequences; end it in .csv or .parquet")
    elif not saved.job.traits.finds_itemsets:
        raise FedmineError(f"{folder} holds {saved.job.kind}, not rules; open its report.html")
    result = saved.with_options(keep_redundant=redundant, **options)
    by, conditions = by.lower(), where or []
    mentioned = re.findall(r"\w+", " ".join([by, *conditions]).lower())
    if in_order:
        chosen = result.sequence_rules
    elif alpha is not None or {*TESTED, "significant"} & {*mentioned}:
        chosen = result.significance(0.05 if alpha is None else alpha, correction or "holm")
    elif correction is not None:
        raise FedmineError("--correction does nothing without a test; add --alpha 0.05")
    else:
        chosen = result.rules
    if alpha is not None:
        chosen, mentioned = chosen.filter("significant"), [*mentioned, "p_adjusted"]
    for condition in conditions:
        chosen = _meeting(chosen, condition)
    k = top or (None if out else SHOWN)
    ranked = best(chosen, None if varied else k, by, result.records)
    if varied:
        ranked = varied_rules(ranked, result.outcome, k)
    left_out = "variants" if varied else "" if redundant else "redundant ones"
    measure = by if result.epsilon is None else f"{by}, allowing for noise"
    among = f"of {counted(len(chosen), 'rule')} by {measure}"
    among += f", without {left_out}" * bool(left_out)
    if out is not None:
        met = [f"confidence >= {result.job.min_confidence}", *conditions]
        met += [f"p_adjusted <= {alpha} ({correction or 'holm'})"] * (alpha is not None)
        how = f"The best {len(ranked):,} {among}. Each has {' and '.join(met)}."
        more = [word for word in mentioned if word in ranked]
        export_rules(result, ranked, out, more, how, force=force)
    shown = ranked.head(top or SHOWN)
    if len(shown):
        print_rules(f"Best {len(shown):,} {among}", shown, " ".join(mentioned))
    elif len(chosen):
        print(f"None of {counted(len(chosen), 'rule')} stands out from chance; leave out --varied.")
    else:
        print(f"No rule meets these options (min_confidence is {result.job.min_confidence}).")
    if out is not None:
        print(f"\nSaved {counted(len(ranked), 'rule')}:", printable(str(out)))


def _meeting(table: "pl.DataFrame", condition: str) -> "pl.DataFrame":
    import polars as pl

    try:
        return table.filter(pl.sql_expr(condition))
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        names_items = re.search(r"\b(antecedent|consequent)\b", condition)
        advice = "name items with --having" if names_items else 'write it as "lift > 2"'
        raise FedmineError(f"--where {condition!r} cannot be applied ({cause}); {advice}") from None


def register(app: typer.Typer) -> None:
    app.command()(rules)
