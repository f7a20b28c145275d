"""Finds the value that code or a settings file gives to a secret's name."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.bare_values import bare_secret, is_clearly_code
from codeagent_eval.core.redaction.heuristics import is_distinctive, reads_as_words
from codeagent_eval.core.redaction.literals import Literal, literal_at
from codeagent_eval.core.redaction.names import USAGE_PLACEHOLDER, Mention, Strength, assigned_strength
from codeagent_eval.core.redaction.scan import GUTTER, Span, line_end, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_MAX_LINES = 60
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
_SCHEME = r"(?i)(?:bearer|basic|token|api-?key|bot) "
# A flag or a directive takes the next word as its value, whatever that looks like.
_DIRECTIVE = r"(?:\b(?:ENV|ARG|setx|setenv|set(?: -\w+)?|define|login \S{1,200})\s+|\bconfig(?:ure)? (?:set )?\S*)$"
_HELP_TEXT = (
    rf" (?:{USAGE_PLACEHOLDER}|string|option|argument|instead|flags?|args?"
    r"|(?i:the|an?|is|are|was|to|of|for|in|on|or|and|not|if|from|with|when|can|will|may|must|via|that|has|does))(?!\S)"
    r"|\s{2,}[A-Za-z]+ "
)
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
# These may give the name a value, so it must look like a secret: the next argument, a comparison, a setter's argument.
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
        name = name._replace(strength=assigned_strength(name, match["sign"]))
        return _after_sign(text, name, match["sign"], match.end())
    gap = pattern(r"""[ \t]{1,20}(?!-)|["'], ?(?=["'])""").match(text, name.end)
    if not gap or name.strength < Strength.TOKEN or not (value := literal_at(text, gap.end())):
        return []
    if name.word.startswith("-"):
        is_help = not value.is_quoted and pattern(_HELP_TEXT).match(text, name.end)
        return [] if is_help else _span_if_secret(value, name.strength)
    is_directive = pattern(_DIRECTIVE).search(text, line_start(text, name.start, 220), name.start)
    is_keyword = (
        name.word.isupper()
        or "_" in name.word
        or pattern(r"login \S+\s+$").match(is_directive[0] if is_directive else "")
    )
    is_sql = name.word == "PASSWORD" and text[gap.end()] == "'"
    return _span_if_secret(value, name.strength) if is_sql or (is_directive and is_keyword) else []


def linked_values(text: str, name: Mention) -> Iterator[Span]:
    """Reads fallbacks, defaults, pairs of a name and a value, XML, form fills and arguments."""
    if not pattern(_ANY_LINKED).match(text, name.end):
        return
    for form in (*_OWN_VALUES, *_NEAR_VALUES):
        match = pattern(form).match(text, name.end)
        if not match or not (value := _linked_literal(text, match.end())) or is_clearly_code(text, value):
            continue
        is_own = form in _OWN_VALUES or (name.word.isupper() and _is_looked_up(text, name))
        is_plain_markup = text[match.end() - 1] == ">" and text[name.start - 1] != "<" and text[name.end] != "<"
        if (is_own and not is_plain_markup) or is_distinctive(value.value):
            yield from _span_if_secret(value, name.strength)


def _is_looked_up(text: str, name: Mention) -> bool:
    call = r"""(?i)(?:env\w*|get\w*|fetch|define|setdefault|config)\(["']$"""
    return bool(pattern(call).search(text, max(0, name.start - 30), name.start))


def _linked_literal(text: str, at: int) -> Literal | None:
    if text[at - 1] in ">[" and (content := pattern(r"[^<\n]{1,500}?(?=\]\]>|</)").match(text, at)):
        return Literal(content[0], content.span(), True)
    return literal_at(text, at)


def _span_if_secret(value: Literal, strength: Strength) -> list[Span]:
    return [value.span] if is_secret_value(value.value, strength) else []


def _after_sign(text: str, name: Mention, sign: str, at: int) -> list[Span]:
    """Returns the secrets in the value that starts at `at`, just after the assignment's sign."""
    if name.strength >= Strength.LIKELY and (block := pattern(_BLOCK).match(text, at)):
        return list(_block_lines(text, name, block.end()))
    is_expansion = text[max(0, name.start - 2) : name.start] == "${"
    if is_expansion and (default := pattern(r"-?([^}\n]{1,200})\}").match(text, at)):
        is_default = sign in (":", ":=") and not pattern(r"[?+].*|\d+(?::\d+)?\}").fullmatch(default[0])
        return (
            _span_if_secret(Literal(default[1].strip("\"'"), default.span(1), True), name.strength)
            if is_default
            else []
        )
    if pattern(_LIST).match(text, at):
        return list(_list_items(text, name, at))
    if not (value := literal_at(text, at)):
        return []
    if scheme := pattern(_SCHEME).match(text, value.span[0]):
        token = literal_at(text, scheme.end())
        if token and _is_credential(text, name, token):
            return _span_if_secret(token, Strength.TOKEN)
        return []
    if value.is_quoted:
        # The quote may only close a string that held the name, as in `"Password: " + hint`.
        is_closer = pattern(r"\s|[,;)+]+(?:[\s\\]|\w{0,20}[+,]?$)").match(value.value) and reads_as_words(value.value)
        return [] if is_closer else _span_if_secret(value, name.strength)
    return bare_secret(text, name, sign, value)


def _is_credential(text: str, name: Mention, token: Literal) -> bool:
    """Tells the word after `Bearer` or `Basic` from the rest of a sentence, such as "Token expired"."""
    if is_distinctive(token.value) or not reads_as_words(token.value):
        return True
    is_in_a_sentence = pattern(r" [a-z]+ ").match(text, token.span[1])
    return name.word.lower().endswith("authorization") and not is_in_a_sentence and not is_clearly_code(text, token)


def _list_items(text: str, name: Mention, at: int) -> Iterator[Span]:
    """Yields the secrets in `["…", "…"]`, or in a YAML list."""
    form = _LIST
    for _ in range(_MAX_LINES):
        if not (prefix := pattern(form).match(text, at)) or not (item := literal_at(text, prefix.end())):
            return
        if is_distinctive(item.value):
            yield from _span_if_secret(item, name.strength)
        form = _NEXT_ITEM
        at = item.span[1]


def _block_lines(text: str, name: Mention, at: int) -> Iterator[Span]:
    """Yields the lines of a YAML block scalar, which are those indented further than its name."""
    depth = name.start - line_start(text, name.start, 200)
    for _ in range(_MAX_LINES):
        end = line_end(text, at, 4000)
        line = text[at:end].rstrip()
        if at - line_start(text, at, 200) <= depth:
            return
        if is_secret_value(line, name.strength):
            yield at, at + len(line)
        if not (following := pattern(_NEXT_LINE).match(text, end)):
            return
        at = following.end()
