"""Reads JSON and JSON Lines as agents really write them: cut short, mid-write, or with half an emoji."""

import codecs
import io
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import mark, mark_plural
from codeagent_eval.core.phrases import Words, phrase
from codeagent_eval.core.text import without_surrogates

MAX_LINE_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_NESTING = 100
_ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
T = TypeVar("T")
_CONTAINERS = (dict, list)


class Damage:
    """The lines of one file that had to be skipped."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        self.lines: list[int] = []
        self.unfinished_line: int | None = None

    def warnings(self) -> list[Words]:
        messages: list[Words] = []
        if self.lines:
            messages.append(
                phrase(
                    mark_plural(
                        "Skipped line {first} of {name}: it is not a valid record, or is over {size} MB "
                        "or {depth} levels deep.",
                        "Skipped {n} lines of {name}, starting with line {first}: they are not valid records, "
                        "or are over {size} MB or {depth} levels deep.",
                    ),
                    n=len(self.lines),
                    first=self.lines[0],
                    name=self._name,
                    size=MAX_LINE_BYTES // 2**20,
                    depth=MAX_NESTING,
                )
            )
        if self.unfinished_line:
            messages.append(
                phrase(
                    mark("Line {line} of {name} is half-written. It will be read once it is complete."),
                    line=self.unfinished_line,
                    name=self._name,
                )
            )
        return messages


class _Typed(msgspec.Struct):
    type: str


_TYPE_ONLY = msgspec.json.Decoder(_Typed)


def records(
    path: Path, decoder: msgspec.json.Decoder[T], types: Collection[str], damage: Damage
) -> Iterator[tuple[int, T]]:
    """Each line that decodes, with its number. The others go in `damage`, unless they are not of our `types`."""
    with open_log(path) as file:
        number = 0
        while line := file.readline(MAX_LINE_BYTES + 1):
            number += 1
            if len(line) > MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(2**20)
                damage.lines.append(number)
                continue
            try:
                record = decode(line, decoder)
            except ValueError:
                if not line.strip().removeprefix(codecs.BOM_UTF8) or _is_of_another_type(line, types):
                    continue
                if line.endswith(b"\n"):
                    damage.lines.append(number)
                else:
                    damage.unfinished_line = number
            else:
                yield number, record


def decode(data: bytes | str, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises `ValueError`. Falls back on the standard parser, which accepts more than msgspec does."""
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
    for child in value.values() if isinstance(value, dict) else value:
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


def _is_of_another_type(line: bytes, types: Collection[str]) -> bool:
    try:
        return decode(line, _TYPE_ONLY).type not in types
    except ValueError:
        return False


@contextmanager
def open_log(path: Path) -> Iterator[BinaryIO]:
    """The file as UTF-8, even if it is Zstandard or UTF-16. Damaged compression raises `InputError`."""
    with path.open("rb", buffering=2**16) as file:
        start = file.read(4)
        file.seek(0)
        if start == _ZSTANDARD_MAGIC:
            import zstandard

            try:
                yield io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
            except zstandard.ZstdError as error:
                message = phrase(
                    mark("{path} is damaged ({reason}). Restore it from a backup."), path=path, reason=error
                )
                raise InputError(message) from None
        elif start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # what a PowerShell redirection leaves
            yield io.BytesIO(file.read().decode("utf-16", errors="replace").encode())
        else:
            yield file


def read_document(path: Path, decoder: msgspec.json.Decoder[T]) -> T:
    """A file that is one JSON value. Raises `InputError`."""
    with open_log(path) as file:
        data = file.read(MAX_DOCUMENT_BYTES + 1) if path.stat().st_size <= MAX_DOCUMENT_BYTES else None
    if data is None or len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            phrase(mark("{path} is over the limit of {n} MB. Split it."), path=path, n=MAX_DOCUMENT_BYTES // 2**20)
        )
    try:
        return decode(data, decoder)
    except ValueError as error:
        message = phrase(
            mark("{path} is damaged or half-written ({reason}). Try again, or restore it."), path=path, reason=error
        )
        raise InputError(message) from None
