"""Defines why a piece of code failed its syntax check, or was not checked."""

from enum import StrEnum

from codeagent_eval.core.text.i18n import mark, tr


class SyntaxCause(StrEnum):
    MISSING = "missing"
    UNPARSED = "unparsed"
    INDENTATION = "indentation"
    NO_PARSER = "no_parser"
    NO_LANGUAGE = "no_language"
    NOT_LOGGED = "not_logged"
    TOO_LARGE = "too_large"
    FRAGMENT = "fragment"

    def words(self, detail: str) -> str:
        """Words the cause. `detail` is the missing token, the line that was not parsed, or Python's own message."""
        return tr(_WORDS[self], token=detail, code=detail) if self in _WORDS else detail


_WORDS = {
    SyntaxCause.MISSING: mark("missing “{token}”"),
    SyntaxCause.UNPARSED: mark("cannot parse “{code}”"),
    SyntaxCause.NO_PARSER: mark("no parser for this language"),
    SyntaxCause.NO_LANGUAGE: mark("no language given"),
    SyntaxCause.NOT_LOGGED: mark("its last version is not in the log"),
    SyntaxCause.TOO_LARGE: mark("too large"),
    SyntaxCause.FRAGMENT: mark("a fragment"),
}
