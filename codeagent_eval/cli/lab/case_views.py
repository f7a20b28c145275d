"""Formats cases and their trials as text."""

import textwrap
from collections.abc import Sequence

from msgspec import Raw

from codeagent_eval.cli.tables import block, padded, sections, table, width_of
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import wording
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.detail import CaseDetail, CheckVerdict
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import WholeTrial


def checks(results: Results, whole: WholeTrial) -> str:
    trial = whole.trial
    detail = CaseDetail.of(whole.detail)
    facts = [results.headings[trial.task].id, results.run.contestants[trial.contestant].title, trial.status.words]
    heading = one_line(tr("Trial {n}: {facts}", n=trial.number, facts=" · ".join(facts)))
    lines = [
        detail.error if detail.verdicts and not detail.lacked else trial.outcome.brief,
        _verdicts(detail.verdicts),
        _warnings(detail.warnings),
    ]
    return block(heading, "\n".join(filter(None, lines))) or heading


def trial(_: Results, whole: WholeTrial, _task: Raw) -> str:
    detail = CaseDetail.of(whole.detail)
    steps = [
        [str(n), call.tool, tr("failed") if call.failed else "", wording.gist(call.input, 90)]
        for n, call in enumerate(detail.calls, 1)
    ]
    diffs = [
        block(f"{one_line(change.path)} ({wording.change(change)})", change.diff or tr("No text to compare."))
        for change in detail.changes
    ]
    return sections(
        block(tr("Checks"), _verdicts(detail.verdicts)),
        _warnings(detail.warnings),
        block(tr("Steps"), table(steps, ">") if steps else ""),
        block(tr("Final message"), detail.output),
        *diffs,
    )


def soundness(case: Case, checked: Soundness) -> str:
    failed = [verdict for verdict in checked.solved.verdicts if not verdict.passed] if checked.solved else []
    lines = [checked.summary, _verdicts(failed), _warnings(checked.warnings)]
    return block(labelled(case.id, checked.title), "\n".join(filter(None, lines)))


def draft(case: Case, checked: Soundness) -> str:
    return sections(
        soundness(case, checked), block(tr("About this draft"), "\n".join(f"- {one_line(note)}" for note in case.notes))
    )


def _verdicts(verdicts: Sequence[CheckVerdict]) -> str:
    lines = []
    marks = {True: tr("pass"), False: tr("FAIL")}
    titles = [tr("ERROR") if verdict.lacked else marks[verdict.passed] for verdict in verdicts]
    width = max(map(width_of, [*marks.values(), *titles]))
    for verdict, title in zip(verdicts, titles, strict=True):
        lines.append(f"{padded(title, width)}  {one_line(verdict.title)}")
        if verdict.passed:
            continue
        facts = [tr("expected: {text}", text=verdict.expected)] if verdict.description else []
        facts.append(tr("found: {text}", text=verdict.found))
        lines += [textwrap.indent(fact, " " * (width + 2)) for fact in facts]
    return "\n".join(lines)


def _warnings(warnings: Sequence[str]) -> str:
    return "\n".join(tr("warning: {text}", text=one_line(warning)) for warning in warnings)
