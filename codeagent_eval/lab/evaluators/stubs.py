"""Joins an answer to the code that it was asked to continue."""

import re
import textwrap

from codeagent_eval.lab.evaluators.blocks import definition_of
from codeagent_eval.lab.sandbox.interface import Language

_FUTURE = re.compile(r"^from __future__ import .*\n", re.MULTILINE)
_DECORATORS = re.compile(r"(?:^@.*\n)+\Z", re.MULTILINE)


def joined(stub: str, code: str, language: Language, entry_point: str) -> str:
    """Returns the stub with the answer, which may be the rest of its last function or the whole of it."""
    definition = definition_of(entry_point)
    opened = [match.start() for match in definition.finditer(stub)] if entry_point else []
    if opened and definition.search(code) and not _indent_of(code.lstrip("\n")):
        # The stub's imports and helpers stay, since both the answer and the tests may use them.
        whole = _DECORATORS.sub("", stub[: opened[-1]]) + code
        return "".join(_FUTURE.findall(whole)) + _FUTURE.sub("", whole)
    if language is Language.PYTHON and stub.endswith("\n") and opened:
        last = stub.rstrip().rpartition("\n")[2]
        return stub + _as_body(code, _indent_of(last) + ("    " if last.endswith(":") else ""))
    return stub + code


def helpers_in(stub: str, entry_point: str) -> str:
    """Returns the Python that precedes the function to be written, if it defines other functions."""
    opened = [match.start() for match in definition_of(entry_point).finditer(stub)] if entry_point else []
    before = _DECORATORS.sub("", stub[: opened[-1]]) if opened else ""
    return before if re.search("(?m)^def ", before) else ""


def _as_body(code: str, indent: str) -> str:
    """Indents code as a function's body. Chat models leave out the indentation, and servers strip the first line's."""
    first, *rest = [line for line in code.split("\n") if line.strip()] or [""]
    if own := _indent_of(first):
        return code if own == indent else re.sub(f"(?m)^{own}", indent, code)
    opens_block = first.rstrip().endswith((":", "(", "[", "{", ",", "\\"))
    if rest and all(map(_indent_of, rest)) and len(_indent_of(rest[0])) >= len(indent) + opens_block:
        return indent + code.lstrip("\n")
    return textwrap.indent(code, indent)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
