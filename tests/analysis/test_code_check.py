import pytest

from codeagent_eval.analysis.code_check import check_code, has_broken_file
from tests.support.sessions import agent, call, session

BROKEN = "x = 1\n\ndef f(:\n    pass\n"


def checked(*calls):
    return check_code(session(agent("", *calls), project="/app"))


def write(content, path="/app/a.py", status="ok"):
    return call("Write", status, file_path=path, content=content)


def edit(old, new, status="ok"):
    return call("Edit", status, file_path="a.py", edits=[{"old_text": old, "new_text": new}])


@pytest.mark.parametrize(
    ("ending", "good", "bad"),
    [
        ("py", "a = 1\nb = ')'\n", "a = 1\nb = = 2\n"),
        ("js", "let a;\nconst b = <p>R & D</p>;\n", "let a;\nlet b = (;\n"),
        ("ts", "let a;\nlet b: number = <number>a;\n", "let a;\nlet b: = 1;\n"),
        ("tsx", 'let a;\nlet b = <a href="?x=1&y=2">Q & A</a>;\n', "let a;\nlet b = <a></;\n"),
        ("sh", "ls\nif true; then ls; fi\n", "ls;\necho )\n"),
        ("go", "package a\nfunc f() {}\n", "package a\nfunc f( {}\n"),
        ("rs", "use a;\nfn f() {}\n", "use a;\nfn f( {}\n"),
        ("java", "package a;\nclass A {}\n", "package a;\nclass A { int }\n"),
        ("JSON", '\ufeff{\r\n"a": 1}', '{\n"a" 1}'),
    ],
)
def test_each_language_reports_the_line(ending, good, bad):
    valid, faulty = checked(write(good, f"good.{ending}"), write(bad, f"bad.{ending}"))
    assert (valid.status, faulty.status, faulty.line) == ("ok", "error", 2)


@pytest.mark.parametrize(
    ("calls", "status"),
    [
        ([write(BROKEN)], "error"),
        ([write("def f():\nreturn 1\n")], "error"),
        ([write("type Pair[T] = tuple[T, T]\n")], "ok"),
        ([write(BROKEN), write("x = 1")], "ok"),
        ([write(BROKEN), edit("f(:", "f():")], "ok"),
        ([write(BROKEN), edit("f(:", "f():", "failed")], "error"),
        ([write("x = 1"), edit("1", "= 1")], "error"),
        ([write("x = 1"), write(BROKEN, status="refused")], "ok"),
        ([write("x = (1,"), call("Append", file_path="a.py", content=" 2)")], "ok"),
        ([write(BROKEN), call("Bash", command="python a.py 2>&1")], "error"),
        ([write(BROKEN), call("Bash", command="sed -i s/f/g/ a.py")], "not_checked"),
        ([write(BROKEN), edit("not there", "x")], "not_checked"),
        ([write(BROKEN, "notes.txt")], "not_checked"),
        ([write('{"a": 1,}', "tsconfig.json")], "not_checked"),
    ],
)
def test_the_last_version_is_what_counts(calls, status):
    checks = checked(*calls)
    assert [check.status for check in checks] == [status]
    assert has_broken_file(checks) is (status == "error")


@pytest.mark.parametrize(
    ("tag", "code", "status"),
    [
        ("python", "    x = 1\n    y = 2", "ok"),
        ("python", BROKEN, "error"),
        ("python", "else:\n    x = 1", "not_checked"),
        ("python", ">>> f(\n1", "not_checked"),
        ("python", "316\t    def f(self):\n317\t        pass", "not_checked"),
        ("python", "        x = 1)\n    y = 2", "not_checked"),
        ("js", "function f() {\n  a(...\n}", "not_checked"),
        ("js", "function f() {\n  let = ;\n}", "error"),
        ("json", '"name": "shop",', "not_checked"),
        ("bash", "git clone <your-repo>", "not_checked"),
        ("cobol", "(((", "not_checked"),
        ("", "(((", "not_checked"),
    ],
)
def test_fenced_blocks_never_count_as_broken_files(tag, code, status):
    checks = check_code(session(agent(f"Look:\n```{tag}\n{code}\n```")))
    assert [check.status for check in checks] == [status]
    assert not has_broken_file(checks)


def test_code_is_never_run(tmp_path):
    assert checked(write(f"open({str(tmp_path / 'ran')!r}, 'w')"))[0].status == "ok"
    assert not (tmp_path / "ran").exists()
