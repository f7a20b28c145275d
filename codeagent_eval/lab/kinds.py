"""Lists the kinds of suite, and finds the one that a run belongs to. No kind imports this module."""

from codeagent_eval.lab.cases.kind import CaseKind
from codeagent_eval.lab.code.kind import CodeKind
from codeagent_eval.lab.kind import SuiteKind, SuiteWords
from codeagent_eval.lab.runs import Run
from codeagent_eval.lab.workflow.kind import WorkflowKind

_KINDS: dict[str, type[SuiteKind]] = {CodeKind.name: CodeKind, CaseKind.name: CaseKind, WorkflowKind.name: WorkflowKind}


def kind_of(run: Run) -> SuiteKind:
    return _KINDS[run.kind](run)


def vocabulary_of(run: Run) -> SuiteWords:
    return _KINDS[run.kind].vocabulary
