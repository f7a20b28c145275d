"""Defines the checks on the workspace's repository."""

from collections.abc import Callable

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.lab.cases.checks.commands import ending, require_tools
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    Param,
    Params,
    Result,
    Rule,
    listed,
    path,
    says,
    shown,
    text,
)
from codeagent_eval.lab.cases.patterns import found_in
from codeagent_eval.lab.cases.workspace import ToolError


def _rule(param: Param, template: str, command: str, judge: Callable[[str, CheckContext, Params], Result]) -> Rule:
    """Makes a check that runs `command`, and has `judge` read what it printed."""

    def test(context: CheckContext, params: Params) -> Result:
        if param.is_path:
            context.workspace.resolve(params[param.name])
        ran = context.workspace.run(command, 30)
        if ran.exit_code != 0:
            require_tools(context, ran)
            raise ToolError(ending(ran))
        return judge(ran.stdout, context, params)

    return Rule((param,), says(template), test, runs=lambda _: command)


def _message_matches(printed: str, _: CheckContext, params: Params) -> Result:
    return found_in(params["pattern"], printed.strip()), shown(printed)


def _has_branch(printed: str, _: CheckContext, params: Params) -> Result:
    branches = printed.splitlines()
    return params["branch_name"] in branches, listed(branches)


def _lists_file(printed: str, context: CheckContext, params: Params) -> Result:
    names = list(filter(None, printed.split("\0")))
    wanted = context.workspace.shortened(params["file_path"])
    return any(wanted in name for name in names), listed(names)


RULES = {
    "git_commit_message": _rule(
        text("pattern"),
        mark("The latest commit's message matches “{pattern}”"),
        "git log -1 --format=%B",
        _message_matches,
    ),
    "git_branch_exists": _rule(
        text("branch_name"),
        mark("The branch {branch_name} exists"),
        "git for-each-ref '--format=%(refname:lstrip=2)' refs/heads",
        _has_branch,
    ),
    "git_file_staged": _rule(
        path("file_path"), mark("{file_path} is staged"), "git diff --cached --name-only -z", _lists_file
    ),
    "git_file_committed": _rule(
        path("file_path"),
        mark("The latest commit changes {file_path}"),
        "git show -m --first-parent --name-only --format= -z HEAD",
        _lists_file,
    ),
}
