"""Describes agents' instructions files, and the lines that the user has had added to them."""

from msgspec import Struct

from codeagent_eval.core.model.lessons import LessonKind

SHARED_FILE = "AGENTS.md"


class InstructionFiles(Struct, frozen=True, kw_only=True):
    """Says which files in a repository's main folder an agent loads when a session starts."""

    names: tuple[str, ...] = (SHARED_FILE,)
    """These are in the agent's order of preference."""
    new_name: str = SHARED_FILE
    """This file is created if there is none."""
    loads_all: bool = False
    """If it is false, the agent loads only the first of `names` that it finds."""
    follows_imports: bool = False
    """If it is true, `@path` in a file loads that file too."""
    fallback: str | None = None
    """Some versions load this file, but only while none of `names` exists."""
    also_loads: tuple[str, ...] = ()
    """The files that match these patterns are loaded too, but no line is added to them."""
    names_setting: tuple[str, ...] = ()
    """This is a JSON file in the repository or the home folder, and then the keys of a value that replaces `names`."""
    max_bytes: int | None = None
    """By default, the agent reads no further than this."""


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
