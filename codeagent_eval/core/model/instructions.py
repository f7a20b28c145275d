"""Describes agents' instructions files."""

from msgspec import Struct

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
