"""Compares one check with the other checks of its session."""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from codeagent_eval.analysis.checks.check import Check, CheckKind
from codeagent_eval.analysis.checks.results import failed_tests, shows_success

_Failure = tuple[Check, set[str]]
"""This pairs a failed check with the names of the tests that failed in it."""


class CheckHistory:
    """Indexes a session's checks, to tell whether a failure is old or was followed by a pass."""

    def __init__(self, checks: list[Check]) -> None:
        self._checks = checks
        own = [check for check in checks if not check.is_baseline]
        self._last_passes = {check.kind: check.order for check in own if check.passed}
        self.last_run = next((check.order for check in reversed(own) if check.has_run), 0)
        """This is the order of the last check that ran on the agent's work, or 0."""

    def passes_after(self, failure: Check) -> bool:
        return self._last_passes.get(failure.kind, 0) > failure.order

    def passed_before(self, failure: Check, order: int) -> bool:
        """Tells whether the same command passed before `order`, or without the changes."""
        return self._first_passes.get(failure.command, order) < order

    @cached_property
    def has_run_tests(self) -> bool:
        """Tells whether any test passed in the session, even in a run that failed."""
        tests = (check for check in self._checks if check.kind is CheckKind.TEST)
        return any(check.passed or shows_success(CheckKind.TEST, check.output) for check in tests)

    @cached_property
    def _first_passes(self) -> dict[str, int]:
        passes = [check for check in reversed(self._checks) if check.passed]
        return {check.command: check.order for check in passes} | {
            check.command: 0 for check in passes if check.is_baseline
        }

    def failed_before(self, failure: Check, order: int) -> bool:
        """Tells whether the same tests, or else the same command, failed before `order` or without the changes."""
        names = failed_tests(failure.output)
        keys = [(failure.kind, "test", name) for name in names] or [(failure.kind, "command", failure.command)]
        alike = min((self._failures.get(key, []) for key in keys), key=len)
        earlier = takewhile(lambda failure: failure[0].is_baseline or failure[0].order < order, alike)
        return any(names <= its_names for _, its_names in earlier)

    @cached_property
    def _failures(self) -> dict[tuple[CheckKind, str, str], list[_Failure]]:
        """Returns the failures by test and by command. Baseline runs come first, and the rest are in order."""
        found = defaultdict(list)
        for check in sorted(self._checks, key=lambda check: not check.is_baseline):
            if check.passed is False:
                names = failed_tests(check.output)
                found[check.kind, "command", check.command].append((check, names))
                for name in names:
                    found[check.kind, "test", name].append((check, names))
        return found
