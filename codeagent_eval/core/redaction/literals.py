"""Reads a value out of a text, and tells from its looks whether it can be a secret."""

from functools import lru_cache
from typing import NamedTuple

from codeagent_eval.core.redaction.names import CHINESE_NAMES, Strength
from codeagent_eval.core.redaction.scan import MASK, Span, pattern

# A quote that is never closed, as in text that was cut short, runs to the end of its line.
QUOTED = (
    r"""(?:[bru@$]|N(?='))?(?:"{3}\s{0,20}([^\n"]{1,4000})|'{3}\s{0,20}([^\n']{1,4000})|\\"([^"\n]{0,4000}?)\\\""""
    r"""|"((?:[^"\\\n]|\\.){0,4000}+)"?|'((?:[^'\n]|(?<=\\)'(?=\w)|'\\?''?(?=\w)){0,4000}+)'?|`([^`\n]{0,4000})`"""
    r"""|[“‘「]([^”’」\n]{1,200})[”’」])"""
)
_BARE = r"""(?:(?![&;][\w -]{1,30}=|</)[!#-&(-\[\]-_a-~¡-ɏ]|["'`](?=[A-Za-z0-9])|\\(?![nrt"'\s])){1,4000}+"""
_REFERENCE = (
    r"\$\{.*|\$\(.*|\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)(?:[/.:-].*)?|.*\$\{\w[^}]*\}.*|#?\{\{.*"
    r"|#?\{[\w.\[\]'\"() :!-]*\}?|<[\w .:/|-]*>?|\[[A-Za-z _-]*\]|%\w+%|%\(?\w*\)?[sdvq]|(?:op|vault|arn|env"
    r"|file):[/\w].*"
    r"|\\(?:033|e|x1b)\[.*|[\W_]*|.*(?:\*{3}|•{3}|[xX]{5}).*|.{0,16}(?:\.\.\.|…).{0,4}"
)
_STAND_IN_WORD = (
    r"tests?|testing|fake|mock(?:ed)?|dummy|example|sample|your|placeholder|here|invalid|valid|wrong|bad|expired"
    r"|redacted|stub|some|todo|xxx+|foo|bar|replace"
)
_SECRET_WORD = (
    r"(?i:passw|passphrase|pwd|secret|token|apikey)|(?:(?<![A-Za-z])(?i:pass|key|cred|auth)|Pass|Key|Cred|Auth)"
)
_KEYWORD = (
    r"(?i)none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|number|text|any|unknown"
    r"|await|new|return|raise|continue|break|pass(?:ed)?|fail(?:ed)?|error|ok|required|optional|missing|set|unset"
    r"|enabled|disabled|empty|read|write|inherit|include|omit|same-origin|value|data|input|name|type|object"
    r"|function|async|hidden"
    r"|(?:new-|current-)?password|passwd|token|api[_-]?key|key|bearer|basic|user|username|email|varchar|masked|n/a"
)
_PLACE = (
    r"(?:[~.]{0,2}/|[A-Za-z]:\\)[\w./\\ @*-]*|[a-z][\w+]*://.*|[\w.+-]+@[a-z][\w-]*(?:\.[a-z][a-z\d-]*)*\.[a-z]{2,}"
    r"|@?[a-z][\w.@-]*(?:/[\w.@*\[\]-]+)+/?(?::\d+)*|[\w./-]+\.(?:[jt]sx?|py|go|rs|md|json|ya?ml|toml|txt|sh"
    r"|pem|key|env"
    r"|html|css|sql|log|csv|java|rb|com|org|net|io|dev|test|local|internal)(?::[\d:-]+)?"
)
_ACCESS = r"[&*!(\[{]*(?:\.\.\.)?[A-Za-z_$][\w$]*+(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*+)++[!?]?(?:[\W].*)?"
_CALL = r"[&*!(\[\]{]*[A-Za-z_$][\w$]*+!?[(\[<{].*"
# The digits in these do not make a password.
_TECHNICAL = (
    r"(?i)(?:sha|md|base|utf|oauth|argon|pbkdf|ed|secp|aes|rsa|[hre]s|u?int|float|ipv|http|tls|web|auth|python|sqlite"
    r"|chacha|poly|bip|iso|rfc|pkcs|win|arm|amd|gpt|[xpuif])[-#]?(?:[1-68]|16|20|32|39|64|86|128|256|384|509"
    r"|512|1305|25519)"
    r"(?!\d)(?:[kr]1|id)?(?![a-z](?-i:(?<=[a-z])))|\b(?:e2e|k8s|i18n|a11y|s3|ec2|2fa|1password)\b|\bv\d+(?:\.\d+)*\b"
    r"|\b\d+-?(?:bits?|bytes?|chars?|characters?|digits?|days?|hours?|minutes?|min|seconds?|ms|[kmg]b|px|[smhdkx])\b"
    r"|\b\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?"
)
# These mix letters with digits or symbols too.
_NOTATION = (
    r"--?[a-z][a-z-]*(?:=.*)?|[\w.-]+=[\w.@-]+|\\.*|.*(?:\]\(|://|&(?:#x?\w+|quot|amp|lt|gt)\b).*|//.*|#[0-9a-f]{3,8}"
    r"|[\w./-]+(?:[<>=~]=|@)[v^~]?\d+\.[\w.*-]+|[\w.-]+/[\w.-]+#\d+|\S*\.[a-z]{1,4}:\d+\b.*|(?:\w+_\w+|\w+\|\w+)\|.*|.*\[\w-\w.*"
    r"|0x[0-9a-f]{1,16}|(?i:sha\d*|md5|h1)[:-].*|\(?[0-9a-f]{7}\)?|\([\w/-]+\)?"
)
_PROSE = (
    r"(?i)\b(?:the|an?|is|are|was|be|to|of|for|in|on|or|and|not|no|if|from|with|by|that|this|it|as|must|should|your"
    r"|enter|use[sd]?|via|when|required|invalid|missing|password|token|secret|key|string)\b"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Literal(NamedTuple):
    value: str
    span: Span
    is_quoted: bool


def literal_at(text: str, at: int) -> Literal | None:
    """Reads the quoted string or the bare word that starts there."""
    if quoted := pattern(QUOTED).match(text, at):
        group = quoted.lastindex or 0
        return Literal(quoted[group], quoted.span(group), True)
    if not (bare := pattern(_BARE).match(text, at)):
        return None
    value = bare[0] if bare[0].endswith((MASK, "...")) else bare[0].rstrip(",;:)}].")
    return Literal(value, (at, at + len(value)), False)


def is_stand_in(value: str) -> bool:
    """Tells whether it refers to a secret or marks its place, as `$TOKEN`, `<key>` and `your-key-here` do."""
    if value.startswith(MASK):
        return not value[len(MASK) :][:1].isalnum()
    if len(value) > 200:
        return False
    if pattern(_REFERENCE).fullmatch(value):
        return True
    if not pattern(r"[A-Za-z_ .:-]+(?:(?<=[_-])(?:[12]|123(?:45?6?)?|456|789))?").fullmatch(value):
        return False
    words = [each.lower() for each in pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(value)]
    is_marked = any(map(pattern(_STAND_IN_WORD).fullmatch, words))
    return is_marked and not is_generated(value) and (len(words) < 3 or mentions_secret(value) or words[0] == "sk")


def mentions_secret(value: str) -> bool:
    return bool(pattern(_SECRET_WORD).search(value))


def is_hex(value: str) -> bool:
    """Commits, checksums and ids look like this too, so it takes a closer name to call one a secret."""
    return bool(pattern(rf"{_UUID}|(?:0x)?(?=\d*[a-f])[0-9a-f]{{16,}}").fullmatch(value))


@lru_cache(maxsize=4096)
def is_generated(value: str) -> bool:
    """Tells whether it holds a long run of characters that a program chose at random."""
    if is_hex(value):
        return True
    if not pattern(r"[\w+/=.~%|:-]{12,}").fullmatch(value):
        return False
    runs = pattern(r"[A-Za-z0-9]{12,}").findall(value)
    if any(map(_is_random, runs)):
        return True
    letters = pattern(r"[\W_]").sub("", value)
    return (
        len(letters) >= 16 and len(letters) > 0.85 * len(value) and _has_three_classes(letters) and _is_random(letters)
    )


def _is_random(run: str) -> bool:
    in_words = sum(len(each) for each in pattern(r"[A-Z]?[a-z]{3,}").findall(run) if pattern("[aeiouy]").search(each))
    changes = len(pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(run))
    if run.islower() or run.isupper():
        return changes >= min(5, len(run) // 3)
    is_camel_case = pattern(
        r"(?:[A-Z]?(?=[a-z]{0,3}[aeiouy]|(?<=[AEIOU]))[a-z]{2,}+|(?<=[a-z])(?:Id|To|Of|By|In))+"
    ).fullmatch(run)
    return not is_camel_case and changes >= 0.3 * len(run) and (in_words < 0.5 * len(run) or changes > 0.4 * len(run))


def _has_three_classes(value: str) -> bool:
    return all(pattern(each).search(value) for each in ("[a-z]", "[A-Z]", r"\d"))


def is_code(value: str) -> bool:
    """Tells whether a bare value is a call or a look-up."""
    if not pattern(f"{_ACCESS}|{_CALL}").fullmatch(value[:200]):
        return False
    head = pattern(r"(?<=\w)[(\[<{]").split(value[:200])[0]
    if head.startswith(("process.env.", "secrets.", "env.")):
        return True
    has_odd_digits = pattern(r"[A-Za-z]\d+[a-z]|\d{3}|[@#%^~]|\w\$").search(pattern(_TECHNICAL).sub("", head))
    return not has_odd_digits and not is_generated(head)


def is_place(value: str) -> bool:
    """Tells whether it is a path, a URL, a host or an e-mail address."""
    is_base64 = "." not in value and len(value) >= 20 and _has_three_classes(value) and is_generated(value)
    return not is_base64 and bool(pattern(_PLACE).fullmatch(value[:300]))


@lru_cache(maxsize=4096)
def is_mixed(value: str) -> bool:
    """Tells whether it is one word that mixes letters with digits or symbols, as passwords and keys do."""
    if len(value) < 6 or not pattern(r"[!-~¡-ɏ]+").fullmatch(value) or is_stand_in(value) or is_place(value):
        return False
    if pattern(_NOTATION).fullmatch(value[:300]):
        return False
    if is_generated(value):
        return True
    if is_code(value):
        return False
    rest = pattern(_TECHNICAL).sub("", value).strip("*").rstrip("?!")
    return bool(pattern("[A-Za-z]").search(rest) and pattern(r"\d|\w[!@#$%^&*?+~]+\w|[a-z][#$%]$").search(rest))


def is_strong(value: str) -> bool:
    """Tells whether it looks like a password even with no name right beside it."""
    if len(value) < 8 or not is_mixed(value):
        return False
    if is_generated(value):
        return not is_hex(value)
    has_symbol = pattern(r"\w[!@#$%^&*]").search(value) and pattern(r"\d").search(value)
    has_odd_digits = pattern(r"[a-z]\d[a-z]|[a-z][_-]?\d{2,4}$").search(value) and _has_three_classes(value)
    return bool(has_symbol or has_odd_digits)


def is_passphrase(value: str) -> bool:
    """Tells whether it is three or more plain words that are neither a sentence nor about secrets."""
    if not pattern(r"[A-Za-z]{2,}(?:[ ._-][A-Za-z]{2,}){2,11}|(?:[A-Z][a-z]{2,}){4,}").fullmatch(value):
        return False
    is_sentence = pattern(_PROSE).search(value.replace("_", " ")) if " " in value else mentions_secret(value)
    return not (is_sentence or value.isupper() or is_stand_in(value) or is_place(value))


def is_distinctive(value: str) -> bool:
    """Tells whether it can be taken for a secret where ordinary words and names could stand too."""
    return is_mixed(value) or (is_passphrase(value) and len(pattern(r"[ A-Z-]+").split(value)) >= 4)


def is_secret_value(value: str, strength: Strength) -> bool:
    """Judges a string that is certainly the value of a name of that strength."""
    if strength <= Strength.WEAK:
        return strength is Strength.WEAK and len(value) >= 16 and is_generated(value) and _is_one_piece(value)
    if value.isdigit():
        return len(value) >= (4 if strength is Strength.PASSWORD else 8)
    if strength is Strength.LIKELY:
        return is_mixed(value) or (is_distinctive(value) and " " not in value)
    if (
        len(value) < (3 if strength is Strength.PASSWORD else 5)
        or is_stand_in(value)
        or pattern(_KEYWORD).fullmatch(value)
        or is_place(value)
    ):
        return False
    if " " in value:
        is_sentence = pattern(_PROSE).search(value) or pattern(r"[(){};=]").search(value)
        return (
            any(map(is_mixed, value.split()[:12]))
            or (strength is Strength.PASSWORD and not is_sentence)
            or is_passphrase(value)
        )
    if not value.isascii() and mentions_chinese_secret(value):
        return False
    is_a_name = mentions_secret(value) and pattern(r"[A-Za-z_.:-]+").fullmatch(value)
    return not is_a_name or (strength is Strength.PASSWORD and value.islower() and "." not in value)


def _is_one_piece(value: str) -> bool:
    """A cache key joins a hash to words or to a version."""
    return bool(pattern(r"[\w+/=%-]+").fullmatch(value)) and not (
        is_place(value) or pattern(r"(?:[a-z]{2,}-){2}").match(value)
    )


def mentions_chinese_secret(value: str) -> bool:
    return any(word in value for word in CHINESE_NAMES)
