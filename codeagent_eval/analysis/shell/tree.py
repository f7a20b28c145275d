"""Gets a script's syntax tree from tree-sitter, and works around the grammar's bugs."""

from typing import TYPE_CHECKING

from codeagent_eval.analysis.syntax import grammar
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node

# The grammar's scanner crashes the process on `{` before a high code point, so it only ever sees ASCII.
_TO_ASCII = b" " + bytes(range(1, 128)) + b"x" * 128
_ONE_LINE = frozenset(
    {"command", "declaration_command", "variable_assignments", "redirected_statement", "file_redirect", "word"}
)
_REPAIRS = 3
# So many operators in a row are either quoted or junk, from which the grammar takes quadratic time to recover.
_RUN_OF_OPERATORS = lazy_pattern(rb"""(?:[<>()][^\s'"`$\\<>()|]{0,20}+|(?!)){100,}+""")
_OPERATORS_KEPT = 100


class ScriptTree:
    """Holds a script's syntax tree. `valid_until` is the offset of its first syntax error, or its length."""

    def __init__(self, script: str) -> None:
        from tree_sitter import Parser

        self._source = f"{script}\n".encode(errors="replace")
        parser = Parser(grammar("bash"))
        code = self._source.translate(_TO_ASCII)
        code = _RUN_OF_OPERATORS.sub(lambda run: run[0][:_OPERATORS_KEPT].ljust(len(run[0]), b"x"), code)
        self.root = parser.parse(code).root_node
        repairs = _REPAIRS if "\n" in script else 0
        for _ in range(repairs):
            if (repaired := self._with_lines_ended(code)) == code:
                break
            code = repaired
            self.root = parser.parse(repaired).root_node
        self.valid_until = _first_error(self.root) if self.root.has_error else len(code)

    def text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _with_lines_ended(self, code: bytes) -> bytes:
        """Ends with `;` each line that the grammar has joined to the next, as it sometimes does after `a | b | c`."""
        repaired = bytearray(code)
        at = 0
        ended = -1
        while (at := code.find(b"\n", at + 1, -1)) > 0:
            node = self.root.descendant_for_byte_range(at, at + 1)
            if node is None or node.type not in _ONE_LINE:
                continue
            before = self.root.descendant_for_byte_range(at - 1, at)
            start = before.start_byte if before and before.type == "comment" else at
            if start < at or code[at - 1] != ord("\\"):
                is_blank = ended >= 0 and not code[ended:start].strip()
                repaired[start : at + 1] = (b" " if is_blank else b";").rjust(at + 1 - start)
                ended = at
        return bytes(repaired)


def _first_error(node: "Node") -> int:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node.start_byte
