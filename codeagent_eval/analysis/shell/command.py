"""Defines one simple shell command, seen through wrappers such as `sudo` that only start it."""

from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.text.lazy_pattern import lazy_pattern


class Output(NamedTuple):
    path: str
    appends: bool


class ShellCommand(Struct, kw_only=True, gc=False):
    """Describes one simple command of a script: its program, arguments, redirects and place in the script."""

    name: str
    """This is the program, without its folder or an extension such as `.exe`."""
    program: str
    """This is the program as it was written."""
    args: list[str]
    """The arguments have no quotes. Expansions stay as written, such as `$HOME/x`."""
    operator: str = ";"
    """This joins it to the command before: `;`, `&`, `&&`, `||` or `|`."""
    sudo: bool = False
    env: dict[str, str] = {}
    cwd: str | None = None
    """This is where an earlier `cd` of the same script led."""
    outputs: list[Output] = []
    """These are the files that its standard output is sent to."""
    input: str | None = None
    """This is the file after `<`."""
    stdin: str | None = None
    """This is the text of a here-document or here-string."""
    source: "ShellCommand | None" = None
    """This is the command that is piped into it."""
    substitutions: list["ShellCommand"] = []
    """These are the commands in its `$(…)` and `<(…)`. `parse` lists them too, before it."""
    is_captured: bool = False
    """This is true if it is in such a substitution, so that its output is not shown."""
    must_succeed: bool = False
    """This is true if the script can succeed only if this command does."""
    is_guarded: bool = False
    """This is true if it is in a branch, loop, function or negation, or runs in the background."""
    is_doubtful: bool = False
    """This is true if it follows a syntax error, so that it may be a misread piece of data."""
    function: str = ""
    """This names the function whose body it is in."""
    via_xargs: bool = False
    expansions: list[str] = []
    """These are the variables that the shell fills in, as written. One in single quotes is not among them."""
    quoted_tildes: list[str] = []
    """These are the words whose leading `~` is quoted, and so is not the home folder."""

    @property
    def piped_text(self) -> str | None:
        """Returns its standard input, where the script spells that out."""
        if self.stdin is not None or self.source is None:
            return self.stdin
        if self.source.name in ("echo", "printf"):
            return " ".join(self.source.operands)
        return self.source.stdin if self.source.name == "cat" else None

    @property
    def operands(self) -> list[str]:
        return [arg for arg in self.args if not arg.startswith("-")]

    @property
    def text(self) -> str:
        return " ".join([*(["sudo"] if self.sudo else []), self.program, *self.args])


# wrapper: its options that take a value
_WRAPPERS = {
    name: frozenset(options.split())
    for name, options in {
        "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
        "doas": "-u -C",
        "env": "-u -C --unset --chdir",
        "timeout": "-s -k --signal --kill-after",
        "xargs": "-I -n -P -d -L -s -E -a",
        "nice": "-n",
        "stdbuf": "-i -o -e",
        "time": "-f -o",
        "nohup": "",
        "exec": "-a",
        "command": "",
        "builtin": "",
        "call": "",
        "busybox": "",
        "ionice": "-c -n",
        "sshpass": "-p -f -d -P",
        "setsid": "",
        "xvfb-run": "-s -n",
    }.items()
}
_ONLY_ASKS = {"command": ("-v", "-V"), "sudo": ("-l", "--list")}
_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")


@lru_cache(maxsize=1024)
def program_name(program: str) -> str:
    """Returns the name of a program without its folder. One with a Windows extension loses that, and its capitals."""
    name = program.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name[-4:].lower() in (".exe", ".cmd", ".bat") else name


def command_of(words: list[str], operator: str) -> ShellCommand:
    if words and "=" not in words[0] and (name := program_name(words[0])) not in _WRAPPERS:
        return ShellCommand(name=name, program=words[0], args=words[1:], operator=operator)
    env: dict[str, str] = {}
    sudo = False
    via_xargs = False
    start = 0
    while start < len(words):
        word = words[start]
        if "=" in word and _ASSIGNMENT.match(word):
            key, _, env[key] = word.partition("=")
            start += 1
            continue
        wrapper = word.rpartition("/")[2]
        if wrapper not in _WRAPPERS or (inner := _wrapped(wrapper, words, start + 1)) is None:
            break
        sudo = sudo or wrapper in ("sudo", "doas")
        start = inner
        via_xargs |= wrapper == "xargs"
    program = words[start] if start < len(words) else ""
    name = program_name(program)
    args = words[start + 1 :]
    return ShellCommand(
        name=name, program=program, args=args, operator=operator, sudo=sudo, env=env, via_xargs=via_xargs
    )


def _wrapped(wrapper: str, words: list[str], start: int) -> int | None:
    """Returns where the wrapped command begins, or `None` if there is none, as in `env` or `command -v x`."""
    while start < len(words) and words[start].startswith("-"):
        if words[start] in _ONLY_ASKS.get(wrapper, ()):
            return None
        start += 2 if words[start] in _WRAPPERS[wrapper] else 1
    start += wrapper == "timeout"  # its duration
    return start if start < len(words) else None
