"""The kinds of suite."""

from collections.abc import Callable

from codeagent_eval.lab.cases.kind import CaseKind
from codeagent_eval.lab.code.kind import CodeKind
from codeagent_eval.lab.kind import Kind
from codeagent_eval.lab.runs import Run

_KINDS: dict[str, Callable[[Run], Kind]] = {CodeKind.name: CodeKind, CaseKind.name: CaseKind}


def kind_of(run: Run) -> Kind:
    return _KINDS[run.kind](run)
