"""Defines the record of a lesson whose rule was added to a repository."""

from msgspec import Struct

from codeagent_eval.core.model.lessons import LessonKind


class AddedLine(Struct, frozen=True, kw_only=True):
    """Records what was added to one file, so that it can be taken out again."""

    file: str
    """This is the file's path within the repository."""
    heading_lines: tuple[str, ...] = ()
    """These are the heading that we added, and the blank lines around it."""
    opening_lines: tuple[str, ...] | None = None
    """If we created the file, these are the lines before the heading."""


class AppliedLesson(Struct, frozen=True, kw_only=True):
    """Records that the user had a lesson's rule added to a repository."""

    lesson_id: str
    repository: str
    kind: LessonKind
    rule: str
    """This is the rule as it was written, with the user's edits."""
    applied_at: int
    added: tuple[AddedLine, ...]
