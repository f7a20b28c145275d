"""Tells from the name of a variable, field, flag or column how likely it is to hold a secret."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Strength(IntEnum):
    """Says how strongly a name implies that its value is a secret."""

    NONE = 0
    WEAK = 1
    """Only a value that looks generated is a secret, as under `key` or `signature`."""
    LIKELY = 2
    """A value that mixes letters with digits or symbols is a secret too, as under `STRIPE_KEY`."""
    TOKEN = 3
    """The name is that of a secret which a program made."""
    PASSWORD = 4
    """The name is that of a secret which a person may have chosen, so plain words count too."""


class Mention(NamedTuple):
    """Locates one occurrence of a secret's name in a text."""

    word: str
    start: int
    end: int
    strength: Strength
    is_short: bool
    """It is true for a word such as `pass`, which usually means something else."""


STEMS = (b"pass", b"pw", b"secret", b"token", b"key", b"cred", b"auth")
"""Every English name of a secret holds one of these, or one of the whole words below."""
WHOLE_WORDS = frozenset(b"pat psk pswd pin sig signature salt pepper bearer sessionid mnemonic jwt otp totp".split())
CHINESE_NAMES = {
    **dict.fromkeys(("密码", "密碼", "口令"), Strength.PASSWORD),
    **dict.fromkeys(("密钥", "秘钥", "私钥", "金鑰", "密鑰", "令牌", "凭证", "凭据", "授权码"), Strength.TOKEN),
}

USAGE_PLACEHOLDER = r"(?:[A-Z]+_)*(?:PASS(?:W(?:OR)?D|PHRASE)?|PWD?|SECRET|TOKEN|KEY|VALUE|TEXT|STRING|ARG)"
"""This matches the word that stands for a secret in a program's help, as in `--password PASSWORD`."""

_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# These endings say which copy or spelling of a secret is meant.
_QUALIFIER = (
    r"(?: (?:value|val|base|b|hex|str|string|plain|plaintext|text|raw|data|prod|production|live|staging|dev|test|local"
    r"|new|old|default|confirm|confirmation|v))+$"
)
# These endings name something about a secret, and not the secret.
_ABOUT = (
    r" (?:file|path|ur[il]|dir|ids?|name|min|max|limit|ttl|exp\w*|type|kind|count|len|length|size|usage|env|var|ref"
    r"|endpoint|header|prefix|label|field|error|policy|arn|version|at|time|ms|seconds|budget|regex|pattern|rate)$"
)
_PASSWORD = (
    r"(?:passw(?:or)?d|pass ?phrase|passcode|secret|requirepass|masterauth|(?:store|key|ssh|db|bind|root)(?:pass|pw))"
)
_SHORT_PASSWORD = r"\b(?:pass|pwd?|pswd|psk|mnemonic)"
_OTHER_PASS = (
    r"\b(?:all|first|second|last|next|one|single|multi|should|must|did|is|not|to|render|by|tests|checks) pass$"
)
_KEY_KINDS = "api|access|private|priv|secret|signing|encryption|license|master|account|auth|app|admin|role|subscription"
_TOKEN = rf"(?:token|(?:{_KEY_KINDS}) ?key|\w pat|credential|bearer)"
_OTHER_TOKEN = (
    r"\b(?:max|min|num|next|prev|page|eos|bos|pad|unk|per|first|last|cancel\w*|design|has|is|use|continuation) token$"
)
_PUBLIC = r"\b(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency) key$"
_LIKELY = (
    rf"{_PASSWORD}s?\b|\b(?:credentials|creds?|pin|pepper|otp|totp|sessionid)$"
    rf"|(?:{_KEY_KINDS}) ?(?:keys?|tokens?)\b|^(?:authorization|proxy authorization)$"
)
_WEAK = r"(?:key|\bauth|\bsig|signature|salt|jwt|\bpat)$|\btoken\b"


@lru_cache(maxsize=8192)
def strength_of(name: str) -> Strength:
    if chinese := [strength for word, strength in CHINESE_NAMES.items() if word in name]:
        return chinese[0]
    words = re.sub(_QUALIFIER, "", " ".join(re.findall(_PART, name[-100:])).lower())
    if re.search(f"{_ABOUT}|{_OTHER_PASS}|{_PUBLIC}|{_OTHER_TOKEN}", words):
        return Strength.NONE
    if re.search(f"(?:{_PASSWORD}|{_SHORT_PASSWORD})$|secret ?key$", words):
        return Strength.PASSWORD
    if re.search(f"{_TOKEN}$", words):
        return Strength.TOKEN
    if re.search(_LIKELY, words) or (name.isupper() and re.search(r"\w key$|\btoken\b", words)):
        return Strength.LIKELY
    return Strength.WEAK if re.search(_WEAK, words) else Strength.NONE


def assigned_strength(name: Mention, sign: str) -> Strength:
    """Returns the strength of a name that is assigned a value, which makes some likely names explicit."""
    if name.strength is not Strength.LIKELY:
        return name.strength
    if name.is_short:
        is_test_result = name.word in ("PASS", "Pass") and sign != "="
        is_password = name.word.lower().startswith(("pass", "pw")) and not is_test_result
        return Strength.PASSWORD if is_password else name.strength
    if name.word.isupper() and re.search(r"PASSW|PASSPHRASE|SECRET", name.word):  # as in `DB_PASSWORD_ADMIN`
        return Strength.PASSWORD
    is_token = name.word.isupper() and (sign == "=" or re.search(r"TOKEN_|API_?KEY_", name.word))
    return Strength.TOKEN if is_token or name.word.lower().endswith(("authorization", "credentials")) else name.strength


def names_secret(name: str) -> bool:
    """Tells whether a variable or an argument holds a secret, by its name."""
    return name.lower() == "cookie" or (name != "PWD" and strength_of(name) >= Strength.LIKELY)
