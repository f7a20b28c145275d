"""Reads a quoted string or a bare word out of a text."""

from typing import NamedTuple

from codeagent_eval.core.redaction.scan import MASK, Span, pattern

LONGEST_LITERAL = 4000
"""At most this much of one literal is read, which bounds the work for each name."""
# A quote that is never closed, as in text that was cut short, runs to the end of its line.
QUOTED = (
    r"""(?:[bruf@$]|N(?='))?(?:"{3}\s{0,20}([^\n"]{1,4000})|'{3}\s{0,20}([^\n']{1,4000})|\\"([^"\n]{0,4000}?)\\\""""
    r"""|"((?:[^"\\\n]|\\.|(?!)){0,4000}+)"?|'((?:[^'\n]|(?<=\\)'(?=\w)|'\\?''?(?=\w)|(?!)){0,4000}+)'?|`([^`\n]{0,4000})`"""
    r"""|[“‘「]([^”’」\n]{1,200})[”’」])"""
)
# A bare word ends at a closing quote, and before the next `&name=` or `;name=`.
_BARE = (
    r"(?:&(?=\w*=\S*[!#^*]))?"
    r"""(?:[!#-%(-:=-\[\]-_a-~¡-ɏ]++|[&;](?![\w -]{1,30}=)|<(?!/)|["'`](?=[A-Za-z0-9])|\\(?![nrt"'\s])|(?!))++"""
)
_REST_OF_WORD = r"""[^\s"'`]{1,200}"""
# A generated password can hold `&name=` by chance. Its other symbols tell it from a query.
_WITH_SYMBOLS = rf"""(?=[^\s"'`]{{0,80}}[!#^*(@]){_REST_OF_WORD}"""


class Literal(NamedTuple):
    """Holds a value as it is written in a text, without its quotes."""

    value: str
    span: Span
    is_quoted: bool


def quoted_at(text: str, at: int) -> Literal | None:
    if not (quoted := pattern(QUOTED).match(text, at)):
        return None
    group = quoted.lastindex or 0
    return Literal(quoted[group], quoted.span(group), True)


def literal_at(text: str, at: int) -> Literal | None:
    """Returns the quoted string or the bare word that starts at `at`, without any punctuation after it."""
    if quoted := quoted_at(text, at):
        return quoted
    if not (bare := pattern(_BARE).match(text, at, at + LONGEST_LITERAL)):
        return None
    word = bare[0] + _rest_of_password(text, at, bare.end())
    value = word if word.endswith("...") else word.rstrip(",;:)}].")
    if value.endswith(MASK[:-1]):
        value = word[: len(value) + 1]
    return Literal(value, (at, at + len(value)), False)


def _rest_of_password(text: str, start: int, end: int) -> str:
    """Returns what follows a bare word that stopped at `&name=` or `;name=`, unless that is a query's next field."""
    if not text.startswith(("&", ";"), end):
        return ""
    cannot_be_a_query = text[end] == "&" and text[start - 1 : start] == " "
    rest = pattern(_REST_OF_WORD if cannot_be_a_query else _WITH_SYMBOLS).match(text, end)
    return rest[0] if rest else ""


def to_its_end(text: str, span: Span) -> Span:
    """Extends a span over the rest of a secret that was too long to read whole."""
    start, end = span
    rest = pattern(r"""[^\s"']+""").match(text, end) if end - start >= LONGEST_LITERAL - 10 else None
    return (start, rest.end()) if rest else span
