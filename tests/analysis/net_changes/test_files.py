"""What the log alone says of each file."""

import pytest

from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.files import net_changes, unlisted_changes
from codeagent_eval.analysis.net_changes.work import work_of
from codeagent_eval.core.model.changes import Gap, GapCause
from codeagent_eval.core.model.session import FileReport, Subagent
from tests.support.sessions import call, session
from tests.support.stories import PROJECT, edit, read, run, story, task, write

LONG = "".join(f"line {number}\n" for number in range(1, 41))


def changes(*calls, **fields):
    return net_changes(DetectorContext(story(task(*calls), **fields)))


def signed(change):
    return [line for hunk in change.hunks for line in hunk.text.splitlines() if line[0] in "+-"]


def summary(*calls, **fields):
    return {change.path: (change.action, *signed(change)) for change in changes(*calls, **fields)}


def seen(before, old, new, path="cart.py"):
    """An edit whose result holds the whole file."""
    made = edit(old, new, path)
    made.reports = (FileReport(path=made.paths[0], before=before, after=before.replace(old, new), existed=True),)
    return made


def patch(body):
    return call("apply_patch", input=f"*** Begin Patch\n{body}\n*** End Patch")


@pytest.mark.parametrize(
    "calls",
    [
        [edit("x = 1", "x = 2"), edit("x = 2", "x = 1")],
        [edit(status="failed"), edit(status="refused"), edit(status="blocked")],
        [write("src/new.py", "a\n"), run("rm src/new.py")],
        [write("src/new.py", "a\n"), run("cd src && rm -rf *.py")],
        [write("src/new.py", "a\n"), run("git clean -fd")],
        [edit(), run("git checkout -- cart.py")],
        [edit(), run("git checkout cart.py")],
        [edit(), run("git restore .")],
        [edit(), run("git add . && git reset --hard")],
        [edit(), run("git commit -am x"), run("git reset --hard HEAD~1")],
        [run("sed -i s/a/b/ cart.py"), run("git checkout HEAD -- cart.py")],
        [run("git mv a.py b.py"), run("mv b.py a.py")],
        [
            call("Write", file_path="/tmp/try.py", content="a"),
            write("repro.py", "a"),
            run("rm -f .git/index.lock app.db"),
        ],
        [run('d=$(mktemp -d); cd "$d"; echo a > a.py')],
        [run("pytest && rm cart.py", status="failed")],
    ],
)
def test_work_that_comes_to_nothing_is_not_listed(calls):
    assert changes(*calls) == []


def test_edits_of_edits_merge_and_keep_their_steps():
    (change,) = changes(edit("x = 1", "x = 2"), edit("x = 2", "x = 3\ny = 4"), edit("other", "else"))
    assert [(hunk.text, hunk.steps) for hunk in change.hunks] == [
        ("@@\n-x = 1\n+x = 3\n+y = 4\n", [2, 3]),
        ("@@\n-other\n+else\n", [4]),
    ]
    assert (change.added, change.removed, change.steps, change.complete) == (3, 2, [2, 3, 4], True)


def test_a_new_file_is_one_change_however_it_was_written():
    heredoc = run("cat > src/new.py <<'EOF'\na = $1\nEOF")
    calls = [heredoc, edit("$1", "2", "src/new.py"), run("cd src && echo 'b = 3' >> new.py")]
    (change,) = changes(*calls)
    assert change.diff.endswith("--- /dev/null\n+++ b/src/new.py\n@@ -0,0 +1,2 @@\n+a = 2\n+b = 3\n")


def test_each_hunk_has_its_own_steps_and_real_line_numbers():
    first = LONG.replace("line 5\n", "five\nmore\n")
    (change,) = changes(seen(LONG, "line 5\n", "five\nmore\n"), seen(first, "line 30\n", ""))
    assert [(hunk.old_start, hunk.new_start, hunk.steps) for hunk in change.hunks] == [(2, 2, [2]), (27, 28, [3])]


def test_earlier_edits_are_placed_once_the_log_shows_the_file():
    (change,) = changes(edit("line 5\n", "five\n"), seen(LONG.replace("line 5\n", "five\n"), "five", "FIVE"))
    assert (signed(change), change.hunks[0].old_start, change.hunks[0].steps) == (["-line 5", "+FIVE"], 2, [2, 3])


def test_another_persons_edit_is_not_the_sessions():
    theirs = LONG.replace("line 5\n", "five\n").replace("line 20\n", "theirs\n")
    (change,) = changes(seen(LONG, "line 5\n", "five\n"), seen(theirs, "line 35", "end"))
    assert signed(change) == ["-line 5", "+five", "-line 35", "+end"]
    assert change.gaps == [Gap(3, GapCause.CHANGED_OUTSIDE)]


def test_a_script_is_no_gap_if_the_log_shows_the_file_before_and_after():
    start = [seen(LONG, "line 5\n", "five\n"), run("sed -i 's/line 20/twenty/' cart.py")]
    assert changes(*start)[0].gaps == [Gap(3, GapCause.SCRIPT)]
    (change,) = changes(*start, seen(LONG.replace("line 5\n", "five\n").replace("line 20", "twenty"), "line 35", "end"))
    assert (change.complete, [hunk.steps for hunk in change.hunks]) == (True, [[2], [3], [4]])


def test_work_on_a_branch_that_was_left_still_counts():
    calls = [seen(LONG, "line 5\n", "five\n"), run("git commit -am x && git switch main"), seen(LONG, "line 35", "end")]
    assert summary(*calls) == {"cart.py": ("modified", "-line 5", "+five", "-line 35", "+end")}


@pytest.mark.parametrize("saving", ["git add cart.py", "git commit -am x"])
def test_a_restore_takes_back_only_what_was_not_saved(saving):
    calls = [edit("x = 1", "x = 2"), run(saving), edit("x = 2", "x = 3"), run("git restore cart.py")]
    assert summary(*calls) == {"cart.py": ("modified", "-x = 1", "+x = 2")}
    work = work_of(DetectorContext(story(task(*calls))))
    assert [(change.step, change.new) for change in work] == [(2, "x = 2"), (4, "x = 3"), (5, "x = 2")]


def test_a_reset_leaves_new_files_and_a_failed_restore_changes_nothing():
    assert list(summary(edit(), write("new.py", "a"), run("git reset --hard"))) == ["new.py"]
    assert list(summary(edit(), run("git checkout -- cart.py x; ls", "error: pathspec 'x' did not match"))) == [
        "cart.py"
    ]


def test_a_request_that_restores_a_file_shows_the_opposite_change():
    context = DetectorContext(story(task(edit("x = 1", "x = 2")), task(run("git checkout -- cart.py")), task(read())))
    assert [list(map(signed, net_changes(context, number))) for number in (None, 1, 2, 3)] == [
        [],
        [["-x = 1", "+x = 2"]],
        [["-x = 2", "+x = 1"]],
        [],
    ]


@pytest.mark.parametrize(
    "move",
    [
        run("git mv cart.py src/cart.py"),
        run("mv cart.py src/"),
        run("mv cart.py src"),
        patch("*** Update File: cart.py\n*** Move to: src/cart.py"),
    ],
)
def test_a_moved_file_keeps_its_edits(move):
    (change,) = changes(edit("x = 1", "x = 2"), move, edit("x = 2", "x = 3", "src/cart.py"))
    assert (change.old_path, change.path, change.action) == ("cart.py", "src/cart.py", "renamed")
    assert signed(change) == ["-x = 1", "+x = 3"]


def test_a_file_made_elsewhere_and_moved_in_is_work():
    assert summary(run("echo a > /tmp/x.py && mv /tmp/x.py src/x.py")) == {"src/x.py": ("added", "+a")}


def test_a_patch_picks_among_like_places_by_its_anchor():
    calls = [
        write("a.py", "def f():\n  pass\ndef g():\n  pass\n"),
        patch("*** Update File: a.py\n@@ def g():\n-  pass\n+  go"),
    ]
    assert summary(*calls) == {"a.py": ("added", "+def f():", "+  pass", "+def g():", "+  go")}


def test_a_read_of_the_whole_file_places_an_edit_of_every_occurrence():
    everywhere = call("Edit", file_path="cart.py", old_string="a", new_string="z", replace_all=True)
    (change,) = changes(read(output="1\ta\n2\tb\n3\ta\n"), everywhere)
    assert (change.complete, change.hunks[0].text) == (True, "@@ -1,3 +1,3 @@\n-a\n+z\n b\n-a\n+z\n")


def test_an_overwrite_is_compared_with_what_was_read():
    calls = [read(output="     1→a\n     2→b\n"), write("cart.py", "a\nc\n")]
    assert summary(*calls) == {"cart.py": ("modified", "-b", "+c")}
    (change,) = work_of(DetectorContext(story(task(*calls))))
    assert (change.action, change.old) == (ChangeAction.WRITE, "a\nb\n")


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ([read(output="     7→a\n"), write("cart.py", "b")], GapCause.OVERWRITTEN),
        ([run("cat cart.py", "a"), run("echo b > cart.py")], GapCause.OVERWRITTEN),
        ([run("rm cart.py")], GapCause.DELETED),
        ([run("cat > cart.py <<EOF\n$HOME\nEOF")], GapCause.SCRIPT),
        ([run("python -c \"t = open('cart.py').read(); open('cart.py', 'w').write(t * 2)\"")], GapCause.SCRIPT),
        ([edit(), run("ruff format cart.py")], GapCause.FORMATTER),
        ([edit(), run("git checkout main -- cart.py")], GapCause.RESTORED),
        (
            [call("Edit", file_path="cart.py", old_string="a", new_string="b", replace_all=True)],
            GapCause.REPLACED_EVERYWHERE,
        ),
        ([call("NotebookEdit", notebook_path="a.ipynb", new_source="x")], GapCause.TOOL),
    ],
)
def test_what_the_log_does_not_show_is_a_gap(calls, cause):
    (change,) = changes(*calls)
    assert (change.complete, change.gaps) == (False, [Gap(len(calls) + 1, cause)])


def test_changes_to_files_that_the_log_does_not_name_are_listed_by_request():
    first = task(run("npm run format"), run("rm -r src/legacy"), run("rm -rf node_modules"))
    context = DetectorContext(story(first, task(call("Task", description="Fix the tax"))))
    assert unlisted_changes(context, 1) == [Gap(2, GapCause.FORMATTER), Gap(3, GapCause.SCRIPT)]
    assert unlisted_changes(context, 2) == [Gap(7, GapCause.SUBAGENT)]


def test_a_sub_agents_edit_joins_the_main_agents_at_the_step_that_started_it():
    delegation = call("Task", description="Fix it")
    delegation.id = "task"
    helper = Subagent(id="a", parent_call_id="task", calls=[edit("x = 2", "x = 3")])
    (change,) = changes(edit("x = 1", "x = 2"), delegation, subagents=[helper])
    assert (signed(change), change.steps) == (["-x = 1", "+x = 3"], [2, 3])


def test_one_file_has_one_path_on_windows_and_in_worktrees():
    spellings = ["C:\\Dev\\Shop\\src\\a.py", "c:/dev/shop/src/A.py", "/c/Dev/Shop/.claude/worktrees/tax/src/a.py"]
    calls = [
        call("Edit", file_path=path, old_string=f"v{n}", new_string=f"v{n + 1}") for n, path in enumerate(spellings)
    ]
    (change,) = net_changes(DetectorContext(session(*task(*calls), project="C:\\Dev\\Shop")))
    assert (change.path, signed(change)) == ("src/a.py", ["-v0", "+v3"])
    elsewhere = [call("Write", file_path=f"/home/dev/{folder}/a.py", content="a") for folder in ("tax", "other")]
    assert list(summary(run("git worktree add -b tax ../tax"), *elsewhere)) == ["a.py", "/home/dev/other/a.py"]


def test_secrets_are_masked_unless_the_caller_asks_for_the_text():
    body = [f"{letter}q8Zr3Lk9" * 7 for letter in "abcdefghijkl"]
    key = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *body, "-----END RSA " + "PRIVATE KEY-----", ""])
    calls = [
        write(".env", "DB_PASSWORD=plum-Tiger-4471\n"),
        write("db.py", "connect('plum-Tiger-4471')\n"),
        seen(f"{LONG}{key}{LONG}", body[6], body[6][::-1], "keys.py"),
    ]
    context = DetectorContext(story(task(*calls)))
    env, database, keys = net_changes(context)
    assert (env.withheld, env.diff, env.hunks, env.added) == (True, "", [], 1)
    assert signed(database) == ["+connect('[REDACTED]')"]
    assert keys.hunks
    assert not any(line in keys.diff or line[::-1] in keys.diff for line in body)
    assert "plum-Tiger-4471" in net_changes(context, redacted=False)[0].diff


def test_a_session_without_steps_or_a_folder_is_read():
    assert net_changes(DetectorContext(session())) == []
    (change,) = net_changes(DetectorContext(session(*task(edit()))))
    assert change.path == f"{PROJECT}/cart.py"
