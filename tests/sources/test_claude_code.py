import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from tests.support.claude_log import ClaudeLog, simple_log, usage


def read(path):
    reader = ClaudeCodeReader()
    (reading,) = reader.read(reader.entries([path], {}), detail=True)
    return reading.session


def use(call_id, name="Bash"):
    return [{"type": "tool_use", "id": call_id, "name": name, "input": {"command": call_id}}]


@pytest.mark.parametrize("request_id", ["req", None])
def test_a_response_on_several_lines_is_one_step_and_one_request(projects, request_id):
    log = ClaudeLog().user("go")
    for content, output in (([{"type": "thinking", "thinking": "hm"}], 9), ("text", 159), (use("a"), 9)):
        log.reply(content, id="m", tokens=usage(100, output), requestId=request_id)
    session = read(log.write(projects))
    (reply,) = session.steps[1:]
    assert (reply.thinking, reply.text, len(reply.calls)) == ("hm", "text", 1)
    assert [(each.tokens.input, each.tokens.output) for each in session.usage] == [(100, 159)]


def test_advisors_add_and_other_repeats_do_not(projects):
    iterations = [usage(10, 491, type="message"), usage(159_419, 7805, type="advisor_message", model="advisor")]
    split = {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 80}
    log = (
        ClaudeLog()
        .user("go")
        .reply("a", id="m", model="main", tokens=usage(10, 491, 0, 100, iterations=iterations, cache_creation=split))
    )
    log.raw(type="progress", data={"type": "agent_progress", "message": log.records[-1]})
    log.reply("replayed", id="m", tokens=usage(999, 999), isSidechain=True, requestId="other")
    log.reply("Rate limited", model="<synthetic>", isApiErrorMessage=True).reply(
        "No response requested.", model="<synthetic>"
    )
    log.records += log.records[:2]
    session = read(log.write(projects))
    assert [(each.model, each.tokens.total, each.cache_write_1h) for each in session.usage] == [
        ("main", 601, 80),
        ("advisor", 167_224, 0),
    ]
    assert [step.kind for step in session.steps] == ["prompt", "reply", "error"]


@pytest.mark.parametrize(
    ("content", "fields", "expected"),
    [
        ("fix it", {}, ("prompt", "fix it")),
        ("<ide_opened_file>a.py</ide_opened_file>fix it", {}, ("prompt", "fix it")),
        (
            [{"type": "text", "text": "<system-reminder>x</system-reminder>"}, {"type": "text", "text": "fix it"}],
            {},
            ("prompt", "fix it"),
        ),
        ([{"type": "image", "source": {}}], {}, ("prompt", "")),
        (
            "<command-message>x</command-message><command-name>/plan</command-name><command-args>it</command-args>",
            {},
            ("command", "/plan it"),
        ),
        ("<bash-input>ls</bash-input>", {}, ("command", "!ls")),
        ("[Request interrupted by user]", {}, ("interrupt", "Request interrupted by user")),
        ("<ide_selection>a</ide_selection>", {}, None),
        ("<local-command-stdout>a</local-command-stdout>", {}, None),
        ("<task-notification>a</task-notification>", {}, ("harness", "<task-notification>a</task-notification>")),
        ("<local-command-caveat>a</local-command-caveat>", {"isMeta": True}, None),
        ("a", {"isCompactSummary": True}, None),
        ("a", {"isSidechain": True}, None),
    ],
)
def test_which_user_records_are_a_person(projects, content, fields, expected):
    session = read(ClaudeLog().reply("hello").user(content, **fields).write(projects))
    assert [(step.kind, step.text) for step in session.steps[1:]] == ([expected] if expected else [])


def test_a_queued_message_is_a_prompt(projects):
    log = simple_log().add("attachment", attachment={"type": "queued_command", "prompt": "and this"})
    log.add("attachment", attachment={"type": "queued_command", "prompt": "x", "commandMode": "task-notification"})
    assert [step.text for step in read(log.write(projects)).steps_of(StepKind.PROMPT)] == [
        "Fix the login test",
        "and this",
    ]


def test_results_pair_by_id_and_a_refusal_is_no_failure(projects):
    log = ClaudeLog().user("go")
    for name in "abcd":
        log.reply(use(name), id="m")
    log.result("c", "The user doesn't want to proceed with this tool use.", error=True)
    log.result("a", [{"type": "text", "text": "fine"}]).result("b", "Exit code 1", error=True, toolUseResult="Error")
    calls = read(log.write(projects)).calls
    assert [call.status for call in calls] == ["ok", "failed", "refused", "unknown"]
    assert (calls[0].output, calls[0].duration_ms) == ("fine", 5000)


def test_a_rewound_turn_leaves_the_conversation_but_was_paid_for(projects):
    log = ClaudeLog().user("first").reply("ok")
    point = log.last_uuid
    log.user("mistake").tool("Bash", command="rm x").user("better", parentUuid=point).reply("done")
    session = read(log.write(projects))
    assert [step.text for step in session.steps] == ["first", "ok", "better", "done"]
    assert (len(session.hidden_calls), len(session.usage)) == (1, 3)


def test_title_preference(projects):
    log = (
        ClaudeLog()
        .user("<command-name>/model</command-name><command-args>opus</command-args>")
        .user("the  request")
        .reply("ok")
    )
    titles = [read(log.write(projects)).title]
    for record in (
        {"type": "summary", "summary": "another's", "leafUuid": "elsewhere"},
        {"type": "summary", "summary": "summary", "leafUuid": log.last_uuid},
        {"type": "ai-title", "aiTitle": "ai"},
        {"type": "custom-title", "customTitle": "custom"},
        {"type": "ai-title", "aiTitle": "later ai"},
    ):
        titles.append(read(log.raw(**record).write(projects)).title)
    assert titles == ["the request", "the request", "summary", "ai", "custom", "custom"]


@pytest.mark.parametrize(
    "name", ["agent-a.jsonl", "s1/subagents/agent-a.jsonl", "s1/subagents/workflows/run/agent-a.jsonl"]
)
def test_subagents_count_under_their_parent(cli, projects, name):
    main = (
        ClaudeLog()
        .user("go")
        .reply(use("spawn", "Agent"))
        .result("spawn", toolUseResult={"agentId": "a", "totalTokens": 9})
    )
    path = main.write(projects)
    ClaudeLog(isSidechain=True, agentId="a").user("task").tool("Read", file_path="x").reply("found").write(
        projects, name
    )
    ClaudeLog(isSidechain=True, agentId="w").user("Warmup").reply("hi").write(projects, "agent-w.jsonl")
    for source in ((), ("--source", path)):
        (summary,) = cli.sessions("--all", *source).values()
        assert (summary["tokens"]["input"], summary["userMessages"], summary["toolCalls"]) == (40, 1, 1)
    assert [(each.parent_call_id, len(each.calls)) for each in read(path).subagents] == [("spawn", 1)]
    path.rename(path.with_name("renamed.jsonl"))
    assert [each["tokens"]["input"] for each in cli.json("sessions", "--source", projects)] == [40]


def test_interleaved_inline_subagents_are_told_apart(projects):
    log, side = ClaudeLog().user("go"), {"isSidechain": True}
    log.user("one", uuid="1", parentUuid=None, **side).user("two", uuid="2", parentUuid=None, **side)
    log.reply(use("a"), uuid="3", parentUuid="1", **side).reply(use("b"), parentUuid="2", **side)
    log.reply(use("c"), parentUuid="3", **side)
    assert [[call.id for call in each.calls] for each in read(log.write(projects)).subagents] == [["a", "c"], ["b"]]


def test_locations(cli, home, tmp_path, monkeypatch):
    simple_log("usual").write(home / ".config" / "claude" / "projects" / "p")
    assert set(cli.sessions()) == {"usual"}
    for name in "ab":
        simple_log(name).write(tmp_path / name / "projects" / "p")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{tmp_path / 'a'}, {tmp_path / 'b'}")
    assert set(cli.sessions()) == {"a", "b"}


@pytest.mark.parametrize(
    "variant",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\\u2028", "\u2028").encode(),
        lambda text: ('{"type": "last-prompt", "message": 7, "uuid": [], "n": NaN}\n' + text).encode(),
    ],
)
def test_ordinary_variants_read_alike(cli, tmp_path, variant):
    log = simple_log(prompt="line\u2028separator")
    clean = cli.sessions("--source", log.write(tmp_path / "clean"))["s1"]
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "S1.JSONL").write_bytes(variant(log.text))
    assert cli.sessions("--source", tmp_path / "other")["s1"] | {"path": clean["path"]} == clean


def test_half_an_emoji_is_kept(cli, projects):
    simple_log(prompt="cut \ud83d").write(projects)
    assert cli.json("evaluate")["sessionTitle"] == "cut \ufffd"


def test_a_half_written_line_waits_for_the_next_pass(cli, projects):
    log = simple_log().user("one more")
    path = log.write(projects)
    path.write_text(log.text[:-20])
    assert "Line 9 of s1.jsonl is half-written" in cli("sessions").err
    assert cli.sessions()["s1"]["userMessages"] == 1
    log.write(projects)
    summary = cli.sessions()["s1"]
    assert (summary["userMessages"], summary["warnings"]) == (2, [])


def test_bad_oversized_and_deep_lines_are_counted(projects, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 300_000)
    deep = json.loads('{"a":' * 200 + "1" + "}" * 200)
    log = simple_log().user("x" * 400_000).reply([{"type": "tool_use", "id": "deep", "name": "X", "input": deep}])
    path = log.user("last").write(projects)
    path.write_text("not json\n" + "[" * 100_000 + "\n[1]\n" + log.text)
    session = read(path)
    assert str(session.warnings[0]).startswith("Skipped 5 lines of s1.jsonl, starting with line 1")
    assert (len(session.calls), session.steps[-1].text) == (3, "last")


def test_other_agents_files_are_not_taken_for_ours(cli, tmp_path):
    path = tmp_path / "qwen.jsonl"
    path.write_text('{"type": "user", "uuid": "u", "parentUuid": null, "sessionId": "s", "message": {"parts": []}}\n')
    assert "not a session file" in cli.error("sessions", "--source", path)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 500)), min_size=1, max_size=20), st.randoms())
def test_each_request_counts_once_in_any_order(tmp_path_factory, lines, random):
    log = ClaudeLog().user("go")
    for message, output in lines:
        log.reply("text", id=f"m{message}", tokens=usage(7, output))
    log.records += random.sample(log.records, 2)
    random.shuffle(log.records)
    found = read(log.write(tmp_path_factory.mktemp("log"))).usage
    best = {message: max(output for other, output in lines if other == message) for message, _ in lines}
    assert (sum(each.tokens.input for each in found), sum(each.tokens.output for each in found)) == (
        7 * len(best),
        sum(best.values()),
    )


@given(st.integers(4, 3000), st.binary(max_size=20))
def test_damage_costs_only_its_own_lines(tmp_path_factory, position, noise):
    log = simple_log()
    path, data = log.write(tmp_path_factory.mktemp("log")), log.text.encode()
    path.write_bytes(data[:position] + noise + data[position:])
    assert len(read(path).usage) >= 3
