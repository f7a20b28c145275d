"""Reads a file of a repository as lines, and turns lines back into bytes in the file's own format."""

import codecs
import os
import re
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import abbreviate, absolute
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr

MAX_BYTES = 1_000_000
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class TextFile(Struct, frozen=True, kw_only=True):
    """Holds a file as it was when it was read."""

    path: Path
    """Its links are resolved."""
    name: str
    """This is the path within the repository."""
    data: bytes | None
    """It is `None` if there is no such file."""
    lines: tuple[str, ...] = ()
    """Each keeps its own line ending."""
    byte_order_mark: bytes = b""
    encoding: str = "utf-8"

    @property
    def text(self) -> str:
        """Returns the content with Unix line endings."""
        return "".join(line.rstrip("\r\n") + "\n" for line in self.lines)

    @property
    def newline(self) -> str:
        """Returns the line ending that most of the lines have."""
        endings = [line_ending(line) for line in self.lines]
        return max(("\n", "\r\n", "\r"), key=endings.count)

    @property
    def has_unknown_encoding(self) -> bool:
        text = self.text
        return without_surrogates(text) != text

    def encode(self, lines: list[str]) -> bytes:
        return self.byte_order_mark + "".join(lines).encode(self.encoding, "surrogateescape")


def line_ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def read_text_file(repository: Path, name: str | Path) -> TextFile:
    """Reads a file, which need not exist. Raises `InputError` unless it is a text file inside the repository."""
    shown = abbreviate(repository / name)
    try:
        path = absolute(repository / name)
        if not path.is_relative_to(repository):
            raise InputError(tr("{path} leads out of the repository, to {target}.", path=shown, target=path))
        inner_name = path.relative_to(repository).as_posix()
        if not os.path.lexists(path):
            return TextFile(path=path, name=inner_name, data=None)
        if not path.is_file():
            raise InputError(tr("{path} is not a text file.", path=shown))
        if path.stat().st_size > MAX_BYTES:
            raise InputError(tr("{path} is too large to be an instructions file.", path=shown))
        data = path.read_bytes()
        mark = next((mark for mark in _BYTE_ORDER_MARKS if data.startswith(mark)), b"")
        encoding = _BYTE_ORDER_MARKS.get(mark, "utf-8")
        # Bytes in a legacy encoding become surrogates, and are written back as they were.
        text = data[len(mark) :].decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
    except (ValueError, RuntimeError):  # The bytes are not Unicode, or the links form a loop.
        raise InputError(tr("{path} is not a text file.", path=shown)) from None
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=shown, reason=error.strerror)) from None
    if "\0" in text:
        raise InputError(tr("{path} is not a text file.", path=shown))
    lines = tuple(_LINE.findall(text))
    return TextFile(path=path, name=inner_name, data=data, lines=lines, byte_order_mark=mark, encoding=encoding)
