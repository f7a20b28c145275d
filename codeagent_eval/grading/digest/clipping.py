"""Shortens text for a digest, so that what is left can still be read."""

import re
from collections.abc import Sequence

from codeagent_eval.core.text.cleaning import clip_middle

CUT = " […] "
_KEY_TEXT_WORDS = 8
_KEY_TEXTS_KEPT = 3
_MIN_CONTEXT = 60
_BREAK = re.compile(r"\n|[.!?](?= )|[。！？]")
_TASK_TAGS = ("pr_description", "issue_description", "issue", "problem_statement", "task_description")
_BOILERPLATE_TAGS = ("system-reminder", "system_instruction", "environment_context", "uploaded_files")
_BOILERPLATE = (("<!--", "-->"), *((f"<{tag}>", f"</{tag}>") for tag in _BOILERPLATE_TAGS))


def clip(text: str, size: int, key_texts: Sequence[str], start_share: float = 0.5) -> str:
    """Shortens text to `size`, keeping both ends and the context of the first key texts that are found."""
    if len(text) <= size or size < 2 * _MIN_CONTEXT:
        return clip_middle(text, size)
    found = [at for key_text in dict.fromkeys(key_texts) if (at := _find(key_text, text)) is not None]
    places = list(dict.fromkeys(found))[: min(_KEY_TEXTS_KEPT, size // _MIN_CONTEXT - 1)]
    kept = size - len(CUT) * (len(places) + 1)
    around = max(kept // 2 // max(1, len(places)), _MIN_CONTEXT)
    ends = max(0, kept - around * len(places))
    start = _break_before(text, round(ends * start_share))
    spans = [(0, start), (_break_after(text, len(text) - ends + start), len(text))]
    spans += [(max(0, at - around // 5), max(0, at - around // 5) + around) for at in places]
    pieces = []
    reached = 0
    for first, stop in sorted(spans):
        if first > reached:
            pieces.append(CUT)
        pieces.append(text[max(first, reached) : stop])
        reached = max(reached, stop)
    return "".join(pieces)[:size]


def without_boilerplate(prompt: str) -> str:
    """Returns a prompt without what a harness or an issue template put around the task."""
    text = prompt
    for tag in _TASK_TAGS:
        before, closing, after = text.partition(f"</{tag}>")
        if after.strip() and f"<{tag}>" in before:
            text = before + closing + CUT
            break
    for opening, closing in _BOILERPLATE:
        first, *blocks = text.split(opening)
        text = first + "".join(block.partition(closing)[2] if closing in block else opening + block for block in blocks)
    if not text.strip():
        return prompt
    return text if text == prompt or text.endswith(CUT) else text.rstrip() + CUT


def indented(text: str) -> str:
    """Indents continuation lines, so that a session's text cannot look like the start of an entry."""
    return "\n  ".join(line.rstrip() for line in text.strip().splitlines() if line.strip())


def _break_before(text: str, position: int) -> int:
    """Moves the end of the kept start back to the end of a line or a sentence, if one is near."""
    breaks = list(_BREAK.finditer(text, position * 2 // 3, position))
    return breaks[-1].end() - (breaks[-1][0] == "\n") if breaks else position


def _break_after(text: str, position: int) -> int:
    """Moves the start of the kept end on to the start of a line or a sentence, if one is near."""
    found = _BREAK.search(text, position, position + (len(text) - position) // 3)
    return found.end() if found else position


def _find(key_text: str, text: str) -> int | None:
    """Returns where the key text begins. Only its words are matched, since a command is quoted as the shell read it."""
    words = re.findall(r"\w+", key_text.strip().partition("\n")[0][:200])[:_KEY_TEXT_WORDS]
    match = re.search(r"\W{1,200}".join(words), text) if words else None
    return match.start() if match else None
