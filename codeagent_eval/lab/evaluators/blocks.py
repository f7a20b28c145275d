"""Picks the solution and its helpers from an answer's fenced blocks, and leaves out the examples."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

_WARNS = re.compile(
    r"\b(?:mistake|wrong|incorrect|buggy|avoid|don't|do not)\b[^.!]*:\W*$|错误.{0,12}[:：]$", re.IGNORECASE
)
_CORRECTS = re.compile(r"\b(?:correct(?:ed)?|fix(?:ed)?|final|revised|updated)\b|修正|正确", re.IGNORECASE)
_NOT_A_BODY = re.compile(r"(?s)\"{3}.*?\"{3}|'{3}.*?'{3}|/\*.*?\*/|(?:#|//)[^\n]*|\bpass\b|\.\.\.")
_DEFINES = re.compile(
    r"^(?:(?:export|default|async) +)*(?:(?:def|function\*?|class|const|let|var) +([\w$]+)|(\w+) *(?::[^=\n]+)?=(?!=))",
    re.MULTILINE,
)
_IMPORT = re.compile(r"import |from \S+ import |(?:const|let|var) .*= *require\(")
_MAX_BLOCKS = 50


class AnswerBlock(NamedTuple):
    tag: str
    code: str
    introduction: str
    """This is the last line of prose before the block."""


def definition_of(entry_point: str) -> re.Pattern[str]:
    """Returns a pattern for the start of the unindented line that defines the entry point, or its class."""
    name = re.escape(entry_point.partition(".")[0])
    keyword = r"(?:(?:export|default|async) +)*(?:def|function\*?|class|const|let|var) +"
    return re.compile(rf"^(?:{keyword}{name}(?![\w$])|{name} *=(?!=))", re.MULTILINE)


def solves(code: str, entry_point: str) -> bool:
    """Says whether the code defines the entry point, and does not just import it or quote its signature."""
    found = list(definition_of(entry_point).finditer(code)) if entry_point else []
    rest = _NOT_A_BODY.sub("", code[found[-1].start() :]).strip() if found else ""
    return bool(rest) and not _IMPORT.match(rest) and not re.search(r"\)[^()\n]{0,80}(?::|\{\s*\}?;?)\Z", rest[-200:])


def best(blocks: Sequence[AnswerBlock], tagged: int, entry_point: str) -> tuple[str, int]:
    """Returns the solution's code and a confidence. Of several versions, the last is taken.

    The first `tagged` blocks are those that name the right language.
    """
    codes = [textwrap.dedent(block.code) for block in blocks]

    def preference(n: int) -> tuple[bool, bool]:
        introduction = blocks[n].introduction[-300:]
        return not _WARNS.search(introduction) or bool(_CORRECTS.search(introduction)), n < tagged

    if solving := [n for n, code in enumerate(codes) if solves(code, entry_point)]:
        chosen = max(solving, key=lambda n: (preference(n), n))
        others = [code for n, code in enumerate(codes[:_MAX_BLOCKS]) if n not in solving]
        solution = "\n\n".join([*_helpers(codes[chosen], others, entry_point), codes[chosen]])
        return solution, 100 if chosen < tagged else 90

    def rank(n: int) -> tuple[object, ...]:
        is_quoted = bool(entry_point and definition_of(entry_point).search(codes[n]))
        return not is_quoted, preference(n), n if _CORRECTS.search(blocks[n].introduction) else -1, len(codes[n])

    return blocks[max(range(len(blocks)), key=rank)].code, 90 if tagged else 80


def _helpers(solution: str, others: Sequence[str], entry_point: str) -> list[str]:
    """Returns the blocks that only import, and those that define what the solution uses and lacks."""
    uses_it = re.compile(rf"^(?![\s#/]).*(?<![\w$]){re.escape(entry_point.partition('.')[0])}(?![\w$])", re.MULTILINE)
    free = [code for code in others if not uses_it.search(code)]
    chosen = [code for code in free if all(map(_IMPORT.match, filter(None, code.split("\n"))))]
    for _ in free:
        whole = "\n".join([*chosen, solution])
        lacking = set(re.findall(r"[\w$]+", whole)) - _names_in(whole)
        helper = next((code for code in reversed(free) if lacking & _names_in(code) and _only_declares(code)), None)
        if not helper:
            break
        chosen.append(helper)
    return sorted(chosen, key=free.index)


def _names_in(code: str) -> set[str]:
    return {declared or assigned for declared, assigned in _DEFINES.findall(code)}


def _only_declares(code: str) -> bool:
    """Says whether a block only defines and imports. An example may set a variable too, but it also does something."""
    outermost = [line for line in _NOT_A_BODY.sub("", code).split("\n") if line[:1] not in " \t})]@"]
    return all(_DEFINES.match(line) or _IMPORT.match(line) for line in outermost) and "input(" not in code
