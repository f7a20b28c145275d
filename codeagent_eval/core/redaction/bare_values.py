"""Judges a value without quotes, which may as well be a variable, a type or the start of a sentence."""

from codeagent_eval.core.redaction.heuristics import (
    PROSE,
    is_code,
    is_distinctive,
    is_mixed,
    is_passphrase,
    is_strong,
    mentions_secret,
    reads_as_words,
)
from codeagent_eval.core.redaction.literals import Literal
from codeagent_eval.core.redaction.names import Mention, Strength
from codeagent_eval.core.redaction.scan import GUTTER, Span, line_end, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_IDENTIFIER = r"[&*!(\[{]*(?:\.\.\.)?[A-Za-z_$][\w$]*+"
_EXPRESSION = rf"{_IDENTIFIER}(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*+|(?!))*+[!?]?(?P<arguments>[(\[<{{|,;)].*)?"
_WELL_KNOWN_OBJECT = (
    r"[&*!(]*\$?(?i:self|this|cls|process|os|env|import|config|cfg|conf|settings|args|opts|options|params|props|req"
    r"|request|res|response|ctx|data|form|body|user|var|local|secrets|z|models|types)(?:\??\.|->)"
)
_TYPE = r"[&*]?(?:[A-Z][a-z]*)*(?:Token|Str|String|Key|Type|Field|Credentials?|Provider|Source)|Uint8Array|Buffer"
_SECRET_VARIABLE = r"_?(?:[a-z]+_)*(?:password|token|secret|key)|[A-Z]+(?:_[A-Z]+)+"
_DECLARATION = r"(?:\b(?:const|let|var|val|final|String|string|if|elif|while) |\b(?:self|this)\.)$"
_CODE_GOES_ON = r"[,;)}\]]|:\s| (?:[-+*/|&?=<>!{}]|(?:or|and|if|as|in|is)\b(?! [a-z]+ [a-z]+))"
_DESCRIPTION_WORD = r"(?i)\w+(?:ed|ing|ly|ble|tion|al)|[a-z]{1,3}|\w+'s|lambda|typeof|yield|match"


def bare_secret(text: str, name: Mention, sign: str, value: Literal) -> list[Span]:
    """Returns the span to hide, if there is one, for the unquoted value that `sign` assigns to the name."""
    start = value.span[0]
    is_shell = sign == "=" and (name.word.isupper() or name.word.startswith("-"))
    if name.word.startswith("--") and sign.startswith(":"):  # a CSS variable, or a flag that is being explained
        return [value.span] if is_strong(value.value) else []
    is_everyday_word = name.is_short and sign != "=" and not _starts_line(text, name)  # as in "one pass: fast"
    if name.strength < Strength.TOKEN or is_everyday_word:
        looks_secret = not is_code(value.value) and (is_shell or is_distinctive(value.value) or value.value.isdigit())
        return [value.span] if looks_secret and is_secret_value(value.value, name.strength) else []
    line = text[start : line_end(text, start, 300)].partition(" #")[0].rstrip()
    if not is_shell and _starts_line(text, name) and _is_secret_with_spaces(line, name.strength):
        return [(start, start + len(line))]
    if not is_secret_value(value.value, name.strength) or is_clearly_code(text, value):
        return []
    following = line[len(value.value) :]
    is_in_a_query = sign == "=" and text[name.start - 1 : name.start] in ("?", "&", ";")
    if is_shell or is_in_a_query:
        return [value.span]
    if _is_reference(text, name, sign, value.value, following) or _starts_a_sentence(
        value.value, following, name.strength
    ):
        return []
    return [value.span]


def is_clearly_code(text: str, value: Literal) -> bool:
    """Tells whether the value is clearly a call, a subscript, or a field that holds a secret."""
    word = value.value
    if value.is_quoted or not (expression := pattern(_EXPRESSION).fullmatch(word[:200])):
        return False
    if pattern(_WELL_KNOWN_OBJECT).match(word):
        return True
    arguments = expression["arguments"] or ""
    head = expression[0].removesuffix(arguments)
    if not (is_code(word) and reads_as_words(head.rpartition(".")[2])):
        return False
    if not arguments.startswith(("(", "[", "<", "{")):
        return mentions_secret(head) or head.lower().endswith((".value", ".text"))
    is_closed = pattern(r"[)\]>}]|[(\[{,]$").search(text, value.span[0], line_end(text, value.span[0], 300))
    has_plain_arguments = reads_as_words(pattern("[\"'`]").split(word)[0]) or len(head) > 6
    return bool(is_closed) and has_plain_arguments


def _is_reference(text: str, name: Mention, sign: str, word: str, following: str) -> bool:
    """Tells whether the word is clearly a type or a variable."""
    if not (pattern(_EXPRESSION).fullmatch(word[:200]) and reads_as_words(word)):
        return False
    if pattern(_TYPE).fullmatch(word) or pattern(_SECRET_VARIABLE).fullmatch(word):
        return True
    if is_mixed(word):
        is_numbered_variable = pattern(r"[a-z]\w*[A-Za-z]\d(?:_[a-z]+)*").fullmatch(word) and mentions_secret(word)
        return bool(is_numbered_variable) and name.strength is not Strength.PASSWORD
    if sign == "=" and following.startswith(";") and name.strength is Strength.PASSWORD:  # a connection string
        return False
    is_declared = sign.strip() == ":=" or pattern(_DECLARATION).search(text, max(0, name.start - 8), name.start)
    return bool(is_declared or pattern(_CODE_GOES_ON).match(following))


def _starts_a_sentence(word: str, following: str, strength: Strength) -> bool:
    """Tells whether the word starts a message or a description, as in "token: expected a string"."""
    if not pattern(r"[,:]? [^\s-]").match(following) or not pattern(r"[A-Za-z][A-Za-z'/-]*").fullmatch(word):
        return False
    if not reads_as_words(word) or is_distinctive(word):
        return False
    if strength is not Strength.PASSWORD or mentions_secret(following):
        return True
    return bool(pattern(PROSE).fullmatch(word) or pattern(_DESCRIPTION_WORD).fullmatch(word))


def _starts_line(text: str, name: Mention) -> bool:
    before = pattern(rf"{GUTTER}(?:- )?(?:[\w-]+\.)*")
    return bool(before.fullmatch(text, line_start(text, name.start, 120), name.start))


def _is_secret_with_spaces(line: str, strength: Strength) -> bool:
    """Tells whether the rest of a line is one secret, as it can be in YAML and INI."""
    words = line.split()
    if len(words) < 2 or line[-1] in ",;{([" or is_code(words[0]) or words[0] in ("await", "new", "not", "lambda"):
        return False
    starts_mixed = is_mixed(words[0])
    if not starts_mixed and any(word in ("=", "|", "+", "?", "||", "if") for word in words):
        return False
    has_remark = starts_mixed and words[1][0] in "(/-—"
    if any(map(is_mixed, words)) and len(words) <= 6 and not has_remark:
        return True
    return strength is Strength.PASSWORD and line.islower() and is_passphrase(line)
