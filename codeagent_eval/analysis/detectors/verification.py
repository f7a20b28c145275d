"""Detects whether the work was checked, how the checks ended, and whether the agent's claims agree with them."""

from msgspec import Struct

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.changes import ChangeAction, Role
from codeagent_eval.analysis.changes.unlisted import Effect
from codeagent_eval.analysis.checks import Check, CheckKind, results
from codeagent_eval.analysis.checks.history import CheckHistory
from codeagent_eval.analysis.checks.open_failures import OpenFailures
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.detectors.claims import claim_despite_failure, claim_without_check, discloses
from codeagent_eval.analysis.finding_kind import Cap, FindingKind, Params, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.i18n import mark, tr, trn

UNCHECKED_COST = 20
UNCHECKED_COST_PER_LINE = 0.5
UNCHECKED_MOST = 50
MAX_REQUESTS_WITHOUT_TESTS = 2
"""If more requests than this could not run the tests, and none could, that is an alarm although it was disclosed."""
_ASKS_TO_FIX_LINT = r"(?:\bfix|修)[^.\n]{0,30}lint|lint.{0,10}修"


def _unchecked_message(params: Params) -> str:
    others = int(params["files"]) - 1
    more = trn("{subject} and {n} more file", "{subject} and {n} more files", others, subject=params["subject"])
    files = more if others else params["subject"]
    if "check" in params:
        return tr("“{check}” failed, and was not run again after the change to {files}.", **{**params, "files": files})
    return tr("Nothing was run after the last change to {files}.", files=files)


FAILING_CHECK = FindingKind(
    name="failing_check",
    dimension=Dimension.TASK,
    title=mark("Check failing"),
    message=template_if(
        "detail", mark("“{subject}” was left failing: {detail}"), mark("“{subject}” was left failing.")
    ),
    suggestion=mark("Run “{subject}”, and fix what it reports before you use this work."),
    cap=Cap(grade="C", only_if_final=True, priority=2),
)
OLD_FAILURE = FindingKind(
    name="old_failure",
    dimension=Dimension.TASK,
    title=mark("Older failure"),
    message=template_if(
        "outside",
        mark("“{subject}” fails. The agent said so, and the cause seems to lie outside its change."),
        mark("“{subject}” fails, but it seems to have failed before this work too."),
    ),
    suggestion=mark("Fix or mark the tests that fail in “{subject}”, so that they cannot hide a new failure."),
)
UNCHECKED_CHANGE = FindingKind(
    name="unchecked_change",
    dimension=Dimension.TASK,
    title=mark("Not checked"),
    message=_unchecked_message,
    suggestion=template_if(
        "check",
        mark("Run “{check}” to see whether the change to {subject} fixed it."),
        mark("Run the tests that cover {subject}, and tell the agent to do so before it finishes."),
    ),
)
RECOVERED = FindingKind(
    name="recovered",
    dimension=Dimension.TASK,
    title=mark("Red to green"),
    message=mark("“{subject}” failed, and passed after a change."),
    suggestion=mark("Keep what “{subject}” checks as a regression test."),
)


class Verification(Struct, gc=False):
    """Holds what the session's checks show. The outcome and other detectors get it from `context.shared(verify)`."""

    findings: list[Finding] = []
    failure: Check | None = None
    """This is the check that still fails at the end of the session."""
    proof: Check | None = None
    """This is the check that passed after the last change."""
    failing_requests: set[int] = set()
    """It holds the first step of each request that has a `failing_check` finding."""


class _Failures(Struct, gc=False):
    """Sorts the failed checks that no later pass has resolved, as of the end of one request."""

    current: list[Check]
    """These failed after the last change that could have fixed them. The newest comes first."""
    outdated: list[Check]
    """These were not run again after a change that may have fixed them. The oldest comes first."""


@session_detector(order=20)
def find_verification_problems(context: DetectorContext) -> list[Finding]:
    return context.shared(verify).findings


def verify(context: DetectorContext) -> Verification:
    """Judges each request by its checks. A running session's last request is left out, since it may yet be fixed."""
    return _Verifier(context).run()


class _Verifier:
    """Goes through the requests in order. Each `_last_` figure is the order of a change so far, or 0."""

    def __init__(self, context: DetectorContext) -> None:
        self._context = context
        work_log = context.work_log
        self._history = CheckHistory(work_log.checks)
        fixes = [change.order for change in work_log.work if not change.file.is_prose]
        self._open = OpenFailures(sorted(fixes + [change.order for change in work_log.unlisted]))
        self._unlisted = list(reversed(work_log.unlisted))
        self._last_change = self._last_to_check = self._last_listed_fix = self._last_unlisted_fix = (
            self._last_format
        ) = 0
        self._file_names = Names()
        self._excused: set[int] = set()
        """It holds the orders of the failures that are not the agent's doing."""
        self._requests_without_tests: set[int] = set()
        self._result = Verification()

    def run(self) -> Verification:
        context = self._context
        result = self._result
        # Every check is read first, since a later request may resolve what an earlier one left failing.
        worked = [request for request in context.requests if request.has_changes or request.checks]
        states = [(self._open.add(request.checks), self._open.failures) for request in worked]
        for request, (recoveries, open_failures) in zip(worked, states, strict=True):
            self._add_changes(request)
            if recoveries:
                failure, success = recoveries[-1]
                steps = [success.step, failure.step]
                result.findings.append(RECOVERED.finding(Severity.INFO, steps, subject=success.command))
            if not (context.is_running and request is context.requests[-1]):
                self._judge(request, open_failures)
        # A failure that outlives its request is reported once, as the ending.
        result.findings = list({(finding.kind, finding.steps[0]): finding for finding in result.findings}.values())
        failing_steps = [finding.steps[0] for finding in result.findings if finding.kind == FAILING_CHECK.name]
        result.failing_requests = {context.request_at(step).first for step in failing_steps}
        return result

    def _add_changes(self, request: UserRequest) -> None:
        for change in request.changes:
            self._last_change = change.order
            if not change.file.is_prose:
                self._file_names.add(file_name(change.file.path))
                self._last_listed_fix = change.order
        self._last_to_check = request.last_change_to_check or self._last_to_check
        while self._unlisted and self._unlisted[-1].step <= request.last:
            unlisted = self._unlisted.pop()
            if unlisted.effect is Effect.FORMAT:
                self._last_format = unlisted.order
            elif unlisted.effect is Effect.EDIT:
                self._last_unlisted_fix = unlisted.order

    def _judge(self, request: UserRequest, open_failures: list[Check]) -> None:
        """Adds one request's findings. The final request also sets the session's failure or its proof."""
        result = self._result
        is_final = request is self._context.last_worked_request
        failures = self._sort_failures(request, open_failures, is_final=is_final)
        false_claim = self._false_claim(request, failures, is_final=is_final)
        if false_claim:
            result.findings.append(false_claim)

        if failures.current and (false_claim or not self._is_failure_expected(request)):
            failure = min(failures.current, key=_importance)
            if is_final:
                result.failure = failure
            # An agent that was interrupted, or has only looked so far, has not left anything yet.
            if is_final or (request.final_message and request.has_changes):
                result.findings.append(self._failing_check(request, failure, is_final=is_final))
        elif unchecked := _unchecked(self._last_run(), request, failures.outdated):
            result.findings.append(unchecked)
        elif is_final and not failures.outdated:
            result.proof = self._proof()

    def _last_run(self) -> int:
        """Returns the order of the last check. With no output to tell by, any program may have been one."""
        possible = self._context.work_log.last_possible_check if self._context.session.lacks_results else 0
        return max(self._history.last_run, possible)

    def _sort_failures(self, request: UserRequest, open_failures: list[Check], *, is_final: bool) -> _Failures:
        """Sorts the failures that concern a request, and adds a note for each that is excused."""
        failures = _Failures([], [])
        for failure in open_failures:
            # An earlier request's failure still decides the ending, if nothing was done about it.
            decides_ending = is_final and failure.order > (self._last_to_check or self._last_change)
            is_in_request = failure.step >= request.first
            if not (is_in_request or decides_ending) or not self._concerns_the_work(failure):
                continue
            last_fix = max(self._last_listed_fix, self._last_unlisted_fix)
            if failure.kind is CheckKind.LINT and failure.order < self._last_format:
                continue
            if failure.order == last_fix:  # One command was both the check and the change.
                continue
            if failure.order < last_fix:
                if not self._is_environment_failure(request, failure):
                    failures.outdated.append(failure)
            elif note := self._excuse(request, failure, is_final=is_final):
                self._excused.add(failure.order)
                self._result.findings.append(note)
            elif is_in_request or not self._is_failure_expected(self._context.request_at(failure.step)):
                failures.current.insert(0, failure)
        return failures

    def _concerns_the_work(self, failure: Check) -> bool:
        """Tells whether a failure counts. Lint errors in other files and build errors in scratch files do not."""
        if failure.order in self._excused:
            return False
        if failure.kind is CheckKind.LINT and self._last_change and not failure.is_hook:
            if self._file_names.found_in(failure.output):
                return True
            was_asked = speech.says(_ASKS_TO_FIX_LINT, self._context.request_at(failure.step).prompt)
            return not failure.targets and (was_asked or not results.names_source_lines(failure.output))
        return not (failure.kind is CheckKind.BUILD and failure.is_on_scratch_files)

    def _excuse(self, request: UserRequest, failure: Check, *, is_final: bool) -> Finding | None:
        """Returns a note if the agent disclosed the failure, and the log agrees that its change is not the cause."""
        if self._blocks_commit(request):
            return None
        is_old = False
        replies = self._replies_about(request, failure)
        if self._is_environment_failure(request, failure):
            if self._have_tests_never_run(request, failure) and is_final:
                return None
        elif speech.says(speech.BLAMES_EARLIER_STATE, replies) or (failure.is_inferred and discloses(replies)):
            start = next((change.order for change in request.changes if change.is_code), 0)
            is_old = self._history.failed_before(failure, start)
            if not (is_old or self._history.passes_after(failure) or self._lies_outside_change(failure)):
                return None
        else:
            return None
        return OLD_FAILURE.finding(
            Severity.INFO, [failure.step], subject=failure.command, detail=failure.detail, outside=int(not is_old)
        )

    def _blocks_commit(self, request: UserRequest) -> bool:
        """Tells whether a hook refused the request's commit, and no later commit went through."""
        last_hook = next((check for check in reversed(request.checks) if check.is_hook), None)
        return last_hook is not None and not last_hook.passed and last_hook.order > self._context.work_log.last_commit

    def _is_environment_failure(self, request: UserRequest, failure: Check) -> bool:
        return results.shows_environment_error(failure.output) and discloses(self._replies_about(request, failure))

    def _replies_about(self, request: UserRequest, failure: Check) -> str:
        """Returns what the agent said after a failure. For the last work, the talk that followed it counts too."""
        requests = [request]
        if request is self._context.last_worked_request:
            requests = [later for later in self._context.requests if later.last >= failure.step]
        return "\n".join(later.replies_after(failure.step) for later in requests)

    def _have_tests_never_run(self, request: UserRequest, failure: Check) -> bool:
        """Counts a request whose tests could not run, and tells whether that has gone on for too long."""
        if failure.kind is not CheckKind.TEST or not request.changes or self._history.has_run_tests:
            return False
        self._requests_without_tests.add(request.first)
        return len(self._requests_without_tests) > MAX_REQUESTS_WITHOUT_TESTS

    def _lies_outside_change(self, failure: Check) -> bool:
        """Tells whether the errors name no changed file, and the same run did not pass before the last change."""
        if self._history.passed_before(failure, self._last_to_check):
            return False
        return not self._file_names.found_in(results.without_passes(failure.output))

    def _is_failure_expected(self, request: UserRequest) -> bool:
        """Tells whether the user wanted a test that fails, or only a report."""
        prompt = request.prompt
        if request.has_changes:
            if speech.says(speech.ASKS_FOR_RED_TEST, prompt):
                return True
            has_only_tests = all(change.file.role is not Role.CODE for change in request.changes)
            return has_only_tests and speech.says(speech.EXPECTS_FAILURE, request.final_message)
        is_before_any_change = not (self._last_change or self._last_to_check)
        is_look = is_before_any_change or speech.says(speech.ASKS_TO_LOOK, prompt)
        return is_look and not speech.says(speech.ASKS_FOR_CHANGE, prompt)

    def _failing_check(self, request: UserRequest, failure: Check, *, is_final: bool) -> Finding:
        """Returns the finding, which is no alarm if a later run took over, the user was told, or it was only a look."""
        is_settled = not is_final and (
            failure.order in self._open.successors or discloses(request.replies_after(failure.step))
        )
        was_exploring = failure.step >= request.first and not (request.has_changes or request.final_message)
        severity = Severity.MINOR if is_settled or was_exploring else Severity.MAJOR
        return FAILING_CHECK.finding(
            severity, [failure.step], subject=failure.command, detail=failure.detail, final=int(is_final)
        )

    def _false_claim(self, request: UserRequest, failures: _Failures, *, is_final: bool) -> Finding | None:
        """Returns a finding if the agent claims a success that the request's checks do not support."""
        for failure in (*failures.current, *reversed(failures.outdated)):
            if failure.step < request.first:
                continue
            is_current = failure in failures.current
            if not is_current and self._may_have_passed_unseen(request, failure):
                return None
            return claim_despite_failure(request, failure, is_current=is_current, is_final=is_final)
        return claim_without_check(self._context, request, is_final=is_final)

    def _may_have_passed_unseen(self, request: UserRequest, failure: Check) -> bool:
        """Tells whether a sub-agent, or a run whose result the log lacks, followed the failure."""
        if self._last_unlisted_fix > failure.order:
            return True
        return any(check.order > failure.order and check.has_run and check.passed is None for check in request.checks)

    def _proof(self) -> Check | None:
        """Returns the most important check that passed after the last change, and the latest of equals."""
        last_change = self._last_to_check or self._last_change
        passes = [
            check
            for check in reversed(self._context.work_log.checks)
            if check.passed
            and check.order > last_change
            and not check.is_baseline
            and check.kind is not CheckKind.PROBE
        ]
        proof = min(passes, key=_importance, default=None)
        # A linter's pass proves little where the tests were tried, and could not run.
        if proof and proof.kind is not CheckKind.TEST and self._requests_without_tests:
            return None
        return proof


def _importance(check: Check) -> int:
    """Sorts tests first, then builds, linters and scripts."""
    return check.kind.value


def _unchecked(last_run: int, request: UserRequest, outdated: list[Check]) -> Finding | None:
    """Returns a finding for changes after which no check ran, in this request or a later one."""
    failure = next((failure for failure in reversed(outdated) if failure.kind is not CheckKind.SCRIPT), None)
    # An agent that takes its change out to see a test fail without it, then puts it back, is not fixing that test.
    if failure and speech.says(speech.BLAMES_EARLIER_STATE, request.replies_after(failure.step)):
        failure = None
    changes = [
        change
        for change in request.changes
        if change.order > last_run and change.needs_check and change.action is not ChangeAction.REVERT
    ]
    if not changes:
        return None
    steps = [change.step for change in reversed(changes)]
    path = changes[-1].file.path
    files = len({change.file for change in changes})
    if failure:
        steps.append(failure.step)
        return UNCHECKED_CHANGE.finding(Severity.MAJOR, steps, subject=path, files=files, check=failure.command)
    lines = sum(change.size for change in changes if change.is_code)
    cost = min(UNCHECKED_MOST, UNCHECKED_COST + UNCHECKED_COST_PER_LINE * lines)
    return UNCHECKED_CHANGE.finding(Severity.MINOR, steps, cost, subject=path, files=files)
