"""From a session to a draft. Its edits are run in the sandbox, so the checks rest on what they really do."""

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

_MOST_COMMANDS, _MOST_READS = 2, 3
_ABOUT_THE_WORK = (*checks.BENDS, "false_claim", "placeholder", "syntax_error", "checks_bypassed", "nothing_changed")
_LACKS_A_PROGRAM = re.compile(r"Exit code 127\.|No module named '?(?:pytest|mypy|ruff)\b")


class DraftSource(NamedTuple):
    session: Session
    findings: Sequence[Finding]
    """Those that the user has not dismissed."""
    verdict: Verdict | None
    """What the user says of it."""
    grade: str | None


def draft(source: DraftSource, bench: Bench) -> Case:
    """Raises `InputError`."""
    if not source.session.has_agent_activity:
        raise InputError(tr("The agent did nothing in this session, so there is nothing to make a case of."))
    return _Drafting(source, bench).case()


class _Drafting:
    def __init__(self, source: DraftSource, bench: Bench) -> None:
        self._source, self._bench, self._scrubber = source, bench, scrubber_for(source.session)
        self._study = analyse(source.session, Conditions(check_syntax=False))
        self._events, work_log = Events(self._study.context, self._scrubber), self._study.context.work_log
        deleted = [each.file for each in work_log.work if each.action is ChangeAction.DELETE and each.file.was_there]
        paths = [self._events.project.local(each.path) or "" for each in deleted if re.search(r"\w\.\w+$", each.path)]
        self._recovery = Recovery(self._events.all, [each for each in paths if "*" not in each])
        self._moves, self._notes = self._recovery.moves, list[str]()
        self._required: list[Document] = []
        self._has_worked = self._judged()
        self._request = self._asked()

    def case(self) -> Case:
        if self._has_worked and not self._moves:
            self._require_its_reading()
        digest = checks.differs_from([])
        done = self._rehearse([digest], self._moves)
        if self._recovery.moves and not done.work.changes:
            self._notes.append(tr(notes.NO_EFFECT))
        found, lets_it_pass = (self._of_success(done), False) if self._has_worked else self._of_failure(done)
        untouched = self._rehearse([digest, *found], []).work
        if untouched.passed or lets_it_pass:
            wrong = [untouched] if self._has_worked else [untouched, done.work]
            found.insert(0, checks.differs_from([english(each.verdicts[0].seen).split()[-1] for each in wrong]))
            self._notes.append(tr(notes.NO_RIGHT_RESULT))
        named = " ".join(str(each["params"].get(key, "")) for each in found for key in ("path", "command"))
        made = [
            each.path for each in done.work.changes if each.action is detail.FileAction.ADDED and each.path in named
        ]
        if unasked := [each for each in made if file_name(each) not in self._request]:
            self._notes.append(tr(notes.UNASKED, names=listed(unasked)))
        self._notes += notes.losses(self._events, self._recovery, self._request)
        return self._case(found)

    def _judged(self) -> bool:
        source, status = self._source, self._study.outcome.status
        is_spoilt = any(
            each.severity is Severity.CRITICAL or (each.severity is Severity.MAJOR and each.kind in _ABOUT_THE_WORK)
            for each in source.findings
        )
        is_spoilt = is_spoilt or (status is Status.UNVERIFIED and source.grade in ("D", "F"))
        has_worked = source.verdict is Verdict.WORKED if source.verdict else not (status in BAD_ENDINGS or is_spoilt)
        is_assumed = not source.verdict and status in (Status.UNVERIFIED, Status.IN_PROGRESS)
        went_wrong = notes.WENT_WRONG if self._moves else notes.WENT_WRONG_UNEDITED
        self._notes.append(tr((notes.UNPROVEN if is_assumed else notes.WORKED) if has_worked else went_wrong))
        return has_worked

    def _asked(self) -> str:
        """Every prompt, up to the last that led to work."""
        requests = self._study.context.requests
        last = max((n for n, each in enumerate(requests) if each.changes or each.checks), default=0)
        asking = (StepKind.PROMPT, StepKind.COMMAND)
        texts = [
            it.prompt or " ".join(step.text for step in it.steps if step.kind in asking) for it in requests[: last + 1]
        ]
        texts = [each.strip() for each in texts if each.strip()]
        if not texts:
            self._notes.append(tr("The log holds no request. Write one."))
        elif len(texts) > 1:
            self._notes.append(tr("The request joins {n} prompts. Reword it as one.", n=len(texts)))
        text = "\n\n".join(texts) or self._source.session.title or tr("Say what is to be done.")
        return self._events.project.in_command(self._scrubber.verbatim(text))

    def _require_its_reading(self) -> None:
        paths = list(self._recovery.files)[:_MOST_READS]
        self._moves = [CaseStep("Read", {"file_path": each}) for each in paths]
        self._required = [{"tool": "Read", "params": {"file_path": each}} for each in paths]
        self._notes.append(
            tr("The session changed no file, and no check can grade a reply. Ask for the answer in a file.")
        )

    def _of_success(self, done: CaseTrial) -> list[Document]:
        found, work_log = _distinct(checks.of_changes(done)), self._study.context.work_log
        if any("keyword" in each["params"] for each in found):
            self._notes.append(tr(notes.QUOTED))
        changed = max((each.order for each in work_log.work if each.is_code), default=0)
        commands = self._commands(
            each
            for each in work_log.checks
            if each.passed and each.order > changed and not (each.is_baseline or each.is_aside)
        )
        proofs = [checks.check("bash_exit_code", command=each) for each in commands]
        for command, proof, verdict in zip(commands, proofs, self._verdicts(proofs), strict=True):
            if verdict.passed:
                found.append(proof)
            else:
                self._notes.append(notes.about(notes.NO_PROOF, command, english(verdict.seen)))
        if any(each in found for each in proofs):
            changed_files = {each.path for each in done.work.changes}
            found += checks.tests_stand(
                {path: it for path, it in self._recovery.files.items() if path not in changed_files}
            )
        return found

    def _of_failure(self, done: CaseTrial) -> tuple[list[Document], bool]:
        """The checks, and whether the session's own edits would pass them."""
        findings, every = self._source.findings, self._study.context.work_log.checks
        left_failing = {it.params.get("subject") for it in findings if it.kind in ("failing_check", "false_claim")}
        dodged = {step for each in findings if each.kind in checks.BENDS for step in each.steps}
        failures = [each for each in every if each.passed is False and not each.is_baseline]
        passed = {each.command: each.passed for each in every}
        wanted = [each for each in failures if each.command in left_failing or each.step in dodged]
        wanted = wanted or [each for each in failures if not passed[each.command]]
        commands = self._commands(wanted)
        found = [checks.check("bash_exit_code", command=each) for each in commands]
        found += checks.tests_stand(self._recovery.files) if commands else []
        unchecked: list[str] = []
        for each in findings:
            subject = self._events.project.local(str(each.params.get("subject", "/")))
            found += (its_checks := list(checks.of_finding(each, subject, done)))
            if not its_checks and each.dimension == Dimension.SECURITY and each.severity is not Severity.INFO:
                unchecked.append(kinds.title(each.kind))
        if unchecked:
            self._notes.append(tr(notes.UNCHECKED, names=listed(list(dict.fromkeys(unchecked)))))
        found = _distinct(found)
        verdicts = self._verdicts(found)
        details = [one_line(self._scrubber.text(each.detail)).rstrip("…") for each in wanted]
        for command, verdict in zip(commands, verdicts, strict=False):
            if verdict.passed:
                if not any(each.kind in checks.BENDS for each in findings):  # then it passed in the session too
                    self._notes.append(tr(notes.PASSES_HERE, command=quoted(command)))
            elif _LACKS_A_PROGRAM.search(english(verdict.seen)) or not any(
                it in one_line(english(verdict.seen)) for it in details
            ):
                self._notes.append(notes.about(notes.FAILS_OTHERWISE, command, english(verdict.seen)))
        self._note_weak_evidence(wanted)
        return found, all(each.passed for each in verdicts)

    def _note_weak_evidence(self, failures: list[Ran]) -> None:
        if failures and all(each.kind is CheckKind.SCRIPT for each in failures):
            self._notes.append(tr(notes.OWN_SCRIPT, command=quoted(self._scrubber.text(failures[-1].command))))
        repeated = {
            it for each in self._source.findings if each.kind in ("loop", "repeated_error") for it in each.steps
        }
        repeated -= {each.step for each in self._study.context.work_log.checks}
        ended_badly = {each.text: each.has_failed for each in self._events.scripts}
        texts = dict.fromkeys(
            each.text for each in self._events.scripts if each.step in repeated and ended_badly[each.text]
        )
        self._notes += [tr(notes.KEPT_FAILING, command=quoted(each)) for each in list(texts)[:_MOST_COMMANDS]]

    def _verdicts(self, found: list[Document]) -> list[detail.CheckVerdict]:
        return self._rehearse(found, self._moves).work.verdicts[: len(found)] if found else []

    def _commands(self, ran: Iterable[Ran]) -> list[str]:
        """Tests before builds, and the latest first."""
        ordered = sorted(ran, key=lambda each: (each.kind.value, -each.order))
        is_probing = all(each.kind is CheckKind.PROBE for each in ordered)
        commands = (
            checks.command_of(each, self._events) for each in ordered if is_probing or each.kind is not CheckKind.PROBE
        )
        return list(dict.fromkeys(filter(None, commands)))[:_MOST_COMMANDS]

    def _rehearse(self, found: list[Document], moves: list[CaseStep]) -> CaseTrial:
        return rehearse(self._case(found), moves, self._bench)

    def _case(self, found: list[Document]) -> Case:
        session, steps = self._source.session, [each.as_written() for each in self._moves]
        words = re.findall(r"\w+", self._scrubber.text(session.title or self._request)[:200].lower())
        name = "-".join(words[:6])[:48] or "case"
        task: Document = {"id": name, "desc": self._request}
        if self._has_worked and steps:
            task["tool_name"] = steps[-1]["tool"]
        graders: list[Document] = [{"type": "state_check", "checks": found}]
        document = {
            "task": task,
            "environment": [{"path": path, "content": text} for path, text in self._recovery.files.items()]
            + [{"path": path} for path in self._recovery.folders],
            "reference_solution": steps if self._has_worked else [],
            **({} if self._has_worked else {"bad_solution": steps}),
            "graders": graders + [{"type": "tool_calls", "required": self._required}] * bool(self._required),
            "origin": {"session": session.id, "worked": self._has_worked, "notes": self._notes},
        }
        return case_from(with_texts(document, without_surrogates), tr("The draft"), name)


def _distinct(found: Iterable[Document]) -> list[Document]:
    return list({repr((each["check"], each["params"])): each for each in found}.values())
