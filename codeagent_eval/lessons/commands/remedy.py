"""Defines the ways in which a failed command is put right, and the rule that each of them teaches."""

from enum import StrEnum
from typing import NamedTuple


class Change(StrEnum):
    PROGRAM = "program"
    LAUNCHER = "launcher"
    NO_LAUNCHER = "no_launcher"
    NO_WRAPPER = "no_wrapper"
    COMMAND = "command"
    VARIABLE = "variable"
    FOLDER = "folder"
    ROOT = "root"
    COMMAND_AT_ROOT = "command_at_root"
    ADDED_OPTION = "added_option"
    DROPPED_OPTION = "dropped_option"
    OTHER_OPTION = "other_option"
    FIELD = "field"
    FEWER_ARGUMENTS = "fewer_arguments"
    STEP = "step"
    INSTALL = "install"
    BUILD = "build"
    GENERATE = "generate"
    SERVICE = "service"
    LINTER = "linter"
    FILE = "file"
    FORMATTER = "formatter"
    QUOTED_GLOB = "quoted_glob"
    QUOTED_DOLLAR = "quoted_dollar"
    QUOTED_BACKTICKS = "quoted_backticks"
    SEMICOLON = "semicolon"
    IGNORED_PATH = "ignored_path"
    BRANCH = "branch"
    COMMIT_MESSAGE = "commit_message"


FORMAT_SCRIPT = "format script"
"""A sighting with this key is no mistake. It records a script of the repository's own that formats its code."""


class Remedy(NamedTuple):
    """Describes how a retry differed from the command that failed. All its texts are pieces of those commands."""

    change: Change
    identity: str
    """Remedies with the same change and identity teach the same lesson."""
    old: str = ""
    new: str = ""


# Rules are for an agent, and so are not translated. `failed` and `worked` are the two commands.
RULES = {
    Change.PROGRAM: "Use `{new}`, not `{old}`, as in `{worked}`.",
    Change.LAUNCHER: "Run {failed_list} through `{new}`, as in `{worked}`.",
    Change.NO_LAUNCHER: "Run `{worked}` directly. `{old}` does not work here.",
    Change.NO_WRAPPER: "`{old}` is not installed here. Run commands such as `{worked}` without it.",
    Change.COMMAND: "Run `{worked}`, not `{failed}`.",
    Change.VARIABLE: "Set `{new}` when you run {failed_list}.",
    Change.FOLDER: "Run {failed_list} from the `{new}` folder.",
    Change.ROOT: "The shell stays in the folder of your last `cd`. Go back to the repository root before you run "
    "{failed_list} with paths relative to it.",
    Change.COMMAND_AT_ROOT: "Run {failed_list} from the repository root.",
    Change.ADDED_OPTION: "Pass `{new}` when you run `{worked}`.",
    Change.DROPPED_OPTION: "Do not pass `{old}` to `{failed}`. It is not accepted here.",
    Change.OTHER_OPTION: "Pass `{new}` to `{failed}`, not `{old}`.",
    Change.FIELD: "`{failed} --json` has no `{old}` field. `{worked} --json {new}` works.",
    Change.FEWER_ARGUMENTS: "`{failed}` takes no file paths or extra arguments. "
    "Run it without them, and filter its output.",
    Change.STEP: "Run `{new}` before {failed_list}.",
    Change.INSTALL: "Where dependencies are missing, as in a fresh checkout, run `{new}` before {failed_list}.",
    Change.BUILD: "In a fresh checkout, or when {failed_list} fails on a missing module or stale build output, "
    "run `{new}` first.",
    Change.GENERATE: "When {failed_list} fails on generated files or a schema that is missing or out of date, "
    "run `{new}` first.",
    Change.SERVICE: "If the services are not running yet, run `{new}` before {failed_list}.",
    Change.FORMATTER: "After you edit, format with `{new}` before you run {failed_list}.",
    Change.QUOTED_GLOB: "Quote paths and URLs that contain `[`, `?` or `*`. "
    "The shell fails on a pattern that matches no file.",
    Change.QUOTED_DOLLAR: "Put paths that contain `$` in single quotes, or the shell expands them.",
    Change.QUOTED_BACKTICKS: "Put text that contains backticks in single quotes or a file. Inside double quotes, "
    "the shell runs it as a command.",
    Change.LINTER: "Run `{new}` on your changes before {failed_list}. A hook rejects what it reports.",
    Change.FILE: "Update `{new}` before {failed_list}. A hook demands it.",
    Change.SEMICOLON: "The shell is Windows PowerShell, which has no `&&`. "
    "Separate commands with `;`, or run them one by one.",
    Change.IGNORED_PATH: "`{old}` is ignored by git. Leave it out of `git add`.",
    Change.BRANCH: "The default branch is protected. Push your work to a new branch, and open a pull request.",
    Change.COMMIT_MESSAGE: "Write commit subjects as Conventional Commits (`type: summary`). A hook rejects others.",
}
