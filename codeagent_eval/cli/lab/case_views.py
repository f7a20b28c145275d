"""Cases and their trials, as text for people."""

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
    trial, work = whole.trial, CaseDetail.of(whole.detail)
    facts = [results.headings[trial.task].id, results.run.contestants[trial.contestant].title, trial.status.words]
    heading = one_line(tr("Trial {n}: {facts}", n=trial.number, facts=" · ".join(facts)))
    lines = [work.error if work.verdicts else trial.outcome.brief, _verdicts(work.verdicts), _warnings(work.warnings)]
    return block(heading, "\n".join(filter(None, lines))) or heading


def trial(_: Results, whole: WholeTrial, _task: Raw) -> str:
    found = CaseDetail.of(whole.detail)
    steps = [
        [str(n), each.tool, tr("failed") * each.failed, wording.gist(each.input, 90)]
        for n, each in enumerate(found.calls, 1)
    ]
    diffs = [
        block(f"{one_line(it.path)} ({wording.change(it)})", it.diff or tr("No text to compare."))
        for it in found.changes
    ]
    return sections(
        block(tr("Checks"), _verdicts(found.verdicts)),
        _warnings(found.warnings),
        block(tr("Steps"), table(steps, ">") if steps else ""),
        block(tr("Its last words"), found.output),
        *diffs,
    )


def soundness(case: Case, found: Soundness) -> str:
    failed = [each for each in found.solved.verdicts if not each.passed] if found.solved else []
    lines = [found.summary, _verdicts(failed), _warnings(found.warnings)]
    return block(labelled(case.id, found.title), "\n".join(filter(None, lines)))


def draft(case: Case, found: Soundness) -> str:
    return sections(
        soundness(case, found), block(tr("About this draft"), "\n".join(f"- {one_line(it)}" for it in case.notes))
    )


def _verdicts(verdicts: Sequence[CheckVerdict]) -> str:
    lines, marks = [], {True: tr("pass"), False: tr("FAIL")}
    width = max(map(width_of, marks.values()))
    for each in verdicts:
        lines.append(f"{padded(marks[each.passed], width)}  {one_line(each.title)}")
        facts = [tr("expected: {text}", text=each.expected)] * bool(each.description)
        facts.append(tr("found: {text}", text=each.found))
        lines += [] if each.passed else [textwrap.indent(fact, " " * (width + 2)) for fact in facts]
    return "\n".join(lines)


def _warnings(warnings: Sequence[str]) -> str:
    return "\n".join(tr("warning: {text}", text=one_line(each)) for each in warnings)
