"""Writes a whole transcript as Markdown.

A message's Markdown is parsed and written again with its text escaped, so that it keeps its headings, lists and tables,
but can hold no image, link or HTML.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape as escape_html
from itertools import groupby

from codeagent_eval.export.markdown_text import code, escape, fenced
from codeagent_eval.transcript.passages import Container, Emphasis, Passage, Run, with_addresses
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.transcript.readable import Entry, ReadableTranscript, RequestHeading

_DELIMITERS = {Emphasis.BOLD: "**", Emphasis.ITALIC: "*", Emphasis.STRUCK: "~~"}
_ALIGNMENTS = {"right": "--:", "center": ":-:"}
_INDENTS = {Container.LIST: "    ", Container.QUOTE: "> "}
_NOT_A_LANGUAGE = re.compile(r".*[./\\]|[^\w+#-]")


def to_markdown(transcript: ReadableTranscript) -> str:
    blocks = [f"# {escape(transcript.title)}", " · ".join(map(escape, transcript.facts))]
    for entry in transcript.entries:
        if isinstance(entry, RequestHeading):
            blocks += [f"## {escape(entry.title)}", escape(entry.note)]
        else:
            blocks += _entry(entry)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _entry(entry: Entry) -> list[str]:
    body = "".join(_passages(entry.passages)).strip("\n")
    if not entry.is_folded:
        return [f"**{escape(entry.label)}** · {escape(entry.place)}", body]
    # GitHub links nothing that stands in a code element.
    gist = f" <code>{escape_html(entry.gist)}</code>" if entry.gist else ""
    summary = f"{escape_html(entry.place)} · <code>{escape_html(entry.label)}</code>{gist}"
    return [f"<details><summary>{summary}</summary>", body, "</details>"]


def _passages(passages: Sequence[Passage]) -> Iterator[str]:
    for passage in passages:
        shape = passage.shape
        indents = [_INDENTS[container] for container in shape.containers]
        first_indents = indents
        if shape.marker:
            marker = shape.marker if shape.marker[0].isdigit() else "-"
            first_indents = [*indents[:-1], f"{marker} ".ljust(len(indents[-1]))]
        first, *others = _text(passage).split("\n")
        box = f"{shape.marker} " if shape.marker in ("☐", "☑", "+") and first else ""
        yield "\n" if shape.is_tight and shape.marker else "\n\n"
        yield "\n".join(["".join(first_indents) + box + first, *("".join(indents) + line for line in others)])


def _text(passage: Passage) -> str:
    shape = passage.shape
    numbers = range(len(passage.lines))
    if passage.style is Style.CODE:
        return fenced(passage.text, "diff" if passage.signs else _NOT_A_LANGUAGE.sub("", passage.language))
    if passage.style is Style.CAPTION:
        return f"*{escape(passage.text)}*"
    if shape.is_rule:
        return "***"
    if shape.columns:
        rows = [[_inline(cell, is_cell=True) for cell in passage.cells_of(number)] for number in numbers]
        rows.insert(1, [_ALIGNMENTS.get(alignment, "---") for alignment in shape.columns])
        return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    text = "  \n".join(_inline(passage.runs_of(number)) for number in numbers)
    # The first two levels are those of the title and the requests.
    return f"{'#' * min(6, shape.heading_level + 2)} {text}" if shape.heading_level else text


def _inline(runs: Sequence[Run], *, is_cell: bool = False) -> str:
    line = ""
    for emphasis, alike in groupby(with_addresses(runs), key=lambda run: run.emphasis):
        text = "".join(run.text for run in alike)
        written = escape(text)
        if emphasis & Emphasis.CODE:
            written = code(text.replace("|", "\\|") if is_cell else text)
        for flag, delimiter in _DELIMITERS.items():
            if written and emphasis & flag:
                written = f"{delimiter}{written}{delimiter}"
        # Two code spans that touched would be read as one, with other delimiters.
        if text[:1].isspace() or (line.endswith("`") and written.startswith("`")):
            line += " "
        line += written + (" " if written and text[-1].isspace() else "")
    return line.strip()
