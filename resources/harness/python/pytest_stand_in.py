"""Offers the commonly used parts of pytest, which the sandbox does not have."""

from __future__ import annotations

import math
import re
from types import ModuleType, SimpleNamespace

from .watch import Skipped, Unrunnable


class Mark:
    def __init__(self, name: str, arguments: tuple = (), options: dict | None = None) -> None:
        self.name, self.arguments, self.options = name, arguments, options or {}

    def __call__(self, *arguments: object, **options: object) -> object:
        if len(arguments) == 1 and callable(arguments[0]) and not options:
            arguments[0].pytestmark = [*getattr(arguments[0], "pytestmark", ()), self]
            return arguments[0]
        return Mark(self.name, arguments, options)


class Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


class Param:
    def __init__(self, *values: object, marks: object = (), **_: object) -> None:
        self.values, self.pytestmark = values, marks


class Fixture:
    def __init__(self, function=None, *, scope="function", params=None, autouse=False, name="", **_: object) -> None:
        self.function, self.scope, self.params, self.autouse, self.name = function, scope, params, autouse, name

    def __call__(self, function) -> Fixture:
        self.function = function
        return self


class Raises:
    def __init__(self, expected: type, *, match: str | None = None) -> None:
        self._expected, self._pattern = expected, match

    def __enter__(self) -> Raises:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _frames: object) -> bool:
        if error is None:
            raise AssertionError(f"DID NOT RAISE {self._expected}")
        self.type, self.value = kind, error
        return isinstance(error, self._expected) and (self._pattern is None or self.match(self._pattern))

    def match(self, pattern: str) -> bool:
        if not re.search(pattern, str(self.value)):
            raise AssertionError(f"{str(self.value)!r} does not match {pattern!r}")
        return True


class Approx:
    def __init__(self, expected: object, rel: float | None = None, abs: float | None = None, nan_ok=False) -> None:
        self._expected, self._nan_ok = expected, nan_ok
        self._relative = rel if rel is not None else 1e-6 if abs is None else 0
        self._absolute = 1e-12 if abs is None else abs

    def __eq__(self, actual: object) -> bool:
        return self._is_near(actual, self._expected)

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"

    def _is_near(self, actual, expected) -> bool:
        if isinstance(expected, dict):
            has_keys = isinstance(actual, dict) and actual.keys() == expected.keys()
            return has_keys and all(self._is_near(actual[key], each) for key, each in expected.items())
        if isinstance(expected, (list, tuple)):
            has_length = isinstance(actual, (list, tuple)) and len(actual) == len(expected)
            return has_length and all(map(self._is_near, actual, expected))
        if isinstance(expected, bool):
            return actual is expected
        try:
            if actual == expected or math.isinf(abs(expected)):
                return actual == expected
            if math.isnan(abs(expected)):
                return self._nan_ok and math.isnan(abs(actual))
            return abs(actual - expected) <= max(self._relative * abs(expected), self._absolute)
        except TypeError:
            return False


def pytest_module() -> ModuleType:
    def raises(expected: type, *call: object, **options: object) -> Raises:
        if not call:
            return Raises(expected, **options)
        with Raises(expected) as caught:
            call[0](*call[1:], **options)
        return caught

    def fail(reason: str = "", **_: object) -> None:
        raise AssertionError(reason)

    def skip(*_: object, **__: object) -> None:
        raise Skipped

    def lacking(name: str) -> None:
        raise AttributeError(name) if name.startswith("__") else Unrunnable(f"pytest.{name} is not available")

    module = ModuleType("pytest")
    vars(module).update(mark=Marks(), param=Param, fixture=Fixture, approx=Approx, raises=raises, fail=fail)
    # The tests are run once the test code has ended, so `main` has nothing to do.
    vars(module).update(skip=skip, xfail=skip, main=lambda *_, **__: 0, __getattr__=lacking)
    return module


def _tmp_path():
    import pathlib
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yield pathlib.Path(folder)


def _capsys():
    import contextlib
    import io
    from collections import namedtuple

    def readouterr() -> tuple:
        texts = namedtuple("Captured", "out err")(out.getvalue(), err.getvalue())
        for each in (out, err):
            each.seek(0)
            each.truncate()
        return texts

    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        yield SimpleNamespace(readouterr=readouterr)


BUILT_IN_FIXTURES = {"tmp_path": Fixture(_tmp_path), "capsys": Fixture(_capsys)}
