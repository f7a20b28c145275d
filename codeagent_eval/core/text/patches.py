"""Parses patches: unified diffs, and the envelope format that runs from `*** Begin Patch` to `*** End Patch`.

Models write these patches, so the parser ignores the line counts of hunks, and never rejects a patch.
"""

import io
import re
from typing import NamedTuple

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

ENVELOPE_LINE_START = "*** "
ENVELOPE_FILE_HEADING = r"\*\*\* (?:Add|Update|Delete) File: "
"""This regular expression matches what comes before the path in the heading of an envelope's file."""
_BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_MOVE_HEADING = r"\*\*\* Move to: "
_NO_FILE = "/dev/null"
_ENVELOPE_FILE = lazy_pattern(rf"^({ENVELOPE_FILE_HEADING})(.+?)\r?$", re.MULTILINE)
_UNIFIED_FILE = lazy_pattern(r"^--- (?:a/)?([^\t\n]++).*\n\+\+\+ (?:b/)?([^\t\n]+).*$", re.MULTILINE)
_NAMED_PATH = lazy_pattern(rf"^(?:{ENVELOPE_FILE_HEADING}|{_MOVE_HEADING})(.+?)\r?$", re.MULTILINE)
_MOVE = lazy_pattern(rf"^\*\*\* Update File: (.+?)\r?\n{_MOVE_HEADING}(.+?)\r?$", re.MULTILINE)
_ONE_NEW_FILE = lazy_pattern(r"\s*\*\*\* Begin Patch\n\*\*\* Add File: .*\n((?:\+.*\n|(?!))*+)\*\*\* End Patch\s*")
_ANY_HEADING = lazy_pattern(rf"{ENVELOPE_FILE_HEADING}|{_MOVE_HEADING}|diff --git |--- \S|\+\+\+ \S")
_SECTION_START = lazy_pattern(rf"^(?={ENVELOPE_FILE_HEADING}|diff --git )", re.MULTILINE)
_NUMBERED_HEADING = lazy_pattern(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,\d+)? @@.*\n", re.MULTILINE)


class PlacedHunk(NamedTuple):
    """Holds whole lines of a file before and after a change, each with its line break."""

    start: int
    """This counts the lines above them in the file as it was before any hunk of the same patch."""
    old: str
    new: str


class Hunk(NamedTuple):
    """Holds a stretch of a file before and after a change, with the unchanged lines around it."""

    old: str
    new: str


class FilePatch(NamedTuple):
    """Holds the part of a patch that is about one file."""

    path: str
    action: str
    """It is `add`, `update` or `delete`."""
    body: str
    """This is the text after the file's heading, starting with the heading's line break."""

    @property
    def added_text(self) -> str:
        return "\n".join(line[1:] for line in self.body.split("\n") if line.startswith("+"))


def is_envelope(text: str) -> bool:
    return _BEGIN in text


def file_patches(patch: str) -> list[FilePatch]:
    """Splits a patch of either format into its files."""
    patch = patch.replace("\r\n", "\n")
    if is_envelope(patch):
        return [file._replace(path=file.path.strip()) for file in envelope_files(patch)]
    files = []
    for old_path, new_path, body in _split_at_headings(_UNIFIED_FILE, patch):
        if new_path == _NO_FILE:
            files.append(FilePatch(old_path, "delete", body))
        else:
            files.append(FilePatch(new_path, "add" if old_path == _NO_FILE else "update", body))
    return files


def envelope_files(patch: str) -> list[FilePatch]:
    """Splits an envelope into its files, with each path exactly as it is written."""
    sections = _split_at_headings(_ENVELOPE_FILE, patch)
    return [FilePatch(path, heading.split()[1].lower(), body) for heading, path, body in sections]


def hunks(body: str) -> list[Hunk]:
    """Returns the hunks of one file's patch that change something. The first line is taken to be a heading."""
    found = []
    for hunk in body.split("\n@@"):
        lines = hunk.split("\n")[1:]
        old = "\n".join([line[1:] for line in lines if line.startswith((" ", "-"))])
        new = "\n".join([line[1:] for line in lines if line.startswith((" ", "+"))])
        if old != new:
            found.append(Hunk(old, new))
    return found


def placed_hunks(diff: str) -> list[PlacedHunk]:
    """Returns the hunks of one file's unified diff, which a program wrote, so that its line numbers are right."""
    return [
        # The heading of an empty range names the line above it.
        placed_hunk(int(start) if count == "0" else max(0, int(start) - 1), body.split("\n"))
        for start, count, body in _split_at_headings(_NUMBERED_HEADING, diff)
    ]


def placed_hunk(start: int, lines: list[str]) -> PlacedHunk:
    """Returns the hunk made of these lines, each of which begins with its sign and has no line break."""
    old = []
    new = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        content = line[1:] if following.startswith("\\") else f"{line[1:]}\n"
        if line.startswith((" ", "-")):
            old.append(content)
        if line.startswith((" ", "+")):
            new.append(content)
    return PlacedHunk(start, "".join(old), "".join(new))


def split_lines(text: str) -> list[str]:
    """Splits a text after each line feed, as git does. `str.splitlines` also splits at form feeds and the like."""
    return io.StringIO(text, newline="\n").readlines()


def named_paths(patch: str) -> list[str]:
    """Returns every path that an envelope adds, updates, deletes or moves a file to."""
    return _NAMED_PATH.findall(patch)


def moves(patch: str) -> list[tuple[str, str]]:
    """Returns the old and the new path of each file that an envelope moves."""
    return _MOVE.findall(patch)


def adds_file(text: str, path: str) -> bool:
    """Tells whether the text holds the heading with which an envelope adds the file."""
    return f"*** Add File: {path}" in text


def new_file_content(patch: str) -> str | None:
    """Returns the content of the new file, if the envelope does nothing but add one file."""
    found = _ONE_NEW_FILE.fullmatch(patch)
    return found[1][1:].replace("\n+", "\n") if found else None


def envelope_in(script: str) -> str | None:
    """Returns the complete envelope that a shell script holds, such as in a here-document."""
    start = script.find(_BEGIN)
    end = script.rfind(_END)
    return script[start : end + len(_END)] if 0 <= start < end else None


def with_heading(path: str, diff: str) -> str:
    """Returns a file's bare hunks under an envelope's heading for that file."""
    return f"*** Update File: {path}\n{diff}"


def display_sections(patch: str) -> list[tuple[str | None, str]]:
    """Cuts a patch before each file's heading, losing no text. Each piece comes with its file's name, if it has one."""
    sections = []
    for section in _SECTION_START.split(patch):
        last_word = section.partition("\n")[0].rstrip().rpartition(" ")[2]
        sections.append((last_word if _SECTION_START.match(section) else None, section))
    return sections


def is_envelope_marker(line: str) -> bool:
    return line in (_BEGIN, _END)


def line_sign(line: str) -> str:
    """Returns `+`, `-` or a space for a line of a file, and `@` for a heading or anything else."""
    if not line:
        return " "
    return line[0] if line[0] in "+- " and not _ANY_HEADING.match(line) else "@"


def _split_at_headings(heading: re.Pattern[str], patch: str) -> list[tuple[str, str, str]]:
    """Returns the two groups of each heading, and the text that follows it."""
    parts = heading.split(patch)
    return list(zip(parts[1::3], parts[2::3], parts[3::3], strict=True))
