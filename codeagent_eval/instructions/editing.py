"""Works out the edits that add a rule to an instructions file, and that take it out again. Nothing is written here."""

import difflib
import re

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.applied_lessons import AddedLine
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.instructions.markdown import prose_lines
from codeagent_eval.instructions.repository_files import Target
from codeagent_eval.instructions.rule_line import safe_line
from codeagent_eval.instructions.text_file import TextFile, line_ending

HEADING = "## Lessons from past sessions"
_ANY_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)")
_BULLET = re.compile(r"\s*[-*+]\s+")


class FileEdit(Struct, frozen=True):
    """Holds a file as it was read, and what it is to become."""

    file: TextFile
    lines: list[str] | None
    """It is `None` if the file is to be deleted."""

    @property
    def data(self) -> bytes | None:
        return None if self.lines is None else self.file.encode(self.lines)

    def diff(self) -> str:
        """Returns the edit as a unified diff."""
        old_name = "/dev/null" if self.file.data is None else f"a/{self.file.name}"
        new_name = "/dev/null" if self.lines is None else f"b/{self.file.name}"
        rows = difflib.unified_diff(self.file.lines, self.lines or [], old_name, new_name)
        ended = (row if row.endswith(("\n", "\r")) else row + "\n\\ No newline at end of file" for row in rows)
        return printable("\n".join(row.rstrip("\r\n") for row in ended))


def add_rule(target: Target, rule: str) -> tuple[FileEdit, AddedLine]:
    """Returns the edit that lists the rule under our heading, and the record that undoes it.

    Raises `InputError` if the rule or the file is unfit.
    """
    file = target.file
    item = f"- {safe_line(rule)}"
    if file.has_unknown_encoding and not item.isascii():
        raise InputError(tr("{path} is not in UTF-8, so only an ASCII line can be added to it.", path=file.name))
    prose = prose_lines(file.text)
    opening = target.opening_lines if file.data is None else None
    heading: tuple[str, ...] = ()
    if section := _our_section(prose):
        position = 1 + max(number for number in section if number < len(file.lines) and file.lines[number].strip())
    else:
        position = len(file.lines)
        heading = ("", HEADING, "") if file.lines and file.lines[-1].strip() else (HEADING, "")
    new_lines = [*(opening or ()), *heading, item]
    lines = _ended_lines(file)
    newline = line_ending(lines[position - 1]) if position else file.newline
    lines[position:position] = [line + newline for line in new_lines]
    if not prose_lines("".join(line.rstrip("\r\n") + "\n" for line in lines))[position + len(new_lines) - 1]:
        raise InputError(tr("{path} has a code block or a comment that is never closed. Close it.", path=file.name))
    added = AddedLine(file=file.name, heading_lines=heading, opening_lines=opening)
    return FileEdit(file, _ending_as(file, lines)), added


def remove_rule(file: TextFile, rule: str, added: AddedLine) -> FileEdit | None:
    """Returns the edit that takes the rule out, or `None` if the file no longer has it.

    The heading and the file go too, if we created them and nothing else is in them.
    """
    position = position_of(file, rule)
    if position is None:
        return None
    lines = _ended_lines(file)
    section = _our_section(prose_lines(file.text))
    has_others = any(lines[n].strip() for n in section[1:] if n != position and n < len(lines))
    if added.heading_lines and position in section and not has_others:
        start = section.start
        if added.heading_lines[0] == "" and start > 0 and not lines[start - 1].strip():
            start -= 1
        del lines[start : position + 1]
    else:
        del lines[position]
    if added.opening_lines is not None and "".join(lines).split() == " ".join(added.opening_lines).split():
        return FileEdit(file, None)
    return FileEdit(file, _ending_as(file, lines))


def position_of(file: TextFile, rule: str) -> int | None:
    """Returns the index of the line that is the rule, whatever its bullet. One under our heading comes first."""
    found = [number for number, line in enumerate(file.lines) if _without_bullet(line) == rule]
    section = _our_section(prose_lines(file.text)) if len(found) > 1 else range(0)
    return max(found, key=lambda number: (number in section, number), default=None)


def _without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()


def _our_section(prose: list[str]) -> range:
    """Returns the indexes of our heading and the lines under it. The range is empty if there is no such heading."""
    start = next((number for number, line in enumerate(prose) if line.strip() == HEADING), None)
    if start is None:
        return range(0)
    ends = (number for number in range(start + 1, len(prose)) if _ANY_HEADING.match(prose[number]))
    return range(start, next(ends, len(prose)))


def _lacks_final_newline(file: TextFile) -> bool:
    return bool(file.lines) and not file.lines[-1].endswith(("\n", "\r"))


def _ended_lines(file: TextFile) -> list[str]:
    lines = list(file.lines)
    if _lacks_final_newline(file):
        lines[-1] += file.newline
    return lines


def _ending_as(file: TextFile, lines: list[str]) -> list[str]:
    """Returns the lines with a final newline only if the file had one."""
    if lines and _lacks_final_newline(file):
        return [*lines[:-1], lines[-1].rstrip("\r\n")]
    return lines
