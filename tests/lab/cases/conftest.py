from contextlib import contextmanager

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.loading import case_from
from codeagent_eval.lab.cases.soundness import rehearse
from codeagent_eval.lab.cases.workspace import Workspace
from tests.support.cases import document, graders, steps


@pytest.fixture
def bench(sandboxes):
    @contextmanager
    def workspace(_case=None):
        with sandboxes.lease(CancelToken()) as sandbox:
            yield Workspace(sandbox, CancelToken())

    return workspace


@pytest.fixture
def play(bench):
    """Replays `moves` on `files`, and returns the trial's work."""

    def run(*checks, files=None, moves=(), init=(), required=()):
        fields = {"reference_solution": steps(*moves), "init_commands": [{"command": each} for each in init]}
        if checks or required:
            fields["graders"] = graders(*checks, required=required)
        if files is not None:
            fields["environment"] = [{"path": path, "content": text} for path, text in files.items()]
        case = case_from(document(**fields), "case.json", "case")
        return rehearse(case, case.solution, bench).work

    return run
