"""Result folders appear whole or not at all, and replace nothing but an unedited result."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from federation.errors import FedmineError
from fedmine.data_warning import warn
from fedmine.outputs.digests import (
    DIGESTS,
    EXPORTS,
    digest_of,
    is_unchanged,
    read_digests,
    write_digests,
)
from fedmine.outputs.files import FORCE
from fedmine.outputs.stage import clear_abandoned, flush, move_in, stage_for, unused

SUMMARY = "summary.json"
FORMAT = "fedmine result"
OPENED = "opened"
STATE = "state"
"""Where a stream's folder keeps its store."""
LOCAL = "local"
"""All that is private to a site lies in `LOCAL/<site>/`."""

_BOOKKEEPING = {DIGESTS, EXPORTS, ".DS_Store", "Thumbs.db", "desktop.ini"}


def as_folder(name: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.expanduser(name))
    except TypeError:
        raise FedmineError(f"name a result folder by its path (got {name!r})") from None


def read_summary(folder: Path, kind: str = "result") -> dict[str, Any] | None:
    """The folder's summary, or None if it is not of that kind."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    fits = isinstance(summary, dict) and summary.get("format") == f"fedmine {kind}"
    return summary if fits else None


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def check_destination(folder: Path, *, force: bool = False, kind: str = "result") -> None:
    """Refuse a place where no result can be saved. Call it before the work, too."""
    with _explained(folder):
        target = _resolve(folder)
        first_missing = next((one for one in target.parents[::-1] if not one.exists()), target)
        clear_abandoned(first_missing.parent)  # which may bring an earlier result back
        if target.exists():
            _check_replaceable(folder, target, force, kind)
        with stage_for(first_missing):
            pass


@contextlib.contextmanager
def staged(folder: Path, *, force: bool = False, kind: str = "result") -> Iterator[Path]:
    """A new folder to fill, which becomes `folder` if the block succeeds."""
    check_destination(folder, force=force, kind=kind)
    with _explained(folder):
        target = _resolve(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        with stage_for(target) as stage:
            yield stage
            _record_digests(stage)
            flush(stage)
            if target.exists():
                shutil.copymode(target, stage)  # a private folder stays private
                # It may have changed while we wrote.
                if not _check_replaceable(folder, target, force, kind):
                    _keep(target)
            move_in(stage, target)


def _record_digests(stage: Path) -> None:
    files = files_in(stage)
    for folder in {path.parent for path in files}:
        own = {path.name: [digest_of(path)] for path in files if path.parent == folder}
        write_digests(folder / DIGESTS, own)


def _keep(target: Path) -> None:
    kept = target.rename(unused(target.with_name(f"{target.name}-kept")))
    text = f"the earlier result has no digests to show that it is unedited; moved it to {kept}"
    warn(text, UserWarning)


def _resolve(folder: Path) -> Path:
    return Path(os.path.realpath(as_folder(folder)))


def _check_replaceable(folder: Path, target: Path, force: bool, kind: str) -> bool:
    """Refuse to lose the user's work. False where there are no digests to rule that out."""
    if not target.is_dir():
        raise FedmineError(f"{folder} is a file; name a new folder for the {kind}")
    if target == Path.cwd() or target.is_mount():
        raise FedmineError(
            f"a {kind} needs a folder of its own; name one inside, such as {folder / kind}"
        )
    summary = read_summary(target, kind) or {}
    files = {target / name for name in summary.get("files", ())}
    other = _foreign_entry(target, files, {parent for file in files for parent in file.parents})
    if other is not None:
        raise FedmineError(
            f"{folder} holds {other.relative_to(target)}, which is no part of a {kind}; "
            "name a new or empty folder, so that nothing is lost"
        )
    if force:
        return True
    certain = True
    for path in sorted(filter(Path.is_file, files)):
        if digests := read_digests(path.with_name(DIGESTS)):
            edited = not is_unchanged(path, digests)
        else:
            # The summary was written last. A copy of the folder can hide an edit from this test.
            edited, certain = path.stat().st_mtime > (target / SUMMARY).stat().st_mtime, False
        if edited:
            raise FedmineError(
                f"{folder / path.relative_to(target)} has changed since it was saved; move it "
                f"away, name another folder, or {FORCE} to replace it"
            )
    return certain


def _foreign_entry(folder: Path, files: set[Path], folders: set[Path]) -> Path | None:
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if path not in files and path.name not in _BOOKKEEPING:
                return path
        elif other := _foreign_entry(path, files, folders) if path in folders else path:
            return other
    return None


@contextlib.contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FedmineError(
            f"cannot write {folder}: {error.strerror or error}; choose another folder"
        ) from None
