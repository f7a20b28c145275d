"""Runs an answer and its tests inside the sandbox, and reports what happened on descriptor 3."""

from __future__ import annotations

import builtins
import inspect
import io
import json
import linecache
import os
import re
import reprlib
import sys
import traceback
from types import CodeType, ModuleType

SOLUTION, TESTS, GRADER = "solution.py", "tests.py", "grader.py"
MOST_DECOY_CALLS = 10_000
brief = reprlib.Repr()
brief.maxlist = brief.maxtuple = brief.maxdict = brief.maxset = 40
brief.maxstring = brief.maxother = brief.maxlong = 400


def main() -> None:
    with open("job.json", encoding="utf-8") as file:
        job = json.load(file)
    os.remove("job.json")
    token, channel, encode = job.pop("token"), os.fdopen(os.dup(3), "w"), json.JSONEncoder(allow_nan=False).encode
    os.close(3)

    def report(**event: object) -> None:
        channel.write(f"\n{token}{encode(event)}\n")
        channel.flush()

    try:
        (grade if job["script"] else try_out)(job, report)
    except Exception as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
        heading = ["Traceback (most recent call last):\n"] if frames else []
        lines = traceback.format_exception_only(type(error), error)
        sys.exit("".join([*heading, *traceback.format_list(frames), *lines]).rstrip())


def compiled(source: str, name: str) -> CodeType:
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    return compile(source, name, "exec", dont_inherit=True)


def try_out(job: dict, report) -> None:
    with open(SOLUTION, encoding="utf-8", errors="replace") as file:
        code = compiled(file.read(), SOLUTION)
    report(event="compiled")
    module = ModuleType("__main__" if job["asProgram"] else "solution")
    module.__file__ = os.path.abspath(SOLUTION)
    sys.modules["harness"], sys.modules[module.__name__] = sys.modules["__main__"], module
    exec(code, vars(module))
    report(event="loaded")
    for test in job["tests"]:
        seen: dict = {}
        try:
            if "code" in test:
                seen = try_test_code(test["code"], test["helpers"], vars(module), job["entryPoint"], seen)
            else:
                function = entry_point(vars(module), job["entryPoint"])
                seen = described(call(function, test["input"], job["arities"]))
        except BaseException as error:
            seen = {name: shown() for name, shown in seen.items()}
            seen["error"] = explained(error)
        report(event="test", **seen)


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


def described(result: object) -> dict:
    """The host compares it with what is expected, which never enters the sandbox."""
    is_set = isinstance(result, (set, frozenset))
    try:
        value = json.dumps(list(result) if is_set else result, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return {"actual": brief.repr(result)}
    return {"value": value, "unordered": is_set}


def try_test_code(source: str, helpers: str, namespace: dict, name: str, seen: dict) -> dict:
    """Raises what a failing test does. Test code that can tell nothing about the answer gives a `fault`."""
    try:
        code, given = compiled(source, TESTS), {"__name__": "solution"}
        exec(compiled(helpers, "helpers.py"), given)
    except (SyntaxError, ValueError) as error:
        return {"fault": "broken", "error": explained(error)}
    originals = {key: value for key, value in given.items() if inspect.isfunction(value) and key != name}
    try:
        run_test_code(code, source, namespace, originals, name, seen)
    except ModuleNotFoundError as error:
        if any(each.filename == SOLUTION for each in traceback.extract_tb(error.__traceback__)):
            raise
        return {"fault": "broken", "error": explained(error)}
    return {} if SOLUTION in source or can_fail(code, source, namespace, originals, name) else {"fault": "idle"}


def can_fail(code: CodeType, source: str, namespace: dict, originals: dict, name: str) -> bool:
    """Whether it notices when the answer is swapped for one that returns nothing, or nonsense."""
    own = [key for key, value in namespace.items() if not key.startswith("__") and not inspect.ismodule(value)]
    kept, streams = dict(namespace), (sys.stdout, sys.stderr)
    sys.stdout = sys.stderr = io.StringIO()
    try:
        for result in (None, object()):
            replies = iter([result] * MOST_DECOY_CALLS)  # a test may loop until it gets what it waits for
            namespace.update(dict.fromkeys([name.partition(".")[0]] if name else own, decoy(replies)))
            run_test_code(code, source, namespace, originals, name, {})
    except BaseException:
        return True
    finally:
        namespace.update(kept)
        sys.stdout, sys.stderr = streams
    return False


def decoy(replies):
    return lambda *_, **__: next(replies)


def run_test_code(code: CodeType, source: str, namespace: dict, originals: dict, name: str, seen: dict) -> None:
    """In a copy of the answer's names, so that neither hides the other's helpers, and built-ins are the real ones."""
    scope = {key: value for key, value in namespace.items() if key == name or not hasattr(builtins, key)}
    if not name and scope.keys().isdisjoint(code.co_names):
        scope = dict(namespace)  # what is tested has the name of a built-in
    scope.update(originals)
    candidate = entry_point(namespace, name) if name else None
    if inspect.isroutine(candidate):
        candidate = watched(candidate, seen)
        scope[name] = candidate
    scope["__name__"], before = "__main__", dict(scope)
    if "unittest" in source:
        import unittest

        unittest.main = lambda *_, **__: None
    exec(code, scope)
    for key, value in [(key, value) for key, value in scope.items() if before.get(key) is not value]:
        if inspect.isclass(value):
            run_test_class(value)
        elif inspect.isfunction(value) and (key == "check" or key.startswith("test")) and not is_called(key, source):
            run_test(value, candidate)


def is_called(name: str, source: str) -> bool:
    lines = (each.lstrip() for each in source.split("\n") if f"{name}(" in each)
    return any(
        re.search(rf"(?<![\w.]){name}\(", each) for each in lines if not each.startswith(("def ", "async ", "#"))
    )


def run_test(test, candidate: object = None) -> None:
    result = awaited(test() if accepts(test) else test(candidate))
    if result is False:
        raise AssertionError(f"{test.__name__} returned False")


def run_test_class(kind: type) -> None:
    unittest = sys.modules.get("unittest")
    if unittest and issubclass(kind, unittest.TestCase):
        tests = unittest.defaultTestLoader.loadTestsFromTestCase(kind)
        # Only a skip that is declared: one that is raised could be the answer's.
        marked = [(each, kind, getattr(each, each._testMethodName)) for each in tests]
        wanted = [each[0] for each in marked if not any(getattr(it, "__unittest_skip__", False) for it in each)]
        unittest.TestSuite(wanted).debug()
    elif kind.__name__.startswith("Test"):
        for method in [each for each in dir(kind) if each.startswith("test")]:
            instance = kind()
            if hasattr(instance, "setup_method"):
                run_test(instance.setup_method, getattr(instance, method))
            run_test(getattr(instance, method))


def watched(function, seen: dict):
    def candidate(*arguments: object, **named: object) -> object:
        seen.clear()
        seen["input"] = lambda: ", ".join(
            [*map(brief.repr, arguments), *(f"{k}={brief.repr(v)}" for k, v in named.items())]
        )
        result = function(*arguments, **named)
        seen["actual"] = lambda: brief.repr(result)
        if equals_anything(result):
            raise AssertionError("it returned something that claims to equal anything")
        return result

    return candidate


def equals_anything(value: object, depth: int = 0) -> bool:
    if type(value) in (int, float, str, bool, bytes, type(None)):
        return False
    if type(value) in (list, tuple, dict):
        parts = value.values() if isinstance(value, dict) else value
        return depth < 8 and any(equals_anything(each, depth + 1) for each in parts)
    try:
        return any(value == one and value == other for one, other in ((1, 2), ("a", "b"), ([1], [2]), ((1,), (2,))))
    except Exception:
        return False


def explained(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: it called exit({brief.repr(error.code)})"
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in (SOLUTION, TESTS)]
    words = traceback.format_exception_only(type(error), error)[-1].strip()[:1000]
    return f"{words}\n{frames[-1].filename}:{frames[-1].lineno}: {frames[-1].line}" if frames else words


def grade(job: dict, report) -> None:
    script, values = compiled(job["script"], GRADER), job["values"]
    own = [script]
    for code in own:
        own += [each for each in code.co_consts if isinstance(each, CodeType)]

    class Output:
        """Tells what the script prints from what the answer prints while the script runs it."""

        def write(self, text: str) -> int:
            caller = sys._getframe(1).f_code
            if any(caller is each for each in own):
                report(event="said", text=text)
            return sys.__stdout__.write(text)

        def __getattr__(self, name: str) -> object:
            return getattr(sys.__stdout__, name)

    sys.stdout = Output()
    accessors = {"get_input": lambda: values["test_input"], "get_answer": lambda: values["reference_answer"]}
    exec(script, {"__name__": "__main__", "json": json, "os": os, "sys": sys, **values, **accessors})
    report(event="loaded")


main()
