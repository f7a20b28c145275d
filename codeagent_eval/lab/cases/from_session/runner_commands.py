"""Narrows the test commands that a log shows to some test files."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.changes import ChangeAction, Role
from codeagent_eval.analysis.changes.roles import is_test_name, role_of
from codeagent_eval.analysis.checks import runners
from codeagent_eval.analysis.shell import ShellCommand, parse, program_name
from codeagent_eval.lab.cases.from_session.logged_edits import Text
from codeagent_eval.lab.cases.from_session.workspace_builds import build_commands, manifest_of, script_of
from codeagent_eval.lab.cases.meanings import in_folder

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|e2e|testdata|__(?:tests|snapshots|mocks|fixtures)__)/")
_FOUND_BY_FOLDER = re.compile(r"(?:^|/)(?:tests/[^/]+\.rs|__tests__/[^/]+\.[cm]?[jt]sx?|test/[^/]+\.[cm]?js)$")
_GO_TEST = re.compile(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")
_LANGUAGES = {"py": "python", "go": "go", "rs": "rust", "rb": "ruby", "php": "php", "ex": "elixir", "exs": "elixir"}
_LANGUAGES |= dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), "javascript")
_MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini"),
    "javascript": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
}
# Each runner has its language, and the words that come before the files.
_RUNNERS = {
    "pytest": ("python", ()),
    "unittest": ("python", ()),
    "vitest": ("javascript", ("run",)),
    "jest": ("javascript", ()),
    "mocha": ("javascript", ()),
    "ava": ("javascript", ()),
    "bun": ("javascript", ("test",)),
    "deno": ("javascript", ("test",)),
    "node": ("javascript", ("--test",)),
    "tsx": ("javascript", ("--test",)),
    "go": ("go", ("test",)),
    "cargo": ("rust", ("test",)),
    "rspec": ("ruby", ()),
    "phpunit": ("php", ()),
    "mix": ("elixir", ("test",)),
}
_USUAL_COMMANDS = {"python": ("python -m pytest", "python -m unittest"), "go": ("go test",), "rust": ("cargo test",)}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SETTING_OPTIONS = ("-tags", "--features", "--config", "--import", "--require", "--loader", "--preload", "--ds")
_SETTING_FLAGS = ("--all-features", "--experimental-", "--allow-", "-short")
_PLAIN_LAUNCHERS = ("uv", "npx", "bunx", "pnpm", "yarn", "npm", "bundle", "poetry", "pipenv", "pdm")
_MOST_COMMANDS = 3
Reader = Callable[[str], Text]


class LoggedRun(NamedTuple):
    command: ShellCommand
    folder: str
    """This is where it ran, relative to the top of the repository."""
    whole: str
    """This is the command as it stands, for a runner that cannot be narrowed."""


class FileGroup(NamedTuple):
    """Holds the test files that one command can run, and the commands to try for them, the best first."""

    paths: list[str]
    commands: list[str]


def belongs_to_tests(path: str) -> bool:
    """Tells whether a file is a test, or data or a helper for one."""
    name = posixpath.basename(path)
    return not name.endswith(".md") and (is_test_name(name) or bool(_TEST_FOLDER.search(path)))


def groups_of(
    paths: Sequence[str], all_paths: Collection[str], runs: Sequence[LoggedRun], read: Reader
) -> list[FileGroup]:
    """Groups the files that hold tests by language and package. `runs` are the log's, the most telling first."""
    grouped = defaultdict(list)
    for path in filter(_holds_tests, paths):
        language = _LANGUAGES.get(path.rpartition(".")[2], "")
        grouped[language, _package_of(path, language, read)].append(path)
    groups = []
    for (language, package), files in grouped.items():
        commands = dict.fromkeys(_Narrowing(language, package, files, read).commands(runs))
        builds = build_commands(package, all_paths, read) if language == "javascript" else []
        groups.append(FileGroup(files, [" && ".join([*builds, command]) for command in commands][:_MOST_COMMANDS]))
    return [group for group in groups if group.commands]


def _holds_tests(path: str) -> bool:
    name = posixpath.basename(path)
    is_code = role_of(path, ChangeAction.EDIT) is Role.TEST
    return is_code and name != "conftest.py" and (is_test_name(name) or bool(_FOUND_BY_FOLDER.search(path)))


def _package_of(path: str, language: str, read: Reader) -> str:
    folder = posixpath.dirname(path)
    while folder and all(read(f"{folder}/{name}") is None for name in _MANIFESTS.get(language, ())):
        folder = posixpath.dirname(folder)
    return folder or "."


class _Narrowing:
    def __init__(self, language: str, package: str, paths: list[str], read: Reader) -> None:
        self._language = language
        self._package = package
        self._paths = paths
        self._read = read

    def commands(self, runs: Sequence[LoggedRun]) -> Iterator[str]:
        """Yields the log's command first, and then the same runner without its launcher, which may be missing."""
        logged = next(filter(None, (list(self._narrowed(run.command, run.folder)) for run in runs)), [])
        yield from logged
        usual = self._test_script() or ([] if logged else _USUAL_COMMANDS.get(self._language, ()))
        for command in (command for script in usual for command in parse(script)):
            yield from list(self._direct(command, self._package))[-1:]
        if not logged:
            yield from (run.whole for run in runs[:1])

    def _narrowed(self, command: ShellCommand, folder: str) -> Iterator[str]:
        if direct := list(self._direct(command, folder)):
            yield from direct
        elif command.name in _PACKAGE_MANAGERS and self._has_plain_test_script():
            separator = ["--"] if command.name == "npm" else []
            words = [command.name, "run", "test", *separator, *self._relative_paths(self._package)]
            yield in_folder(shlex.join(words), self._package)

    def _direct(self, command: ShellCommand, folder: str) -> Iterator[str]:
        program, args = runners.launched(command)
        name = program_name(program)
        language, opening = _RUNNERS.get(name, (None, ()))
        if language != self._language or (name != "vitest" and not set(opening) <= set(args)):
            return
        if name == "bun" and args[:1] != ["test"]:
            return  # `bun run test` starts a script.
        is_inside = self._package == "." or f"{folder}/".startswith(f"{self._package}/")
        holds_all = folder == "." or all(path.startswith(f"{folder}/") for path in self._paths)
        folder = folder if is_inside and holds_all else self._package
        ending = [*opening, *_settings(args), *self._targets(name, folder)]
        launcher = [command.program, *command.args][: len(command.args) - len(args)]
        variables = [
            f"{key}={shlex.quote(value)}" for key, value in command.env.items() if not re.search("[$/]", value)
        ]
        bare = ["python", "-m", name] if language == "python" else [name]
        is_portable = bool(launcher) and (launcher[0] in _PLAIN_LAUNCHERS or runners.is_interpreter(launcher[0]))
        is_portable = is_portable and not any("/" in word or word.startswith("--") for word in launcher)
        for start in ([*launcher, name] if is_portable else [name], bare):
            text = " ".join([*variables, shlex.join([*start, *ending])])
            is_in_package = language == "javascript" and start is bare and folder != "."
            yield in_folder(f'PATH="$PWD/node_modules/.bin:$PATH" {text}' if is_in_package else text, folder)

    def _targets(self, runner: str, folder: str) -> list[str]:
        paths = self._relative_paths(folder)
        if runner == "go":
            names = [name for path in self._paths for name in _GO_TEST.findall(self._read(path) or "")]
            packages = dict.fromkeys(f"./{posixpath.dirname(path)}" for path in paths)
            return [*packages, "-run", f"^({'|'.join(name for name in names if name != 'TestMain')})$"]
        if runner == "cargo":
            targets = [found[1] for path in paths if (found := re.fullmatch(r"tests/([^/]+)\.rs", path))]
            return [word for target in targets for word in ("--test", target)] if len(targets) == len(paths) else []
        return [f"./{path}" if runner == "bun" or path.startswith("-") else path for path in paths]

    def _relative_paths(self, folder: str) -> list[str]:
        return [path.removeprefix(f"{folder}/") for path in self._paths]

    def _test_script(self) -> list[str]:
        script = script_of(manifest_of(self._package, self._read), "test")
        return [script] if script and self._language == "javascript" else []

    def _has_plain_test_script(self) -> bool:
        """Tells whether files that are added to the package's `test` script narrow it, as they do a bare runner."""
        commands = [command for script in self._test_script() for command in parse(script)]
        if len(commands) != 1:
            return False
        program, args = runners.launched(commands[0])
        return program_name(program) in _RUNNERS and not runners.targets_of(program, args)


def _settings(args: list[str]) -> list[str]:
    """Returns the options that set a run up. The others choose tests or shape the output."""
    return [
        word
        for before, word in zip(("", *args), args, strict=False)
        if word.partition("=")[0] in _SETTING_OPTIONS or before in _SETTING_OPTIONS or word.startswith(_SETTING_FLAGS)
    ]
