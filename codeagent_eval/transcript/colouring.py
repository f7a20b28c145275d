"""Colours code by its syntax.

It runs in a child process, since a lexer is slow to load and holds the GIL as it matches.
"""

from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.transcript.passages import Passage

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Line = list[tuple[str, str]]
"""A line is a list of pieces of text, each with its colour class or with an empty one."""
# A token gets the class of the first key that its type begins with.
_CLASSES = {
    "Token.Comment.Preproc": "keyword",
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    "Token.Name.Variable": "number",
    **dict.fromkeys(
        (f"Token.Name.{kind}" for kind in ("Function", "Class", "Builtin", "Decorator", "Tag", "Exception")), "name"
    ),
}


def colour_all(passages: list[Passage]) -> list[list[Line] | None]:
    """Returns each passage's coloured lines, or `None` if its language is unknown."""
    return [_colour(passage) for passage in passages]


def _colour(passage: Passage) -> list[Line] | None:
    if not (lexer := _lexer(file_name(passage.language))):
        return None
    lines: list[Line] = [[]]
    for _, token, text in lexer.get_tokens_unprocessed("\n".join(passage.lines) + "\n"):
        first, *others = text.split("\n")
        lines[-1].append((first, _class_of(str(token))))
        lines += [[(piece, _class_of(str(token)))] for piece in others]
    # Some lexers drop or add text, and the transcript must show what the log holds.
    is_faithful = tuple("".join(text for text, _ in line) for line in lines[:-1]) == passage.lines
    return list(map(_merged, lines[:-1])) if is_faithful else None


def _merged(line: Line) -> Line:
    """Joins neighbouring pieces of one class, because each piece costs the window time."""
    return [("".join(text for text, _ in run), name) for name, run in groupby(line, key=lambda piece: piece[1])]


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    finders = (get_lexer_for_filename, get_lexer_by_name) if "." in name else (get_lexer_by_name,)
    for find in finders:
        try:
            return find(name)
        except ClassNotFound:
            continue
    return None


@lru_cache(maxsize=256)
def _class_of(token: str) -> str:
    return next((name for prefix, name in _CLASSES.items() if token.startswith(prefix)), "")
