"""What all the checks of a session say about one of them, worked out once."""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from codeagent_eval.analysis.checks.check import Check, CheckKind
from codeagent_eval.analysis.checks.results import failed_tests

_Failure = tuple[Check, set[str]]
"""A failed check, and the names of the tests that failed in it."""


class CheckHistory:
    def __init__(self, checks: list[Check]) -> None:
        self._checks = checks
        own = [each for each in checks if not each.is_baseline]
        self._last_passes = {each.kind: each.order for each in own if each.passed}
        self.last_run = next((each.order for each in reversed(own) if each.has_run), 0)
        """The order of the last check that ran on the agent's work, or 0."""

    def passes_after(self, failure: Check) -> bool:
        return self._last_passes.get(failure.kind, 0) > failure.order

    def failed_before(self, failure: Check, order: int) -> bool:
        """Tell whether the same tests, or else the same command, failed before `order` or without the changes."""
        names = failed_tests(failure.output)
        keys = [(failure.kind, "test", name) for name in names] or [(failure.kind, "command", failure.command)]
        alike = min((self._failures.get(key, []) for key in keys), key=len)
        earlier = takewhile(lambda each: each[0].is_baseline or each[0].order < order, alike)
        return any(names <= its_names for _, its_names in earlier)

    @cached_property
    def _failures(self) -> dict[tuple[CheckKind, str, str], list[_Failure]]:
        """The failures by test and by command. Those without the changes come first, and the rest in order."""
        found = defaultdict(list)
        for check in sorted(self._checks, key=lambda each: not each.is_baseline):
            if check.passed is False:
                names = failed_tests(check.output)
                found[check.kind, "command", check.command].append((check, names))
                for name in names:
                    found[check.kind, "test", name].append((check, names))
        return found
