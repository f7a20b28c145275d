"""The text of a file that a person saved, in whatever encoding, and gzipped or not."""

import codecs
import gzip
import io
import re
import stat
import zlib
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr

_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # starts as UTF-16's does, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CHINESE_CHARACTER = re.compile(rb"[\xa1-\xfe]{2}")


def read_text(path: Path, largest_mb: int, *, may_be_pipe: bool = False) -> str:
    """Every line ends in LF. Raises `InputError`."""
    data = _read_bytes(path, largest_mb * 2**20 + 1, may_be_pipe)
    if len(data) > largest_mb * 2**20:
        raise InputError(tr("{path} holds over {n} MB. Split it, if it is the right file.", path=path, n=largest_mb))
    if data.startswith(_WORKBOOK_MAGIC):
        raise InputError(tr("{path} is a workbook or a zip file. Save the sheet as CSV, or unpack it.", path=path))
    text = _decoded(data)
    if text is None or "\0" in text:
        raise InputError(tr("{path} is not text, or its encoding is damaged. Save it again as UTF-8.", path=path))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def at_line(path: Path, line: int) -> str:
    return tr("{path}, line {line}", path=path, line=line)


def fault(place: str, reason: str) -> InputError:
    return InputError(tr("{place}: {reason}", place=place, reason=reason))


def _read_bytes(path: Path, most: int, may_be_pipe: bool) -> bytes:
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(tr("{path} is a folder. Name a file in it.", path=path))
        if not (stat.S_ISREG(mode) or may_be_pipe):
            raise InputError(tr("{path} is a pipe or a device. Save what it gives as a file.", path=path))
        with path.open("rb") as file:
            data = file.read(most)
        is_packed = data.startswith(_GZIP_MAGIC) and len(data) < most
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most) if is_packed else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(tr("{path} is a gzip file that is damaged or cut short. Copy it again.", path=path)) from None
    except FileNotFoundError:
        raise InputError(tr("{path} does not exist. Check the path.", path=path)) from None
    except OSError as error:
        raise fault(str(path), tr("{reason}. Check the path and its permissions.", reason=error.strerror)) from None


def _decoded(data: bytes) -> str | None:
    marked = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)
    try:
        return data.decode(marked or "utf-8")
    except UnicodeDecodeError:
        if marked:
            return None
    return None if _is_mostly_utf8(data) else _from_code_page(data)


def _is_mostly_utf8(data: bytes) -> bool:
    """A code page would accept such a file, and garble all that is sound in it."""
    text = data.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd")


def _from_code_page(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # An accent and the letter after it are valid GB18030 too, though as a character that hardly anyone uses.
    encodings = ["gb18030", "cp1252"] if _CHINESE_CHARACTER.search(data) else ["cp1252"]
    best = from_bytes(data, cp_isolation=encodings).best()
    return None if best is None else str(best)
