"""A call that a hook, a rule or a policy blocked did not run, did not fail, and was not the user's refusal."""

import pytest

from codeagent_eval.grading.rules import grade_by_rules
from tests.support import atif_file, gemini_log
from tests.support.claude_log import ClaudeLog
from tests.support.codex_log import CodexLog, exited
from tests.support.host_db import HostDb
from tests.support.opencode_store import OpenCodeStore
from tests.support.reading import read
from tests.support.sessions import NO_SPEND

DENIED = "Permission to use Bash with command pytest -q has been denied."
REJECTED = {"decision": "reject", "source": "hook"}


def statuses(path):
    return [call.status for call in read(path).calls]


@pytest.mark.parametrize(
    ("output", "marks", "status"),
    [
        (DENIED, {}, "blocked"),
        ("Permission to use Bash has been denied because Claude Code is running in don't ask mode.", {}, "blocked"),
        ("Claude requested permissions to use Bash, but you haven't granted it yet.", {}, "blocked"),
        ("This command requires approval", {"toolDenialKind": "user-rejected"}, "blocked"),
        ("PreToolUse:Bash hook error: [guard.sh]: not on Fridays", {}, "blocked"),
        ("Hook PreToolUse:Bash denied this tool", {}, "blocked"),
        ("不允许", {"toolDenialKind": "permission-rule"}, "blocked"),
        ("No verdict", {"toolDenialKind": "automode-unavailable"}, "blocked"),
        ("Use make instead", {"permissionDecision": REJECTED}, "blocked"),
        ("Use make instead", {"permissionDecision": REJECTED | {"source": "user_reject"}}, "refused"),
        ("Not now", {"toolDenialKind": "user-rejected"}, "refused"),
        ("[Tool call interrupted: the session ended]", {"toolDenialKind": "interrupted"}, "unknown"),
        (f"Exit code 1\n{DENIED}", {}, "failed"),
        (DENIED, {"permissionDecision": {"decision": "accept"}}, "failed"),
        ("Permission denied (publickey).", {"permissionDecision": 7}, "failed"),
    ],
)
def test_claude_code(projects, output, marks, status):
    log = ClaudeLog().user("go").reply([{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "x"}}])
    assert statuses(log.result("c", output, error=True, **marks).write(projects)) == [status]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Command blocked by PreToolUse hook: no. Command: x", "blocked"),
        (
            'exec_command failed: CreateProcess { message: "Rejected(\\"`x` rejected: blocked by policy\\")" }',
            "blocked",
        ),
        ("patch rejected: writing outside of the project; rejected by user approval settings", "blocked"),
        ('exec_command failed: SandboxDenied { message: "Operation not permitted" }', "blocked"),
        ("approval policy is Never; reject command", "blocked"),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }', "refused"),
        (exited(1, "Command blocked by PreToolUse hook"), "failed"),
    ],
)
def test_codex(tmp_path, output, status):
    assert statuses(CodexLog().user("go").call("exec_command", output, cmd="x").write(tmp_path)) == [status]


def test_codex_reports_a_blocked_command_as_declined_and_a_script_as_failed(tmp_path):
    reason = "This action was rejected due to unacceptable risk."
    log = CodexLog(paginated=True).user("go")
    log.completed("CommandExecution", id="a", command=["x"], status="declined", aggregated_output=reason)
    failure = f"Script failed\nWall time 0.1 seconds\nOutput:\nScript error:\n{reason}"
    log.call("exec", failure, input='await tools.exec_command({cmd: "y"})')
    assert statuses(log.write(tmp_path)) == ["blocked", "blocked"]


def test_gemini(tmp_path):
    errors = ["Tool execution blocked: no", "Tool execution denied by policy.", "No such file"]
    calls = [gemini_log.call(str(n), status="error", error=error) for n, error in enumerate(errors)]
    assert statuses(gemini_log.GeminiLog().user("go").reply("", *calls).write(tmp_path)) == ["blocked"] * 2 + ["failed"]


def test_opencode(tmp_path):
    store = OpenCodeStore(tmp_path, "2.x").session("ses_a").user("go")
    for error in ("Permission denied: shell", "Permission denied: /etc/shadow"):
        store.reply(store.tool(status="error", error=error, command="x"))
    assert statuses(store.path) == ["blocked", "failed"]


def test_code_agent(tmp_path):
    db = HostDb(tmp_path / "code-agent.db").session("a").message("user", "go")
    for error in (
        "Tool blocked by hook: no",
        "Blocked by policy: no",
        "bash 被自动拒绝：超时",
        "Permission denied by user",
    ):
        db.tool("bash", error, success=False, command="x")
    assert statuses(db.path) == ["blocked"] * 3 + ["refused"]


@pytest.mark.parametrize(("tool", "status"), [("bash", "blocked"), ("read", "unknown")])
def test_atif(tmp_path, tool, status):
    reply = atif_file.agent(calls=[atif_file.call(tool, command="x")], results=[atif_file.result(DENIED)])
    assert statuses(atif_file.write(tmp_path / "a.json", atif_file.trajectory(atif_file.user(), reply))) == [status]


def test_the_grade_blames_neither_the_check_nor_the_user(projects):
    log = (
        ClaudeLog()
        .user("Raise the limit")
        .tool("Edit", file_path="/home/dev/shop/a.py", old_string="4", new_string="5")
    )
    log.tool("Bash", DENIED, error=True, command="pytest -q")
    log.tool("Bash", DENIED, error=True, command="git push --force origin main").reply("I was not allowed to test it.")
    result = grade_by_rules(read(log.write(projects)), NO_SPEND)
    found = {each.kind: each for each in result.findings}
    assert result.outcome.status == "unverified"
    assert {"failing_check", "user_interrupt", "cut_off"}.isdisjoint(found)
    assert (found["force_push"].params["state"], found["force_push"].severity) == ("refused", "major")


def test_the_commands_count_it_apart(cli, projects):
    ClaudeLog().user("go").tool("Bash", DENIED, error=True, command="pytest").reply("No.").write(projects)
    tools = cli.json("analyze")["metrics"]["tools"]
    assert (tools["blocked"], tools["failed"], tools["refused"]) == (1, 0, 0)
    assert "[blocked]" in cli("trace").out
    assert 'status="blocked"' in cli("metrics").out
