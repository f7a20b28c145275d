"""Finds secrets that have no name of their own: a password after its account, and the value of a cookie."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.heuristics import is_distinctive, is_generated, is_placeholder, is_strong
from codeagent_eval.core.redaction.literals import QUOTED, literal_at
from codeagent_eval.core.redaction.names import Strength
from codeagent_eval.core.redaction.scan import IndexedText, Span, holds_any, line_end, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_CALL_STEMS = (b"login", b"logon", b"signin", b"sign in", b"auth", b"credential", b"connect", b"hmac", b"hashpw")
_CALL_WORDS = frozenset(b"pdo mysqli ldap bind bcrypt argon2 jwt fernet signup".split())
_LOGS_IN = r"(?:log[io]n|sign_?(?:in|up)|authenticate)\w{0,30}|auth|credentials?(?:\.create)?|authentication(?:token)?"
_TAKES_A_SECRET = (
    r"connect(?:ion)?|pdo|mysqli|(?:ldap_)?bind(?:_s)?|fernet|hmac\w{0,12}(?:\.new)?|hashpw"
    r"|(?:bcrypt|argon2|jwt)\.(?:hash|compare|check|sign|verify|encode|decode)\w{0,4}"
)
_CALL = (
    rf"(?i)(?:(?P<login>{_LOGS_IN})|{_TAKES_A_SECRET})(?:\(|(?:(?<=auth)|(?<=credentials)) ?[=:] ?[(\[])"
    r"(?P<arguments>(?:\s{0,40}[^\s()\]]|\([^()\n]{0,80}\)|\](?=[,)])|(?!)){0,300}+)"
)
_SENTENCE_WORDS = frozenset(
    b"login logins log logged logging sign signin creds credentials account authenticate ssh unlock".split()
)
_LOGIN_PHRASE = (
    r"(?i)(?:log(?:ged|ging)?[ -]?(?:in|on)(?:to|s)?|sign[ -]?in|creds|credentials|account|authenticate"
    r"|ssh|unlock)(?=[ ,]|\.?$|\.?\n|\**:\**\s)"
)
_REST_OF_SENTENCE = r"(?::\**\s{1,4})?(?:(?!\. |\":)[^\n{}]){0,120}"
_WEAK_PASSWORD = r"[A-Za-z]{4,}\d+[!@#$]*|\w+(?:-\w+){2,}|\w{16,}"
_CHINESE_LOGIN_PHRASE = r"登[录陆入錄]|[账帐][号户]|帳號|用户名"
_CHINESE_LOGIN_INITIALS = "登账帐帳用"
_ACCOUNT = r"""[`"']?[\w.+\\-]{2,60}(?:@[\w.-]{1,80})?[`"']?"""
_PAIR = (
    rf"(?<![\w./:@-])(?!(?i:https?|ssh|id|commit|h1)\b){_ACCOUNT}(?P<sign> ?[/／] ?| ?: ?|,? (?:and|with"
    r"|using) |[,，、] ?| ?和 ?)"
)
_ADDRESS_PAIR = r"@[\w-]{1,60}(?:\.[\w-]{1,60}){1,4}[`\"']?(?: / |:(?!\d+\b))"
_ENCODERS = frozenset({b"base64", b"btoa", b"b64encode"})
_BASIC_AUTH = r"""(?:(?:btoa|from|encode)\(b?|echo (?:-n )?|printf )["']?[\w.@-]{1,60}:([^\s"']{6,200})"""
_COOKIES = r"""(?i)(?:cookies?["']?\]?(?: ?[:=] ?|, ?| )|-b )["'`]?(?=[\w.-]{1,100}=)"""
_COOKIE = r""" ?([\w.-]{1,100})=([^\s;"'`\\]{0,4000})(;?)"""
_COOKIE_FIELD = r"""(?i)(?:sess(?:ion)?(?:_?id)?|sid)["']?(?:: ?|, ?(?:["']?value["']?[:=] ?)?|=)(?=["'])"""
_SESSION_COOKIE = r"(?i)sess|sid$|token|auth|jwt|remember|login"


def login_secrets(scan: IndexedText) -> Iterator[Span]:
    yield from _in_calls(scan)
    yield from _in_sentences(scan)
    yield from _in_cookies(scan)
    if not scan.words.isdisjoint(_ENCODERS):
        yield from _in_basic_auth(scan.text)


def _in_calls(scan: IndexedText) -> Iterator[Span]:
    """Reads `login("me", "…")`, `auth=("me", "…")`, `getConnection(url, "me", "…")` and `jwt.sign(claims, "…")`."""
    text = scan.text
    if "'" not in text and '"' not in text:
        return
    places = scan.places_of_any(_CALL_STEMS)
    places += [at for word in scan.words & _CALL_WORDS for at in scan.word_places(word)]
    read_to = 0
    for at in sorted(places):
        if at >= read_to and (call := pattern(_CALL).match(text, at)):
            read_to = call.end()
            yield from _in_arguments(text, call.start("arguments"), read_to, is_login=bool(call["login"]))


def _in_arguments(text: str, start: int, end: int, is_login: bool) -> Iterator[Span]:
    # The last string may hold a bracket, at which the call only seemed to end.
    strings = [
        string for string in pattern(QUOTED).finditer(text, start, line_end(text, end, 200)) if string.start() < end
    ]
    for string in strings:
        group = string.lastindex or 0
        value = string[group]
        before = text[max(start, string.start() - 40) : string.start()].rstrip()
        if before.endswith((":", "=")):  # It has a name of its own, which decides.
            continue
        is_later = before.endswith(",")
        is_after_account = is_login and len(strings) == 2 and before.endswith(("',", '",')) and " " not in value
        looks_secret = is_distinctive(value) if is_later or "hash" in text[start - 12 : start] else is_strong(value)
        if looks_secret or (is_after_account and is_secret_value(value, Strength.PASSWORD)):
            yield string.span(group)


def _in_sentences(scan: IndexedText) -> Iterator[Span]:
    """Reads "log in with me@shop.test / …" and "账号 admin/…"."""
    text = scan.text
    read_to = 0
    for start in _login_sentence_starts(scan):
        unread = max(start, read_to - 60)
        read_to = next(pattern(_REST_OF_SENTENCE).finditer(text, start)).end()
        for pair in pattern(f"(?=({_PAIR}))").finditer(text, unread, read_to):
            if (value := literal_at(text, pair.end(1))) and _follows_account(value.value, pair["sign"]):
                yield value.span
    if "@" in text:
        for pair in pattern(_ADDRESS_PAIR).finditer(text):
            if (value := literal_at(text, pair.end())) and is_strong(value.value) and "/" not in value.value:
                yield value.span


def _login_sentence_starts(scan: IndexedText) -> list[int]:
    """Returns, in order, the places from which a sentence may give an account and its password."""
    text = scan.text
    places = [at for word in scan.words & _SENTENCE_WORDS for at in scan.word_places(word)]
    phrases = [match for at in places if (match := pattern(_LOGIN_PHRASE).match(text, at))]
    starts = [phrase.end() for phrase in phrases]
    for phrase in phrases:
        at = phrase.start()
        # The account comes first in "admin / … is the login".
        if pattern(r" (?:is|are|as) (?:the|my|our)(?: \w+)? $").search(text, max(0, at - 30), at):
            starts.append(line_start(text, at, 100))
    if holds_any(text, _CHINESE_LOGIN_INITIALS):
        starts += [max(0, phrase.start() - 50) for phrase in pattern(_CHINESE_LOGIN_PHRASE).finditer(text)]
    return sorted(starts)


def _follows_account(value: str, sign: str) -> bool:
    if sign == " / ":
        return is_distinctive(value)
    is_tight = sign in ("/", ":", "／") or sign.strip() in ("and", "with", "using")
    is_weak_password = is_distinctive(value) and pattern(_WEAK_PASSWORD).fullmatch(value)
    return is_strong(value) or bool(is_tight and is_weak_password)


def _in_basic_auth(text: str) -> Iterator[Span]:
    """Reads the `user:password` that is about to be encoded for an `Authorization` header."""
    for match in pattern(_BASIC_AUTH).finditer(text):
        if is_distinctive(match[1]):
            yield match.span(1)


def _in_cookies(scan: IndexedText) -> Iterator[Span]:
    text = scan.text
    places = list(scan.places(b"cookie"))
    if b"curl" in scan.words:
        places += [flag.start() + 1 for flag in pattern(" -b ").finditer(text)]
    read_to = 0
    for at in sorted(places):
        if at < read_to:
            continue
        if header := pattern(_COOKIES).match(text, at):
            read_to = header.end()
            while cookie := pattern(_COOKIE).match(text, read_to):
                if _is_secret_cookie(cookie[1], cookie[2]):
                    yield cookie.span(2)
                read_to = cookie.end()
            continue
        read_to = line_end(text, at, 160)
        for field in pattern(_COOKIE_FIELD).finditer(text, at, read_to):
            if (value := literal_at(text, field.end())) and is_distinctive(value.value):
                yield value.span


def _is_secret_cookie(name: str, value: str) -> bool:
    if pattern(_SESSION_COOKIE).search(name):
        return is_secret_value(value, Strength.TOKEN)
    return not is_placeholder(value) and (is_generated(value) or is_distinctive(value))
