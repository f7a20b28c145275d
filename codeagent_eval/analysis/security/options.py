"""Tells a program's options from its operands."""

from collections.abc import Collection, Sequence
from itertools import pairwise

SSH_VALUED = frozenset({"-i", "-o", "-p", "-l", "-F", "-J", "-L", "-R", "-D", "-c", "-E", "-S", "-b", "-W"})


def operands(args: Sequence[str], valued: Collection[str] = (), stop_after: int | None = None) -> list[str]:
    """Returns the operands. Options in `valued` take the next word. After `stop_after` operands, every word is one."""
    found: list[str] = []
    words = iter(args)
    for word in words:
        if word == "--":
            break
        if word in valued:
            next(words, None)
        elif not word.startswith("-"):
            found.append(word)
            if len(found) == stop_after:
                break
    return [*found, *words]


def has_option(args: Sequence[str], letters: str, *names: str) -> bool:
    """Tells whether one of the short options is given, alone or in a cluster such as `-rf`, or one of the long ones."""
    for arg in args:
        if arg[:1] != "-":
            continue
        if arg.partition("=")[0] in names or (arg[1:].isalnum() and not set(letters).isdisjoint(arg)):
            return True
    return False


def values_of(args: Sequence[str], *names: str) -> list[str]:
    """Returns the values of options that are written as `--name value` or `--name=value`."""
    joined = [arg.partition("=")[2] for arg in args if "=" in arg and arg.partition("=")[0] in names]
    return [value for name, value in pairwise(args) if name in names] + joined
