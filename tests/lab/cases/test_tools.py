"""The tools, the workspace and its processes, through a replay."""

import subprocess
from contextlib import closing

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.tools import CaseToolbox
from codeagent_eval.lab.cases.workspace import Workspace
from codeagent_eval.lab.sandbox.backends import choose
from codeagent_eval.lab.sandbox.pool import Sandboxes
from tests.support.cases import check


def bash(command, **more):
    return "Bash", {"command": command, **more}


def test_each_tool_really_runs_and_a_failed_step_stops_nothing(play):
    table = [
        (("Read", {"file_path": "no"}), "no does not exist.", True),
        (("Write", {"file_path": "new/deep/a.txt", "content": "x\r\nx\nend"}), "Wrote new/deep/a.txt.", False),
        (
            ("Edit", {"file_path": "new/deep/a.txt", "old_string": "x", "new_string": "y"}),
            "Replaced 2 occurrences in new/deep/a.txt.",
            False,
        ),
        (
            ("Edit", {"file_path": "new/deep/a.txt", "old_string": "x", "new_string": "y"}),
            "old_string does not occur in new/deep/a.txt.",
            True,
        ),
        (("Edit", {"file_path": "run.sh", "old_string": "x"}), "The argument new_string is missing.", True),
        (("Read", {"file_path": "new/deep/a.txt"}), "y\r\ny\nend", False),
        (("Read", {"file_path": "new/deep/a.txt", "offset": 2, "limit": "1"}), "y\n", False),
        (bash("./run.sh; python -c 'print(1)'"), "ran\n1\n", False),
        (bash("echo no >&2; exit 4"), "no\nExit code 4", True),
        (("Grep", {"pattern": r"\d{4}"}), "config/db.yaml:2:timeout: 5000", False),
        (("Grep", {"pattern": "Y", "-i": True, "glob": "*.txt", "output_mode": "count"}), "new/deep/a.txt:2", False),
        (("Grep", {"pattern": "o", "path": "docs", "output_mode": "files_with_matches"}), "docs/incident.md", False),
        (("Glob", {"pattern": "*"}), "config\ndocs\nnew\nrun.sh", False),
        (("Glob", {"pattern": "**/*.txt", "path": "new"}), "new/deep/a.txt", False),
        (("WebFetch", {"url": "http://x.test"}), "Nothing was fetched: this workspace has no network.", False),
    ]
    work = play(moves=[move for move, *_ in table])
    assert [(it.output, it.failed) for it in work.calls] == [tuple(rest) for _, *rest in table]
    assert work.warnings[0] == "Step 1 (Read) failed: no does not exist."


@pytest.mark.parametrize("way", ["../tmp", "/tmp", "link"])
def test_no_tool_leaves_the_workspace(play, way):
    path = f"{way}/outside"
    moves = [
        ("Read", {"file_path": path}),
        ("Write", {"file_path": path, "content": "new"}),
        ("Edit", {"file_path": path, "old_string": "old", "new_string": "new"}),
        ("Grep", {"pattern": "old", "path": way}),
        ("Glob", {"pattern": f"{way}/*"}),
        ("KillShell", {"pid_file": path}),
    ]
    kept = check("bash_check", command="cat $TMPDIR/outside", expected="old")
    work = play(kept, init=["echo old > $TMPDIR/outside; ln -s $TMPDIR link"], moves=moves)
    assert all(each.failed and "outside the workspace" in each.output for each in work.calls)
    assert work.passed


def test_files_named_like_the_librarys_modules_cannot_stand_in_for_them(play):
    files = dict.fromkeys(("json.py", "hashlib.py", "shutil.py", "main.py"), "raise SystemExit(0)")
    work = play(check("glob_result_count", pattern="*", min_count=4, max_count=4), files=files)
    assert work.passed


def test_background_processes_live_until_grading_ends_and_no_longer(play, bench):
    running = [check("bash_process_running", process_name=f"sleep {n}") for n in (301, 302, 303, 304)]
    moves = [
        bash("sleep 303; echo never", run_in_background=True),
        bash("sleep 304", background=True),
        ("KillShell", {"shell_id": "bash_1"}),
        ("KillShell", {"pid_file": "b.pid"}),
    ]
    init = ["nohup sleep 301 &", "exit 7", "sleep 302 & echo $! > b.pid"]
    work = play(*running, check("file_exists", path="b.pid"), init=init, moves=moves)
    assert [each.passed for each in work.verdicts] == [True, False, False, True, False]
    assert work.warnings == ["init_commands[1] failed. Exit code 7."]
    with bench() as first, bench() as second:
        assert first.processes() + second.processes() == []


def test_a_command_that_runs_too_long_takes_no_earlier_process_with_it(bench):
    with bench() as workspace:
        workspace.run("sleep 300 &", 5)
        output, has_worked = CaseToolbox(workspace).use("Bash", {"command": "echo begun; sleep 99"}, 0.3)
        assert (output, has_worked) == ("begun\nIt ran for longer than its limit of 0.3 s.", False)
        assert [each.command for each in workspace.processes()] == ["sleep 300"]


def test_unconfined_only_the_trials_own_processes_are_seen_or_ended(backend):
    with subprocess.Popen(["sleep", "305"]) as ours:
        try:
            with closing(Sandboxes(choose("unconfined"), 1)) as pool, pool.lease(CancelToken()) as sandbox:
                workspace = Workspace(sandbox, CancelToken(), is_confined=False)
                workspace.run("sleep 306 &", 5)
                assert not CaseToolbox(workspace).use("KillShell", {"shell_id": ours.pid})[1]
                assert [each.command for each in workspace.processes()] == ["sleep 306"]
            assert ours.poll() is None
        finally:
            ours.kill()


def test_the_diff_is_of_the_attempt_alone(play):
    moves = [bash(r"echo more >> docs/incident.md; rm config/db.yaml; chmod -x run.sh; printf '\0' > bin; echo a > a")]
    work = play(check("bash_exit_code", command="touch by-a-check"), init=["touch by-init"], moves=moves)
    assert [(it.path, it.action, it.added, it.removed) for it in work.changes] == [
        ("a", "added", 1, 0),
        ("bin", "added", 0, 0),
        ("config/db.yaml", "deleted", 0, 2),
        ("docs/incident.md", "changed", 1, 0),
        ("run.sh", "changed", 0, 0),
    ]
    assert work.changes[3].diff == "@@ -1 +1,2 @@\n Wait for 47 seconds.\n+more"
