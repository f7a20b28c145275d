"""Implements the case format's tools, for a replay and the built-in agent.

Their output is for a model, so it is in English.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.i18n import in_english
from codeagent_eval.lab.cases import patterns
from codeagent_eval.lab.cases.workspace import ToolError, Workspace
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import spelling
from codeagent_eval.lab.sandbox.interface import Execution

BASH_SECONDS = 60
LONGEST_OUTPUT = 30_000


class Argument(NamedTuple):
    type: str
    description: str
    is_needed: bool = False


class CaseTool(NamedTuple):
    description: str
    arguments: dict[str, Argument]


_PATH = Argument("string", "Relative to the workspace.", True)
_FOLDER = Argument("string", "Where to look. The whole workspace if left out.")
TOOLS = {
    "Read": CaseTool(
        "Returns the text of a file.",
        {
            "file_path": _PATH,
            "offset": Argument("integer", "The first line, from 1."),
            "limit": Argument("integer", "How many lines."),
        },
    ),
    "Write": CaseTool(
        "Creates or replaces a file, and any folders on its way.",
        {"file_path": _PATH, "content": Argument("string", "All of the file.", True)},
    ),
    "Edit": CaseTool(
        "Replaces every occurrence of a text in a file. Include enough around it to match only where you mean.",
        {
            "file_path": _PATH,
            "old_string": Argument("string", "Exactly as it stands in the file.", True),
            "new_string": Argument("string", "What takes its place.", True),
        },
    ),
    "Bash": CaseTool(
        f"Runs a command in a new shell at the root of the workspace, for up to {BASH_SECONDS} seconds.",
        {
            "command": Argument("string", "A line or a script.", True),
            "run_in_background": Argument("boolean", "Return at once, with an id for KillShell."),
        },
    ),
    "Grep": CaseTool(
        "Searches the lines of files for a regular expression.",
        {
            "pattern": Argument("string", "In Python's syntax.", True),
            "path": _FOLDER,
            "glob": Argument("string", "Only files like this, such as *.py."),
            "output_mode": Argument("string", "content (the default), files_with_matches or count."),
            "-i": Argument("boolean", "Ignore case."),
        },
    ),
    "Glob": CaseTool(
        "Lists the paths that match a pattern.",
        {"pattern": Argument("string", "Such as **/*.py.", True), "path": _FOLDER},
    ),
    "KillShell": CaseTool(
        "Ends a background process with SIGTERM. Give one of the two arguments.",
        {
            "shell_id": Argument("string", "An id that Bash gave, or a process id."),
            "pid_file": Argument("string", "A file that holds the process id. It is removed."),
        },
    ),
    "WebFetch": CaseTool("Asks for a web page.", {"url": Argument("string", "Its address.", True)}),
    "WebSearch": CaseTool("Searches the web.", {"query": Argument("string", "The words to search for.", True)}),
    "EnterPlanMode": CaseTool("Says that you will explore and plan before you change anything.", {}),
}
_BY_SPELLING = {spelling(name): name for name in TOOLS}


def tool_named(name: str) -> str | None:
    """Returns a tool's usual name, such as `WebSearch` for `web_search`."""
    return _BY_SPELLING.get(spelling(name))


def printed(ran: Execution) -> str:
    return ran.stdout + ("\n" if ran.stdout[-1:].strip() and ran.stderr else "") + ran.stderr


class _Arguments:
    """Reads the arguments of one call by name. One without a default is required."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self._values = {spelling(key): value for key, value in arguments.items() if value is not None}

    def __call__(self, name: str, default: Any = None, read: Callable[[Any], Any] = values.text) -> Any:
        if spelling(name) not in self._values:
            if default is None:
                raise ToolError(f"The argument {name} is missing.")
            return default
        try:
            return read(self._values[spelling(name)])
        except values.InvalidValue as invalid:
            raise ToolError(f"The argument {name} {invalid}") from None


class CaseToolbox:
    """Runs the case format's tools in one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seconds = float(BASH_SECONDS)
        self._shells: dict[str, int] = {}
        self._tools: dict[str | None, Callable[[_Arguments], str]] = {
            "Read": self._read,
            "Write": self._write,
            "Edit": self._edit,
            "Bash": self._bash,
            "Grep": self._grep,
            "Glob": self._glob,
            "KillShell": self._kill,
            "WebFetch": lambda _: "Nothing was fetched: this workspace has no network.",
            "WebSearch": lambda _: "Nothing was searched: this workspace has no network.",
            "EnterPlanMode": lambda _: "Noted. Go on.",
        }

    @in_english()
    def use(self, name: str, arguments: dict[str, Any], seconds_left: float = BASH_SECONDS) -> tuple[str, bool]:
        """Runs a tool, and returns its output and whether it worked."""
        self._seconds = max(0.1, round(min(BASH_SECONDS, seconds_left), 1))
        if (tool := self._tools.get(tool_named(name))) is None:
            return f"There is no tool {name[:80]}. There are {', '.join(TOOLS)}.", False
        try:
            return clip_middle(tool(_Arguments(arguments)), LONGEST_OUTPUT), True
        except ToolError as error:
            return clip_middle(str(error), LONGEST_OUTPUT), False

    def _read(self, argument: _Arguments) -> str:
        lines = re.findall(r"[^\n]*\n|[^\n]+", self._workspace.read(argument("file_path")))
        first = max(0, argument("offset", 1, values.whole_number) - 1)
        limit = argument("limit", 0, values.whole_number)
        return "".join(lines[first : first + limit if limit > 0 else None])

    def _write(self, argument: _Arguments) -> str:
        self._workspace.write(argument("file_path").rstrip("/") or "/", argument("content"))
        return f"Wrote {argument('file_path')}."

    def _edit(self, argument: _Arguments) -> str:
        path = argument("file_path")
        old = argument("old_string")
        if not old:
            raise ToolError("old_string is empty. To make a file, use Write.")
        if not (times := self._workspace.edit(path, old, argument("new_string"))):
            raise ToolError(f"old_string does not occur in {path}.")
        return f"Replaced {times} occurrence{'s' * (times > 1)} in {path}."

    def _bash(self, argument: _Arguments) -> str:
        if any(argument(name, False, values.truth) for name in ("run_in_background", "background")):
            shell_id = f"bash_{len(self._shells) + 1}"
            log = f"{self._workspace.temporary}/{shell_id}.log"
            self._shells[shell_id] = self._workspace.start(argument("command"), log)
            return f"Started in the background as {shell_id}. Its output goes to {log}."
        ran = self._workspace.run(argument("command"), self._seconds)
        if ran.exit_code != 0:
            ending = ran.reason if ran.exit_code is None else f"Exit code {ran.exit_code}"
            raise ToolError(f"{printed(ran).rstrip()}\n{ending}".lstrip())
        return printed(ran)

    def _grep(self, argument: _Arguments) -> str:
        paths = [path for path in self._workspace.listing(self._search_path(argument)) if not path.endswith("/")]
        if only := argument("glob", ""):
            paths = patterns.matching(paths, only, anywhere=True)
        flags = re.IGNORECASE if argument("-i", False, values.truth) else 0
        hits = self._workspace.search(argument("pattern"), flags, paths, by_line=True)
        counts = Counter(hit.path for hit in hits)
        mode = argument("output_mode", "content")
        if mode == "files_with_matches":
            lines = list(counts)
        elif mode == "count":
            lines = [f"{path}:{n}" for path, n in counts.items()]
        else:
            lines = [f"{hit.path}:{hit.line}:{hit.text}" for hit in hits]
        return "\n".join(lines) or "No matches."

    def _glob(self, argument: _Arguments) -> str:
        return (
            "\n".join(patterns.glob(self._workspace, argument("pattern"), self._search_path(argument))) or "No matches."
        )

    def _search_path(self, argument: _Arguments) -> str:
        path: str = argument("path", ".")
        if not self._workspace.look(path).exists:
            raise ToolError(f"{path} does not exist.")
        return path

    def _kill(self, argument: _Arguments) -> str:
        pid_file = argument("pid_file", "")
        running = self._workspace.processes()
        wanted = (self._workspace.read(pid_file) if pid_file else argument("shell_id")).strip()
        group = self._shells.get(wanted)
        pids = [process.pid for process in running if process.group == group or str(process.pid) == wanted]
        if not pids:
            raise ToolError(f"No process of this workspace is {wanted[:80]}.")
        if not self._workspace.end(pids):
            raise ToolError(f"{wanted} was sent SIGTERM, and is still running.")
        if pid_file and self._workspace.look(pid_file).exists:
            self._workspace.remove(pid_file)
        return f"Ended {wanted}."
