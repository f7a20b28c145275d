"""Drafts a case whose solution is what was committed for a request, and whose checks are its tests."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.git import ancestry
from codeagent_eval.lab.cases.case import Case, CaseStep, Document, with_texts
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.from_session import checks, notes, runner_commands, shipped_files
from codeagent_eval.lab.cases.from_session.events import Events
from codeagent_eval.lab.cases.from_session.logged_edits import Text, applied
from codeagent_eval.lab.cases.from_session.repository_work import RepositoryWork
from codeagent_eval.lab.cases.from_session.runner_commands import FileGroup, LoggedRun, belongs_to_tests
from codeagent_eval.lab.cases.from_session.sheet import Sheet, StartingFiles
from codeagent_eval.lab.cases.from_session.shipped_files import ShippedFiles
from codeagent_eval.lab.cases.from_session.starting_point import StartingPoint, start_at
from codeagent_eval.lab.cases.from_session.steps import steps_between
from codeagent_eval.lab.cases.soundness import Bench, Soundness, rehearse, rehearse_both, soundness_of

_DEFINED_NAME = re.compile(r"\b(?:def|class|function|func|fn|interface|struct|type|export const) (\w{4,})")


class _Version(NamedTuple):
    """Holds one reading of where a request started, and of what was committed for it."""

    start: StartingPoint
    shipped: ShippedFiles
    note: str = ""


class _Tried(NamedTuple):
    version: _Version
    checks: list[Document]
    solved: CaseDetail
    untouched: CaseDetail


class CommitDrafting:
    """Builds one draft. It tries the narrowest solution first, and a wider one only if the tests need it."""

    def __init__(
        self, sheet: Sheet, events: Events, work: RepositoryWork, start: StartingPoint, commits: list[str], bench: Bench
    ) -> None:
        self._sheet = sheet
        self._events = events
        self._work = work
        self._commits = commits
        self._bench = bench
        self._request = sheet.request(events)
        self._whole = shipped_files.whole_commits(work, start, commits)
        self._narrow = _Version(start, shipped_files.own_part(work, start, self._whole))
        self._runs = self._logged_runs()

    def solution_with_tests(self) -> list[CaseStep]:
        """Returns all that was committed for the request, for a draft that cannot use its tests as checks."""
        shipped = self._narrow.shipped if self._narrow.shipped.texts else self._whole
        return self._steps(self._narrow.start, shipped.texts)

    def draft(self) -> tuple[Case, Soundness] | None:
        """Returns the case, or `None`, with a note, if there are no tests that can tell the solution from nothing."""
        sheet = self._sheet
        tried = self._first_that_passes()
        if tried is None:
            sheet.notes.append(tr(notes.NO_TESTS))
            return None
        if tried.untouched.passed:
            sheet.notes.append(tr(notes.TESTS_PASS_UNTOUCHED))
            return None
        first_try, badly_solved = self._first_try(tried)
        sheet.notes += self._notes(tried, has_bad_solution=first_try is not None)
        case = self._case(tried.version, tried.checks, first_try)
        return case, soundness_of(case, tried.untouched, tried.solved, badly_solved)

    def _first_that_passes(self) -> _Tried | None:
        first = None
        for version in self._versions():
            groups = self._groups(version)
            if not (groups and self._solution(version)):
                continue
            tried = self._with_working_commands(version, groups)
            if tried.solved.passed:
                return tried
            first = first or tried
            if tried.solved.lacked and not self._work.repository.lends_dependencies:
                break
        return first

    def _versions(self) -> Iterator[_Version]:
        start = self._narrow.start
        yield self._narrow
        if not self._groups(self._narrow) and self._narrow.shipped.texts:
            return  # Any tests in the commits are those of other work.
        wider = shipped_files.without_other_requests(self._work, start, self._whole)
        if wider != self._narrow.shipped:
            yield _Version(start, wider, tr(notes.UNLOGGED_WORK))
        if self._whole != wider:
            yield _Version(start, self._whole, tr(notes.WHOLE_COMMITS))
        parent = ancestry.resolve(self._work.git_dir, f"{self._commits[0]}^")
        if parent and parent != start.commit:
            later = start_at(self._work, parent)
            yield _Version(later, shipped_files.whole_commits(self._work, later, self._commits), tr(notes.AT_PARENT))

    def _with_working_commands(self, version: _Version, groups: list[FileGroup]) -> _Tried:
        """Runs the tests after the solution, and moves on to a group's next command where one cannot start."""
        commands = [list(group.commands) for group in groups]
        while True:
            self._sheet.source.tell(tr("Running the tests, with and without the solution…"))
            found = [self._check(group, choices[0]) for group, choices in zip(groups, commands, strict=True)]
            case = self._case(version, found)
            untouched, solved = rehearse_both(case, case.solution, self._bench)
            stuck = [
                choices
                for choices, verdict in zip(commands, solved.verdicts, strict=True)
                if not verdict.passed and len(choices) > 1 and not checks.shows_tests_ran(verdict)
            ]
            if not stuck:
                return _Tried(version, found, solved, untouched)
            for choices in stuck:
                del choices[0]

    def _check(self, group: FileGroup, command: str) -> Document:
        words = tr("The tests in {names} pass", names=listed(list(map(posixpath.basename, group.paths))))
        command = self._sheet.scrubber.verbatim(command)
        return checks.check("bash_exit_code", words, command=command, timeout=checks.PROJECT_SECONDS)

    def _first_try(self, tried: _Tried) -> tuple[list[CaseStep] | None, CaseDetail | None]:
        """Returns the request's own edits and their result, if it needed a fix and the tests show why."""
        work, start = self._work, tried.version.start
        paths = [path for path in work.edits if work.own(path) and not belongs_to_tests(path)]
        replays = {path: applied(start.text(work, path), work.own(path)) for path in paths}
        if not (self._sheet.chosen.fixes and tried.solved.passed) or any(replay.misses for replay in replays.values()):
            return None, None
        steps = self._steps(start, {path: replay.text for path, replay in replays.items()})
        if not steps or steps == self._solution(tried.version):
            return None, None
        self._sheet.source.tell(tr("Running the tests after the first try…"))
        result = rehearse(self._case(tried.version, tried.checks), steps, self._bench).work
        return (None, None) if result.passed or result.lacked else (steps, result)

    def _notes(self, tried: _Tried, *, has_bad_solution: bool) -> Iterator[str]:
        version = tried.version
        yield from notes.about_start(version.start)
        yield tr(notes.HIDDEN_TESTS, names=listed([file["path"] for file in self._check_files(version)]))
        if not self._runs:
            yield tr(notes.NO_TEST_COMMAND)
        if version.note:
            yield version.note
        if has_bad_solution:
            yield tr(notes.FIRST_TRY_FAILS)
        if names := self._unasked_names(version):
            yield tr(notes.UNASKED_NAMES, names=listed(names))
        if binary := [path for path in version.shipped.binary if not belongs_to_tests(path)]:
            yield tr(notes.NOT_TEXT, names=listed(binary))
        yield from notes.about_redaction(self._case(version, tried.checks))

    def _unasked_names(self, version: _Version) -> list[str]:
        """Returns what the solution defines and the tests use, but the request does not name."""
        used, defined, known = set[str](), set[str](), set(re.findall(r"\w+", self._request))
        for path, text in version.shipped.texts.items():
            known.update(re.findall(r"\w+", version.start.text(self._work, path) or ""))
            if belongs_to_tests(path):
                used.update(re.findall(r"\w+", text or ""))
            else:
                defined.update(_DEFINED_NAME.findall(text or ""))
        return sorted(defined & used - known)

    def _case(self, version: _Version, found: list[Document], bad_solution: list[CaseStep] | None = None) -> Case:
        return self._sheet.case(
            self._request,
            starting_files(self._sheet, self._work, version.start),
            found,
            solution=self._solution(version),
            bad_solution=bad_solution,
            check_files=self._check_files(version),
        )

    def _solution(self, version: _Version) -> list[CaseStep]:
        texts = version.shipped.texts
        if all(map(belongs_to_tests, texts)):
            return []
        # A test that was deleted cannot be put in place, so deleting it is part of the solution.
        return self._steps(
            version.start, {path: text for path, text in texts.items() if text is None or not belongs_to_tests(path)}
        )

    def _steps(self, start: StartingPoint, texts: dict[str, Text]) -> list[CaseStep]:
        steps = []
        for path, text in texts.items():
            first = start.text(self._work, path)
            if first != text:
                steps += steps_between(path, first, text)
            if first is None and text is not None and self._is_executable(path):
                steps.append(CaseStep("Bash", {"command": shlex.join(["chmod", "+x", f"./{path}"])}))
        return [CaseStep(step.tool, with_texts(step.input, self._sheet.scrubber.verbatim)) for step in steps]

    def _check_files(self, version: _Version) -> list[Document]:
        """Refers to a commit wherever one has the very text, which then needs no redacting."""
        files = []
        for path, text in version.shipped.texts.items():
            if text is not None and belongs_to_tests(path):
                commit = next((commit for commit in self._commits if self._work.text(commit, path) == text), None)
                source = {"commit": commit} if commit else {"content": self._sheet.scrubber.verbatim(text)}
                files.append({"path": path} | source | ({"executable": True} if self._is_executable(path) else {}))
        binary = version.shipped.binary.items()
        return files + [{"path": path, "commit": commit} for path, commit in binary if belongs_to_tests(path)]

    def _is_executable(self, path: str) -> bool:
        file = self._work.files(self._commits[-1]).get(path)
        return file is not None and file.is_executable

    def _groups(self, version: _Version) -> list[FileGroup]:
        texts = version.shipped.texts

        def read(path: str) -> Text:
            return texts[path] if path in texts else version.start.text(self._work, path)

        all_paths = {*self._work.files(version.start.commit), *version.start.changed, *texts}
        # A wider solution brings other work's tests with it, and those are no checks of this request.
        own = self._narrow.shipped.texts or texts
        paths = [path for path, text in texts.items() if text and path in own]
        return runner_commands.groups_of(paths, all_paths, self._runs, read)

    def _logged_runs(self) -> Sequence[LoggedRun]:
        """Returns the session's test runs, with the request's own, the passing ones and the later ones first."""
        own = {check.order for check in self._sheet.chosen.checks}
        tests = [check for check in self._sheet.context.work_log.checks if check.kind is CheckKind.TEST]
        tests.sort(key=lambda check: (check.order in own, bool(check.passed), check.order), reverse=True)
        return list(filter(None, (checks.run_of(check, self._events) for check in tests)))


def starting_files(sheet: Sheet, work: RepositoryWork, start: StartingPoint) -> StartingFiles:
    repository: Document = {"path": work.repository.checkout.top, "commit": start.commit}
    if removed := [path for path, text in start.changed.items() if text is None]:
        repository["removed"] = removed
    repository["lend_dependencies"] = work.repository.lends_dependencies
    files = {path: sheet.scrubber.verbatim(text) for path, text in start.changed.items() if text is not None}
    committed = work.files(start.commit)
    executables = frozenset(path for path in files if path in committed and committed[path].is_executable)
    return StartingFiles(files, executables=executables, repository=repository)
