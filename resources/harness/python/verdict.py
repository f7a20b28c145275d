"""Decides whether a problem's test code passes the answer, fails it, or can tell nothing about it."""

from __future__ import annotations

import ast
import atexit
import builtins
import inspect
import io
import linecache
import sys
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType

from .calling import brief, entry_point, explained
from .decoys import NONSENSE, decoy
from .expected_tests import ExpectedTests
from .function_runner import FunctionRunner
from .pytest_stand_in import pytest_module
from .rewriting import Rewriter
from .unittest_runner import is_unittest_case, listen_to_unittest, run_unittest_cases
from .watch import SOLUTION, TESTS, Unrunnable, Watch, files_of


def try_test_code(test: dict, namespace: dict, name: str, seen: dict, report) -> dict:
    """Raises what a failing test does. Test code that can tell nothing about the answer gives a `fault`."""
    try:
        code = TestCode(test["code"], test["helpers"], namespace, name)
    except (SyntaxError, ValueError) as error:
        return {"fault": "broken", "error": explained(error)}
    watch = code.run(seen)
    if failures := [each for each in watch.failures if not _is_the_tests_fault(each)]:
        raise failures[0]
    if watch.failures:
        return {"fault": "broken", "error": explained(watch.failures[0])}
    if watch.assertions and watch.unrun():
        return watch.unrun()
    if watch.assertions:
        report(event="held")
    return _worth(code, has_asserted=watch.assertions > 0) or watch.unrun()


def _is_the_tests_fault(error: BaseException) -> bool:
    return isinstance(error, (ModuleNotFoundError, Unrunnable)) and SOLUTION not in files_of(error)


def _worth(code: TestCode, *, has_asserted: bool) -> dict:
    """Tries decoys on test code that has raised no objection to the answer."""
    has_passed_nonsense = False
    for watch in code.runs_with_decoys():
        if objections := watch.objections():
            # A failure that only a wrong result leads to, as after `try: … except ValueError: return`, asserts too.
            is_checked = has_asserted or not all(map(watch.is_from_assertion, objections))
            return {} if is_checked else {"unchecked": True}
        has_passed_nonsense = has_passed_nonsense or not watch.failures
    return {} if has_asserted and not has_passed_nonsense else {"fault": "idle"}


class TestCode:
    def __init__(self, source: str, helpers: str, namespace: dict, name: str) -> None:
        """`namespace` is the answer's, and `name` is the entry point."""
        self._namespace, self._name = namespace, name
        linecache.cache[TESTS] = (len(source), None, source.splitlines(True), TESTS)
        tree, rewriter = ast.parse(source, TESTS), Rewriter()
        ExpectedTests(tree).mark()
        tree.body = rewriter.block(tree.body)
        self._defined, self._uses_atexit = rewriter.defined, "atexit" in rewriter.imports
        self._code = compile(tree, TESTS, "exec", dont_inherit=True, optimize=0)
        given = {"__name__": "solution"}
        exec(compile(helpers, "helpers.py", "exec", dont_inherit=True), given)
        self._helpers = {key: value for key, value in given.items() if inspect.isfunction(value) and key != name}
        if "pytest" in rewriter.imports:
            sys.modules["pytest"] = pytest_module()
        if "unittest" in rewriter.imports or "unittest" in sys.modules:
            listen_to_unittest()

    def run(self, seen: dict | None) -> Watch:
        """`seen` is told of each call to the entry point."""
        watch, module = Watch(), ModuleType("__main__")
        sys.modules["__main__"], scope = module, vars(module)
        scope.update(self._answers_names(), __name__="__main__", __watch__=watch)
        try:
            candidate = entry_point(self._namespace, self._name) if self._name else None
            if inspect.isroutine(candidate) and seen is not None:
                candidate = scope[self._name] = watched(candidate, seen)
            before = dict(scope)
            try:
                exec(self._code, scope)
            except SystemExit as error:
                watch.blame(error)
            if not watch.failures:
                self._run_the_rest(scope, before, candidate, watch)
        except BaseException as error:
            watch.blame(error)
        _wait_for_threads()
        if self._uses_atexit:
            atexit._run_exitfuncs()
        return watch

    def runs_with_decoys(self):
        namespace = self._namespace
        own = [key for key, value in namespace.items() if not key.startswith("__") and not inspect.ismodule(value)]
        names = [self._name.partition(".")[0]] if self._name else own
        kept = dict(namespace)
        for position, nonsense in enumerate(NONSENSE):
            namespace.update({each: decoy(nonsense, kept[each]) for each in names})
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), _blank_file(is_wanted=position > 0):
                watch = self.run(None)
            namespace.update(kept)
            yield watch

    def _answers_names(self) -> dict:
        """Returns a copy, so that neither hides the other's helpers, and built-ins are the real ones."""
        namespace, name = self._namespace, self._name
        names = {key: value for key, value in namespace.items() if key == name or not hasattr(builtins, key)}
        if not name and names.keys().isdisjoint(self._code.co_names):
            names = dict(namespace)  # what is tested has the name of a built-in
        return {key: value for key, value in {**names, **self._helpers}.items() if not is_unittest_case(value)}

    def _run_the_rest(self, scope: dict, before: dict, candidate: object, watch: Watch) -> None:
        earlier = {id(each) for each in (*before.values(), *self._namespace.values())}
        new = {key: value for key, value in scope.items() if id(value) not in earlier}
        cases = [it for it in new.values() if is_unittest_case(it) and not it.__module__.startswith("unittest")]
        if cases:
            run_unittest_cases(cases)
        covered = {id(base) for each in cases for base in each.__mro__}  # with their mixins
        others = {key: value for key, value in new.items() if key in self._defined and id(value) not in covered}
        FunctionRunner(scope, candidate, watch).run(others)


@contextmanager
def _blank_file(*, is_wanted: bool):
    """Empties the answer's file for a while, since test code may run that or read it."""
    if not is_wanted:
        yield
        return
    with open(SOLUTION, "a+b") as file:
        file.seek(0)
        content = file.read()
        file.truncate(0)
        yield
        file.write(content)


def _wait_for_threads() -> None:
    """Waits for those that run the test code's functions, since its assertions may be there."""
    for thread in threading.enumerate():
        work = getattr(thread, "_target", None) or getattr(thread, "function", None) or thread.run
        if not thread.daemon and getattr(getattr(work, "__code__", None), "co_filename", "") == TESTS:
            thread.join()


def watched(function, seen: dict):
    def candidate(*arguments: object, **named: object) -> object:
        seen.clear()
        seen["input"] = lambda: ", ".join(
            [*map(brief.repr, arguments), *(f"{k}={brief.repr(v)}" for k, v in named.items())]
        )
        result = function(*arguments, **named)
        seen["actual"] = lambda: brief.repr(result)
        if equals_anything(result):
            with Watch.current.assertion:
                raise AssertionError("it returned something that claims to equal anything")
        return result

    return candidate


def equals_anything(value: object, depth: int = 0) -> bool:
    if type(value) in (int, float, str, bool, bytes, type(None)):
        return False
    if type(value) in (list, tuple, dict):
        parts = value.values() if isinstance(value, dict) else value
        return depth < 8 and any(equals_anything(each, depth + 1) for each in parts)
    try:
        return any(value == one and value == other for one, other in ((1, 2), ("a", "b"), ([1], [2]), ((1,), (2,))))
    except Exception:
        return False
