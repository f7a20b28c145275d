"""Finds the first syntax error in source text, with tree-sitter. Nothing is ever run."""

import importlib
import symtable
import warnings
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.wording.code_causes import SyntaxCause

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# language: (grammar package, its entry point, the fence tags and file endings that mean it)
_GRAMMARS = {
    "python": ("python", "language", "python python3 py pyi"),
    "javascript": ("javascript", "language", "javascript js jsx mjs cjs node"),
    "typescript": ("typescript", "language_typescript", "typescript ts mts cts"),
    "tsx": ("typescript", "language_tsx", "tsx"),
    "bash": ("bash", "language", "bash sh shell"),
    "go": ("go", "language", "go golang"),
    "rust": ("rust", "language", "rust rs"),
    "java": ("java", "language", "java"),
    "json": ("json", "language", "json"),
}
_LANGUAGES = {tag: language for language, (_, _, tags) in _GRAMMARS.items() for tag in tags.split()}


class SyntaxFault(NamedTuple):
    line: int
    cause: SyntaxCause
    detail: str


def language_of(tag: str) -> str | None:
    return _LANGUAGES.get(tag.lower())


def first_fault(code: str, language: str) -> SyntaxFault | None:
    from tree_sitter import Parser

    code = code.removeprefix("\ufeff").replace("\r\n", "\n")
    source = (code + "\n").encode(errors="replace")
    root = Parser(grammar(language)).parse(source).root_node
    node = _first_bad_node(root) if root.has_error else None
    if node is None:
        return None
    lines = code.rstrip().split("\n")
    row = min(node.start_point[0], len(lines) - 1)
    if node.is_missing:
        return SyntaxFault(row + 1, SyntaxCause.MISSING, node.type)
    return SyntaxFault(row + 1, SyntaxCause.UNPARSED, excerpt(lines[row], 60))


def python_verdict(python: str) -> tuple[bool, SyntaxFault | None]:
    """Returns whether Python accepts the code, and any indentation error, which the grammar overlooks.

    Python's other errors are ignored, since the file may be for another version.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(python.removeprefix("\ufeff"), "", "exec")  # the quickest way to run its parser
    except IndentationError as error:
        return False, SyntaxFault(error.lineno or 1, SyntaxCause.INDENTATION, error.msg)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False, None
    return True, None


@cache
def grammar(language: str) -> "Language":
    from tree_sitter import Language

    package, entry, _ = _GRAMMARS[language]
    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), entry)())


def _first_bad_node(root: "Node") -> "Node | None":
    pending = [root]
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error or child.is_missing]
        if inner and not node.is_error:
            pending += reversed(inner)
        elif not _is_jsx_text(node):
            return _first_stray_token(node)
    return None


def _first_stray_token(node: "Node") -> "Node":
    """Returns where the error starts, since the parser's recovery can wrap valid statements in the error node."""
    valid_endings = ("statement", "declaration", "definition", "item", "comment")
    strays = (child for child in node.children if child.has_error or not child.type.endswith(valid_endings))
    return next(strays, node) if node.is_error else node


def _is_jsx_text(node: "Node") -> bool:
    """Recognises a bare `&` in JSX text or attributes, which the grammars reject and compilers accept."""
    parent = node.parent
    if parent and parent.type == "string":
        parent = parent.parent
    return parent is not None and parent.type.startswith("jsx_") and (node.text or b"").startswith(b"&")
