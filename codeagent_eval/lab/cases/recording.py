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
    """Returns why this trial cannot be recorded, or an empty string."""
    if run.kind != CaseKind.name:
        return tr("Only a trial of a case can be recorded. Choose a run of `lab case`.")
    if CaseKind(run).setup.mode not in (Mode.MODEL, Mode.AGENT):
        return tr("Only an attempt by a model or an agent can be recorded. Run the case with one.")
    if whole.trial.status not in (TrialStatus.PASSED, TrialStatus.FAILED):
        return tr("This trial has no verdict to record. Run it again.")
    if not whole.trial.has_session:
        return tr("No log of this agent was found, so there are no steps to record.")
    return ""


def recorded(stored: StoredCase, detail: CaseDetail, *, as_solution: bool = False) -> Document:
    evaluation = {
        "passed": detail.passed,
        "haiku_steps": len(detail.calls),
        "duration_sec": detail.seconds,
        "passed_checks": detail.passed_checks,
        "total_checks": len(detail.verdicts),
        "model": detail.model,
    } | ({"error": detail.error} if detail.error else {})
    steps = [
        {"step": n, "tool": call.tool, "input": call.input, "output": call.output}
        for n, call in enumerate(detail.calls, 1)
    ]
    document = dict(stored.document)
    set_field(document, ("haiku_evaluation",), evaluation)
    set_field(document, ("haiku_trajectory",), steps)
    if as_solution:
        set_field(document, SOLUTION, solution_of(detail))
    case = case_from(document, stored.file, stored.id)
    set_field(document, ("quality_analysis",), quality.analysis(case, quality.review(case)))
    return document


def solution_of(detail: CaseDetail) -> list[Document]:
    if not detail.passed:
        raise InputError(tr("Only a trial that passed can become the solution."))
    # A command that ends badly may still have done a part of the work.
    replayed = []
    for call in detail.calls:
        replayed += [step for step in call.meanings or call.moves if not call.failed or step.tool == "Bash"]
    root = mentions_of(detail.root)
    return [
        CaseStep(tool, with_texts(_arguments(tool, step, detail.root), partial(root.sub, PLACEHOLDER))).as_written()
        for step in replayed
        if (tool := tool_named(step.tool))
    ]


def _arguments(tool: str, step: CaseStep, root: str) -> dict[str, Any]:
    """Returns a step's arguments under the case format's names, without those that only an agent knows."""
    names = (*TOOLS[tool].arguments, "background")
    found = {name: value for name in names if (value := field(step.input, name)) is not None}
    if tool == "Bash" and isinstance(folder := step.input.get("workdir"), str) and folder.rstrip("/") != root:
        found["command"] = in_folder(str(found.get("command", "")), folder)
    return found
