"""A check that lacks a tool is an error. One that lacks the work fails."""

import json
import shlex
import shutil

import pytest

from tests.support.cases import check, graders, steps, write_case

NODE = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


def write(path, content):
    return "Write", {"file_path": path, "content": content}


def printing(output):
    return f"echo {shlex.quote(output)} >&2; exit 1"


@pytest.mark.parametrize(
    ("command", "files", "lacked"),
    [
        ("sh -c 'next build'", {}, "next is not"),
        ("no-such-runner 2>/dev/null", {}, "a program"),
        ("no-such-runner | tail -1; false", {}, "no-such-runner is not"),
        ("node_modules/.bin/jest", {}, "jest is not"),
        ("python3 -m no_such_runner", {}, "no_such_runner is not"),
        ("python3 t.py", {"t.py": "import third.party", "shop/__init__.py": "", "shop/third.py": ""}, "third is not"),
        ("python3 t.py", {"t.py": "import subprocess; subprocess.run(['absent-tool'])"}, "absent-tool is not"),
        pytest.param("node t.js", {"t.js": "require('left-pad')"}, "left-pad is not", marks=NODE),
        (printing("a.go:4:2: module lookup disabled by GOPROXY=off"), {}, "no network"),
        (printing("curl: (6) Could not resolve host: example.invalid"), {}, "the network"),
        ("./made-by-the-solution.sh", {}, ""),
        ("python3 t.py", {"t.py": "import shop.pages", "shop/__init__.py": ""}, ""),
        ("python3 t.py", {"t.py": "open('missing.txt')"}, ""),
        pytest.param("node t.js", {"t.js": "require('./pages')"}, "", marks=NODE),
        (printing("WARNING: no prices: Temporary failure in name resolution\nAssertionError: 1 != 2"), {}, ""),
        (printing("a.py:3: UserWarning: ImportError: No module named 'fast'\nAssertionError"), {}, ""),
        (printing("AssertionError: user 7: not found"), {}, ""),
        (printing("ConnectionRefusedError: [Errno 111] Connection refused"), {}, ""),
    ],
)
def test_what_a_failed_check_lacked(play, command, files, lacked):
    (verdict,) = play(check("bash_exit_code", command=command), files=files).verdicts
    assert (verdict.passed, bool(verdict.lacked)) == (False, bool(lacked))
    assert lacked in str(verdict.lacked)


def test_every_kind_of_command_check_can_lack_a_tool(play):
    absent = check("bash_check", command="no-such-runner", expected="ok")
    work = play(
        absent,
        check("custom_script", script_content="import third_party"),
        check("bash_exit_code", command="python3 -m third_party", expected_code=1),
        check("any_of", checks=[absent, check("file_exists", path="none")]),
        check("bash_exit_code", command="no-such-runner", expected_code=127),
    )
    assert [bool(verdict.lacked) for verdict in work.verdicts] == [True, True, True, True, False]


def test_the_solutions_own_module_and_a_misspelt_import_are_no_tools(cli, tmp_path, backend):
    mend = "Edit", {"file_path": "t.py", "old_string": "import jsno", "new_string": "import json"}
    for text, step in (("import pages", write("pages.py", "")), ("import jsno", mend)):
        case = write_case(
            tmp_path,
            environment=[{"path": "t.py", "content": text}],
            reference_solution=steps(step),
            graders=graders(check("bash_exit_code", command="python3 t.py")),
        )
        assert cli.json("lab", "check", case)[0]["sound"] is True


def test_a_module_that_only_the_contestant_wants_is_its_own_failure(cli, tmp_path, backend):
    files = [{"path": "t.py", "content": "exit(1)"}]
    case = write_case(tmp_path, environment=files, graders=graders(check("bash_exit_code", command="python3 t.py")))
    (trial,) = cli.json("lab", "case", case, "--agent", "echo 'import made_up' > t.py", "--yes")
    assert (trial["status"], trial["error"]) == ("failed", None)


def test_a_missing_tool_proves_nothing_and_counts_against_nobody(cli, tmp_path, backend):
    case = write_case(
        tmp_path,
        reference_solution=steps(write("page.js", "right")),
        bad_solution=steps(write("page.js", "wrong")),
        graders=graders(check("bash_exit_code", command="sh -c 'next build'"), check("file_exists", path="none")),
    )
    (checked,) = json.loads(cli("lab", "check", case, "--json").out)
    assert (checked["sound"], checked["badSolution"]["error"]) == (None, "next is not installed in the sandbox.")
    assert "fails" not in checked["reason"]
    (trial,) = json.loads(cli("lab", "case", case, "--untouched", "--json").out)
    assert (trial["status"], trial["score"], "proves nothing" in trial["error"]) == ("error", None, True)
