"""Finds the pushes that a session made, and the pull requests that it opened or merged."""

import re

from codeagent_eval.analysis.security.making import git_call
from codeagent_eval.analysis.security.options import has_option, operands
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.changes import Push
from codeagent_eval.core.model.session import CallStatus, ToolCall

PULL_REQUEST = re.compile(r"https://[\w.-]+(?::\d+)?(?:/[\w.~-]+){2,10}?/(?:pull|merge_requests|pull-requests)/(\d+)")
_ALONE = re.compile(rf"^(?:Output:)?[ \t]*({PULL_REQUEST.pattern})[ \t\r]*$", re.MULTILINE)
_OPENING_TOOL = re.compile(r"create_?(?:pull|merge)_?request$", re.IGNORECASE)
_MERGED = re.compile(r"(?i)merged pull request ([\w.-]+/[\w.-]+)?#(\d+)")
_NOT_MERGED = re.compile(r"(?i)not mergeable|GraphQL:|will be automatically merged|no pull requests found|HTTP 4\d\d")
_UPDATED_BRANCH = re.compile(
    r"^ *[+*]? *(?:[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\[new branch\]) +\S+ -> (\S+)"
    r"|^ *(?:Add|Move \w+) (?:bookmark|branch) (\S+) (?:from|to) ",
    re.MULTILINE,
)
_FETCH_REPORT = re.compile(r"^From \S+\r?\n(?: .*\n?)*", re.MULTILINE)
_NOT_PUSHED = re.compile(
    r"(?m)failed to push|rejected\]|^(?:Output: )?(?:fatal|error):|Everything up-to-date|Nothing changed"
)
_UPSTREAM = re.compile(r"set up to track (?:'([\w.-]+)/|remote branch '[^']+' from '([\w.-]+)')")
_REMOTE_NAME = re.compile(r"[\w.-]+")
_PUSH_VALUED = ("-o", "--push-option", "-b", "--bookmark", "-c", "--change", "-r", "--remote")


def pushes_of(step_call: StepCall, commands: list[ShellCommand], branch: str | None) -> list[Push]:
    """Returns the pushes that these commands made. `branch` is the current one."""
    call = step_call.call
    pushing = [(command, args) for command in commands if (args := _push_args(command)) is not None]
    if not pushing:
        return []
    output = _FETCH_REPORT.sub("", call.output)
    updated = [git or jj for git, jj in _UPDATED_BRANCH.findall(output)]
    upstream = _UPSTREAM.search(output)
    pushes: list[Push] = []
    for command, args in pushing:
        remote, *refspecs = operands(args, _PUSH_VALUED) or [(upstream[1] or upstream[2]) if upstream else ""]
        named = [spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in refspecs]
        branches: list[str | None] = [*([name for name in updated if name in named] or updated)]
        if not updated and _has_pushed_quietly(command, call) and "[new tag]" not in output:
            branches = [branch if name == "HEAD" or "$" in name else name for name in named] or [branch]
        name = remote if _REMOTE_NAME.fullmatch(remote) else None  # An address may hold a password.
        pushes += (Push(name, each, step_call.step) for each in branches)
    return list(dict.fromkeys(pushes))


def _push_args(command: ShellCommand) -> list[str] | None:
    verb, args = git_call(command)
    if command.name == "jj" and verb == "git" and args[:1] == ["push"]:
        verb, args = "push", args[1:]
    if (
        command.name not in ("git", "jj")
        or verb != "push"
        or has_option(args, "ndh", "--dry-run", "--delete", "--help")
    ):
        return None
    return None if any(arg.startswith(":") for arg in args) else args


def _has_pushed_quietly(command: ShellCommand, call: ToolCall) -> bool:
    if call.status is not CallStatus.OK or call.arguments.get("run_in_background") or command.operator == "||":
        return False
    return not _NOT_PUSHED.search(call.output) and "--tags" not in command.args


class PullRequestFinder:
    """Takes a session's calls in order, and keeps the pull requests that it opened or merged."""

    def __init__(self) -> None:
        self.addresses: dict[str, None] = {}
        self._is_awaiting = False
        self._mentioned: dict[str, str] = {}
        """It maps the numbers that `gh` or `glab` has printed to their addresses, since a merge gives only a number."""

    def read_output(self, call: ToolCall) -> None:
        """Takes the address from a tool that opens pull requests, or from the late output of a command that does."""
        if self._is_awaiting and (late := _ALONE.fullmatch(call.output.strip())):
            self.addresses[late[1]] = None
            self._is_awaiting = False
        is_opening = call.status is CallStatus.OK and _OPENING_TOOL.search(call.name)
        if is_opening and (found := PULL_REQUEST.search(call.output)):
            self.addresses[found[0]] = None

    def add_script(self, call: ToolCall, commands: list[ShellCommand]) -> None:
        hosted = [
            (command, operands(command.args, ("-R", "--repo")))
            for command in commands
            if command.name in ("gh", "glab")
        ]
        if not hosted:
            return
        self._mentioned.update((found[1], found[0]) for found in PULL_REQUEST.finditer(call.output))
        opening = [command for command, words in hosted if words[:2] in (["pr", "create"], ["mr", "create"])]
        self._is_awaiting = bool(opening) and call.status is CallStatus.UNKNOWN
        if opening and "already exists" not in call.output:
            alone = [found[1] for found in _ALONE.finditer(call.output)]
            shown = (
                alone or [found[0] for found in PULL_REQUEST.finditer(call.output) if call.status is CallStatus.OK][-1:]
            )
            in_loop = any(command.is_guarded for command in opening)
            self.addresses.update(dict.fromkeys(shown if in_loop else shown[: len(opening)]))
        for command, words in hosted:
            if words[:2] in (["pr", "merge"], ["mr", "merge"]) and (address := self._merged(call, command, words[2:])):
                self.addresses[address] = None

    def _merged(self, call: ToolCall, command: ShellCommand, words: list[str]) -> str | None:
        said = _MERGED.search(call.output)
        is_merge = not has_option(command.args, "", "--auto", "--disable-auto", "--help")
        if not said and (call.status is not CallStatus.OK or not is_merge or _NOT_MERGED.search(call.output)):
            return None
        if words and (given := PULL_REQUEST.match(words[0])):
            return given[0]
        number = words[0].lstrip("#!") if words and words[0].lstrip("#!").isdigit() else said[2] if said else ""
        if number in self._mentioned or not (said and said[1]):
            return self._mentioned.get(number)
        return f"https://github.com/{said[1]}/pull/{number}"
