"""Adds to mined lessons what the user has done about them, and what the repositories' instructions files say."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.applied_lessons import AppliedLesson
from codeagent_eval.core.model.lessons import Lesson, LessonKind, LessonState, MinedLesson
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.projects import belongs_to, name_of_project
from codeagent_eval.instructions.already_said import already_says
from codeagent_eval.instructions.editing import position_of
from codeagent_eval.instructions.repository_files import RepositoryFiles
from codeagent_eval.instructions.rule_line import safe_line
from codeagent_eval.lessons.effect import effect_of
from codeagent_eval.lessons.mining import most_costly_first
from codeagent_eval.library.lessons.reading import mined_lessons
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.registry import instruction_files_of
from codeagent_eval.store import collections, database, lesson_states


def applied_lessons(library_ref: LibraryRef) -> dict[str, AppliedLesson]:
    with database.reading(library_ref.path) as store:
        return lesson_states.applied(store)


def listed_lessons(
    library_ref: LibraryRef,
    summaries: Sequence[Summary],
    project: str | None,
    every: Sequence[Summary],
    check_cancelled: Callable[[], None],
) -> list[Lesson]:
    """Returns the lessons in `summaries`, and the applied ones of `project` or of all, the most costly first.

    `every` holds all the sessions of the repositories in which a lesson has been applied.
    """
    with database.reading(library_ref.path) as store:
        applied = lesson_states.applied(store)
        dismissed = lesson_states.dismissed(store)
    mined = {found.lesson.id: found for found in mined_lessons(library_ref, summaries, check_cancelled)}
    repositories = _Repositories(library_ref.read_repositories)
    agents = {summary.id: summary.agent for summary in summaries} if mined else {}
    listed = [
        _offered(found.lesson, agents, repositories) for lesson_id, found in mined.items() if lesson_id not in applied
    ]
    if applied:
        paths = {record.repository for record in applied.values()}
        ever_mined = {found.lesson.id: found for found in mined_lessons(library_ref, every, check_cancelled)}
        agents |= {summary.id: summary.agent for summary in every}
        shown_paths = _shown_repositories(library_ref, paths, every, project)
        listed += [
            _applied(record, mined.get(lesson_id), ever_mined.get(lesson_id), agents, repositories)
            for lesson_id, record in applied.items()
            if record.repository in shown_paths
        ]
    lessons = [found.lesson for found in most_costly_first(MinedLesson(lesson, {}, {}) for lesson in listed if lesson)]
    for lesson in lessons:
        if lesson.id in dismissed:
            lesson.state = LessonState.DISMISSED
    return lessons


class _Repositories:
    """Opens each repository once. One that is not there, or may not be read, is `None`."""

    def __init__(self, may_read: bool) -> None:
        self._may_read = may_read
        self._opened: dict[str, RepositoryFiles | None] = {}

    def get(self, path: str) -> RepositoryFiles | None:
        if self._may_read and path not in self._opened:
            self._opened[path] = None
            with suppress(InputError):
                self._opened[path] = RepositoryFiles(path)
        return self._opened.get(path)


def _shown_repositories(
    library_ref: LibraryRef, paths: set[str], rows: Sequence[Summary], project: str | None
) -> set[str]:
    places = {(row.project, row.project_path or "") for row in rows}
    if library_ref.collection == collections.EVERYDAY:  # With its sessions gone, a lesson can still be undone here.
        places |= {(None, path) for path in paths}
    return {path for folder, path in places if project is None or belongs_to(folder, path, project)}


def _offered(lesson: Lesson, agent_of: Mapping[str, str], repositories: _Repositories) -> Lesson | None:
    """Returns the lesson as it is offered, or `None` if its rule is unfit or all of its agents are already told."""
    try:
        rule = safe_line(lesson.rule)
    except InputError:
        return None
    agents = _agents(lesson, agent_of)
    files = sorted({instruction_files_of(agent).new_name for agent in agents})
    if repository := repositories.get(lesson.repository):
        untold = untold_agents(repository, lesson.kind, rule, agents)
        if not untold:
            return None
        with suppress(InputError):  # The cause is given when the user asks for the diff.
            files = [target.file.name for target in repository.targets(map(instruction_files_of, untold))]
    return structs.replace(lesson, rule=rule, agents=agents, files=files)


def untold_agents(repository: RepositoryFiles, kind: LessonKind, rule: str, agents: list[str]) -> list[str]:
    """Returns those of the agents whose instructions do not say what the rule says."""

    def is_told(agent: str) -> bool:
        files = repository.loaded_by(instruction_files_of(agent))
        return already_says("\n".join(file.text for file in files), rule, is_command=kind is LessonKind.COMMAND)

    return [agent for agent in agents if not is_told(agent)]


def _applied(
    record: AppliedLesson,
    in_selection: MinedLesson | None,
    ever: MinedLesson | None,
    agent_of: Mapping[str, str],
    repositories: _Repositories,
) -> Lesson:
    found = in_selection or ever
    lesson = found.lesson if found else _without_sessions(record)
    files = [added.file for added in record.added]
    repository = repositories.get(record.repository)
    return structs.replace(
        lesson,
        rule=record.rule,
        state=LessonState.APPLIED,
        effect=effect_of(ever or in_selection, record.applied_at),
        agents=_agents(lesson, agent_of),
        files=files,
        missing_from=[name for name in files if repository and _lacks(repository, name, record.rule)],
    )


def _without_sessions(record: AppliedLesson) -> Lesson:
    return Lesson(
        id=record.lesson_id,
        project=name_of_project(record.repository),
        repository=record.repository,
        kind=record.kind,
        problem=tr("The listed sessions no longer give this lesson."),
        rule=record.rule,
        sessions=[],
        examples=[],
    )


def _agents(lesson: Lesson, agent_of: Mapping[str, str]) -> list[str]:
    return sorted({agent_of[session_id] for session_id in lesson.sessions})


def _lacks(repository: RepositoryFiles, name: str, rule: str) -> bool:
    try:
        return position_of(repository.read(name), rule) is None
    except InputError:
        return False
