"""Why a piece of code failed its syntax check, or was not checked."""

from enum import StrEnum

from codeagent_eval.core.i18n import mark, tr


class Cause(StrEnum):
    MISSING = "missing"
    UNPARSED = "unparsed"
    INDENTATION = "indentation"
    NO_PARSER = "no_parser"
    NO_LANGUAGE = "no_language"
    NOT_LOGGED = "not_logged"
    TOO_LARGE = "too_large"
    FRAGMENT = "fragment"

    def words(self, detail: str) -> str:
        """`detail` is the token that is missing, the line that was not parsed, or Python's own complaint."""
        return tr(_WORDS[self], token=detail, code=detail) if self in _WORDS else detail


_WORDS = {
    Cause.MISSING: mark("missing “{token}”"),
    Cause.UNPARSED: mark("cannot parse “{code}”"),
    Cause.NO_PARSER: mark("no parser for this language"),
    Cause.NO_LANGUAGE: mark("no language given"),
    Cause.NOT_LOGGED: mark("its last version is not in the log"),
    Cause.TOO_LARGE: mark("too large"),
    Cause.FRAGMENT: mark("a fragment"),
}
