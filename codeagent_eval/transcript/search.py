"""Finds a query in a transcript: in messages, thoughts, commands and output, whether or not they are unfolded."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.transcript.markdown import rendered
from codeagent_eval.transcript.outline import Item, Transcript
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.transcript.shortening import Place


class Query:
    """Holds what the user typed, and finds its places in a row."""

    def __init__(self, text: str) -> None:
        self.terms = SearchTerms(text)
        self.each_term = [SearchTerms(f'"{term}"') for term in self.terms.terms]
        self._phrase = SearchTerms(f'"{" ".join(self.terms.terms)}"')
        self._clues = [max(re.findall(r"[^\W_]+", term.casefold()), key=len, default="") for term in self.terms.terms]

    def may_be_in(self, item: Item, *, needs_all: bool) -> bool:
        """Tells quickly, without rendering the row, whether it holds the longest word of all the terms or of any."""
        bare = _written_text(item).casefold().replace("*", "").replace("`", "")
        return (all if needs_all else any)(clue in bare for clue in self._clues)

    def terms_in(self, item: Item, texts: Sequence[str]) -> set[int]:
        """Returns the positions of the terms that are in the row's texts, in its heading, or in its Markdown source."""
        source = [item.call.name, *item.call.paths] if item.call else [item.text]
        text = "\n".join([*source, *texts])
        return {position for position, term in enumerate(self.each_term) if term.matches(text)}

    def terms_for(self, texts: Sequence[str]) -> SearchTerms:
        """Returns what to mark in a row. Where it holds the words side by side, their other uses are not marked."""
        return self._phrase if len(self.each_term) > 1 and any(map(self._phrase.matches, texts)) else self.terms

    def marked_in(self, item: Item) -> SearchTerms:
        return self.terms_for(_texts(rendered(item)))

    def places(self, item: Item) -> list[Place]:
        """Returns the matches in the row's passages. There are none if only its heading or a link's address matches."""
        texts = _texts(rendered(item))
        terms = self.terms_for(texts)
        places = []
        for position, text in enumerate(texts):
            if spans := terms.spans(text):
                starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
                for start, end in spans:
                    line = bisect_right(starts, start) - 1
                    places.append(Place(position, line, start - starts[line], end - start))
        return places


class Matches:
    """Holds the matches of a query, numbered from 0. There may be millions, so each row has only a count."""

    def __init__(self, query: Query, counts: dict[int, int], phrase_rows: list[int], *, is_spread: bool) -> None:
        self.query = query
        self.counts = counts
        self.is_spread = is_spread
        """This is true if no row holds all the terms, so that the rows with any of them are listed."""
        self._rows = list(counts)
        self._phrase_rows = phrase_rows
        self._firsts = list(accumulate(counts.values(), initial=0))

    def __len__(self) -> int:
        return self._firsts[-1]

    def locate(self, number: int) -> tuple[int, int]:
        """Returns a match's row, and its position among the matches of that row."""
        position = bisect_right(self._firsts, number) - 1
        return self._rows[position], number - self._firsts[position]

    def first_from(self, row: int) -> int:
        """Returns the number of the first match in or after the row. Past the last match, it returns their count."""
        return self._firsts[bisect_left(self._rows, row)]

    @property
    def best(self) -> int:
        """Returns the match to show first: the earliest that has the words side by side, or else the earliest."""
        return self.first_from(self._phrase_rows[0]) if self._phrase_rows else 0


def find(transcript: Transcript, text: str, cancel: CancelToken) -> Matches:
    """Returns the matches in the rows that hold all the terms.

    The session list also finds a session whose terms are spread over several rows. Then all those rows match.
    """
    query = Query(text)
    complete: dict[int, int] = {}
    partial: dict[int, int] = {}
    phrase_rows = []
    seen: set[int] = set()
    for row, item in enumerate(transcript):
        cancel.check()
        if not query.may_be_in(item, needs_all=bool(complete)):
            continue
        texts = _texts(rendered(item))
        held = query.terms_in(item, texts)
        seen |= held
        is_complete = len(held) == len(query.each_term)
        if not held or (complete and not is_complete):
            continue
        terms = query.terms_for(texts)
        (complete if is_complete else partial)[row] = max(1, sum(len(terms.spans(text)) for text in texts))
        if terms is not query.terms:
            phrase_rows.append(row)
    if complete or len(seen) < len(query.each_term):
        return Matches(query, complete, phrase_rows, is_spread=False)
    return Matches(query, partial, [], is_spread=True)


def _texts(found: Sequence[Passage]) -> list[str]:
    """Returns the text of each passage. A caption has none, because it is in our words and not the session's."""
    return ["" if passage.style is Style.CAPTION else "\n".join(passage.lines) for passage in found]


def _written_text(item: Item) -> str:
    text = item.text
    if call := item.call:
        edits = [side for edit in call.replacements for side in (edit.old, edit.new)]
        arguments = _strings(call.arguments)
        text = "\n".join(
            [call.name, *call.paths, call.command or "", call.content or "", *edits, *arguments, call.output]
        )
    return printable(text) if "\x1b" in text else text


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return [text for key, inner in value.items() for text in (key, *_strings(inner))]
    return [text for inner in value for text in _strings(inner)] if isinstance(value, list) else [str(value)]
