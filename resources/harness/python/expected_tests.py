"""Marks the tests that the test code must run, so that a `Watch` can name one that it never did."""

from __future__ import annotations

import ast

from .rewriting import _FUNCTIONS, _asserts, _call, _is_guard, _name, _placed, is_test_name


class ExpectedTests:
    """A test is expected once the branch, or the test, that holds it has started."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._mentioned = {_name(each) for each in ast.walk(tree)}

    def mark(self) -> None:
        body = self._tree.body
        checks = [each for each in body if not isinstance(each, (*_FUNCTIONS, ast.ClassDef)) and _has_assertion(each)]
        expected = self._block(body, "")
        if checks:  # an exit may come before the last of them
            last = checks[-1]
            expected[last.lineno] = "assert"
            body.insert(body.index(last), _report("reached", last, last.lineno))
        _expect(body, expected)

    def _block(self, body: list, prefix: str | None) -> dict:
        """Returns the names of its tests by line. `prefix` names the class, and is `None` inside a function."""
        expected, marked = {}, []
        for node in body:
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
                if prefix is not None:
                    marked.append(_report("define", node, prefix + node.name, node.lineno))
                if not _may_be_skipped(node):
                    expected.update(self._definition(node, prefix))
            else:
                self._branches(node, prefix)
            marked.append(node)
        body[:] = marked
        return expected

    def _definition(self, node: ast.stmt, prefix: str | None) -> dict:
        if isinstance(node, ast.ClassDef):
            return self._block(node.body, None if prefix is None else f"{prefix}{node.name}.")
        is_test = self._is_test(node, is_nested=prefix is None)
        inner = self._block(node.body, None)
        if not is_test:
            return inner
        _expect(node.body, inner)
        node.body.insert(_start(node.body), _report("reached", node, node.lineno))
        return {node.lineno: node.name}

    def _branches(self, node: ast.stmt, prefix: str | None) -> None:
        for owner in (node, *getattr(node, "cases", ()), *getattr(node, "handlers", ())):
            for field in ("body", "orelse", "finalbody"):
                if body := getattr(owner, field, None):
                    _expect(body, self._block(body, prefix))

    def _is_test(self, node: ast.FunctionDef, *, is_nested: bool) -> bool:
        parameters = [each.arg for each in node.args.args if each.arg not in ("self", "candidate")]
        if not is_test_name(node.name) or (parameters and node.name == "check"):
            return False
        checks = any(_asserts(each) or (isinstance(each, ast.If) and _is_guard(each)) for each in ast.walk(node))
        if is_nested and node.name in self._mentioned:  # it may be a helper or a callback
            return checks and not parameters
        return checks or any(map(_may_check, ast.walk(node)))


def _may_check(node: ast.AST) -> bool:
    """Says whether it calls what may be a helper, or returns a verdict."""
    if isinstance(node, ast.Return):
        return isinstance(node.value, (ast.Compare, ast.BoolOp))
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, (ast.Call, ast.Await))
    return is_call or isinstance(node, ast.With)


def _has_assertion(node: ast.stmt) -> bool:
    return any(map(_asserts, ast.walk(node)))


def _may_be_skipped(node: ast.stmt) -> bool:
    return any(_name(part).startswith("skip") for each in node.decorator_list for part in ast.walk(each))


def _expect(body: list, expected: dict) -> None:
    if expected:
        body.insert(_start(body), _report("expect", body[0], tuple(expected.items())))


def _start(body: list) -> int:
    """Returns the first place after a docstring and `__future__` imports."""
    for position, node in enumerate(body):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_text and getattr(node, "module", "") != "__future__":
            return position
    return len(body)


def _report(event: str, at: ast.AST, *values: object) -> ast.stmt:
    return _placed(ast.Expr(_call(event, at, *(_placed(ast.Constant(each), at) for each in values))), at)
