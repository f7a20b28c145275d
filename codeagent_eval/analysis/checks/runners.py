"""Recognises test runners, compilers and linters, through whatever launches them."""

import re

from codeagent_eval.analysis.checks.check import CheckKind
from codeagent_eval.analysis.lazy_pattern import lazy_pattern
from codeagent_eval.analysis.shell import ShellCommand, program_name


def _table(tests: str, builds: str, lints: str) -> dict[str, CheckKind]:
    listed = {CheckKind.TEST: tests, CheckKind.BUILD: builds, CheckKind.LINT: lints}
    return {name: kind for kind, names in listed.items() for name in names.split()}


_PROGRAMS = _table(
    "pytest py.test unittest nose2 nosetests tox nox trial doctest jest vitest mocha ava jasmine karma tap gotestsum "
    "ginkgo ctest rspec phpunit pest bats Invoke-Pester invoke-pester vstest.console",
    "tsc vue-tsc tsgo mypy pyright basedpyright py_compile compileall javac kotlinc rustc gcc g++ cc c++ clang clang++ "
    "gfortran ninja webpack esbuild rollup msbuild",
    "flake8 pylint pyflakes pycodestyle eslint oxlint stylelint golangci-lint staticcheck checkstyle rubocop "
    "shellcheck pre-commit lint-imports",
)
# These do many things, so a sub-command or the name of a script must say which.
_DRIVER_NAMES = (
    "npm pnpm yarn bun deno go cargo mvn mvnw gradle gradlew sbt ant make gmake just task rake dotnet swift mix bazel "
    "next vite ng nx turbo playwright cypress ruff biome ty hatch flutter dart cmake manage.py setup.py django "
    "django-admin"
)
_DRIVERS = frozenset(_DRIVER_NAMES.split())
_TASKS = _table(
    "test tests t nextest verify e2e unit ci",
    "build compile typecheck type-check tsc package assemble compileJava test-compile build_ext all",
    "lint vet clippy checkstyle",
)
_CHECK_MEANS = {"cargo": CheckKind.BUILD, "ty": CheckKind.BUILD, "ruff": CheckKind.LINT, "biome": CheckKind.LINT}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_MANY_GOALS = ("mvn", "mvnw", "gradle", "gradlew", "make", "gmake", "ant", "sbt")
_LAUNCHERS = frozenset({"npx", "bunx", "pnpx", "uvx"})
_CONTAINERS = ("docker", "docker-compose", "podman")
_RUN_LAUNCHERS = frozenset({"uv", "poetry", "pipenv", "pdm", "rye", "pixi", "conda", "coverage", "bundle", "pipx"})
_VALUE_OPTION_NAMES = (
    "-C -n -p -w -j -W -X -f -pl --name --with --python --prefix --project --group --extra --directory --dir --cwd "
    "--filter --workspace --manifest-path --tb --timeout --maxfail --settings --parallel --verbosity --reporter"
)
_VALUE_OPTIONS = frozenset(_VALUE_OPTION_NAMES.split())
_NARROWING = ("--ignore=", "--deselect=", "--testPathIgnorePatterns=", "-Dtest=", "-run=", "-skip=")
_ASKS_ONLY = frozenset({"--version", "-version", "--help", "-h", "--collect-only", "--co", "--listTests", "--dry-run"})
_INTERPRETER = lazy_pattern(r"(?:python|pypy)[\d.]*|py|node|tsx|ts-node|ruby|perl|php|Rscript|julia|lua|java|bash|sh")
_TEST_SCRIPT = lazy_pattern(r"(?:run[_-]?(?:all[_-]?)?tests?|tests?|doctest)(?:\.(?:sh|py|js|ps1))?")
NAMES = _PROGRAMS.keys() | _DRIVERS | _LAUNCHERS | _RUN_LAUNCHERS


def is_interpreter(name: str) -> bool:
    return _INTERPRETER.fullmatch(name) is not None


def launched(command: ShellCommand) -> tuple[str, list[str]]:
    """Returns the program and arguments behind `uv run`, `npx`, `python -m` and the like."""
    program = command.program
    args = command.args
    while (inner := _launched_by(program_name(program), args)) is not None:
        program = inner
        args = args[args.index(inner) + 1 :]
    return program, args


def _launched_by(name: str, args: list[str]) -> str | None:
    """Returns the program that a launcher starts, or `None` if `name` is not acting as a launcher."""
    words = _operands(args)
    if len(words) > 1:
        if name in _RUN_LAUNCHERS and words[0] in ("run", "exec"):
            return words[1]
        if name in _PACKAGE_MANAGERS and words[0] in ("exec", "dlx", "x"):
            return words[1]
    if words:
        if name in _LAUNCHERS or (name in _PACKAGE_MANAGERS and words[0] in _PROGRAMS):
            return words[0]
        if is_interpreter(name) and _names_a_program(args, words[0]):
            return words[0]
    return _inside_container(args) if name in _CONTAINERS else None


def kind_of_runner(program: str, args: list[str]) -> CheckKind | None:
    name = program_name(program)
    if not _ASKS_ONLY.isdisjoint(args):
        return None
    if name in _PROGRAMS:
        return None if args[:1] == ["install"] else _PROGRAMS[name]
    if name in _DRIVERS:
        return _kind_of_task(name, args)
    if name in ("black", "prettier", "isort") and "--check" in args:
        return CheckKind.LINT
    if name == "node" and "--test" in args:
        return CheckKind.TEST
    if (name, *args[:1]) in (("node", "--check"), ("bash", "-n"), ("sh", "-n")):
        return CheckKind.BUILD
    return CheckKind.TEST if program != "test" and _TEST_SCRIPT.fullmatch(name) else None


def targets_of(program: str, args: list[str]) -> frozenset[str]:
    """Returns the arguments that narrow a run to some files or tests. A run of everything has none."""
    words = _operands(args) + [word for word in args if word.startswith(_NARROWING)]
    if program_name(program) in _DRIVERS:
        words = [word for word in words if word not in _TASKS and word not in ("run", "check", "clean")]
    return frozenset(word.removeprefix("./").rstrip("/") for word in words if word not in (".", "./...", "run"))


def _kind_of_task(name: str, args: list[str]) -> CheckKind | None:
    words = [word for word in _operands(args) if "=" not in word and not word.startswith("+")]
    if name in _PACKAGE_MANAGERS and words[:1] == ["ci"]:
        return None
    if "--build" in args or (name in ("make", "gmake") and not words):
        return CheckKind.BUILD
    if name == "ruff" and words[:1] == ["format"]:
        return CheckKind.LINT if "--check" in args else None
    if words[:1] in (["run"], ["run-script"], ["task"]):
        if name in ("go", "cargo", "dotnet", "swift"):
            return CheckKind.PROBE
        words = words[1:]
    found = set()
    goals = words if name in _MANY_GOALS else words[:1]
    for word in goals:
        if word == "check" or (word == "install" and name in ("mvn", "mvnw")):
            found.add(_CHECK_MEANS.get(name, CheckKind.TEST))
        found.update(_TASKS[part] for part in (word, *re.split("[:_-]", word)) if part in _TASKS)
    if CheckKind.TEST in found and not {"-DskipTests", "--no-run"}.isdisjoint(args):
        return CheckKind.BUILD
    return next((kind for kind in CheckKind if kind in found), None)


def _inside_container(args: list[str]) -> str | None:
    """Returns the first known program after the options and the image, which may be named like one."""
    start = next((n for n, word in enumerate(args) if word in ("exec", "run")), len(args))
    known = [word for word in args[start + 1 :] if word in NAMES or is_interpreter(word)]
    return known[1] if len(known) > 1 and args[args.index(known[0]) + 1] == known[1] else next(iter(known), None)


def _names_a_program(args: list[str], first: str) -> bool:
    """Tells whether an interpreter's first operand is a module or a file, rather than inline code."""
    return {"-c", "-e", "-", "-lc", "-n", "--check", "--test"}.isdisjoint(args[: args.index(first)])


def _operands(args: list[str]) -> list[str]:
    """Returns the arguments that are not options. Those after `--` are still options, since a runner passes them on."""
    return [
        word
        for before, word in zip(("", *args), args, strict=False)
        if not word.startswith("-") and before not in _VALUE_OPTIONS
    ]
