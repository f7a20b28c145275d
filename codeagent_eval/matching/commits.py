"""Lists the commits that carry a session's work: those that hold its lines, and those that its log shows being made."""

from bisect import bisect_right

from codeagent_eval.analysis.net_changes.git_activity import LoggedCommit
from codeagent_eval.core.model.changes import SessionCommit
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.git.history import Commit
from codeagent_eval.matching.holders import Holding
from codeagent_eval.matching.logged import LoggedCommits
from codeagent_eval.matching.work import SessionWork

_SUBJECT_LENGTH = 200


def list_commits(work: SessionWork, holdings: list[Holding], logged_commits: LoggedCommits) -> list[SessionCommit]:
    """Returns the commits with the oldest first. Their subjects are redacted."""
    found: dict[Commit, SessionCommit] = {}

    def entry(commit: Commit) -> SessionCommit:
        if commit not in found:
            found[commit] = _in_repository(commit)
        return found[commit]

    for holding in holdings:
        listed = entry(holding.revision.commit)
        listed.lines += sum(line.rewritten_by is None for line in holding.lines)
        requests = [edit.request for edit in holding.edits] or [line.request for line in holding.lines]
        listed.requests = sorted({*listed.requests, *requests})
    lacking = []
    for logged in work.activity.commits:
        same = logged_commits.same(logged)
        successors = list(logged_commits.successors(logged))
        for commit in [same, *successors] if same else successors:
            entry(commit)
        if made := same or (None if logged.hash else next(iter(successors), None)):
            entry(made).step = logged.step
        elif logged.hash:
            lacking.append(from_log(logged, work))
    for listed in found.values():
        if not listed.requests and listed.step:
            listed.requests = [bisect_right(work.request_steps, listed.step)]
    in_order = [found[commit] for commit in sorted(found, key=lambda commit: commit.position)]
    return sorted(lacking + in_order, key=lambda commit: commit.timestamp or 0)


def from_log(logged: LoggedCommit, work: SessionWork) -> SessionCommit:
    return SessionCommit(
        hash=logged.hash or "",
        subject=excerpt(logged.subject, _SUBJECT_LENGTH),
        timestamp=logged.timestamp,
        step=logged.step,
        requests=[bisect_right(work.request_steps, logged.step)],
    )


def _in_repository(commit: Commit) -> SessionCommit:
    return SessionCommit(
        hash=commit.hash,
        subject=excerpt(commit.subject, _SUBJECT_LENGTH),
        timestamp=commit.committed_at,
        in_repository=True,
        on_default_branch=commit.is_on_default,
    )
