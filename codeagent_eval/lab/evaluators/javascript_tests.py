"""Rewrites JavaScript test code by its syntax tree, so that it reports to the harness's `__watch`.

Node has no parser that a program can use, so this is done outside the sandbox. Line numbers stay as they are.
"""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codeagent_eval.analysis.syntax import grammar

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function")
_STATEMENTS = ("_statement", "statement_block", "else_clause")
_TEST_NAME = re.compile(r"test.+|check")
_ASSERTION = re.compile(r"(?:\w+\.)?(?:assert|expect)[\w.]*|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|ok")
_DECLARES_TESTS = re.compile(r"(?:test|it|describe|suite)(?:\.only|\.each\b.*)?", re.DOTALL)
_GLOBAL_OBJECT = re.compile(r"^(?:(?:globalThis|global)\.)+")
_GIVING_UP = re.compile(r"(?:[\w.]+\.)?fail|process\.exit(?:Code)?")


def rewritten(source: str) -> str:
    """Returns a script without `import` and `export`. Code that does not parse is left for Node to judge."""
    from tree_sitter import Parser

    encoded = source.encode()
    root = Parser(grammar("javascript")).parse(encoded).root_node
    return _Rewriter(root).applied_to(encoded)


class _Rewriter:
    """Collects the edits that make test code report to the harness, and applies them to the source."""

    def __init__(self, root: "Node") -> None:
        self._edits: list[tuple[int, int, int, str]] = []
        """Each has a start, its order among the edits that start there, an end, and the new text."""
        nodes = list(_descendants(root))
        self._checks = [node.start_byte for node in nodes if _asserts(node) or _is_guard(node)]
        self._assertions = [node.start_byte for node in nodes if _asserts(node)]
        self._throws = [node.start_byte for node in nodes if node.type == "throw_statement"]
        self._consoles = [node.start_byte for node in nodes if node.type == "identifier" and node.text == b"console"]
        tests = {function.id: name for name, function in _declared_functions(root) if _TEST_NAME.fullmatch(name)}
        self._names = set(tests.values())
        listed = ", ".join(dict.fromkeys(tests.values()))
        self._prelude = f"__watch.tests = () => ({{ {listed} }}); "
        self._expect_tests(nodes)
        self._expect_the_last_check(root)
        for node in nodes:
            if node.type in _FUNCTIONS:
                self._function(node, tests.get(node.id))
            else:
                self._other(node)

    def applied_to(self, source: bytes) -> str:
        pieces = [self._prelude]
        done = 0
        for start, _, end, text in sorted(self._edits):
            pieces += [source[done:start].decode(), text]
            done = end
        return "".join([*pieces, source[done:].decode()])

    def _expect_tests(self, nodes: list["Node"]) -> None:
        """Marks the tests that must run, so that the harness can name one that never did."""
        mentions = Counter(_text(node) for node in nodes if node.type.endswith("identifier"))
        functions = [(name, node) for node in nodes if _TEST_NAME.fullmatch(name := _name_of(node))]
        declarations = Counter(name for name, _ in functions)
        tests = [
            (name, function)
            for name, function in functions
            if self._is_test(name, function, is_used=mentions[name] > declarations[name])
        ]
        for name, test in tests:
            if block := _deciding_block(test):
                self._wrap_inside(block, _expectation(test, name), "")
            else:
                self._prelude += _expectation(test, name)
        for _, test in tests:
            body = _field(test, "body")
            reached = f"__watch.reached({test.start_byte})"
            if body.type == "statement_block":
                self._wrap_inside(body, f"{reached};", "")
            else:
                self._wrap(body, f"({reached}, ", ")")

    def _is_test(self, name: str, function: "Node", *, is_used: bool) -> bool:
        """Says whether a function is a test that must run. One that the code uses may be a helper or a callback."""
        body = _field(function, "body")
        listed = function.child_by_field_name("parameters")
        parameters = _parts(listed) if listed else function.children_by_field_name("parameter")
        takes_values = any(_text(parameter) != "candidate" for parameter in parameters)
        if is_used or name == "check":
            return _contains(body, self._checks) and not takes_values
        return any(child.type == "call_expression" for child in _descendants(body))

    def _expect_the_last_check(self, root: "Node") -> None:
        """Marks the last statement that asserts or declares a test, so that an exit before it is noticed."""
        for node in reversed(_parts(root)):
            name = _called(_expression_of(node))
            if node.type.endswith("declaration") or node.type == "export_statement" or ".skip" in name:
                continue
            if _DECLARES_TESTS.fullmatch(name) or _contains(node, self._assertions):
                self._prelude += _expectation(node, name if name.isidentifier() else "assert")
                self._wrap(node, f";__watch.reached({node.start_byte});", "")
                return

    def _other(self, node: "Node") -> None:
        if node.type == "import_statement":
            self._replace(node, _as_require(node))
        elif node.type == "export_statement":
            self._export(node)
        elif node.type == "hash_bang_line":
            self._replace(node, "")
        elif node.type == "call_expression":
            self._call(node)
        elif node.type == "try_statement":
            self._try(node)
        elif node.type == "throw_statement" and (thrown := _parts(node)):
            self._wrap(thrown[0], " __watch.thrown((", "))")
        elif _is_guard(node):
            self._wrap(_field(node, "condition"), "(__watch.count(), ", ")")
        elif node.type == "expression_statement" and (name := _called(_expression_of(node))) in self._names:
            self._wrap(_parts(node)[0], "__watch.returned(", f", {json.dumps(name)})")

    def _function(self, node: "Node", test_name: str | None) -> None:
        body = _field(node, "body")
        entry = f"__watch.entered.add({json.dumps(test_name)})" if test_name else ""
        if body.type != "statement_block":
            if entry:
                self._wrap(body, f"({entry}, ", ")")
        elif entry or _contains(body, self._checks):
            report = f"__watch.left(__error, {json.dumps(bool(test_name))})"
            self._wrap_inside(body, f"{entry}; try {{", f"}} catch (__error) {{ {report}; }}")

    def _try(self, node: "Node") -> None:
        body = _field(node, "body")
        handler = node.child_by_field_name("handler")
        if handler and (statements := _parts(body)):
            last = statements[-1]
            expects_error = _gives_up(last) and not _called(_expression_of(last)).startswith("process.")
            hook = self._hook_for(body, handler, expects_error=expects_error)
            self._wrap_inside(body, "try {", f"}} catch (__error) {{ {hook}(__error); }}")

    def _call(self, node: "Node") -> None:
        callee = _field(node, "function")
        if callee.type == "import":
            self._replace(callee, "__watch.import")
        elif _asserts_false(node):
            self._replace(callee, "__watch.assertFalse")
        elif callee.type == "member_expression" and _text(_field(callee, "property")) == "catch":
            promise = _field(callee, "object")
            hook = self._hook_for(promise, _field(node, "arguments"), expects_error=False)
            self._wrap(promise, "__watch.settling(", f", {hook})")

    def _hook_for(self, attempt: "Node", handler: "Node", *, expects_error: bool) -> str:
        """Returns the name of the harness function that sees an error before its handler does."""
        if expects_error or _contains(handler, self._checks):
            return "__watch.expected"
        # An `if … throw` in a function may be a callback that fails on purpose.
        has_checks = _contains(attempt, self._assertions) or any(map(_is_guard, _own_statements(attempt)))
        if _contains(handler, self._throws):
            return "__watch.caught"
        if has_checks:
            return "__watch.swallowed"
        return "__watch.printed" if _contains(handler, self._consoles) else "__watch.caught"

    def _export(self, node: "Node") -> None:
        if node.child_by_field_name("declaration") or node.child_by_field_name("value"):
            for keyword in (child for child in node.children if child.type in ("export", "default")):
                self._replace(keyword, "")
        else:
            self._replace(node, "")

    def _replace(self, node: "Node", text: str) -> None:
        self._edits.append(
            (node.start_byte, len(self._edits) + 1, node.end_byte, text + "\n" * _text(node).count("\n"))
        )

    def _wrap(self, node: "Node", before: str, after: str) -> None:
        """Inserts text around a node. Outer nodes are visited first, so they open first and close last."""
        order = len(self._edits) + 1
        start = node.start_byte
        end = node.end_byte
        self._edits += [(start, order, start, before), (end, -order, end, after)]

    def _wrap_inside(self, block: "Node", before: str, after: str) -> None:
        if _parts(block):
            # A block's node can take in a comment that follows its brace.
            closing = next(child for child in reversed(block.children) if child.type != "comment")
            order = len(self._edits) + 1
            start = block.start_byte + 1
            end = closing.start_byte
            self._edits += [(start, order, start, before), (end, -order, end, after)]


def _descendants(root: "Node") -> Iterator["Node"]:
    """Yields a node and all that it contains, in the order of the source."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def _own_statements(block: "Node") -> Iterator["Node"]:
    """Yields a block's statements at any depth, except those inside a function or a nested `try`."""
    waiting = [block]
    while waiting:
        yield (node := waiting.pop())
        waiting += [
            child for child in node.named_children if child.type.endswith(_STATEMENTS) and child.type != "try_statement"
        ]


def _declared_functions(root: "Node") -> Iterator[tuple[str, "Node"]]:
    for statement in root.named_children:
        node = statement.child_by_field_name("declaration") or statement
        if node.type == "function_declaration":
            yield _text(_field(node, "name")), node
        elif node.type in ("lexical_declaration", "variable_declaration"):
            for declarator in _parts(node):
                if (value := _field(declarator, "value")).type in _FUNCTIONS:
                    yield _text(_field(declarator, "name")), value


def _name_of(node: "Node") -> str:
    """Returns the name that a function is declared under, and nothing for any other node."""
    if node.type not in _FUNCTIONS:
        return ""
    owner = node if node.type == "function_declaration" else node.parent
    is_declared = owner is not None and owner.type in ("function_declaration", "variable_declarator")
    return _text(_field(owner, "name")) if owner and is_declared else ""


def _deciding_block(test: "Node") -> "Node | None":
    """Returns the branch, callback or test whose start means that this test must run too."""
    node = test
    while parent := node.parent:
        if node.type == "statement_block":
            name = _name_of(parent)
            if not name or _TEST_NAME.fullmatch(name):
                return node
        node = parent
    return None


def _expectation(node: "Node", name: str) -> str:
    return f"__watch.expect({node.start_byte}, {json.dumps(name)}, {node.start_point[0] + 1});"


def _as_require(node: "Node") -> str:
    module = f"__watch.require({_text(_field(node, 'source'))})"
    lines = []
    for part in (
        clause_part for child in node.named_children if child.type == "import_clause" for clause_part in _parts(child)
    ):
        if part.type == "identifier":
            lines.append(f"const {_text(part)} = {module}.default ?? {module};")
        elif part.type == "namespace_import":
            lines.append(f"const {_text(_parts(part)[0])} = {module};")
        else:
            names = ", ".join(": ".join(map(_text, _parts(specifier))) for specifier in _parts(part))
            lines.append(f"const {{ {names} }} = {module};")
    return " ".join(lines) or f"{module};"


def _asserts(node: "Node") -> bool:
    name = _called(node) if node.type == "call_expression" else ""
    return bool(_ASSERTION.fullmatch(name)) and not (_GIVING_UP.fullmatch(name) or _asserts_false(node))


def _asserts_false(node: "Node") -> bool:
    is_plain = _called(node) in ("assert", "assert.ok", "console.assert")
    return is_plain and [argument.type for argument in _parts(_field(node, "arguments"))[:1]] == ["false"]


def _gives_up(node: "Node") -> bool:
    """Says whether a statement ends the test without looking at anything."""
    if node.type != "expression_statement":
        return node.type == "throw_statement"
    expression = _expression_of(node)
    target = _text(_field(expression, "left")) if expression.type == "assignment_expression" else _called(expression)
    return bool(_GIVING_UP.fullmatch(target)) or _asserts_false(expression)


def _is_guard(node: "Node") -> bool:
    if node.type != "if_statement":
        return False
    branches = [_field(node, "consequence")]
    for alternative in node.children_by_field_name("alternative"):
        branches += _parts(alternative)
    statements = []
    for branch in branches:
        statements += _parts(branch) if branch.type == "statement_block" else [branch]
    return any(map(_gives_up, statements))


def _contains(node: "Node", positions: list[int]) -> bool:
    """Says whether any of these sorted byte positions is inside the node."""
    return bisect_left(positions, node.start_byte) < bisect_left(positions, node.end_byte)


def _expression_of(statement: "Node") -> "Node":
    found = next(iter(_parts(statement)), statement)
    return _parts(found)[0] if found.type == "await_expression" else found


def _called(node: "Node") -> str:
    callee = node.child_by_field_name("function")
    # A long chain of calls is no name, and reading each link's text would take quadratic time.
    return _GLOBAL_OBJECT.sub("", _text(callee)) if callee and callee.end_byte - callee.start_byte < 200 else ""


def _parts(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"]


def _field(node: "Node", name: str) -> "Node":
    """Returns a node's field, or the node itself where broken code lacks the field."""
    return node.child_by_field_name(name) or node


def _text(node: "Node") -> str:
    return (node.text or b"").decode()
