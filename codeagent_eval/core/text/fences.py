"""Finds the fenced code blocks in Markdown.

A fence may be indented by any amount, as it is in a list. A Markdown library would be about ten times slower, and
this runs on every message of every session.
"""

import re
from typing import NamedTuple

_OPENING = re.compile(r"(?P<indent>\s*)(?P<fence>`{3,}|~{3,})\s*(?P<tag>[\w+#.-]*)[^`]*")
_LONGEST_OPENING = 200


class FencedBlock(NamedTuple):
    written_tag: str
    """This is the name of a language or a file that follows the opening fence."""
    code: str
    closed: bool
    first_line: int
    """This is the index of the opening fence's line."""
    end_line: int
    """This is the index of the line after the block."""

    @property
    def tag(self) -> str:
        return self.written_tag.lower()


def fenced_blocks(text: str) -> list[FencedBlock]:
    """Returns the blocks in order, each without its fence's indent. A block that is not closed runs to the end."""
    if "```" not in text and "~~~" not in text:
        return []
    blocks = []
    lines = enumerate(text.replace("\r\n", "\n").split("\n"))
    for first_line, line in lines:
        if "```" not in line and "~~~" not in line:
            continue
        opening = _OPENING.fullmatch(line[:_LONGEST_OPENING])
        if opening is None:
            continue
        indent, fence, tag = opening.groups()
        body = []
        closed = False
        for _, inner in lines:
            stripped = inner.strip()
            closed = stripped.startswith(fence) and not stripped.strip(fence[0])
            if closed:
                break
            body.append(inner.removeprefix(indent))
        end_line = first_line + len(body) + (2 if closed else 1)
        blocks.append(FencedBlock(tag, "\n".join(body), closed, first_line, end_line))
    return blocks
