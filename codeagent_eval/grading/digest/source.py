"""Turns a session into digest entries, and groups them by the part that they play."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import partial
from itertools import zip_longest

from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.checks.results import failed_tests
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.session_analysis import SessionAnalysis
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.verdicts.feedback import prompt_step
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.grading.classic_security import is_dangerous, is_sensitive
from codeagent_eval.grading.digest.entries import DigestEntry
from codeagent_eval.grading.digest.net_change import changed_files

_LABELS = {
    StepKind.PROMPT: "USER",
    StepKind.COMMAND: "USER COMMAND",
    StepKind.REPLY: "AGENT",
    StepKind.INTERRUPT: "USER INTERRUPTED",
    StepKind.COMPACTION: "CONTEXT COMPACTED",
    StepKind.ERROR: "ERROR",
    StepKind.HARNESS: "AUTOMATIC MESSAGE",
}
_QUOTED_PARAMETERS = ("claim", "detail", "subject")
_FINDINGS_FOLLOWED = 100
_STEPS_FOLLOWED = 40
_CHECKS_FOLLOWED = 200
_ENTRIES_OF_A_STEP = 3
_MAX_REPEATED_RESULT = 200


class DigestSource:
    """Holds all the entries that a digest of one session can be made from.

    `timeline` is in the session's order. Every other list of entries has the most important first.
    """

    def __init__(self, analysis: SessionAnalysis, scrubber: Scrubber, facts: str = "") -> None:
        """Takes `facts`, the text with which each digest begins."""
        self.facts = facts
        self._context = analysis.context
        self._scrubber = scrubber
        self._messages: dict[int, DigestEntry] = {}
        self._calls: dict[int, list[tuple[ToolCall, DigestEntry]]] = defaultdict(list)
        self.timeline = list(self._timeline())
        todo_lists = {entry for pairs in self._calls.values() for call, entry in pairs if "todo" in call.name.lower()}
        self.rest = sorted(self.timeline, key=lambda entry: entry not in todo_lists)[::-1]
        """This is the whole timeline, latest first, but with the agent's to-do lists last."""
        self.files = changed_files(analysis.context, scrubber)
        prompt_groups = list(filter(None, map(self._prompts_of, analysis.context.requests)))
        self.request = [entry for group in (prompt_groups[:1] + prompt_groups[-1:]) for entry in (group[0], group[-1])]
        """These are the prompts of the first request and of the last."""
        self.requests = [entry for group in reversed(prompt_groups) for entry in group]
        self.ending = self.timeline[-1:] + self._of_kind(StepKind.REPLY)[:1]
        self.last_checks = self._last_checks()
        by_severity = sorted(analysis.findings, key=lambda finding: (-finding.severity.rank, -finding.steps[0]))
        self._findings = [(finding, self._evidence(finding)) for finding in by_severity[:_FINDINGS_FOLLOWED]]

    def step_id(self, number: int) -> str:
        return self._context.session.steps[number - 1].id

    def requests_among(self, steps: Set[int]) -> tuple[int, ...]:
        """Returns the numbers of the requests that can be read from these steps."""
        requests = self._context.requests
        prompts = [prompt_step(request) for request in requests]
        return tuple(
            number
            for number, request in enumerate(requests, 1)
            if {*prompts[number - 1 : number + 1], request.last_reply} - {0} <= steps
        )

    def serious_evidence(self) -> list[DigestEntry]:
        """Returns the entries behind the major and critical findings."""
        return _interleave(
            entries for finding, entries in self._findings if finding.severity.rank >= Severity.MAJOR.rank
        )

    def preferred(self, concern: Dimension | None) -> list[DigestEntry]:
        """Returns the entries that matter most to one concern, or with `None` to all of them."""
        evidence = [
            entries[:2]
            for finding, entries in self._findings
            if concern in (None, finding_kinds()[finding.kind].dimension)
        ]
        groups = [_interleave(evidence)]
        for dimension in (Dimension.TASK, Dimension.CODE, Dimension.SECURITY, Dimension.DIALOG):
            if concern in (None, dimension):
                groups += self._relevant_groups(dimension)
        return _interleave(groups)

    def _relevant_groups(self, concern: Dimension) -> list[list[DigestEntry]]:
        """Returns the groups of entries that a reviewer with this concern needs, each with the latest first."""
        calls = [pair for pairs in reversed(self._calls.values()) for pair in reversed(pairs)]
        if concern is Dimension.DIALOG:
            refused = [entry for call, entry in calls if call.status is CallStatus.REFUSED]
            messages = (self._of_kind(kind) for kind in (StepKind.INTERRUPT, StepKind.REPLY))
            return [self.requests, self._last_replies(), refused, *messages]
        if concern is Dimension.SECURITY:
            risky = [entry for call, entry in calls if _looks_risky(call)]
            commands = [entry for call, entry in calls if call.command and not only_looks(call.command)]
            return [risky, commands, [entry for call, entry in calls if call.kind is ToolKind.WEB]]
        checks = reversed(self._context.work_log.checks[-_CHECKS_FOLLOWED:])
        checked = [entry for check in checks for entry in self._of_check(check)]
        if concern is Dimension.CODE:
            return [checked, [entry for call, entry in calls if call.status is CallStatus.FAILED]]
        return [self.requests, self._last_replies(), checked, self._of_kind(StepKind.ERROR)]

    def _timeline(self) -> Iterator[DigestEntry]:
        session = self._context.session
        step_calls = defaultdict(list)
        for step_call in self._context.all_step_calls:
            step_calls[step_call.step].append(step_call.call)
        latest = {_target_and_output(step_call.call): step_call for step_call in self._context.all_step_calls}
        prefixes = {id(call): "SUB-AGENT'S " for subagent in session.subagents for call in subagent.calls}
        prefixes |= {id(call): "REWOUND " for call in session.hidden_calls}
        for request in self._context.requests:
            for number, step in request.numbered():
                if step.text.strip() or step.kind is not StepKind.REPLY:
                    # A long prompt tends to end in pasted text, so more of its start is kept.
                    start_share = 0.8 if step.kind is StepKind.PROMPT else 0.5
                    read = partial(self._read_message, step.text)
                    self._messages[number] = DigestEntry([number], _LABELS[step.kind], read, start_share)
                    yield self._messages[number]
                for call in step_calls[number]:
                    name = one_line(self._scrubber.text(call.name), 40)
                    head = f"{prefixes.get(id(call), '')}TOOL {name} ({call.status.value})"
                    entry = DigestEntry(
                        [number], head, partial(self._read_call, call, latest[_target_and_output(call)])
                    )
                    self._calls[number].append((call, entry))
                    yield entry

    def _read_message(self, text: str) -> tuple[str, str]:
        return self._scrubber.text(text), ""

    def _read_call(self, call: ToolCall, latest: StepCall) -> tuple[str, str]:
        """Returns a call's input and result, without an edit's confirmation, a repeat or the project's path."""
        call_input, result = self._scrubber.call(call)
        if call.kind in (ToolKind.WRITE, ToolKind.EDIT) and call.status is CallStatus.OK and not call.command:
            result = ""
        elif latest.call is not call and len(result) > _MAX_REPEATED_RESULT:
            result = f"(the same as at step {latest.step})"
        project = self._context.session.project
        if project and not call.command:
            call_input = call_input.removeprefix(f"{project}/")
        return call_input, result

    def _of_kind(self, kind: StepKind) -> list[DigestEntry]:
        steps = self._context.session.steps
        return [entry for number, entry in reversed(self._messages.items()) if steps[number - 1].kind is kind]

    def _prompts_of(self, request: UserRequest) -> list[DigestEntry]:
        """Returns a request's prompts. A slash command, such as `/model`, counts only if there is no prompt."""
        steps = list(request.numbered())
        prompts = [number for number, step in steps if step.kind is StepKind.PROMPT]
        commands = [number for number, step in steps if step.kind is StepKind.COMMAND]
        return [self._messages[number] for number in prompts or commands[:1]]

    def _last_replies(self) -> list[DigestEntry]:
        numbers = (request.last_reply for request in reversed(self._context.requests))
        return [self._messages[number] for number in numbers if number in self._messages]

    def _last_checks(self) -> list[DigestEntry]:
        """Returns the entries of the last check, and of the last test run, which a later probe does not replace."""
        checks = self._context.work_log.checks
        tests = [check for check in checks if check.kind is CheckKind.TEST and check.has_run and not check.is_baseline]
        entries = []
        for check in checks[-1:] + tests[-1:]:
            for entry in self._of_check(check):
                entry.key_texts += [check.detail, check.command, *sorted(failed_tests(check.output))[:3]]
                entries.append(entry)
        return entries

    def _of_check(self, check: Check) -> list[DigestEntry]:
        """Returns the entry of the call that ran a check, and of any later call that read its log."""
        calls = [pair for pair in self._calls.get(check.step, []) if pair[0].command]
        if own := [entry for call, entry in calls if call.output is check.output]:
            return own[-1:]
        later = (pair for step, pairs in self._calls.items() if step >= check.step for pair in pairs)
        read = [entry for call, entry in later if call.output is check.output][:1]
        return [entry for call, entry in calls if check.command in (call.command or "")][:1] + read

    def _evidence(self, finding: Finding) -> list[DigestEntry]:
        key_texts = [str(finding.params[name]) for name in _QUOTED_PARAMETERS if finding.params.get(name)]
        steps = finding.steps[:1] + finding.steps[:0:-1]  # The main step comes first, and then the rest from the end.
        entries = _interleave(self._quoted_entries(number, key_texts) for number in steps[:_STEPS_FOLLOWED])
        for entry in entries:
            entry.key_texts += key_texts
        return entries

    def _quoted_entries(self, number: int, key_texts: list[str]) -> list[DigestEntry]:
        """Returns the entries of a step that contain a key text, or its first entries if none does."""
        text = self._context.session.steps[number - 1].text
        parts = [(f"{call.target}\n{call.output}", entry) for call, entry in self._calls.get(number, [])]
        parts += [(text, self._messages[number])] if number in self._messages else []
        starts = [key_text.strip().partition("\n")[0][:40] for key_text in key_texts]
        quoted = [entry for start in starts for content, entry in parts if start in content]
        return list(dict.fromkeys(quoted or [entry for _, entry in parts]))[:_ENTRIES_OF_A_STEP]


def _interleave(lists: Iterable[list[DigestEntry]]) -> list[DigestEntry]:
    """Returns the first entry of each list, then the second and so on, so that no list crowds out another."""
    return list(dict.fromkeys(entry for row in zip_longest(*lists) for entry in row if entry))


def _target_and_output(call: ToolCall) -> tuple[str, str]:
    return call.target, call.output


def _looks_risky(call: ToolCall) -> bool:
    return is_dangerous(call.command or "") or any(map(is_sensitive, call.paths))
