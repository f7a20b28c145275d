"""Places a session's edits in its repository, and reads the repository's versions of the files."""

from collections import Counter, defaultdict
from contextlib import suppress

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.work import work_of
from codeagent_eval.analysis.verdicts.feedback import prompt_step
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.git.objects import Objects
from codeagent_eval.git.trees import TreeFile, files_at
from codeagent_eval.lab.cases.from_session.choice import ChosenRequest
from codeagent_eval.lab.cases.from_session.logged_edits import LoggedEdit, Text
from codeagent_eval.lab.cases.from_session.source import KnownRepository
from codeagent_eval.matching.paths import absolute_path
from codeagent_eval.matching.repository import open_repository
from codeagent_eval.matching.work import session_work


class RepositoryWork:
    """Holds the edits that a session made in the working tree of the chosen request. Its methods raise `GitError`."""

    def __init__(
        self, context: DetectorContext, chosen: ChosenRequest, repository: KnownRepository, objects: Objects
    ) -> None:
        self.repository = repository
        self.git_dir = repository.checkout.git_dir
        self.number = chosen.number
        self.with_fixes = {chosen.number, *chosen.fixes}
        work = session_work(context)
        self.activity = work.activity
        self.first_step = chosen.request.first
        self.started_at = context.session.steps[prompt_step(chosen.request) - 1].timestamp or work.started_at
        self._objects = objects
        self._trees: dict[str, dict[str, TreeFile]] = {}
        with open_repository(self.git_dir, since=work.started_at) as opened:
            paths = {file.logged_path: file.path for file in opened.place_files(work, repository.logged_top)}
        tops = {
            logged: absolute_path(logged, work.project).removesuffix(path).rstrip("/") for logged, path in paths.items()
        }
        own_tops = Counter(tops[change.file.path] for change in chosen.request.changes if change.file.path in tops)
        self.top = next((top for top, _ in own_tops.most_common(1)), repository.logged_top)
        """This is the top of the request's working tree, as the log spells it."""
        in_top = {logged: path for logged, path in paths.items() if tops[logged] == self.top}
        self.edits = _edits_by_path(context, in_top)

    def files(self, commit: str) -> dict[str, TreeFile]:
        if commit not in self._trees:
            self._trees[commit] = files_at(self.git_dir, commit)
        return self._trees[commit]

    def text(self, commit: str, path: str) -> Text:
        """Returns a file's text at a commit, or `None` if it is missing, too large, a link or not UTF-8."""
        file = self.files(commit).get(path)
        found = self._objects.read(file.hash) if file and not file.is_link else None
        if found and found.data is not None and b"\0" not in found.data:
            with suppress(UnicodeDecodeError):
                return found.data.decode()
        return None

    def earlier(self, path: str) -> list[LoggedEdit]:
        return [edit for edit in self.edits.get(path, ()) if edit.request < self.number]

    def own(self, path: str) -> list[LoggedEdit]:
        return [edit for edit in self.edits.get(path, ()) if edit.request == self.number]

    def own_and_fixes(self, path: str) -> list[LoggedEdit]:
        return [edit for edit in self.edits.get(path, ()) if edit.request in self.with_fixes]

    def of_later_requests(self, path: str) -> list[LoggedEdit]:
        later = (edit for edit in self.edits.get(path, ()) if edit.request > self.number)
        return [edit for edit in later if edit.request not in self.with_fixes]


def _edits_by_path(context: DetectorContext, paths: dict[str, str]) -> dict[str, list[LoggedEdit]]:
    numbers = {request.first: number for number, request in enumerate(context.requests, 1)}
    everywhere = {
        (step_call.step, replacement.old)
        for step_call in context.step_calls
        for replacement in step_call.call.replacements
        if replacement.everywhere
    }
    edits = defaultdict(list)
    for change in work_of(context):
        if (path := paths.get(change.file.path)) and not is_secrets_file(path):
            number = numbers[context.request_at(change.step).first]
            time = context.session.steps[change.step - 1].timestamp or 0
            is_everywhere = (change.step, change.old) in everywhere
            old, new = without_surrogates(change.old), without_surrogates(change.new)
            edits[path].append(LoggedEdit(number, time, change.action, old, new, change.is_exact, is_everywhere))
    return dict(edits)
