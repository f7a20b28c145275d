"""Finds each name of a secret in a text, and tries every kind of syntax for the value that goes with it."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.names import CHINESE_NAMES, STEMS, WHOLE_WORDS, Mention, Strength, strength_of
from codeagent_eval.core.redaction.scan import IndexedText, Span, holds_any, pattern
from codeagent_eval.core.redaction.sentences import nearby_secrets, stated_values
from codeagent_eval.core.redaction.syntax import assigned_value, linked_values
from codeagent_eval.core.redaction.tables import column_values

_LONGEST_NAME = 80
_CHINESE_INITIALS = frozenset(name[0] for name in CHINESE_NAMES)
_SHORT_NAMES = ("pass", "pw", "pwd", "pin", "pat", "auth")
_COMMON_WORDS = ("pass", "pin", "pat", "auth")
# "PASS: …" and "tests pass" are no passwords, so a common word needs a sign, a quote or an account beside it.
_AFTER_A_SHORT_NAME = r"""["']?(?: ?=|: ?["'])|>|[,\t]\S|\s{0,40}\|"""
_ACCOUNT = r"(?i)\b(?:user(?:name)?|login|account|admin|root|e-?mail|my|wifi|db)\b|账号|用户|\w@\w"


def named_secrets(scan: IndexedText) -> Iterator[Span]:
    text = scan.text
    value_end = table_end = nearby_end = 0
    for name in _mentions(scan):
        if name.end <= value_end:
            continue
        if assigned := assigned_value(text, name):
            value_end = assigned[0][1]
            yield from assigned
            continue
        yield from linked_values(text, name)
        yield from stated_values(text, name)
        if name.strength < Strength.LIKELY or _is_in_a_path(text, name):
            continue
        # No part of the text is searched twice for a table or for nearby secrets, however many names it holds.
        if name.start >= table_end:
            cells, table_end = column_values(text, name)
            yield from cells
        if not name.is_short:
            nearby, nearby_end = nearby_secrets(text, name, nearby_end)
            yield from nearby


def _is_in_a_path(text: str, name: Mention) -> bool:
    return bool(pattern(r"[\w.}]/").fullmatch(text, max(0, name.start - 2), name.start))


def _mentions(scan: IndexedText) -> Iterator[Mention]:
    text = scan.text
    places = scan.places_of_any(STEMS)
    places += [at for word in scan.words & WHOLE_WORDS for at in scan.word_places(word)]
    if holds_any(text, _CHINESE_INITIALS):
        places += [match.start() for match in pattern("|".join(CHINESE_NAMES)).finditer(text)]
    end = 0
    for at in sorted(places):
        if at >= end:
            start, end = _name_around(text, at)
            if end - start <= _LONGEST_NAME and (mention := _mention(text, start, end)):
                yield mention


def _name_around(text: str, at: int) -> Span:
    if not text[at].isascii():
        return at, at + next(len(name) for name in CHINESE_NAMES if text.startswith(name, at))
    before = text[max(0, at - _LONGEST_NAME) : at][::-1]
    start = at - next(pattern(r"(?:(?![nrt]\\)[\w-])*").finditer(before)).end()
    return start, next(pattern(r"\w*(?:-\w+)*").finditer(text, at)).end()


def _mention(text: str, start: int, end: int) -> Mention | None:
    word = text[start:end]
    if word.lower() in ("key", "keys") and text[start - 1 : start] == " ":  # "API key" is one name.
        word = f"{text[max(0, start - 14) : start - 1].rpartition(' ')[2]} {word}"
    if not (strength := strength_of(word)):
        return None
    stem = "" if word.startswith("--") else word.lower().strip("-0123456789")
    if stem not in _SHORT_NAMES:
        return Mention(word, start, end, strength, is_short=False)
    is_beside_account = stem != "auth" and pattern(_ACCOUNT).search(text, max(0, start - 50), start)
    if stem not in _COMMON_WORDS or is_beside_account or pattern(_AFTER_A_SHORT_NAME).match(text, end):
        return Mention(word, start, end, Strength.LIKELY, is_short=True)
    return Mention(word, start, end, strength, is_short=False) if strength is Strength.WEAK else None
