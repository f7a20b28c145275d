"""Lists a script's commands, with those of the scripts that it hands to other shells."""

from itertools import pairwise

from codeagent_eval.analysis.shell.command import ShellCommand
from codeagent_eval.analysis.shell.heredocs import cut_heredocs
from codeagent_eval.analysis.shell.simple import simple_commands
from codeagent_eval.analysis.shell.tree import ScriptTree
from codeagent_eval.analysis.shell.walk import MAX_CODE, Walk
from codeagent_eval.analysis.shell.windows import POWERSHELLS, as_posix, cmd_script, powershell_script

MAX_SCRIPT = 1_000_000
MAX_SHELLS = 4
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash"})
_STARTERS = SHELLS | {"eval", "su", "cmd"} | POWERSHELLS


def parse(script: str) -> list[ShellCommand]:
    """Returns a script's commands in the order in which they run.

    It follows `sh -c`, `eval` and the like, `MAX_SHELLS` deep. It reads the first `MAX_SCRIPT` characters, and of those
    the first `MAX_CODE` outside here-documents.
    """
    return _commands(script[:MAX_SCRIPT].replace("\r\n", "\n"), None, 0)


def _commands(script: str, folder: str | None, level: int) -> list[ShellCommand]:
    own = _own_commands(script, folder)
    _mark_must_succeed(own)
    commands = []
    for command in own:
        commands.append(command)
        if command.name in _STARTERS and level < MAX_SHELLS and (inner := _inner_script(command)):
            commands += _started_by(command, _commands(inner, command.cwd, level + 1))
    return commands


def _own_commands(script: str, folder: str | None) -> list[ShellCommand]:
    code, heredocs = cut_heredocs(script) if "<<" in script else (script, {})
    code = as_posix(code[:MAX_CODE])
    commands = simple_commands(code, folder, heredocs)
    return Walk(ScriptTree(code), folder, heredocs).read() if commands is None else commands


def _inner_script(command: ShellCommand) -> str | None:
    args = command.args
    if command.name == "eval":
        return " ".join(args)
    if command.name == "su":
        return next((script for flag, script in pairwise(args) if flag in ("-c", "-lc", "--command")), command.stdin)
    if command.name in POWERSHELLS:
        return powershell_script(args)
    if command.name == "cmd":
        return cmd_script(args)
    flags, operand = shell_options(args)
    if "n" in flags:  # It only checks the syntax.
        return None
    if "c" in flags:
        return operand
    return command.piped_text if operand is None or "s" in flags else None


def shell_options(args: list[str]) -> tuple[str, str | None]:
    """Returns the letters of a shell's own options, and the first word after them."""
    flags = ""
    words = iter(args)
    for word in words:
        if not word.startswith(("-", "+")):
            return flags, word
        if not word.startswith("--"):
            flags += word[1:]
            if word[-1] in "oO":
                next(words, None)
    return flags, None


def _started_by(shell: ShellCommand, commands: list[ShellCommand]) -> list[ShellCommand]:
    """Passes a shell's redirects and flags on to the commands of the script that it runs."""
    piped = {id(command.source) for command in commands}
    writers = [other for other in commands if not (other.is_captured or other.outputs or id(other) in piped)]
    for number, writer in enumerate(writers):
        writer.outputs = [output._replace(appends=output.appends or number > 0) for output in shell.outputs]
    for command in commands:
        command.sudo |= shell.sudo or shell.name == "su"
        command.is_captured |= shell.is_captured
        command.is_doubtful |= shell.is_doubtful
        command.must_succeed &= shell.must_succeed
    if commands:
        commands[0].operator = "&&"
    return commands


def _mark_must_succeed(commands: list[ShellCommand]) -> None:
    """Sets `must_succeed` on each command whose failure would fail the script."""
    shown = [command for command in commands if not command.is_captured]
    settings = _error_settings(shown)
    # Go backwards, since what follows a command decides whether its failure would be the script's.
    following: str | None = None
    ends_script = chain_counts = pipeline_counts = True
    pipeline: list[ShellCommand] = []
    for command in reversed(shown):
        exits, pipefail = settings.pop()
        if following in (";", "&"):
            ends_script = False
            chain_counts = exits and following == ";"
        elif following in ("&&", "||"):
            chain_counts = chain_counts and ends_script and following == "&&"
        if following != "|":
            pipeline = []
            pipeline_counts = chain_counts and not command.is_guarded
        command.must_succeed = pipeline_counts and not command.is_guarded and (following != "|" or pipefail)
        pipeline.append(command)
        following = command.operator
        if following == "||":  # It may never have run.
            for other in pipeline:
                other.must_succeed = False


def _error_settings(commands: list[ShellCommand]) -> list[tuple[bool, bool]]:
    """Returns, for each command, whether `set -e` and `set -o pipefail` are in force."""
    exits = pipefail = False
    settings = []
    for command in commands:
        if command.name == "set":
            for arg in command.args:
                if arg == "errexit" or (arg.startswith(("-", "+")) and "e" in arg):
                    exits = (command.args[0] if arg == "errexit" else arg)[0] == "-"
                elif arg == "pipefail":
                    pipefail = command.args[0][0] == "-"
        settings.append((exits, pipefail))
    return settings
