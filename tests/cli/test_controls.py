"""No command prints a character that a terminal would obey, or that reorders the text around it."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.export.reports import to_json
from tests.support.claude_log import ClaudeLog
from tests.support.platforms import needs_posix_files

CONTROLS = "\x1b\x7f\x85\x9b\x9d\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069"
RAW = re.compile(f"[{CONTROLS}]")
ODD = f"a{CONTROLS}z"


@given(st.text(CONTROLS + '\\"u\n中😀'))
def test_json_is_safe_to_print_and_decodes_unchanged(text):
    printed = to_json({text: [text]})
    assert not RAW.search(printed)
    assert json.loads(printed) == {text: [text]}


@needs_posix_files
def test_no_command_on_sessions_prints_them(cli, projects, judge):
    for name in ("one", "two"):
        log = ClaudeLog(name + ODD, cwd=f"/home/{ODD}").user(f"Fix {ODD}").tool(f"Tool{ODD}", ODD, True)
        log.tool("Write", file_path=f"/home/{ODD}/{ODD}.py", content=f"x = ({ODD}")
        for _ in range(4):
            log.tool("Bash", f"Error: {ODD}\n1 failed", True, command=f"pytest {ODD}; rm -rf ~/{ODD}")
        log.reply(f"All tests pass {ODD}.", model=ODD).write(projects)
    (projects / f"damaged{ODD}.jsonl").write_text("not a log")
    result = cli.json("evaluate", "one", "--tier", "rules")["id"]
    commands = [
        *(["sessions"], ["sessions", "--search", "Fix"], ["usage"], ["usage", "--by", "model"], ["metrics"]),
        *(["doctor"], ["usage", "--by", "project"], ["diff", "one", "two"], ["evaluate", "one", "--dry-run"]),
        *([command, "one"] for command in ("analyze", "trace", "history", "review")),
        *(
            ["export", result, "--format", each]
            for each in ("md", "html", "json", "atif", "transcript", "transcript-html")
        ),
        *(["show", result], ["mark", "one", "failed"], ["validate", "--marks"], ["forget", "two"]),
        *(["analyze", ODD], ["sessions", "--source", ODD], ["sessions", f"--{ODD}"], [ODD], ["lab", "code", ODD]),
    ]
    for command in commands:
        for flags in ([], ["--json"]):
            printed = cli(*command, *flags)
            assert printed.out + printed.err
            assert not RAW.search(printed.out + printed.err), [*command, *flags]


def test_no_export_of_the_lab_prints_them(cli, backend, tmp_path):
    problem = {"task_id": "t", "prompt": "def f():\n", "entry_point": "f", "test": "def check(f):\n    assert f() == 1"}
    completion = f"    raise ValueError({ODD!r})  # {ODD}\n"
    (tmp_path / "suite.jsonl").write_text(json.dumps(problem))
    (tmp_path / "answers.jsonl").write_text(json.dumps({"task_id": "t", "completion": completion}))
    printed = cli("lab", "code", tmp_path / "suite.jsonl", "--answers", tmp_path / "answers.jsonl")
    exports = {each: cli("lab", "export", "--format", each).out for each in ("csv", "json", "jsonl")}
    assert not RAW.search("".join([printed.out, printed.err, *exports.values()]))
    assert ODD in json.loads(exports["jsonl"])["completion"]
