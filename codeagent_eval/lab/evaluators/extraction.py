"""Finds the code in an answer."""

import re
import textwrap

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
    """Where the strategy finds nothing, the code is the whole answer."""
    text = without_thinking(reply.removeprefix("\ufeff").replace("\r\n", "\n"))
    if extraction.strategy == "regex":
        found = _by_pattern(text, extraction.pattern), "regex", 90
    elif extraction.strategy == "markers":
        found = text.partition(extraction.start)[2].partition(extraction.end)[0], "markers", 90
    else:
        found = _by_itself(text, language, entry_point)
    code, method, confidence = found if found[0].strip() else (text, "whole", 20)
    return Extracted(code=code.rstrip() + "\n", language=language, method=method, confidence=confidence)


def _by_pattern(text: str, pattern: str) -> str:
    try:
        found = compiled(pattern, "s").search(text, timeout=_PATTERN_SECONDS, concurrent=True)
    except TimeoutError:
        return ""
    return next((each for each in (*found.groups(), found[0]) if each), "") if found else ""


def _by_itself(text: str, language: Language, entry_point: str) -> tuple[str, str, int]:
    text = re.sub(r"\A (?=\S)", "", text)  # some servers start each reply with a space
    if "```" not in text:
        text = _OTHER_FENCE.sub("\n```\n", text)
    before, blocks = _split(text)
    if before.lstrip("\n").startswith((" ", "\t")) and not _SENTENCE.fullmatch(before.strip().partition("\n")[0]):
        # A continuation, which may close the fence that the prompt opened.
        return _until_prose(before.split("\n")), "plain", 70
    fitting = [each for each in blocks if each.tag in _TAGS[language]]
    if solves(before, entry_point) and not any(solves(textwrap.dedent(each.code), entry_point) for each in blocks):
        text = before
    elif blocks:
        code, confidence = best([*fitting, *(it for it in blocks if not it.tag)] or blocks, len(fitting), entry_point)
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
    """What precedes the first fence, and the fenced blocks. The last may have been cut off."""
    before, blocks, lines = list[str](), list[AnswerBlock](), iter(text.split("\n"))
    is_before, in_string, lead = True, False, ""
    for line in lines:
        opening = None if in_string else _FENCE.fullmatch(line)
        if not opening or (
            opening["before"].strip() and not (opening["tag"] and line.rstrip().endswith(opening["tag"]))
        ):
            lead = line.strip() or lead
            if is_before:
                before.append(line)
                in_string ^= line.count('"""') % 2 == 1 and bool(
                    before[0].startswith(" ") or _DECLARATION.match(before[0])
                )
            continue
        is_before = False
        indent = 0 if opening["before"].strip() else len(opening["before"])
        inside = []
        for each in lines:
            if each.rstrip().endswith(opening["fence"]) and len(each) - len(each.lstrip()) <= indent + 3:
                inside.append(each.rstrip().rstrip(opening["fence"][0]))
                break
            inside.append(each)
        code = "\n".join(each.removeprefix(" " * indent) for each in inside)
        if code.strip():
            blocks.append(AnswerBlock(opening["tag"].lower(), code, opening["before"].strip() or lead))
        lead = ""
    return "\n".join(before), blocks


def _until_prose(lines: list[str]) -> str:
    in_text = False
    for n, line in enumerate(lines):
        if n and not in_text and not lines[n - 1].strip() and not line.startswith("#") and _SENTENCE.fullmatch(line):
            return "\n".join(lines[:n])
        in_text ^= sum(map(line.count, ('"""', "'''", "`", "/*", "*/"))) % 2 == 1
    return "\n".join(lines)
