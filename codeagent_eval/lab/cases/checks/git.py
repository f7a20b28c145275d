"""Checks on the workspace's repository."""

from functools import partial

from codeagent_eval.core.i18n import mark
from codeagent_eval.lab.cases.checks.commands import ending
from codeagent_eval.lab.cases.checks.rule import Params, Result, Rule, Scene, listed, path, says, shown, text
from codeagent_eval.lab.cases.finding import found_in
from codeagent_eval.lab.cases.workspace import Setback


def _git(scene: Scene, arguments: str) -> str:
    ran = scene.workspace.run(f"git {arguments}", 30)
    if ran.exit_code != 0:
        raise Setback(ending(ran))
    return ran.stdout


def _message_matches(scene: Scene, params: Params) -> Result:
    message = _git(scene, "log -1 --format=%B").strip()
    return found_in(params["pattern"], message), shown(message)


def _has_branch(scene: Scene, params: Params) -> Result:
    branches = _git(scene, "for-each-ref '--format=%(refname:lstrip=2)' refs/heads").splitlines()
    return params["branch_name"] in branches, listed(branches)


def _lists_file(arguments: str, scene: Scene, params: Params) -> Result:
    scene.workspace.resolve(params["file_path"])
    names, wanted = (
        list(filter(None, _git(scene, arguments).split("\0"))),
        scene.workspace.shortened(params["file_path"]),
    )
    return any(wanted in each for each in names), listed(names)


RULES = {
    "git_commit_message": Rule(
        (text("pattern"),), says(mark("The latest commit's message matches “{pattern}”")), _message_matches
    ),
    "git_branch_exists": Rule((text("branch_name"),), says(mark("The branch {branch_name} exists")), _has_branch),
    "git_file_staged": Rule(
        (path("file_path"),), says(mark("{file_path} is staged")), partial(_lists_file, "diff --cached --name-only -z")
    ),
    "git_file_committed": Rule(
        (path("file_path"),),
        says(mark("The latest commit changes {file_path}")),
        partial(_lists_file, "show -m --first-parent --name-only --format= -z HEAD"),
    ),
}
