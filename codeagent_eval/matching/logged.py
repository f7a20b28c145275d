"""Finds the commits that a log shows being made, under their own hashes or after a rebase or a squash."""

import re
from collections.abc import Iterator
from functools import cached_property

from codeagent_eval.analysis.net_changes.git_activity import LoggedCommit
from codeagent_eval.core.base.clock import DAY_MS
from codeagent_eval.git.history import Commit, History
from codeagent_eval.matching.holders import CLOCK_SKEW_MS
from codeagent_eval.matching.reverts import reverted_hashes

_PREFIX = 7
_LONGEST_COMMAND_MS = 30 * 60_000
"""Hooks, a prompt for permission or a sub-agent's earlier work can come between a call and its commit."""
_SQUASH_WINDOW_MS = 30 * DAY_MS
_SHORTEST_SUBJECT = 16
"""A shorter subject, such as "fix tests", says nothing about which commit it was."""
_PULL_REQUEST = re.compile(r" \([#!]\d+\)$")
_LISTED_SUBJECT = re.compile(r"^(?:\* |    )(\S.*?)\s*$", re.MULTILINE)


class LoggedCommits:
    """Indexes a history by hash and subject. The sessions of one repository share it."""

    def __init__(self, history: History) -> None:
        self._history = history

    def same(self, logged: LoggedCommit) -> Commit | None:
        """Returns the commit with the logged hash, if a branch still leads to it."""
        candidates = self._by_prefix.get((logged.hash or "")[:_PREFIX], [])
        return next((commit for commit in candidates if commit.hash.startswith(logged.hash or "")), None)

    def successors(self, logged: LoggedCommit) -> Iterator[Commit]:
        """Yields the commits that are the logged one amended, rebased or squashed."""
        made = self.same(logged)
        subject = made.subject if made else logged.subject.strip()
        if logged.timestamp is None:
            return
        for commit in self._by_subject.get(subject, []):
            delay = commit.authored_at - logged.timestamp
            if commit.subject == subject and -CLOCK_SKEW_MS <= delay <= _LONGEST_COMMAND_MS:
                yield commit
            elif len(subject) >= _SHORTEST_SUBJECT and commit.subject != subject and 0 <= delay <= _SQUASH_WINDOW_MS:
                yield commit
                return

    def revert_of(self, commit: Commit) -> Commit | None:
        """Returns the commit that names this one as reverted, unless that has been reverted in its turn."""
        reverts = self._reverts_by_prefix.get(commit.hash[:_PREFIX], [])
        later = (each for each in reverts if each.position > commit.position)
        counted = (each for each in later if each.is_on_default or not commit.is_on_default)
        return next((each for each in counted if self.revert_of(each) is None), None)

    @cached_property
    def _reverts_by_prefix(self) -> dict[str, list[Commit]]:
        found: dict[str, list[Commit]] = {}
        for commit in self._history.commits:
            for name in reverted_hashes(commit.message):
                found.setdefault(name[:_PREFIX], []).append(commit)
        return found

    @cached_property
    def _by_prefix(self) -> dict[str, list[Commit]]:
        found: dict[str, list[Commit]] = {}
        for commit in self._history.commits:
            found.setdefault(commit.hash[:_PREFIX], []).append(commit)
        return found

    @cached_property
    def _by_subject(self) -> dict[str, list[Commit]]:
        """A squash is listed under its title without the number, and under each subject that its message lists."""
        found: dict[str, list[Commit]] = {}
        for commit in self._history.commits:
            subjects = {commit.subject}
            if len(commit.parents) == 1 and _is_squash(commit):
                subjects |= {_PULL_REQUEST.sub("", commit.subject), *_LISTED_SUBJECT.findall(commit.message)}
            for subject in subjects:
                found.setdefault(subject, []).append(commit)
        return found


def _is_squash(commit: Commit) -> bool:
    return _PULL_REQUEST.search(commit.subject) is not None or "Squashed commit of the following" in commit.message
