"""Makes a rule safe to put where an agent will read it. Every rule that is shown, copied or written passes here."""

import re
import unicodedata

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.i18n import tr

MAX_LENGTH = 400
_MAX_INPUT_LENGTH = 10 * MAX_LENGTH
_UNSEEN_CATEGORIES = frozenset({"Cc", "Cf", "Cn", "Co", "Cs"})
# Unicode files these under letters, marks or symbols, but they are drawn as nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_COMMENT = re.compile(r"<!--.*?-->|<!--|--!?>")
_BLOCK_MARKERS = re.compile(r"^(?:(?:[-*+>]|#+|\d+[.)])(?: |$)|`{3,}\w* |~{3,})+")
# An `@` is an import after a space, or at the start of a Markdown token. Neither can follow these characters.
_POSSIBLE_IMPORT = re.compile(r"""(?<![A-Za-z0-9])(?<!(?<!\\)["'/=:])@[^\s`]*[^\s`.,;:!?)]|(?<!\S)@(?=\S)""")
_UNCLEAR_CODE_SPANS = re.compile(r"``|[\\<]|\][(\[:]")


def safe_line(text: str) -> str:
    """Returns the text as one redacted line that hides nothing and imports nothing.

    Raises `InputError` if nothing is left, or if it is too long. It is not cut, since half a command may do harm.
    """
    line = text
    if len(text) <= _MAX_INPUT_LENGTH:
        # Taking one thing out can join its neighbours into another, so this repeats until nothing changes.
        while (cleaned := _clean(line)) != line and len(cleaned) <= _MAX_INPUT_LENGTH:
            line = cleaned
        line = cleaned
    if len(line) > MAX_LENGTH:
        raise InputError(tr("The line is over the limit of {n} characters. Shorten it.", n=MAX_LENGTH))
    if not line:
        raise InputError(tr("The line is empty. Say what the agent should do."))
    return line


def _clean(text: str) -> str:
    visible = "".join(filter(_is_seen, _BLANK.sub("", printable(text.replace("\r", "\n")))))
    line = _BLOCK_MARKERS.sub("", one_line(_COMMENT.sub("", one_line(visible))))
    return _without_imports(redact(line))


def _is_seen(character: str) -> bool:
    return character.isspace() or unicodedata.category(character) not in _UNSEEN_CATEGORIES


def _without_imports(line: str) -> str:
    """Puts each `@path` in double quotes, which leaves a shell command's meaning as it was.

    Backticks around a command are not enough: Gemini CLI does not look for code spans inside a list item.
    """
    spans_are_clear = line.count("`") % 2 == 0 and not _UNCLEAR_CODE_SPANS.search(line)

    def quote(found: re.Match[str]) -> str:
        before = line[: found.start()]
        opens_a_span = spans_are_clear and before.endswith("`") and before.count("`") % 2 == 1
        return found[0] if opens_a_span else f'"{found[0]}"'

    return _POSSIBLE_IMPORT.sub(quote, line)
