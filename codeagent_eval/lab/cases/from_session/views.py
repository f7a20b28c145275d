"""Recovers what a call showed of a file, without the line numbers and notes that the agent's tool added."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.model.session import ToolCall

_NUMBERED = re.compile(r" *(\d{1,9})(?:[→\t]|(?: ?\||:) ?|$)(.*)", re.DOTALL)
_WRAPPING = re.compile(r"</?(?:path|type|file|content)>|Here's the result of running|Lines? \d|\s*$")
_REMINDER = re.compile(r"\n*<system-reminder>.*?</system-reminder>\s*\Z", re.DOTALL)
_MORE = re.compile(r"(?i)showing (?:lines|first)|more lines|use .?offset|truncated")
_CUT = re.compile(
    r"\d (?:lines|tokens|chars|characters|bytes) (?:truncated|omitted)|<response clipped>|omitted \d+ of \d+"
    r"|</output_head>|Observation truncated due to length"
)
_BEFORE_A_CUT = re.compile(r"\A(?:.*?<output_head>\n|Total output lines: \d+\n+)", re.DOTALL)
_GEMINI_PART = re.compile(r"Showing lines (\d+)-\d+ of .*?--- FILE CONTENT \(truncated\) ---\n", re.DOTALL)
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".ipynb")
_RANGE = re.compile(r"(\d{1,9}),(\d{1,9}|\$)p")
_MAX_LINES = 2000
_LINES_OF_WRAPPING = 4


class FileView(NamedTuple):
    """Holds consecutive lines of a file, starting at line number `first`."""

    first: int
    lines: list[str]
    is_last: bool
    """It says whether the file ends with these lines."""
    is_numbered: bool = False

    @property
    def text(self) -> str:
        """Returns the lines with a final newline. A tool does not show whether there is one, and most files have it."""
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def is_whole(self) -> bool:
        return self.first == 1 and self.is_last


def by_tool(call: ToolCall, *, may_be_numbered: bool) -> FileView | None:
    if len(call.paths) != 1 or call.paths[0].lower().endswith(_NOT_TEXT):
        return None
    output, is_cut = _until_cut(_REMINDER.sub("", call.output))
    limit = call.arguments.get("limit")
    if may_be_numbered and (found := _numbered(output)):
        first, lines, rest = found
        is_full = len(lines) >= (limit if isinstance(limit, int) and limit > 0 else _MAX_LINES)
        is_last = not (is_full or is_cut or _MORE.search(rest) or "view_range" in call.arguments)
        return FileView(first, lines[:-1] if is_last and not lines[-1] else lines, is_last, True)
    if part := _GEMINI_PART.search(output):
        return FileView(int(part[1]), _lines(output[part.end() :]), False)
    if not output or output.startswith(("<path>", "<system-reminder>", "<tool_use_error>", "Here's the files")):
        return None
    offset = call.arguments.get("offset")
    return FileView(offset if isinstance(offset, int) and offset > 1 else 1, _lines(output), not (limit or is_cut))


def by_shell(commands: Sequence[ShellCommand], output: str) -> tuple[str, FileView] | None:
    """Returns the path and lines of the one file that a script shows.

    Joined outputs cannot be told apart, and give `None`.
    """
    shown = [command for command in commands if command.name != "cd"]
    output, is_cut = _until_cut(output)
    if not 1 <= len(shown) <= 2 or any(command.outputs or command.stdin for command in shown) or not output:
        return None
    start = shown[0]
    end = shown[-1]
    if len(shown) == 2 and (end.operator != "|" or start.name not in ("cat", "nl")):
        return None
    span = _span(end)
    names = [operand for operand in start.operands if not (_RANGE.fullmatch(operand) or operand.isdigit())]
    if span is None or len(names) != 1 or re.search(r"[*?{]", names[0]):
        return None
    lines = _lines(output)
    if start.name == "nl" or (start.name == "cat" and "-n" in start.args):
        if (found := _numbered(output)) is None or found[2].strip():
            return None
        lines = found[1]
    is_last = (span[1] is None or len(lines) <= span[1] - span[0]) and not is_cut
    path = f"{start.cwd}/{names[0]}" if start.cwd and names[0][0] != "/" else names[0]
    return path, FileView(span[0], lines, is_last)


def _span(command: ShellCommand) -> tuple[int, int | None] | None:
    options = [argument for argument in command.args if argument.startswith("-")]
    if command.name in ("cat", "nl"):
        return (1, None) if set(options) <= {"-n", "-ba", "--"} else None
    if command.name == "head" and not any(option.startswith("-c") for option in options):
        counts = [found[1] for argument in command.args if (found := re.fullmatch(r"-?n?(\d{1,9})", argument))]
        return 1, int(counts[0]) if counts else 10
    if (
        command.name == "sed"
        and options == ["-n"]
        and command.operands
        and (span := _RANGE.fullmatch(command.operands[0]))
    ):
        return int(span[1]), None if span[2] == "$" else int(span[2])
    return None


def _numbered(output: str) -> tuple[int, list[str], str] | None:
    """Parses numbered output into the first number, the lines, and the text that follows them."""
    rows = output.replace("<content>", "<content>\n", 1).split("\n")
    start = next((n for n, line in enumerate(rows[: 2 * _LINES_OF_WRAPPING]) if not _WRAPPING.match(line)), 0)
    first = 0
    lines = list[str]()
    for row in rows[start:]:
        found = _NUMBERED.fullmatch(row)
        if not found or (lines and int(found[1]) != first + len(lines)):
            break
        first = first if lines else int(found[1])
        lines.append(found[2])
    rest = "\n".join(rows[start + len(lines) :])
    is_closed = not rest.strip() or rest.startswith(("\n", "<", "(", "[", "...", "…"))
    return (first, lines, rest) if any(lines) and is_closed else None


def _until_cut(output: str) -> tuple[str, bool]:
    """Returns the whole lines before a truncation note, and whether there is one. Later lines have no known place."""
    if not (cut := _CUT.search(output)):
        return output, False
    return _BEFORE_A_CUT.sub("", output[: cut.start()].rpartition("\n")[0]), True


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")
