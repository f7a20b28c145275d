import json
import random
import shutil
from pathlib import Path

import pytest

from codeagent_eval.core.model.session import CallStatus, Listing, Replacement, StepKind, Tokens, ToolKind
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan, usual_locations
from tests.support.kimi_log import PROJECT, KimiLog, OlderKimiLog, call, counts
from tests.support.reading import read, said

PROMPT, REPLY, COMMAND, HARNESS = StepKind.PROMPT, StepKind.REPLY, StepKind.COMMAND, StepKind.HARNESS


def spent(session):
    return Tokens.sum(record.tokens for record in session.usage)


def test_a_session_is_found_in_its_usual_place(home, cli):
    log = KimiLog().add(
        "config.update", systemPrompt="Be good.\n```````\n<!-- From: AGENTS.md -->\nTest.\n```````\nEnd"
    )
    log.user("Fix the cart").reply("", call(command="pytest"), usage=counts(100, 20, 50)).reply("Fixed.")
    path = log.write(home, title="My cart", isCustomTitle=True)
    (row,) = cli.json("sessions")
    assert (row["id"], row["title"], row["project"], row["midTurn"]) == ("kimi:s1", "My cart", PROJECT, False)
    assert row["tokens"] == {"input": 110, "output": 25, "cacheRead": 50, "cacheWrite": 0}
    session = read(path)
    assert {record.model for record in session.usage} == {"kimi-k2.5"}
    assert (session.instructions, session.lacks_tokens) == ("<!-- From: AGENTS.md -->\nTest.", False)


def test_variables_move_both_homes(monkeypatch, tmp_path):
    monkeypatch.setenv("KIMI_CODE_HOME", str(tmp_path / "new"))
    monkeypatch.setenv("KIMI_SHARE_DIR", str(tmp_path / "old"))
    assert READERS["kimi"].locations() == [tmp_path / "new" / "sessions", tmp_path / "old" / "sessions"]


def test_prompts_are_the_persons_alone(home):
    hook = {"type": "text", "text": "More context", "meta": {"source": "user prompt submit hook"}}
    log = KimiLog().user(hook, "Fix it", "<system>Image compressed to fit model limits: 1</system>")
    log.message("<system-reminder>Today is Monday.</system-reminder>", origin={"kind": "injection"})
    log.user("The skill's text", "Use my skill", skillActivations=[{"skillName": "tidy"}])
    log.user("The skill's text", kind="skill_activation", trigger="user-slash", skillName="tidy", skillArgs="src")
    log.message("<bash-input>\nls &amp;&amp; pwd\n</bash-input>", origin={"kind": "shell_command", "phase": "input"})
    log.message("<bash-stdout>a</bash-stdout>", origin={"kind": "shell_command", "phase": "output"})
    log.user("A task failed", kind="task").user("Go on", kind="system_trigger", name="stop_hook")
    log.user({"type": "image_url"}).user("The skill's text", "/tidy all", skillActivations=[{"skillName": "tidy"}])
    log.message("<system>Previous context has been compacted.</system>", "So far")
    assert said(read(log.write(home))) == [
        (PROMPT, "Fix it"),
        (PROMPT, "Use my skill"),
        (COMMAND, "/tidy src"),
        (COMMAND, "!ls && pwd"),
        (HARNESS, "A task failed"),
        (HARNESS, "Go on"),
        (PROMPT, ""),
        (COMMAND, "/tidy all"),
        (StepKind.COMPACTION, "<system>Previous context has been compacted.</system>\nSo far"),
    ]


SENSITIVE = '".env" matches a sensitive-file pattern.'
REJECTION = {"type": "permission.record_approval_result", "toolCallId": "Bash_0", "result": {"decision": "rejected"}}


@pytest.mark.parametrize(
    ("made", "status"),
    [
        (call(output="no\nCommand failed with exit code: 3.", error=True), CallStatus.FAILED),
        (call(output='log: Tool "Bash" was denied by permission rule.', error=True), CallStatus.FAILED),
        (call(output='Invalid args for tool "Bash": no command', error=True, ran=False), CallStatus.FAILED),
        (call(output='Tool "Bash" was denied by permission rule.', error=True, ran=False), CallStatus.BLOCKED),
        (call(output=f'Tool "Read" failed to resolve execution: {SENSITIVE}', error=True), CallStatus.BLOCKED),
        (call(output="A hook's own words", error=True, ran=False), CallStatus.BLOCKED),
        (call(output="Use make instead", error=True, ran=False, before=[REJECTION]), CallStatus.REFUSED),
        (call(output="[tool result unavailable]"), CallStatus.UNKNOWN),
        (call(output="half\nInterrupted by user", error=True), CallStatus.REFUSED),
        (call(output="task_id: bash-1\npid: 7\ndescription: tests\nstatus: running\n"), CallStatus.UNKNOWN),
    ],
)
def test_the_status_of_a_call(home, made, status):
    session = read(KimiLog().user("Go").reply("", made).reply("", call()).write(home))
    assert [each.status for each in session.calls] == [status, CallStatus.OK]


@pytest.mark.parametrize(("ending", "code", "status"), [("completed", 0, "ok"), ("failed", 4, "failed")])
def test_a_background_command_gets_its_exit_status(home, ending, code, status):
    log = KimiLog().user("Go").reply("", call(output="task_id: bash-1\npid: 7\nstatus: running", command="pytest"))
    log.add("task.terminated", info={"taskId": "bash-1", "status": ending, "exitCode": code}, outputTail="The end")
    (command,) = read(log.write(home)).calls
    assert (command.status, command.output.startswith("The end")) == (status, True)


def test_backups_tell_a_new_file_from_a_replaced_one(home):
    def write(name, key, **arguments):
        tracked = {"type": "file_history.tracked", "path": name, "entry": {"key": key}}
        return call("Write", before=[tracked], path=f"{PROJECT}/{name}", content="new\n", **arguments)

    key = "file-history/ab@v1"
    writes = [write("a", None), write("b", key), write("c", key, mode="append"), write("d", "../../state.json")]
    path = KimiLog().user("Go").reply("", *writes).write(home)
    (path.parent / "file-history").mkdir()
    (path.parent / key).write_text("old\n")
    assert [(report.existed, report.before, report.after) for each in read(path).calls for report in each.reports] == [
        (False, None, "new\n"),
        (True, "old\n", "new\n"),
        (True, "old\n", "old\nnew\n"),
        (True, None, "new\n"),
    ]


@pytest.mark.parametrize(
    ("usage", "kept"),
    [
        (counts(900, 90, source="estimated"), Tokens()),
        (counts(900, 90, source="partial"), Tokens()),
        (counts(900, 90, 40, source="partial"), Tokens(input=900, cache_read=40)),
        (counts(0, 0), Tokens()),
    ],
)
def test_tokens_that_the_provider_did_not_report_are_unknown(home, usage, kept):
    session = read(KimiLog().user("Go").reply("Half", usage=usage).write(home))
    assert (spent(session), session.lacks_tokens) == (kept, True)


def test_each_request_keeps_the_model_that_answered_it(home):
    log = KimiLog().user("Go").reply("One", model="kimi-k2.5").user("Again").reply("Two", model="gpt-4.1")
    log.add("usage.record", model="work", usage=counts(70), usageScope="session")
    session = read(log.add("context.apply_compaction", summary="So far").write(home))
    assert [record.model for record in session.usage] == ["kimi-k2.5", "gpt-4.1", "gpt-4.1"]
    assert said(session)[-1] == (StepKind.COMPACTION, "So far")


def test_an_interrupt_follows_the_text_that_it_cut_short(home):
    log = KimiLog().user("Go").event("step.begin", uuid="a").add("turn.cancel", target="queued").add("turn.cancel")
    log.event("content.part", stepUuid="a", part={"type": "text", "text": "Half"})
    session = read(log.add("turn.ended", reason="cancelled").add("turn.cancel").write(home))
    assert (said(session)[1:], session.is_mid_turn) == ([(REPLY, "Half"), (StepKind.INTERRUPT, "")], False)


def test_retries_and_errors(home):
    log = KimiLog().user("Go").add("llm.request", attempt="2/10").add("llm.request", attempt="3/10").reply("Done")
    error = {"code": "provider.api_error", "message": "No", "details": {"statusCode": 400}}
    session = read(log.user("Again").add("turn.ended", reason="failed", error=error).write(home))
    assert [(each.retries, each.recovered, each.status) for each in session.failures] == [
        (2, True, None),
        (0, False, 400),
    ]
    assert said(session)[-1] == (StepKind.ERROR, "provider.api_error: No")


def test_an_unanswered_approval_waits_for_the_user(home):
    log = KimiLog().user("Go").add("interaction.request", id="a", kind="approval")
    assert read(log.write(home)).awaits_permission_at == log.clock
    assert read(log.add("interaction.resolved", id="a").write(home)).awaits_permission_at is None


def test_undone_turns_are_hidden_and_still_paid_for(home):
    log = KimiLog().user("One").reply("1").user("Two").reply("", call(command="make")).user("Done", kind="task")
    session = read(log.user("Three").reply("3").add("context.undo", count=2).user("Four").write(home))
    assert said(session) == [(PROMPT, "One"), (REPLY, "1"), (PROMPT, "Four")]
    assert ([each.command for each in session.hidden_calls], len(session.usage)) == (["make"], 3)


def test_subagents_belong_to_their_session_and_a_fork_pays_for_its_own_requests(home, cli):
    log = KimiLog().user("Go").reply("", call("Agent", "agent_id: agent-0\nstatus: completed"), call()).reply("Done")
    child = KimiLog("child").message("Go").message(role="assistant", toolCalls=[{"id": "copied", "name": "Bash"}])
    child.user("<git-context>\nmain\n</git-context>\n\nLook", kind="system_trigger", name="subagent")
    child.reply("", call(), call()).write(home, "agent-0", "s1")
    path = log.write(home)
    child.add("forked").write(home, "agent-0", "fork")
    fork = log.add("forked").user("Other way").reply("Done again").write(home, session="fork")

    (subagent,) = read(path).subagents
    assert (subagent.task, subagent.parent_call_id) == ("Look", "Agent_0")
    assert [each.id for each in subagent.calls] == ["agent-0/Bash_0", "agent-0/Bash_1"]
    assert (said(read(fork).own_part()), read(fork).subagents) == ([(PROMPT, "Other way"), (REPLY, "Done again")], [])
    assert {row["id"]: row["tokens"]["input"] for row in cli.json("sessions")} == {"kimi:s1": 30, "kimi:fork": 10}


def test_a_change_in_any_file_of_the_session_is_noticed(home):
    log = KimiLog().user("Go")
    stamps = set()
    for change in ({}, {"agent": "agent-0"}, {"archived": True}):
        path = log.write(home, **change)
        (entry,) = scan(usual_locations(), {}).entries
        stamps.add(entry.stamp)
    assert (len(stamps), read(path).listing) == (3, Listing.ARCHIVED)


def test_a_migrated_session_is_a_copy_until_it_has_turns_of_its_own(home):
    log = KimiLog(version="1.0")
    log.records.append({"type": "turn.prompt", "time": log.records[0]["created_at"]})
    shell = {"id": "c", "function": {"name": "Shell", "arguments": '{"command": "make"}'}}
    log.message("Build").message(role="assistant", toolCalls=[shell])
    log.message("<system>ERROR: Command failed with exit code: 2.</system>", role="tool", toolCallId="c")
    session = read(log.write(home, custom={"kimi_cli_session_id": "old"}))
    assert (session.copy_of, session.calls[0].command, session.calls[0].status) == ("kimi:old", "make", "failed")
    session = read(log.user("Go on").reply("Done").write(home, custom={"kimi_cli_session_id": "old"}))
    assert (session.copy_of, session.copied_steps) == (None, 2)


def test_unknown_records_and_versions_are_shown(home):
    log = KimiLog(version="2.0").user("Go").add("new.thing").add("other.thing", message=1).event("new.event")
    unknown, version = map(str, read(log.add("tools.settled", count=[], reason=1).write(home)).warnings)
    assert "3 records" in unknown
    assert "2.0" in version


@pytest.mark.parametrize("log", [KimiLog().user("Go").reply("Done"), OlderKimiLog().user("Go").reply("Done")])
def test_a_log_that_was_copied_out_is_read_by_its_shape(home, tmp_path, log):
    assert said(read(shutil.copy(log.write(home), tmp_path / "copy.jsonl"))) == [(PROMPT, "Go"), (REPLY, "Done")]


def test_a_named_data_folder_gives_only_sessions_and_keeps_its_credentials_closed(home, monkeypatch):
    KimiLog().user("Go").write(home)
    OlderKimiLog().user("Go").write(home)
    others = (".kimi-code/credentials/kimi-code.json", ".kimi/credentials/kimi-code.json", ".kimi-code/device_id")
    for name in (*others, ".kimi/mcp.json", ".kimi-code/telemetry/failed.jsonl", ".kimi-code/session_index.jsonl"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text('{"a": 1}\n')
    opened, original = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *rest, **named: opened.append(path) or original(path, *rest, **named)
    )
    found = scan([Location(str(home / ".kimi-code")), Location(str(home / ".kimi"))], {})
    assert (len(found.entries), found.problems) == (2, {})
    assert opened
    assert not [path for path in opened if path.parent.name == "credentials" or path.name == "mcp.json"]


def test_the_older_cli(home):
    log = OlderKimiLog().user("Fix it").tool("StrReplaceFile", path="a.py", edit=[{"old": "a", "new": "b"}])
    log.tool("Shell", "no\n", error="Command failed with exit code: 1.", command="pytest")
    log.tool("Shell", error="Not here", brief="Hook blocked", command="a")
    log.tool("Shell", error="No", brief="Rejected: use make", command="b")
    log.add("StepBegin").add("ContentPart", text="Lost").add("StepRetry", next_attempt=2, status_code=429)
    log.add("ContentPart", text="Done").usage().add("TurnEnd")
    session = read(log.write(home, custom_title="Cart"))
    assert (session.id, session.title, session.project, session.warnings) == ("kimi:old", "Cart", PROJECT, [])
    assert (session.calls[0].kind, session.calls[0].replacements) == (ToolKind.EDIT, (Replacement("a", "b"),))
    assert [each.status for each in session.calls] == ["ok", "failed", "blocked", "refused"]
    assert [(each.status, each.recovered) for each in session.failures] == [(429, True)]
    assert (said(session)[-1], session.is_mid_turn, session.lacks_tokens) == ((REPLY, "Done"), False, False)
    assert spent(session) == Tokens(input=50, output=25, cache_read=15)


def test_the_older_clis_commands_flows_and_interrupts(home):
    log = OlderKimiLog().user("/compact").add("CompactionEnd").add("ContentPart", text="Compacted").add("TurnEnd")
    log.user("/flow:ship").user("First node", 0).reply("A").add("TurnEnd").user("Second node", 0).reply("B")
    log.add("TurnEnd").add("TurnEnd").user("/etc/hosts is wrong", 0).add("StepBegin").add("TurnEnd")
    session = read(log.write(home))
    kinds = "command compaction harness command harness reply harness reply prompt interrupt"
    assert ([step.kind for step in session.steps], session.lacks_tokens) == (kinds.split(), True)


def test_the_older_clis_subagents_and_forks_count_once(home, cli):
    child = OlderKimiLog().user("Look").tool("Shell", command="ls")
    log = OlderKimiLog().user("Go").tool("Agent", prompt="Look").relay(child, "a1", "Agent:0").reply("Done")
    child.write(home, agent="a1")
    (subagent,) = read(log.write(home)).subagents
    assert (subagent.task, subagent.parent_call_id, len(subagent.calls)) == ("Look", "Agent:0", 1)
    log.user("More").reply("Done").write(home, "fork")
    assert {row["id"]: row["tokens"]["input"] for row in cli.json("sessions")} == {"kimi:old": 30, "kimi:fork": 10}


def test_an_older_session_with_no_log_is_named(home):
    path = OlderKimiLog().write(home)
    path.unlink()
    assert list(scan(usual_locations(), {}).problems) == [str(path.with_name("context.jsonl"))]


def _with_a_wrong_value(value, chance):
    if isinstance(value, dict) and value and chance.random() < 0.9:
        key = chance.choice(list(value))
        return value | {key: _with_a_wrong_value(value[key], chance)}
    return chance.choice([None, -1, 1e300, "", "x", [], [1], {}, True])


@pytest.mark.parametrize("seed", range(20))
def test_every_token_counts_once_and_damage_never_stops_a_reading(home, seed):
    chance = random.Random(seed)
    log, older, total = KimiLog(), OlderKimiLog(), 0
    for _ in range(8):
        total += (output := chance.randrange(1, 999))
        calls = [call(command="ls")] * chance.randrange(3)
        log.user("Go").reply("Yes", *calls, usage=counts(output=output), records_last=chance.random() < 0.5)
        log.add(chance.choice(["context.undo", "turn.cancel", "turn.ended", "context.clear", "new"]), count=1)
        older.user("Go").tool("Shell", command="ls").reply("Yes")
    for made, expected in ((log, total), (older, 80)):
        path = made.write(home)
        whole = path.read_bytes()
        assert spent(read(path)).output == expected
        path.write_bytes(whole[: chance.randrange(len(whole) // 2, len(whole))])
        assert 0 < spent(read(path)).output <= expected
        body = [_with_a_wrong_value(record, chance) if chance.random() < 0.3 else record for record in made.records[1:]]
        path.write_text("".join(json.dumps(record) + "\n" for record in (made.records[0], *body)))
        steps = read(path).steps
        assert len({step.id for step in steps}) == len(steps)
