"""Finds the branch, commits, pushes and pull requests that a session's log shows."""

import re

from msgspec import Struct

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.changes import Push


class LoggedCommit(Struct, frozen=True):
    """Describes a commit that the session made."""

    hash: str | None
    """This is abbreviated as git printed it, and `None` if the log does not show it."""
    subject: str
    step: int
    timestamp: int | None = None
    branch: str | None = None


class GitActivity(Struct, kw_only=True):
    """Holds what a session did with git. Its text is not redacted."""

    branch: str | None = None
    commits: list[LoggedCommit] = []
    pushes: list[Push] = []
    pull_requests: list[str] = []
    start_commit: str | None = None


def git_activity(context: DetectorContext) -> GitActivity:
    """Returns what the session and its sub-agents did with git."""
    activity = GitActivity()
    for step_call in context.all_step_calls:
        call = step_call.call
        if "commit" in (call.command or ""):
            for branch, hash_, subject in re.findall(r"(?m)^\[(\S+)[^\]\n]* ([0-9a-f]{7,})\] (.*)", call.output):
                activity.commits.append(LoggedCommit(hash_, subject, step_call.step, call.started_at, branch))
                activity.branch = branch
    return activity
