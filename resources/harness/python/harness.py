"""Runs an answer and its tests inside the sandbox, and reports what happened on descriptor 3."""

from __future__ import annotations

import json
import linecache
import os
import sys
import traceback
from types import CodeType, ModuleType

from .calling import brief, call, entry_point, explained
from .verdict import try_test_code
from .watch import SOLUTION

GRADER = "grader.py"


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
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    report(event="loaded")
    for test in job["tests"]:
        seen: dict = {}
        try:
            if "code" in test:
                seen = try_test_code(test, vars(module), job["entryPoint"], seen, report)
            else:
                function = entry_point(vars(module), job["entryPoint"])
                seen = described(call(function, test["input"], job["arities"]))
        except BaseException as error:
            seen = {name: shown() for name, shown in seen.items()}
            seen["error"] = explained(error)
        report(event="test", **seen)


def described(result: object) -> dict:
    """The host compares it with what is expected, which never enters the sandbox."""
    try:
        value = json.dumps(result, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return {"actual": brief.repr(result)}
    return {"value": value}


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
