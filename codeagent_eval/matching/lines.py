"""Reduces lines to keys that a formatter leaves alone, and compares two texts by their lines."""

import codecs
import re
from collections import Counter
from functools import cached_property

_LAYOUT = b" \t\r\f\v'\"`,;(){}[]\\"
_WORD = re.compile(rb"[0-9A-Za-z\x80-\xff]")
_KEYWORDS = frozenset(b"else else: end return break continue pass try try: finally finally: done esac then".split())
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_SHORTEST_KEY = 3
SHORTEST_REWRAPPED = 16
"""A shorter line is too likely to occur by chance inside others."""


def key_of(line: bytes) -> bytes:
    """Returns a line without its spaces, quotes, brackets and separators. The key of a trivial line is empty."""
    key = line.translate(None, _LAYOUT)
    return key if len(key) >= _SHORTEST_KEY and key not in _KEYWORDS and _WORD.search(key) else b""


def as_utf8(data: bytes) -> bytes:
    """Returns a file's text as a log would hold it. Bytes that are not UTF-8 or UTF-16 are read as Windows-1252."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    if data.isascii() or b"\0" in data:
        return data
    try:
        return data.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_STRAY_BYTES).encode()


def split_lines(text: bytes) -> list[bytes]:
    return text.replace(b"\r\n", b"\n").split(b"\n")


def gained(before: Counter[bytes], after: Counter[bytes]) -> dict[bytes, int]:
    """Returns how many more times each line occurs. This is much faster than subtracting long counters."""
    return {line: more for line, count in after.items() - before.items() if (more := count - before[line]) > 0}


class Lines:
    """Holds some lines, and tells whether a line is among them, even if it has been wrapped or joined since."""

    def __init__(self, text: bytes) -> None:
        self._text = text.translate(None, _LAYOUT)

    @cached_property
    def counts(self) -> Counter[bytes]:
        return Counter(self._text.split(b"\n"))

    @cached_property
    def joined(self) -> bytes:
        return self._text.replace(b"\n", b"")

    def __contains__(self, key: bytes) -> bool:
        return key in self.counts or (len(key) >= SHORTEST_REWRAPPED and key in self.joined)
