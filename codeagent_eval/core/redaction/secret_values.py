"""Decides whether the value of a secret's name is hidden.

A leak is far worse than a needless mask. So under an explicit name, such as `password` or `api_key`, a value is hidden
unless it is clearly a reference, a type, a message or a placeholder. Under a weaker name it must look like a secret.
"""

from codeagent_eval.core.redaction.heuristics import (
    PROSE,
    is_distinctive,
    is_generated,
    is_mixed,
    is_passphrase,
    is_place,
    is_placeholder,
    mentions_secret,
    reads_as_words,
)
from codeagent_eval.core.redaction.names import CHINESE_NAMES, Strength
from codeagent_eval.core.redaction.scan import pattern

_KEYWORD = (
    r"(?i)none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|number|text|any|unknown"
    r"|await|new|return|raise|continue|break|pass(?:ed)?|fail(?:ed)?|error|ok|required|optional|missing|set|unset"
    r"|enabled|disabled|empty|read|write|inherit|include|omit|same-origin|value|data|input|name|type|object"
    r"|function|async|hidden"
    r"|(?:new-|current-)?password|passwd|token|api[_-]?key|key|bearer|basic|user|username|email|varchar|masked|n/a"
    r"|(?:access|refresh|id|auth|api|session|csrf)[_-]?token"
)
_FEWEST_DIGITS = {Strength.LIKELY: 8, Strength.TOKEN: 6, Strength.PASSWORD: 4}
_NAME_OF_A_SECRET = r"[A-Z]+(?:_[A-Z]+)+|[a-z][A-Za-z_]*(?:[.:][A-Za-z_-]+)+"
_CLEAR_PLACE = r"(?:~|\.\.?)/.*|/[a-z]+|[A-Za-z]:\\.*|/[A-Za-z.][a-z]+/.*|[a-z][\w+]*://.*|[a-z_./-]+\.[a-z]{2,4}"
_MESSAGE_WORD = (
    r"(?i)\b(?:must|should|cannot|please|enter|required|invalid|missing|incorrect|wrong|expired|failed|match|least"
    r"|characters|confirm|forgot|provided?|too (?:short|long|weak)|not (?:set|found|valid|configured))\b"
)


def is_secret_value(value: str, strength: Strength) -> bool:
    """Judges a string that is certainly the value of a name of that strength."""
    if strength <= Strength.WEAK:
        return strength is Strength.WEAK and len(value) >= 16 and is_generated(value) and _is_one_piece(value)
    if value.isdigit():
        return len(value) >= _FEWEST_DIGITS[strength]
    if strength is Strength.LIKELY:
        return is_mixed(value) or (is_distinctive(value) and " " not in value) or _is_random_word(value)
    is_password = strength is Strength.PASSWORD
    if len(value) < (3 if is_password else 5) or pattern(_KEYWORD).fullmatch(value):
        return False
    if is_placeholder(value) or _is_clearly_a_place(value) or any(word in value for word in CHINESE_NAMES):
        return False
    if " " in value:
        has_mixed_word = any(map(is_mixed, value.split()[:12]))
        return has_mixed_word or is_passphrase(value) or not _is_message(value, is_password)
    is_name_of_a_secret = mentions_secret(value) and pattern(_NAME_OF_A_SECRET).fullmatch(value)
    return not is_name_of_a_secret


def _is_random_word(value: str) -> bool:
    is_long_word = len(value) >= 12 and pattern(r"[!-~]+").fullmatch(value)
    return bool(is_long_word) and not (reads_as_words(value) or is_placeholder(value) or _is_clearly_a_place(value))


def _is_clearly_a_place(value: str) -> bool:
    """Tells whether it is the path or address of a secret. A random key can hold a slash or a dot too."""
    if not (pattern(_CLEAR_PLACE).fullmatch(value[:300]) and is_place(value)):
        return False
    return not value.startswith("/") or value.count("/") > 2 or reads_as_words(value)


def _is_message(value: str, is_password: bool) -> bool:
    """Tells a label or an error, such as "Must be longer", from a passphrase with spaces."""
    if not reads_as_words(value):
        return False
    if not is_password or pattern(_MESSAGE_WORD).search(value) or pattern(r"[(){};=]").search(value):
        return True
    return mentions_secret(value) and bool(pattern(PROSE).search(value)) and value[0].isupper()


def _is_one_piece(value: str) -> bool:
    """Tells a secret from a cache key, which joins a hash to words or to a version."""
    return bool(pattern(r"(?!(?:[a-z]{2,}-){2})[\w+/=%-]+").fullmatch(value)) and not is_place(value)
