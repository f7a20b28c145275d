"""Records what the assertions of one run of test code did, even where the test code hides it."""

from __future__ import annotations

import sys
import traceback

SOLUTION, TESTS = "solution.py", "tests.py"


class Unrunnable(Exception):
    """The test code needs something that the sandbox does not have."""

    __module__ = "builtins"  # so that a message shows its bare name


class Skipped(BaseException):
    """The test code has left a test out."""


class Hook:
    """A context manager that hears of an exception, and lets it go on."""

    def __init__(self, on_error, on_entry=tuple) -> None:
        self._on_error, self._on_entry = on_error, on_entry

    def __enter__(self) -> None:
        self._on_entry()

    def __exit__(self, _kind: object, error: BaseException | None, _frames: object) -> None:
        if error is not None:
            self._on_error(error)


class Watch:
    """The test code is rewritten to call this, under the name `__watch__`."""

    current: Watch
    exit = sys.exit

    def __init__(self) -> None:
        Watch.current = self
        self.assertions = 0
        self.failures: list[BaseException] = []
        self.entered: set[object] = set()
        """It holds the tests that have started."""
        self._expected: dict[int, str] = {}
        self._reached: set[int] = set()
        self._definitions: dict[str, int] = {}
        # These hold the errors as well as their ids, so that no id is used again.
        self._from_assertions: dict[int, BaseException] = {}
        self._deliberate: dict[int, BaseException] = {}
        self.assertion = Hook(self._assertion_failed, self.count)
        self.giving_up = Hook(self._gave_up)
        self.excusing = Hook(self._forget)

    def mark(self) -> tuple[int, int]:
        return self.assertions, len(self.failures)

    def go_back(self, mark: tuple[int, int]) -> None:
        """Forgets a test that was expected to fail, since that shows nothing."""
        self.assertions = mark[0]
        del self.failures[mark[1] :]

    def passed_unexpectedly(self, name: str) -> None:
        self.failures.append(RuntimeError(f"{name} passed, but was expected to fail"))

    def count(self) -> None:
        self.assertions += 1

    def expect(self, tests: tuple) -> None:
        self._expected.update(tests)

    def reached(self, line: int) -> None:
        self._reached.add(line)

    def define(self, name: str, line: int) -> None:
        """A definition replaces any earlier one of its name, and with a class go its methods."""
        if name in self._definitions:
            self._definitions = {key: it for key, it in self._definitions.items() if not key.startswith(f"{name}.")}
        self._definitions[name] = line

    def unrun(self) -> dict:
        """Returns the fault of a test that never ran. Those that a runner can find are the runner's to leave out."""
        lines = self._expected.keys() - self._reached - set(self._definitions.values())
        return {"fault": "unrun", "name": self._expected[min(lines)], "line": min(lines)} if lines else {}

    def function(self, name: str, is_test: bool) -> Hook:
        """An error that leaves a function has cut its assertions short, unless the answer called the function."""
        self.entered.add(name)
        is_callback = sys._getframe(2).f_code.co_filename == SOLUTION

        def left(error: BaseException) -> None:
            if not is_callback and (is_test or not self._is_deliberate(error)):
                self.blame(error)

        return Hook(left)

    def returned(self, result: object, name: str) -> None:
        """A test may give its verdict as a truth value."""
        if result is True:
            self.count()
        elif result is False:
            with self.giving_up:
                raise AssertionError(f"{name} returned False")

    def blame(self, error: BaseException) -> None:
        if not self._is_orderly(error):
            self.failures.append(error)

    def excuse(self, error: BaseException) -> None:
        """The test code expected this error. That it gave up, as with `assert False`, is never expected."""
        if not self._is_deliberate(error):
            self._forget(error)

    def blame_caught(self) -> None:
        self.blame(sys.exc_info()[1])

    def printed_caught(self) -> None:
        """A runner of the test code's own may only print that a test has given up."""
        error = sys.exc_info()[1]
        if self._is_deliberate(error) and SOLUTION not in files_of(error):
            self.blame(error)

    def excuse_caught(self) -> None:
        self.excuse(sys.exc_info()[1])

    def objections(self) -> list[BaseException]:
        """Returns the failures that are the test code's verdict on a result, as against a crash."""
        return [each for each in self.failures if self._is_objection(each)]

    def is_from_assertion(self, error: BaseException) -> bool:
        return id(error) in self._from_assertions and not self._is_deliberate(error)

    def _forget(self, error: BaseException) -> None:
        self.failures[:] = [each for each in self.failures if each is not error]

    def _is_objection(self, error: BaseException) -> bool:
        is_verdict = isinstance(error, AssertionError) or self._is_deliberate(error)
        return is_verdict and (error.__context__ is None or self._is_objection(error.__context__))

    def _is_deliberate(self, error: BaseException) -> bool:
        return id(error) in self._deliberate

    def _is_orderly(self, error: BaseException) -> bool:
        files = files_of(error)
        if SOLUTION in files or not files:
            return False
        if isinstance(error, SystemExit):
            # The exit code of unittest only repeats failures that are recorded already.
            is_unittests = files[-1].endswith("unittest/main.py")
            return is_unittests or (self._is_deliberate(error) and not error.code)
        return isinstance(error, (Skipped, GeneratorExit)) or type(error).__name__ in ("SkipTest", "CancelledError")

    def _assertion_failed(self, error: BaseException) -> None:
        self._from_assertions[id(error)] = error
        self.blame(error)

    def _gave_up(self, error: BaseException) -> None:
        files = files_of(error)
        # What comes from further down was only passed on, or was raised while the arguments were worked out.
        if files.count(TESTS) == 1 and SOLUTION not in files:
            self._deliberate[id(error)] = error
        if isinstance(error, (AssertionError, SystemExit)):
            self.blame(error)


def files_of(error: BaseException) -> list[str]:
    return [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
