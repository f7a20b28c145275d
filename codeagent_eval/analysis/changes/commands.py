"""Works out the file changes that a shell command makes."""

import re
from itertools import pairwise

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.changes.patches import patch_edits
from codeagent_eval.analysis.changes.roles import is_test_name
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.text.cleaning import file_name, lines_containing
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_IN_PLACE = lazy_pattern(r"-[a-zA-Z]*i|--in-place")
_SUBSTITUTION = lazy_pattern(r"[\d,$]*s([/|#@])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1\w*", re.DOTALL)
_DELETION = lazy_pattern(r"/((?:\\.|[^/\\])+)/(?:,\S+)?d")
_TARGET = r"""(['"][^'"\n]{1,300}['"]|\b\w++)"""
_WRITES = lazy_pattern(rf"""open\({_TARGET},\s*['"]w|(?:Path\()?{_TARGET}\)?\.write_text\(|writeFileSync\({_TARGET}""")
_READS = lazy_pattern(rf"""open\({_TARGET}(?:\)|,\s*(?:['"]r|enc))|{_TARGET}\)?\.read_text\(|readFileSync\({_TARGET}""")
_FILE_CALLS = ("open(", "_text(", "FileSync(")
_NEXT_WORD = lazy_pattern(r"\s*+.{0,3}")
_NAMED_PATH = lazy_pattern(r"""\b(\w++)(?=\s*=\s*(?:[\w.]+\()?(['"][^'"\n]+['"]))""")


def command_edits(command: ShellCommand, given: str | None) -> list[Edit]:
    """Returns the edits of one command. `given` is the text of the script or patch that it is given, if known."""
    edits = _by_program(command, given)
    for path, appends in command.outputs:
        if not path.startswith(("/dev/", "&")):
            edits.append(_written(path, _printed(command), appends=appends))
    return edits


def edits_in_place(command: ShellCommand) -> bool:
    return command.name in ("sed", "gsed", "perl") and any(map(_IN_PLACE.match, command.args))


def _by_program(command: ShellCommand, given: str | None) -> list[Edit]:
    name = command.name
    args = command.args
    if name == "git":
        return _by_git(command, given)
    if name in ("rm", "unlink"):
        return [Edit(path, ChangeAction.DELETE) for path in command.operands]
    if edits_in_place(command):
        return _in_place(command)
    if name == "tee":
        text = command.stdin or (_printed(command.source) if command.source else None)
        return [_written(path, text, appends="-a" in args) for path in command.operands]
    if name == "mv" and len(command.operands) == 2 and _disables_tests(*command.operands):
        return [Edit(command.operands[0], ChangeAction.DELETE)]
    if name in ("cp", "mv", "touch") and command.operands:
        return [Edit(command.operands[-1], ChangeAction.WRITE, is_exact=False)]
    if name.lower() in ("set-content", "add-content", "out-file"):
        return [_written(path, None, appends=name.lower() == "add-content") for path in _cmdlet_path(args)]
    if name in ("patch", "apply_patch"):
        return patch_edits(given or "")
    return _by_script(given) if given and "write" in given else []


def _cmdlet_path(args: list[str]) -> list[str]:
    """Returns the file that a PowerShell cmdlet writes, unless a variable holds it."""
    named = [value for option, value in pairwise(args) if option.lower() in ("-path", "-literalpath", "-filepath")]
    return [path for path in named or args[:1] if not path.startswith(("-", "$"))]


def _disables_tests(source: str, target: str) -> bool:
    return is_test_name(file_name(source)) and target.endswith((".bak", ".old", ".skip", ".disabled", ".off"))


def _by_git(command: ShellCommand, given: str | None) -> list[Edit]:
    operands = command.operands[1:] if command.args[:1] == ["-C"] else command.operands
    verb, paths = (operands[0], operands[1:]) if operands else ("", [])
    if verb == "apply" and "--check" not in command.args:
        return patch_edits(given or "")
    if verb == "rm" and "--cached" not in command.args:
        return [Edit(path, ChangeAction.DELETE) for path in paths]
    if verb in ("checkout", "restore") and "--staged" not in command.args:
        return [Edit(path, ChangeAction.REVERT) for path in paths]
    return []


def _in_place(command: ShellCommand) -> list[Edit]:
    args = command.args
    words = [word for word in command.operands if word]
    scripts = [script for flag, script in pairwise(args) if flag == "-e"] or words[:1]
    script = "\n".join(scripts)
    known = set(scripts)
    paths = [word for word in words if word not in known]
    if found := _SUBSTITUTION.fullmatch(script):
        old, new = (part.replace("\\n", "\n").replace("\\", "") for part in found.group(2, 3))
        return [Edit(path, ChangeAction.EDIT, old, new, times=0) for path in paths]
    if found := _DELETION.fullmatch(script):
        return [Edit(path, ChangeAction.EDIT, found[1].replace("\\", ""), times=0) for path in paths]
    return [Edit(path, ChangeAction.EDIT, new=script, is_exact=False) for path in paths]


def _by_script(script: str) -> list[Edit]:
    """Returns an edit for each file that a script reads and writes back. A file that it only writes is its output."""
    calls = _file_calls(script)
    written = _targets(_WRITES, calls)
    edited = set(written).intersection(_targets(_READS, calls)) if written else set()
    first_values: dict[str, str] = dict(reversed(_NAMED_PATH.findall(script))) if edited else {}
    literals = [first_values.get(target) or target for target in written if target in edited]
    paths = [literal[1:-1] for literal in literals if literal.startswith(("'", '"'))]
    return [Edit(path, ChangeAction.EDIT, new=script, is_exact=False) for path in dict.fromkeys(paths)]


def _file_calls(script: str) -> str:
    """Returns only the lines that may open a file, since the patterns are slow. A mode may be on the next line."""
    lines = []
    for start, end in lines_containing(script, _FILE_CALLS):
        rest = _NEXT_WORD.match(script, end) if script[start:end].rstrip().endswith(",") else None
        lines.append(script[start : rest.end() if rest else end])
    return "\n".join(lines)


def _targets(pattern: re.Pattern[str], script: str) -> list[str]:
    return [found[found.lastindex or 0] for found in pattern.finditer(script)]


def _printed(command: ShellCommand) -> str | None:
    if command.name in ("echo", "printf"):
        return " ".join(command.operands).replace("\\n", "\n")
    return command.stdin if command.name == "cat" else None


def _written(path: str, text: str | None, *, appends: bool) -> Edit:
    return Edit(path, ChangeAction.EDIT if appends else ChangeAction.WRITE, new=text or "", is_exact=text is not None)
