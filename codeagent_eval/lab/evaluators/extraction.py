"""Finds the code in an answer."""

import re
import textwrap
from collections.abc import Iterator

from codeagent_eval.core.text.thinking import without_thinking
from codeagent_eval.lab.evaluators.blocks import AnswerBlock, best, solves
from codeagent_eval.lab.evaluators.definitions import Extraction
from codeagent_eval.lab.evaluators.patterns import compiled
from codeagent_eval.lab.evaluators.scores import Extracted
from codeagent_eval.lab.sandbox.interface import Language

_TAGS = {
    Language.PYTHON: {"python", "python3", "py", "py3"},
    Language.JAVASCRIPT: {"javascript", "js", "node", "nodejs", "mjs", "cjs"},
}
_FENCE = re.compile(r"(?P<before>[^`~]*)(?P<fence>`{3,}|~{3,})[ \t]*(?P<tag>[\w+#-]*)[^`]*")
_DECLARATION = re.compile(
    r"(?:async |export )*(?:def|function\*?|class|const|let|var) [\w${\[]+ ?(?:[(:={,;\]}]|extends|$)"
    r"|import [\w.{*\"']|from [\w.]+ import |@\w"
)
_SENTENCE = re.compile(r"(?:\*\*|#+ )?[A-Z][a-z']*(?:[ ,][^=\n]*)?[.:!](?:\*\*)?|[A-Z][a-z']*,?(?: [\w`',]+){3}.*")
_OTHER_FENCE = re.compile(
    r"(?im)^(?:<code>|\[(?:python|javascript|code)\])|(?:</code>|\[/(?:python|javascript|code)\])$"
)
_PATTERN_SECONDS = 2


def extract(reply: str, language: Language, entry_point: str, extraction: Extraction) -> Extracted:
    """Returns the code in a reply. If the strategy finds none, the whole reply is taken as code."""
    text = without_thinking(reply.removeprefix("\ufeff").replace("\r\n", "\n"))
    if extraction.strategy == "regex":
        found = _by_pattern(text, extraction.pattern), "regex", 90
    elif extraction.strategy == "markers":
        found = text.partition(extraction.start)[2].partition(extraction.end)[0], "markers", 90
    else:
        found = _by_heuristics(text, language, entry_point)
    code, method, confidence = found if found[0].strip() else (text, "whole", 20)
    return Extracted(code=code.rstrip() + "\n", language=language, method=method, confidence=confidence)


def _by_pattern(text: str, pattern: str) -> str:
    try:
        found = compiled(pattern, "s").search(text, timeout=_PATTERN_SECONDS, concurrent=True)
    except TimeoutError:
        return ""
    return next((group for group in (*found.groups(), found[0]) if group), "") if found else ""


def _by_heuristics(text: str, language: Language, entry_point: str) -> tuple[str, str, int]:
    """Returns the code that the `auto` strategy finds, the name of its method, and a confidence."""
    text = re.sub(r"\A (?=\S)", "", text)  # Some servers start each reply with a space.
    if "```" not in text:
        text = _OTHER_FENCE.sub("\n```\n", text)
    before, blocks = _split(text)
    if before.lstrip("\n").startswith((" ", "\t")) and not _SENTENCE.fullmatch(before.strip().partition("\n")[0]):
        # This is a continuation, which may close the fence that the prompt opened.
        return _until_prose(before.split("\n")), "plain", 70
    tagged = [block for block in blocks if block.tag in _TAGS[language]]
    if solves(before, entry_point) and not any(solves(textwrap.dedent(block.code), entry_point) for block in blocks):
        text = before
    elif blocks:
        code, confidence = best(
            [*tagged, *(block for block in blocks if not block.tag)] or blocks, len(tagged), entry_point
        )
        return code, "fenced", confidence
    lines = text.strip("\n").split("\n")
    if _SENTENCE.fullmatch(lines[0].rstrip()) and not lines[0].startswith("#"):
        start = next((n for n, line in enumerate(lines) if _DECLARATION.match(line)), None)
        if start is None:
            return max(re.findall(r"`([^`\n]+)`", text), key=len, default=""), "inline", 50
        return _until_prose(lines[start:]), "guess", 30
    code = _until_prose(lines)
    return (text, "plain", 70) if code == "\n".join(lines) else (code, "guess", 30)


def _split(text: str) -> tuple[str, list[AnswerBlock]]:
    """Returns the text before the first fence, and the fenced blocks. The last block may have been cut off."""
    before: list[str] = []
    blocks: list[AnswerBlock] = []
    lines = iter(text.split("\n"))
    is_before = True
    in_string = False
    introduction = ""
    for line in lines:
        opening = None if in_string else _opening_fence(line)
        if opening:
            is_before = False
            code = _read_block(opening, lines)
            if code.strip():
                blocks.append(AnswerBlock(opening["tag"].lower(), code, opening["before"].strip() or introduction))
            introduction = ""
            continue
        introduction = line.strip() or introduction
        if is_before:
            before.append(line)
            if line.count('"""') % 2 == 1 and (before[0].startswith(" ") or _DECLARATION.match(before[0])):
                in_string = not in_string
    return "\n".join(before), blocks


def _opening_fence(line: str) -> re.Match[str] | None:
    """Matches a line that opens a block. After prose, a fence counts only if the line ends with its language."""
    fence = _FENCE.fullmatch(line)
    if fence and fence["before"].strip() and not (fence["tag"] and line.rstrip().endswith(fence["tag"])):
        return None
    return fence


def _read_block(opening: re.Match[str], lines: Iterator[str]) -> str:
    """Consumes the lines up to the closing fence, and returns them without the fence's indentation."""
    indent = 0 if opening["before"].strip() else len(opening["before"])
    inside = []
    for line in lines:
        if line.rstrip().endswith(opening["fence"]) and len(line) - len(line.lstrip()) <= indent + 3:
            inside.append(line.rstrip().rstrip(opening["fence"][0]))
            break
        inside.append(line)
    return "\n".join(line.removeprefix(" " * indent) for line in inside)


def _until_prose(lines: list[str]) -> str:
    in_text = False
    for n, line in enumerate(lines):
        if n and not in_text and not lines[n - 1].strip() and not line.startswith("#") and _SENTENCE.fullmatch(line):
            return "\n".join(lines[:n])
        in_text ^= sum(map(line.count, ('"""', "'''", "`", "/*", "*/"))) % 2 == 1
    return "\n".join(lines)
