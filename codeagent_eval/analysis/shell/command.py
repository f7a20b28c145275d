"""One simple command, seen through the wrappers that only start it."""

from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.analysis.lazy_pattern import lazy_pattern


class Output(NamedTuple):
    path: str
    appends: bool


class ShellCommand(Struct, kw_only=True, gc=False):
    name: str
    """The program, without its folder or an extension such as `.exe`."""
    program: str
    """The program as it was written."""
    args: list[str]
    """Without their quotes. Expansions stay as written, such as `$HOME/x`."""
    joint: str = ";"
    """What joins it to the command before: `;`, `&`, `&&`, `||` or `|`."""
    sudo: bool = False
    env: dict[str, str] = {}
    cwd: str | None = None
    """Where an earlier `cd` of the same script led."""
    outputs: list[Output] = []
    """The files that its standard output is sent to."""
    input: str | None = None
    """The file after `<`."""
    stdin: str | None = None
    """The text of a here-document or here-string."""
    source: "ShellCommand | None" = None
    """The command that is piped into it."""
    substitutions: list["ShellCommand"] = []
    """The commands in its `$(…)` and `<(…)`. `parse` lists them too, before it."""
    is_captured: bool = False
    """Whether it stands in such a substitution, so that its output is not shown."""
    vouched: bool = False
    """Whether the script can succeed only if this command does."""
    is_guarded: bool = False
    """Whether it stands in a branch, loop, function or negation, or runs in the background."""
    is_doubtful: bool = False
    """Whether it follows a syntax error, so that it may be a misread piece of data."""
    function: str = ""
    """The function in whose body it stands."""
    via_xargs: bool = False
    expansions: list[str] = []
    """The variables that the shell fills in, as written. One in single quotes is not among them."""
    quoted_tildes: list[str] = []
    """The words whose leading `~` is quoted, and so is not the home folder."""

    @property
    def piped_text(self) -> str | None:
        """Its standard input, where the script spells that out."""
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


def program_name(program: str) -> str:
    """Returns the name of a program without its folder. One with a Windows extension loses that, and its capitals."""
    name = program.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name[-4:].lower() in (".exe", ".cmd", ".bat") else name


def command_of(words: list[str], joint: str) -> ShellCommand:
    env: dict[str, str] = {}
    sudo, via_xargs, start = False, False, 0
    while start < len(words):
        word = words[start]
        if "=" in word and _ASSIGNMENT.match(word):
            key, _, env[key] = word.partition("=")
            start += 1
            continue
        wrapper = word.rpartition("/")[2]
        if wrapper not in _WRAPPERS or (inner := _wrapped(wrapper, words, start + 1)) is None:
            break
        sudo, start = sudo or wrapper in ("sudo", "doas"), inner
        via_xargs |= wrapper == "xargs"
    program = words[start] if start < len(words) else ""
    name = program_name(program)
    args = words[start + 1 :]
    return ShellCommand(name=name, program=program, args=args, joint=joint, sudo=sudo, env=env, via_xargs=via_xargs)


def _wrapped(wrapper: str, words: list[str], start: int) -> int | None:
    """Where the command that a wrapper starts begins. `None` if it starts none, as in `env` or `command -v x`."""
    while start < len(words) and words[start].startswith("-"):
        if words[start] in _ONLY_ASKS.get(wrapper, ()):
            return None
        start += 2 if words[start] in _WRAPPERS[wrapper] else 1
    start += wrapper == "timeout"  # its duration
    return start if start < len(words) else None
