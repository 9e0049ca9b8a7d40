"""The command line: a module for each command.

A command imports the engine inside its function, so that `--help` answers at once.
"""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import fedmine
from federation.allocator import reuse_freed_memory
from federation.errors import FedmineError
from fedmine import process
from fedmine.cli import commands
from fedmine.cli.errors import explained
from fedmine.own_packages import check_own


def app_for(command: str | None = None) -> typer.Typer:
    """With just this command if a module has its name, and otherwise with all."""
    app = typer.Typer(help=fedmine.__doc__, add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in names else names:
        importlib.import_module(f"{commands.__name__}.{name}").register(app)
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command, and is built only when asked for."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return app_for()


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        print(f"fedmine {fedmine.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        context.fail("Missing command.")
    if context.invoked_subcommand in ("console", "coordinator", "job", "stream"):
        check_own("coordinator", FedmineError)


def main(arguments: Sequence[str] | None = None) -> None:
    """Without `arguments`, the process is the command's own."""
    if arguments is None:
        arguments = sys.argv[1:]
        process.share_one_heap()
        process.start_quickly()
    reuse_freed_memory()
    first, *rest = arguments or ["--help"]
    app = app_for(first)
    with explained():
        status = app(
            [first, *rest],
            prog_name="fedmine",
            standalone_mode=False,
            help_option_names=["--help", "-h"],
        )
    sys.exit(status or 0)
