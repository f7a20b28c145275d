"""Writes a real trial into a copy of its case."""

from functools import partial
from typing import Any

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import quality
from codeagent_eval.lab.cases.case import PLACEHOLDER, CaseStep, Document, mentions_of, with_texts
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.forms import field, set_field
from codeagent_eval.lab.cases.kind import CaseKind, Mode, StoredCase
from codeagent_eval.lab.cases.loading import SOLUTION, case_from
from codeagent_eval.lab.cases.meanings import in_folder
from codeagent_eval.lab.cases.tools import TOOLS, tool_named
from codeagent_eval.lab.runs import Run, TrialStatus, WholeTrial


def why_not(run: Run, whole: WholeTrial) -> str:
    """The reason that this trial cannot be recorded, or nothing."""
    if run.kind != CaseKind.name:
        return tr("Only a trial of a case can be recorded. Choose a run of `lab case`.")
    if CaseKind(run).setup.mode not in (Mode.MODEL, Mode.AGENT):
        return tr("Only an attempt by a model or an agent can be recorded. Run the case with one.")
    if whole.trial.status not in (TrialStatus.PASSED, TrialStatus.FAILED):
        return tr("This trial has no verdict to record. Run it again.")
    if not whole.trial.has_session:
        return tr("No log of this agent was found, so there are no steps to record.")
    return ""


def recorded(kept: StoredCase, work: CaseDetail, *, as_solution: bool = False) -> Document:
    evaluation = {
        "passed": work.passed,
        "haiku_steps": len(work.calls),
        "duration_sec": work.seconds,
        "passed_checks": work.passed_checks,
        "total_checks": len(work.verdicts),
        "model": work.model,
    } | ({"error": work.error} if work.error else {})
    steps = [{"step": n, "tool": it.tool, "input": it.input, "output": it.output} for n, it in enumerate(work.calls, 1)]
    document = dict(kept.document)
    set_field(document, ("haiku_evaluation",), evaluation)
    set_field(document, ("haiku_trajectory",), steps)
    if as_solution:
        set_field(document, SOLUTION, solution_of(work))
    case = case_from(document, kept.file, kept.id)
    set_field(document, ("quality_analysis",), quality.analysis(case, quality.review(case)))
    return document


def solution_of(work: CaseDetail) -> list[Document]:
    if not work.passed:
        raise InputError(tr("Only a trial that passed can become the solution."))
    # A command that ends badly may still have done a part of the work.
    moves = [it for call in work.calls for it in call.meanings or call.moves if not call.failed or it.tool == "Bash"]
    root = mentions_of(work.root)
    return [
        CaseStep(tool, with_texts(_arguments(tool, each, work.root), partial(root.sub, PLACEHOLDER))).as_written()
        for each in moves
        if (tool := tool_named(each.tool))
    ]


def _arguments(tool: str, move: CaseStep, root: str) -> dict[str, Any]:
    """Under the format's names, and without those of an agent's own."""
    names = (*TOOLS[tool].arguments, "background")
    found = {name: value for name in names if (value := field(move.input, name)) is not None}
    if tool == "Bash" and isinstance(folder := move.input.get("workdir"), str) and folder.rstrip("/") != root:
        found["command"] = in_folder(str(found.get("command", "")), folder)
    return found
