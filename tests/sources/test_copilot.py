"""Reads GitHub Copilot CLI's logs, and counts each token once across its three records of them."""

import os
import random

import pytest

from codeagent_eval.core.model.session import CallStatus, Replacement, StepKind, Tokens, ToolKind
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.copilot_log import CopilotLog, counts
from tests.support.reading import read, said

EITHER_VERSION = pytest.mark.parametrize("has_usage_records", [False, True])


def total(session):
    return Tokens.sum(record.tokens for record in session.usage)


def spent(rows):
    return Tokens.sum(Tokens(row[3] - row[5] - row[6], row[4], row[5], row[6]) for row in rows)


def test_prompts_are_the_persons_alone(home):
    log = CopilotLog().prompt("Fix the cart.").prompt("<skill-context>x</skill-context>", source="skill-pdf").reply("A")
    log.add("hook.end", hookType="agentStop", output={"decision": "block", "reason": "Run the tests."})
    log.prompt("Run the tests.").prompt("Go on.", isAutopilotContinuation=True).prompt("Poll.", source="schedule-1")
    log.add("system.notification", content="<system_notification>\nDone.\n</system_notification>")
    log.add("tool.user_requested", toolCallId="u", arguments={"command": "ls"})
    log.add("tool.execution_complete", toolCallId="u", success=False, error={"message": "no"})
    log.add("system.message", content="Rules <custom_instruction>\nUse tabs.\n</custom_instruction> more")
    log.add("user.message", content="/init", transformedContent="Write the instructions.").prompt("/tmp is full")
    session = read(log.prompt("Run the tests.").write(home))

    automatic = [(StepKind.HARNESS, text) for text in ("Run the tests.", "Go on.", "Poll.", "Done.")]
    assert said(session) == [
        (StepKind.PROMPT, "Fix the cart."),
        (StepKind.REPLY, "A"),
        *automatic,
        (StepKind.COMMAND, "!ls"),
        (StepKind.COMMAND, "/init"),
        (StepKind.PROMPT, "/tmp is full"),
        (StepKind.PROMPT, "Run the tests."),
    ]
    assert (session.project, session.branch, session.start_commit) == ("/work/shop", "main", "abc123")
    assert (session.instructions, session.calls, session.warnings) == ("Use tabs.", [], [])


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"success": True, "result": {"content": "exit code 1\n<shellId: 0 completed with exit code 0>"}}, "ok"),
        ({"success": True, "result": {"content": "no\n<shellId: 0 completed with exit code 3>"}}, "failed"),
        ({"success": True, "result": {"content": "no\n<exited with exit code 1>"}}, "failed"),
        ({"success": True, "result": {"content": "cut"}, "shellExecution": {"exitCode": 2}}, "failed"),
        ({"success": True, "result": {"content": "<command started in background with shellId: 1>"}}, "unknown"),
        ({"success": False, "error": {"message": "No such tool.", "code": "failure"}}, "failed"),
        ({"success": False, "error": {"message": "Denied by preToolUse hook", "code": "denied"}}, "blocked"),
        (
            {"success": False, "error": {"message": "The user rejected this tool call. Why", "code": "denied"}},
            "refused",
        ),
    ],
)
def test_a_command_has_its_true_status(home, result, status):
    (call,) = read(CopilotLog().prompt("Go").call("bash", {"command": "make"}, **result).write(home)).calls
    assert (call.command, call.status) == ("make", status)


def test_a_background_command_ends_when_a_poll_or_a_notice_says_so(home):
    log = CopilotLog().prompt("Go")
    log.call("bash", {"command": "pytest"}, "a\n<command with shellId: 7 is still running after 30 seconds. Wait.>")
    log.call("bash", {"command": "make"}, "<command started in background with shellId: 8>")
    log.call("read_bash", {"shellId": "7"}, "1 failed\n<shellId: 7 completed with exit code 1>")
    log.add("system.notification", content="Done", kind={"type": "shell_completed", "shellId": "8", "exitCode": 0})
    tests, build, poll = read(log.write(home)).calls
    assert (tests.status, build.status, poll.status) == (CallStatus.FAILED, CallStatus.OK, CallStatus.OK)
    assert tests.output.endswith("1 failed")


def test_file_tools_give_their_paths_and_edits(home):
    log = CopilotLog().prompt("Go").call("view", {"path": "a.py"})
    log.call("edit", {"path": "a.py", "old_str": "1", "new_str": ""})
    log.call("create", '{"path": "b.py", "file_text": "b"}')
    log.call("apply_patch", "*** Begin Patch\n*** Delete File: c.py\n*** End Patch")
    log.call("str_replace_editor", {"command": "str_replace", "path": "d.py", "old_str": "1", "new_str": "2"})
    view, edit, create, patch, early = read(log.write(home)).calls
    assert (view.kind, view.paths, patch.paths) == (ToolKind.READ, ("a.py",), ("c.py",))
    assert (edit.replacements, early.replacements) == ((Replacement("1", ""),), (Replacement("1", "2"),))
    assert (create.kind, create.content, create.reports[0].existed) == (ToolKind.WRITE, "b", False)


def test_waiting_interrupting_and_failing(home):
    log = CopilotLog().prompt("Go").reply(calls=[("c", "bash", {"command": "make"})])
    waiting = read(log.add("permission.requested", requestId="p").write(home))
    assert waiting.is_mid_turn
    assert waiting.awaits_permission_at is not None

    log.add("abort", reason="user_initiated").add("abort", reason="user_initiated").prompt("Again")
    log.add("session.error", errorType="rate_limit", message="Failed; retried 5 times", statusCode=429)
    session = read(log.shut_down().write(home))
    assert [step.kind for step in session.steps] == ["prompt", "reply", "interrupt", "prompt", "error"]
    assert (session.calls[0].status, session.awaits_permission_at) == (CallStatus.REFUSED, None)
    assert [(failure.status, failure.retries) for failure in session.failures] == [(429, 5)]
    assert not session.is_mid_turn


def test_a_call_never_ran_if_the_user_quit_at_its_request_for_permission(home):
    log = CopilotLog().prompt("Go").reply(calls=[("c", "bash", {"command": "echo 1 > a.py"})])
    log.add("permission.requested", requestId="p", permissionRequest={"kind": "shell", "toolCallId": "c"})
    assert read(log.shut_down().write(home)).calls[0].status is CallStatus.REFUSED


def test_the_tokens_of_an_interrupted_answer_are_unknown(home):
    log = CopilotLog(has_usage_records=True).prompt("Go").reply(calls=[("c", "bash", {})]).add("abort")
    assert not read(log.write(home)).lacks_tokens
    assert read(log.prompt("Again").add("assistant.turn_start").add("abort").shut_down().write(home)).lacks_tokens


def test_an_answer_in_several_messages_is_one_request(home):
    log = CopilotLog().prompt("Go").reply("First").add("assistant.message", content="Then", apiCallId="api")
    session = read(log.shut_down().write(home))
    assert said(session)[1:] == [(StepKind.REPLY, "First\n\nThen")]
    assert [record.tokens for record in session.usage] == [Tokens(400, 10, 500, 100)]


@EITHER_VERSION
@pytest.mark.parametrize("database", [False, True])
def test_subagents_compaction_and_resuming_count_once(home, has_usage_records, database):
    log = CopilotLog(has_usage_records=has_usage_records).prompt("Go").reply(calls=[("t", "task", {"prompt": "Look"})])
    log.add("subagent.started", "t", toolCallId="t").prompt("Look", agent="t", source="agent-s1")
    log.call("view", {"path": "a.py"}, agent="t").reply("Seen", model="gpt-5-mini", agent="t")
    log.compact().reply("Done").shut_down().resume().prompt("More").reply("Done", tokens=(9000, 10)).shut_down()
    session = read(log.write(home, database=database))

    assert (total(session), session.lacks_tokens) == (spent(log.rows), False)
    (subagent,) = session.subagents
    assert (subagent.parent_call_id, subagent.task, [call.name for call in subagent.calls]) == ("t", "Look", ["view"])
    assert [record.subagent for record in session.usage if record.model == "gpt-5-mini"] == ["t"]
    assert [step.text for step in session.steps_of(StepKind.PROMPT)] == ["Go", "More"]


def test_a_crash_leaves_the_input_unknown_until_the_database_has_it(home, cli):
    log = CopilotLog().prompt("Go").reply("A").resume().prompt("More").reply("B", tokens=(2000, 20)).shut_down()
    session = read(log.write(home))
    assert (total(session), session.lacks_tokens) == (Tokens(800, 30, 1000, 200), True)
    assert cli.json("sessions")[0]["costUsd"] is None

    log.write_rows(home)
    (listed,) = cli.json("sessions")
    assert (listed["tokens"]["input"], listed["warnings"]) == (1200, [])
    assert listed["costUsd"] > 0


@EITHER_VERSION
def test_only_the_database_keeps_a_rewound_turn(home, has_usage_records):
    log = CopilotLog(has_usage_records=has_usage_records).prompt("1").reply("A").prompt("2").reply("B").rewind()
    log.prompt("3").reply("C").shut_down()
    assert read(log.write(home)).lacks_tokens
    session = read(log.write(home, database=True))
    assert (total(session), session.lacks_tokens) == (spent(log.rows), False)


@EITHER_VERSION
@pytest.mark.parametrize("database", [False, True])
def test_a_fork_pays_only_for_its_own_requests(home, has_usage_records, database):
    parent = CopilotLog(has_usage_records=has_usage_records).prompt("1").reply("A").shut_down()
    parent.write(home, database=database)
    fork = parent.fork("s2").prompt("2").reply("B", tokens=(2000, 20)).shut_down()
    session = read(fork.write(home, database=database))
    assert (total(session), session.copied_steps, session.title) == (spent(fork.rows), 2, "2")


@EITHER_VERSION
def test_a_row_that_is_ahead_of_the_log_is_no_sign_of_a_rewritten_log(home, cli, has_usage_records):
    log = CopilotLog(has_usage_records=has_usage_records).prompt("Go").reply("A")
    path = log.write(home, database=True)
    path.write_text("".join(log.text().splitlines(keepends=True)[:3]))
    (before,) = cli.json("sessions")
    log.write(home)
    (after,) = cli.json("sessions")
    assert (after["tokens"], after["warnings"]) == (before["tokens"], [])


@EITHER_VERSION
def test_a_side_question_is_paid_for_and_a_traced_reply_only_once(home, has_usage_records):
    log = CopilotLog(has_usage_records=has_usage_records).prompt("Go").reply("A")
    cache = {"cached_tokens": 500, "cache_creation_tokens": 100}
    for api_id, output in (("api", 10), ("side", 7)):
        usage = {"prompt_tokens": 1000, "completion_tokens": output, "prompt_tokens_details": cache}
        log.add("model.model_call_success", kind="success", modelCall={"api_id": api_id}, responseUsage=usage)
    log.add("model.message", kind="message", message={"content": "Aside"}).shut_down()
    for database in (False, True):
        session = read(log.write(home, database=database))
        assert (total(session), session.warnings, len(session.steps)) == (Tokens(800, 17, 1000, 200), [], 2)


def test_a_sum_is_not_priced_as_one_long_prompt(home):
    log = CopilotLog().prompt("Go")
    for _ in range(5):
        log.reply("A", tokens=(100_000, 10))
    session = read(log.shut_down().write(home))
    assert total(session) == spent(log.rows)
    assert max(record.tokens.prompt for record in session.usage) <= 128_000


def test_a_compaction_of_several_requests_counts_once(home):
    log = CopilotLog(has_usage_records=True).prompt("Go").compact((1000, 10)).compact((2000, 20))
    del log.events[-1]
    log.events[-1]["data"]["compactionTokensUsed"] = counts(3000, 30) | {"requestCount": 2}
    assert total(read(log.write(home))) == total(read(log.write(home, database=True))) == spent(log.rows)


@pytest.mark.parametrize(
    ("workspace", "title"),
    [("name: 'Cart: é'\nuser_named: true", "Cart: é"), ("name: Fix the c...", "Fix the cart"), ("{[", "Fix the cart")],
)
def test_the_title_is_the_sessions_name(home, workspace, title):
    assert read(CopilotLog().prompt("Fix the cart").write(home, workspace=workspace)).title == title


def test_what_is_unknown_or_damaged_is_shown(home):
    log = CopilotLog().prompt("Go").add("session.dream", content=[1]).add("session.dream").add("hook.start").reply("A")
    log.events[0]["data"]["version"] = 2
    path = log.write(home)
    (home / ".copilot" / "session-store.db").write_text("not a database" * 100)
    unknown, version, database = map(str, read(path).warnings)
    assert "2 records of unknown types in events.jsonl (session.dream)" in unknown
    assert "format version 2" in version
    assert "session-store.db is not a SQLite database" in database


def test_a_joined_file_holds_each_session_once(tmp_path, cli):
    first, second = CopilotLog("s1").prompt("1").reply("A").shut_down(), CopilotLog("s2").prompt("2").reply("B")
    path = tmp_path / "joined.jsonl"
    path.write_text(first.text() + second.text() + first.text())
    listed = {session["id"]: session["tokens"]["output"] for session in cli.json("sessions", "--source", str(path))}
    assert listed == {"copilot:s1": 10, "copilot:s2": 10}


def test_the_transcripts_of_vs_code_are_not_claimed(home):
    log = CopilotLog().prompt("Go")
    log.events[0]["data"]["vscodeVersion"] = "1.119.0"
    assert not READERS["copilot"].recognises(log.write(home), named=True)


def test_copilot_home_moves_the_logs(tmp_path, cli, monkeypatch):
    CopilotLog().prompt("Go").reply("A").write(tmp_path / "other")
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "other" / ".copilot"))
    assert [session["id"] for session in cli.json("sessions")] == ["copilot:s1"]


def test_a_scan_of_its_folder_opens_no_credentials_and_no_saved_files(home, monkeypatch):
    log = CopilotLog().prompt("Go").write(home, workspace="name: x")
    root = home / ".copilot"
    others = [root / name for name in ("config.json", "mcp-config.json", "mcp-oauth-config/0a1b.json")]
    for path in (*others, log.parent / "files" / "data.jsonl"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    offered = []
    for reader in READERS.values():
        recognises = reader.recognises
        spy = lambda path, named, recognises=recognises: offered.append(path) or recognises(path, named=named)  # noqa: E731
        monkeypatch.setattr(reader, "recognises", spy)
    found = scan([Location(os.fspath(root))], {})
    assert (len(found.entries), found.problems, set(offered)) == (1, {}, {log})


def random_log(rng):
    log = CopilotLog(has_usage_records=rng.random() < 0.5)
    for _ in range(rng.randint(1, 8)):
        log.prompt("Go é")
        for _ in range(rng.randint(1, 3)):
            tokens = rng.randrange(100, 900, 100), rng.randint(1, 40)
            log.reply("A", tokens=tokens, model=rng.choice(["gpt-5", "gpt-5-mini"]), agent=rng.choice([None, "t"]))
        event = rng.choice(["none", "compact", "exit", "exit", "crash", "rewind"])
        if event == "compact":
            log.compact()
        elif event == "rewind":
            log.rewind()
        elif event != "none":
            (log.shut_down() if event == "exit" else log).resume()
    return log.prompt("End").reply("B").shut_down()


@pytest.mark.parametrize("seed", range(40))
def test_tokens_are_exact_or_marked_as_lacking_wherever_the_log_is_cut(home, seed):
    rng = random.Random(seed)
    log = random_log(rng)
    truth = spent(log.rows)
    path = log.write(home)
    alone = read(path)
    assert total(alone).total <= truth.total
    assert alone.lacks_tokens or total(alone) == truth

    log.write_rows(home)
    whole = path.read_bytes()
    for end in (len(whole), *(rng.randrange(whole.index(b"\n"), len(whole)) for _ in range(3))):
        path.write_bytes(whole[:end])
        session = read(path)
        assert (total(session), session.lacks_tokens) == (truth, False)
