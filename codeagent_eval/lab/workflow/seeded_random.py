"""Provides random draws that are the same on every machine and version of Python."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class SeededRandom:
    """Stands for one random draw, which is a hash of its name and so does not depend on earlier draws."""

    def __init__(self, *name: object) -> None:
        self._name = "/".join(map(str, name))

    def of(self, *name: object) -> "SeededRandom":
        """Returns an independent draw, whose name extends this one's."""
        return SeededRandom(self._name, *name)

    def share(self) -> float:
        """Returns a number that is at least 0 and less than 1."""
        return (int.from_bytes(hashlib.blake2b(self._name.encode(), digest_size=8).digest()) >> 11) / 2**53

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.share() * len(options))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return [items[n] for n in sorted(range(len(items)), key=lambda n: self.of(n).share())]
