"""Stand-ins for the answer that return nonsense. Test code that objects to none of them can tell nothing."""

from __future__ import annotations

import inspect

NONSENSE = (
    lambda _: None,
    lambda use: _pliant(False, use),
    lambda use: _pliant(True, use),
    lambda use: _pliant(True, use, is_hollow=True),
)
_MOST_USES = 10_000
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")


class Overused(BaseException):
    """Test code may loop until it gets what it waits for."""


def decoy(make, original: object):
    """Returns a function to put in the place of `original`. `make` is one of `NONSENSE`."""
    uses = iter(range(_MOST_USES))

    def use(value: object) -> object:
        if next(uses, None) is None:
            raise Overused
        return value

    result = make(use)

    async def later(*_: object, **__: object) -> object:
        return use(result)

    return later if inspect.iscoroutinefunction(original) else lambda *_, **__: use(result)


def _pliant(truth: bool, use, *, is_hollow: bool = False) -> object:
    """Returns a value that survives whatever is done with it, so that the test code gets as far as its assertions.

    Every comparison with it gives `truth`. The attributes and items of a hollow one are `None`.
    """

    def giving(value: object):
        return lambda *_, **__: use(value)

    def itself(self, *_: object, **__: object) -> object:
        return use(self)

    part, number = giving(None) if is_hollow else itself, 7919 if truth else 0
    operators = [*_ARITHMETIC, *(f"r{each}" for each in _ARITHMETIC), "neg", "pos", "abs", "round", "call", "enter"]
    methods = {
        **dict.fromkeys(operators, itself),
        **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge", "bool", "contains"), giving(truth)),
        **dict.fromkeys(("int", "index", "hash"), giving(number)),
        **dict.fromkeys(("setitem", "delitem", "exit"), giving(None)),
        "getattr": part,
        "getitem": part,
        "float": giving(float(number)),
        "len": giving(int(truth)),
        "format": giving("nonsense"),
        "iter": lambda self: iter([self]),
    }
    return type("Nonsense", (), {f"__{name}__": each for name, each in methods.items()})()
