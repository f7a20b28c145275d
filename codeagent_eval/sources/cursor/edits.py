"""Works out what an edit in the database changed, where its arguments do not say."""

from itertools import takewhile

from codeagent_eval.core.model.session import FileReport, Replacement, ToolCall, ToolKind
from codeagent_eval.core.text.patches import placed_hunk, split_lines
from codeagent_eval.sources import values
from codeagent_eval.sources.cursor.database import ChatStore
from codeagent_eval.sources.cursor.records import Json

_CONTENT_PREFIX = "composer.content."
_CONTEXT_LINES = 3


def describe_edit(call: ToolCall, result: Json, store: ChatStore) -> FileReport | None:
    """Gives the call its content or its replacements, and returns a report if the whole file is logged."""
    before = _content(store, result.get("beforeContentId"))
    after = _content(store, result.get("afterContentId"))
    if after is None:
        if call.kind is ToolKind.EDIT and not call.replacements and "patch" not in call.arguments:
            call.replacements = _from_chunks(values.mapping(result.get("diff")).get("chunks"))
        return None
    if before:
        call.replacements = (_difference(before, after),)
    else:
        call.kind = ToolKind.WRITE
        call.content = after
    is_before_lost = before is None and "beforeContentId" in result
    existed = None if is_before_lost else bool(before)  # Cursor logs a new file as one that was empty.
    return FileReport(path=call.paths[0], before=before or None, after=after, existed=existed)


def _content(store: ChatStore, key: object) -> str | None:
    value = store.value(key) if isinstance(key, str) and key.startswith(_CONTENT_PREFIX) else None
    return None if value is None else values.text(value)


def _difference(before: str, after: str) -> Replacement:
    """Returns one replacement that spans every changed line, with a few lines around it to show where it is."""
    old, new = split_lines(before), split_lines(after)
    head = _shared_lines(old, new)
    tail = _shared_lines(old[head:][::-1], new[head:][::-1])
    start = max(0, head - _CONTEXT_LINES)
    left_out = max(0, tail - _CONTEXT_LINES)
    return Replacement("".join(old[start : len(old) - left_out]), "".join(new[start : len(new) - left_out]))


def _shared_lines(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _from_chunks(chunks: object) -> tuple[Replacement, ...]:
    """Reads the diff of older versions, in which a space follows each line's sign."""
    replacements = []
    for chunk in chunks if isinstance(chunks, list) else ():
        lines = values.text(values.mapping(chunk).get("diffString")).split("\n")
        hunk = placed_hunk(0, [line[:1] + line[2:] for line in lines])
        replacements.append(Replacement(hunk.old, hunk.new))
    return tuple(replacements)
