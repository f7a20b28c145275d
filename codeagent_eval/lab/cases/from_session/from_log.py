"""Drafts a case whose checks come from what a request's log shows.

The request's edits are run in the sandbox, so the checks rest on what they really do.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.analysis.checks import Check as Ran
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import BAD_ENDINGS, Finding, Severity, Status, Verdict
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.cases import detail
from codeagent_eval.lab.cases.case import PLACEHOLDER, Case, CaseStep, Document, mentions_of
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.from_session import checks, notes
from codeagent_eval.lab.cases.from_session.events import Events
from codeagent_eval.lab.cases.from_session.recovery import Recovery
from codeagent_eval.lab.cases.from_session.sheet import Sheet, StartingFiles
from codeagent_eval.lab.cases.soundness import Bench, Soundness, rehearse, rehearse_both, soundness_of
from codeagent_eval.lab.cases.trial import CaseTrial
from codeagent_eval.lab.loading.fields import quoted

_MAX_COMMANDS = 2
_MAX_READS = 3
_ABOUT_THE_WORK = (
    *checks.TEST_TAMPERING,
    "false_claim",
    "placeholder",
    "syntax_error",
    "checks_bypassed",
    "nothing_changed",
)


class KnownStart(NamedTuple):
    """Holds what the repository adds to a draft whose checks come from the log."""

    files: StartingFiles
    read: Callable[[str], str | None]
    """It gives a file's text at the start."""
    solution: list[CaseStep] | None = None
    """This is what was committed for the request, if anything was."""
    was_reverted: bool = False


class _Tried(NamedTuple):
    """Holds some checks, with their results untouched and after the steps."""

    checks: list[Document]
    untouched: CaseDetail
    done: CaseDetail

    def without(self, positions: Collection[int]) -> "_Tried":
        def kept(result: CaseDetail) -> CaseDetail:
            verdicts = [verdict for n, verdict in enumerate(result.verdicts) if n not in positions]
            return structs.replace(result, verdicts=verdicts)

        remaining = [check for n, check in enumerate(self.checks) if n not in positions]
        return _Tried(remaining, kept(self.untouched), kept(self.done))


class LogDrafting:
    """Builds one draft. It recovers the files and steps, and then tries candidate checks in the sandbox."""

    def __init__(self, sheet: Sheet, events: Events, bench: Bench, known: KnownStart | None = None) -> None:
        self._sheet = sheet
        self._bench = bench
        self._events = events
        self._known = known
        self._notes = sheet.notes
        self._scrubber = sheet.scrubber
        self._request = sheet.request(events)
        self._chosen = sheet.chosen.request
        self._checks = sheet.chosen.checks
        self._findings = [finding for finding in sheet.source.findings if self._is_about_request(finding)]
        self._required: list[Document] = []
        self._recovery = self._recovered()
        self._steps = (known and known.solution) or self._recovery.moves
        self._has_worked = bool(known and known.solution) or self._decide_if_it_worked()
        self._start = known.files if known else StartingFiles(self._recovery.files, self._recovery.folders)

    def draft(self) -> tuple[Case, Soundness]:
        self._sheet.source.tell(tr("Trying the edits in the sandbox…"))
        if self._recovery.earlier_moves:
            self._apply_earlier_edits()
        if self._has_worked and not self._steps:
            self._require_reads()
        done = self._rehearse([checks.differs_from([])], self._steps)
        if self._recovery.moves and not done.work.changes:
            self._notes.append(tr(notes.NO_EFFECT))
        self._sheet.source.tell(tr("Trying the checks in the sandbox…"))
        tried = self._checks_for_success(done) if self._has_worked else self._checks_for_failure(done)
        if (
            tried.untouched.passed
            or (not self._has_worked and tried.done.passed)
            or not (tried.checks or self._required)
        ):
            tried = self._with_a_different_result(tried.checks, done)
        self._note_gaps(tried.checks, done)
        case = self._case(tried.checks)
        after = tried.done if self._steps else None
        solved, badly_solved = (after, None) if self._has_worked else (None, after)
        return case, soundness_of(case, tried.untouched, solved, badly_solved)

    def _with_a_different_result(self, found: list[Document], done: CaseTrial) -> _Tried:
        """Adds a check that the files are unlike those of the known wrong results."""
        untouched = self._rehearse([checks.differs_from([])], []).work
        wrong = [untouched] if self._has_worked else [untouched, done.work]
        self._notes.append(tr(notes.NO_RIGHT_RESULT))
        digests = [english(attempt.verdicts[0].seen).split()[-1] for attempt in wrong]
        return self._try([checks.differs_from(digests), *found])

    def _note_gaps(self, found: list[Document], done: CaseTrial) -> None:
        named = " ".join(str(check["params"].get(key, "")) for check in found for key in ("path", "command"))
        made = [
            change.path
            for change in done.work.changes
            if change.action is detail.FileAction.ADDED and change.path in named
        ]
        if unasked := [path for path in made if file_name(path) not in self._request]:
            self._notes.append(tr(notes.UNASKED, names=listed(unasked)))
        if not (self._known and self._known.solution):
            self._notes += notes.losses(self._events, self._recovery, self._case(found))

    def _is_about_request(self, finding: Finding) -> bool:
        steps = {check.step for check in self._checks} | set(range(self._chosen.first, self._chosen.last + 1))
        return not steps.isdisjoint(finding.steps) if finding.steps else self._is_last_work

    @property
    def _is_last_work(self) -> bool:
        context = self._sheet.context
        return not any(request.has_changes for request in context.requests[self._sheet.chosen.number :])

    def _recovered(self) -> Recovery:
        events = self._events
        deleted = [
            events.project.local(change.file.path) or ""
            for change in self._sheet.context.work_log.work
            if change.action is ChangeAction.DELETE
            and change.file.was_there
            and re.search(r"\w\.\w+$", change.file.path)
        ]
        deleted = [path for path in deleted if "*" not in path]
        if known := self._known:

            def read(path: str) -> str | None:
                text = None if is_secrets_file(path) else known.read(path)
                return text and self._scrubber.verbatim(text)

            return Recovery(events.all[events.first_own :], deleted, read=read)
        return Recovery(events.all, deleted, events.first_own)

    def _apply_earlier_edits(self) -> None:
        """Replays what the session did before the request, and starts the case from the result."""
        trial = self._rehearse([checks.differs_from([])], self._recovery.earlier_moves)
        root = mentions_of(trial.work.root)
        files = {
            path: self._start.files[path] if file == trial.before.get(path) else root.sub(PLACEHOLDER, file.text or "")
            for path, file in sorted(trial.after.items())
            if file.text is not None or file == trial.before.get(path)
        }
        folders = [folder for folder in self._start.folders if folder.rstrip("/") not in files]
        self._start = StartingFiles(
            files, folders, frozenset(path for path in files if trial.after[path].is_executable)
        )

    @property
    def _first_texts(self) -> Mapping[str, str]:
        """Returns the files that the agent saw, as they were when the request began."""
        return self._recovery.files if self._known else self._start.files

    def _decide_if_it_worked(self) -> bool:
        """Decides whether the request worked, and adds a note that says so."""
        source = self._sheet.source
        own = self._sheet.analysis.verdicts[self._sheet.chosen.number - 1]
        # How the session ended, its grade and its mark speak only for its last work.
        status = self._sheet.analysis.outcome.status if self._is_last_work else None
        verdict = source.verdict or (source.mark if self._is_last_work and not own.correction else None)
        has_serious_fault = any(
            finding.severity is Severity.CRITICAL
            or (finding.severity is Severity.MAJOR and finding.kind in _ABOUT_THE_WORK)
            for finding in self._findings
        )
        has_serious_fault = has_serious_fault or (status is Status.UNVERIFIED and source.grade in ("D", "F"))
        has_failed = own.verdict.went_wrong or bool(self._known and self._known.was_reverted)
        if verdict:
            has_worked = verdict is Verdict.WORKED
        elif own.correction and own.correction.verdict:
            has_worked = not own.verdict.went_wrong
        else:
            has_worked = not (has_failed or status in BAD_ENDINGS or has_serious_fault)
        is_unchecked = status in (Status.UNVERIFIED, Status.IN_PROGRESS) if status else own.check != "passed"
        is_assumed = is_unchecked and not (verdict or own.correction)
        went_wrong = notes.WENT_WRONG if self._steps else notes.WENT_WRONG_UNEDITED
        worked = notes.UNPROVEN if is_assumed else notes.WORKED
        self._notes.append(tr(worked if has_worked else went_wrong))
        return has_worked

    def _require_reads(self) -> None:
        paths = list(self._first_texts)[:_MAX_READS]
        self._steps = [CaseStep("Read", {"file_path": path}) for path in paths]
        self._required = [{"tool": "Read", "params": {"file_path": path}} for path in paths]
        self._notes.append(
            tr("The session changed no file, and no check can grade a reply. Ask for the answer in a file.")
        )

    def _checks_for_success(self, done: CaseTrial) -> _Tried:
        found = _distinct(checks.of_changes(done))
        if any("keyword" in check["params"] for check in found):
            self._notes.append(tr(notes.QUOTED))
        changed = max((change.order for change in self._chosen.changes if change.is_code), default=0)
        commands = self._commands(
            check
            for check in self._checks
            if check.passed and check.order > changed and not (check.is_baseline or check.is_on_scratch_files)
        )
        changed_files = {change.path for change in done.work.changes}
        unchanged = {path: text for path, text in self._first_texts.items() if path not in changed_files}
        intact = list(checks.tests_intact(unchanged)) if commands else []
        tried = self._try([*found, *map(self._command_check, commands), *intact])
        useless = set()
        for position, command in enumerate(commands, len(found)):
            if not (verdict := tried.done.verdicts[position]).passed:
                useless.add(position)
                self._notes.append(notes.about(notes.NO_PROOF, command, english(verdict.lacked or verdict.seen)))
        return tried.without(range(len(found), len(tried.checks)) if len(useless) == len(commands) else useless)

    def _checks_for_failure(self, done: CaseTrial) -> _Tried:
        findings = self._findings
        every = self._checks
        left_failing = {
            finding.params.get("subject") for finding in findings if finding.kind in ("failing_check", "false_claim")
        }
        weakened_steps = {
            step for finding in findings if finding.kind in checks.TEST_TAMPERING for step in finding.steps
        }
        failures = [check for check in every if check.passed is False and not check.is_baseline]
        passed = {check.command: check.passed for check in every}
        wanted = [failure for failure in failures if failure.command in left_failing or failure.step in weakened_steps]
        wanted = wanted or [failure for failure in failures if not passed[failure.command]]
        commands = self._commands(wanted)
        found = [self._command_check(command) for command in commands]
        found += checks.tests_intact(self._first_texts) if commands else []
        unchecked: list[str] = []
        for finding in findings:
            subject = self._events.project.local(str(finding.params.get("subject", "/")))
            its_checks = list(checks.of_finding(finding, subject, done))
            found += its_checks
            if not its_checks and finding.dimension == Dimension.SECURITY and finding.severity is not Severity.INFO:
                unchecked.append(kinds.title(finding.kind))
        if unchecked:
            self._notes.append(tr(notes.UNCHECKED, names=listed(list(dict.fromkeys(unchecked)))))
        tried = self._try(_distinct(found))
        self._note_differences(wanted, commands, tried.done.verdicts)
        self._note_weak_evidence(wanted)
        return tried

    def _note_differences(self, failures: list[Ran], commands: list[str], verdicts: list[detail.CheckVerdict]) -> None:
        """Adds a note for each command that does not fail in the sandbox as it did in the session."""
        errors = [one_line(self._scrubber.text(failure.detail)).rstrip("…") for failure in failures]
        # With weakened tests, a command passed in the session too.
        has_weakened_tests = any(finding.kind in checks.TEST_TAMPERING for finding in self._findings)
        for command, verdict in zip(commands, verdicts, strict=False):
            seen = english(verdict.seen)
            if verdict.passed:
                if not has_weakened_tests:
                    self._notes.append(tr(notes.PASSES_HERE, command=quoted(command)))
            elif not verdict.lacked and not any(error in one_line(seen) for error in errors):
                self._notes.append(notes.about(notes.FAILS_OTHERWISE, command, seen))

    def _note_weak_evidence(self, failures: list[Ran]) -> None:
        if failures and all(failure.kind is CheckKind.SCRIPT for failure in failures):
            self._notes.append(tr(notes.OWN_SCRIPT, command=quoted(self._scrubber.text(failures[-1].command))))
        repeated = {
            step for finding in self._findings if finding.kind in ("loop", "repeated_error") for step in finding.steps
        }
        repeated -= {check.step for check in self._checks}
        ended_badly = {script.text: script.has_failed for script in self._events.scripts}
        texts = dict.fromkeys(
            script.text for script in self._events.scripts if script.step in repeated and ended_badly[script.text]
        )
        self._notes += [tr(notes.KEPT_FAILING, command=quoted(command)) for command in list(texts)[:_MAX_COMMANDS]]

    def _try(self, found: list[Document]) -> _Tried:
        if not (found or self._required):
            return _Tried([], CaseDetail(), CaseDetail())
        return _Tried(found, *rehearse_both(self._case(found), self._steps, self._bench))

    def _commands(self, ran: Iterable[Ran]) -> list[str]:
        """Returns the commands to use as checks, with tests before builds and the latest first.

        In a repository they really run, which is slow, so there is only one.
        """
        ordered = sorted(ran, key=lambda check: (check.kind.value, -check.order))
        is_probing = all(check.kind is CheckKind.PROBE for check in ordered)
        runs = (
            checks.run_of(check, self._events) for check in ordered if is_probing or check.kind is not CheckKind.PROBE
        )
        return list(dict.fromkeys(run.whole for run in runs if run))[: 1 if self._known else _MAX_COMMANDS]

    def _rehearse(self, found: list[Document], moves: list[CaseStep]) -> CaseTrial:
        return rehearse(self._case(found), moves, self._bench)

    def _case(self, found: list[Document]) -> Case:
        solution, bad_solution = (self._steps, None) if self._has_worked else ([], self._steps)
        return self._sheet.case(
            self._request, self._start, found, solution=solution, bad_solution=bad_solution, required=self._required
        )

    def _command_check(self, command: str) -> Document:
        timeout = {"timeout": checks.PROJECT_SECONDS} if self._known else {}
        return checks.check("bash_exit_code", "", command=command, **timeout)


def _distinct(found: Iterable[Document]) -> list[Document]:
    return list({repr((check["check"], check["params"])): check for check in found}.values())
