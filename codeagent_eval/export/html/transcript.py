"""Writes a whole transcript as one HTML page, with its calls folded."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from codeagent_eval.export.html.document import document, masthead
from codeagent_eval.export.html.markup import Content, Markup, tag
from codeagent_eval.export.html.sections import quoted_block
from codeagent_eval.transcript.passages import Container, Emphasis, Passage, Run, with_addresses
from codeagent_eval.transcript.quotes import QuoteBlock, Style
from codeagent_eval.transcript.readable import Entry, ReadableTranscript, RequestHeading

_ELEMENTS = {Emphasis.CODE: "code", Emphasis.BOLD: "b", Emphasis.ITALIC: "i", Emphasis.STRUCK: "s"}


def to_html(transcript: ReadableTranscript) -> str:
    entries = (_heading(entry) if isinstance(entry, RequestHeading) else _entry(entry) for entry in transcript.entries)
    facts = tag("p.muted", " · ".join(transcript.facts))
    return document(transcript.title, [masthead(transcript.title), facts, tag("main.transcript", entries)])


def _heading(heading: RequestHeading) -> Markup:
    title = tag("h2.failed" if heading.went_wrong else "h2", heading.title)
    return tag("div.heading", title, tag("span.aside.muted.small", heading.note))


def _entry(entry: Entry) -> Markup:
    label = tag("b.failed" if entry.has_failed else "b", entry.label)
    place = tag("span.aside.muted.small", entry.place)
    body = _nested(entry.passages, 0)
    if entry.is_folded:
        return tag("details", tag("summary", label, tag("span.gist", entry.gist), place), tag("div", body))
    return tag("article.card" if entry.is_prompt else "article", tag("div.heading", label, place), body)


def _nested(passages: Sequence[Passage], depth: int) -> Iterator[Content]:
    """Yields the passages, inside an element for each list or quote from this depth on."""
    for container, group in groupby(passages, key=lambda passage: passage.shape.containers[depth : depth + 1]):
        if container:
            yield tag("div.list" if container[0] is Container.LIST else "blockquote", _nested(list(group), depth + 1))
        else:
            yield from map(_passage, group)


def _passage(passage: Passage) -> Markup:
    shape = passage.shape
    numbers = range(len(passage.lines))
    if passage.style is not Style.PROSE:
        return quoted_block(QuoteBlock(Style.DIFF if passage.signs else passage.style, passage.text))
    if shape.is_rule:
        return Markup("<hr>")
    if shape.columns:
        rows = (_row(passage, number) for number in numbers)
        return tag("div.wide", tag("table", rows))
    marker = tag("span.marker", shape.marker) if shape.marker else None
    lines = (["\n" if number else "", _inline(passage.runs_of(number))] for number in numbers)
    return tag("h3" if shape.heading_level else "p", marker, lines)


def _row(table: Passage, number: int) -> Markup:
    cells = zip(table.cells_of(number), table.shape.columns, strict=True)
    return tag("tr", (tag(f"{'td' if number else 'th'}.{alignment}", _inline(runs)) for runs, alignment in cells))


def _inline(runs: Sequence[Run]) -> Iterator[Content]:
    for run in with_addresses(runs):
        content: str = run.text
        for emphasis, element in _ELEMENTS.items():
            if run.emphasis & emphasis:
                content = tag(element, content)
        yield content
