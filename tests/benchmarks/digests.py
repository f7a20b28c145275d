"""Measures what the judges' digests hold. It reads their text, and not the digests' own accounts.

python -m tests.benchmarks.digests FOLDER [standard|thorough]
"""

import re
import sys
import time
from collections import defaultdict
from dataclasses import dataclass

from codeagent_eval.analysis.changes import ChangeAction, Role
from codeagent_eval.analysis.changes.roles import role_of
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.files import net_changes
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Severity
from codeagent_eval.core.model.session import StepKind, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.grading.judge_input import PANEL_BUDGET, SINGLE_BUDGET, THOROUGH_BUDGET, build_judge_input
from codeagent_eval.service.validating import FINISHED
from tests.benchmarks.redactions import sessions_in
from tests.support.sessions import NO_SPEND

COMPARED = 24
TASK_COMPARED = 300
VERDICT = re.compile(r"(?m)^.{0,80}\b\d+ (?:passed|failed|passing|failing)\b(?!:).{0,80}$|^OK\b.{0,40}$|^FAILED \(.*")
TASK_FILE = re.compile(r"(?i)[\w.-]{0,60}(?:problem|task|issue|plan|spec)[\w.-]{0,60}\.(?:md|txt)")
STATEMENT = re.compile(r"(?s)<(pr_description|issue_description|issue)>(.*?)</\1>")


@dataclass
class Held:
    yes: int = 0
    of: int = 0

    @property
    def share(self):
        return self.yes / self.of


def coverage(sessions, depth):
    """Returns, for each measure, how many of the things that it counts are shown."""
    held = defaultdict(Held)
    for session in sessions:
        judge_input = build_judge_input(session, NO_SPEND, "evidence", depth, FINISHED)
        if not judge_input.digests:
            continue
        context, scrubber = DetectorContext(session), Scrubber(session)
        measures = (
            _of_every_digest(judge_input, context, scrubber, depth),
            _of_the_conversation(judge_input, context, scrubber),
            _of_the_diff(judge_input, context),
        )
        for name, answer in (pair for measure in measures for pair in measure):
            held[name].yes += answer
            held[name].of += 1
    return held


def _of_every_digest(judge_input, context, scrubber, depth):
    serious = [each for each in judge_input.rules.findings if each.severity.rank >= Severity.MAJOR.rank]
    quoted = [(each.steps[0], each.params.get("claim") or each.params.get("detail") or "") for each in serious]
    for concern, (first, *_) in judge_input.digests.items():
        budget = THOROUGH_BUDGET if depth is Depth.THOROUGH else PANEL_BUDGET if concern else SINGLE_BUDGET
        shown = _by_step(first.text)
        yield "fits", len(first.text) <= budget.total
        for step, words in quoted:
            yield "evidence", _holds(shown, step, _bare(words)[:COMPARED])
        for check in context.work_log.checks[-1:]:
            yield "last check", _holds(shown, check.step, _bare(scrubber.text(check.command))[:COMPARED])


def _of_the_conversation(judge_input, context, scrubber):
    """Measures the task analyst's digest together with its further parts."""
    main = judge_input.digests[Dimension.TASK][0].text
    text = "\n".join([main, *(part[0].text for part in judge_input.parts)])
    shown, shown_in_main, bare_text = _by_step(text), _by_step(main), _bare(text)
    yield "sessions in one part", not judge_input.parts
    for request in context.requests:
        steps = [(n, step.kind, _bare(scrubber.text(step.text))) for n, step in request.numbered() if step.text.strip()]
        for number, words in ((n, words) for n, kind, words in steps if kind is StepKind.PROMPT):
            yield "prompts", number in shown
            yield "prompts in the first digest", number in shown_in_main
            yield "prompts whole", _holds(shown, number, words)
        for number, words in [(n, words) for n, kind, words in steps if kind is StepKind.REPLY][-1:]:
            yield "last words", _holds(shown, number, words[-COMPARED:])
        for check in [each for each in request.checks if each.kind is CheckKind.TEST][-1:]:
            for line in VERDICT.findall(scrubber.text(check.output))[-1:]:
                yield "verdict lines", _holds(shown, check.step, _bare(line)) or _is_long_and_in(line, bare_text)
        for task in _tasks_in_files(request, scrubber):
            yield "tasks in files", _bare(task)[:TASK_COMPARED] in bare_text
        if statement := STATEMENT.search(request.prompt):
            yield "task statements within one message's size", len(statement[2]) <= PANEL_BUDGET.per_message


def _of_the_diff(judge_input, context):
    """Measures the code reviewer's digest. A hunk is cut if its first or last line is shown, and it is not whole."""
    text = _bare(judge_input.digests[Dimension.CODE][0].text.partition("\nNET CODE CHANGE\n")[2])
    files = [file for file in net_changes(context) if role_of(file.path, ChangeAction.EDIT) is Role.CODE]
    hunks = [
        _bare(hunk.text.partition("\n")[2].replace("No newline at end of file", ""))
        for file in files
        for hunk in file.hunks
    ]
    text = text.replace("Nonewlineatendoffile", "")
    for hunk in filter(None, hunks):
        yield "source hunks whole", hunk in text
        if hunk in text or hunk[: 2 * COMPARED] in text or hunk[-2 * COMPARED :] in text:
            yield "shown source hunks that are whole", hunk in text
    if hunks:
        yield "sessions with the whole source diff", all(hunk in text for hunk in hunks)


def _tasks_in_files(request, scrubber):
    """Yields the text of each task file that the prompt names, as the agent first read it."""
    for name in set(TASK_FILE.findall(request.prompt)):
        call = next((each.call for each in request.step_calls if name in each.call.target), None)
        if call and call.output and (call.kind is ToolKind.READ or re.match(r"(?:cat|sed -n) [^<>]*$", call.target)):
            yield re.sub(r"(?m)^ *\d+(?:→|\t)", "", scrubber.call(call)[1])


def _by_step(text):
    shown = defaultdict(str)
    for numbers, body in re.findall(r"(?m)^\[([\d, ]+)] (.*(?:\n .*)*)", text):
        for number in numbers.split(","):
            shown[int(number)] += _bare(body)
    return dict(shown)


def _holds(shown, step, words):
    return step in shown and words in shown[step]


def _is_long_and_in(line, bare_text):
    return len(_bare(line)) > 12 and _bare(line) in bare_text


def _bare(text):
    return re.sub(r"\W", "", text)


if __name__ == "__main__":
    for name, held in sorted(
        coverage(sessions_in(sys.argv[1]), Depth(sys.argv[2] if sys.argv[2:] else "standard")).items()
    ):
        print(f"{name}: {held.yes} of {held.of} ({held.share:.1%})")
    print(f"CPU time: {time.process_time():.0f} s")
