"""Reads JSON and JSON Lines as agents really write them: cut short, mid-write, or with half an emoji."""

import codecs
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.sources.log_files import MB, OverLimitError, check_limits, open_log

MAX_LINE_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_NESTING = 100
ORDINARY_LINES = 1_000_000
"""A file with more lines than this is checked against the limits before the rest is parsed."""
_FIRST_BATCH_BYTES = 2**12
_BATCH_BYTES = 2**18
_SAMPLE_BUFFER_BYTES = 2**16
_NAMED_TYPES = 5
_SAMPLED_LINES = 10_000
_SAMPLED_BYTES = 96 * MB
_OBJECT_LINE = rb"[ \t\r\0\xef\xbb\xbf]*+\{[^\n]*\}[ \t\r]*+\n"
_MAY_BE_RECORD = lazy_pattern(_OBJECT_LINE)
_OTHER_LINES = lazy_pattern(rb"(?:\s*\n|(?!%s)[^\n]*+\n|(?!))*+" % _OBJECT_LINE)
_NEEDS_STANDARD_PARSER = lazy_pattern(rb"NaN|Infinity|\\u[dD]|[\0\x80-\xff]")
T = TypeVar("T")
_CONTAINERS = (dict, list)


class Damage:
    """Counts what was damaged or unknown in one file, and words the warnings about it."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._count = self._first_line = 0
        self.unfinished_line: int | None = None
        self._skipped_records: list[str] = []
        self._unknown: Counter[str] = Counter()
        self._newer_version: tuple[str, str] | None = None

    def skip(self, first_line: int, count: int = 1) -> None:
        self._first_line = self._first_line or first_line
        self._count += count

    def skip_record(self, place: str) -> None:
        """Counts a damaged record that is not a line, such as a database's row."""
        self._skipped_records.append(place)

    def unknown(self, record_type: object) -> None:
        """Counts a record whose type the reader neither reads nor knows to be of no use."""
        self._unknown[_shown(record_type)] += 1

    def newer_version(self, version: object, known: object) -> None:
        """Notes that the log's format is of a version that the reader does not know. `known` is the latest it does."""
        self._newer_version = _shown(version), str(known)

    def warnings(self) -> list[Words]:
        messages: list[Words] = []
        if self._count:
            messages.append(
                phrase(
                    mark_plural(
                        "Skipped line {first} of {name}: it is not a valid record, or is over {size} MB "
                        "or {depth} levels deep.",
                        "Skipped {n} lines of {name}, starting with line {first}: they are not valid records, "
                        "or are over {size} MB or {depth} levels deep.",
                    ),
                    n=self._count,
                    first=self._first_line,
                    name=self._name,
                    size=MAX_LINE_BYTES // 2**20,
                    depth=MAX_NESTING,
                )
            )
        messages += skipped_records(self._skipped_records)
        if self.unfinished_line:
            messages.append(
                phrase(
                    mark("Line {line} of {name} is half-written. It will be read once it is complete."),
                    line=self.unfinished_line,
                    name=self._name,
                )
            )
        if self._unknown:
            forms = mark_plural(
                "Skipped {n} record of an unknown type in {name} ({types}). A newer CodeAgent Eval may read it.",
                "Skipped {n} records of unknown types in {name} ({types}). A newer CodeAgent Eval may read them.",
            )
            types = ", ".join(name for name, _ in self._unknown.most_common(_NAMED_TYPES))
            messages.append(phrase(forms, n=self._unknown.total(), name=self._name, types=types))
        if self._newer_version:
            message = mark(
                "{name} has format version {version}. It was read as version {known}, so parts may be missing."
            )
            version, known = self._newer_version
            messages.append(phrase(message, name=self._name, version=version, known=known))
        return messages


class Bookmark(msgspec.Struct):
    """Says how far a file has been read. `records` starts there, and moves it when it reaches the end."""

    offset: int | None = 0
    """It becomes `None` if the file is compressed or in UTF-16, so that it cannot be read from the middle."""
    line_breaks: int = 0


def skipped_records(places: Sequence[str]) -> list[Words]:
    """Returns the warning about the damaged records at these places, if there are any."""
    if not places:
        return []
    message = mark_plural(
        "Skipped {place}: it is unreadable, half-written, or over {size} MB or {depth} levels deep.",
        "Skipped {n} records, starting with {place}: they are unreadable, half-written, "
        "or over {size} MB or {depth} levels deep.",
    )
    return [phrase(message, n=len(places), place=places[0], size=MAX_LINE_BYTES // MB, depth=MAX_NESTING)]


def _shown(name: object) -> str:
    """Returns a type or a version for a warning, which is logged and so must never quote a session."""
    return str(name) if re.fullmatch(r"[\w.:/-]{1,40}", str(name), re.ASCII) else "?"


class _Typed(msgspec.Struct):
    type: str


_TYPE_ONLY = msgspec.json.Decoder(_Typed)


def records(
    path: Path,
    decoder: msgspec.json.Decoder[T],
    types: Collection[str],
    damage: Damage,
    *,
    ignored: Collection[str] | None = None,
    is_sample: bool = False,
    may_share_lines: bool = False,
    bookmark: Bookmark | None = None,
) -> Iterator[tuple[int, T]]:
    """Yields each line that decodes, with its number. The others go in `damage`, unless they are not of our `types`.

    A line of another type that does not decode is counted as unknown, if `ignored` is given and lacks that type.
    With `may_share_lines`, whole records that lack a line break between them are read too.
    A sample, which every scan may take again, gives up on a file that is mostly junk. Raises `InputError`.
    """
    damage.unfinished_line = None
    for number, line in _object_lines(path, damage, is_sample, bookmark or Bookmark()):
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError) as error:
            try:
                record = _decode_again(line, decoder, error)
            except ValueError as last_error:
                if may_share_lines and (joined := _joined_records(line, decoder)):
                    yield from ((number, each) for each in joined)
                    continue
                record_type = _type_of(line) if isinstance(last_error, msgspec.ValidationError) else None
                if record_type is not None and record_type not in types:
                    if ignored is not None and record_type not in ignored:
                        damage.unknown(record_type)
                    continue
                if line.endswith(b"\n"):
                    damage.skip(number)
                elif line.strip().removeprefix(codecs.BOM_UTF8):
                    damage.unfinished_line = number
                continue
        yield number, record


def line_batches(path: Path) -> Iterator[list[bytes]]:
    """Yields the lines many at a time, the first few alone. Raises `ValueError` for a log that needs `records`."""
    count = 0
    size = _FIRST_BATCH_BYTES
    with open_log(path) as file:
        while chunk := file.read(size):
            lines = io.BytesIO(chunk).readlines()
            if not chunk.endswith(b"\n"):
                lines[-1] += file.readline(MAX_LINE_BYTES)
            count += len(lines)
            if count > ORDINARY_LINES or len(lines[-1]) > MAX_LINE_BYTES:
                raise ValueError("not an ordinary log")
            yield lines
            size = _BATCH_BYTES


def _joined_records(line: bytes, decoder: msgspec.json.Decoder[T]) -> list[T]:
    try:
        return decoder.decode_lines(line)
    except (ValueError, RecursionError):
        return []


def _object_lines(path: Path, damage: Damage, is_sample: bool, bookmark: Bookmark) -> Iterator[tuple[int, bytes]]:
    """Yields the lines that may hold an object. Runs of other lines are skipped in bulk, as there can be millions."""
    number = bookmark.line_breaks
    reads = skipped_bytes = unfinished_bytes = 0
    is_checked = False
    # A real record takes a byte at least, however well it is compressed.
    max_reads = _SAMPLED_LINES if is_sample else ORDINARY_LINES + path.stat().st_size
    # A line that crosses the end of the buffer is read far more slowly than one within it.
    with open_log(path, buffer_bytes=_SAMPLE_BUFFER_BYTES if is_sample else _BATCH_BYTES) as file:
        if bookmark.offset:
            file.seek(bookmark.offset)
        while line := file.readline(MAX_LINE_BYTES + 1):
            number += 1
            reads += 1
            if number > ORDINARY_LINES and not is_checked:
                check_limits(path)
                is_checked = True
            if is_sample and (reads > max_reads or skipped_bytes > _SAMPLED_BYTES):
                return
            if reads > max_reads:
                message = mark(
                    "{path} expands to over {n:,} records, which is the limit for a compressed log of its size. "
                    "Decompress it, if it is a real log."
                )
                raise OverLimitError(phrase(message, path=path, n=max_reads))
            if len(line) > MAX_LINE_BYTES:
                damage.skip(number)
                skipped_bytes += len(line)
                while line and not line.endswith(b"\n") and not (is_sample and skipped_bytes > _SAMPLED_BYTES):
                    line = file.readline(MB)
                    skipped_bytes += len(line)
                if not line:  # The file ends within it.
                    number -= 1
                    break
            elif line.endswith(b"}\n") or _MAY_BE_RECORD.match(line):
                yield number, line
            elif not line.endswith(b"\n"):
                yield number, line
                unfinished_bytes = len(line) if damage.unfinished_line else 0
                number -= 1
                break  # What is written from now on is the rest of this line.
            else:
                junk = line + _following_junk(file)
                _count_junk(junk, number, damage)
                number += junk.count(b"\n") - 1
                skipped_bytes += len(junk)
        bookmark.offset = file.tell() - unfinished_bytes if file.seekable() else None
        bookmark.line_breaks = number


def _following_junk(file: io.BufferedReader) -> bytes:
    """Reads those of the buffered lines that come before the next one that may hold an object."""
    ahead = file.peek()
    if b"{" not in ahead:
        return file.read(ahead.rfind(b"\n") + 1)
    found = _OTHER_LINES.match(ahead)
    return file.read(found.end() if found else 0)


def _count_junk(lines: bytes, first_number: int, damage: Damage) -> None:
    """Counts the lines that are not blank."""
    if lines.isspace():
        return
    bare = lines.replace(codecs.BOM_UTF8, b"").translate(None, b" \t\r\v\f")
    if count := len(bare.split()):
        blank_lines = len(bare) - len(bare.lstrip())
        damage.skip(first_number + blank_lines, count)


def _decode_again(line: bytes, decoder: msgspec.json.Decoder[T], error: Exception) -> T:
    """Retries a line with the standard parser, which is slow to fail, but only if that might accept it."""
    if isinstance(error, msgspec.DecodeError) and not _NEEDS_STANDARD_PARSER.search(line):
        raise error
    return decode(line, decoder)


def decode(data: bytes | str, decoder: msgspec.json.Decoder[T]) -> T:
    """Decodes JSON, or raises `ValueError`.

    It falls back on the standard parser, which accepts more than msgspec does.
    """
    try:
        try:
            return decoder.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            text = data.decode(errors="replace") if isinstance(data, bytes) else data
            value = json.loads(text.lstrip("\ufeff\x00"), parse_constant=lambda _: None)
            return decoder.decode(without_surrogates(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def check_nesting(value: Any) -> None:
    """Raises `ValueError` for a value that later steps, which recurse, could not handle."""
    children = value.values() if isinstance(value, dict) else value
    for child in children:
        if isinstance(child, _CONTAINERS):
            break
    else:
        return  # flat, as most tools' arguments are
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            return
    raise ValueError("nested too deeply")


def _type_of(line: bytes) -> str | None:
    try:
        return decode(line, _TYPE_ONLY).type
    except ValueError:
        return None


def read_document(path: Path, decoder: msgspec.json.Decoder[T], *, skip: int = 0) -> T:
    """Reads a file that is one JSON value after its first `skip` bytes. Raises `InputError`."""
    too_large = phrase(mark("{path} is over the limit of {n} MB. Split it."), path=path, n=MAX_DOCUMENT_BYTES // MB)
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise OverLimitError(too_large)
    document = io.BytesIO()
    with open_log(path) as file:
        file.read(skip)
        while chunk := file.read(MB):  # one large read would reserve memory for the limit, however small the file
            document.write(chunk)
            if document.tell() > MAX_DOCUMENT_BYTES:
                raise OverLimitError(too_large)
    data = document.getvalue()
    try:
        return decode(data, decoder)
    except ValueError as error:
        message = phrase(
            mark("{path} is damaged or half-written ({reason}). Try again, or restore it."), path=path, reason=error
        )
        raise InputError(message) from None
