"""Finds secrets that a sentence states, in English or Chinese, and those that merely occur near their name."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.heuristics import (
    is_distinctive,
    is_generated,
    is_hex,
    is_mixed,
    is_passphrase,
    is_place,
    is_strong,
)
from codeagent_eval.core.redaction.literals import Literal, literal_at
from codeagent_eval.core.redaction.names import Mention, Strength
from codeagent_eval.core.redaction.scan import Span, line_end, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_OWNER = r"(?: (?:for|of|on|to|in|at|from|I|we|you|that|which)(?: [^\s:,]{1,60}){1,6}?| \([^()\n]{1,40}\))?"
_VERB = (
    r"(?:(?:is|was|are|be|to|as|becomes|reads|equals|remains|it's|use)\b(?: (?:now|still|just|set to"
    r"|currently|actually))?)"
)
_LINE_BREAK = r"(?:\s{0,8}```\w{0,12}\n|[ \t]{0,8}\r?\n\s{0,20})"
_STATED = (
    rf"(?i)[`*]{{0,2}}{_OWNER}(?:(?:'s(?: been)?(?: (?:set|changed) to)?"
    rf"|,? (?:(?:will|should|must|would|has been|was|is|now) )?(?:(?:changed"
    rf"|reset|set) )?{_VERB}):?"
    rf"| ?[:=]| (?:-+>?|[—–→]))(?:{_LINE_BREAK}| {{1,4}})(?:\*\*)?"
)
_STATED_LATER = r"[\w ,'-]{1,60}? (?:is|was):? "
_PLAIN_WORDS = (
    rf"{_OWNER} is:? ([A-Za-z]{{5,30}}(?:(?: (?!and )[a-z]{{2,20}}){{3,7}})?)(?=[.,;!]?(?:\r?\n|$)|[.,;] "
    r"| and )"
)
# These say what state a password is in, and not what it is.
_DESCRIBES = (
    r"(?i)\w+(?:ed|ing|ly|ble|al|ive|ous|[ea]nt|ure|ory|ary|ect|id|ic|less|ful|own|text|er)"
    r"|blank|short|strong|there|right|stale|below|above|ready|unique|private|secret|given|taken|chosen"
    r"|written|clear|plain"
    r"|simple|complex|random|unsafe|default|wrong|available|enough|again|broken|forgotten|unclear|lowercase|uppercase"
)
_HAN = r"[\u4e00-\u9fff]"
_STATED_IN_CHINESE = (
    rf" ?(?:{_HAN}{{0,10}}?(?:[是为為成用到]了?|如下)[:：]?|{_HAN}{{0,10}}[:：=])(?:{_LINE_BREAK}| {{0,2}})(?:\*\*)?"
)
_ADJACENT = (
    r"""(?:[`*"']{0,2}(?:[ \t]{0,60}[|│][ \t]{0,60}|[ \t]{1,60})|,(?=\S)| ?[(（]|[\u4e00-\u9fff]{1,12} ?"""
    r"""|(?<=[^\x00-\x7f]))(?:\*\*)?"""
)
_BEFORE = (
    rf"(?: (?:is|as|for) (?:(?:the|my|our|your|its|an?)(?: \w+){{0,3}} )?| ?(?:作为|当作|当|就是|是){_HAN}{{0,8}})$"
)
_WORD = r"""[A-Za-z0-9][^\s"'`,;()\[\]{}<>=\\\x80-\U0010ffff]{7,}+=*"""
_LITERAL = rf"""(?P<quoted>(?<=["'])(?<!\w.)[^\s"'`]{{8,200}}(?=["']))|{_WORD}"""
# The next line counts if it is one word, or one assignment, which a comment or a sentence above it may announce.
_ALONE_BELOW = (
    r"""\s{1,4}(?:```\w{0,12}\n)?[ \t]{0,40}(?:[\w ]{1,40}= ?["'][^\s"']{8,200}["'];?|[^\s=:]{8,200}=*)(?=\r?\n|$)"""
)
_ASSIGNED = r"""(?i)(?:value"?[:=] ?| = |\(|enter |type )["']$"""
_IDENTIFIES = (
    r"(?i)(?:commit|sha\d*|hash|id|checksum|digest|version|rev|ref|run|request|branch|integrity)(?: \w+\))?\W{1,5}$"
)
_CHARACTERS_BEHIND = 60
_CHARACTERS_AHEAD = 140


def stated_values(text: str, name: Mention) -> Iterator[Span]:
    """Reads "the password for staging is …", "API key …", "密码是…" and "use … as the password"."""
    for form in (_STATED, _STATED_IN_CHINESE, _ADJACENT):
        match = pattern(form).match(text, name.end)
        value = literal_at(text, match.end()) if match else None
        if value and _is_secret_in_sentence(text, value, name, is_stated=form != _ADJACENT):
            start, end = value.span
            yield start, end - 2 * (value.value.endswith("**") and text[start - 2 : start] == "**")
            return
    if name.word.lower() in ("password", "passphrase") and (words := pattern(_PLAIN_WORDS).match(text, name.end)):
        is_one_word = " " not in words[1] and not pattern(_DESCRIBES).fullmatch(words[1])
        if (is_one_word and is_secret_value(words[1], name.strength)) or is_distinctive(words[1]):
            yield words.span(1)
    if name.strength >= Strength.TOKEN:
        later = pattern(_STATED_LATER).match(text, name.end)
        if later and (value := literal_at(text, later.end())) and is_strong(value.value):
            yield value.span
    if name.strength >= Strength.TOKEN or name.is_short:
        yield from _stated_before_name(text, name)


def _stated_before_name(text: str, name: Mention) -> Iterator[Span]:
    """Reads "use … as the password"."""
    if not (link := pattern(_BEFORE).search(text, line_start(text, name.start, 50), name.start)):
        return
    start = line_start(text, link.start(), 200)
    for word in pattern(r"""[^\s"'`\x80-\U0010ffff]+""").findall(text, start, link.start())[-1:]:
        if is_distinctive(word) and (name.strength is not Strength.TOKEN or is_strong(word) or is_hex(word)):
            at = text.rfind(word, start, link.start())
            yield at, at + len(word)


def _is_secret_in_sentence(text: str, value: Literal, name: Mention, is_stated: bool) -> bool:
    word = value.value
    if name.strength is Strength.WEAK:
        is_plain_key = (
            name.word.lower().endswith(("key", "bearer"))
            and is_stated
            and is_strong(word)
            and not pattern(r"^\d\*|\.\d").search(word)
        )
        return is_plain_key or is_secret_value(word, Strength.WEAK)
    is_password = name.strength is Strength.PASSWORD or name.is_short
    if word.isdigit():
        return is_password and len(word) >= (4 if is_stated else 6)
    if word.startswith("("):
        return False
    if value.is_quoted and pattern(r"\s").match(word):  # The quote closes a string that held the name.
        return False
    if is_mixed(word):
        is_specific = name.strength is Strength.TOKEN and name.word.lower() != "token"
        return is_password or is_stated or is_specific or is_strong(word) or is_generated(word) or word.count("-") >= 2
    if is_distinctive(word):
        return is_stated or "-" in word or (value.is_quoted and is_password)
    if is_passphrase(word) and "-" in word:
        return is_password and is_stated
    if not (is_stated and is_password):
        return False
    is_in_quotes = value.is_quoted and text[value.span[0] - 1] != "`"
    return (is_in_quotes or not name.word.isascii()) and word.isascii() and is_secret_value(word, name.strength)


def nearby_secrets(text: str, name: Mention, read_to: int) -> tuple[list[Span], int]:
    """Returns the literals near a name that look like nothing but a secret, and how far the text has been read."""
    start = max(read_to, line_start(text, name.start, _CHARACTERS_BEHIND))
    end = line_end(text, name.end, _CHARACTERS_AHEAD)
    if below := pattern(_ALONE_BELOW).match(text, end):
        end = below.end()
    spans = []
    # A literal that starts within reach is read to its end.
    for match in pattern(_LITERAL).finditer(text, start, line_end(text, end, 400)):
        if match.start() >= end:
            break
        word = match[0] if match["quoted"] else match[0].rstrip(".:")
        is_plain = word.isalpha() and (word.islower() or word.istitle())
        if not is_plain and _is_nearby_secret(text, word, match.start(), name):
            spans.append((match.start(), match.start() + len(word)))
        read_to = match.end()
    return spans, max(read_to, start)


def _is_nearby_secret(text: str, word: str, at: int, name: Mention) -> bool:
    end = at + len(word)
    if at <= name.start < end or pattern(r"[\w/.\\#@$:-]").match(text[at - 1 : at]) or text[end : end + 1] == "(":
        return False
    is_password = name.strength is Strength.PASSWORD
    is_assigned = bool(pattern(_ASSIGNED).search(text, max(0, at - 12), at))
    if is_hex(word):
        is_secret = is_assigned or (len(word) >= 24 and 0 < at - name.end < 60)
    elif is_assigned and is_password and (is_passphrase(word) or pattern(r"[a-z]{5,}\d{2,}").fullmatch(word)):
        is_secret = is_distinctive(word)
    else:
        is_secret = is_strong(word) and (is_password or is_generated(word) or bool(pattern("[!@#$%^&*]").search(word)))
    if not is_secret or is_place(word) or pattern(r"/[A-Z]+_|[a-z]{3}-[0-9a-f]{8}-").search(word):
        return False
    return not pattern(_IDENTIFIES).search(text, max(0, at - 30), at)
