"""Adds a lesson's rule to the agents' instructions files once the user approves, undoes that, and dismisses lessons."""

from collections.abc import Iterable

from msgspec import Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.applied_lessons import AddedLine, AppliedLesson
from codeagent_eval.core.model.lessons import Lesson
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.instructions import editing, writing
from codeagent_eval.instructions.editing import FileEdit
from codeagent_eval.instructions.repository_files import RepositoryFiles, Target
from codeagent_eval.instructions.rule_line import safe_line
from codeagent_eval.library import catalogue
from codeagent_eval.library.lessons import states
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.registry import instruction_files_of
from codeagent_eval.store import database, lesson_states


class Proposal(Struct, frozen=True, kw_only=True):
    """Holds what would be written, for the user to approve. `propose` makes one, and `apply` writes it."""

    lesson: Lesson
    rule: str
    """This is the rule as it would be written."""
    targets: list[Target]
    edits: list[FileEdit]
    added: list[AddedLine]

    @property
    def diff(self) -> str:
        return "\n".join(edit.diff() for edit in self.edits)

    @property
    def notes(self) -> list[str]:
        """Returns what the user should know before approving."""
        return [
            tr(
                "{path} is over {n:,} bytes. Unless you raised its limit, the agent reads no further.",
                path=name,
                n=most,
            )
            for target, edit in zip(self.targets, self.edits, strict=True)
            for name, most in [(target.file.name, target.max_bytes)]
            if most and len(edit.data or b"") > most
        ]

    def with_rule(self, rule: str) -> "Proposal":
        """Returns the proposal with other words, and reads no file. Raises `InputError` if the words are unfit."""
        return _proposal(self.lesson, self.targets, rule)


class Removal(Struct, frozen=True):
    """Says what undoing a lesson did."""

    diff: str
    changed_files: list[str]
    """It is empty if the line was already gone, or had been edited."""


def find_lesson(lessons: Iterable[Lesson], reference: str) -> Lesson | None:
    """Returns the lesson for which `reference` is the id or a unique prefix."""
    by_id = {lesson.id: lesson for lesson in lessons}
    return by_id.get(catalogue.match(reference, list(by_id)) or "")


def find_applied(sessions: Sessions, reference: str) -> str:
    """Returns the id of the applied lesson for which `reference` is the id or a unique prefix."""
    if found := catalogue.match(reference, list(states.applied_lessons(sessions.library_ref))):
        return found
    raise _not_applied(reference)


def propose(sessions: Sessions, lesson: Lesson, rule: str | None = None) -> Proposal:
    """Reads the files and works out the diff. Raises `InputError`, with the cause, if the rule cannot be added."""
    if sessions.scope.demo or sessions.scope.lab:
        raise InputError(tr("These sessions belong to no repository of yours. Copy the line instead."))
    if not sessions.library_ref.read_repositories:
        raise InputError(tr("Looking in repositories is turned off. Turn it on in Settings, or copy the line."))
    if lesson.effect:
        raise _applied_already()
    repository = RepositoryFiles(lesson.repository)
    agents = states.untold_agents(repository, lesson.kind, lesson.rule, lesson.agents)
    if not agents:
        raise InputError(tr("The instructions already say this."))
    targets = repository.targets(map(instruction_files_of, agents))
    for target in targets:
        writing.check_writable(target.file)
    return _proposal(lesson, targets, lesson.rule if rule is None else rule)


def apply(sessions: Sessions, proposal: Proposal) -> AppliedLesson:
    """Writes an approved proposal. Raises `AppError`, and changes nothing, if a file is no longer as it was shown."""
    lesson = proposal.lesson
    is_written = False
    try:
        # The library's write lock keeps two of our processes from changing a file at once.
        with database.writing(sessions.library_ref.path) as store:
            earlier = lesson_states.applied(store)
            if lesson.id in earlier:
                raise _applied_already()
            neighbours = [record for record in earlier.values() if record.repository == lesson.repository]
            record = AppliedLesson(
                lesson_id=lesson.id,
                repository=lesson.repository,
                kind=lesson.kind,
                rule=proposal.rule,
                applied_at=now_ms(),
                added=tuple(_with_shared_parts(added, neighbours) for added in proposal.added),
            )
            lesson_states.add_applied(store, record)
            lesson_states.set_dismissed(store, lesson.id, False)
            writing.write_edits(proposal.edits)
            is_written = True
    except BaseException:
        if is_written:  # The record could not be saved, and without it the line could not be undone.
            writing.restore(proposal.edits)
        raise
    return record


def undo(sessions: Sessions, lesson_id: str) -> Removal:
    """Takes the lesson's line out of the files as they are now, and opens the lesson again."""
    with database.writing(sessions.library_ref.path) as store:
        record = lesson_states.applied(store).get(lesson_id)
        if record is None:
            raise _not_applied(lesson_id)
        repository = RepositoryFiles(record.repository)
        removals = (editing.remove_rule(repository.read(added.file), record.rule, added) for added in record.added)
        edits = list({edit.file.path: edit for edit in removals if edit}.values())
        lesson_states.remove_applied(store, lesson_id)
        lesson_states.set_dismissed(store, lesson_id, False)
        writing.write_edits(edits)
    return Removal("\n".join(edit.diff() for edit in edits), [edit.file.name for edit in edits])


def dismiss(sessions: Sessions, lesson_id: str, is_dismissed: bool) -> None:
    """Dismisses a lesson, or restores it if `is_dismissed` is false. An applied lesson's line stays where it is."""
    with database.writing(sessions.library_ref.path) as store:
        lesson_states.set_dismissed(store, lesson_id, is_dismissed)


def _proposal(lesson: Lesson, targets: list[Target], rule: str) -> Proposal:
    line = safe_line(rule)
    pairs = [editing.add_rule(target, line) for target in targets]
    edits = [edit for edit, _ in pairs]
    return Proposal(lesson=lesson, rule=line, targets=targets, edits=edits, added=[added for _, added in pairs])


def _with_shared_parts(added: AddedLine, neighbours: list[AppliedLesson]) -> AddedLine:
    """Notes a heading or file that we created for an earlier lesson, so that whichever is undone last removes it."""
    for earlier in (each for record in neighbours for each in record.added if each.file == added.file):
        if not added.heading_lines:
            added = structs.replace(added, heading_lines=earlier.heading_lines, opening_lines=earlier.opening_lines)
    return added


def _applied_already() -> InputError:
    return InputError(tr("This lesson has been applied. Undo that first."))


def _not_applied(reference: str) -> InputError:
    return InputError(tr("No lesson “{id}” has been applied.", id=reference))
