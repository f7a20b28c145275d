import pytest

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import ClaudeLog, usage
from tests.support.codex_log import CodexLog, exited


@pytest.fixture
def row(cli, home):
    def listed(log):
        log.write(home / ".codex" if isinstance(log, CodexLog) else home / ".claude" / "projects" / "shop")
        (found,) = cli.sessions().values()
        return found

    return listed


def call(name, call_id="pending", **arguments):
    return [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]


@pytest.mark.parametrize(("tool", "awaited"), [("AskUserQuestion", "answer"), ("ExitPlanMode", "approval")])
def test_an_agent_waits_until_its_question_is_answered_and_then_runs(row, tool, awaited):
    log = ClaudeLog("s", now_ms() - 9000).user("Add a cache").reply(call(tool))
    assert (row(log)["waitingFor"], row(log)["midTurn"]) == (awaited, False)
    answered = row(log.result("pending", "Redis"))
    assert (answered["waitingFor"], answered["midTurn"], answered["outcome"]["status"]) == (None, True, "in_progress")


def test_a_remark_between_calls_neither_ends_the_turn_nor_waits(row):
    log = CodexLog(start=now_ms() - 20_000).user("Fix it").reply("Why does it fail?")
    assert (row(log)["waitingFor"], row(log)["outcome"]["status"]) == (None, "in_progress")
    assert row(log.event("task_complete"))["waitingFor"] == "answer"


@pytest.mark.parametrize(
    ("seconds", "permissions", "reviewer", "awaited"),
    [
        (90, "require_escalated", "user", "permission"),
        (15, "require_escalated", "user", None),
        (90, "require_escalated", "auto_review", None),
        (90, "use_default", "user", None),
    ],
)
def test_codex_waits_for_permission_only_where_its_log_shows_that(row, seconds, permissions, reviewer, awaited):
    log = CodexLog(start=now_ms() - seconds * 1000).user("Publish").add("turn_context", approvals_reviewer=reviewer)
    found = row(log.call("exec_command", call_id="c", cmd="git push", sandbox_permissions=permissions))
    assert (found["waitingFor"], found["currentAction"]) == (awaited, "git push")
    assert row(log.output("c", exited(0)))["waitingFor"] is None


def test_the_current_action_is_one_line_without_the_sessions_secrets(row):
    secret = "Zq8rT2vLx91mKp4w"
    log = ClaudeLog("s", now_ms() - 9000).user("Deploy").tool("Read", f"DB_PASSWORD={secret}", file_path="/srv/.env")
    found = row(log.reply(call("Bash", command=f"./deploy {secret}\necho done"), tokens=usage(100, 5, read=40_000)))
    assert (found["currentAction"], found["contextTokens"]) == ("./deploy [REDACTED] echo done", 40_100)
    typing = row(log.result("pending").reply(call("mcp__browser__type", "next", text="hunter2")))
    assert typing["currentAction"] == "mcp__browser__type"


def test_history_has_no_current_action(row):
    assert row(ClaudeLog().user("Deploy").reply(call("Bash", command="make")))["currentAction"] is None


def test_a_review_ends_the_wait_until_the_next_question(row, cli):
    log = ClaudeLog("s", now_ms() - 9000).user("Add a cache").reply("Which store?")
    assert row(log)["waitingFor"] == "answer"
    assert cli.json("review", "claude-code:s")["waitingFor"] is None
    assert row(log.raw(type="last-prompt"))["waitingFor"] is None
    assert row(log.user("Redis").reply("Which port?"))["waitingFor"] == "answer"
    cli.json("review", "claude-code:s")
    cli.json("review", "claude-code:s", "--undo")
    assert cli.sessions()["s"]["waitingFor"] == "answer"
