"""Describes one command in the terms by which a failure is matched with its retry."""

import re
from functools import cached_property

from codeagent_eval.analysis.checks.runners import is_interpreter, launched
from codeagent_eval.analysis.shell import ShellCommand, program_name


def _index(groups: dict[str, str]) -> dict[str, str]:
    return {member: name for name, members in groups.items() for member in members.split()}


# The programs of one family can stand in for each other.
_FAMILIES = _index(
    {
        "npm": "npm pnpm yarn bun deno npx pnpx bunx corepack",
        "python": "python python2 python3 py",
        "pip": "pip pip3 uv poetry pipenv pdm conda",
        "make": "make gmake just mise task",
        "gradle": "gradle gradlew mvn mvnw",
        "docker": "docker docker-compose podman podman-compose",
        "node": "node tsx ts-node",
        "grep": "grep ggrep rg select-string findstr",
        "find": "find fd fdfind",
        "head": "head tail select-object",
        "sed": "sed gsed",
        "pwsh": "pwsh powershell",
    }
)
_PURPOSES = _index(
    {
        "test": "test tests t nextest pytest unittest jest vitest mocha rspec phpunit",
        "lint": "lint clippy eslint flake8 golangci-lint",
        "typecheck": "typecheck type-check check-types types tsc mypy pyright",
        "format": "fmt format prettier black gofmt gofumpt rustfmt spotlessApply",
        "install": "install i ci add sync",
        "build": "build compile assemble",
    }
)
_READERS = _index(
    {
        "reader": "cat head tail less sed awk grep rg ls find fd wc sort uniq cut tr tee echo printf pwd which type jq "
        "nl diff true false test [ [[ sleep cd pushd popd export set stat file tree date exit read env printenv "
        "get-content get-childitem select-object select-string out-string write-host write-output set-location"
    }
)
_SUBCOMMAND_COUNTS = {"gh": 2, "glab": 2, "aws": 2, "gcloud": 2, "prisma": 2}
_LEAD_TO_A_SUBCOMMAND = frozenset({"run", "run-script", "compose", "pip", "mod", "tool", "submodule"})
_VALUE_OPTIONS = frozenset({"-C", "-c", "-F", "-R", "--filter", "--prefix", "--dir", "--cwd", "--workspace", "--repo"})
_SUBCOMMAND = re.compile(r":?[a-z][A-Za-z0-9:_-]{0,39}")
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|[cm]?[jt]s|sh|rb|ps1)")
_RUNS_SCRIPTS = ("npm", "make")


def family_of(name: str) -> str:
    name = name.lower()
    return "python" if name.startswith("python3.") else _FAMILIES.get(name, name)


class Invocation:
    """Splits a command such as `uv run pytest -q tests` into its launcher, its tool and the tool's arguments."""

    def __init__(self, command: ShellCommand, folder: str | None, env: dict[str, str]) -> None:
        self.command = command
        self.folder = folder
        """This is where it ran, relative to the project. It is `None` if that is unknown or outside the project."""
        self.env = env | command.env
        self.words = [command.program, *command.args]
        program, self.args = launched(command)
        if program == "mise" and self.args[:1] in (["exec"], ["x"]) and "--" in self.args[:-1]:
            program, *self.args = self.args[self.args.index("--") + 1 :]
        self.tool = program_name(program)
        self.start = self.words[: len(self.words) - len(self.args)]
        """These are the words up to and including the tool."""
        self.launcher = " ".join(self.start[:-1])
        self.family = family_of(self.tool)
        self.is_reader = command.name.lower() in _READERS
        """This is true if it only shows or filters text, so that an error in its output may be a quotation."""

    @cached_property
    def _subcommand_positions(self) -> list[int]:
        if self.is_reader:
            return []
        positions: list[int] = []
        wanted = _SUBCOMMAND_COUNTS.get(self.tool, 1)
        runs_a_file = is_interpreter(self.tool) or (self.tool == "bun" and "." in "".join(self.args[:1]))
        pattern = _SCRIPT if runs_a_file else _SUBCOMMAND
        for position, arg in enumerate(self.args):
            if arg.startswith("-") or (position and self.args[position - 1] in _VALUE_OPTIONS):
                continue
            may_be_a_value = position and self.args[position - 1].startswith("-") and self.family not in _RUNS_SCRIPTS
            if len(positions) >= wanted or may_be_a_value or not pattern.fullmatch(arg):
                break
            positions.append(position)
            wanted += arg in _LEAD_TO_A_SUBCOMMAND and len(positions) == 1
        return positions

    @cached_property
    def subcommands(self) -> list[str]:
        return [self.args[position] for position in self._subcommand_positions]

    @cached_property
    def task(self) -> str:
        """Returns what the tool is asked to do, which is the same for `npm run lint` and `pnpm lint`."""
        task = " ".join(word for word in self.subcommands if word not in ("run", "run-script", "compose", "pip"))
        return "install" if not task and self.words == ["yarn"] else task

    @cached_property
    def purpose(self) -> str | None:
        """Returns the kind of work, such as `test`, which is the same for `make test` and `pytest`."""
        if self.tool in ("git", "gh") or self.is_reader:
            return None
        return _PURPOSES.get(self.tool) or _PURPOSES.get(self.task) or _PURPOSES.get(re.split("[:_-]", self.task)[0])

    @cached_property
    def name(self) -> str:
        """Returns the command without the options and files that belong to one run of it."""
        return " ".join([*self.start, *self.subcommands, *(["--check"] if "--check" in self.args else [])])

    @property
    def only_asks(self) -> bool:
        return any(arg in ("-h", "--help", "--version", "help") for arg in self.args)

    @cached_property
    def flags(self) -> list[str]:
        """Returns the names of the tool's options."""
        return [arg.partition("=")[0] for arg in self.args if arg.startswith("-") and arg.strip("-")]

    def is_same_job(self, other: "Invocation") -> bool:
        return (self.start, self.task) == (other.start, other.task)

    def is_git(self, *tasks: str) -> bool:
        return self.tool == "git" and self.task in tasks
