"""Removes secrets from text before it is sent to a judge, stored in a result or exported."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from codeagent_eval.core.text import one_line, printable

MASK = "[REDACTED]"
T = TypeVar("T")

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,60}-----|\Z)", re.DOTALL
)
_TOKEN_SHAPES = (
    r"(?:sk|pk|rk)[-_](?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}",  # OpenAI, Anthropic, Moonshot, DeepSeek, Stripe
    r"sk-(?:ant-|proj-)?[a-z]{20,}",
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    r"(?:hf|npm|gsk|r8|whsec|dop_v1|shpat)_[A-Za-z0-9]{24,}|(?:xai|pplx|pypi|tvly)-(?=[\w-]{0,200}[0-9A-Z])[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,}",  # JSON web token
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}\b",  # Zhipu
)
# In serialised JSON a token can follow the two characters of an escaped newline.
_TOKEN = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)

_QUOTED = r"""\\"[^"\n]{1,4000}?\\"|"(?:[^"\\\n]|\\.){1,4000}"|'[^'\n]{1,4000}'"""
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|[_.-]pass|[_.-]pwd|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|encryption|license|master|account|auth|app)[_-]?key|(?-i:_KEY))"
    r"(?:_(?:base|value|\d{1,3}|prod|live))?"
)
# Each pattern has the groups `lead`, which stays, and `value`, which goes.
_ALWAYS_SECRET = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<lead>://[^\s:/@]{0,200}:)(?P<value>(?!\d+[?#,\"'])[^\s/]{1,400})(?=@)",
        r"(?P<lead>authorization\\?[\"']?\s{0,4}[:=]\s{0,4}\\?[\"']?(?:bearer|basic|token) )(?P<value>[\w.~+/=-]{6,})",
        r"(?P<lead>\bbearer )(?P<value>[\w.~+/=-]{20,})",
        r"(?P<lead>\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,200}:)(?P<value>[^\s\"']+)",
        rf"(?P<lead>(?:\bmysql\w{{0,5}}\b[^\n|;&]{{0,200}}? (?-i:-p)|\bsshpass -p ?))(?P<value>{_QUOTED}|\S+)",
        rf"(?P<lead>--(?:password|token|api-key|secret) )(?P<value>{_QUOTED}|[^\s$<-]\S*)",
        r"(?P<lead>(?:密码|密钥|口令)[ ]?(?:[:：=]|是|为)[ ]?)(?P<value>[!-~]{4,})",
        r"(?P<lead>\bpassword is )(?P<value>(?=\S{0,100}[\d!@#$%])[!-~]{6,})",
    )
]
_ASSIGNMENT = re.compile(
    rf"(?P<lead>(?P<name>{_SECRET_NAME})\\?[\"']?(?:: ?str)?(?P<sign>[ \t]{{0,8}}(?::=|=>|=(?!=)|:(?!:))[ \t]{{0,8}}))"
    rf"(?P<value>{_QUOTED}|[^\s\"'\\]+)",
    re.IGNORECASE | re.ASCII,
)
# A bare value that is code rather than a secret: a call, a look-up, a type or a variable.
_CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[].*|(?:self|this|process|os|config|settings|args|req|env)\.[\w.!]+[,;)]*|\$[{(].*|\$[A-Z_]+\W*"
    r"|(?:None|null|nil|undefined|[Tt]rue|[Ff]alse|str|string|String|bytes|int|bool|await|new)\W*|[^\w]+"
)


def redact(text: str) -> str:
    text = _TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for pattern in _ALWAYS_SECRET:
        text = pattern.sub(_mask_value, text)
    return _ASSIGNMENT.sub(_mask_assignment, text)


def excerpt(text: str, limit: int) -> str:
    """The start of `text` as one redacted line. Redacting first keeps a cut from hiding a secret's shape."""
    return one_line(redact(printable(text.lstrip()[: limit + 5000])), limit)


def redact_all(value: T, keep: frozenset[str] = frozenset()) -> T:
    """A copy of a struct with every string redacted, but for the fields named in `keep`."""
    return msgspec.convert(_map_strings(msgspec.to_builtins(value), redact, keep), type(value))


def _map_strings(value: Any, change: Callable[[str], str], keep: frozenset[str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: item if key in keep else _map_strings(item, change, keep) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(item, change, keep) for item in value]
    return value


def _mask_value(match: re.Match[str]) -> str:
    value = match["value"]
    quote = '\\"' if value.startswith('\\"') else value[0] if value[0] in "\"'" else ""
    return f"{match['lead']}{quote}{MASK}{quote}"


def _mask_assignment(match: re.Match[str]) -> str:
    value = match["value"]
    if value.startswith(MASK):
        return match[0]
    is_env_line = match["sign"] == "=" and match["name"].isupper() and not value.startswith("$")
    if not is_env_line and _CODE.fullmatch(value):
        return match[0]
    return _mask_value(match)
