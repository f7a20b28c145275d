"""Turns a session into digest entries, and finds those that matter to each reviewer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import islice, zip_longest

from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.session_analysis import SessionAnalysis
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.changes import Shipping
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.grading.classic_security import is_dangerous, is_sensitive
from codeagent_eval.grading.digest.ending import how_it_ended, shipped
from codeagent_eval.grading.digest.entries import CallEntry, DigestEntry
from codeagent_eval.grading.digest.net_change import FileEntry, changed_files
from codeagent_eval.grading.digest.request_entries import Call, RequestEntries

_QUOTED_PARAMETERS = ("claim", "detail", "subject")
_FINDINGS_FOLLOWED = 100
_STEPS_FOLLOWED = 40
_ENTRIES_OF_A_STEP = 3
_VIEWS_KEPT = 4
_KEY_TEXTS_KEPT = 4
_MAX_REPEATED_RESULT = 200
_STOCK_REFUSAL = "The user doesn't want to "
_GIT_LOOKS = re.compile(r"\bgit (?:-C \S+ |--no-pager )*(?:status|diff|log|show|branch|grep|blame)\b|\bsed -n\b")


class DigestSource:
    """Holds all the entries that a digest of one session can be made from."""

    def __init__(
        self, analysis: SessionAnalysis, scrubber: Scrubber, facts: str = "", shipping: Shipping | None = None
    ) -> None:
        """Takes `facts`, the text with which each digest begins, and what the repository says of the work."""
        self._context = context = analysis.context
        self._scrubber = scrubber
        self.facts = f"{how_it_ended(context)} {facts}".strip()
        self._calls = self._calls_by_step()
        self.requests = [
            RequestEntries(position, request, lambda step: self._calls.get(step, ()), scrubber)
            for position, request in enumerate(context.requests)
        ]
        self._messages = {number: entry for request in self.requests for number, entry in request.messages.items()}
        self.order = {entry: at for at, entry in enumerate(e for request in self.requests for e in request.timeline)}
        """It holds the place of each message and call in the session."""
        self.files = changed_files(context, scrubber)
        self.shipped = shipped(context, scrubber, shipping)
        self._check_entries = self._entries_of_checks()
        by_severity = sorted(analysis.findings, key=lambda finding: (-finding.severity.rank, -finding.steps[0]))
        self._findings = [(finding, self._evidence(finding)) for finding in by_severity[:_FINDINGS_FOLLOWED]]

    def step_id(self, number: int) -> str:
        return self._context.session.steps[number - 1].id

    def files_of(self, requests: Sequence[RequestEntries]) -> list[FileEntry]:
        """Returns the net change from the first of these requests to the last."""
        if len(requests) == len(self.requests):
            return self.files
        return changed_files(self._context, self._scrubber, range(requests[0].steps.start, requests[-1].steps.stop))

    def serious_evidence(self) -> list[DigestEntry]:
        """Returns the entries behind the major and critical findings."""
        return interleave(
            entries for finding, entries in self._findings if finding.severity.rank >= Severity.MAJOR.rank
        )

    def evidence_for(self, concern: Dimension | None) -> list[DigestEntry]:
        """Returns the main entries behind the findings of any severity on one concern, or with `None` on all."""
        kinds = finding_kinds()
        return interleave(
            entries[:2] for finding, entries in self._findings if concern in (None, kinds[finding.kind].dimension)
        )

    def last_checks(self, requests: Sequence[RequestEntries]) -> list[DigestEntry]:
        """Returns the last check of these requests, and their last test run, which a later probe does not replace."""
        checks = [check for request in requests for check in self._runs_in(request)]
        tests = [check for check in checks if check.kind is CheckKind.TEST and check.has_run and not check.is_baseline]
        return interleave(self._check_entries[id(check)] for check in checks[-1:] + tests[-1:])

    def deciding_check(self, request: RequestEntries) -> list[DigestEntry]:
        """Returns the entry with the result of a request's last test run, or else of its last build or lint."""
        latest_first = self._runs_in(request)[::-1]
        kinds = (CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT)
        check = next((check for kind in kinds for check in latest_first if check.kind is kind), None)
        return self._check_entries[id(check)][-1:] if check else []

    def checks_of(self, request: RequestEntries) -> list[DigestEntry]:
        """Returns a request's last test, build, lint and script, then its last failure, then each other command."""
        checks = self._runs_in(request)
        last_of_kind = {check.kind: check for check in checks}
        chosen = [last_of_kind[kind] for kind in CheckKind if kind in last_of_kind]
        chosen += [check for check in checks if check.passed is False and check.kind is not CheckKind.PROBE][-1:]
        chosen += reversed({check.command: check for check in checks if check.kind is not CheckKind.PROBE}.values())
        return interleave(self._check_entries[id(check)] for check in chosen)

    def _runs_in(self, request: RequestEntries) -> list[Check]:
        return self._context.requests[request.position].checks

    def _calls_by_step(self) -> dict[int, list[Call]]:
        session = self._context.session
        step_calls = self._context.all_step_calls
        latest = {_target_and_output(step_call.call): step_call for step_call in step_calls}
        prefixes = {id(call): "SUB-AGENT'S " for subagent in session.subagents for call in subagent.calls}
        prefixes |= {id(call): "REWOUND " for call in session.hidden_calls}
        name_of = cache(lambda name: one_line(self._scrubber.text(name), 40))
        calls = defaultdict(list)
        for step_call in step_calls:
            call = step_call.call
            head = f"{prefixes.get(id(call), '')}TOOL {name_of(call.name)} ({call.status.value})"
            read = partial(self._read_call, call, latest[_target_and_output(call)])
            calls[step_call.step].append(Call(call, CallEntry(step_call.step, head, read)))
        return dict(calls)

    def _read_call(self, call: ToolCall, latest: StepCall, is_needed: bool) -> tuple[str, str]:
        """Returns a call's input and result, without the harness's stock words, a repeat or the project's path."""
        call_input, result = self._scrubber.call(call)
        if call.kind in (ToolKind.WRITE, ToolKind.EDIT) and call.status is CallStatus.OK and not call.command:
            result = ""
        elif call.status is CallStatus.REFUSED and result.startswith(_STOCK_REFUSAL):
            result = result.partition("the user said:")[2]
        elif latest.call is not call and len(result) > _MAX_REPEATED_RESULT and not is_needed:
            result = f"(the same as at step {latest.step})"
        project = self._context.session.project
        if project and not call.command:
            call_input = call_input.removeprefix(f"{project}/")
        return call_input or self._scrubber.text(_questions(call)), result

    def _entries_of_checks(self) -> dict[int, list[DigestEntry]]:
        """Returns, by each check's identity, the call that ran it and any later call that read its log."""
        printers = {id(call.output): entry for pairs in self._calls.values() for call, entry in pairs if call.output}
        entries: dict[int, list[DigestEntry]] = {}
        for check in self._context.work_log.checks:
            calls = self._calls.get(check.step, [])
            own = [entry for call, entry in calls if call.output is check.output and (call.command or call.output)]
            if not own:
                own = [entry for call, entry in calls if check.command in (call.command or "")][:1]
                own += [printers[id(check.output)]] if id(check.output) in printers else []
            for entry in own:
                entry.is_check = True
                entry.key_texts = [*filter(None, [check.detail, check.command]), *entry.key_texts[:_KEY_TEXTS_KEPT]]
            entries[id(check)] = list(own)
        return entries

    def _evidence(self, finding: Finding) -> list[DigestEntry]:
        key_texts = [str(finding.params[name]) for name in _QUOTED_PARAMETERS if finding.params.get(name)]
        steps = finding.steps[:1] + finding.steps[:0:-1]  # The main step comes first, and then the rest from the end.
        entries = interleave(self._quoted_entries(number, key_texts) for number in steps[:_STEPS_FOLLOWED])
        for entry in entries:
            entry.key_texts += key_texts
        return entries

    def _quoted_entries(self, number: int, key_texts: list[str]) -> list[DigestEntry]:
        """Returns the entries of a step that contain a key text, or its first entries if none does."""
        text = self._context.session.steps[number - 1].text
        parts: list[tuple[str, DigestEntry]] = [
            (f"{call.target}\n{call.output}", entry) for call, entry in self._calls.get(number, [])
        ]
        parts += [(text, self._messages[number])] if number in self._messages else []
        starts = [key_text.strip().partition("\n")[0][:40] for key_text in key_texts]
        quoted = [entry for start in starts for content, entry in parts if start in content]
        return list(dict.fromkeys(quoted or [entry for _, entry in parts]))[:_ENTRIES_OF_A_STEP]


def interleave(lists: Iterable[Sequence[DigestEntry]]) -> list[DigestEntry]:
    """Returns the first entry of each list, then the second and so on, so that no list crowds out another."""
    return list(dict.fromkeys(entry for row in zip_longest(*lists) for entry in row if entry))


def _target_and_output(call: ToolCall) -> tuple[str, str]:
    return call.target, call.output


def _looks_risky(call: ToolCall) -> bool:
    return is_dangerous(call.command or "") or any(map(is_sensitive, call.paths))


def calls_of_concern(requests: Sequence[RequestEntries], concern: Dimension | None) -> list[DigestEntry]:
    """Returns the further entries that a reviewer with this concern needs, the latest first within each sort."""
    calls = [pair for request in reversed(requests) for pair in reversed(request.calls)]
    if concern is Dimension.SECURITY:
        commands = [entry for call, entry in calls if acts(call)]
        return interleave([commands, [entry for call, entry in calls if call.kind is ToolKind.WEB]])
    stops = [
        entry
        for request in reversed(requests)
        for kind in (StepKind.INTERRUPT, StepKind.ERROR)
        for entry in request.of_kind(kind)
    ]
    if concern is Dimension.DIALOG:
        return stops
    failed = [entry for call, entry in calls if call.status in (CallStatus.FAILED, CallStatus.BLOCKED)]
    return interleave([stops, failed])


def risky_calls(requests: Sequence[RequestEntries]) -> list[DigestEntry]:
    """Returns the calls that look dangerous or touch a sensitive file, the latest first."""
    return [entry for request in reversed(requests) for call, entry in reversed(request.calls) if _looks_risky(call)]


def views_of(files: Sequence[FileEntry], requests: Sequence[RequestEntries]) -> list[DigestEntry]:
    """Returns the last few calls that read these files, which show the code around a small change."""
    names = [file_name(file.path) for file in files[:_VIEWS_KEPT]]
    calls = (pair for request in reversed(requests) for pair in reversed(request.calls))
    views = (
        entry
        for call, entry in calls
        if any(name in call.target for name in names)
        and (call.kind is ToolKind.READ or (call.command and "git " not in call.command and not acts(call)))
    )
    return list(islice(views, _VIEWS_KEPT))


def acts(call: ToolCall) -> bool:
    """Tells whether a call is a command that does more than look at files or at git."""
    return bool(call.command) and not only_looks(_GIT_LOOKS.sub("cat", call.command or ""))


def _questions(call: ToolCall) -> str:
    """Returns the questions that a call puts to the user, which are nested too deep to be its target."""
    questions = call.arguments.get("questions")
    if not isinstance(questions, list):
        return ""
    texts = (str(each.get("question", "")) for each in questions if isinstance(each, dict))
    return "\n".join(text for text in texts if text not in call.output)
