"""Cleans and shortens text that came from a session."""

import re
from collections.abc import Iterable

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_ESCAPE_SEQUENCE = lazy_pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# These are DEL, the C1 controls, and the marks and overrides that reorder text on screen.
_OTHER_CONTROLS = "\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_CONTROL = lazy_pattern(f"[\x00-\x08\x0b-\x1f{_OTHER_CONTROLS}]")
_RAW_IN_JSON = lazy_pattern(f"[{_OTHER_CONTROLS}\u2028\u2029]")
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Chinese and Japanese can be cut between any two characters.
_BETWEEN_WORDS = rf"(?=[\s{_UNSPACED}])|(?<=[{_UNSPACED}])"
_IN_A_PATH = r"(?<=\w[/\\])"
_BEFORE_A_VALUE = r"(?<==)"
_IN_A_NAME = r"(?=[-_(]|[.,:]\D)|(?<=[a-z])(?=[A-Z][a-z])"
_LONGEST_WORD = 16
# What comes before it, and the dot or slash in its address, tell a link from code such as `handlers[name](event)`.
_MARKDOWN_LINK = lazy_pattern(r"(?<![\w\])`])!?\[([^\[\]]+)\]\((?=[^\s()]*[./])[^\s()]+(?:\)|(?=…$))", re.ASCII)


def printable(text: str) -> str:
    """Returns the text without anything that a terminal would obey rather than show."""
    if text.isascii() and text.isprintable():
        return text
    shown = _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", without_surrogates(text)))
    return shown.replace("\u2028", "\n").replace("\u2029", "\n")


def escape_json_controls(json_text: str) -> str:
    """Escapes the controls that JSON allows raw, so that it is safe to print and still decodes to the same value."""
    if json_text.isascii() and "\x7f" not in json_text:
        return json_text
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def without_surrogates(text: str) -> str:
    """Replaces halves of emoji, which cannot be encoded or stored."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def without_leading(pattern: re.Pattern[str], text: str) -> str:
    """Returns the stripped text after every match of `pattern` at its start.

    The pattern must not match an empty string.
    """
    start = 0
    while match := pattern.match(text, start):
        start = match.end()
    return text[start:].strip()


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if limit is None else shorten(line, limit)


def without_link_addresses(line: str) -> str:
    """Replaces each Markdown link with its text. The last link's address may have been cut short."""
    return _MARKDOWN_LINK.sub(r"\1", line)


def shorten(line: str, limit: int) -> str:
    """Shortens a line to at most `limit` characters, with an ellipsis after the last whole word.

    A long path, or a name that takes more than half of the room, is cut between its parts. Only one with no parts is
    cut within a word. A secret that is cut is still recognised by the ellipsis after it.
    """
    if len(line) <= limit:
        return line
    room = max(0, limit - 1)
    most_lost = max(_LONGEST_WORD, room // 2)
    cuts = [(_BETWEEN_WORDS, _LONGEST_WORD)]
    cuts += [(cut, most_lost) for cut in (_IN_A_PATH, _BETWEEN_WORDS, _BEFORE_A_VALUE, _IN_A_NAME)]
    end = next(filter(None, (_last_place(line, cut, room - lost, room) for cut, lost in cuts)), room)
    return line[:end].rstrip(" .,;:↵·，、；：…") + "…"


def _last_place(line: str, pattern: str, first: int, last: int) -> int:
    """Returns the last position from `first` to `last` at which the pattern matches, or 0."""
    matches_at = re.compile(pattern).match
    return next((at for at in range(last, max(0, first - 1), -1) if matches_at(line, at)), 0)


def clip_middle(text: str, limit: int) -> str:
    """Shortens the text to `limit` characters. It keeps both ends, since conclusions and errors come last."""
    if len(text) <= limit:
        return text
    gap = " […] "
    kept = max(0, limit - len(gap))
    tail = kept // 2
    return (text[: kept - tail] + gap + text[len(text) - tail :])[:limit]


def lines_containing(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Returns where each line that contains one of the words starts and ends, in order.

    This is much quicker than a pattern, so it is used to narrow down where one runs.
    """
    spans = set()
    for word in words:
        end = 0
        while (at := text.find(word, end)) >= 0:
            end = text.find("\n", at) % (len(text) + 1)
            spans.add((text.rfind("\n", 0, at) + 1, end))
    return sorted(spans)


def file_name(path: str) -> str:
    """Returns the last part of a path. Logs may come from another platform, so both separators count."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def utf16_length(text: str) -> int:
    """Returns the length as JavaScript counts it, which the classic formulas were written against."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
