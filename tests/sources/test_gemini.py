import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.gemini.reader import GeminiReader
from tests.support import claude_log
from tests.support.claude_log import START, iso
from tests.support.gemini_log import CONTEXT, PROJECT, GeminiLog, call, response, simple_log, tokens


@pytest.fixture
def chats(home):
    return home / ".gemini" / "tmp" / "shop" / "chats"


def read(path):
    reader = GeminiReader()
    (reading,) = reader.read(reader.entries([path], {}), detail=True)
    return reading.session


def texts(session):
    return [step.text for step in session.steps]


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_both_forms_give_steps_and_usage(chats, suffix):
    thoughts = [{"subject": "Plan", "description": "look"}]
    content = [{"text": "**Plan** look", "thought": True}, {"text": "o"}, {"text": "k"}]
    log = GeminiLog().user("go").reply(content, thoughts=thoughts, tokens=tokens(100, 7, 40, 3, 2))
    log.reply(content, tokens=None).add("info", "Update available").add("warning", "Slow")
    session = read(log.add("error", "[API Error: 429]").add("info", "Request cancelled.").write(chats, suffix=suffix))
    assert [(step.kind, step.text, step.thinking) for step in session.steps] == [
        ("prompt", "go", ""),
        ("reply", "ok", "Plan: look"),
        ("reply", "ok", "**Plan** look"),
        ("error", "[API Error: 429]", ""),
        ("interrupt", "Request cancelled.", ""),
    ]
    (spent,) = session.usage
    assert (spent.tokens, spent.model, spent.timestamp) == (Tokens(62, 10, 40), "gemini-2.5-pro", START + 2000)
    assert [step.request for step in session.steps[1:3]] == [spent.request, None]


def test_a_repeated_id_is_replaced_in_place_and_keeps_its_last_tokens(chats):
    log = GeminiLog().user("go").reply("a", id="r", tokens=tokens(1)).user("next")
    log.reply("b", call("ls", status="scheduled", result=None), id="r", tokens=tokens(2))
    session = read(log.reply("c", call("ls"), id="r", tokens=None).write(chats))
    assert (texts(session), [each.status for each in session.calls]) == (["go", "c", "next"], ["ok"])
    assert ([each.tokens.input for each in session.usage], session.hidden_calls) == ([2], [])


@pytest.mark.parametrize(("target", "left"), [("wrong", ["first", "ok", "better"]), ("unknown", ["better"])])
def test_a_rewound_turn_leaves_the_conversation_but_was_paid_for(chats, target, left):
    log = GeminiLog().user("first").reply("ok").user("mistake", id="wrong").reply("", call("rm x"))
    session = read(log.operation("rewindTo", target).user("better").write(chats))
    assert (texts(session), session.title, len(session.usage)) == (left, left[0], 2)
    assert [each.command for each in session.hidden_calls] == ["rm x"]


@pytest.mark.parametrize("summary", ["<scratchpad>a</scratchpad><state_snapshot>b</state_snapshot>", "We did things."])
def test_compression_keeps_the_spend_the_title_and_each_call_once(chats, summary):
    log = simple_log().user("more").reply("", call("kept", status="cancelled"))
    after = GeminiLog().user(CONTEXT).user(summary, id="a")
    after.add("gemini", "Got it. Thanks for the additional context!", id="b").user("more", id="c")
    asked = [{"functionCall": {"id": name, "name": "run_shell_command", "args": {}}} for name in ("kept", "bare")]
    after.add("gemini", asked, id="d").user(response("bare", output="Output: x\nExit Code: 2"), id="e")
    session = read(log.operation("set", {"messages": after.records}).write(chats))
    assert [step.kind for step in session.steps] == ["compaction", "prompt", "reply"]
    assert [(each.id, each.status) for each in session.calls] == [("kept", "refused"), ("bare", "failed")]
    assert [each.id for each in session.hidden_calls] == ["pytest"]
    assert (session.title, len(session.usage)) == ("Fix the login test", 3)


def test_patches(chats):
    log = GeminiLog().user("a", id="a").user("b", id="b").reply("c", call("x"), call("y"), id="c")
    log.reply("d", call("gone"), id="d").operation("patch", {"id": "a", "content": "A"})
    update = {"id": "c", "toolCalls": [{"id": "x", "result": response("x", output="new")}, {"id": "y"}]}
    log.operation("patch", {"updates": [update, {"id": "unknown", "content": "?"}]})
    session = read(log.operation("patch", {"removeIds": ["d", "?"], "orderIds": ["b", "?", "a"]}).write(chats))
    assert (texts(session), [each.output for each in session.calls]) == (["c", "b", "A"], ["new", "Output: ok"])
    assert (len(session.usage), len(session.hidden_calls)) == (2, 1)


def test_masking_an_output_does_not_hide_a_failure(chats):
    masked = call("x", output="<tool_output_masked>...</tool_output_masked>")
    log = GeminiLog().reply("", call("x", output="Output: no\nExit Code: 1"), id="r")
    log.operation("patch", {"id": "r", "toolCalls": [masked]})
    log.operation("set", {"messages": GeminiLog().reply("", masked, id="r").records})
    assert read(log.write(chats)).calls[0].status == "failed"


def test_set_merges_into_the_header(chats):
    log = simple_log().operation("set", {"summary": "Login  fix"}).operation("set", {"lastUpdated": iso(START + 9000)})
    session = read(log.write(chats))
    assert (session.title, session.created_at, session.updated_at) == ("Login fix", START, START + 9000)
    assert len(session.steps) == 3


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"output": "Output: (empty)\nExit Code: 1\nProcess Group PGID: 7"}, "failed"),
        ({"output": "<untrusted_context>\nOutput: no\nExit Code: 127\n</untrusted_context>"}, "failed"),
        (
            {"output": "Error: (none)\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7"},
            "failed",
        ),
        ({"output": "Error: (none)\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7"}, "ok"),
        ({"output": "Output: x\nExit Code: (none)\nSignal: 9"}, "failed"),
        ({"output": "Output: log\nExit Code: 1\nretried\nProcess Group PGID: 7"}, "ok"),
        ({"output": "Command was automatically cancelled because it exceeded the timeout"}, "failed"),
        ({"output": "Command was cancelled by user before it could complete."}, "refused"),
        ({"name": "read_file", "output": "notes\nExit Code: 1"}, "ok"),
        ({"status": "error", "error": "File not found"}, "failed"),
        ({"error": {"message": "broke"}}, "failed"),
        ({"status": "cancelled", "error": "User did not allow tool call"}, "refused"),
        ({"status": "error", "error": "[Operation Cancelled] Reason: User denied"}, "refused"),
        ({"status": "scheduled", "result": None}, "unknown"),
        ({"result": "plain", "resultDisplay": [[{"text": "cell"}]]}, "ok"),
        ({"resultDisplay": {"fileDiff": "", "diffStat": {}}}, "ok"),
    ],
)
def test_how_a_call_ended(chats, fields, expected):
    (made,) = read(GeminiLog().reply("", call("x", **fields)).write(chats)).calls
    assert made.status == expected
    assert "untrusted_context" not in made.output


def test_edits_and_durations(chats):
    change = {"file_path": "a.py", "old_string": "a", "new_string": "b"}
    calls = [
        call(str(n), "replace", args=change | extra, timestamp=iso(START + end))
        for n, (extra, end) in enumerate(
            [({}, 1500), ({"allow_multiple": True}, 1500), ({"expected_replacements": 2}, 1700)]
        )
    ]
    found = read(GeminiLog().reply("", *calls).write(chats)).calls
    assert [(each.replacements[0].everywhere, each.duration_ms) for each in found] == [
        (False, 500),
        (True, 500),
        (True, 200),
    ]


@pytest.mark.parametrize(
    ("content", "fields", "expected"),
    [
        ("/etc/hosts is wrong", {}, ("prompt", "/etc/hosts is wrong")),
        ([{"text": CONTEXT}, {"text": "fix it"}], {}, ("prompt", "fix it")),
        ([{"text": "fix it"}, {"text": "<hook_context>x</hook_context>"}], {}, ("prompt", "fix it")),
        (["see @a", "\n--- Content from referenced files ---", "body"], {}, ("prompt", "see @a")),
        ("a long template", {"displayContent": [{"text": "/review a.py"}]}, ("command", "/review a.py")),
        ("I ran the following shell command:\n```sh\nls\n```\n\nThis produced", {}, ("command", "!ls")),
        ({"inlineData": {"data": "AA"}}, {}, ("prompt", "")),
        (CONTEXT, {}, None),
        ("<session_context>cut short", {}, None),
        ("System: Please continue.", {}, ("harness", "System: Please continue.")),
        ("Here is the user's editor context as a JSON object.", {}, None),
        ([*response("x", output="a"), {"inlineData": {}}], {}, None),
    ],
)
def test_which_user_messages_are_a_person(chats, content, fields, expected):
    session = read(GeminiLog().reply("hello").user(content, **fields).write(chats))
    assert [(step.kind, step.text) for step in session.steps[1:]] == ([expected] if expected else [])
    assert session.title == (expected[1] if expected and expected[0] != "harness" else "")


def test_project_preference(chats):
    path = GeminiLog().user("go").write(chats)
    found = [read(path).project]
    GeminiLog().reply("", call("x", "read_file", args={"file_path": f"{PROJECT}/src/a.py"})).write(chats)
    found.append(read(path).project)
    GeminiLog().user(CONTEXT.replace(PROJECT, "/announced")).user("go").write(chats)
    registry = chats.parents[2] / "projects.json"
    for file, text in (
        (registry, "{broken"),
        (registry, json.dumps({"projects": {PROJECT: "other"}})),
        (registry, json.dumps({"projects": {"/named": "shop"}})),
        (chats.parent / ".project_root", "/marked\n"),
    ):
        file.write_text(text)
        found.append(read(path).project)
    assert found == [None, PROJECT, "/announced", PROJECT, "/named", "/marked"]


def test_a_subagent_has_its_own_row(cli, chats):
    path = GeminiLog().user("go").reply("", call("spawn", "investigator", agentId="child")).write(chats)
    child = simple_log("child", kind="subagent").write(chats / "s1", "child.jsonl")
    (chats.parent / ".project_root").write_text("/marked")
    assert set(cli.sessions()) == {"s1"}
    assert {key: each["tokens"]["input"] for key, each in cli.sessions("--all").items()} == {"s1": 10, "child": 20}
    parent, session = read(path), read(child)
    assert (session.listing, session.parent_id, session.project) == ("subagent", parent.id, "/marked")
    assert (parent.calls[0].kind, parent.subagents[0].parent_call_id) == ("delegate", "spawn")


def test_locations(cli, chats, tmp_path, monkeypatch):
    simple_log("usual").write(chats)
    assert set(cli.sessions()) == {"usual"}
    simple_log("moved").write(tmp_path / "other" / ".gemini" / "tmp" / "p" / "chats")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other"))
    assert set(cli.sessions()) == {"moved"}


def test_the_journal_twin_is_preferred(cli, chats):
    log = simple_log()
    original = log.write(chats, suffix=".json")
    assert cli.sessions()["s1"]["userMessages"] == 1
    twin = log.user("again").write(chats)
    assert [each.path for each in GeminiReader().entries([original, twin], {})] == [str(twin)]
    (summary,) = cli.json("sessions")
    assert (summary["path"], summary["userMessages"], summary["tokens"]["input"]) == (str(twin), 2, 20)


def test_unrelated_sessions_with_the_same_message_ids_both_pay(cli, chats):
    for name in "ab":
        simple_log(name).write(chats)
    assert [(each["tokens"]["input"], each["costUsd"] > 0) for each in cli.json("sessions")] == [(20, True)] * 2


def test_neighbours_cause_no_warning_and_credentials_stay_shut(cli, chats, monkeypatch):
    simple_log().write(chats)
    GeminiLog("unused").user(CONTEXT).write(chats)
    root = chats.parents[2]
    secrets = ["oauth_creds.json", "google_accounts.json", "mcp-oauth-tokens.json", "settings.json", "auth.json"]
    others = [
        "logs.json",
        "checkpoint-a.json",
        "checkpoints/a.json",
        "tool-outputs/s/a.jsonl",
        "logs/a.jsonl",
        "x.json",
    ]
    for path in [root / name for name in secrets] + [chats.parent / name for name in secrets + others]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('[{"sessionId": "s1", "type": "user", "message": "hi"}]\n')
    opened, real_open = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.add(path) or real_open(path, *a, **k))
    for source in ((), ("--source", root)):
        outcome = cli("sessions", "--all", "--json", *source)
        assert (len(json.loads(outcome.out)), outcome.err) == (1, "")
    assert not GeminiReader().recognises(root / "oauth_creds.json", named=True)
    names = {path.name for path in opened if root in path.parents}
    assert "x.json" in names
    assert not names & set(secrets)


@pytest.mark.parametrize("name", ["fix-auth-bug.json", "COPY.JSONL"])
@pytest.mark.parametrize(
    "variant",
    [
        lambda log: log.journal.encode(),
        lambda log: log.journal.encode("utf-16"),
        lambda log: ("\n" + log.journal).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda log: (log.journal + '{"type": "info", "content": 7}').encode(),
        lambda log: log.document.encode(),
        lambda log: log.document.encode("utf-8-sig"),
        lambda log: json.dumps(json.loads(log.document)).encode(),
        lambda log: json.dumps(json.loads(log.document), sort_keys=True, indent=1).encode(),
    ],
)
def test_renamed_copies_read_alike(cli, tmp_path, name, variant):
    log = simple_log(prompt="cut \ud83d").reply("long " * 5000)
    clean = cli.sessions("--source", log.write(tmp_path / "clean"))["s1"]
    assert (clean["title"], clean["project"]) == ("cut \ufffd", PROJECT)
    path = tmp_path / "other" / name
    path.parent.mkdir()
    path.write_bytes(variant(log))
    for source in (path, path.parent):
        assert cli.sessions("--source", source)["s1"] | {"path": clean["path"]} == clean
    assert not ClaudeCodeReader().recognises(path, named=True)


def test_other_agents_files_are_not_taken_for_ours(chats):
    claude = claude_log.simple_log().write(chats, "session-2026-02-02T02-40-claude.jsonl")
    qwen = GeminiLog().user("go").add("qwen", "hi").write(chats, suffix=".json")
    quoting = chats / "quoting.json"
    quoting.write_text(json.dumps({"schema_version": "ATIF-v1.6", "extra": GeminiLog().header}))
    assert not any(GeminiReader().recognises(path, named=True) for path in (claude, qwen, quoting))


def test_damage_is_reported(cli, chats):
    deep = json.loads('{"a":' * 200 + "1" + "}" * 200)
    log = simple_log().reply("", call("deep", args=deep)).add("user", 7).user("last")
    session = read(log.write(chats, suffix=".json"))
    assert str(session.warnings[0]).startswith("Skipped 2 messages or calls")
    assert (len(session.usage), session.steps[-1].text) == (3, "last")
    log.write(chats, suffix=".json").write_text(log.document[:-50])
    simple_log("s2").write(chats).write_text("noise\n" + simple_log("s2").journal[:-20])
    errors = cli("sessions").err
    assert all(text in errors for text in ("is damaged or half-written", "Skipped line 1", "Line 6 of"))


_EVENTS = st.tuples(st.sampled_from(["reply", "free", "rewindTo", "remove", "set"]), st.sampled_from("abcde"))


@given(st.lists(_EVENTS, max_size=25))
def test_no_operation_loses_or_repeats_spend_or_calls(tmp_path_factory, events):
    log, paid, ran, visible = GeminiLog().reply(id="start", tokens=tokens(0)), {}, set(), ["start"]
    for number, (event, key) in enumerate(events, 1):
        if event in ("reply", "free"):
            log.reply("", call(key), id=key, tokens=tokens(number) if event == "reply" else None)
            paid |= {key: number} if event == "reply" else {}
            ran.add(key)
            visible += [] if key in visible else [key]
        elif event == "rewindTo":
            log.operation("rewindTo", key)
            visible = visible[: visible.index(key)] if key in visible else []
        elif event == "remove":
            log.operation("patch", {"removeIds": [key]})
            visible = [each for each in visible if each != key]
        else:
            log.operation("set", {"messages": GeminiLog().add("gemini", "kept", id=key).records})
            visible = [key]
    session = read(log.write(tmp_path_factory.mktemp("log")))
    assert [step.id for step in session.steps] == visible
    assert sum(each.tokens.input for each in session.usage) == sum(paid.values())
    assert sorted(each.id for each in session.calls + session.hidden_calls) == sorted(ran)


@given(st.integers(4, 1200), st.binary(max_size=20))
def test_damage_costs_only_its_own_lines(tmp_path_factory, position, noise):
    log = simple_log()
    path, data = log.write(tmp_path_factory.mktemp("log")), log.journal.encode()
    path.write_bytes(data[:position] + noise + data[position:])
    assert read(path).usage


@pytest.mark.parametrize(("kind", "name"), [("real", "gemini"), ("generated", "gemini-0.72.0")])
def test_sample_token_totals(cli, shared, home, kind, name):
    folder = shared / "agent-logs" / kind
    listed = json.loads((folder / "expected-tokens.json").read_text())["sessions"][name]
    names = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}
    shutil.copytree(folder / name, home / ".gemini", copy_function=shutil.copyfile)
    files = [part for path in (folder / name).rglob("session-*") for part in ("--source", path)]
    for source in ((), ("--source", folder / name), files):
        found = cli.sessions("--all", *source)
        totals = {key: {names[name]: n for name, n in each["tokens"].items()} for key, each in found.items()}
        assert totals == {key: each["expected"] for key, each in listed.items()}
        assert all(each["grade"] and not each["warnings"] and each["title"][0] != "<" for each in found.values())


def test_sample_failures(cli, shared):
    found = cli.sessions("--source", shared / "agent-logs" / "real" / "gemini")
    failures = {key[:8]: each["failedToolCalls"] for key, each in found.items()}
    assert (failures["edb0d4fb"], failures["f0a689a6"], failures["ca28c1ad"]) == (1, 1, 0)
