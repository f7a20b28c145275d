"""Finds the values under a column that is named as a secret, in CSV, TSV, Markdown, aligned text and SQL."""

from typing import NamedTuple

from codeagent_eval.core.redaction.heuristics import is_distinctive
from codeagent_eval.core.redaction.names import Mention, Strength, strength_of
from codeagent_eval.core.redaction.scan import Span, line_end, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_LONGEST_ROW = 4000
_LINE_NUMBER = r"(?: {0,8}\d{1,6}→| {1,8}\d{1,6}\t|\+(?!-))?"
_HEADING = r"""["'`*]{0,2}[\w\u4e00-\u9fff#][\w\u4e00-\u9fff ./()#-]{0,40}["'`*]{0,2}"""
_RULE = r"[\s|:+=─┼├┤│-]*"
_ALIGNED = "  "
_INSERTED = r"(?i)[\w`\", ]{0,300}\)\s{0,20}values\s{0,20}"
_SQL_VALUE = r"\s*('(?:[^'\n]|''|(?!))*+'|\"[^\"\n]*\"|[\w.$?:-]+(?:\([^()\n]{0,200}\))?)\s*([,)])"


class _Header(NamedTuple):
    separator: str
    strengths: list[Strength]
    is_surely_a_table: bool


def column_values(text: str, name: Mention) -> tuple[list[Span], int]:
    """Returns the secrets of the table whose heading holds `name`, and where that table ends."""
    if inserted := pattern(_INSERTED).match(text, name.end):
        return _inserted_values(text, name, inserted.end())
    end = line_end(text, name.end, 400)
    header = _read_header(text, name, end)
    return _row_secrets(text, header, end) if header else ([], end)


def _read_header(text: str, name: Mention, end: int) -> _Header | None:
    """Reads the name's line, which ends at `end`, as the header of a table with a column of secrets."""
    if text[end : end + 1] != "\n":
        return None
    start = line_start(text, name.start, 400)
    line = text[start:end].lstrip(" \t0123456789")
    separator = next((sign for sign in ("|", "│", "\t", ",", ";") if sign in line), _ALIGNED)
    headings = [text[slice(*cell)] for cell in _cells(text, start, end, separator)]
    if not all(pattern(_HEADING).fullmatch(heading) for heading in headings if heading):
        return None
    if name.is_short and not pattern(r"(?i)user|login|account|name|host|mail").search(text, start, end):
        return None
    strengths = [strength_of(heading) if heading.count(" ") < 4 else Strength.NONE for heading in headings]
    if max(strengths, default=0) < Strength.LIKELY:
        return None
    is_ruled = bool(pattern(r"\n[ |+├]*[-─=]{3}").match(text, end))
    needs_rule = len(headings) == 1 or (separator in "|│" and not headings[0])
    if needs_rule and not is_ruled:
        return None
    is_code = separator == "," and (", " in text[start:end] or not headings[-1])
    return _Header(separator, strengths, is_surely_a_table=not is_code and (is_ruled or separator != _ALIGNED))


def _row_secrets(text: str, header: _Header, end: int) -> tuple[list[Span], int]:
    """Reads the rows after the header, which ends at `end`, until one is blank or has another number of cells."""
    spans: list[Span] = []
    while end < len(text):
        start = end + 1
        row_end = line_end(text, start, _LONGEST_ROW)
        if start == row_end:
            break
        if not pattern(_LINE_NUMBER + _RULE).fullmatch(text, start, row_end):
            row = _cells(text, start, row_end, header.separator)
            if len(row) != len(header.strengths) and header.separator == _ALIGNED:
                row = [word.span() for word in pattern(r"\S+").finditer(text, start, row_end)]
            if len(row) != len(header.strengths):
                break
            for cell, strength in zip(row, header.strengths, strict=True):
                if _is_secret(text, cell, strength, header.is_surely_a_table):
                    spans.append(_without_quotes(text, cell))
        end = row_end
    return spans, end


def _cells(text: str, start: int, end: int, separator: str) -> list[Span]:
    start = next(pattern(_LINE_NUMBER).finditer(text, start, end)).end()
    if separator == _ALIGNED:
        return [match.span() for match in pattern(r"\S+(?: \S+)*").finditer(text, start, end)]
    cells = []
    cell = pattern(rf' *+("(?:[^"\n]|""|(?!))*+"(?= *(?:[{separator}\r]|$))|(?:\\\||[^{separator}]|(?!))*+) *')
    while start <= end and (match := cell.match(text, start, end)):
        cells.append((match.start(1), match.start(1) + len(match[1].rstrip())))
        start = match.end() + 1
    return cells


def _without_quotes(text: str, cell: Span) -> Span:
    start, end = cell
    is_quoted = end - start > 2 and text[start] == text[end - 1] and text[start] in "\"'`"
    return (start + 1, end - 1) if is_quoted else cell


def _is_secret(text: str, cell: Span, strength: Strength, is_sure: bool) -> bool:
    if strength < Strength.LIKELY:
        return False
    value = text[slice(*_without_quotes(text, cell))]
    is_plain_password = is_sure and strength is Strength.PASSWORD and pattern(r"[^\sA-Z_]+|\S*\d\S*").fullmatch(value)
    return bool(is_distinctive(value) or is_plain_password) and is_secret_value(value, strength)


def _inserted_values(text: str, name: Mention, at: int) -> tuple[list[Span], int]:
    """Reads the rows of `INSERT INTO users (name, password) VALUES (…), (…)`."""
    opened = text.rfind("(", max(0, name.start - 400), name.start)
    headings = text[opened + 1 : text.index(")", name.end)].split(",") if opened >= 0 else []
    strengths = [strength_of(heading.strip()) for heading in headings]
    spans: list[Span] = []
    while row := pattern(r"\s{0,40},?\s{0,40}\(").match(text, at):
        at = row.end()
        for strength in strengths:
            if not (value := pattern(_SQL_VALUE).match(text, at, at + _LONGEST_ROW)):
                return spans, at
            literal = pattern(r"'.*?'(?!')|\".*\"").search(text, *value.span(1))
            if literal and _is_secret(text, literal.span(), strength, is_sure=True):
                spans.append(_without_quotes(text, literal.span()))
            at = value.end()
    return spans, at
