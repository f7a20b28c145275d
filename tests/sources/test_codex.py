import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.codex.reader import CodexReader
from tests.support.claude_log import START, simple_log
from tests.support.codex_log import CodexLog, counts, dated_id, exited

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** Delete File: c.py\n*** End Patch"
RUNNING = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"


@pytest.fixture
def codex(home):
    return home / ".codex"


def read(path):
    reader = CodexReader()
    (reading,) = reader.read(reader.entries([path], {}), detail=True)
    return reading.session


def inputs(session):
    return [each.tokens.input for each in session.usage]


def said(session):
    return [(step.kind, step.text) for step in session.steps]


def outcomes(session):
    return [(call.command or call.name, call.status) for call in session.calls]


def script(state, output=""):
    return [
        {"type": "input_text", "text": text} for text in (f"Script {state}\nWall time 1 seconds\nOutput:\n", output)
    ]


def test_bug_6_repeated_counts_are_one_request(codex):
    log = CodexLog().user("go").event("token_count", info=None).spend(1000, 100).repeat().repeat().spend(2000, 200)
    log.add("compacted", message="").count(log.total, counts(0, 0, total_tokens=555)).user("more").repeat()
    assert [each.tokens.total for each in read(log.write(codex)).usage] == [1100, 2200]


@pytest.mark.parametrize("has_parent", [True, False])
def test_bug_7_a_fork_does_not_recount_its_parent(cli, codex, has_parent):
    parent = CodexLog("parent").spend(100, 0)
    parent.fork("child").spend(50, 0).write(codex)
    if has_parent:
        parent.write(codex)
    found = {key: each["tokens"]["input"] for key, each in cli.sessions("--all").items()}
    assert found == {"child": 50} | ({"parent": 100} if has_parent else {})


@pytest.mark.parametrize("as_record", [True, False])
@pytest.mark.parametrize("written", [0, 400])
def test_bug_8_reasoning_and_cache_are_inside_the_counts(codex, as_record, written):
    spent = counts(16_845_360, 63_820, 16_358_912, reasoning_output_tokens=24_882, cache_write_input_tokens=written)
    log = CodexLog().user("go")
    if as_record:
        log.add("token_usage_record", thread_id="t1", response_id="r", usage=spent)
    (usage,) = read(log.count(spent, spent).write(codex)).usage
    assert (usage.tokens, usage.tokens.total) == (Tokens(486_448 - written, 63_820, 16_358_912, written), 16_909_180)


def test_totals_alone_give_differences_and_a_fall_is_a_new_baseline(codex):
    log = CodexLog().user("go")
    for total in (100, 250, 40, 100):
        log.count(counts(total, 0), None)
    assert inputs(read(log.write(codex))) == [100, 150, 60]


def test_the_scheme_is_chosen_per_turn(codex):
    log = CodexLog().user("old", model="a").spend(1).user("new", model="b").spend(2, response="r1")
    log.add("token_usage_record", thread_id="t1", response_id="r1", usage=counts(2))
    log.add("token_usage_record", thread_id="t1", response_id="compaction", model="c", usage=counts(3))
    log.add("token_usage_record", thread_id="other", response_id="r2", usage=counts(99))
    log.user("count first", model="b").spend(4)
    log.add("token_usage_record", thread_id="t1", response_id="r3", usage=counts(4)).user("old again", "a").spend(5)
    usage = read(log.write(codex)).usage
    assert [(each.tokens.input, each.model) for each in usage] == list(zip(range(1, 6), "abcba", strict=True))
    assert all(each.timestamp for each in usage)


def test_unrelated_sessions_with_equal_counts_and_ids_both_count(cli, codex):
    for name in "ab":
        CodexLog(name, turn_ids=None).turn("x").user("y").spend(5, response="resp_1").write(codex)
    assert [each["tokens"]["input"] for each in cli.sessions().values()] == [105, 105]


@pytest.mark.parametrize("turn_ids", ["dated", "named", None])
@pytest.mark.parametrize("has_parent", [True, False])
@pytest.mark.parametrize("has_own", [True, False])
def test_copying_forks(codex, turn_ids, has_parent, has_own):
    parent = CodexLog(dated_id(START), turn_ids=turn_ids).turn("one").turn("two")
    child = parent.fork(None)
    if has_own:
        child.user("three").repeat().reply("ok").spend(50)
    if has_parent:
        parent.turn("later").write(codex, "archived_sessions", ".jsonl.zst")
    session = read(child.write(codex))
    assert (inputs(session), session.copied_steps, len(session.steps)) == ([50] * has_own, 6, 6 + 2 * has_own)
    assert (session.native_id, session.parent_id, session.listing) == (child.thread, None, "listed")
    assert session.title == ("three" if has_own else "one")
    assert bool(session.warnings) == (not has_parent and turn_ids != "dated")


@pytest.mark.parametrize("response", ["r", None])
def test_reference_forks_start_from_the_parents_total(codex, response):
    child = CodexLog("parent").turn("one", 5000).continuation("child", forked_from_id="parent")
    session = read(child.user("two").repeat().reply("ok").spend(70, response=response).write(codex))
    assert (inputs(session), session.copied_steps, session.warnings) == ([70], 0, [])


@pytest.mark.parametrize("style", ["fresh", "copy", "ordinal"])
def test_subagents_have_their_own_row(cli, codex, style):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    parent = CodexLog("parent").turn("one")
    child = parent.fork("child", source=source) if style == "copy" else CodexLog("child", source=source)
    if style == "ordinal":
        child = CodexLog("child", paginated=True, source=source, subagent_history_start_ordinal=10).turn("one")
    child.turn("help", 30).write(codex)
    parent.write(codex)
    assert set(cli.sessions()) == {"parent"}
    row = cli.sessions("--all")["child"]
    assert (row["parentId"], row["title"], row["tokens"]["input"]) == ("codex:parent", "help", 30)


def test_a_subagent_that_copies_only_messages(codex):
    log = CodexLog(dated_id(START), turn_ids="dated", parent_thread_id="gone", agent_nickname="Ada")
    log.message("user", "the parent's").message("assistant", "ok").event("task_started", turn_id=dated_id(START + 1))
    session = read(log.reply("done").spend(5).write(codex))
    assert (session.copied_steps, session.title, session.parent_id, inputs(session)) == (2, "Ada", "codex:gone", [5])


@pytest.mark.parametrize(("paginated", "turn_ids"), [(True, "named"), (False, "named"), (False, None)])
def test_messages_appear_once_and_injected_context_never(codex, paginated, turn_ids):
    log = CodexLog(paginated=paginated, turn_ids=turn_ids)
    log.message("developer", "rules").message("user", "Unknown injected text")
    log.user("go").event("agent_reasoning", text="hm").item("reasoning", summary=[{"text": "hm"}])
    log.reply("a").reply("a").spend().message("user", "<subagent_notification>x</subagent_notification>")
    log.message("user", "<user_shell_command><command>ls</command></user_shell_command>")
    session = read(log.write(codex))
    assert said(session) == [
        ("prompt", "go"),
        ("reply", "a\na"),
        ("harness", "<subagent_notification>x</subagent_notification>"),
        ("command", "!ls"),
    ]
    assert (session.title, session.steps[1].thinking, session.steps[1].request) == (
        "go",
        "hm",
        session.usage[0].request,
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<environment_context>x</environment_context>", []),
        ("<environment_context>x</environment_context>fix it", ["fix it"]),
        ("# AGENTS.md instructions for /a\n\nBe good", []),
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nfix it\n", ["fix it"]),
        ("<div>why is this red?</div>", ["<div>why is this red?</div>"]),
        ("", [""]),
    ],
)
def test_prompts(codex, text, expected):
    session = read(CodexLog().user(text).reply("ok").write(codex))
    assert session.title == "".join(expected)
    assert [step.text for step in session.steps[:-1]] == expected


def test_the_oldest_bare_format(cli, tmp_path):
    log = CodexLog().message("user", "<environment_context>x</environment_context>").message("user", "go")
    log.call("shell", '{"output": "no", "metadata": {"exit_code": 2}}', command=["bash", "-lc", "make"])
    lines = [{"id": "old", "timestamp": "2025-05-01T10:00:00Z", "instructions": None}, {"record_type": "state"}]
    lines += [each["payload"] for each in log.message("assistant", "done").records[1:]]
    path = tmp_path / "old.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert said(read(path)) == [("prompt", "go"), ("reply", ""), ("reply", "done")]
    row = cli.sessions("--source", path)["old"]
    assert (row["failedToolCalls"], row["tokens"], row["warnings"]) == (1, None, [])


@pytest.mark.parametrize(
    ("name", "output", "status"),
    [
        ("shell", '{"output": "x", "metadata": {"exit_code": 0}}', "ok"),
        ("shell", '{"output": "x", "metadata": {"exit_code": 1}}', "failed"),
        ("shell_command", "Exit code: -1\nWall time: 0 seconds\nOutput:\n", "failed"),
        ("exec_command", exited(0, "Exit code: 1\nProcess exited with code 1"), "ok"),
        ("exec_command", exited(1, "exec command rejected by user"), "failed"),
        ("exec_command", RUNNING + "Process exited with code 1", "unknown"),
        ("exec_command", [{"type": "input_text", "text": exited(3)}], "failed"),
        ("exec_command", None, "unknown"),
        ("exec_command", "exec command rejected by user", "refused"),
        ("exec_command", 'exec_command failed: CreateProcess { message: "Rejected(rejected by user)" }', "refused"),
        ("exec_command", "Wall time: 3.1 seconds\naborted by user", "refused"),
        ("exec_command", "aborted", "refused"),
        ("apply_patch", "patch rejected by user", "refused"),
        ("apply_patch", "apply_patch verification failed: no such lines", "failed"),
        ("apply_patch", "Exit code: 0\nOutput:\nSuccess.", "ok"),
        ("spawn_agent", "unsupported call: spawn_agent", "failed"),
        ("update_plan", "Plan updated", "ok"),
        ("mcp__x", {"content": "no", "success": False}, "failed"),
    ],
)
def test_how_a_call_ends(codex, name, output, status):
    (call,) = read(CodexLog().user("go").call(name, output, command="x").write(codex)).calls
    assert call.status == status


def test_codexs_report_outranks_the_output(codex):
    log = CodexLog().user("go").call("exec_command", call_id="a", cmd="a")
    log.completed("CommandExecution", id="a", exit_code=1, status="completed").output("a", "truncated")
    log.call("exec_command", RUNNING, "b", cmd="b").event("exec_command_end", call_id="b", exit_code=0)
    log.call("exec_command", call_id="c", cmd="c").completed(
        "CommandExecution", id="c", status="declined", exit_code=-1
    )
    log.completed("CommandExecution", id="users", source="user_shell", command=["ls"], exit_code=1)
    assert outcomes(read(log.write(codex))) == [("a", "failed"), ("b", "ok"), ("c", "refused")]


def test_a_later_poll_carries_the_exit_code(codex):
    log = CodexLog().user("go").call("exec_command", RUNNING + "1", cmd="make")
    log.call("write_stdin", RUNNING + "2", session_id=7).call("write_stdin", exited(2, "3"), session_id=7)
    session = read(log.write(codex))
    assert outcomes(session) == [("make", "failed"), ("write_stdin", "ok"), ("write_stdin", "ok")]
    assert session.calls[0].output == "123"


def test_patches_and_other_calls(codex):
    log = CodexLog().user("go").call("apply_patch", input=PATCH).call("shell", command=["apply_patch", PATCH])
    log.call("exec_command", cmd=f"apply_patch <<'EOF'\n{PATCH}\nEOF")
    log.call("apply_patch", input="*** Begin Patch\n*** Add File: n.py\n+a\n++b\n*** End Patch\n")
    log.item("web_search_call", status="completed", action={"type": "search", "query": "q"})
    log.item("local_shell_call", call_id="l", action={"command": ["ls", "-l"]})
    *edits, new, search, shell, broken = read(log.item("function_call", name="x", arguments="{").write(codex)).calls
    assert [(each.kind, each.paths) for each in edits] == [("edit", ("a.py", "b.py", "c.py"))] * 3
    assert (new.kind, new.paths, new.content) == ("write", ("n.py",), "a\n+b\n")
    assert (search.kind, search.target, search.status, shell.command, broken.target) == ("web", "q", "ok", "ls -l", "{")


def test_commands_in_a_script_have_their_own_status(codex):
    log = CodexLog(paginated=True).user("go").call("exec", call_id="s", input="for (c of cs) await run(c)")
    log.completed("CommandExecution", id="exec-1", command=["/bin/bash", "-lc", "bad"], exit_code=1)
    log.completed("FileChange", id="exec-2", changes={"a.py": {"type": "update"}}, status="completed")
    log.output("s", script("running with cell ID 4")).call("wait", call_id="w", cell_id="4")
    log.completed("CommandExecution", id="exec-3", command=["good"], exit_code=0).output("w", script("completed"))
    session = read(log.write(codex))
    assert outcomes(session) == [("bad", "failed"), ("apply_patch", "ok"), ("good", "ok"), ("wait", "ok")]
    assert session.calls[1].paths == ("a.py",)


@pytest.mark.parametrize(
    ("times", "output", "expected"),
    [
        (1, script("completed"), [('echo "a"', "unknown")]),
        (2, script("completed", '{"exit_code":0}{"exit_code":1}'), [('echo "a"', "ok"), ('echo "a"', "failed")]),
        (1, script("failed", "Script error:\nboom"), [('echo "a"', "failed")]),
        (1, script("failed", "Script error:\nexec command rejected by user"), [('echo "a"', "refused")]),
        (2, script("failed", "Script error:\nboom"), [("exec", "failed")]),
        (0, script("completed"), [("exec", "ok")]),
    ],
)
def test_scripts_whose_commands_are_not_reported(codex, times, output, expected):
    source = r'text(await tools.exec_command({workdir: "/a", cmd: "echo \"a\""}));' * times
    assert outcomes(read(CodexLog().user("go").call("exec", output, input=source).write(codex))) == expected


def test_interrupts_errors_and_compaction(codex):
    log = CodexLog().user("go").call("exec_command", cmd="sleep").event("turn_aborted", reason="interrupted")
    log.message("assistant", "summary").add("compacted", message="So far: summary", replacement_history=[{}])
    log.event("context_compacted").completed("ContextCompaction").event("error", message="limit")
    session = read(log.event("task_complete", error={"message": "limit"}).write(codex))
    assert [step.kind for step in session.steps] == ["prompt", "reply", "interrupt", "compaction", "error"]
    assert outcomes(session) == [("sleep", "refused")]


def test_rolled_back_turns_are_hidden_but_paid_for(codex):
    log = CodexLog().turn("a").turn("b").turn("c").event("thread_rolled_back", num_turns=2).turn("d")
    session = read(log.write(codex))
    assert [[call.command for call in calls] for calls in (session.calls, session.hidden_calls)] == [
        ["a", "d"],
        ["b", "c"],
    ]
    assert inputs(session) == [100] * 4
    fork = read(log.fork("f").event("thread_rolled_back", num_turns=1).turn("e").write(codex))
    assert (fork.copied_steps, fork.hidden_calls, inputs(fork)) == (3, [], [100])


def test_a_reverted_thread_is_one_session(cli, codex):
    log = CodexLog(paginated=True).turn("a", 1)
    kept = log.ordinal
    first = log.turn("b", 2).turn("c", 4).write(codex)
    assert cli.sessions()["t1"]["toolCalls"] == 3
    latest = log.continuation("t1", kept).turn("d", 8).write(codex, "sessions/2026/02/03", "_r1.jsonl")
    assert CodexReader().entries([first, latest], {}) == CodexReader().entries([latest], {})
    assert [call.command for call in read(latest).hidden_calls] == ["b", "c"]
    (row,) = cli.json("sessions", "--all")
    assert (row["toolCalls"], row["tokens"]["input"], row["title"]) == (2, 15, "a")


def test_locations_archives_and_twins(cli, codex, tmp_path, monkeypatch):
    active = CodexLog("both").turn("a").write(codex)
    CodexLog("both").turn("a").turn("b").write(codex, suffix=".jsonl.zst")
    CodexLog("both").turn("a").turn("b").write(codex, "archived_sessions")
    CodexLog("old").turn("a").write(codex, "archived_sessions", ".jsonl.zst")
    assert {key: each["path"] for key, each in cli.sessions().items()} == {"both": str(active)}
    assert set(cli.sessions("--all")) == {"both", "old"}
    (codex / "history.jsonl").write_text('{"session_id": "both", "ts": 1, "text": "a"}\n')
    assert cli("sessions", "--source", codex).err == ""
    CodexLog("moved").turn("a").write(tmp_path / "other")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "other"))
    assert set(cli.sessions("--all")) == {"moved"}


def test_readers_keep_to_their_own_files(codex, projects):
    ours, theirs = CodexLog().turn("a").write(codex), simple_log().write(projects)
    theirs = theirs.rename(theirs.with_name(ours.name))
    for named in (True, False):
        assert [CodexReader().recognises(path, named=named) for path in (ours, theirs)] == [True, False]
        assert [ClaudeCodeReader().recognises(path, named=named) for path in (ours, theirs)] == [False, True]


def test_damage_is_named_and_unknown_records_are_not_damage(cli, codex):
    log = CodexLog().turn("cut \ud83d").event("future", message=[1], info=7).add("world_state", id=1)
    path = log.event("token_count", info=7).write(codex)
    path.write_text("broken" + log.text + '{"timestamp":')
    CodexLog("zst").write(codex, suffix=".jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd" + b"\xff" * 50)
    errors = cli("sessions").err
    assert all(words in errors for words in ("Skipped 2 lines", "half-written", "is damaged"))
    assert cli.sessions()["t1"]["title"] == "cut \ufffd"


def test_listing_does_not_import_the_parser():
    package = "codeagent_eval.sources.codex"
    code = f"import sys, {package}.reader; sys.exit('{package}.records' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


TURNS = st.lists(st.tuples(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.booleans()), min_size=1, max_size=4)


@given(TURNS, TURNS, st.sampled_from(["dated", "named", None]), st.booleans(), st.randoms())
def test_each_request_counts_once_for_its_own_thread(tmp_path_factory, before, after, turn_ids, has_parent, random):
    def play(log, turns):
        for requests, has_records in turns:
            log.user("go")
            for size in requests:
                if log.total["total_tokens"] and random.random() < 0.5:
                    log.repeat()
                log.reply("ok").spend(size, response=has_records and f"r{log.clock}")
        return [size for requests, _ in turns for size in requests]

    folder, parent = tmp_path_factory.mktemp("codex"), CodexLog(dated_id(START), turn_ids=turn_ids)
    spent = play(parent, before)
    assert inputs(read(parent.write(folder if has_parent else folder / "elsewhere"))) == spent
    child = parent.fork(None)
    spent = play(child, after)
    session = read(child.write(folder))
    assert (inputs(session), session.copied_steps) == (spent, 2 * len(before))
    assert session == read(child.write(folder))


@given(st.integers(4, 3000), st.binary(max_size=20))
def test_damage_costs_only_its_own_lines(tmp_path_factory, position, noise):
    path = CodexLog().turn("a").turn("b").turn("c").write(tmp_path_factory.mktemp("codex"))
    data = path.read_bytes()
    path.write_bytes(data[:position] + noise + data[position:])
    assert len(read(path).usage) >= 2


@pytest.mark.parametrize("by_source", [True, False])
@pytest.mark.parametrize(("group", "name"), [("real", "codex"), ("generated", "codex-0.177.3")])
def test_sample_totals(cli, shared, monkeypatch, group, name, by_source):
    folder = shared / "agent-logs" / group
    if not by_source:
        monkeypatch.setenv("CODEX_HOME", str(folder / name))
    listed = json.loads((folder / "expected-tokens.json").read_text())["sessions"][name]
    found = cli.sessions("--all", *(["--source", folder / name] if by_source else []))
    names = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}
    totals = {key: {names[bucket]: n for bucket, n in each["tokens"].items()} for key, each in found.items()}
    assert totals == {key: each["expected"] for key, each in listed.items()}
    assert all(each["title"] and each["grade"] and not each["warnings"] for each in found.values())


def test_sample_conversations(shared):
    def sample(part):
        return read(next((shared / "agent-logs").rglob(f"rollout-*{part}*")))

    assert outcomes(sample("01a2ac4a-bb80")) == [("cat missing.txt", "failed"), ("echo ok", "ok")]
    assert [call.status for call in sample("01a2ac4a-7854").calls] == ["failed", "ok", "failed", "ok"]
    assert [step.text for step in sample("019e5615-9632").own_part().steps[1:]] == ["three"]
