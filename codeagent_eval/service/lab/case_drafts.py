"""Drafts a test case from one request of a session."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.model.events import Event
from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.git.locating import Checkout, locate
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.loading import LARGEST_MB, text_of
from codeagent_eval.lab.cases.repository.export import checkout_at
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.library.shipping.targets import Target, target_of
from codeagent_eval.library.views import inspection
from codeagent_eval.service.lab import case_repositories, cases, sandboxing
from codeagent_eval.service.sessions import Sessions

if TYPE_CHECKING:
    from codeagent_eval.lab.cases.from_session.source import KnownRepository


class DraftProgress(Event, frozen=True):
    """The drafting of a case has reached another stage."""

    text: str


class DraftOptions(NamedTuple):
    request: int | None = None
    """Without a number, the most useful request is chosen."""
    repo: Path | None = None
    """This names the repository, where the session's folder has moved."""
    lend: bool = False
    verdict: Verdict | None = None
    """Without it, the user's mark says how the request went, or else the rules do."""
    sandbox: str = sandboxing.AUTO


def checkout_of(sessions: Sessions, summary: Summary, repo: Path | None = None) -> Checkout | None:
    """Returns the working tree that a draft of the session would name. Raises `InputError` for a bad `repo`."""
    if repo:
        case_repositories.require_setting(sessions.app)
        return checkout_at(str(absolute(repo)))
    if not sessions.library_ref.read_repositories:
        return None
    own = locate(summary.project) if summary.project else None
    if own and own.exists:
        return own
    main = own.repository if own else summary.repository
    return checkout_at(main) if main and isinstance(target_of(None, main), Target) else None


def draft(sessions: Sessions, summary: Summary, options: DraftOptions, cancel: CancelToken) -> tuple[Case, Soundness]:
    """Makes a case and checks it, and publishes its progress on the bus."""
    from codeagent_eval.lab.cases.from_session import drafting
    from codeagent_eval.lab.cases.from_session.source import DraftSource

    def tell(text: str) -> None:
        cancel.check()
        sessions.app.bus.publish(DraftProgress(text))

    tell(tr("Reading the session…"))
    session, spend = inspection.load(sessions.library_ref, summary.id)
    conditions = inspection.conditions_of(sessions.library_ref, summary.id, with_readings=True)
    graded = grade_by_rules(session, spend, conditions=conditions)
    checkout = checkout_of(sessions, summary, options.repo)
    if options.lend and checkout is None:
        raise InputError(tr("The session's repository is not known, so there is nothing to lend. Name it with --repo."))
    source = DraftSource(
        session=session,
        conditions=conditions,
        findings=[finding for finding in graded.findings if not finding.dismissed],
        verdict=options.verdict,
        mark=summary.mark.verdict if summary.mark else None,
        grade=graded.grade,
        request=options.request,
        repository=_known_repository(session, checkout, options.lend) if checkout else None,
        tell=tell,
    )
    with cases.bench(sessions.app, options.sandbox, cancel, is_drafting=True) as workspaces:
        case, checked = drafting.draft(source, workspaces)
    if len(text_of(case.document).encode()) > LARGEST_MB * 2**20:
        raise InputError(tr("The case would be larger than {n} MB. Choose another request.", n=LARGEST_MB))
    if case.repository:
        case_repositories.approve(sessions.app, case)
    return structs.replace(case, document=case.document | {"quality_analysis": checked.analysis}), checked


def _known_repository(session: Session, checkout: Checkout, lend: bool) -> "KnownRepository":
    from codeagent_eval.lab.cases.from_session.source import KnownRepository
    from codeagent_eval.library.shipping.linking import shipping_of

    target = target_of(session.project, checkout.repository)
    logged_top = target.top if isinstance(target, Target) else None
    return KnownRepository(checkout, logged_top, shipping_of(session, checkout.repository), lend)
