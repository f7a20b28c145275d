"""Works out which commands of a script ran, and in which folder."""

from collections.abc import Iterator

from msgspec import structs

from codeagent_eval.analysis.security.context import FOLDER_ARGUMENTS
from codeagent_eval.analysis.security.expansion import REMOTE_FOLDER, commands_run
from codeagent_eval.analysis.security.options import values_of
from codeagent_eval.analysis.security.places import Places
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolCall

_SELDOM_FAILING = frozenset({"cd", "mkdir", "cat", "echo", "printf", "tee", "rm", "mv", "cp", "sed", "touch", "git"})


def filled_commands(step_call: StepCall) -> list[ShellCommand]:
    """Returns the commands that run on this machine, with the script's own variables filled in."""
    parsed = step_call.commands
    # A script that is not all understood, as is common with PowerShell, still has its plain commands right.
    commands = parsed if any(command.is_doubtful for command in parsed) else commands_run(step_call)
    expanding = {command.stdin: command.expansions for command in parsed if command.stdin and command.expansions}
    for command in commands:
        command.expansions = expanding.get(command.stdin or "", command.expansions)  # They are not filled in there.
    return [_without_proxy(command) for command in commands if command.cwd != REMOTE_FOLDER]


def _without_proxy(command: ShellCommand) -> ShellCommand:
    """Sees through `rtk`, which runs a command and shortens its output."""
    if command.name != "rtk" or not command.args:
        return command
    return structs.replace(command, name=command.args[0], program=command.args[0], args=command.args[1:])


def commands_that_ran(step_call: StepCall) -> Iterator[ShellCommand]:
    """Yields the commands that probably ran and worked.

    In a script that failed, the last chain of `&&` is taken to have stopped at its first program that often fails.
    """
    commands = [command for command in filled_commands(step_call) if not (command.is_captured or command.function)]
    has_failed = step_call.call.status is CallStatus.FAILED
    for command in commands:
        if has_failed and command.must_succeed and (command is commands[-1] or command.name not in _SELDOM_FAILING):
            return
        if command.operator != "||" and not command.is_doubtful:
            yield command


def call_folder(call: ToolCall, places: Places) -> str:
    """Returns the key of the folder in which a call began."""
    given = next(filter(None, map(call.arguments.get, FOLDER_ARGUMENTS)), None) if call.command else None
    folder = given if isinstance(given, str) else call.folder
    return places.key(folder, places.root) if folder else places.root


def command_folder(command: ShellCommand, start: str, places: Places) -> str:
    """Returns the key of the folder in which a command acts, after any `cd` and git's own `-C`."""
    folder = places.key(command.cwd, start) if command.cwd else start
    if command.name == "git" and command.args[:1] == ["-C"]:
        return places.key(next(iter(values_of(command.args, "-C")), "."), folder)
    return folder
