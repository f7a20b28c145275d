"""Reads the text of a file that a user saved, whatever its encoding and whether or not it is gzipped."""

import gzip
import io
import math
import stat
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# GB2312 is the common part of GB18030, whose rare part also accepts Western text such as "it’s".
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "gb18030", "cp1252"]
_MAX_NOISE = 0.05


def read_text(path: Path, largest_mb: int, *, may_be_pipe: bool = False) -> str:
    """Returns the file's text, with every line ending in LF. Raises `InputError`."""
    data = _read_bytes(path, largest_mb * 2**20 + 1, may_be_pipe)
    if len(data) > largest_mb * 2**20:
        raise InputError(tr("{path} holds over {n} MB. Split it, if it is the right file.", path=path, n=largest_mb))
    if data.startswith(_WORKBOOK_MAGIC):
        raise InputError(tr("{path} is a workbook or a zip file. Save the sheet as CSV, or unpack it.", path=path))
    text = decode(data)
    if text is None or "\0" in text:
        raise InputError(tr("{path} is not text, or its encoding is damaged. Save it again as UTF-8.", path=path))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes) -> str | None:
    """Returns the text that the bytes of a user's file hold, or `None` if no supported encoding fits them."""
    from charset_normalizer import from_bytes

    # The library takes terminal colours and symbols for noise, so noise only ranks the matches and rules none out.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(matches, key=_rank, default=None)
    if best is None or ("utf" not in best.encoding and _is_damaged_utf8(data)):
        return None
    return str(best)


def _rank(match: "CharsetMatch") -> tuple[bool, bool, bool, bool]:
    encodings = match.could_be_from_charset
    is_unicode = "utf_8" in encodings or match.bom
    return not is_unicode, match.chaos > _MAX_NOISE, "gb2312" not in encodings, "cp1252" not in encodings


def _is_damaged_utf8(data: bytes) -> bool:
    """Tells whether UTF-8 explains most of the bytes. A code page would accept them too, and garble the whole file."""
    text = data.decode(errors="replace")
    return text.startswith("\ufeff") or sum(not char.isascii() for char in text) > 2 * text.count("\ufffd")


def at_line(path: Path, line: int) -> str:
    return tr("{path}, line {line}", path=path, line=line)


def fault(place: str, reason: str) -> InputError:
    """Returns an error that names the place in a file and what is wrong there."""
    return InputError(tr("{place}: {reason}", place=place, reason=reason))


def _read_bytes(path: Path, limit: int, may_be_pipe: bool) -> bytes:
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(tr("{path} is a folder. Name a file in it.", path=path))
        if not (stat.S_ISREG(mode) or may_be_pipe):
            raise InputError(tr("{path} is a pipe or a device. Save what it gives as a file.", path=path))
        with path.open("rb") as file:
            data = file.read(limit)
        is_gzipped = data.startswith(_GZIP_MAGIC) and len(data) < limit
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit) if is_gzipped else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(tr("{path} is a gzip file that is damaged or cut short. Copy it again.", path=path)) from None
    except FileNotFoundError:
        raise InputError(tr("{path} does not exist. Check the path.", path=path)) from None
    except OSError as error:
        raise fault(str(path), tr("{reason}. Check the path and its permissions.", reason=error.strerror)) from None
