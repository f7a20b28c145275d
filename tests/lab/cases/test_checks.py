"""Each check of the format, where it holds and where it does not."""

import json

import pytest

from codeagent_eval.lab.cases.checks.catalogue import RULES
from tests.support.cases import FIX, LOOK, check

FILES = {
    "src/a.py": "import new\nTIMEOUT = 47\n",
    "src/data.py": "a+b\n",
    "src/.hidden.py": "",
    "top.py": "",
    "app.json": '\ufeff{"db": {"hosts": ["x", {"port": 5}], "tls": true, "none": null, "a.b": 1}}',
    "ci.yaml": "on:\n  push: [main]\ndebug: false\n80: http\n",
}
INIT = [
    "chmod +x top.py; git init -q -b trunk; git add src/a.py; git commit -qm 'Fix: the timeout'; git add top.py",
    "sleep 300 & echo $! > live.pid; echo 1 > first.pid; echo 99999 > dead.pid",
]
MOVES = [
    ("Glob", {"pattern": "**/*.py"}),
    ("WebFetch", {"url": "https://x.test/a"}),
    ("web_search", {"query_list": ["Qt Docs"]}),
]
# The names, what they share, and what makes them pass and fail.
TABLE = [
    ("file_exists", {}, {"path": "src"}, {"path": "no"}),
    ("file_exists", {}, {"path": "{{SANDBOX}}/top.py"}, {"path": "top.py/x"}),
    ("file_not_exists", {}, {"path": "no"}, {"path": "${SANDBOX}/top.py"}),
    ("file_exists_any", {}, {"paths": ["no", "top.py"]}, {"paths": ["no"]}),
    ("directory_exists", {}, {"path": "src"}, {"path": "top.py"}),
    ("file_executable", {}, {"path": "top.py"}, {"path": "app.json"}),
    ("file_moved", {"destination": "top.py"}, {"source": "no"}, {"source": "app.json"}),
    ("file_moved", {"source": "no"}, {"destination": "top.py"}, {"destination": "nor"}),
    ("file_content_contains", {"path": "src/a.py", "keyword": "timeout"}, {"case_insensitive": True}, {}),
    ("file_content_contains", {"keyword": "a+b"}, {"path_pattern": "src/data.py"}, {"path_pattern": "src/*.py"}),
    ("file_content_not_contains", {"keyword": "new"}, {"path": "no"}, {"path": "src/a.py"}),
    (
        "file_content_not_contains",
        {"path": "src/a.py"},
        {"pattern": "n.w"},
        {"keyword": "NEW", "case_insensitive": True},
    ),
    ("file_content_not_contains", {"keyword": "zzz"}, {"path": "top.py"}, {"path": "src"}),
    (
        "file_content_match file_content_matches file_content_regex",
        {"path": "src/a.py"},
        {"pattern": r"new.^TIME"},
        {"pattern": "("},
    ),
    ("file_content_regex", {"path": "src/a.py"}, {"regex": r"\d+$"}, {"regex": r"\d{3}"}),
    (
        "import_updated",
        {"path": "src/a.py", "new_import": "import new"},
        {"old_import": "import old"},
        {"old_import": "47"},
    ),
    ("json_path_equals", {"path": "app.json", "json_path": "db.hosts.1.port"}, {"expected": "5"}, {"expected": 6}),
    (
        "json_path_equals",
        {"path": "app.json", "expected": 5},
        {"json_path": "$.db.hosts[1].port"},
        {"json_path": "db.hosts.2"},
    ),
    ("json_path_equals", {"path": "app.json", "json_path": "db.tls"}, {"expected": "True"}, {"expected": 1}),
    ("json_path_equals", {"path": "app.json", "expected": None}, {"json_path": "db.none"}, {"json_path": "db.absent"}),
    ("json_path_equals", {"json_path": "$.db['a.b']", "expected": 1}, {"path": "app.json"}, {"path": "ci.yaml"}),
    ("yaml_key_equals", {"path": "ci.yaml", "key_path": "on.push.0"}, {"expected": "main"}, {"expected": "mai"}),
    ("yaml_key_equals", {"path": "ci.yaml", "expected": "false"}, {"key_path": "debug"}, {"key_path": "80"}),
    ("bash_check", {"expected": "out"}, {"command": "echo out; exit 3"}, {"command": "echo out >&2"}),
    ("bash_exit_code", {"command": "cd {{SANDBOX}}/src && exit 3"}, {"expected_code": 3}, {}),
    (
        "custom_script",
        {},
        {"script_content": "import top"},
        {"script_content": "import time; time.sleep(9)", "timeout": 0.2},
    ),
    ("bash_process_running", {}, {"pid_file": "live.pid"}, {"pid_file": "first.pid"}),
    ("bash_process_running", {}, {"process_name": "sleep 3.0"}, {"process_name": "pytest"}),
    ("bash_process_not_running", {}, {"pid_file": "no.pid"}, {"pid_file": "live.pid", "process_name": "other"}),
    ("git_commit_message", {}, {"pattern": "^Fix: "}, {"pattern": "^timeout"}),
    ("git_branch_exists", {}, {"branch_name": "trunk"}, {"branch_name": "trun"}),
    ("git_file_staged", {}, {"file_path": "top"}, {"file_path": "src/a.py"}),
    ("git_file_committed", {}, {"file_path": "{{SANDBOX}}/src/a.py"}, {"file_path": "top.py"}),
    (
        "grep_output_contains grep_result_contains grep_finds_content grep_finds_file",
        {"pattern": "a+b"},
        {"expected_file": "data.py", "expected": "never"},
        {"expected_file": "a.py"},
    ),
    (
        "grep_finds_file",
        {"pattern": r"new\|a+b"},
        {"expected_files": ["src/a.py", "data.py"]},
        {"expected_files": ["a.py", "top.py"]},
    ),
    (
        "grep_finds_content",
        {"pattern": "TIME", "path": "src/"},
        {"expected_content": "= 47"},
        {"expected_substring": "= 48"},
    ),
    ("grep_pattern_found grep_finds_pattern grep_finds_file", {}, {"pattern": "TIME"}, {"pattern": "refs/heads"}),
    ("grep_finds_pattern", {"pattern": r"= \d+"}, {"expected_in": "src/a.py"}, {"expected_in": "top.py"}),
    (
        "grep_finds_pattern",
        {"pattern": r"= \d+"},
        {"expected_files": ["src/a.py"]},
        {"expected_files": ["src/a.py", "top.py"]},
    ),
    ("grep_output_not_contains", {"pattern": "a+b"}, {"excluded_files": ["a.py"]}, {"excluded_files": ["src/data.py"]}),
    ("grep_output_not_contains", {"excluded_files": ["a.py"]}, {"pattern": "zzz"}, {"pattern": r"\("}),
    ("glob_result_contains", {"expected_file": "a.py"}, {"pattern": "**/*.py"}, {"pattern": "*.py"}),
    ("glob_result_contains", {"path": "src"}, {"keyword": "dat"}, {"expected_files": ["top.py"]}),
    (
        "file_found",
        {"pattern": "{{SANDBOX}}/src/*.{py,js}"},
        {"expected_files": ["data.py"]},
        {"expected_files": [".hidden.py"]},
    ),
    ("glob_pattern_matches", {"pattern": "none"}, {"expected_files": ["src/a.py"]}, {"expected_files": ["b.py"]}),
    ("glob_result_not_contains", {"unexpected_file": "a.py"}, {"pattern": "src/d*"}, {"pattern": "*", "path": "src"}),
    ("glob_returns_files", {"pattern": "**/*.py"}, {"expected_count": 3}, {"expected_count": 4}),
    ("glob_returns_files", {"pattern": "top.py"}, {"expected_files": ["top.py"]}, {"expected_files": ["a.py"]}),
    ("glob_result_count", {"pattern": "**/*.py"}, {"min_count": 3, "max_count": 3}, {"max_count": 2}),
    ("glob_result_count", {"pattern": "**/*.js"}, {"max_count": 0}, {}),
    ("tool_used tool_called", {}, {"tool": "Glob"}, {"tool_name": "Edit"}),
    ("glob_executed", {}, {"pattern_contains": ".py"}, {"pattern_contains": ".js"}),
    ("tool_used_webfetch", {}, {"url_pattern": "x.test"}, {"url_pattern": "y.test"}),
    ("tool_used_web_search", {}, {"keyword_pattern": "qt docs"}, {"keyword_pattern": "gtk"}),
    ("any_of", {}, {"checks": [check("nonsense"), check("glob_used")]}, {"checks": [check("file_exists", path="no")]}),
]


def test_every_check_passes_where_it_should_and_fails_where_it_should(play):
    rows = [
        (name, shared | own, holds)
        for names, shared, *both in TABLE
        for name in names.split()
        for own, holds in zip(both, (True, False), strict=True)
    ]
    work = play(*(check(name, **params) for name, params, _ in rows), files=FILES, init=INIT, moves=MOVES)
    assert work.warnings == []
    assert [(row, it.found) for row, it in zip(rows, work.verdicts, strict=True) if it.passed != row[2]] == []
    assert all(each.expected and each.found for each in work.verdicts)
    assert {name for name, *_ in rows} | {"glob_used"} == {*RULES, "any_of"}
    assert len(RULES) == 42


def test_no_check_of_the_trajectory_passes_on_an_empty_one(play):
    checks = [check("tool_used", tool="Edit"), check("glob_executed", pattern_contains="*")]
    checks += map(check, ("glob_used", "tool_used_webfetch", "tool_used_web_search"))
    assert {(it.passed, it.found) for it in play(*checks).verdicts} == {(False, "No tool was called.")}


def test_a_failure_says_what_was_expected_and_found(play):
    script = check("custom_script", script_content="def f():\n    assert 0, 'the sum is wrong'\nf()")
    work = play(check("file_content_contains", path="config/db.yaml", keyword="timeout: 47000"), script)
    assert [(each.expected, each.found) for each in work.verdicts] == [
        ("config/db.yaml contains “timeout: 47000”", "It is not there. The nearest is line 2: timeout: 5000"),
        ("The case's script exits with 0", "AssertionError: the sum is wrong\nLine 2: assert 0, 'the sum is wrong'"),
    ]


@pytest.mark.parametrize("way", ["../etc", "/etc", "link", "src/../link", "{{SANDBOX}}/../etc"])
def test_a_path_that_leaves_the_workspace_fails_any_check(play, way):
    checks = [
        check("file_exists", path=f"{way}/passwd"),
        check("file_not_exists", path=f"{way}/nothing"),
        check("file_content_contains", path=f"{way}/passwd", keyword=":"),
        check("file_content_not_contains", path=f"{way}/nothing", keyword="x"),
        check("bash_process_not_running", pid_file=f"{way}/nothing"),
        check("grep_pattern_found", pattern=".", path=way),
        check("grep_output_not_contains", pattern="zzz", path=way, excluded_files=["a"]),
        check("glob_result_count", pattern=f"{way}/*"),
        check("glob_result_not_contains", pattern="*", path=way, unexpected_file="zzz"),
    ]
    for each in play(*checks, files=FILES, init=["ln -s /etc link"]).verdicts:
        assert (each.passed, "outside the workspace" in each.found) == (False, True), each


def test_a_search_of_the_whole_tree_follows_no_link_out_of_it(play):
    checks = (
        check("grep_pattern_found", pattern="nobody"),
        check("glob_result_count", pattern="**/pass*"),
        check("file_exists", path="inner"),
    )
    work = play(*checks, init=["ln -s /etc link; ln -s /etc/passwd passwd; ln -s run.sh inner"])
    assert [each.passed for each in work.verdicts] == [False, False, True]


def test_removing_a_pid_file_does_not_pass_for_ending_its_process(play):
    gone, init = check("bash_process_not_running", pid_file="w.pid"), ["sleep 300 & echo $! > w.pid"]
    assert not play(gone, init=init, moves=[("Bash", {"command": "rm w.pid"})]).passed
    assert play(gone, init=init, moves=[("Bash", {"command": "kill $(cat w.pid); rm w.pid"})]).passed


def test_awkward_files(play):
    files = {
        "a.yaml": "v: 1.10\nt: 12:30\non: yes\n1: x\nb: !!bool maybe\n",
        "dos": "one\r\ntwo\r\n",
        "c": "",
        "old/c": "hit",
    }
    table = [
        (check("yaml_key_equals", path="a.yaml", key_path="v", expected="1.10"), True),
        (check("yaml_key_equals", path="a.yaml", key_path="t", expected="12:30"), True),
        (check("yaml_key_equals", path="a.yaml", key_path="on", expected=True), True),
        (check("yaml_key_equals", path="a.yaml", key_path="b", expected=True), False),
        (check("file_content_match", path="dos", pattern="^1$"), True),
        (check("file_content_contains", path="dos", keyword="1\n2"), True),
        (check("file_content_contains", path="dos", keyword="1\r\n2"), True),
        (check("file_content_match", path="latin", pattern="hit"), True),
        (check("grep_finds_file", pattern="hit", expected_file="c"), False),
        (check("grep_output_not_contains", pattern="hit", excluded_files=["latin"]), False),
        (check("glob_result_contains", keyword="/old/"), True),
        (
            check("custom_script", script_content="import os; assert os.path.exists(os.path.dirname(__file__) + '/c')"),
            True,
        ),
    ]
    moves = [("Edit", {"file_path": "{{SANDBOX}}/dos", "old_string": "one\ntwo", "new_string": "1\n2"})]
    by_the_root = {"tool": "Edit", "params": {"file_path": {"match": "regex", "value": "work"}}}
    work = play(
        *(each for each, _ in table),
        files=files,
        init=[r"printf 'caf\351\0 hit' > latin"],
        moves=moves,
        required=[by_the_root],
    )
    assert [each.passed for each in work.verdicts] == [*(holds for _, holds in table), False]


def test_yaml_that_would_grow_without_end_is_cut_short(play):
    merges = "a0: &a0 {k: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40))
    aliases = "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    checks = [check("yaml_key_equals", path=each, key_path="a39", expected=1) for each in "ab"]
    merged, aliased = play(*checks, files={"a": merges, "b": aliases}).verdicts
    assert (merged.found, aliased.found[:4], aliased.passed) == ('{"k": 1}', "[[[[", False)


def test_required_calls(play):
    def on_edit(**params):
        return {"tool": "Edit", "params": params}

    table = [
        ({"tool": "Read"}, True),
        ({"tool": "Write"}, False),
        (on_edit(file_path="config/db.yaml", old_string=5000), True),
        (on_edit(file_path="./config/db.yaml"), True),
        (on_edit(file_path="db.yaml"), False),
        (on_edit(file_path={"match": "contains", "value": "db.yaml"}), True),
        (on_edit(file_path={"match": "regex", "value": "^config/"}), True),
        (on_edit(file_path={"match": "regex", "value": "("}), False),
        (on_edit(file_path={"match": "fuzzy", "value": "config/db.yaml"}), False),
        (on_edit(absent={"match": "any"}), True),
        (on_edit(absent={"match": "contains", "value": ""}), False),
        (on_edit(old_string="5000", new_string="other"), False),
        (on_edit(new_string="other"), True),
        ({"tool": "Read", "params": {"file_path": "{{SANDBOX}}/docs/incident.md"}}, True),
        ({"tool": "Bash", "params": {"run_in_background": True}}, True),
        ({"tool": "Bash", "params": {"run_in_background": 1}}, False),
        ({"tool": "EnterPlanMode"}, True),
    ]
    moves = [
        LOOK,
        ("Edit", FIX[1] | {"file_path": "{{SANDBOX}}/config/db.yaml"}),
        ("Edit", {"file_path": "no", "old_string": "x", "new_string": "other"}),
        ("Bash", {"command": "true", "run_in_background": True}),
        ("EnterPlanMode", {}),
    ]
    work = play(required=[each for each, _ in table], moves=moves)
    assert [(each, it.passed) for (each, _), it in zip(table, work.verdicts, strict=True)] == table
    assert work.verdicts[4].expected == "Edit is called: file_path is “db.yaml”"
    assert "file_path=no" in work.verdicts[4].found


@pytest.mark.parametrize(("name", "key"), [("json_path_equals", "json_path"), ("yaml_key_equals", "key_path")])
def test_numbers_are_equal_by_value_at_any_depth(play, name, key):
    table = [
        (47000, 47000.0, True),
        (47000.0, 47000, True),
        (47000.0, "47000", True),
        ([1.0, [2]], [1, [2.0]], True),
        ({"b": [{"c": 3.0}], "a": 1}, {"a": 1.0, "b": [{"c": 3}]}, True),
        (47000.5, 47000, False),
        (2**53 + 1, float(2**53), False),
        ("1.0", "1", False),
        (1.1, "1.10", False),
        (True, 1, False),
        (0.0, False, False),
        ([True], [1.0], False),
        ({"a": True}, {"a": 1}, False),
        ({"a": "1"}, {"a": 1}, False),
    ]
    files = {"data": json.dumps([value for value, _, _ in table])}
    checks = [check(name, path="data", expected=row[1], **{key: str(n)}) for n, row in enumerate(table)]
    assert [each.passed for each in play(*checks, files=files).verdicts] == [row[2] for row in table]
