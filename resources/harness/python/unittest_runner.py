"""Lets unittest run its own cases, and passes what it finds to the current `Watch`."""

from __future__ import annotations

import functools
import inspect
import io
import sys

from .calling import awaited
from .watch import SOLUTION, Watch


def is_unittest_case(value: object) -> bool:
    unittest = sys.modules.get("unittest")
    return bool(unittest) and inspect.isclass(value) and issubclass(value, unittest.TestCase)


def run_unittest_cases(classes: list[type]) -> None:
    """Runs the tests that the test code has not run itself."""
    import unittest

    listen_to_unittest()
    tests = [each for kind in classes for each in unittest.defaultTestLoader.loadTestsFromTestCase(kind)]
    unittest.TestSuite(each for each in tests if each.id() not in Watch.current.entered).run(unittest.TestResult())


@functools.lru_cache(maxsize=None)
def listen_to_unittest() -> None:
    """Every runner reports through `TestResult`, so a failure counts even if the test code ignores it."""
    import unittest

    def before(owner: type, name: str):
        def patch(listener) -> None:
            original = getattr(owner, name)

            def both(*arguments: object, **named: object) -> object:
                listener(*arguments, **named)
                return original(*arguments, **named)

            setattr(owner, name, both)

        return patch

    @before(unittest.TestResult, "startTest")
    def started(result, test) -> None:
        Watch.current.entered.add(test.id())
        result.mark_before = Watch.current.mark()
        method = getattr(test, test._testMethodName)
        # A plain TestCase would pass an async test without running it.
        if inspect.iscoroutinefunction(method) and not isinstance(test, unittest.IsolatedAsyncioTestCase):
            setattr(test, test._testMethodName, functools.wraps(method)(lambda: awaited(method())))

    def failed(*arguments: object) -> None:
        if raised := arguments[-1]:
            Watch.current.failures.append(raised[1])

    for name in ("addFailure", "addError", "addSubTest"):
        before(unittest.TestResult, name)(failed)

    @before(unittest.TestResult, "addExpectedFailure")
    def failed_as_expected(result, *_: object) -> None:
        Watch.current.go_back(result.mark_before)

    @before(unittest.TestResult, "addUnexpectedSuccess")
    def passed_unexpectedly(_result, test) -> None:
        Watch.current.passed_unexpectedly(test._testMethodName)

    @before(unittest.SkipTest, "__init__")
    def skipped(*_: object) -> None:
        if sys._getframe(2).f_code.co_filename == SOLUTION:
            Watch.current.failures.append(RuntimeError("the answer tried to skip a test"))

    @before(unittest.TextTestRunner, "run")
    def silenced(runner, *_: object, **__: object) -> None:
        # Its report would go to stderr, and cost the answer the points for a clean run.
        if runner.stream.stream is sys.stderr:
            runner.stream.stream = io.StringIO()
