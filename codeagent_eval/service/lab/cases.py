"""Checks, drafts, records and saves cases."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.grading.rules import grade_by_rules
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
from codeagent_eval.library.views import inspection
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import case_repositories, runs, sandboxing
from codeagent_eval.service.sessions import Sessions


@contextmanager
def bench(app: App, backend: str, cancel: CancelToken) -> Iterator[Bench]:
    """Yields a function that opens a fresh workspace in the named sandbox."""

    @contextmanager
    def workspace(case: Case) -> Iterator[Workspace]:
        case_repositories.require_approval(app, [case])
        loan = loan_for(case)
        is_confined = backend != sandboxing.UNCONFINED
        with sandboxes.lease(cancel, loan.mounts) as sandbox:
            yield Workspace(sandbox, cancel, is_confined=is_confined, limits=limits_for(case), loan=loan)

    app.closing.pass_on_to(cancel)
    with closing(Sandboxes(sandboxing.backend_named(app, backend), 1)) as sandboxes:
        yield workspace


def check(app: App, case: Case, backend: str, cancel: CancelToken) -> Soundness:
    with bench(app, backend, cancel) as workspaces:
        return soundness.check(case, workspaces)


def draft(
    sessions: Sessions, summary: Summary, verdict: Verdict | None, backend: str, cancel: CancelToken
) -> tuple[Case, Soundness]:
    """Makes a case from a session, and checks it.

    Without a `verdict`, the user's mark says how the session went, or else the rules do.
    """
    from codeagent_eval.lab.cases.from_session import drafting

    session, spend = inspection.load(sessions.library_ref, summary.id)
    graded = grade_by_rules(session, spend, conditions=inspection.conditions_of(sessions.library_ref, summary.id))
    findings = [finding for finding in graded.findings if not finding.dismissed]
    source = drafting.DraftSource(
        session, findings, verdict or (summary.mark.verdict if summary.mark else None), graded.grade
    )
    with bench(sessions.app, backend, cancel) as workspaces:
        case = drafting.draft(source, workspaces)
        checked = soundness.check(case, workspaces)
    return structs.replace(case, document=case.document | {"quality_analysis": checked.analysis}), checked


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
