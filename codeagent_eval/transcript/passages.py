"""Works out what a row shows when it is unfolded: prose, code, diffs and output."""

import difflib
from collections.abc import Iterator, Sequence
from enum import IntFlag, StrEnum, auto
from itertools import groupby

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.fences import fenced_blocks
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.quotes import Style

_PATCH_KEYS = ("input", "patch", "patchText", "diff")
_LINES_WORTH_COMPARING = 300  # difflib is quadratic


class Emphasis(IntFlag):
    NONE = 0
    BOLD = auto()
    ITALIC = auto()
    STRUCK = auto()
    CODE = auto()


class Run(Struct, frozen=True):
    """Holds a piece of a line of Markdown that has one look."""

    text: str
    emphasis: Emphasis = Emphasis.NONE
    link: str = ""


class Container(StrEnum):
    LIST = auto()
    QUOTE = auto()


class Shape(Struct, frozen=True):
    """Says what kind of Markdown block a passage is, and what it stands inside."""

    containers: tuple[Container, ...] = ()
    marker: str = ""
    """This is the bullet or the number, if the passage begins an item of a list."""
    is_tight: bool = False
    """This is true if the passage follows the one before it with almost no gap."""
    heading_level: int = 0
    is_rule: bool = False
    columns: tuple[str, ...] = ()
    """In a table, it holds each column's alignment. Each line is then a row, with a tab between its cells."""


class Passage(Struct, frozen=True):
    """Holds a run of lines that are shown in one style."""

    style: Style
    lines: tuple[str, ...]
    language: str = ""
    """This is the name of a language or of a file."""
    signs: str = ""
    """In a diff, it holds one sign for each line: `+`, `-`, a space, or `@` for a heading."""
    shape: Shape = Shape()
    runs: tuple[tuple[Run, ...], ...] = ()
    """In rendered Markdown, it holds the pieces of each line."""

    def runs_of(self, line: int) -> tuple[Run, ...]:
        return self.runs[line] if self.runs else (Run(self.lines[line]),)

    def cells_of(self, line: int) -> list[list[Run]]:
        """Returns the pieces of each cell in one row of a table."""
        cells: list[list[Run]] = [[]]
        for run in self.runs_of(line):
            if run.text == "\t":
                cells.append([])
            else:
                cells[-1].append(run)
        return cells

    @property
    def text(self) -> str:
        signs = self.signs or "@" * len(self.lines)
        return "\n".join(line if sign == "@" else sign + line for sign, line in zip(signs, self.lines, strict=True))


def passages(item: Item) -> list[Passage]:
    """Returns the row's passages, with its prose as it was written."""
    return list(_of_call(item.call) if item.call else _of_text(printable(item.text)))


def plain_text(item: Item) -> str:
    return "\n\n".join(passage.text for passage in passages(item)) if item.call else printable(item.text)


def with_addresses(runs: Sequence[Run]) -> Iterator[Run]:
    """Yields the runs with each link's address written after its text, for a file that must link to nothing."""
    for link, group in groupby(runs, key=lambda run: run.link):
        linked = list(group)
        yield from linked
        if link and link != "".join(run.text for run in linked):
            yield from (Run(" ("), Run(link, Emphasis.CODE), Run(")"))


def code_block(code: str, tag: str) -> Passage:
    """Returns the passage for a fenced block, where `tag` is what follows the opening fence."""
    return _patch(code, "") if tag.lower() in ("diff", "patch") else _code(code, tag)


def caption(text: str) -> Passage:
    return Passage(Style.CAPTION, (text,))


def _of_text(text: str) -> Iterator[Passage]:
    lines = text.split("\n")
    start = 0
    for block in fenced_blocks(text):
        if block.first_line == len(lines) - 1:  # A stray fence on the last line opens nothing.
            break
        yield from _prose("\n".join(lines[start : block.first_line]))
        code = f"{block.code}\n" if block.closed else block.code
        yield code_block(code, block.written_tag)
        start = block.end_line
    yield from _prose("\n".join(lines[start:]))


def _prose(text: str) -> Iterator[Passage]:
    if text.strip():
        yield Passage(Style.PROSE, tuple(text.strip("\n").split("\n")))


def _of_call(call: ToolCall) -> Iterator[Passage]:
    path = call.paths[0] if call.paths else ""
    if call.command:
        yield _code(call.command, "powershell" if call.name.lower() == "powershell" else "bash")
    elif call.replacements:
        yield from (_diff(replacement, path) for replacement in call.replacements)
    elif call.content is not None:
        yield _code(call.content, path)
    elif call.kind is ToolKind.EDIT and (patch := _patch_text(call)):
        yield from _by_file(patch, path)
    elif call.arguments:
        yield _code("\n".join(f"{name}: {_as_text(value)}" for name, value in call.arguments.items()), "")
    if call.output.strip():
        yield caption(tr("Output"))
        yield _code(call.output, path if call.kind is ToolKind.READ else "")
    else:
        yield caption(tr("No output") if call.has_ended else tr("No result was recorded"))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value)).decode()


def _patch_text(call: ToolCall) -> str | None:
    if isinstance(changes := call.arguments.get("changes"), dict):  # as Codex reports a patch
        diffs = {path: change.get("unified_diff") for path, change in changes.items() if isinstance(change, dict)}
        if diffs and all(isinstance(diff, str) for diff in diffs.values()):
            return "\n".join(patches.with_heading(path, str(diff)) for path, diff in diffs.items())
    return next((text for key in _PATCH_KEYS if isinstance(text := call.arguments.get(key), str)), None)


def _by_file(patch: str, path: str) -> Iterator[Passage]:
    """Yields a passage for each file of a patch, so that each is coloured in its own language."""
    for file_name, section in patches.display_sections(patch):
        passage = _patch(section, path if file_name is None else file_name)
        if any(passage.lines):
            yield passage


def _patch(text: str, language: str) -> Passage:
    lines = [line for line in _lines(text) if not patches.is_envelope_marker(line)]
    signs = "".join(map(patches.line_sign, lines))
    bare = tuple(line if sign == "@" else line[1:] for sign, line in zip(signs, lines, strict=True))
    return Passage(Style.CODE, bare, language, signs)


def _diff(change: Replacement, language: str) -> Passage:
    old, new = (_lines(text) if text else () for text in (change.old, change.new))
    spans = [("replace", 0, len(old), 0, len(new))]
    if len(old) + len(new) <= _LINES_WORTH_COMPARING:
        spans = list(difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes())
    signed: list[tuple[str, str]] = []
    for action, old_start, old_end, new_start, new_end in spans:
        signed += [(" " if action == "equal" else "-", line) for line in old[old_start:old_end]]
        if action != "equal":
            signed += [("+", line) for line in new[new_start:new_end]]
    return Passage(Style.CODE, tuple(line for _, line in signed), language, "".join(sign for sign, _ in signed))


def _code(text: str, language: str) -> Passage:
    return Passage(Style.CODE, _lines(text), language)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(printable(text).removesuffix("\n").split("\n"))
