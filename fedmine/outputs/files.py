"""Files that are replaced one by one: an export, and those that show a stream."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from federation.errors import FedmineError
from fedmine.data_warning import warn
from fedmine.outputs.digests import (
    DIGESTS,
    EXPORTS,
    Digests,
    digest_of,
    is_unchanged,
    read_digests,
    write_digests,
)
from fedmine.outputs.stage import flush, stage_for, unused

FORCE = "add --force (force=True)"


def write_export(path: Path, content: bytes, *, force: bool = False, own: bool = True) -> None:
    """Replace only an earlier export that nobody has edited. Without `own`, leave no record."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        known = read_digests(target.with_name(EXPORTS))
        if target.exists() and not target.is_file():
            raise FedmineError(f"{path} is not a file; name a file")
        if not force and _is_users(target, content, known):
            cause = "has been edited" if target.name in known else "exists, and is no known export"
            raise FedmineError(f"{path} {cause}; name another file, or {FORCE} to replace it")
        _replace(target.parent, {target.name: content}, EXPORTS if own else None)


def write_views(folder: Path, files: Mapping[str, bytes]) -> None:
    """A stream must go on unattended, so a file that may be the user's is moved, not refused."""
    known = read_digests(folder / DIGESTS)
    if users := [name for name in files if _is_users(folder / name, files[name], known)]:
        (kept := unused(folder / "kept")).mkdir()
        for name in users:
            (folder / name).rename(kept / name)
        text = f"{', '.join(users)} may hold your edits; moved to {kept}"
        warn(text, UserWarning)
    _replace(folder, files, DIGESTS)


def _is_users(path: Path, content: bytes, known: Digests) -> bool:
    if not path.exists() or not (size := path.stat().st_size) or is_unchanged(path, known):
        return False
    return size != len(content) or path.read_bytes() != content


def _replace(folder: Path, files: Mapping[str, bytes], record: str | None) -> None:
    with stage_for(folder / next(iter(files))) as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)
        if record:
            known = read_digests(folder / record)
            known = {name: known[name] for name in known if (folder / name).is_file()}
            for name in files:
                # The list goes first and has both versions, so that a kill makes neither foreign.
                before = {digest_of(folder / name)} & {*known[name]} if name in known else ()
                known[name] = [digest_of(stage / name), *before]
            write_digests(stage / record, known)
        flush(stage)
        for name in [record, *files] if record else files:
            if (folder / name).exists():
                shutil.copymode(folder / name, stage / name)  # a private file stays private
            (stage / name).replace(folder / name)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FedmineError(f"{path} cannot be written ({error.strerror}); name another") from None
