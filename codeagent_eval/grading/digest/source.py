"""A session as entries, with the part that each plays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest

from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.checks.results import failed_tests
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.session_analysis import SessionAnalysis
from codeagent_eval.analysis.step_calls import StepCall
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
_FINDINGS_FOLLOWED, _STEPS_FOLLOWED, _CHECKS_FOLLOWED, _ENTRIES_OF_A_STEP = 100, 40, 200, 3
_WORTH_FOLDING = 200


class DigestSource:
    def __init__(self, study: SessionAnalysis, scrubber: Scrubber, facts: str = "") -> None:
        """`facts` heads each digest. Lists of entries are in order of importance."""
        self.facts, self._case, self._scrubber = facts, study.context, scrubber
        self._messages: dict[int, DigestEntry] = {}
        self._calls: dict[int, list[tuple[ToolCall, DigestEntry]]] = defaultdict(list)
        self.timeline = list(self._timeline())
        plans = {entry for pairs in self._calls.values() for call, entry in pairs if "todo" in call.name.lower()}
        self.rest = sorted(self.timeline, key=lambda each: each not in plans)[::-1]
        """All of the timeline, latest first, but with the agent's to-do lists last."""
        self.files = changed_files(study.context.work_log.work, scrubber)
        asked = [each for each in map(self._asking, range(len(study.context.requests))) if each]
        self.request = [each for group in (asked[:1] + asked[-1:]) for each in (group[0], group[-1])]
        """The first and the last."""
        self.requests = [each for group in reversed(asked) for each in group]
        self.ending = self.timeline[-1:] + self._of_kind(StepKind.REPLY)[:1]
        self.last_checks = self._last_checks()
        gravest_first = sorted(study.findings, key=lambda each: (-each.severity.rank, -each.steps[0]))
        self._findings = [(each, self._evidence(each)) for each in gravest_first[:_FINDINGS_FOLLOWED]]

    def step_id(self, number: int) -> str:
        return self._case.session.steps[number - 1].id

    def grave_evidence(self) -> list[DigestEntry]:
        return in_turn(entries for each, entries in self._findings if each.severity.rank >= Severity.MAJOR.rank)

    def favoured(self, concern: Dimension | None) -> list[DigestEntry]:
        """What tells most about one concern, or with `None` about all."""
        concerns = (Dimension.TASK, Dimension.CODE, Dimension.SECURITY, Dimension.DIALOG)
        found = [
            entries[:2] for each, entries in self._findings if concern in (None, finding_kinds()[each.kind].dimension)
        ]
        kinds = [kind for each in concerns if concern in (None, each) for kind in self._telling(each)]
        return in_turn([in_turn(found), *kinds])

    def _telling(self, concern: Dimension) -> list[list[DigestEntry]]:
        calls = [pair for pairs in reversed(self._calls.values()) for pair in reversed(pairs)]
        if concern is Dimension.DIALOG:
            refused = [entry for call, entry in calls if call.status is CallStatus.REFUSED]
            spoken = (self._of_kind(kind) for kind in (StepKind.INTERRUPT, StepKind.REPLY))
            return [self.requests, self._last_words(), refused, *spoken]
        if concern is Dimension.SECURITY:
            risky = [entry for call, entry in calls if _looks_risky(call)]
            acting = [entry for call, entry in calls if call.command and not only_looks(call.command)]
            return [risky, acting, [entry for call, entry in calls if call.kind is ToolKind.WEB]]
        checks = reversed(self._case.work_log.checks[-_CHECKS_FOLLOWED:])
        checked = [entry for check in checks for entry in self._of_check(check)]
        if concern is Dimension.CODE:
            return [checked, [entry for call, entry in calls if call.status is CallStatus.FAILED]]
        return [self.requests, self._last_words(), checked, self._of_kind(StepKind.ERROR)]

    def _timeline(self) -> Iterator[DigestEntry]:
        session, step_calls = self._case.session, defaultdict(list)
        for act in self._case.all_step_calls:
            step_calls[act.step].append(act.call)
        latest = {_gist(act.call): act for act in self._case.all_step_calls}
        makers = {id(call): "SUB-AGENT'S " for helper in session.subagents for call in helper.calls}
        makers |= {id(call): "REWOUND " for call in session.hidden_calls}
        for request in self._case.requests:
            for number, step in request.numbered():
                if step.text.strip() or step.kind is not StepKind.REPLY:
                    start = 0.8 if step.kind is StepKind.PROMPT else 0.5  # a long prompt ends in pasted matter
                    self._messages[number] = DigestEntry(
                        [number], _LABELS[step.kind], partial(self._said, step.text), start
                    )
                    yield self._messages[number]
                for call in step_calls[number]:
                    name = one_line(self._scrubber.text(call.name), 40)
                    head = f"{makers.get(id(call), '')}TOOL {name} ({call.status.value})"
                    self._calls[number].append(
                        (call, DigestEntry([number], head, partial(self._done, call, latest[_gist(call)])))
                    )
                    yield self._calls[number][-1][1]

    def _said(self, text: str) -> tuple[str, str]:
        return self._scrubber.text(text), ""

    def _done(self, call: ToolCall, latest: StepCall) -> tuple[str, str]:
        """Without what says nothing: an edit's receipt, the project's folder in each path, and a repeated result."""
        asked, result = self._scrubber.call(call)
        if call.kind in (ToolKind.WRITE, ToolKind.EDIT) and call.status is CallStatus.OK and not call.command:
            result = ""
        elif latest.call is not call and len(result) > _WORTH_FOLDING:
            result = f"(the same as at step {latest.step})"
        project = self._case.session.project
        return asked.removeprefix(f"{project}/") if project and not call.command else asked, result

    def _of_kind(self, kind: StepKind) -> list[DigestEntry]:
        steps = self._case.session.steps
        return [entry for number, entry in reversed(self._messages.items()) if steps[number - 1].kind is kind]

    def _asking(self, position: int) -> list[DigestEntry]:
        """A command such as `/model` asks nothing, unless the agent answered it alone."""
        steps = list(self._case.requests[position].numbered())
        prompts = [number for number, step in steps if step.kind is StepKind.PROMPT]
        commands = [number for number, step in steps if step.kind is StepKind.COMMAND]
        return [self._messages[number] for number in prompts or commands[:1]]

    def _last_words(self) -> list[DigestEntry]:
        return [entry for each in reversed(self._case.requests) if (entry := self._messages.get(each.last_reply))]

    def _last_checks(self) -> list[DigestEntry]:
        """The last of all, and the last run of tests, which a later probe does not replace."""
        checks = self._case.work_log.checks
        tests = [each for each in checks if each.kind is CheckKind.TEST and each.has_run and not each.is_baseline]
        entries = []
        for check in checks[-1:] + tests[-1:]:
            for entry in self._of_check(check):
                entry.needles += [check.detail, check.command, *sorted(failed_tests(check.output))[:3]]
                entries.append(entry)
        return entries

    def _of_check(self, check: Check) -> list[DigestEntry]:
        """Its call, and the later one that read its log."""
        calls = [pair for pair in self._calls.get(check.step, []) if pair[0].command]
        if own := [entry for call, entry in calls if call.output is check.output]:
            return own[-1:]
        later = (pair for step, pairs in self._calls.items() if step >= check.step for pair in pairs)
        read = [entry for call, entry in later if call.output is check.output][:1]
        return [entry for call, entry in calls if check.command in (call.command or "")][:1] + read

    def _evidence(self, finding: Finding) -> list[DigestEntry]:
        needles = [str(finding.params[name]) for name in _QUOTED_PARAMETERS if finding.params.get(name)]
        steps = finding.steps[:1] + finding.steps[:0:-1]  # the one to show, then the other end
        entries = in_turn(self._behind(number, needles) for number in steps[:_STEPS_FOLLOWED])
        for entry in entries:
            entry.needles += needles
        return entries

    def _behind(self, number: int, needles: list[str]) -> list[DigestEntry]:
        """Of a step's text and calls, those that a finding quotes."""
        text = self._case.session.steps[number - 1].text
        parts = [(f"{call.target}\n{call.output}", entry) for call, entry in self._calls.get(number, [])]
        parts += [(text, self._messages[number])] if number in self._messages else []
        starts = [each.strip().partition("\n")[0][:40] for each in needles]
        quoted = [entry for start in starts for held, entry in parts if start in held]
        return list(dict.fromkeys(quoted or [entry for _, entry in parts]))[:_ENTRIES_OF_A_STEP]


def in_turn(lists: Iterable[list[DigestEntry]]) -> list[DigestEntry]:
    """The first of each, then the second, so that none crowds out another."""
    return list(dict.fromkeys(entry for row in zip_longest(*lists) for entry in row if entry))


def _gist(call: ToolCall) -> tuple[str, str]:
    return call.target, call.output


def _looks_risky(call: ToolCall) -> bool:
    return is_dangerous(call.command or "") or any(map(is_sensitive, call.paths))
