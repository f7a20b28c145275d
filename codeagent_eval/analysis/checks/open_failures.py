"""Tracks which failed checks are still open, and which a later run has resolved."""

from bisect import bisect_left
from collections.abc import Sequence

from codeagent_eval.analysis.changes.roles import TEST_FOLDERS
from codeagent_eval.analysis.checks import results
from codeagent_eval.analysis.checks.check import Check, CheckKind
from codeagent_eval.core.text.cleaning import file_name

# These compile what they test, so tests that pass show that the build does.
_COMPILING_RUNNERS = ("go", "cargo", "dotnet", "mvn", "mvnw", "gradle", "gradlew", "swift", "mix", "sbt", "zig")
_FOLLOWED = 20


class OpenFailures:
    """Holds the failed checks that are still open. It is given one request's checks at a time."""

    def __init__(self, possible_fixes: Sequence[int]) -> None:
        """`possible_fixes` holds the orders of everything that could have fixed a failure, ascending."""
        self._possible_fixes = possible_fixes
        self.failures: list[Check] = []
        """These are the failures that no later run has resolved, oldest first."""
        self.successors: dict[int, Check] = {}
        """It maps the order of each resolved failure to the run that took its place."""

    def add(self, checks: Sequence[Check]) -> list[tuple[Check, Check]]:
        """Returns each failure that passed when it was run again after a change, with that pass."""
        recoveries = []
        for check in checks:
            if check.is_baseline or not check.has_run:
                continue
            changed = self._last_fix_before(check)
            superseded = [
                failure for failure in self.failures if _supersedes(check, failure, is_changed=changed > failure.order)
            ]
            if superseded:
                self._close(superseded, check)
            if check.passed:
                recoveries += [
                    (failure, check) for failure in superseded if changed > failure.order and _covers(check, failure)
                ][:1]
            elif check.passed is False and check.kind is not CheckKind.PROBE:
                self.failures = [*self.failures[-_FOLLOWED:], check]
        return recoveries

    def _last_fix_before(self, check: Check) -> int:
        """Returns the order of the last possible fix, which may be the check itself, as with `lint --fix`."""
        earlier = bisect_left(self._possible_fixes, check.order + 1)
        return self._possible_fixes[earlier - 1] if earlier else 0

    def _close(self, superseded: list[Check], check: Check) -> None:
        """Closes the failures, and the others of their scripts that were blamed for the same error."""
        errors = {(failure.step, failure.detail) for failure in superseded}
        for failure in self.failures:
            if (failure.step, failure.detail) in errors:
                self.successors[failure.order] = check
        self.failures = [failure for failure in self.failures if failure.order not in self.successors]


def _supersedes(check: Check, failure: Check, *, is_changed: bool) -> bool:
    """Tells whether `check` supersedes the failure. A rerun does, whatever its result."""
    if _covers(check, failure):
        return check.passed is not None or is_changed
    if failure.kind is CheckKind.SCRIPT:  # Such a script is often wrong itself, and the agent moves on.
        return check.passed is not False and check.kind is not CheckKind.LINT
    if not check.passed:
        return False
    if failure.is_on_scratch_files or check.is_broad:
        return True
    if check.kind is failure.kind:
        return is_changed or _reruns_what_failed(check, failure)
    return is_changed and _includes_other_kind(check, failure)


def _includes_other_kind(check: Check, failure: Check) -> bool:
    """Tells whether a pass of one kind also ran the check of another kind that had failed."""
    if check.kind in (CheckKind.SCRIPT, CheckKind.PROBE):
        return False
    if failure.kind is CheckKind.TEST:  # A task that runs everything may have stopped at its linter or compiler.
        runs_several = failure.is_broad or failure.is_hook
        return runs_several and CheckKind.TEST not in results.kinds_failing(failure.output)
    if failure.runner in _COMPILING_RUNNERS and "clippy" not in failure.command:
        return True
    return results.shows_success(failure.kind, check.output)


def _reruns_what_failed(check: Check, failure: Check) -> bool:
    """Tells whether a pass ran the files or tests that had failed, or the same task by another launcher."""
    if any(target.startswith("-") and "run=" not in target for target in check.targets):
        return False  # It leaves some tests out.
    if not check.targets:
        return failure.is_hook or check.command.split()[-1] in failure.command or failure.runner in check.output[:1000]
    errors = results.without_passes(failure.output)
    return any(file_name(target).partition("::")[0] in errors for target in check.targets)


def _covers(check: Check, failure: Check) -> bool:
    """Tells whether `check` runs at least what the failed check ran."""
    if check.kind is not failure.kind:
        return False
    if check.kind is CheckKind.SCRIPT:
        return check.runner == failure.runner
    if check.kind is not CheckKind.TEST and check.runner != failure.runner:
        return False
    if not check.targets or _runs_all_tests(check, failure):
        return True
    lengths = set(map(len, check.targets))
    return bool(failure.targets) and all(_is_within(target, check.targets, lengths) for target in failure.targets)


def _runs_all_tests(check: Check, failure: Check) -> bool:
    """Tells whether `check` names the whole folder of tests, and no test that had failed lies elsewhere."""
    if failure.targets or check.kind is not CheckKind.TEST or not check.targets.issubset(TEST_FOLDERS):
        return False
    return all(test.partition("/")[0] in check.targets for test in results.failed_tests(failure.output) if "/" in test)


def _is_within(target: str, wider: frozenset[str], lengths: set[int]) -> bool:
    """Tells whether a target starts with one of the wider ones, even if it was named from another folder."""
    starts = [0, *(position + 1 for position, character in enumerate(target[:300]) if character == "/")]
    if any(target[start : start + length] in wider for start in starts for length in lengths):
        return True
    return len(wider) == 1 and next(iter(wider)).endswith(f"/{target}")
