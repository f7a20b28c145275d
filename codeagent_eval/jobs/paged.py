"""Defines a long list that is cheap to pass between processes."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

import msgspec
import zstandard

T = TypeVar("T")
_PAGE_ITEMS = 64


class PageCache(Generic[T]):
    """Remembers the pages of the last list, so that a list that has grown compresses only those that differ.

    The items must not be changed in place.
    """

    def __init__(self) -> None:
        self._pages: dict[int, tuple[list[T], bytes]] = {}

    def compressed(self, number: int, items: list[T]) -> bytes:
        earlier, data = self._pages.get(number, (None, b""))
        self._pages[number] = items, data if items == earlier else _compressed(items)
        return self._pages[number][1]


def _compressed(items: list[T]) -> bytes:
    # It is copied, because the compressor returns a buffer that is as large as its input.
    return bytes(memoryview(zstandard.compress(msgspec.json.encode(items), 1)))


class Paged(Generic[T]):
    """Holds a read-only list in compressed pages, and decodes only the pages in use."""

    def __init__(self, kind: type[T], items: Iterable[T], pages_kept: int, cache: PageCache[T] | None = None) -> None:
        self._kind = kind
        self._pages_kept = pages_kept
        self._pages: list[bytes] = []
        self._decoded: dict[int, list[T]] = {}
        rest = iter(items)
        while page := list(islice(rest, _PAGE_ITEMS)):
            self._pages.append(cache.compressed(len(self._pages), page) if cache else _compressed(page))

    def __getitem__(self, position: int) -> T:
        page, offset = divmod(position, _PAGE_ITEMS)
        if page not in self._decoded:
            if len(self._decoded) >= self._pages_kept:
                del self._decoded[next(iter(self._decoded))]
            self._decoded[page] = self._decode(self._pages[page])
        return self._decoded[page][offset]

    def __iter__(self) -> Iterator[T]:
        """Iterates without caching any page, so another thread may call it."""
        return (item for page in self._pages for item in self._decode(page))

    def _decode(self, page: bytes) -> list[T]:
        return msgspec.json.decode(zstandard.decompress(page), type=list[self._kind])  # type: ignore[name-defined]
