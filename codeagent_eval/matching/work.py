"""Gathers all that matching needs of a session, so that the session itself need not stay in memory."""

from msgspec import Struct, structs

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.git_activity import GitActivity, git_activity
from codeagent_eval.analysis.verdicts.feedback import prompt_step
from codeagent_eval.matching.footprint import FileWork, footprint_of


class SessionWork(Struct, kw_only=True):
    """Holds a session's edits and what it did with git. Its text is not redacted."""

    project: str | None
    started_at: int
    ended_at: int
    files: list[FileWork]
    activity: GitActivity
    has_unlisted_edits: bool
    request_steps: list[int]
    """These are the first steps of the requests."""
    request_ids: list[str]
    """These are the ids of the requests' prompts."""

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.activity.commits or self.has_unlisted_edits)


def session_work(context: DetectorContext, request: int | None = None) -> SessionWork:
    """Returns the work of the whole session, or of the request of this number."""
    session = context.session
    started_at, ended_at = session.own_part().span or (session.created_at or 0, session.updated_at or 0)
    requests = context.requests
    chosen = requests if request is None else [requests[request - 1]]
    steps = range(chosen[0].first, chosen[-1].last + 1)
    activity = git_activity(context)
    commits = [commit for commit in activity.commits if commit.step in steps]
    return SessionWork(
        project=session.project,
        started_at=started_at,
        ended_at=ended_at,
        files=footprint_of(context, request),
        activity=structs.replace(activity, commits=commits),
        has_unlisted_edits=any(each.unlisted_edits for each in chosen),
        request_steps=[each.first for each in requests],
        request_ids=[session.steps[prompt_step(each) - 1].id for each in requests],
    )
