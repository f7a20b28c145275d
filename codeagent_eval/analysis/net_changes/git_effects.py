"""Follows what git's commands do to the files that a session changed."""

import re

from codeagent_eval.analysis.net_changes.changed_file import ChangedFile, Commit
from codeagent_eval.analysis.net_changes.events import Unshown
from codeagent_eval.analysis.net_changes.workspace import Location, Workspace
from codeagent_eval.analysis.security.options import has_option, operands, values_of
from codeagent_eval.core.model.changes import GapCause

_SWITCHING = frozenset({"switch", "pull", "merge", "rebase", "cherry-pick", "revert", "am", "bisect"})
_ABOVE_HEAD = re.compile(r"(?:HEAD|@)(?:~(\d{1,4})|([~^]*))")
_COMMIT_VALUED = ("-m", "-am", "-qm", "-sm", "--message", "-F", "--file", "-C", "-c", "--author", "--date", "--trailer")


class GitEffects:
    """Notes what is staged and committed, so that a restore takes back only what came after."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._commits: list[list[ChangedFile]] = []
        self._staged: dict[ChangedFile, None] = {}
        self._is_stashed = False

    def run(self, verb: str, args: list[str], folder: str) -> None:
        if verb in ("add", "stage") and not has_option(args, "nN", "--dry-run", "--intent-to-add"):
            self._add(args, folder)
        elif verb == "commit":
            self._commit(args, folder)
        elif verb == "checkout":
            self._checkout(args, folder)
        elif verb == "restore" and (has_option(args, "W", "--worktree") or not has_option(args, "S", "--staged")):
            source = next(iter(values_of(args, "-s", "--source")), "HEAD" if has_option(args, "S", "--staged") else "")
            self._restore(source, operands(args, ("-s", "--source")), folder)
        elif verb == "reset":
            self._reset(args, folder)
        elif verb == "clean" and has_option(args, "f", "--force") and not has_option(args, "nX", "--dry-run"):
            for file in self._files(operands(args, ("-e",)) or ["."], folder):
                if not file.is_in_git:
                    self._workspace.restore(file, 0)
        elif verb == "worktree" and args[:1] == ["add"]:
            for word in operands(args[1:], ("-b", "-B", "--reason"))[:1]:
                self._workspace.add_worktree(self._workspace.places.key(word, folder))
        elif verb == "stash" and args[:1] not in (["list"], ["show"]):
            self._is_stashed = args[:1] not in (["pop"], ["apply"], ["drop"], ["clear"])
            self._workspace.switches += 1
        elif verb in _SWITCHING and not (verb == "switch" and has_option(args, "cC") and len(operands(args)) == 1):
            self._workspace.switches += 1

    def stage(self, files: list[ChangedFile]) -> None:
        for file in files:
            file.stage()
            self._staged[file] = None

    def _add(self, args: list[str], folder: str) -> None:
        words = operands(args)
        files = self._files(words, folder) if words else self._uncommitted(folder)
        self.stage([file for file in files if file.is_in_git or not has_option(args, "u", "--update")])

    def _commit(self, args: list[str], folder: str) -> None:
        if has_option(args, "a", "--all"):
            self.stage([file for file in self._uncommitted(folder) if file.is_in_git])
        self.stage(self._files(operands(args, _COMMIT_VALUED), folder))
        if not self._staged:  # The files were staged in some way that the log does not show.
            self.stage(self._uncommitted(folder))
        if "--amend" not in args or not self._commits:
            self._commits.append([])
        for file in self._staged:
            file.commits.append(Commit(len(self._commits), file.staged))
            self._commits[-1].append(file)
            if not file.has_unstaged_events:
                self._workspace.uncommitted.pop(file, None)
        self._staged = {}

    def _checkout(self, args: list[str], folder: str) -> None:
        words = operands(args)
        if has_option(args, "bB", "--orphan"):
            self._workspace.switches += len(words) > 1
        elif "--" in args:
            position = args.index("--")
            self._restore(next(iter(operands(args[:position])), ""), args[position + 1 :], folder)
        elif words and (words[0] == "." or self._names_files(words[0], folder)):
            self._restore("", words, folder)
        elif len(words) > 1 and "." not in words[0].rpartition("/")[2]:
            self._restore(words[0], words[1:], folder)
        elif len(words) > 1:
            self._restore("", words, folder)
        else:
            self._workspace.switches += 1

    def _restore(self, source: str, words: list[str], folder: str) -> None:
        """Puts files back from a commit, or from the index if `source` is empty."""
        if self._is_stashed:
            return
        for location in (self._workspace.locate(word, folder) for word in words):
            named = self._workspace.find(location)
            files = [file for file in self._matching(location) if file.is_in_git or file is named]
            for file in files:
                if source in ("", "HEAD"):
                    self._workspace.restore(file, _committed(file) if source else file.staged)
                else:
                    self._workspace.add(Location(file.state.path, file.checkout), Unshown(GapCause.RESTORED))
            if source not in ("", "HEAD") and not files:
                self._workspace.note_unlisted(GapCause.RESTORED)

    def _reset(self, args: list[str], folder: str) -> None:
        target = next(iter(operands(args)), "HEAD")
        if above := _ABOVE_HEAD.fullmatch(target):
            self._drop_commits(int(above[1]) if above[1] else len(above[2]))
        if "--hard" not in args:
            return
        for file in self._uncommitted(folder):
            if file.is_in_git and not self._is_stashed:
                self._workspace.restore(file, _committed(file))
        self._staged = {}
        self._workspace.switches += target != "HEAD"

    def _drop_commits(self, count: int) -> None:
        for _ in range(min(count, len(self._commits))):
            for file in self._commits.pop():
                file.commits = [commit for commit in file.commits if commit.number <= len(self._commits)]
                self._workspace.uncommitted[file] = None
                self._staged[file] = None

    def _names_files(self, word: str, folder: str) -> bool:
        """Tells whether a word that might be a branch's name is the path of changed files."""
        location = self._workspace.locate(word, folder)
        is_plainly_path = word.endswith("/") or location.is_pattern or self._workspace.find(location)
        return bool(is_plainly_path and self._workspace.matching(location))

    def _files(self, words: list[str], folder: str) -> list[ChangedFile]:
        return [file for word in words for file in self._matching(self._workspace.locate(word, folder))]

    def _matching(self, location: Location) -> list[ChangedFile]:
        if location.path in ("", ":", "*"):
            return [file for file in self._workspace.uncommitted if file.checkout == location.checkout]
        return self._workspace.matching(location)

    def _uncommitted(self, folder: str) -> list[ChangedFile]:
        checkout = self._workspace.locate(".", folder).checkout
        return self._matching(Location("", checkout)) if checkout else []


def _committed(file: ChangedFile) -> int:
    return file.commits[-1].events if file.commits else 0
