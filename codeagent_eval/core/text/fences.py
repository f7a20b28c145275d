"""Finds the fenced code blocks in Markdown."""

import re
from typing import NamedTuple

_OPENING = re.compile(r"(?P<indent>\s*)(?P<fence>`{3,}|~{3,})\s*(?P<tag>[\w+#.-]*)[^`]*")


class FencedBlock(NamedTuple):
    tag: str
    code: str
    closed: bool


def fenced_blocks(text: str) -> list[FencedBlock]:
    if "```" not in text and "~~~" not in text:
        return []
    blocks = []
    lines = iter(text.replace("\r\n", "\n").split("\n"))
    for line in lines:
        if ("```" not in line and "~~~" not in line) or not (opening := _OPENING.fullmatch(line[:200])):
            continue
        fence, body, closed = opening["fence"], [], False
        for inner in lines:
            if closed := inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            body.append(inner.removeprefix(opening["indent"]))
        blocks.append(FencedBlock(opening["tag"].lower(), "\n".join(body), closed))
    return blocks
