"""Works out what a row shows when it is unfolded: prose, code, diffs and output."""

import difflib
from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.core.text.cleaning import clip_middle, printable
from codeagent_eval.core.text.fences import fenced_blocks
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.quotes import Style

_PATCH_KEYS = ("input", "patch", "patchText", "diff")
_LINES_WORTH_COMPARING = 300  # difflib is quadratic
_CHARACTERS_PER_LINE = 100


class Passage(Struct, frozen=True):
    """Holds a run of lines that are shown in one style."""

    style: Style
    lines: tuple[str, ...]
    language: str = ""
    """This is the name of a language or of a file."""
    signs: str = ""
    """In a diff, it holds one sign for each line: `+`, `-`, a space, or `@` for a heading."""

    @property
    def text(self) -> str:
        signs = self.signs or "@" * len(self.lines)
        return "\n".join(line if sign == "@" else sign + line for sign, line in zip(signs, self.lines, strict=True))


def passages(item: Item) -> list[Passage]:
    return list(_of_call(item.call) if item.call else _of_text(printable(item.text)))


def plain_text(item: Item) -> str:
    return "\n\n".join(passage.text for passage in passages(item)) if item.call else printable(item.text)


def shortened(found: list[Passage], limit: int) -> tuple[list[Passage], bool]:
    """Cuts each passage to `limit` lines, and all of them to twice that. It also says whether anything was left out."""
    kept: list[Passage] = []
    room = 2 * limit
    is_cut = False
    for position, passage in enumerate(found):
        # The last two stay whatever came before: they are a call's output, or a reply's conclusion.
        if room <= 0 and position < len(found) - 2:
            if kept[-1] != _caption("…"):
                kept.append(_caption("…"))
            is_cut = True
            continue
        parts = _both_ends(passage, limit)
        kept += parts
        room -= min(limit, len(passage.lines))
        is_cut |= parts != [passage]
    return kept, is_cut


def _both_ends(passage: Passage, limit: int) -> list[Passage]:
    """Shortens a passage by cutting its middle, because errors and conclusions come last."""
    half = limit // 2
    total = len(passage.lines)
    if total <= limit + 2:
        return [_part(passage, slice(None), limit)]
    gap = _caption(trn("… {n} line not shown", "… {n} lines not shown", total - 2 * half))
    return [_part(passage, slice(half), half), gap, _part(passage, slice(-half, None), half)]


def _part(passage: Passage, span: slice, limit: int) -> Passage:
    lines = passage.lines[span]
    room = 2 * limit * _CHARACTERS_PER_LINE
    if sum(map(len, lines)) > room:
        lines = tuple(clip_middle(line, room // len(lines)) for line in lines)
    return structs.replace(passage, lines=lines, signs=passage.signs[span])


def _of_text(text: str) -> Iterator[Passage]:
    lines = text.split("\n")
    start = 0
    for block in fenced_blocks(text):
        if block.first_line == len(lines) - 1:  # A stray fence on the last line opens nothing.
            break
        yield from _prose("\n".join(lines[start : block.first_line]))
        code = f"{block.code}\n" if block.closed else block.code
        yield _patch(code, "") if block.tag in ("diff", "patch") else _code(code, block.written_tag)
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
        yield _caption(tr("Output"))
        yield _code(call.output, path if call.kind is ToolKind.READ else "")
    else:
        yield _caption(tr("No output") if call.has_ended else tr("No result was recorded"))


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


def _caption(text: str) -> Passage:
    return Passage(Style.CAPTION, (text,))


def _lines(text: str) -> tuple[str, ...]:
    return tuple(printable(text).removesuffix("\n").split("\n"))
