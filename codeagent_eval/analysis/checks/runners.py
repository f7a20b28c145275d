"""Recognises test runners, compilers and linters, through whatever launches them."""

from functools import lru_cache
from itertools import pairwise

from codeagent_eval.analysis.checks.check import CheckKind
from codeagent_eval.analysis.shell import ShellCommand, program_name
from codeagent_eval.core.text.lazy_pattern import lazy_pattern


def _table(tests: str, builds: str, lints: str) -> dict[str, CheckKind]:
    listed = {CheckKind.TEST: tests, CheckKind.BUILD: builds, CheckKind.LINT: lints}
    return {name: kind for kind, names in listed.items() for name in names.split()}


_PROGRAMS = _table(
    "pytest py.test unittest nose2 nosetests tox nox trial doctest jest vitest mocha ava jasmine karma tap gotestsum "
    "ginkgo ctest rspec phpunit pest bats busted behave vscode-test Invoke-Pester invoke-pester vstest.console",
    "tsc vue-tsc tsgo mypy pyright basedpyright py_compile compileall javac kotlinc rustc gcc g++ cc c++ clang clang++ "
    "gfortran ninja webpack esbuild rollup msbuild svelte-check tsup pyrefly swiftc ghc",
    "flake8 pylint pyflakes pycodestyle eslint oxlint stylelint golangci-lint staticcheck checkstyle rubocop "
    "shellcheck pre-commit prek lint-imports lint-staged actionlint hadolint yamllint tflint phpstan psalm swiftlint "
    "ktlint detekt clang-tidy luacheck",
)
# These do many things, so a sub-command or the name of a script must say which.
_DRIVER_NAMES = (
    "npm pnpm yarn bun deno go cargo mvn mvnw gradle gradlew sbt ant make gmake just task rake dotnet swift mix bazel "
    "next vite ng nx turbo playwright cypress ruff biome ty hatch flutter dart cmake manage.py setup.py django "
    "django-admin mise hk poe invoke mage moon lerna rush composer rails artisan zig gleam stack cabal lein dune "
    "rebar3 meson xcodebuild forge terraform tofu helm astro nuxt nest vp buck2 pants"
)
_DRIVERS = frozenset(_DRIVER_NAMES.split())
_TASKS = _table(
    "test tests t nextest verify e2e unit ci spec",
    "build compile typecheck type-check types tsc mypy package assemble compileJava test-compile build_ext all",
    "lint vet clippy checkstyle analyze credo validate",
)
_BROAD_TASKS = frozenset({"check", "checks", "ci", "verify", "validate", "precommit", "pre-commit", "check-all"})
# A task named only with these words, such as `test:ci`, is not narrowed to a part of the project.
_WHOLE_PROJECT_WORDS = frozenset({"run", "check", "clean", "fix", "cov", "coverage", *_TASKS}) - {"e2e", "unit"}
_KINDS_IN_ORDER = tuple(CheckKind)
_TASK_SEPARATOR = lazy_pattern("[:_-]")
_CHECK_MEANS = {"cargo": CheckKind.BUILD, "ty": CheckKind.BUILD, "ruff": CheckKind.LINT, "biome": CheckKind.LINT}
_CHECK_MEANS |= {"hk": CheckKind.LINT, "deno": CheckKind.BUILD, "astro": CheckKind.BUILD}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_MANY_GOALS = ("mvn", "mvnw", "gradle", "gradlew", "make", "gmake", "ant", "sbt", "just", "turbo", "zig", "xcodebuild")
_LAUNCHERS = frozenset({"npx", "bunx", "pnpx", "uvx", "corepack", "rtk"})
_BEFORE_A_COMMAND = frozenset({"--", "exec", "run", "x", "--command"})
_TAKE_PATHS = frozenset({"git", "gh", "grep", "rg", "rm", "ls", "cat", "echo", "cp", "mv", "printf"})
_CONTAINERS = ("docker", "docker-compose", "podman")
_RUN_LAUNCHERS = frozenset({"uv", "poetry", "pipenv", "pdm", "rye", "pixi", "conda", "coverage", "bundle", "pipx"})
_MAY_LAUNCH = _LAUNCHERS | _RUN_LAUNCHERS | set(_PACKAGE_MANAGERS)
_VALUE_OPTION_NAMES = (
    "-C -n -p -w -j -W -X -f -pl --name --with --python --prefix --project --group --extra --directory --dir --cwd "
    "-F --filter --workspace --manifest-path --tb --timeout --maxfail --settings --parallel --verbosity --reporter "
    "--env-file"
)
_VALUE_OPTIONS = frozenset(_VALUE_OPTION_NAMES.split())
_NARROWING = ("--ignore=", "--deselect=", "--testPathIgnorePatterns=", "-Dtest=", "-run=", "-skip=")
_ASKS_ONLY = frozenset({"--version", "-version", "--help", "-h", "--collect-only", "--co", "--listTests", "--dry-run"})
_INTERPRETER = lazy_pattern(r"(?:python|pypy)[\d.]*|py|node|tsx|ts-node|ruby|perl|php|Rscript|julia|lua|java|bash|sh")
_TEST_SCRIPT = lazy_pattern(r"(?:run[_-]?(?:all[_-]?)?tests?|tests?|doctest)(?:\.(?:sh|py|js|ps1))?")
_INSTALLED_TOOLS = _PROGRAMS.keys() | {"biome", "playwright", "cypress", "turbo", "nx", "vite", "next", "prettier"}
NAMES = _PROGRAMS.keys() | _DRIVERS | _LAUNCHERS | _RUN_LAUNCHERS


@lru_cache(maxsize=1024)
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
    if name in _TAKE_PATHS:  # These are most commands.
        return None
    words = _operands(args) if name in _MAY_LAUNCH or is_interpreter(name) else []
    if len(words) > 1:
        if name in _RUN_LAUNCHERS and words[0] in ("run", "exec"):
            return words[1]
        if name in _PACKAGE_MANAGERS and words[0] in ("exec", "dlx", "x"):
            return words[1]
    if words:
        if name in _LAUNCHERS or (name in _PACKAGE_MANAGERS and words[0] in _INSTALLED_TOOLS):
            return words[0]
        if is_interpreter(name) and _names_a_program(args, words[0]):
            return words[0]
    if name in _CONTAINERS:
        return _inside_container(args)
    if _BEFORE_A_COMMAND.isdisjoint(args):
        return None
    is_wrapper = name == "mise" or not (name in NAMES or is_interpreter(name))
    return _wrapped_runner(args) if is_wrapper else None


def _wrapped_runner(args: list[str]) -> str | None:
    """Returns the known runner that any other tool starts, as in `vault-tool run --env ci -- pytest`."""
    return next((word for before, word in pairwise(args) if before in _BEFORE_A_COMMAND and word in NAMES), None)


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
    if name in _CONTAINERS and "build" in _operands(args)[:2]:
        return CheckKind.BUILD
    if name == "node" and "--test" in args:
        return CheckKind.TEST
    if (name, *args[:1]) in (("node", "--check"), ("bash", "-n"), ("sh", "-n")):
        return CheckKind.BUILD
    return CheckKind.TEST if "test" in name and program != "test" and _TEST_SCRIPT.fullmatch(name) else None


def targets_of(program: str, args: list[str]) -> frozenset[str]:
    """Returns the arguments that narrow a run to some files or tests. A run of everything has none."""
    words = _operands(args) + [word for word in args if word.startswith(_NARROWING)]
    if program_name(program) in _DRIVERS:
        words = [word for word in words if not _WHOLE_PROJECT_WORDS.issuperset(_TASK_SEPARATOR.split(word))]
    paths = (word.removeprefix("./").removesuffix("...").rstrip("/") for word in words if not _is_no_target(word))
    return frozenset(filter(None, paths))


def _is_no_target(word: str) -> bool:
    return word in (".", "run") or word.startswith("+")  # `+nightly` picks a toolchain.


def runs_all_checks(program: str, args: list[str]) -> bool:
    """Tells whether a task's name says that it runs tests, builds and linters together, as `make check` does."""
    name = program_name(program)
    return name in _DRIVERS and name not in _CHECK_MEANS and not _BROAD_TASKS.isdisjoint(_operands(args)[:2])


def _kind_of_task(name: str, args: list[str]) -> CheckKind | None:
    words = [word for word in _operands(args) if "=" not in word and not word.startswith("+")]
    if name in _PACKAGE_MANAGERS and words[:1] == ["ci"]:
        return None
    if "--build" in args or (name in ("make", "gmake") and not words):
        return CheckKind.BUILD
    if words[:1] in (["format"], ["fmt"]) and "--check" in args:
        return CheckKind.LINT
    if words[:1] in (["workspace"], ["workspaces"]):
        words = words[2:]
    if words[:1] in (["run"], ["run-script"], ["task"]):
        if name in ("go", "cargo", "dotnet", "swift"):
            return CheckKind.PROBE
        words = words[1:]
    if name == "nx" and words[:1] in (["run-many"], ["affected"]):
        words = words[1:]
    found: set[CheckKind | None] = set()
    goals = words if name in _MANY_GOALS else words[:1]
    for word in goals:
        if word in ("check", "checks") or (word == "install" and name in ("mvn", "mvnw")):
            found.add(_CHECK_MEANS.get(name, CheckKind.TEST))
        if "/" not in word and "." not in word:  # `bun scripts/seed-test-data.ts` names a file, and not a task.
            found.update(map(_TASKS.get, (word, *_TASK_SEPARATOR.split(word))))
    if CheckKind.TEST in found and not {"-DskipTests", "--no-run"}.isdisjoint(args):
        return CheckKind.BUILD
    return next((kind for kind in _KINDS_IN_ORDER if kind in found), None)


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
    if not _VALUE_OPTIONS.isdisjoint(args):
        args = [word for before, word in pairwise(("", *args)) if before not in _VALUE_OPTIONS]
    return [word for word in args if word[:1] != "-"]
