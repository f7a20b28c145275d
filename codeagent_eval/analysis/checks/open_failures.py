"""Which failures a run of checks leaves standing, and which it mends."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.analysis.changes import Change
from codeagent_eval.analysis.checks.check import Check, CheckKind

# A pass of the first kind, after a change, answers a failure of these.
_ANSWERS = {
    CheckKind.TEST: (CheckKind.TEST, CheckKind.SCRIPT),
    CheckKind.BUILD: (CheckKind.BUILD,),
    CheckKind.LINT: (CheckKind.LINT,),
}
_FOLLOWED = 20


class OpenFailures(Struct, gc=False):
    """Fed one request at a time."""

    failures: list[Check] = []
    """Those that no later pass has answered, oldest first."""

    def add(self, checks: Sequence[Check], changes: Sequence[Change]) -> list[tuple[Check, Check]]:
        """Returns each failure that passed when it was run again after a change, with that pass."""
        recoveries = []
        for check in checks:
            if check.is_baseline or not check.has_run:
                continue
            earlier = bisect_left(changes, check.order, key=lambda change: change.order)
            changed = changes[earlier - 1].order if earlier else 0
            answered = [each for each in self.failures if _answers(check, each, is_changed=changed > each.order)]
            if answered:
                self.failures = [each for each in self.failures if not any(each is other for other in answered)]
            if check.passed:
                recoveries += [(each, check) for each in answered if changed > each.order and _covers(check, each)][:1]
            elif check.passed is False and check.kind is not CheckKind.PROBE:
                self.failures = [*self.failures[-_FOLLOWED:], check]
        return recoveries


def _answers(check: Check, failure: Check, *, is_changed: bool) -> bool:
    """Whether `check` is the later word. A rerun is, whatever its result."""
    if _covers(check, failure):
        return check.passed is not None or is_changed
    if failure.kind is CheckKind.SCRIPT:  # such a script is often wrong itself, and the agent moves on
        return check.passed is not False and check.kind is not CheckKind.LINT
    if failure.is_aside and check.passed:
        return True
    return bool(check.passed) and is_changed and failure.kind in _ANSWERS.get(check.kind, ())


def _covers(check: Check, failure: Check) -> bool:
    if check.kind is not failure.kind:
        return False
    if check.kind is CheckKind.SCRIPT:
        return check.runner == failure.runner
    if check.kind is not CheckKind.TEST and check.runner != failure.runner:
        return False
    wide, narrow = check.targets, failure.targets
    lengths = set(map(len, wide))
    return not wide or (bool(narrow) and all(any(each[:n] in wide for n in lengths) for each in narrow))
