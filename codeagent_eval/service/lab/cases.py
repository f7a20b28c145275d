"""Checks, drafts, records and saves cases."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases import recording, soundness
from codeagent_eval.lab.cases.case import Case, Document
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.forms import set_field
from codeagent_eval.lab.cases.kind import StoredCase, limits_for
from codeagent_eval.lab.cases.loading import text_of
from codeagent_eval.lab.cases.repository.dependencies import loan_for
from codeagent_eval.lab.cases.soundness import Bench, Soundness
from codeagent_eval.lab.cases.workspace import Workspace
from codeagent_eval.lab.records import Records
from codeagent_eval.lab.sandbox.pool import Sandboxes
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import case_repositories, runs, sandboxing

_AT_ONCE = 2
"""A draft runs its tests with and without the solution at the same time, and two cases are checked at once."""


@contextmanager
def bench(app: App, backend: str, cancel: CancelToken, *, is_drafting: bool = False) -> Iterator[Bench]:
    """Yields a function that opens a fresh workspace in the named sandbox.

    A draft needs no approval, since the user chose its session and its repository.
    """

    @contextmanager
    def workspace(case: Case) -> Iterator[Workspace]:
        if not is_drafting:
            case_repositories.require_approval(app, [case])
        loan = loan_for(case)
        is_confined = backend != sandboxing.UNCONFINED
        with sandboxes.lease(cancel, loan.mounts) as sandbox:
            yield Workspace(sandbox, cancel, is_confined=is_confined, limits=limits_for(case), loan=loan)

    app.closing.pass_on_to(cancel)
    with closing(Sandboxes(sandboxing.backend_named(app, backend), _AT_ONCE)) as sandboxes:
        yield workspace


def check(app: App, case: Case, backend: str, cancel: CancelToken) -> Soundness:
    with bench(app, backend, cancel) as workspaces:
        return soundness.check(case, workspaces)


def check_all(app: App, cases: Sequence[Case], backend: str, cancel: CancelToken) -> list[Soundness]:
    """Checks the cases side by side, unless they are unconfined and so could disturb each other."""
    at_once = 1 if backend == sandboxing.UNCONFINED else _AT_ONCE
    # The sandboxes close first, which after an error or Ctrl+C ends the checks that are still running.
    with ThreadPoolExecutor(at_once) as threads, bench(app, backend, cancel) as workspaces:
        return list(threads.map(lambda case: soundness.check(case, workspaces), cases))


def save(document: Document, path: Path, analysis: Document | None = None, *, private: bool = False) -> None:
    if analysis:
        document = dict(document)
        set_field(document, ("quality_analysis",), analysis)
    write_file(path, text_of(document), private=private)


def recorded(run: Records, number: int, *, as_solution: bool = False) -> tuple[StoredCase, Document]:
    """Returns a trial's case, and a copy of its document with the trial recorded in it."""
    results, whole, task = runs.one_trial(run, number)
    if reason := recording.why_not(results.run, whole):
        raise InputError(reason)
    stored = StoredCase.of(task)
    return stored, recording.recorded(stored, CaseDetail.of(whole.detail), as_solution=as_solution)


def record(run: Records, number: int, path: Path, *, as_solution: bool = False) -> None:
    stored, document = recorded(run, number, as_solution=as_solution)
    if str(absolute(path)) == stored.file:
        raise InputError(tr("{path} is the case itself. Save the trial in a copy.", path=path))
    save(document, path)
