"""Finds the value that code or a settings file gives to a secret's name."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.literals import Literal, literal_at
from codeagent_eval.core.redaction.looks import (
    is_code,
    is_distinctive,
    is_mixed,
    is_passphrase,
    is_secret_value,
    mentions_secret,
)
from codeagent_eval.core.redaction.names import Mention, Strength
from codeagent_eval.core.redaction.scan import GUTTER, Span, line_end, line_start, pattern

_MOST_LINES = 60
_OPENS = r"""(?=(?:[bru@$N])?\\?["'`])"""
_CLOSERS = r"""[\\"'`\]*]{0,3}"""
_NEXT_LINE = rf"[ \t]{{0,20}}\r?\n{GUTTER}"
_TYPE = (
    r"(?:\??: ?[&A-Za-z][\w.\[\]|<>&'?, ]{0,30}?(?= ?= )| (?:string|As String|\{ get; \w+; \})(?= =)|\[\d*\](?= ?=))?"
)
_SIGN = r"(?P<sign>[ \t]{0,40}(?::=|=>|<-|(?:\?\??|\|\|)?=(?!=)|:(?!:)|：)(?:\*\*)?[ \t]{0,40})"
_WRAPPER = (
    r"(?:(?:new )?(?:\[\]byte|(?:\w{1,20}(?:\.|::)){0,2}(?:Secret\w{0,10}|String|Some|from|str|encode|Text|sensitive"
    rf"|b64encode|btoa|base64encode|new))\( ?{_OPENS}){{0,2}}"
)
_YAML_TAG = r"(?:(?:!!str|&[a-z_-]{1,30}) )?"
_ASSIGNMENT = rf"{_CLOSERS}{_TYPE}{_SIGN}(?:{_NEXT_LINE}{_OPENS}(?![^\n]{{0,80}}[\"']:))?{_WRAPPER}{_YAML_TAG}"
_BLOCK = rf"[|>][-+]?{_NEXT_LINE}"
_LIST = rf"(?:\[|(?=\r?\n))(?:{_NEXT_LINE}(?:- )?| ?)(?:{_OPENS}|(?<=- )(?!\S+:\s))"
_NEXT_ITEM = rf"""["']?,?(?:{_NEXT_LINE}(?:- |{_OPENS})|(?<=,) ?{_OPENS})"""
_BASE64 = r"[\w+/]+=+|(?=.*[A-Z].*[A-Z])(?!.*(?:Token|Auth|Key))(?=.*[a-z])[A-Za-z\d+/]{8,}"
_SCHEME = r"(?i)(?:bearer|basic|token|api-?key|bot) "
# A flag or a directive takes the next word as its value, whatever that looks like.
_DIRECTIVE = r"(?:\b(?:ENV|ARG|setx|setenv|set(?: -\w+)?|define|login \S{1,200})\s+|\bconfig(?:ure)? (?:set )?\S*)$"
# A variable or a type is told from a plain password by its case, or by being named after one.
_PLAIN_PASSWORD = r"(?!.*(?:[Pp]assword|Secret|Str|String|Type|Field)$)(?:[a-z]+(?:-[a-z]+)*|(?:[A-Z][a-z]+)+)"
_HELP_TEXT = r" (?:[A-Z_]+|[A-Z]?[a-z]{1,5}|string|option|argument|instead)(?!\S)|\s{2,}[A-Za-z]+ "
_VALUE_KEY = r"(?i:(?:default|string|parameter|option)?_?value|default|secret_?string|text|val|content|input)"
_FIELD = rf"""[\\"']{{0,2}}{_VALUE_KEY}[\\"']{{0,2}}"""
# These give the name a value that is certainly its own.
_OWN_VALUES = (
    # A fallback: `env.SECRET || "…"`, `os.getenv("SECRET") or "…"`, `.unwrap_or("…")`, `| default("…")`.
    r"""(?:["'\])]{0,3}|\s?[:=] ?[^\n;,]{1,100}?)\s{0,20}(?:\|\||\?\?|\?:|\bor\b|\.(?:unwrap_or|orElse"""
    r"""|getOrElse)\w{0,5}\("""
    rf"(?:\|_?\| )?|\| ?default[( ]|\b(?:[Dd]efault(?:Value)?|fallback)(?: ?[=:]|\()|\{{(?= [\"']))\s{{0,20}}{_OPENS}",
    # A name and a value side by side, in JSON, YAML, XML or a form.
    rf"""[\\"']{{0,2}},?(?:{_NEXT_LINE}|\s{{0,20}})(?:[\\"']{{0,2}}\w{{1,20}}[\\"']{{0,2}} ?[:=] ?"[^"\n]{{0,60}}",?"""
    rf"(?:{_NEXT_LINE}| ?)){{0,2}}(?<![A-Za-z]){_FIELD} {{0,20}}[:=] ?",
    rf"""\\?" ?\{{[^{{}}]{{0,300}}?\b(?:default|value) {{0,20}}= ?{_OPENS}""",  # HCL
    rf"""(?:</\w{{1,10}}>|["'][^<>\n]{{0,60}}>)(?:{_NEXT_LINE}| *)<(?:string|value)>""",  # XML
    r"""(?:["'][^<>\n]{0,60}| \w+="[^<>\n]{0,60})?>(?:<!\[CDATA\[)?(?=[^<\n]{1,500}</)""",
    # A field that is filled in, and a setter.
    rf"""[^\n()]{{0,40}}\){{1,2}}\s{{0,20}}\.(?i:fill|type|send_?keys|set_?value|press_?sequentially|set)\({_OPENS}""",
    rf"(?i:_?(?:field|input|box))?\.(?i:fill|type|send_?keys|set_?text|set_?value)\({_OPENS}",
)
# These may, so the value must look the part: the next argument, a comparison, a setter's argument.
_NEAR_VALUES = (
    rf"""[\\"'\])]{{0,6}},(?:{_NEXT_LINE}| ?)(?:with: )?{_OPENS}""",
    rf"""["'\])]{{0,2}}(?: ?[=!]==? ?|\.(?:equals|toBe|toEqual)\(|\.value ?= ?)[ ]?{_OPENS}""",
    rf"\( ?{_OPENS}",
    rf" ?= ?[^\n;?]{{1,80}}?(?:\? [^\n;]{{1,80}}? :|\?|\bthen|\belse) {_OPENS}",  # a condition
    rf">{_NEXT_LINE}(?=\S+\s{{1,40}}</)",
    rf"""["']?:{_NEXT_LINE}(?:- )?(?=\S+\r?(?:\n|$))(?!\S*:\s)""",
)
_ANY_LINKED = "|".join((*_OWN_VALUES, *_NEAR_VALUES))


def assigned_value(text: str, name: Mention) -> list[Span]:
    """Reads `name = value` in any of its spellings, and `--name value`."""
    if match := pattern(_ASSIGNMENT).match(text, name.end):
        return _after_sign(text, name, match["sign"], match.end())
    gap = pattern(r"""[ \t]{1,20}(?!-)|["'], ?(?=["'])""").match(text, name.end)
    if not gap or name.strength < Strength.TOKEN or not (value := literal_at(text, gap.end())):
        return []
    if name.word.startswith("-"):
        is_help = not value.is_quoted and pattern(_HELP_TEXT).match(text, name.end)
        return [] if is_help else _judged(value, name.strength)
    is_directive = pattern(_DIRECTIVE).search(text, line_start(text, name.start, 220), name.start)
    is_keyword = (
        name.word.isupper()
        or "_" in name.word
        or pattern(r"login \S+\s+$").match(is_directive[0] if is_directive else "")
    )
    is_sql = name.word == "PASSWORD" and text[gap.end()] == "'"
    return _judged(value, name.strength) if is_sql or (is_directive and is_keyword) else []


def linked_values(text: str, name: Mention) -> Iterator[Span]:
    """Reads fallbacks, defaults, pairs of a name and a value, XML, form fills and arguments."""
    if not pattern(_ANY_LINKED).match(text, name.end):
        return
    for form in (*_OWN_VALUES, *_NEAR_VALUES):
        match = pattern(form).match(text, name.end)
        if not match or not (value := _linked_literal(text, match.end())):
            continue
        is_own = form in _OWN_VALUES or (name.word.isupper() and _is_looked_up(text, name))
        is_plain_markup = text[match.end() - 1] == ">" and text[name.start - 1] != "<" and text[name.end] != "<"
        if (is_own and not is_plain_markup) or is_distinctive(value.value):
            yield from _judged(value, name.strength) if value.is_quoted or not is_code(value.value) else ()


def _is_looked_up(text: str, name: Mention) -> bool:
    call = r"""(?i)(?:env\w*|get\w*|fetch|define|setdefault|config)\(["']$"""
    return bool(pattern(call).search(text, max(0, name.start - 30), name.start))


def _linked_literal(text: str, at: int) -> Literal | None:
    if text[at - 1] in ">[" and (content := pattern(r"[^<\n]{1,500}?(?=\]\]>|</)").match(text, at)):
        return Literal(content[0], content.span(), True)
    return literal_at(text, at)


def _judged(value: Literal, strength: Strength) -> list[Span]:
    return [value.span] if is_secret_value(value.value, strength) else []


def _after_sign(text: str, name: Mention, sign: str, at: int) -> list[Span]:
    if name.strength >= Strength.LIKELY and (block := pattern(_BLOCK).match(text, at)):
        return list(_block_lines(text, name, block.end()))
    is_expansion = text[max(0, name.start - 2) : name.start] == "${"
    if is_expansion and (default := pattern(r"-?([^}\n]{1,200})\}").match(text, at)):
        is_default = sign in (":", ":=") and not pattern(r"[?+].*|\d+(?::\d+)?\}").fullmatch(default[0])
        return _judged(Literal(default[1].strip("\"'"), default.span(1), True), name.strength) if is_default else []
    if pattern(_LIST).match(text, at):
        return list(_list_items(text, name, at))
    if not (value := literal_at(text, at)):
        return []
    if scheme := pattern(_SCHEME).match(text, value.span[0]):
        token = literal_at(text, scheme.end())
        is_token = token and (is_distinctive(token.value) or pattern(_BASE64).fullmatch(token.value))
        return [token.span] if token and is_token else []
    if value.is_quoted:
        is_closer = pattern(r"\s|[,;)+]").match(value.value) and not is_mixed(value.value)  # as in "Password: " + x
        if name.is_short and is_passphrase(value.value):
            return [value.span]
        return [] if is_closer else _judged(value, name.strength)
    return _bare_value(text, name, sign, value)


def _list_items(text: str, name: Mention, at: int) -> Iterator[Span]:
    """Yields the secrets in `["…", "…"]`, or in a YAML list."""
    form = _LIST
    for _ in range(_MOST_LINES):
        if not (lead := pattern(form).match(text, at)) or not (item := literal_at(text, lead.end())):
            return
        if is_distinctive(item.value):
            yield from _judged(item, name.strength)
        form, at = _NEXT_ITEM, item.span[1]


def _bare_value(text: str, name: Mention, sign: str, value: Literal) -> list[Span]:
    """Without quotes, a value may as well be a variable, a type or the start of a sentence."""
    start = value.span[0]
    is_shell = sign == "=" and (name.word.isupper() or name.word.startswith("-"))
    if not is_shell and name.strength >= Strength.TOKEN and _starts_line(text, name):
        rest = text[start : line_end(text, start, 300)].partition(" #")[0].rstrip()
        if _is_words_of_a_setting(rest, name.strength):
            return [(start, start + len(rest))]
    word = value.value
    if is_code(word) and not (is_shell and "(" not in word and "[" not in word and not mentions_secret(word)):
        return []
    is_numbered_variable = (
        pattern(r"[a-z]\w*[A-Za-z]\d(?:_[a-z]+)*").fullmatch(word) and mentions_secret(word) and not is_shell
    )
    if is_numbered_variable and name.strength is not Strength.PASSWORD:
        return []
    is_keyword_argument = pattern(r"[,)]").match(text, value.span[1]) or mentions_secret(word) or "_" in word
    is_form_field = name.strength is Strength.PASSWORD and not is_keyword_argument
    is_in_a_query = sign == "=" and (is_form_field or text[name.start - 1 : name.start] in ("?", "&", ";"))
    is_password = name.strength is Strength.PASSWORD and (word.isdigit() or ("-" in word and is_passphrase(word)))
    return _judged(value, name.strength) if is_shell or is_in_a_query or is_password or is_distinctive(word) else []


def _starts_line(text: str, name: Mention) -> bool:
    before = pattern(rf"{GUTTER}(?:- )?(?:[\w-]+\.)*")
    return bool(before.fullmatch(text, line_start(text, name.start, 120), name.start))


def _is_words_of_a_setting(rest: str, strength: Strength) -> bool:
    """YAML and INI take the rest of the line, spaces and all."""
    words = rest.split()
    if not words or rest[-1] in ",;{([" or is_code(words[0]) or words[0] in ("await", "new", "not", "lambda"):
        return False
    if len(words) > 1 and not is_mixed(words[0]) and any(each in ("=", "|", "+", "?", "||", "if") for each in words):
        return False
    if len(words) > 1:
        is_remark = is_mixed(words[0]) and words[1][0] in "(/-—"
        has_secret = any(map(is_mixed, words)) and len(words) <= 6 and not is_remark
        return has_secret or (strength is Strength.PASSWORD and rest.islower() and is_passphrase(rest))
    if strength is Strength.PASSWORD:
        is_word = pattern(_PLAIN_PASSWORD).fullmatch(rest) or is_passphrase(rest)
    else:
        is_word = pattern(r"[a-z]{12,}|[a-z]+(?:-[a-z]+){2,}").fullmatch(rest) is not None
    return bool(is_word) and is_secret_value(rest, strength)


def _block_lines(text: str, name: Mention, at: int) -> Iterator[Span]:
    """Yields the lines of a YAML block scalar, which are those indented further than its name."""
    depth = name.start - line_start(text, name.start, 200)
    for _ in range(_MOST_LINES):
        end = line_end(text, at, 4000)
        line = text[at:end].rstrip()
        if at - line_start(text, at, 200) <= depth:
            return
        if is_secret_value(line, name.strength):
            yield at, at + len(line)
        if not (following := pattern(_NEXT_LINE).match(text, end)):
            return
        at = following.end()
