"""Finds secrets by their shape alone: well-known services' keys, private keys and the passwords in URLs."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.heuristics import is_placeholder
from codeagent_eval.core.redaction.scan import IndexedText, Span, pattern

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
    # The match runs to the end marker. If there is none, it runs as far as the lines of base64 go.
    r"(?:(?:(?!-----BEGIN)[^;|&$]){0,7000}?-----END [A-Z0-9 ]{0,60}-----"
    r"|(?:(?:\\[nr]|\s|\d+[→\t]|(?!))++[A-Za-z0-9+/=]{16,}+)*)"
)
# This matches the lines of a private key that were numbered, or whose start was cut off.
_KEY_LINES = (
    r"(?m)(?:(?<![A-Za-z0-9+/\\])|(?<=\\n))(?:(?=[a-z0-9+/]{0,80}[A-Z])(?=[A-Z0-9+/]{0,80}[a-z])[A-Za-z0-9+/]{32,}+=*+"
    r"(?=\r?$|\\[nr])|[A-Za-z0-9+/]++=*+(?=(?:\r?\n|\\n)[^\n]{0,80}?-{4,5} ?END [A-Z0-9 ]{0,40}PRIVATE KEY))"
)
# In serialised JSON a token can follow the two characters of an escaped newline.
_TOKEN_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_MIXED = r"(?=[\w-]{0,200}[0-9A-Z])(?=[\w-]{0,200}[A-Za-z0-9]{10})"  # tells a key from a long hyphenated name
# Every match holds one of its hints. A hint in lower-case letters and digits is a whole word, and any other is a piece.
_TOKENS = {
    "sk rk": rf"[sr]k[-_]{_MIXED}[\w-]{{16,}}|sk-(?:ant-|proj-)[\w-]{{16,}}|sk-[a-z]{{20,}}",
    "ghp gho ghu ghs ghr pat glpat": r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    "AKIA ASIA": r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    "AIza ya29 gocspx": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "xoxa xoxb xoxc xoxd xoxe xoxp xoxr xoxs xapp slack": (
        r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}"
    ),
    "hf npm_ gsk r8 whsec dop shpat": r"(?:hf|npm|gsk|r8|whsec|dop_v1|shpat)_[A-Za-z0-9]{24,}",
    "xai pplx pypi tvly": rf"(?:xai|pplx|pypi|tvly)-{_MIXED}[\w-]{{30,}}",
    "dckr lin ntn sbp sb glsa lsv2 pcsk figd sntrys sntryu": (
        rf"(?:dckr_pat|lin_api|ntn|sbp|sb_secret|glsa|lsv2|pcsk|figd|sntry[su])_{_MIXED}[\w+/=-]{{24,}}"
    ),
    "nvapi tskey glrt gldt hvs dp ATATT 1//0": (
        rf"(?:(?:nvapi|tskey|glrt|gldt)-|hvs\.|dp\.st\.(?:\w{{1,30}}\.)?|ATATT|1//0){_MIXED}[\w=-]{{24,}}"
    ),
    "LTAI AKID": r"LTAI[A-Za-z0-9]{12,20}\b|AKID[A-Za-z0-9]{32}\b",
    "AGE-SECRET LS0tLS1CRUdJTi": r"AGE-SECRET-KEY-1\w{20,}|LS0tLS1CRUdJTi[A-Za-z0-9+/]{20,}=*",  # PEM in base64
    "webhooks :AA": r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{20,}|(?:bot)?\d{8,10}:AA[\w-]{30,}",
    "sg": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"eyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]*)?",  # JSON web token
}
# These start with a run of 32 letters and digits, and have no other hint.
_LONG_TOKENS = r"dapi[0-9a-f]{32}|[0-9a-f]{32}\.[A-Za-z0-9]{16}\b"  # Databricks and Zhipu
_BLANK = r"(?i)[_-](?:x{12,}$|your[_-])"
_PASSWORD_HASH = r"\$(?:2[aby]|[156y]|apr1|argon2i?d?)\$[\w./$=,+]{20,}"
_URL_PASSWORD = (  # It may hold `/` or `#`, where a port would be all digits.
    r":(?://|\\/\\/)[^\s:/\"'\[]{0,200}:((?!\d+[?#,\"'])[^\s/]{1,400}(?=@)"
    r"|(?!\d{1,5}(?:[/\\?,\"']|#[a-z/]*\W)|[$<{%])[^\s\"'@]{1,400}(?=@[\w\[]))"
)
_BEFORE_A_HOST = (
    _URL_PASSWORD,
    r"://((?=[A-Za-z_-]{0,200}\d)[\w-]{20,200})(?=(?::[^\s/@]{0,40})?@)",  # a token as the user
    r":(?<=\w:)([^\s:]{1,200})(?=@(?:tcp|unix)\()",
    r":thin:\w{1,60}/([^\s@]{1,200})(?=@)",
)
_BY_HINT = {hint: shape for hints, shape in _TOKENS.items() for hint in hints.split()}
_BY_WORD = {hint.encode(): shape for hint, shape in _BY_HINT.items() if hint.isalnum() and hint.islower()}
_BY_PIECE = {hint: shape for hint, shape in _BY_HINT.items() if hint.encode() not in _BY_WORD}
_WORDS = frozenset(_BY_WORD)


def shaped_secrets(scan: IndexedText) -> Iterator[Span]:
    text = scan.text
    shapes = {_BY_WORD[word] for word in scan.words & _WORDS}
    shapes.update(shape for piece, shape in _BY_PIECE.items() if piece in text)
    if max(map(len, scan.words), default=0) >= 32:
        shapes.add(_LONG_TOKENS)
    for shape in shapes:
        found = pattern(f"{_TOKEN_START}(?:{shape})").finditer(text)
        yield from (match.span() for match in found if not pattern(_BLANK).search(match[0]))
    if b"private" in scan.words:
        yield from _private_keys(text)
    if "$" in text:
        yield from (match.span() for match in pattern(_PASSWORD_HASH).finditer(text))
    if "@" in text:
        for shape in _BEFORE_A_HOST:
            yield from (match.span(1) for match in pattern(shape).finditer(text) if not is_placeholder(match[1]))


def _private_keys(text: str) -> Iterator[Span]:
    yield from (match.span() for match in pattern(_PRIVATE_KEY).finditer(text))
    if pattern(r"PRIVATE KEY ?--|Private-Lines:").search(text):
        yield from (match.span() for match in pattern(_KEY_LINES).finditer(text))
