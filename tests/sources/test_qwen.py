import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.qwen.reader import QwenReader
from codeagent_eval.sources.reader import file_entry
from codeagent_eval.sources.registry import READERS
from tests.support.claude_log import ClaudeLog
from tests.support.gemini_log import simple_log
from tests.support.qwen_log import QwenLog, call, report
from tests.support.reading import read, said


@pytest.fixture
def project(home):
    return home / ".qwen" / "projects" / "-shop"


def inputs(session):
    return [each.tokens.input for each in session.usage]


def test_chats_are_found_and_the_files_beside_them_are_passed_over(cli, project):
    path = QwenLog().user("go").reply("done").system("custom_title", customTitle="Mine").write(project)
    path.with_name("s1.ledger.jsonl").write_text('{"v": 1}\n')
    (project / "workflows").mkdir()
    (project / "workflows" / "journal.jsonl").write_text('{"v": 1}\n')
    (path.parent / "archive").mkdir()
    QwenLog("s2").user("old").reply("done").write(project).rename(path.parent / "archive" / "s2.jsonl")
    (listed,) = cli.json("sessions")
    assert (listed["id"], listed["title"], listed["project"], listed["midTurn"]) == ("qwen:s1", "Mine", "/shop", False)
    assert (len(cli.json("sessions", "--all")), cli("sessions").err) == (2, "")


def test_variables_move_its_folders(home, monkeypatch):
    monkeypatch.setenv("QWEN_HOME", "~/own")
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(home / "run"))
    assert QwenReader().locations() == [home / "run" / "projects", home / "own" / "projects"]


def test_qwen_claude_code_and_gemini_leave_each_others_files_alone(project, tmp_path):
    logs = [QwenLog().user("go"), QwenLog("s2").system("at_command").user("go"), QwenLog(agent="a").user("go")]
    for path in (log.reply("done").write(project) for log in logs):
        assert [agent for agent, reader in READERS.items() if reader.recognises(path, named=True)] == ["qwen"]
    others = (ClaudeLog().user("go").write(tmp_path), simple_log().write(project / "chats"))
    assert not any(QwenReader().recognises(path, named=True) for path in others)
    assert not QwenReader().is_candidate(str(tmp_path / ".qwen" / "oauth_creds.json"))


def test_prompts_are_the_persons_alone(project):
    log = QwenLog().user(
        "<system-reminder>Plan</system-reminder>", "fix @a", "\n--- Content from referenced files ---", "x"
    )
    log.user("more", "<qwen:user-prompt-submit-context>\nhook\n</qwen:user-prompt-submit-context>")
    log.user("[While you worked] stop", subtype="mid_turn_user_message", systemPayload={"displayText": "stop"})
    log.user("The build ended.", subtype="notification").system("chat_compression")
    log.system("slash_command", phase="invocation", rawCommand="/review it", sentToModel=True)
    log.system("slash_command", phase="result", rawCommand="/review it").user("A long template").user("thanks")
    assert said(read(log.write(project))) == [
        ("prompt", "fix @a"),
        ("prompt", "more"),
        ("prompt", "stop"),
        ("harness", "The build ended."),
        ("compaction", ""),
        ("command", "/review it"),
        ("prompt", "thanks"),
    ]


@pytest.mark.parametrize(
    ("response", "result", "status", "output"),
    [
        ({"output": report("make", "fine")}, {}, "ok", "fine"),
        (
            {"output": report("make", "(empty)", 1) + "\nAdvice"},
            {"status": "success"},
            "failed",
            "Exit Code: 1\nAdvice",
        ),
        ({"output": report("make", report("x", "y", 2))}, {}, "ok", report("x", "y", 2)),
        ({"output": "Shortened"}, {"resultDisplay": {"exitCode": 1}}, "failed", "Shortened"),
        ({"error": "Not today"}, {"errorType": "execution_denied"}, "blocked", "Not today"),
        ({"error": "Tool blocked by plan mode"}, {}, "blocked", "Tool blocked by plan mode"),
        ({"error": "[Operation Cancelled] No"}, {}, "refused", "[Operation Cancelled] No"),
    ],
)
def test_a_command_has_its_true_status_and_its_own_output(project, response, result, status, output):
    log = QwenLog().user("go").reply("", call("c", command="make")).result("c", response, **result)
    (command,) = read(log.write(project)).calls
    assert (command.status, command.output) == (status, output)


def test_a_deferred_tool_is_read_as_itself(project):
    log = QwenLog().user("go").reply("", call("c", "tool_call", name="web_fetch", arguments={"url": "u"}))
    assert [(each.kind, each.target) for each in read(log.write(project)).calls] == [("web", "u")]


@pytest.mark.parametrize(("total", "output"), [(110, 10), (114, 14)])
def test_thoughts_are_added_only_where_the_total_shows_them_apart(project, total, output):
    counts = {"cachedContentTokenCount": 40, "thoughtsTokenCount": 4, "totalTokenCount": total}
    session = read(QwenLog().user("go").reply("done", has_event=False, **counts).write(project))
    assert [each.tokens for each in session.usage] == [Tokens(60, output, 40)]


def test_a_request_counts_once_whether_an_event_a_reply_or_both_have_it(project):
    log = QwenLog().user("go").reply("a").reply("b").response(7).reply("c", prompt=9, has_event=False)
    session = read(log.write(project))
    assert (inputs(session), session.lacks_tokens) == ([100, 100, 7, 9], False)
    assert [step.request for step in session.steps[1:]] == [session.usage[index].request for index in (0, 1, 3)]
    assert session.steps[1].ended_at - session.steps[1].started_at == 400
    assert read(log.reply("d", prompt=0).write(project)).lacks_tokens


def test_retries_are_one_failure(project):
    error = {"error_message": "busy", "status_code": 503}
    log = QwenLog().user("go").event("api_error", **error).event("api_error", **error).reply("done")
    failures = read(log.event("api_error", subagent_id="a", **error).write(project)).failures
    assert [(each.status, each.retries, each.recovered, each.subagent) for each in failures] == [
        (503, 2, True, None),
        (503, 0, False, "a"),
    ]


def test_a_sub_agent_counts_once_under_its_parent_or_alone(cli, project):
    child = QwenLog(agent="a").user("look").reply(prompt=9).reply("", call("k", command="ls"), prompt=0).result("k")
    child_path = child.write(project)
    child_path.with_suffix(".meta.json").write_text('{"toolUseId": "d"}')
    path = QwenLog().user("go").reply("", call("d", "agent")).response(9, subagent_id="a").result("d").write(project)
    session = read(path)
    (subagent,) = session.subagents
    assert (subagent.parent_call_id, subagent.task, subagent.calls[0].status) == ("d", "look", "ok")
    assert [(each.tokens.input, each.subagent) for each in session.usage] == [(100, None), (9, "a")]
    assert (session.lacks_tokens, len(cli.json("sessions", "--all"))) == (False, 1)
    alone = read(child_path)
    assert (alone.parent_id, alone.listing, alone.usage[0].request) == ("qwen:s1", "subagent", session.usage[1].request)


def test_a_rewound_turn_is_hidden_but_paid_for(project):
    display = {"originalContent": "a\n", "newContent": "b\n"}
    log = QwenLog().user("wrong").reply("", call("e", "edit", file_path="/shop/x")).result("e", resultDisplay=display)
    abandoned, log.leaf = log.leaf, None
    log.system("rewind").user("better").reply(
        "", call("w", "write_file", file_path="/shop/y", content="long"), prompt=7
    )
    log.result("w", resultDisplay=display | {"truncatedForSession": True}).leaf = abandoned
    session = read(log.system("session_artifact_event").write(project))
    (edit,) = session.hidden_calls
    assert (session.steps[0].text, inputs(session), session.calls[0].reports) == ("better", [100, 7], ())
    assert (edit.is_undone, edit.reports[0].before, edit.reports[0].after) == (True, "a\n", "b\n")


def test_a_fork_pays_for_its_copied_history_only_without_its_parent(project):
    parent = QwenLog().user("first").reply("ok")
    path = parent.write(project)
    fork = parent.fork("s2").user("other way").reply("fine", prompt=7).write(project)
    assert (read(fork).id, read(fork).copied_steps, inputs(read(fork))) == ("qwen:s2", 2, [7])
    path.unlink()
    assert inputs(read(fork)) == [100, 7]


def test_a_scheduled_run_has_its_task_as_its_prompt(project):
    log = QwenLog().system("session_source", sourceType="scheduled_task").user("Check CI", subtype="cron").reply("ok")
    session = read(log.write(project))
    assert (session.automated, said(session)[0]) == (True, ("prompt", "Check CI"))


def test_records_that_share_a_line_are_all_read(project):
    log = QwenLog().user("go }{").reply("done")
    path = log.write(project)
    path.write_text(log.text.replace("}\n{", "}{"))
    assert (said(read(path)), read(path).warnings) == ([("prompt", "go }{"), ("reply", "done")], [])


def test_unknown_records_are_counted(project):
    session = read(QwenLog().user("go").add("hologram").system("oracle").reply("done").write(project))
    assert ("hologram, system/oracle" in str(session.warnings[0]), len(session.steps)) == (True, 2)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 3), st.booleans()), max_size=8), st.integers(0, 7000))
def test_any_tree_cut_at_any_byte_counts_each_request_once(tmp_path_factory, replies, cut):
    log = QwenLog().user("go")
    expected = 0
    for number, (parent, prompt, has_event) in enumerate(replies):
        log.leaf = f"uuid-of-s1-{parent}"
        first_line = len(log.records)
        log.reply("", call(f"c{number}"), prompt=prompt, has_event=has_event)
        expected += prompt * (log.text[: cut + 1].count("\n") > first_line)
    path = tmp_path_factory.mktemp("qwen") / "log.jsonl"
    path.write_text(log.text[:cut])
    (reading,) = QwenReader().read([file_entry("qwen", str(path))], detail=True)
    assert (sum(inputs(reading.session)) if reading.session else 0) == expected
