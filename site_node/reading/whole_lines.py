"""Reading text files that someone is still writing."""

import codecs
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from federation.errors import FedmineError
from federation.node.files import storing
from site_node.reading.formats import parquet, workbook
from site_node.reading.read import blamed
from site_node.reading.source import Source

_NOT_APPENDED_TO = (".gz", ".sql", ".json", *parquet.SUFFIXES, *workbook.SUFFIXES)
_PREFIX = "fedmine-lines-"


@dataclass
class Copies:
    """Sources whose text files end with their last line end."""

    sources: list[Source] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    originals: dict[str, str] = field(default_factory=dict)

    def of_originals(self, message: str) -> str:
        for copy, original in self.originals.items():
            message = message.replace(copy, original)
        return message


@contextmanager
def whole_lines(sources: Sequence[Source], scratch: Path | None) -> Iterator[Copies]:
    """The copies lie in `scratch`, a folder of the caller's own, or else in the system's."""
    with storing():
        for left in scratch.glob(f"{_PREFIX}*") if scratch else ():
            shutil.rmtree(left, ignore_errors=True)
        folder = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=scratch)
    with folder as name:
        copies = Copies()
        for number, source in enumerate(sources):
            path = source.path
            is_file = path and source.query is None and not path.is_dir()
            if path and is_file and path.suffix.lower() not in _NOT_APPENDED_TO:
                with blamed(source):
                    data = path.read_bytes()
                copy = Path(name, str(number), path.name)
                lines, is_cut = _up_to_last_line_end(data, source.encoding)
                with storing():
                    copy.parent.mkdir()
                    copy.write_bytes(lines)
                if is_cut:
                    copies.warnings.append(f"{path}: its last line waits for a line end")
                copies.originals[str(copy)] = str(path)
                source = source.model_copy(update={"path": copy})
            if not (path and source.path != path and not lines.strip()):
                copies.sources.append(source)
        try:
            yield copies
        except FedmineError as error:
            raise FedmineError(copies.of_originals(str(error))) from None


def _up_to_last_line_end(data: bytes, encoding: str) -> tuple[bytes, bool]:
    if data.endswith(b"\n") and b"\0" not in data[:4]:
        return data, False
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeError:
        return data, False  # the reader names the cause
    end = max(text.rfind("\n"), text.rfind("\r")) + 1
    return text[:end].encode(encoding), bool(text[end:].strip())
