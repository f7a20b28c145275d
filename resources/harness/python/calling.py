"""Calls the answer's function, and puts what came of it into words."""

from __future__ import annotations

import inspect
import reprlib
import traceback

from .watch import SOLUTION, TESTS

brief = reprlib.Repr()
brief.maxlist = brief.maxtuple = brief.maxdict = brief.maxset = 40
brief.maxstring = brief.maxother = brief.maxlong = 400


def entry_point(namespace: dict, name: str):
    owner, _, method = name.partition(".")
    if owner not in namespace:
        raise NameError(f"the answer does not define {owner}")
    return getattr(namespace[owner](), method) if method else namespace[owner]


def call(function, given: object, arities: list[int]) -> object:
    if isinstance(given, list) and all(accepts(function, *[None] * count) for count in arities):
        result = function(*given)
    elif isinstance(given, dict) and given and accepts(function, **given):
        result = function(**given)
    elif given is None and accepts(function):
        result = function()
    else:
        result = function(*given) if isinstance(given, list) and not accepts(function, given) else function(given)
    return awaited(result)


def awaited(result: object) -> object:
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return result


def accepts(function, /, *arguments: object, **named: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **named)
    except TypeError:
        return False
    except ValueError:  # a built-in with no signature
        pass
    return True


def explained(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: it called exit({brief.repr(error.code)})"
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in (SOLUTION, TESTS)]
    words = traceback.format_exception_only(type(error), error)[-1].strip()[:1000]
    return f"{words}\n{frames[-1].filename}:{frames[-1].lineno}: {frames[-1].line}" if frames else words
