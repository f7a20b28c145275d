"""Seeded draws. Each is a hash of its name, so it depends neither on those before it nor on Python's version."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class SeededRandom:
    def __init__(self, *name: object) -> None:
        self._name = "/".join(map(str, name))

    def of(self, *name: object) -> "SeededRandom":
        return SeededRandom(self._name, *name)

    def share(self) -> float:
        """From 0, up to 1."""
        return (int.from_bytes(hashlib.blake2b(self._name.encode(), digest_size=8).digest()) >> 11) / 2**53

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.share() * len(options))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return [items[n] for n in sorted(range(len(items)), key=lambda n: self.of(n).share())]
