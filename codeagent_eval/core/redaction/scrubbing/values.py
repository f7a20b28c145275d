"""Masks values that are known to be secrets wherever they come back, and leaves ordinary words alone."""

import json
import re
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from codeagent_eval.core.redaction import MASK, names_secret, redact
from codeagent_eval.core.redaction.scan import Span
from codeagent_eval.core.redaction.scrubbing.lines import NamedValue

URL_PASSWORD = r"://[^\s:/@]{0,200}:([^\s/\"']{1,400})@"
_SHORTEST = 6
_SHORTEST_CUT = 4
_LONGEST = 200
_MANY = 200
_COMMON_WORDS = (
    "true false yes no on off none null undefined enabled disabled default required optional local localhost "
    "development dev production prod staging test testing debug info warn warning error verbose example sample "
    "password passwd secret token apikey api_key api-key changeme change-me change_me placeholder redacted string "
    "admin root user guest postgres postgresql mysql mariadb redis mongo mongodb rabbitmq minioadmin elastic docker "
    "sqlite3 python3 utf8mb4 sha256 sha512 hs256 rs256 base64 oauth2 x86_64 bearer"
)
_COMMON = frozenset(_COMMON_WORDS.split())
# This matches a reference, a placeholder, or an address that every machine has.
_NO_VALUE = (
    r"(?i:\$\{?[a-z_]+(?::?-[^}]*)?\}?|\$\(.*|\{.*\}|<.*>|%\w+%|your[_-].*|[x*.…_-]+|.*\[REDACTED\].*"
    r"|(?:[\w+]+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\]?)(?::\d+)?(?:/[a-z0-9/_-]{0,20})?|-----.*-----)"
)
_PATH = r"(?:[~.]{0,2}/|[A-Za-z]:\\|sqlite:/+|file:)[\w./\\ -]*"
_PLAIN = r"[A-Za-z][a-z]{0,14}(?: [A-Za-z][a-z]*){0,2}|[A-Z]{1,15}|[\d.,:]{1,8}[A-Za-z]{0,3}|v?\d+(?:\.\d+){1,2}"
# These settings say how a program runs. Their values are words that the project uses everywhere.
_DESCRIPTIVE = (
    r"(?i)(?:^|[_.-])(?:(?:app|db|project|service|database|site)_?name|name|env|environment|mode|level|region|zone|tz"
    r"|timezone|lang|locale|model|version|path|dir|file|module|driver|backend|provider|type|format|port|timeout|ttl"
    r"|size|limit|count|workers|db|database|branch|image|options|opts|flags|prefix|title|main|description)$"
)
_RANDOM = r"(?<![A-Za-z0-9+])(?=[A-Za-z0-9+]*\d[A-Za-z+]++\d)[A-Za-z0-9+]{16,}"
_NAMED = re.compile(r"""(?<![\w])(?P<prefix>(?P<name>[A-Z][A-Z0-9_]+)["'`]? ?[=:] ?["'`]?)(?P<value>[^\s"'`,;]+)""")


class KnownValues:
    """Finds every occurrence of the secrets that a session has revealed, in any of their usual encodings."""

    def __init__(self, settings: Iterable[NamedValue]) -> None:
        values: set[str] = set()
        self._named: set[NamedValue] = set()
        """These values are too plain to mask by themselves, so they are masked only after their names."""
        for setting in {part for whole in set(settings) for part in _parts(whole)}:
            if setting.value.lower() in _COMMON or re.fullmatch(_NO_VALUE, setting.value):
                continue
            if _is_masked_alone(setting):
                values.update(_spellings(setting.value))
            elif not re.search(_DESCRIPTIVE, setting.name) and not re.fullmatch(r"\d{0,3}", setting.value):
                self._named.add(setting)
        self._names = {setting.name for setting in self._named if setting.name.isupper()}
        self._values = {piece for value in values for piece in _pieces(value)}
        self._sorted = sorted(self._values)
        self._lengths: dict[str, set[int]] = {}
        """This maps the first characters of the values to their lengths."""
        for value in self._values:
            self._lengths.setdefault(value[:_SHORTEST_CUT], set()).add(len(value))

    def spans(self, text: str) -> list[Span]:
        spans = [span for span in self._places(text) if _stands_alone(text, *span)]
        if self._values and "…" in text:
            spans += self._cut_short(text)
        if len(self._names) > _MANY or any(name in text for name in self._names):
            spans += self._after_names(text)
        return spans

    def _places(self, text: str) -> Iterator[Span]:
        """Yields where the values occur.

        It searches for each, unless there are so many that one pass over the text is quicker.
        """
        if len(self._values) > _MANY:
            for start in range(len(text)):
                for length in self._lengths.get(text[start : start + _SHORTEST_CUT], ()):
                    if text[start : start + length] in self._values and start + length <= len(text):
                        yield start, start + length
            return
        for value in self._values:
            end = 0
            while (start := text.find(value, end)) >= 0:
                end = start + len(value)
                yield start, end

    def _cut_short(self, text: str) -> Iterator[Span]:
        """Yields the starts of values that an ellipsis cuts off, as in a shortened title or finding."""
        previous = 0
        for cut in re.finditer("…", text):
            end = cut.start()
            for start in range(max(previous, end - _LONGEST), end - _SHORTEST_CUT + 1):
                at = bisect_left(self._sorted, text[start:end])
                if at < len(self._sorted) and self._sorted[at].startswith(text[start:end]):
                    yield start, end
                    break
            previous = end

    def _after_names(self, text: str) -> Iterator[Span]:
        for match in _NAMED.finditer(text):
            value = match["value"].rstrip(".)")
            if (match["name"], value) in self._named:
                yield match.start("value"), match.start("value") + len(value)


def _parts(setting: NamedValue) -> Iterator[NamedValue]:
    """Yields the setting, and the pieces of its value that are used by themselves."""
    yield setting
    name, value = setting
    yield from (NamedValue("password", password) for password in re.findall(URL_PASSWORD, value))
    if "\\n" in value:
        yield from (NamedValue(name, line) for line in value.split("\\n") if "=" not in line.rstrip("="))
    yield from (
        NamedValue(name, piece) for piece in re.split(r"[\s,;:=&?/@\"]+", value) if re.fullmatch(_RANDOM, piece)
    )


def _is_masked_alone(setting: NamedValue) -> bool:
    """Tells whether the value is unusual enough to mask even without its name."""
    name, value = setting
    if len(value) < _SHORTEST:
        return False
    if re.search(_RANDOM, value):
        return True
    if re.fullmatch(_PATH, value):
        return False
    return names_secret(name) or not (re.fullmatch(_PLAIN, value) or re.search(_DESCRIPTIVE, name))


def _spellings(value: str) -> set[str]:
    """Returns the value as it is written in JSON, a URL, a shell, base64, and partly redacted text."""
    found = {value, json.dumps(value)[1:-1], unquote(value), quote(value, safe="", errors="replace")}
    found |= {re.sub(r"\\(.)", r"\1", value), re.sub(r"[$!\"`&]", r"\\\g<0>", value)}
    found.add(b64encode(value.encode(errors="replace")).decode().rstrip("="))
    partly = redact(value)
    return {spelling for spelling in found if len(spelling) >= _SHORTEST} | (
        {partly} if len(partly) > 2 * len(MASK) else set()
    )


def _pieces(value: str) -> Iterator[str]:
    """Splits a long value, to bound the work at each place in a text. The last piece overlaps the one before it."""
    yield from (value[start : start + _LONGEST] for start in range(0, len(value) - _LONGEST, _LONGEST))
    yield value[-_LONGEST:]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Tells whether an occurrence counts. A short word or number does not count inside a longer one."""
    if end - start >= 12 or not (text[start:end].isalpha() or text[start:end].isdigit()):
        return True
    before = text[max(0, start - 2) : start]
    after = text[end : end + 1]
    return not (_is_letter(after) or (_is_letter(before[-1:]) and before not in ("\\n", "-p")))


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()
