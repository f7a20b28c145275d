"""What the judges' digests hold, over labelled sessions. It reads their text, and not the digest's own accounts."""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.findings import Severity
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.grading.judge_input import PANEL_BUDGET, SINGLE_BUDGET, THOROUGH_BUDGET, build_judge_input
from codeagent_eval.library.views.labelled import labelled_sessions, read_labels
from codeagent_eval.service.validating import FINISHED
from tests.support.sessions import NO_SPEND

COMPARED = 24


@dataclass
class Held:
    yes: int = 0
    of: int = 0

    @property
    def share(self):
        return self.yes / self.of


def coverage(folder, labels, depth):
    """Of the digests, five to a session, to which each question applies."""
    held = defaultdict(Held)
    for sample in labelled_sessions(folder, read_labels(labels), {}):
        session = sample.session
        judge_input = build_judge_input(session, NO_SPEND, "evidence", depth, FINISHED)
        wanted = _wanted(session, judge_input.rules.findings)
        for concern, (first, *_) in judge_input.digests.items():
            budget = THOROUGH_BUDGET if depth is Depth.THOROUGH else PANEL_BUDGET if concern else SINGLE_BUDGET
            shown = _by_step(first.text)
            answers = {name: all(_holds(shown, *each) for each in parts) for name, parts in wanted.items() if parts}
            for name, answer in (answers | {"fits": len(first.text) <= budget.total}).items():
                held[name].yes += answer
                held[name].of += 1
    return held


def _wanted(session, findings):
    """Under each name: steps, with words that must be shown at them."""
    scrub, steps = Scrubber(session).text, list(enumerate(session.steps, 1))
    prompts = [(n, _bare(scrub(step.text))[:COMPARED]) for n, step in steps if step.kind is StepKind.PROMPT]
    replies = [(n, _bare(scrub(step.text))) for n, step in steps if step.kind is StepKind.REPLY and step.text.strip()]
    last = max(n for n, step in steps if step.text.strip() or step.calls)
    grave = [each for each in findings if each.severity.rank >= Severity.MAJOR.rank]
    quoted = [(each.steps[0], each.params.get("claim") or each.params.get("detail") or "") for each in grave]
    return {
        "request": prompts[:1] + prompts[-1:],
        "ending": [(last, ""), *((n, text[-COMPARED:]) for n, text in replies[-1:])],
        "last check": [
            (check.step, words)
            for check in DetectorContext(session).work_log.checks[-1:]
            for words in (_bare(scrub(check.command))[:COMPARED], _bare(scrub(check.output))[-COMPARED:])
        ],
        "evidence": [(n, _bare(words)[:COMPARED]) for n, words in quoted]
        + [(n, "") for each in grave for n in each.steps],
    }


def _by_step(text):
    shown = defaultdict(str)
    for numbers, body in re.findall(r"(?m)^\[([\d, ]+)] (.*(?:\n .*)*)", text):
        for number in numbers.split(","):
            shown[int(number)] += _bare(body)
    return dict(shown)


def _holds(shown, step, words):
    return step in shown and words in shown[step]


def _bare(text):
    return re.sub(r"\W", "", text)


if __name__ == "__main__":
    for each in Depth:
        for name, held in coverage(Path(sys.argv[1]), Path(sys.argv[2]), each).items():
            print(f"{each}: {name}: {held.yes} of {held.of} ({held.share:.1%})")
