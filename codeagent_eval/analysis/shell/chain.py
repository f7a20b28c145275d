"""Collects commands one by one, and keeps track of what joins them and where they run."""

import posixpath

from codeagent_eval.analysis.shell.command import Output, ShellCommand, command_of
from codeagent_eval.analysis.shell.heredocs import Heredoc

_FOLDER_CHANGERS = frozenset({"cd", "pushd", "popd", "set-location", "push-location", "pop-location"})


class CommandChain:
    """Collects a script's commands, and gives each the operator before it, its pipe and its working folder."""

    def __init__(self, folder: str | None, heredocs: dict[str, Heredoc]) -> None:
        self.commands: list[ShellCommand] = []
        self.operator = ";"
        self._folder = folder
        self._heredocs = heredocs
        self._earlier_folders: list[str | None] = []
        self._last: ShellCommand | None = None
        self._group: list[ShellCommand] = []
        """These are the commands of the `{…}`, `(…)` or loop that has just ended, which share its redirects."""

    def add(self, words: list[str]) -> ShellCommand:
        command = command_of(words, self.operator)
        command.cwd = self._folder
        command.source = self._last if self.operator == "|" else None
        if self.operator == "&" and self._last:
            self._last.is_guarded = True
        if command.name.lower() in _FOLDER_CHANGERS:
            self._change_folder(command)
        self.commands.append(command)
        self._last = command
        self._group = []
        self.operator = ";"
        return command

    def redirect(self, command: ShellCommand, sign: str, target: str, *, is_stderr: bool) -> None:
        """Records where the command's input comes from or its output goes."""
        if sign == "<<<":
            command.stdin = target
        elif sign == "<" and target in self._heredocs:
            command.stdin = self._heredocs[target].text
            command.expansions += self._heredocs[target].variables
        elif sign == "<":
            command.input = target
        elif sign in (">", ">>", ">|", "&>", "&>>") and not is_stderr:
            writers = [member for member in self._group if member.name and not member.outputs] or [command]
            piped = {id(member.source) for member in writers}
            for number, writer in enumerate(member for member in writers if id(member) not in piped):
                writer.outputs.append(Output(target, number > 0 or sign.endswith(">>")))

    def _change_folder(self, command: ShellCommand) -> None:
        args = command.args[1:] if len(command.args) > 1 and command.args[0].lower() == "/d" else command.args
        target = next((arg for arg in args if arg == "-" or not arg.startswith("-")), "~")
        if command.name.lower() in ("popd", "pop-location") or target == "-":
            self._folder = self._earlier_folders.pop() if self._earlier_folders else "$OLDPWD"
            return
        self._earlier_folders.append(self._folder)
        is_rooted = target.startswith(("~", "$")) or target[1:2] == ":"
        self._folder = target if self._folder is None or is_rooted else posixpath.join(self._folder, target)
