"""Collects what a session's records say of the repository that it ran in."""

from msgspec import structs

from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.sources import values
from codeagent_eval.sources.claude_code.records import SpendRecord


def with_branch(hints: RepositoryHints, record: SpendRecord) -> RepositoryHints:
    """Adds the record's branch. Claude Code logs "HEAD" outside a repository, so that says nothing."""
    branch = values.text(record.git_branch)
    return hints if branch == "HEAD" else structs.replace(hints, branch=branch)


def with_worktree(hints: RepositoryHints, record: SpendRecord) -> RepositoryHints:
    """Adds the worktree of a `worktree-state` record, unless an earlier one has named it."""
    state = values.mapping(record.worktree_session)
    if hints.worktree:
        return hints
    return structs.replace(
        hints, worktree=values.text(state.get("worktreePath")), main=values.text(state.get("originalCwd"))
    )
