"""Tracks which failed checks are still open, and which a later run has resolved."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.analysis.changes import Change
from codeagent_eval.analysis.checks.check import Check, CheckKind

# A pass of the first kind, after a change, resolves a failure of these.
_ANSWERS = {
    CheckKind.TEST: (CheckKind.TEST, CheckKind.SCRIPT),
    CheckKind.BUILD: (CheckKind.BUILD,),
    CheckKind.LINT: (CheckKind.LINT,),
}
_FOLLOWED = 20


class OpenFailures(Struct, gc=False):
    """Holds the failed checks that are still open. It is given one request's checks at a time."""

    failures: list[Check] = []
    """These are the failures that no later run has resolved, oldest first."""

    def add(self, checks: Sequence[Check], changes: Sequence[Change]) -> list[tuple[Check, Check]]:
        """Returns each failure that passed when it was run again after a change, with that pass."""
        recoveries = []
        for check in checks:
            if check.is_baseline or not check.has_run:
                continue
            earlier = bisect_left(changes, check.order, key=lambda change: change.order)
            changed = changes[earlier - 1].order if earlier else 0
            superseded = [
                failure for failure in self.failures if _supersedes(check, failure, is_changed=changed > failure.order)
            ]
            if superseded:
                self.failures = [
                    failure for failure in self.failures if not any(failure is other for other in superseded)
                ]
            if check.passed:
                recoveries += [
                    (failure, check) for failure in superseded if changed > failure.order and _covers(check, failure)
                ][:1]
            elif check.passed is False and check.kind is not CheckKind.PROBE:
                self.failures = [*self.failures[-_FOLLOWED:], check]
        return recoveries


def _supersedes(check: Check, failure: Check, *, is_changed: bool) -> bool:
    """Tells whether `check` supersedes the failure. A rerun does, whatever its result."""
    if _covers(check, failure):
        return check.passed is not None or is_changed
    if failure.kind is CheckKind.SCRIPT:  # such a script is often wrong itself, and the agent moves on
        return check.passed is not False and check.kind is not CheckKind.LINT
    if failure.is_on_scratch_files and check.passed:
        return True
    return bool(check.passed) and is_changed and failure.kind in _ANSWERS.get(check.kind, ())


def _covers(check: Check, failure: Check) -> bool:
    """Tells whether `check` runs at least what the failed check ran."""
    if check.kind is not failure.kind:
        return False
    if check.kind is CheckKind.SCRIPT:
        return check.runner == failure.runner
    if check.kind is not CheckKind.TEST and check.runner != failure.runner:
        return False
    wide = check.targets
    narrow = failure.targets
    lengths = set(map(len, wide))
    return not wide or (bool(narrow) and all(any(target[:n] in wide for n in lengths) for target in narrow))
