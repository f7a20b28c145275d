"""Rewrites the syntax tree of test code, so that its assertions report to a `Watch`. Line numbers stay as they are."""

from __future__ import annotations

import ast

_FUNCTIONS, _WITHS = (ast.FunctionDef, ast.AsyncFunctionDef), (ast.With, ast.AsyncWith)
_EXITS = ("exit", "quit", "_exit")
_CATCHES_ASSERTIONS = {"AssertionError", "Exception", "BaseException", "failureException"}


def is_test_name(name: str) -> bool:
    return name == "check" or name.startswith("test")


class Rewriter:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.defined: set[str] = set()
        """It holds the names of the functions and classes at the top level."""
        self._checks_seen = 0

    def block(self, statements: list, prefix: str | None = "") -> list:
        """`prefix` names the class that they are in, and is `None` inside a function."""
        return [self._statement(each, prefix) for each in statements]

    def _statement(self, node: ast.stmt, prefix: str | None) -> ast.stmt:
        if prefix == "" and isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            self.defined.add(node.name)
        if _gives_up(node):
            if isinstance(node, ast.Expr) and _called(node.value) == "_exit":
                node.value.func = _member("exit", node)  # or the harness would end with the test code
            return _under("giving_up", [node])
        if _asserts(node):
            self._checks_seen += 1
            return _under("assertion", [node])
        if isinstance(node, ast.Import):
            self.imports.update(each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            self.imports.add((node.module or "").partition(".")[0])
        elif isinstance(node, ast.Expr) and is_test_name(name := _called(node.value)):
            node.value = _call("returned", node, node.value, _placed(ast.Constant(name), node))
        elif isinstance(node, _FUNCTIONS):
            self._function(node, prefix)
        elif isinstance(node, ast.ClassDef):
            node.body = self.block(node.body, None if prefix is None else f"{node.name}.")
        elif isinstance(node, _WITHS):
            return self._with(node, prefix)
        elif hasattr(node, "handlers"):
            self._try(node, prefix)
        else:
            self._branches(node, prefix)
        return node

    def _function(self, node: ast.FunctionDef, prefix: str | None) -> None:
        before = self._checks_seen
        node.body = self.block(node.body, None)
        start = int(ast.get_docstring(node, clean=False) is not None)
        if prefix is not None and node.body[start:] and (is_test_name(node.name) or self._checks_seen > before):
            facts = [_placed(ast.Constant(each), node) for each in (prefix + node.name, is_test_name(node.name))]
            hook = _call("function", node, *facts)
            node.body[start:] = [_under(hook, node.body[start:])]
        self._checks_seen = before  # they do not run where the function is defined

    def _with(self, node: ast.With, prefix: str | None) -> ast.stmt:
        names = [_called(each.context_expr) for each in node.items]
        node.body = self.block(node.body, prefix)
        if not any(each.startswith("assert") or each == "raises" for each in names):
            return node
        self._checks_seen += 1
        node.body = [_under("excusing", node.body)]
        return _under("assertion", [node])

    def _try(self, node: ast.Try, prefix: str | None) -> None:
        expects_error = any(_gives_up(each[-1]) and not _is_exit(each[-1]) for each in (node.body, node.orelse) if each)
        before = self._checks_seen
        node.body, node.orelse = self.block(node.body, prefix), self.block(node.orelse, prefix)
        skips_checks = self._checks_seen > before
        for handler in node.handlers:
            hook = _hook_for(handler, expects_error=expects_error, skips_checks=skips_checks)
            handler.body = self.block(handler.body, prefix)
            if hook:
                handler.body.insert(0, _placed(ast.Expr(_call(hook, handler)), handler))
        node.finalbody = self.block(node.finalbody, prefix)

    def _branches(self, node: ast.stmt, prefix: str | None) -> None:
        if isinstance(node, ast.If) and _is_guard(node):
            self._checks_seen += 1
            node.test = _placed(ast.BoolOp(ast.Or(), [_call("count", node), node.test]), node)
        for owner in (node, *getattr(node, "cases", ())):
            for field in ("body", "orelse"):
                if hasattr(owner, field):
                    setattr(owner, field, self.block(getattr(owner, field), prefix))


def _hook_for(handler: ast.ExceptHandler, *, expects_error: bool, skips_checks: bool) -> str:
    """Names what hears of an error that the handler has caught."""
    if expects_error or not _is_broad(handler) or any(map(_asserts, handler.body)):
        return "excuse_caught"
    if skips_checks:
        return "blame_caught"
    return "printed_caught" if any(_called(getattr(each, "value", None)) == "print" for each in handler.body) else ""


def _asserts(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assert):
        return not isinstance(node.test, ast.Constant)
    return isinstance(node, ast.Expr) and _called(node.value).startswith("assert")


def _gives_up(node: ast.stmt) -> bool:
    """Says whether it ends the test without looking at anything, so that the code around it is the assertion."""
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.Expr):
        choices = node.value.values if isinstance(node.value, ast.BoolOp) else [node.value]
        return _called(choices[-1]) in ("fail", *_EXITS)
    return isinstance(node, ast.Raise) and node.exc is not None


def _is_exit(node: ast.stmt) -> bool:
    """Says whether it may be the exit of a test that has passed."""
    call = getattr(node, "value", None) or getattr(node, "exc", None)
    return _called(call) in (*_EXITS, "SystemExit") and not any(getattr(each, "value", 0) for each in call.args)


def _is_guard(node: ast.If) -> bool:
    is_about_main = getattr(getattr(node.test, "left", None), "id", "") == "__name__"
    is_fixed = is_about_main or isinstance(node.test, ast.Constant)
    return not is_fixed and any(map(_gives_up, node.body + node.orelse))


def _is_broad(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or any(_name(each) in _CATCHES_ASSERTIONS for each in ast.walk(handler.type))


def _called(node: ast.expr | None) -> str:
    node = node.value if isinstance(node, ast.Await) else node
    return _name(node.func) if isinstance(node, ast.Call) else ""


def _name(node: ast.AST) -> str:
    return getattr(node, "attr", "") or getattr(node, "id", "")


def _placed(new: ast.AST, at: ast.AST):
    new.lineno = new.end_lineno = at.lineno
    new.col_offset = new.end_col_offset = at.col_offset
    return new


def _member(name: str, at: ast.AST) -> ast.expr:
    return _placed(ast.Attribute(_placed(ast.Name("__watch__", ast.Load()), at), name, ast.Load()), at)


def _call(name: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
    return _placed(ast.Call(_member(name, at), list(arguments), []), at)


def _under(hook: str | ast.expr, body: list) -> ast.stmt:
    manager = _member(hook, body[0]) if isinstance(hook, str) else hook
    return _placed(ast.With([ast.withitem(manager)], body), body[0])
