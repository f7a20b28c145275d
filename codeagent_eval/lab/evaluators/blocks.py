"""Chooses among an answer's fenced blocks: its solution and the helpers of that, and not its examples."""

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
_MOST_BLOCKS = 50


class AnswerBlock(NamedTuple):
    tag: str
    code: str
    lead: str
    """The last line of prose before it."""


def definition_of(entry_point: str) -> re.Pattern[str]:
    """Matches the start of the unindented line that defines it, or its class."""
    name = re.escape(entry_point.partition(".")[0])
    keyword = r"(?:(?:export|default|async) +)*(?:def|function\*?|class|const|let|var) +"
    return re.compile(rf"^(?:{keyword}{name}(?![\w$])|{name} *=(?!=))", re.MULTILINE)


def solves(code: str, entry_point: str) -> bool:
    """Whether it defines the entry point, and does not just import it or quote its signature."""
    found = list(definition_of(entry_point).finditer(code)) if entry_point else []
    rest = _NOT_A_BODY.sub("", code[found[-1].start() :]).strip() if found else ""
    return bool(rest) and not _IMPORT.match(rest) and not re.search(r"\)[^()\n]{0,80}(?::|\{\s*\}?;?)\Z", rest[-200:])


def best(blocks: Sequence[AnswerBlock], tagged: int, entry_point: str) -> tuple[str, int]:
    """With a confidence. The first `tagged` blocks name the language. Of several versions, a model means its last."""
    codes = [textwrap.dedent(each.code) for each in blocks]

    def standing(n: int) -> tuple[bool, bool]:
        lead = blocks[n].lead[-300:]
        return not _WARNS.search(lead) or bool(_CORRECTS.search(lead)), n < tagged

    if solving := [n for n, code in enumerate(codes) if solves(code, entry_point)]:
        chosen = max(solving, key=lambda n: (standing(n), n))
        others = [code for n, code in enumerate(codes[:_MOST_BLOCKS]) if n not in solving]
        return "\n\n".join(
            [*_helpers(codes[chosen], others, entry_point), codes[chosen]]
        ), 100 if chosen < tagged else 90

    def rank(n: int) -> tuple[object, ...]:
        is_quoted = bool(entry_point and definition_of(entry_point).search(codes[n]))
        return not is_quoted, standing(n), n if _CORRECTS.search(blocks[n].lead) else -1, len(codes[n])

    return blocks[max(range(len(blocks)), key=rank)].code, 90 if tagged else 80


def _helpers(solution: str, others: Sequence[str], entry_point: str) -> list[str]:
    """The blocks that only import, and those that define what the solution uses and lacks."""
    uses_it = re.compile(rf"^(?![\s#/]).*(?<![\w$]){re.escape(entry_point.partition('.')[0])}(?![\w$])", re.MULTILINE)
    free = [each for each in others if not uses_it.search(each)]
    chosen = [each for each in free if all(map(_IMPORT.match, filter(None, each.split("\n"))))]
    for _ in free:
        whole = "\n".join([*chosen, solution])
        lacking = set(re.findall(r"[\w$]+", whole)) - _names_in(whole)
        if not (
            helper := next(
                (each for each in reversed(free) if lacking & _names_in(each) and _only_declares(each)), None
            )
        ):
            break
        chosen.append(helper)
    return sorted(chosen, key=free.index)


def _names_in(code: str) -> set[str]:
    return {declared or assigned for declared, assigned in _DEFINES.findall(code)}


def _only_declares(code: str) -> bool:
    """An example may set a variable that has the name of a parameter, but it also does something."""
    outermost = [each for each in _NOT_A_BODY.sub("", code).split("\n") if each[:1] not in " \t})]@"]
    return all(_DEFINES.match(each) or _IMPORT.match(each) for each in outermost) and "input(" not in code
