"""Turns the Markdown of a message into passages. It only reads: nothing is loaded, and HTML stays text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from msgspec import structs

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.passages import Container, Emphasis, Passage, Run, Shape, code_block, passages
from codeagent_eval.transcript.quotes import Style

_LONGEST_PARSED = 40_000  # A longer message is a pasted file or log, and parsing it would stall the window.
_DEEPEST = 40
_EMPHASES = {"strong": Emphasis.BOLD, "em": Emphasis.ITALIC, "s": Emphasis.STRUCK}
_WORTH_ESCAPING = "*_`#|[]<>~"
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_EAST_ASIAN = re.compile("[\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]")
_TASK_BOXES = {"[ ] ": "☐", "[x] ": "☑", "[X] ": "☑"}


class _Parser(MarkdownIt):
    """Parses CommonMark with tables, less the rules that would hide or change text pasted from a terminal."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": _DEEPEST})
        self.enable(["table", "strikethrough"])
        # Without `newline`, a paragraph keeps its line breaks and its indents.
        self.disable(["entity", "lheading", "newline", "reference", "text_join"])
        self.inline.ruler.at("emphasis", _read_emphasis)
        self.parse("*a*")  # The parser compiles its rules on first use, which is not safe on two threads at once.

    def validateLink(self, url: str) -> bool:
        """Accepts every address, since none is ever followed."""
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def has_east_asian_text(text: str) -> bool:
    return _EAST_ASIAN.search(text) is not None


def _read_emphasis(state: StateInline, silent: bool) -> bool:
    """Reads emphasis as CommonMark does, but also `**注意：**请`, where it would want a space that Chinese lacks."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start : state.pos] == "**" and has_east_asian_text(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


_PARSER = _Parser()


def rendered(item: Item) -> Sequence[Passage]:
    """Returns the row's passages, with its Markdown rendered. A call, a command or an error has none."""
    if item.call is None and item.kind not in (StepKind.COMMAND, StepKind.ERROR) and len(item.text) <= _LONGEST_PARSED:
        return _render(item.text) or passages(item)
    return passages(item)


@lru_cache(maxsize=128)
def _render(text: str) -> tuple[Passage, ...]:
    """Returns the text's passages, or none if it is nested so deeply that the parser would drop some of it."""
    source = printable(text)
    tokens = _PARSER.parse(source)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return ()
    return tuple(_BlockReader(tokens, source).passages())


class _BlockReader:
    """Flattens the parser's nested blocks into passages that each know what they stand inside."""

    def __init__(self, tokens: list[Token], source: str) -> None:
        self._tokens = iter(tokens)
        self._source_lines = source.split("\n")
        self._containers: list[Container] = []
        self._numbers: list[int | None] = []
        """It holds the next number of each open list, or `None` for a list with bullets."""
        self._marker = ""
        self._was_in_list = False

    def passages(self) -> Iterator[Passage]:
        for token in self._tokens:
            if token.type == "paragraph_open":
                yield self._paragraph(next(self._tokens), is_tight=token.hidden and self._was_in_list)
                continue
            if self._marker and token.type != "heading_open":  # The item does not begin with text.
                yield _prose([[]], self._shape(is_tight=self._was_in_list))
            if passage := self._other_block(token):
                yield passage
            else:
                self._track_containers(token)

    def _paragraph(self, inline: Token, *, is_tight: bool) -> Passage:
        lines = _lines_of(inline)
        if self._marker == "•" and lines[0] and (box := _TASK_BOXES.get(lines[0][0].text[:4])):
            self._marker = box
            lines[0][0] = structs.replace(lines[0][0], text=lines[0][0].text[4:])
        return _prose(lines, self._shape(is_tight=is_tight))

    def _other_block(self, token: Token) -> Passage | None:
        match token.type:
            case "heading_open":
                shape = structs.replace(self._shape(), heading_level=int(token.tag[1]))
                return _prose(_lines_of(next(self._tokens)), shape)
            case "fence" | "code_block":
                tag = next(iter(token.info.split()), "")
                return structs.replace(code_block(token.content, tag), shape=self._shape())
            case "hr":
                return _prose([[]], structs.replace(self._shape(), is_rule=True))
            case "table_open":
                return self._table(token)
        return None

    def _track_containers(self, token: Token) -> None:
        match token.type:
            case "bullet_list_open":
                self._numbers.append(None)
            case "ordered_list_open":
                self._numbers.append(int(token.attrs.get("start", 1)))
            case "bullet_list_close" | "ordered_list_close":
                self._numbers.pop()
            case "list_item_open":
                self._containers.append(Container.LIST)
                self._marker = self._next_marker(token)
            case "blockquote_open":
                self._containers.append(Container.QUOTE)
            case "list_item_close" | "blockquote_close":
                self._containers.pop()

    def _next_marker(self, item: Token) -> str:
        number = self._numbers[-1]
        if number is None:
            return "+" if item.markup == "+" else "•"  # A plus may be a line of a pasted diff.
        # The number that was written is kept, since later messages refer to it. Only "1. 1. 1." is counted up.
        shown = number if item.info == "1" else int(item.info)
        self._numbers[-1] = shown + 1
        return f"{shown}{item.markup}"

    def _table(self, opening: Token) -> Passage:
        rows: list[list[Run]] = []
        columns: list[str] = []
        for token in self._tokens:
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "th_open":
                columns.append(str(token.attrs.get("style", "left")).removeprefix("text-align:"))
            elif token.type == "inline":
                cell = [structs.replace(run, text=run.text.replace("\t", " ")) for run in _lines_of(token)[0]]
                rows[-1] += [*cell, Run("\t")]
        written = self._source_lines[slice(*opening.map or (0, 0))]
        if any(len(_CELL_BORDER.split(line.strip("> \t").strip("|"))) > len(columns) for line in written):
            # The parser drops the cells that a row has too many of, so such a table is shown as it was written.
            return Passage(Style.CODE, tuple(written), shape=self._shape())
        return _prose([row[:-1] for row in rows], structs.replace(self._shape(), columns=tuple(columns)))

    def _shape(self, *, is_tight: bool = False) -> Shape:
        """Returns the shape of the next passage, which uses up the waiting marker."""
        shape = Shape(tuple(self._containers), self._marker, is_tight)
        self._marker = ""
        self._was_in_list = Container.LIST in self._containers
        return shape


def _prose(lines: list[list[Run]], shape: Shape) -> Passage:
    texts = tuple("".join(run.text for run in line) for line in lines)
    return Passage(Style.PROSE, texts, shape=shape, runs=tuple(map(tuple, lines)))


def _lines_of(inline: Token) -> list[list[Run]]:
    lines: list[list[Run]] = [[]]
    for run in _runs_of(inline.children or []):
        first, *others = (structs.replace(run, text=text) for text in run.text.split("\n"))
        lines[-1].append(first)
        lines += [[other] for other in others]
    return [[run for run in line if run.text] for line in lines]


def _runs_of(tokens: list[Token]) -> Iterator[Run]:
    emphases = [Emphasis.NONE]
    link = ""
    for token in tokens:
        name = token.type.rpartition("_")[0]
        if name in _EMPHASES and token.markup != "__":
            emphases = [*emphases, emphases[-1] | _EMPHASES[name]] if token.nesting > 0 else emphases[:-1]
        elif name == "link":
            link = str(token.attrs.get("href", ""))
        elif token.type == "code_inline":
            yield Run(token.content, emphases[-1] | Emphasis.CODE, link)
        else:
            yield Run(_text_of(token), emphases[-1], link)


def _text_of(token: Token) -> str:
    match token.type:
        case "image":
            return f"![{token.content}]({token.attrs['src']})"
        case "hardbreak":
            return "\\\n"  # In a coding session, a backslash that ends a line continues a command.
        case "strong_open" | "strong_close":
            return token.markup  # Two underscores are far more often `__init__` than bold text.
        case "text_special" if token.content not in _WORTH_ESCAPING:
            return token.markup  # The backslash is part of a Windows path or of a pattern.
    return token.content
