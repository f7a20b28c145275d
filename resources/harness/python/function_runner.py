"""Runs `check`, `test…` functions and `Test…` classes as pytest would, unless the test code has run them itself."""

from __future__ import annotations

import inspect
import itertools
from contextlib import ExitStack
from types import SimpleNamespace

from .calling import accepts, awaited
from .pytest_stand_in import BUILT_IN_FIXTURES, Fixture, Param
from .rewriting import is_test_name
from .watch import Unrunnable, Watch


class FunctionRunner:
    def __init__(self, scope: dict, candidate: object, watch: Watch) -> None:
        self._scope, self._candidate, self._watch = scope, candidate, watch
        self._lasting: dict = {}
        self._at_the_end = ExitStack()

    def run(self, defined: dict) -> None:
        """`defined` holds the functions and classes that the test code has defined."""
        watch, scope = self._watch, self._scope
        functions = [(name, it) for name, it in defined.items() if is_test_name(name) and inspect.isfunction(it)]
        classes = [it for name, it in defined.items() if name.startswith("Test") and inspect.isclass(it)]
        run_already = set(watch.entered)
        with self._at_the_end:
            if functions or classes:
                _set_up(scope.get, "module", None, self._at_the_end)
            for kind in filter(accepts, classes):
                self._run_class(kind, run_already)
            # One that takes arguments may be a helper, which shows once the others have called it.
            for name, function in sorted(functions, key=lambda each: bool(_needs(each[1]))):
                is_helper = name == "check" and len(_needs(function)) > 1
                if not is_helper and name not in watch.entered:
                    self._run_test(name, function, None)

    def _run_class(self, kind: type, run_already: set) -> None:
        names = [each for each in dir(kind) if each.startswith("test") and callable(getattr(kind, each))]
        with ExitStack() as clean_up:
            _set_up(lambda name: getattr(kind, name, None), "class", kind, clean_up)
            for name in names:
                if f"{kind.__name__}.{name}" not in run_already:
                    self._run_test(name, getattr(kind(), name), kind)
        for name, inner in vars(kind).items():
            if name.startswith("Test") and inspect.isclass(inner):
                self._run_class(inner, run_already)

    def _run_test(self, name: str, test, kind: type | None) -> None:
        members = {key: getattr(kind, key) for key in dir(kind) if not key.startswith("__")} if kind else {}
        fixtures = BUILT_IN_FIXTURES.copy()
        for key, value in [*self._scope.items(), *members.items()]:
            if type(value) is Fixture:
                fixtures[value.name or key] = value
        marks = _marks_of(test, kind, SimpleNamespace(pytestmark=self._scope.get("pytestmark", ())))
        for given, own_marks in _variants(marks, fixtures, _needs(test)):
            active = {each.name: each for each in marks + own_marks if _applies(each, self._scope)}
            if active.keys() & {"skip", "skipif"} or getattr(test, "__unittest_skip__", False):
                continue
            before = self._watch.mark()
            try:
                self._call(name, test, kind, fixtures, given)
            except BaseException as error:
                self._watch.blame(error)
            if "xfail" in active:
                has_passed = self._watch.mark()[1] == before[1]
                self._watch.go_back(before)
                if has_passed and active["xfail"].options.get("strict"):
                    self._watch.passed_unexpectedly(name)

    def _call(self, name: str, test, kind: type | None, fixtures: dict, given: dict) -> None:
        owner = kind and kind()
        test = getattr(owner, name) if kind else test

        def value_of(wanted: str, asker: Fixture | None = None) -> object:
            if wanted == "request":
                return SimpleNamespace(param=given.get(asker), addfinalizer=clean_up.callback)
            if wanted == "self" and owner:
                return owner
            if wanted not in given and wanted not in fixtures:
                return self._candidate_for(name, wanted, test)
            if wanted not in given:
                fixture = fixtures[wanted]
                lasts = fixture.scope != "function" and not fixture.params
                kept = self._lasting if lasts else given
                if wanted not in kept:
                    made = fixture.function(**{each: value_of(each, fixture) for each in _needs(fixture.function)})
                    kept[wanted] = _started(made, self._at_the_end if lasts else clean_up)
                return kept[wanted]
            return given[wanted]

        with ExitStack() as clean_up:
            for key in [key for key, each in fixtures.items() if each.autouse]:
                value_of(key)
            if kind:
                _set_up(lambda key: getattr(owner, key, None), "method", test, clean_up)
            else:
                _set_up(self._scope.get, "function", test, clean_up)
            result = awaited(test(**{each: value_of(each) for each in _needs(test)}))
            for _ in result if inspect.isgenerator(result) else ():
                pass
            self._watch.returned(result, name)

    def _candidate_for(self, name: str, wanted: str, test) -> object:
        is_alone = _needs(test) == [wanted] and wanted not in ("monkeypatch", "mocker", "caplog", "capfd", "tmpdir")
        if self._candidate is None or not (is_alone or wanted == "candidate"):
            raise Unrunnable(f"nothing gives {name} its argument {wanted}")
        return self._candidate


def _needs(function) -> list[str]:
    """Returns the parameters that need a value. `mock.patch` fills the first ones itself."""
    parameters = inspect.signature(function).parameters.values()
    names = [
        it.name for it in parameters if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    ]
    patched = [each for each in getattr(function, "patchings", ()) if repr(each.new) == "sentinel.DEFAULT"]
    return names[len(patched) :]


def _set_up(find, level: str, subject: object, clean_up: ExitStack) -> None:
    def run(name: str) -> None:
        if function := find(name):
            function() if accepts(function) else function(subject)

    run(f"setup_{level}")
    clean_up.callback(run, f"teardown_{level}")


def _started(made: object, clean_up: ExitStack) -> object:
    if inspect.isgenerator(made):
        clean_up.callback(next, made, None)
        return next(made)
    return awaited(made)


def _marks_of(*owners: object) -> list:
    found = [getattr(each, "pytestmark", ()) for each in owners]
    return [mark for each in found for mark in (each if isinstance(each, (list, tuple)) else [each])]


def _applies(mark, scope: dict) -> bool:
    if mark.name not in ("skipif", "xfail"):
        return True
    condition = mark.arguments[0] if mark.arguments else mark.options.get("condition", True)
    return bool(eval(condition, scope) if isinstance(condition, str) else condition)


def _variants(marks: list, fixtures: dict, needs: list[str]):
    """Yields the arguments and the marks of each run of a test. A fixture's parameter is keyed by the fixture."""
    axes = [_rows(*each.arguments, **each.options) for each in marks if each.name == "parametrize"]
    used = list(needs)
    for name in used:
        if fixture := fixtures.get(name):
            used += [each for each in _needs(fixture.function) if each not in used]
            axes += [[({fixture: each}, []) for each in fixture.params]] if fixture.params else []
    for rows in itertools.product(*axes):
        yield {key: it for row, _ in rows for key, it in row.items()}, [each for _, own in rows for each in own]


def _rows(argnames, argvalues, indirect: object = False, **_: object) -> list:
    if indirect:
        raise Unrunnable("indirect parameters are not available")
    names = argnames.replace(",", " ").split() if isinstance(argnames, str) else argnames
    is_bare = isinstance(argnames, str) and len(names) == 1
    rows = [each if type(each) is Param else Param(each) if is_bare else Param(*each) for each in argvalues]
    return [(dict(zip(names, each.values)), _marks_of(each)) for each in rows]
