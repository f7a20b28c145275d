"""Finds the parts of an instructions file that an agent takes as instructions."""

import re

from codeagent_eval.core.text.fences import fenced_blocks

_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--)[^\n])*?-->", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:[^\s\\#]|\\ )+)")
CODE_SPAN = re.compile(r"(?<!`)`++([^`\n]++)`+")


def without_comments(text: str) -> str:
    """Removes HTML comments, and keeps the number of lines."""
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)


def prose_lines(text: str) -> list[str]:
    """Returns the text's lines, with those in a code block or a comment left empty."""
    lines = text.split("\n")
    for block in fenced_blocks(text):
        end = min(block.end_line, len(lines))
        lines[block.first_line : end] = [""] * (end - block.first_line)
    return without_comments("\n".join(lines)).split("\n")


def imported_paths(text: str) -> list[str]:
    """Returns the path of each `@path` import."""
    prose = CODE_SPAN.sub("`", "\n".join(prose_lines(text)))
    return [path.replace("\\ ", " ") for path in _IMPORT.findall(prose)]
