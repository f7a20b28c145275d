"""Tells from its looks whether a value can be a secret."""

from functools import lru_cache

from codeagent_eval.core.redaction.names import CHINESE_NAMES, Strength
from codeagent_eval.core.redaction.scan import MASK, pattern

_REFERENCE = (
    r"\$\{.*|\$\(.*|\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)(?:[/.:-].*)?|.*\$\{\w[^}]*\}.*"  # shell
    r"|#?\{\{.*|#?\{[\w.\[\]'\"() :!-]*\}?|%\w+%|%\(?\w*\)?[sdvq]"  # templates and formats
    r"|(?:op|vault|arn|env|file):[/\w].*|\\(?:033|e|x1b)\[.*"  # a store's address, or a colour
    r"|<[\w .:/|-]*>?|\[[A-Za-z _-]*\]|[\W_]*|.*(?:\*{3}|•{3}|[xX]{5}|_xxx$).*|.{0,16}(?:\.\.\.|…).{0,4}"  # blanks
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
    r"(?:[~.]{0,2}/|[A-Za-z]:\\)[\w./\\ @*-]*|@?[a-z][\w.@-]*(?:/[\w.@*\[\]-]+)+/?(?::\d+)*"
    r"|[a-z][\w+]*://.*|[\w.+-]+@[a-z][\w-]*(?:\.[a-z][a-z\d-]*)*\.[a-z]{2,}"
    r"|[\w./-]+\.(?:[jt]sx?|py|go|rs|md|json|ya?ml|toml|txt|sh|pem|key|env|html|css|sql|log|csv|java|rb"
    r"|com|org|net|io|dev|test|local|internal)(?::[\d:-]+)?"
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
    r"--?[a-z][a-z-]*(?:=.*)?|(?:[a-z_.-]+|[A-Z\d_]+)=[\w.@-]+"  # a flag, or a setting
    r"|.*(?:\]\(|://|&(?:#\d+|#x[\da-f]+|quot|amp|lt|gt)\b).*|//.*|#[0-9a-f]{3,8}"  # links, entities and colours
    r"|[\w./-]+(?:[<>=~]=|@)[v^~]?\d+\.[\w.*-]+"  # a package's version
    r"|[\w.-]+/[\w.-]+#\d+|\S*\.[a-z]{1,4}:\d+\b.*"  # an issue, or a file's line
    r"|\\.*|(?:\w+_\w+|\w+\|\w+)\|.*|(?:[^|]+\|){4}.*|.*\[\w-\w.*"  # a regular expression
    r"|0x[0-9a-f]{1,16}|(?i:sha\d*|md5|h1)[:-].*|\(?[0-9a-f]{7}\)?|\([\w/-]+\)?"  # addresses, digests and asides
)
_CAMEL_CASE = r"(?:[A-Z]?(?=[a-z]{0,3}[aeiouy]|(?<=[AEIOU]))[a-z]{2,}+|(?<=[a-z])(?:Id|To|Of|By|In))+"
_NAME_OF_A_SECRET = r"[A-Z_]+|[A-Za-z_]+(?:[.:][A-Za-z_-]+)+|[a-z]+[A-Z][a-z]+"
_PROSE = (
    r"(?i)\b(?:the|an?|is|are|was|be|to|of|for|in|on|or|and|not|no|if|from|with|by|that|this|it|as|must|should|your"
    r"|enter|use[sd]?|via|when|required|invalid|missing|password|token|secret|key|string)\b"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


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
    if not any(map(pattern(_STAND_IN_WORD).fullmatch, words)) or is_generated(value):
        return False
    is_for_tests = len(words) == 2 and words[0] in ("test", "mock", "fake", "dummy", "sk")
    return len(words) == 1 or is_for_tests or mentions_secret(value)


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
    runs = pattern(r"[A-Za-z0-9]{12,}|(?<=[A-Z]_)[A-Za-z0-9]{10,}").findall(value)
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
    is_camel_case = pattern(_CAMEL_CASE).fullmatch(run)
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
    has_odd_digits = pattern(r"[A-Za-z]\d+[a-z]|\d{3}").search(pattern(_TECHNICAL).sub("", head))
    has_odd_symbols = pattern(r"""[^"'`]*?(?:[@#%^~]|\w[!$]\w)""").match(value[:200])
    return not (has_odd_digits or has_odd_symbols) and not is_generated(head)


def is_place(value: str) -> bool:
    """Tells whether it is a path, a URL, a host or an e-mail address."""
    is_random = "." not in value and _has_three_classes(value) and (value[0].isalpha() or is_generated(value))
    return bool(pattern(_PLACE).fullmatch(value[:300])) and (not is_random or ":" in value)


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
    rest = pattern(_TECHNICAL).sub("", value[:300]).strip("*").rstrip("?!")
    return bool(pattern("[A-Za-z]").search(rest) and pattern(r"\d|\w[!@#$%^&*?+~]+\w|[a-z][#$%]$").search(rest))


def is_strong(value: str) -> bool:
    """Tells whether it looks like a password even with no name right beside it."""
    if len(value) < 8 or not is_mixed(value):
        return False
    if is_generated(value):
        return not is_hex(value)
    has_symbol = pattern(r"\w[!@#$%^&*]|\d\?$").search(value) and pattern(r"\d").search(value)
    has_odd_digits = pattern(r"[a-z]\d[a-z]|[a-z][_-]?\d{2,4}$").search(value) and _has_three_classes(value)
    return bool(has_symbol or has_odd_digits)


def is_passphrase(value: str) -> bool:
    """Tells whether it is three or more plain words that are neither a sentence nor about secrets."""
    if not pattern(r"[A-Za-z]{2,}(?:[ ._-][A-Za-z]{2,}){2,11}|(?:[A-Z][a-z]{2,}){4,}").fullmatch(value):
        return False
    is_sentence = pattern(_PROSE).search(value) if " " in value else mentions_secret(value.replace("-secret-", "-"))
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
    is_password = strength is Strength.PASSWORD
    if len(value) < (3 if is_password else 5) or pattern(_KEYWORD).fullmatch(value):
        return False
    if is_stand_in(value) or is_place(value) or any(word in value for word in CHINESE_NAMES):
        return False
    if " " in value:
        has_mixed_word = any(map(is_mixed, value.split()[:12]))
        return has_mixed_word or is_passphrase(value) or (is_password and not _is_message(value))
    if not (mentions_secret(value) and pattern(r"[A-Za-z_.:-]+").fullmatch(value)):
        return True
    # It may only be the name of a header, a field or a variable that holds the secret.
    return not pattern(_NAME_OF_A_SECRET).fullmatch(value) and (is_password or "secret" in value.lower())


def _is_message(value: str) -> bool:
    """Tells a label or an error, such as "Must be longer", from a passphrase with spaces."""
    is_sentence = pattern(_PROSE).search(value) and (value[0].isupper() or mentions_secret(value))
    return bool(is_sentence or pattern(r"[(){};=]").search(value))


def _is_one_piece(value: str) -> bool:
    """A cache key joins a hash to words or to a version."""
    return bool(pattern(r"(?!(?:[a-z]{2,}-){2})[\w+/=%-]+").fullmatch(value)) and not is_place(value)
