"""Tells from a value's characters whether it is random, code, a path, a placeholder or a likely password."""

from functools import lru_cache

from codeagent_eval.core.redaction.scan import MASK, pattern

_VARIABLE = r"[A-Z_]+|[A-Z0-9]*_[A-Z0-9_]*|[a-z_]{1,5}|\d|(?=\w*(?i:pass|pw|secret|token|key|cred|auth))[A-Za-z_]+"
_INTERPOLATION = r"\$\{[\w!#][^}]*\}"
_REFERENCE = (
    rf"\$\{{(?:\{{.*|[\w.]+(?:[:(\[?|/ -].*)?)|\$\((?:[a-z<][\w./-]*(?:[ )].*)?|[A-Z_]+\)?|\(.*)?"  # shell
    rf"|\$(?:env:)?(?:{_VARIABLE})(?:[/.:-][\w$/.:>-]*)?"
    r"|#?\{\{.*|#?\{[\w.\[\]'\"() :!-]*\}?|%\w+%|%\(?\w*\)?[sdvq]"  # templates and formats
    r"|(?:op|vault|arn|env|file):[/\w].*"  # an address in a secret store
    r"|<[\w .:/|-]*>?|\[[A-Za-z _-]*\]"  # a blank to fill in
)
_BLANK = (
    r"[\W_]{0,7}|(\W)\1+|\\(?:033|e|x1b)\[.*"  # punctuation, or a terminal colour
    r"|[\w.-]{0,16}(?:\*{3}|•{3}|[xX]{5}|_xxx)[*•xX_-]*|.{0,16}(?:\.\.\.|…).{0,4}"  # already masked or shortened
)
_PLACEHOLDER_WORD = (
    r"tests?|testing|fake|mock(?:ed)?|dummy|example|sample|your|placeholder|here|invalid|valid|wrong|bad|expired"
    r"|redacted|stub|some|todo|xxx+|foo|bar|replace"
)
_SECRET_WORD = (
    r"(?i:passw|passphrase|pwd|secret|token|apikey)|(?:(?<![A-Za-z])(?i:pass|key|cred|auth)|Pass|Key|Cred|Auth)"
)
_PLACE = (
    r"(?:[~.]{0,2}/|[A-Za-z]:\\)[\w./\\ @*-]*|@?[a-z][\w.@-]*(?:/[\w.@*\[\]-]+)+/?(?::\d+)*"
    r"|[a-z][\w+]*://.*|[\w.+-]+@[a-z][\w-]*(?:\.[a-z][a-z\d-]*)*\.[a-z]{2,}"
    r"|[\w./-]+\.(?:[jt]sx?|py|go|rs|md|json|ya?ml|toml|txt|sh|pem|key|env|html|css|sql|log|csv|java|rb"
    r"|com|org|net|io|dev|test|local|internal)(?::[\d:-]+)?"
)
_ACCESS = r"[&*!(\[{]*(?:\.\.\.)?[A-Za-z_$][\w$]*+(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*+|(?!))++[!?]?(?:[\W].*)?"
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
# These notations mix letters with digits or symbols, and are still no secrets.
_NOTATION = (
    r"--?[a-z][a-z-]*(?:=.*)?|(?:[a-z_.-]+|[A-Z\d_]+)=[\w.@-]+"  # a flag, or a setting
    r"|.*(?:\]\(|://|&(?:#\d+|#x[\da-f]+|quot|amp|lt|gt)\b).*|//.*|#[0-9a-f]{3,8}"  # links, entities and colours
    r"|[\w./-]+(?:[<>=~]=|@)[v^~]?\d+\.[\w.*-]+"  # a package's version
    r"|[\w.-]+/[\w.-]+#\d+|\S*\.[a-z]{1,4}:\d+\b.*"  # an issue, or a file's line
    r"|\\.*|(?:\w+_\w+|\w+\|\w+)\|.*|(?:[^|]+\|){4}.*|.*\[\w-\w.*"  # a regular expression
    r"|0x[0-9a-f]{1,16}|(?i:sha\d*|md5|h1)[:-].*|\(?[0-9a-f]{7}\)?|\([\w/-]+\)?"  # addresses, digests and asides
)
_CAMEL_CASE = r"(?:[A-Z]?(?=[a-z]{0,3}[aeiouy]|(?<=[AEIOU]))[a-z]{2,}+|(?<=[a-z])(?:Id|To|Of|By|In))+"
PROSE = (
    r"(?i)\b(?:the|an?|is|are|was|be|to|of|for|in|on|or|and|not|no|if|from|with|by|that|this|it|as|must|should|your"
    r"|enter|use[sd]?|via|when|required|invalid|missing|password|token|secret|key|string)\b"
)
_WORD_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_UNPRONOUNCEABLE = r"(?i)[^aeiouy\d]{6}|q[^ul]|[jvx][^aeiouy\d]{2}[^aeiouy\dlr]|[^aeiouy\dbdn]j[^aeiouysw]"
_ABBREVIATION = (
    r"(?i)id|db|to|of|by|in|is|on|or|as|at|my|no|ok|os|io|js|ts|py|go|gh|ci|ui|pw|pwd|cfg|ctx|str|jwt|ssh|ssl|tls|sql"
    r"|src|tmp|msg|cmd|npm|sdk|smtp|https?|html|csrf|xml"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def is_placeholder(value: str) -> bool:
    """Tells whether the value is a reference or a placeholder, as `$TOKEN`, `<key>` and `your-key-here` are."""
    if value.startswith(MASK):
        return not value[len(MASK) :][:1].isalnum()
    if len(value) > 200:
        return False
    if pattern(_BLANK).fullmatch(value):
        return True
    if "${" in value and (rest := pattern(_INTERPOLATION).sub(" ", value)) != value:
        return reads_as_words(rest) and not pattern(r"[!#%^*]").search(rest)
    if pattern(_REFERENCE).fullmatch(value):
        return reads_as_words(value) or bool(pattern(r"\$\{?[A-Z0-9]*_|\$?\{\{ |\$\(\w+ |arn:|op://").match(value))
    if not pattern(r"[A-Za-z_ .:-]+(?:(?<=[_-])(?:[12]|123(?:45?6?)?|456|789))?").fullmatch(value):
        return False
    words = [word.lower() for word in pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(value)]
    if not any(map(pattern(_PLACEHOLDER_WORD).fullmatch, words)) or is_generated(value):
        return False
    is_for_tests = len(words) == 2 and words[0] in ("test", "mock", "fake", "dummy", "sk")
    return len(words) == 1 or is_for_tests or mentions_secret(value)


def mentions_secret(value: str) -> bool:
    return bool(pattern(_SECRET_WORD).search(value))


@lru_cache(maxsize=4096)
def reads_as_words(value: str) -> bool:
    """Tells whether the value is made of words, as names and paths are, and not of random characters."""
    parts = pattern(_WORD_PART).findall(pattern(_TECHNICAL).sub(" ", value[:300]))
    if any(pattern(_UNPRONOUNCEABLE).search(part) for part in parts if len(part) > 5):
        return False
    non_words = [part for part in parts if not _is_word(part)]
    return len(non_words) <= 1 or len(parts) - len(non_words) >= 1.5 * len(non_words) or len(value) < 8


def _is_word(part: str) -> bool:
    if pattern(_ABBREVIATION).fullmatch(part):
        return True
    return len(part) > 2 and bool(pattern("(?i)[aeiouy]").search(part)) and not pattern(_UNPRONOUNCEABLE).search(part)


def is_random_letters(value: str) -> bool:
    """Tells whether the value is a long run of letters that spell no words, so that a program must have chosen them."""
    if pattern(r"[a-z]{20,}|[A-Z]{20,}").fullmatch(value):  # Hardly any word is this long.
        return True
    return bool(pattern(r"[A-Za-z][A-Za-z+/]{11,}=*").fullmatch(value)) and not reads_as_words(value)


def is_hex(value: str) -> bool:
    """Tells whether the value is hexadecimal or a UUID, as commits, checksums and ids are too."""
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
    in_words = sum(len(word) for word in pattern(r"[A-Z]?[a-z]{3,}").findall(run) if pattern("[aeiouy]").search(word))
    part_count = len(pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(run))
    if run.islower() or run.isupper():
        return part_count >= min(5, len(run) // 3)
    is_camel_case = pattern(_CAMEL_CASE).fullmatch(run)
    return (
        not is_camel_case
        and part_count >= 0.3 * len(run)
        and (in_words < 0.5 * len(run) or part_count > 0.4 * len(run))
    )


def _has_three_classes(value: str) -> bool:
    return all(pattern(character_class).search(value) for character_class in ("[a-z]", "[A-Z]", r"\d"))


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
    if len(value) < 6 or not pattern(r"[!-~¡-ɏ]+").fullmatch(value) or is_placeholder(value) or is_place(value):
        return False
    if pattern(_NOTATION).fullmatch(value[:300]):
        return False
    if is_generated(value) or is_random_letters(value):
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
    is_sentence = pattern(PROSE).search(value) if " " in value else mentions_secret(value.replace("-secret-", "-"))
    return not (is_sentence or value.isupper() or is_placeholder(value) or is_place(value))


def is_distinctive(value: str) -> bool:
    """Tells whether the value looks like a secret even where ordinary words and names could occur."""
    return is_mixed(value) or (is_passphrase(value) and len(pattern(r"[ A-Z-]+").split(value)) >= 4)
