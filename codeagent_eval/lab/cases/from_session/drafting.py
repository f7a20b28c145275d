"""Drafts a case from one request of a session, with the help of its repository where that is known."""

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.changes import SessionCommit
from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences, listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.git.objects import Objects
from codeagent_eval.git.program import GitError
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.from_session import notes, shipped_files
from codeagent_eval.lab.cases.from_session.events import Events
from codeagent_eval.lab.cases.from_session.from_commits import CommitDrafting, starting_files
from codeagent_eval.lab.cases.from_session.from_log import KnownStart, LogDrafting
from codeagent_eval.lab.cases.from_session.repository_work import RepositoryWork
from codeagent_eval.lab.cases.from_session.sheet import Sheet
from codeagent_eval.lab.cases.from_session.source import DraftSource, KnownRepository
from codeagent_eval.lab.cases.from_session.starting_point import find_start
from codeagent_eval.lab.cases.repository.export import TooLargeError
from codeagent_eval.lab.cases.soundness import Bench, Soundness

Drafted = tuple[Case, Soundness]


def draft(source: DraftSource, bench: Bench) -> Drafted:
    """Returns the case, and how it did in the sandbox. Raises `InputError`."""
    if not source.session.has_agent_activity:
        raise InputError(tr("The agent did nothing in this session, so there is nothing to make a case of."))
    sheet = Sheet(source)
    if source.repository:
        first_notes = list(sheet.notes)
        try:
            with Objects(source.repository.checkout.git_dir) as objects:
                if drafted := _from_repository(sheet, source.repository, objects, bench):
                    return drafted
            why = tr("No commit was found at which the request could have started.")
        except GitError as error:
            why = tr("The repository cannot be read: {why}", why=one_line(error.detail or error.cause.value, 200))
        except TooLargeError as error:
            why = str(error)
        sheet.notes[:] = [*first_notes, tr("The draft is made from the log alone. {why}", why=why)]
    events = Events(sheet.context, sheet.scrubber, sheet.chosen.request)
    return LogDrafting(sheet, events, bench).draft()


def _from_repository(sheet: Sheet, repository: KnownRepository, objects: Objects, bench: Bench) -> Drafted | None:
    sheet.source.tell(tr("Finding where request {n} started…", n=sheet.chosen.number))
    work = RepositoryWork(sheet.context, sheet.chosen, repository, objects)
    commits = shipped_files.commits_of(work)
    holding = [
        commit.hash for commit in repository.shipping.commits if work.number in commit.requests and commit.in_repository
    ]
    start = find_start(work, [commit.hash for commit in commits] or holding)
    if start is None:
        return None
    events = Events(sheet.context, sheet.scrubber, sheet.chosen.request, work.top)
    known = KnownStart(starting_files(sheet, work, start), lambda path: start.text(work, path))
    if not commits:
        sheet.notes.append(tr(notes.REVERTED if holding else notes.NOT_SHIPPED))
    elif sheet.chosen.fixes or sheet.source.verdict is not Verdict.FAILED:
        sheet.notes.append(_about_commits(commits, sheet.chosen.fixes))
        drafting = CommitDrafting(sheet, events, work, start, [commit.hash for commit in commits], bench)
        if drafted := drafting.draft():
            return drafted
        known = known._replace(solution=drafting.solution_with_tests())
    sheet.notes += notes.about_start(start)
    return LogDrafting(sheet, events, bench, known._replace(was_reverted=bool(holding and not commits))).draft()


def _about_commits(commits: list[SessionCommit], fixes: list[int]) -> str:
    names = listed([commit.hash[:10] for commit in commits])
    has_shipped = all(commit.on_default_branch for commit in commits)
    about = tr(notes.SHIPPED if has_shipped else notes.ONLY_COMMITTED, commits=names)
    mending = [str(number) for number in fixes if any(number in commit.requests for commit in commits)]
    return join_sentences(about, tr(notes.WITH_FIXES, numbers=listed(mending)) if mending else "")
