"""The commits, pushes and pull requests that a log shows."""

import json

import pytest

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.git_activity import git_activity
from codeagent_eval.core.model.changes import Push
from tests.support.sessions import call
from tests.support.stories import edit, run, story, task, write

MADE = "[tax 1a2b3c4] Add tax\n 1 file changed, 2 insertions(+)"
PULL = "https://github.com/dev/shop/pull/12"
MERGE = "https://gitlab.example/group/sub/shop/-/merge_requests/3"
PUSHED = "To github.com:dev/shop.git\n   9f8e7d6..1a2b3c4  tax -> tax\n"


def activity(*calls, **fields):
    return git_activity(DetectorContext(story(task(*calls), **fields)))


def commits(*calls):
    return [(commit.hash, commit.subject) for commit in activity(*calls).commits]


@pytest.mark.parametrize(
    "calls",
    [
        [run("git commit -m 'Add tax'", f"ruff....Passed\n\x1b[32mok\x1b[0m\n{MADE}")],
        [run("git -C /home/dev/shop commit -F message.txt", MADE.replace("tax 1", "tax (root-commit) 1"))],
        [run("git commit -m 'Add tax' && pytest", f"{MADE}\n1 failed", "failed")],
        [run("git commit -qm 'Add tax' && git log --oneline -2", "1a2b3c4 (HEAD -> tax) Add tax\n9f8e7d6 Earlier")],
        [run("git commit -qm 'Add tax' && git rev-parse --short HEAD", "1a2b3c4\n")],
        [run("git commit -qm 'Add tax' && git push", PUSHED)],
        [run("git commit -m First", "[tax 9f8e7d6] First"), run("git commit --amend -m 'Add tax'", MADE)],
        [
            run("git commit -m 'Add tax'", "Command running in background with ID: b1234"),
            call("TaskOutput", output=MADE),
        ],
        [run("git commit -m 'Add tax'", json.dumps({"exit_code": 0, "output": MADE}))],
        [run("jj commit -m 'Add tax'", "Parent commit (@-)      : qpvuntsm 1a2b3c4 Add tax")],
        [run("git commit -m Nothing; git commit -m 'Add tax'", f"nothing to commit\n{MADE}")],
    ],
)
def test_a_commit_is_found_with_its_hash(calls):
    assert commits(*calls) == [("1a2b3c4", "Add tax")]


@pytest.mark.parametrize(
    "calls",
    [
        [run("git commit -q -m \"$(cat <<'EOF'\nAdd tax\n\nWhy.\nEOF\n)\"")],
        [run("git commit -q -F - <<'EOF'\nAdd tax\nEOF\ngit status", "nothing to commit, working tree clean")],
        [write("message.txt", "Add tax\n\nWhy."), run("git commit -qF message.txt")],
        [run("M='Add tax'; git commit -am \"$M\" | tail -1", " 1 file changed")],
        [run("git commit -qm 'Add tax' && git push", "error: failed to push some refs", "failed")],
        [
            run("git commit -qm 'Add tax'"),
            run("git commit -q --amend --no-edit"),
            run("git log --oneline", "9f8e7d6 Other"),
        ],
        [run("rtk git commit --message='Add tax'", "ok")],
    ],
)
def test_a_quiet_commit_has_no_hash(calls):
    assert commits(*calls) == [(None, "Add tax")]


@pytest.mark.parametrize(
    "made",
    [
        run("git log --oneline", "1a2b3c4 Add tax"),
        run("cat notes.txt; git status", MADE),
        run("echo 'git commit -m x'", MADE),
        run("git commit -m x", "husky - pre-commit script failed", "failed"),
        run("git commit -m x 2>&1 | tail -3", "ruff.....Failed"),
        run("git commit -m x | tail -3", "nothing to commit, working tree clean"),
        run("git commit --dry-run -m x"),
        run("git commit -m x", status="refused"),
        run("git commit -m x", status="unknown"),
        run('cd "$(mktemp -d)" && git init && git commit -m x', MADE),
    ],
)
def test_these_made_no_commit(made):
    assert commits(made) == []


def test_the_branch_is_the_one_that_the_work_was_on():
    back = run("git checkout main", "Switched to branch 'main'")
    assert activity(run("git switch -c tax"), edit(), back, branch="main").branch == "tax"
    assert activity(edit(), run("git commit -am x", MADE), back, branch="main").branch == "tax"
    assert activity(edit(), branch="main", start_commit="--exec").start_commit is None


@pytest.mark.parametrize(
    ("made", "pushes"),
    [
        (run("git push origin tax", PUSHED), [Push("origin", "tax", 2)]),
        (run("git push -q origin HEAD"), [Push("origin", "main", 2)]),
        (run("git push https://dev:pw@example.com/shop.git tax", PUSHED), [Push(None, "tax", 2)]),
        (run("git pull && git push", f"From x\n   1111111..2222222  a -> origin/a\n{PUSHED}"), [Push(None, "tax", 2)]),
        (run("git push", "Everything up-to-date"), []),
        (run("git push | tail", " ! [rejected]  tax -> tax (fetch first)"), []),
        (run("git push --dry-run", PUSHED), []),
        (run("git push origin v1.0", " * [new tag]  v1.0 -> v1.0"), []),
    ],
)
def test_pushes(made, pushes):
    assert activity(made, branch="main").pushes == pushes


@pytest.mark.parametrize(
    ("calls", "addresses"),
    [
        ([run("gh pr create --fill", f"Creating pull request\n\n{PULL}\n")], [PULL]),
        ([run("glab mr create --fill", f"!3 Add tax\n {MERGE}\n")], [MERGE]),
        ([run("gh pr create", "still running", "unknown"), call("exec", output=f"{PULL}\n")], [PULL]),
        ([call("mcp__github__create_pull_request", output=json.dumps({"url": PULL}))], [PULL]),
        ([run("gh pr view 12", PULL), run("gh pr merge 12 --squash")], [PULL]),
        ([run("gh pr merge", "✓ Squashed and merged pull request dev/shop#12 (Add tax)")], [PULL]),
        ([run("gh pr list", PULL), run("gh pr view 12", PULL)], []),
        ([run("gh pr create", f"a pull request already exists:\n{PULL}", "failed")], []),
        ([run("gh pr create", PULL.replace("https", "http"))], []),
    ],
)
def test_pull_requests(calls, addresses):
    assert activity(*calls).pull_requests == addresses
