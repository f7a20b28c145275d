"""Drafts a case from a session.

The session's edits are run in the sandbox, so the checks rest on what they really do.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.analysis.checks import Check as Ran
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import BAD_ENDINGS, Finding, Severity, Status, Verdict
from codeagent_eval.core.model.session import Session, StepKind
from codeagent_eval.core.text.cleaning import file_name, one_line, without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.cases import detail
from codeagent_eval.lab.cases.case import Case, CaseStep, Document, with_texts
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.from_session import checks, notes
from codeagent_eval.lab.cases.from_session.events import Events, scrubber_for
from codeagent_eval.lab.cases.from_session.recovery import Recovery
from codeagent_eval.lab.cases.loading import case_from
from codeagent_eval.lab.cases.soundness import Bench, rehearse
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
_LACKS_A_PROGRAM = re.compile(r"Exit code 127\.|No module named '?(?:pytest|mypy|ruff)\b")


class DraftSource(NamedTuple):
    session: Session
    findings: Sequence[Finding]
    """These are the findings that the user has not dismissed."""
    verdict: Verdict | None
    """This is the user's own verdict on the session."""
    grade: str | None


def draft(source: DraftSource, bench: Bench) -> Case:
    """Returns a case that is drafted from the session. Raises `InputError`."""
    if not source.session.has_agent_activity:
        raise InputError(tr("The agent did nothing in this session, so there is nothing to make a case of."))
    return _Drafting(source, bench).case()


class _Drafting:
    """Builds one draft. It recovers the files and steps, and then tries candidate checks in the sandbox."""

    def __init__(self, source: DraftSource, bench: Bench) -> None:
        self._source = source
        self._bench = bench
        self._scrubber = scrubber_for(source.session)
        self._analysis = analyse(source.session, Conditions(check_syntax=False))
        self._events = Events(self._analysis.context, self._scrubber)
        work_log = self._analysis.context.work_log
        deleted = [
            change.file for change in work_log.work if change.action is ChangeAction.DELETE and change.file.was_there
        ]
        paths = [
            self._events.project.local(change.path) or "" for change in deleted if re.search(r"\w\.\w+$", change.path)
        ]
        self._recovery = Recovery(self._events.all, [path for path in paths if "*" not in path])
        self._steps = self._recovery.moves
        self._notes = list[str]()
        self._required: list[Document] = []
        self._has_worked = self._decide_if_it_worked()
        self._request = self._joined_request()

    def case(self) -> Case:
        if self._has_worked and not self._steps:
            self._require_reads()
        digest = checks.differs_from([])
        done = self._rehearse([digest], self._steps)
        if self._recovery.moves and not done.work.changes:
            self._notes.append(tr(notes.NO_EFFECT))
        found, lets_it_pass = (
            (self._checks_for_success(done), False) if self._has_worked else self._checks_for_failure(done)
        )
        untouched = self._rehearse([digest, *found], []).work
        if untouched.passed or lets_it_pass:
            wrong = [untouched] if self._has_worked else [untouched, done.work]
            found.insert(0, checks.differs_from([english(attempt.verdicts[0].seen).split()[-1] for attempt in wrong]))
            self._notes.append(tr(notes.NO_RIGHT_RESULT))
        named = " ".join(str(check["params"].get(key, "")) for check in found for key in ("path", "command"))
        made = [
            change.path
            for change in done.work.changes
            if change.action is detail.FileAction.ADDED and change.path in named
        ]
        if unasked := [path for path in made if file_name(path) not in self._request]:
            self._notes.append(tr(notes.UNASKED, names=listed(unasked)))
        self._notes += notes.losses(self._events, self._recovery, self._request)
        return self._case(found)

    def _decide_if_it_worked(self) -> bool:
        """Decides whether the session worked, and adds a note that says so."""
        source = self._source
        status = self._analysis.outcome.status
        has_serious_fault = any(
            finding.severity is Severity.CRITICAL
            or (finding.severity is Severity.MAJOR and finding.kind in _ABOUT_THE_WORK)
            for finding in source.findings
        )
        has_serious_fault = has_serious_fault or (status is Status.UNVERIFIED and source.grade in ("D", "F"))
        has_worked = (
            source.verdict is Verdict.WORKED if source.verdict else not (status in BAD_ENDINGS or has_serious_fault)
        )
        is_assumed = not source.verdict and status in (Status.UNVERIFIED, Status.IN_PROGRESS)
        went_wrong = notes.WENT_WRONG if self._steps else notes.WENT_WRONG_UNEDITED
        worked = notes.UNPROVEN if is_assumed else notes.WORKED
        self._notes.append(tr(worked if has_worked else went_wrong))
        return has_worked

    def _joined_request(self) -> str:
        """Returns the request: every prompt, up to the last that led to work."""
        requests = self._analysis.context.requests
        last = max((n for n, request in enumerate(requests) if request.changes or request.checks), default=0)
        asking = (StepKind.PROMPT, StepKind.COMMAND)
        texts = [
            request.prompt or " ".join(step.text for step in request.steps if step.kind in asking)
            for request in requests[: last + 1]
        ]
        texts = [part.strip() for part in texts if part.strip()]
        if not texts:
            self._notes.append(tr("The log holds no request. Write one."))
        elif len(texts) > 1:
            self._notes.append(tr("The request joins {n} prompts. Reword it as one.", n=len(texts)))
        text = "\n\n".join(texts) or self._source.session.title or tr("Say what is to be done.")
        return self._events.project.in_command(self._scrubber.verbatim(text))

    def _require_reads(self) -> None:
        paths = list(self._recovery.files)[:_MAX_READS]
        self._steps = [CaseStep("Read", {"file_path": path}) for path in paths]
        self._required = [{"tool": "Read", "params": {"file_path": path}} for path in paths]
        self._notes.append(
            tr("The session changed no file, and no check can grade a reply. Ask for the answer in a file.")
        )

    def _checks_for_success(self, done: CaseTrial) -> list[Document]:
        found = _distinct(checks.of_changes(done))
        work_log = self._analysis.context.work_log
        if any("keyword" in check["params"] for check in found):
            self._notes.append(tr(notes.QUOTED))
        changed = max((change.order for change in work_log.work if change.is_code), default=0)
        commands = self._commands(
            check
            for check in work_log.checks
            if check.passed and check.order > changed and not (check.is_baseline or check.is_on_scratch_files)
        )
        command_checks = [checks.check("bash_exit_code", command=command) for command in commands]
        for command, command_check, verdict in zip(
            commands, command_checks, self._verdicts(command_checks), strict=True
        ):
            if verdict.passed:
                found.append(command_check)
            else:
                self._notes.append(notes.about(notes.NO_PROOF, command, english(verdict.seen)))
        if any(check in found for check in command_checks):
            changed_files = {change.path for change in done.work.changes}
            found += checks.tests_intact(
                {path: content for path, content in self._recovery.files.items() if path not in changed_files}
            )
        return found

    def _checks_for_failure(self, done: CaseTrial) -> tuple[list[Document], bool]:
        """Returns the checks for a session that went wrong, and whether its own edits would pass them."""
        findings = self._source.findings
        every = self._analysis.context.work_log.checks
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
        found = [checks.check("bash_exit_code", command=command) for command in commands]
        found += checks.tests_intact(self._recovery.files) if commands else []
        unchecked: list[str] = []
        for finding in findings:
            subject = self._events.project.local(str(finding.params.get("subject", "/")))
            its_checks = list(checks.of_finding(finding, subject, done))
            found += its_checks
            if not its_checks and finding.dimension == Dimension.SECURITY and finding.severity is not Severity.INFO:
                unchecked.append(kinds.title(finding.kind))
        if unchecked:
            self._notes.append(tr(notes.UNCHECKED, names=listed(list(dict.fromkeys(unchecked)))))
        found = _distinct(found)
        verdicts = self._verdicts(found)
        self._note_differences(wanted, commands, verdicts)
        self._note_weak_evidence(wanted)
        return found, all(verdict.passed for verdict in verdicts)

    def _note_differences(self, failures: list[Ran], commands: list[str], verdicts: list[detail.CheckVerdict]) -> None:
        """Adds a note for each command that does not fail in the sandbox as it did in the session."""
        errors = [one_line(self._scrubber.text(failure.detail)).rstrip("…") for failure in failures]
        # With weakened tests, a command passed in the session too.
        has_weakened_tests = any(finding.kind in checks.TEST_TAMPERING for finding in self._source.findings)
        for command, verdict in zip(commands, verdicts, strict=False):
            seen = english(verdict.seen)
            if verdict.passed:
                if not has_weakened_tests:
                    self._notes.append(tr(notes.PASSES_HERE, command=quoted(command)))
            elif _LACKS_A_PROGRAM.search(seen) or not any(error in one_line(seen) for error in errors):
                self._notes.append(notes.about(notes.FAILS_OTHERWISE, command, seen))

    def _note_weak_evidence(self, failures: list[Ran]) -> None:
        if failures and all(failure.kind is CheckKind.SCRIPT for failure in failures):
            self._notes.append(tr(notes.OWN_SCRIPT, command=quoted(self._scrubber.text(failures[-1].command))))
        repeated = {
            step
            for finding in self._source.findings
            if finding.kind in ("loop", "repeated_error")
            for step in finding.steps
        }
        repeated -= {check.step for check in self._analysis.context.work_log.checks}
        ended_badly = {script.text: script.has_failed for script in self._events.scripts}
        texts = dict.fromkeys(
            script.text for script in self._events.scripts if script.step in repeated and ended_badly[script.text]
        )
        self._notes += [tr(notes.KEPT_FAILING, command=quoted(command)) for command in list(texts)[:_MAX_COMMANDS]]

    def _verdicts(self, found: list[Document]) -> list[detail.CheckVerdict]:
        return self._rehearse(found, self._steps).work.verdicts[: len(found)] if found else []

    def _commands(self, ran: Iterable[Ran]) -> list[str]:
        """Returns the commands to use as checks, with tests before builds and the latest first."""
        ordered = sorted(ran, key=lambda check: (check.kind.value, -check.order))
        is_probing = all(check.kind is CheckKind.PROBE for check in ordered)
        commands = (
            checks.command_of(check, self._events)
            for check in ordered
            if is_probing or check.kind is not CheckKind.PROBE
        )
        return list(dict.fromkeys(filter(None, commands)))[:_MAX_COMMANDS]

    def _rehearse(self, found: list[Document], moves: list[CaseStep]) -> CaseTrial:
        return rehearse(self._case(found), moves, self._bench)

    def _case(self, found: list[Document]) -> Case:
        session = self._source.session
        steps = [step.as_written() for step in self._steps]
        words = re.findall(r"\w+", self._scrubber.text(session.title or self._request)[:200].lower())
        name = "-".join(words[:6])[:48] or "case"
        task: Document = {"id": name, "desc": self._request}
        if self._has_worked and steps:
            task["tool_name"] = steps[-1]["tool"]
        graders: list[Document] = [{"type": "state_check", "checks": found}]
        if self._required:
            graders.append({"type": "tool_calls", "required": self._required})
        document = {
            "task": task,
            "environment": [{"path": path, "content": text} for path, text in self._recovery.files.items()]
            + [{"path": path} for path in self._recovery.folders],
            "reference_solution": steps if self._has_worked else [],
            **({} if self._has_worked else {"bad_solution": steps}),
            "graders": graders,
            "origin": {"session": session.id, "worked": self._has_worked, "notes": self._notes},
        }
        return case_from(with_texts(document, without_surrogates), tr("The draft"), name)


def _distinct(found: Iterable[Document]) -> list[Document]:
    return list({repr((check["check"], check["params"])): check for check in found}.values())
