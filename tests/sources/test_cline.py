"""Cline's sessions and task folders are read as they happened."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import CallStatus, Listing, Replacement, StepKind, Tokens, ToolKind
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, named_locations, scan, usual_locations
from tests.support.cline_log import MODEL, PROJECT, START, ClineSession, ClineTask, operation, write_json, xml
from tests.support.platforms import APP_DATA
from tests.support.reading import read, said

PROMPT, REPLY, HARNESS = StepKind.PROMPT, StepKind.REPLY, StepKind.HARNESS
OK, FAILED, REFUSED, BLOCKED = CallStatus.OK, CallStatus.FAILED, CallStatus.REFUSED, CallStatus.BLOCKED
CART = f"{PROJECT}/cart.py"


def spent(session):
    return Tokens.sum(record.tokens for record in session.usage)


def warnings(session):
    return " ".join(map(str, session.warnings))


def test_prompts_are_only_what_the_person_typed(home):
    log = ClineSession().prompt("Fix the cart")
    log.add("user", "Call a completion tool.", metadata={"userRunSpan": 0}).reply("Looking.")
    log.prompt("<mode_notice>The user switched modes.</mode_notice>Use pytest", metadata={"userRunSpan": 0})
    log.prompt("System-delivered teammate async run updates:").prompt('<user_command slash="review">it</user_command>')
    log.reply({"type": "tool_use", "id": "s", "name": "submit_and_exit", "input": {"summary": "It is fixed."}})
    log.manifest["metadata"] = {"title": "My cart", "git": {"branch": "fix"}}
    session = read(log.write(home))
    assert [kind for kind, _ in said(session)] == [PROMPT, HARNESS, REPLY, PROMPT, HARNESS, StepKind.COMMAND, REPLY]
    assert [session.steps[n].text for n in (0, 3, 5, 6)] == ["Fix the cart", "Use pytest", "/review it", "It is fixed."]
    assert (session.title, session.project, session.branch, session.is_mid_turn) == ("My cart", PROJECT, "fix", False)


def test_each_command_and_file_of_a_call_has_its_own_outcome(home):
    commands = ["cat > a <<EOF", "text", "EOF", {"command": "grep", "args": ["a b"]}]
    log = ClineSession().prompt("Go")
    log.call("run_commands", {"commands": commands}, [operation(), operation("", "Command exited with code 1")])
    log.call("read_files", {"files": ["a", {"path": "b"}]}, [operation("", "ENOENT"), operation("1 | b")])
    assert [(call.target, call.status, call.output) for call in read(log.write(home)).calls] == [
        ("cat > a <<EOF\ntext\nEOF", OK, ""),
        ("grep 'a b'", FAILED, "Command exited with code 1"),
        ("a", FAILED, "ENOENT"),
        ("b", OK, "1 | b"),
    ]


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ("User rejected the tool call", REFUSED),
        ('Tool "run_commands" was denied by user', REFUSED),
        ("Not now -- NOT a tool or system failure. Clarify with user before proceeding.", REFUSED),
        ("Tool approval requires an interactive session. -- NOT a tool or system failure.", BLOCKED),
        ("Command not executed: `rm` can modify files, and file modifications are blocked in plan mode.", BLOCKED),
        ("Tool call run_commands was rejected before execution: invalid input", FAILED),
    ],
)
def test_a_call_that_never_ran_says_why(home, error, status):
    log = ClineSession().prompt("Go").call("run_commands", {"commands": ["rm a", "rm b"]}, error=error)
    assert [call.status for call in read(log.write(home)).calls] == [status, status]


def test_the_editor_creates_replaces_and_inserts(home, cli):
    done = json.dumps(operation("Edited"))
    log = ClineSession().prompt("Go")
    log.call("read_files", {"files": [{"path": CART}]}, [operation("1 | a = 1\n2 | b = 2")])
    log.call("editor", {"path": CART, "old_text": "a = 1", "new_text": "a = 3"}, done)
    log.call("editor", {"path": CART, "new_text": "c = 4", "insert_line": 2}, done)
    log.call("editor", {"path": CART, "old_text": "z", "new_text": ""}, json.dumps(operation("", "not found")))
    log.call("editor", {"path": f"{PROJECT}/new.py", "new_text": "x = 1\n"}, done).reply("Done.")
    assert [call.status for call in read(log.write(home)).calls] == [OK, OK, OK, FAILED, OK]
    files = cli.json("changes", f"cline:{log.id}")["files"]
    assert [(file["path"], file["added"], file["removed"]) for file in files] == [("cart.py", 2, 1), ("new.py", 1, 0)]


def test_cached_tokens_are_taken_out_of_the_input_and_missing_ones_are_unknown(home):
    log = ClineSession().prompt("Go").reply("One.", tokens=None).reply("Two.")
    session = read(log.write(home))
    assert (spent(session), session.lacks_tokens) == (Tokens(300, 20, 600, 100), False)
    assert read(log.prompt("More").reply("Three.", tokens=(0, 0, 0, 0)).write(home)).lacks_tokens


def test_a_fork_pays_only_for_its_own_requests(home, cli):
    parent = ClineSession("parent").prompt("Go").reply("Done.")
    fork = ClineSession("fork")
    fork.messages = list(parent.messages)
    parent.write(home)
    fork.prompt("More").reply("Also done.", tokens=(7, 5, 0, 0)).write(home)
    assert {row["id"]: row["tokens"]["output"] for row in cli.json("sessions")} == {"cline:parent": 20, "cline:fork": 5}


def test_subagents_are_read_with_their_lead_and_repeated_messages_count_once(home):
    lead = ClineSession().prompt("Go").call("spawn_agent", {"task": "List"}, "{}")
    path = lead.write(home)
    assert read(path).lacks_tokens
    child = ClineSession("child", "teammate").add("user", "List").call("run_commands", "ls", [operation("a")])
    first = child.write_as(path.with_name("helper__1.messages.json"))
    child.add("user", "Again").reply("Done.").write_as(path.with_name("helper__2.messages.json"))
    session = read(home / ".cline")
    assert [(agent.parent_call_id, len(agent.calls)) for agent in session.subagents] == [("call_1", 1), (None, 0)]
    assert (spent(session).output, session.lacks_tokens) == (60, False)
    assert read(first).listing is Listing.SUBAGENT


def test_compaction_errors_and_cancelling_are_steps(home):
    log = ClineSession().prompt("Go").reply("Done.").prompt("More")
    log.add("assistant", "429 Too many requests", metadata={"displayRole": "error"}).prompt("Retry")
    log.manifest |= {"status": "cancelled", "ended_at": "2026-12-01T00:00:00Z"}
    path = log.write(home)
    summary = {"role": "user", "content": "Summary", "metadata": {"kind": "compaction_summary"}}
    write_json(path.with_name(f"{log.id}.compaction.json"), {"source_message_count": 2, "messages": [summary]})
    session = read(path)
    kinds = " ".join(step.kind for step in session.steps)
    assert kinds == "prompt reply compaction prompt error prompt interrupt"
    assert ([failure.status for failure in session.failures], session.lacks_tokens) == ([429], True)


def test_unknown_versions_and_records_are_shown(home):
    log = ClineSession().prompt("Go").reply("Done.", {"type": "hologram"})
    log.header["version"] = 2
    assert all(words in warnings(read(log.write(home))) for words in ("version 2", "hologram"))
    assert "telepathy" in warnings(read(ClineTask().finish().show("telepathy").write(home)))


def test_a_continued_task_is_counted_once(home, cli):
    task = ClineTask().finish()
    task.write(home)
    log = ClineSession(task.id).add("user", "<task>Fix the cart</task>").reply("It is done.")
    log.add("user", "Warning: this is a legacy conversation, which means tool names may have changed. Please...")
    log.prompt("Now the tax").reply("Done.", tokens=(7, 5, 0, 0)).write(home)
    rows = {row["id"]: (row["title"], row["tokens"]["output"]) for row in cli.json("sessions")}
    assert rows == {f"cline:{task.id}-task": ("Fix the cart", 20), f"cline:{task.id}": ("Now the tax", 5)}
    assert [request["prompt"] for request in cli.json("requests", task.id)] == ["Now the tax"]


def test_only_a_session_has_a_resume_command(home):
    sessions = read(ClineSession().prompt("Go").write(home)), read(ClineTask().finish().write(home))
    assert [READERS["cline"].can_resume(session.native_id, session.path) for session in sessions] == [True, False]


def test_a_task_has_its_prompts_calls_and_answer(home):
    diff = "------- SEARCH\na = 1\n=======\na = 2\n+++++++ REPLACE\n<<<<<<< SEARCH\nb\n=======\n>>>>>>> REPLACE"
    task = ClineTask().call("replace_in_file", "The content was successfully saved.", path="cart.py", diff=diff)
    task.request(
        "<thinking>Hm.</thinking>Writing." + xml("write_to_file", path="a.xml", content="<content>x</content>"),
        results=["[write_to_file for 'a.xml'] Result:", "The user denied this operation."],
    )
    session = read(task.show("user_feedback", "No XML").finish().write(home))
    assert said(session) == [
        (PROMPT, "Fix the cart"),
        (REPLY, ""),
        (REPLY, "Writing."),
        (PROMPT, "No XML"),
        (REPLY, "It is done."),
    ]
    edit, write = session.calls
    assert (edit.status, edit.replacements) == (OK, (Replacement("a = 1", "a = 2"), Replacement("b\n", "")))
    assert (write.kind, write.status, write.content) == (ToolKind.WRITE, REFUSED, "<content>x</content>")
    assert (session.project, session.is_mid_turn, session.usage[0].model) == (PROJECT, False, MODEL)


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ("Command executed successfully (exit code 0).\nOutput:\nCommand failed with exit code 1.", OK),
        ("Command failed with exit code 3.", FAILED),
        ("Command executed with exit code 2.", FAILED),
        ("Command executed.\nOutput:\nexit code 0", CallStatus.UNKNOWN),
        ("Command cancelled. ", REFUSED),
        (
            "The tool execution failed with the following error:\n<error>\n"
            "Command execution blocked by CLINE_COMMAND_PERMISSIONS: no\n</error>",
            BLOCKED,
        ),
    ],
)
def test_the_status_of_a_tasks_command(home, result, status):
    use = {"type": "tool_use", "id": "a", "name": "execute_command", "input": {"command": "make"}}
    answer = {"type": "tool_result", "tool_use_id": "a", "content": f"[execute_command for 'make'] Result:\n{result}"}
    task = ClineTask().call("execute_command", result, command="make").request(use, results=[answer]).finish()
    assert [(call.command, call.status) for call in read(task.write(home)).calls] == [("make", status)] * 2


@pytest.mark.parametrize(
    ("provider", "logged", "tokens"),
    [
        ("anthropic", (1000, 20, 600, 100), Tokens(1000, 20, 600, 100)),
        ("openai", (1000, 20, 600, 0), Tokens(400, 20, 600, 0)),
        ("deepseek", (0, 20, 600, 400), Tokens(400, 20, 600, 0)),
    ],
)
def test_a_tasks_input_is_read_as_its_provider_logs_it(home, provider, logged, tokens):
    assert spent(read(ClineTask(provider=provider).request("Hi", tokens=logged).write(home))) == tokens


def test_a_reply_that_resuming_dropped_from_the_history_comes_from_the_chat(home):
    task = ClineTask().request().show("completion_result", "All tests pass.").show("user_feedback", "They do not")
    task.history.pop()
    session = read(task.finish("Fixed.").write(home))
    assert [text for _, text in said(session)] == ["Fix the cart", "All tests pass.", "They do not", "Fixed."]
    assert spent(session).output == 40


def test_a_tasks_retries_interrupts_and_restored_checkpoints(home):
    error = json.dumps({"message": "Overloaded", "status": 529})
    task = ClineTask().finish().show("error_retry", {"attempt": 1, "errorMessage": error})
    task.show("deleted_api_reqs", {"tokensIn": 900_000, "tokensOut": 7}).show("user_feedback", "Again")
    task.request("Well\n\n[Response interrupted by user]", tokens=(), cancelReason="user_cancelled")
    session = read(task.write(home))
    assert said(session)[-2:] == [(REPLY, "Well"), (StepKind.INTERRUPT, "")]
    assert [(failure.status, failure.retries, failure.recovered) for failure in session.failures] == [(529, 1, True)]
    assert (spent(session).input, session.lacks_tokens) == (900_300, True)
    assert max(record.tokens.prompt for record in session.usage) < 200_000


def test_a_task_from_before_positions_and_models_were_logged(home):
    task = ClineTask(first_kind="text").call("read_file", "a = 1", path="cart.py").finish()
    for item in task.chat:
        del item["conversationHistoryIndex"], item["modelInfo"]
    path = task.write(home)
    changes = [{"ts": START, "model_id": "first"}, {"ts": START + 1500, "model_id": "second"}]
    write_json(path.with_name("task_metadata.json"), {"model_usage": changes})
    session = read(path.with_name("api_conversation_history.json"))
    assert (session.title, session.calls[0].output) == ("Fix the cart", "a = 1")
    assert [record.model for record in session.usage] == ["first", "second"]


def test_a_task_waits_for_permission_and_is_readable_without_its_history(home):
    path = (
        ClineTask().finish().show("user_feedback", "Test").request().show("command", "makeREQ_APP", "ask").write(home)
    )
    path.with_name("api_conversation_history.json").unlink()
    session = read(path)
    assert (session.calls[0].command, session.awaits_permission_at) == ("make", START + 5000)
    assert "is missing" in warnings(session)


def test_roo_codes_tasks_are_not_taken_for_clines(home):
    task = ClineTask(first_kind="text").finish()
    task.write(home, f"{APP_DATA}/Code/User/globalStorage/rooveterinaryinc.roo-cline")
    for item in task.chat:
        del item["conversationHistoryIndex"]
    task.write(home, "copied")
    assert scan([Location(str(home))], {}).entries == []


def test_renamed_files_are_read_by_their_shape(tmp_path):
    ClineSession().prompt("Go").write_as(tmp_path / "logs/one.json")
    write_json(tmp_path / "logs/two.json", ClineTask().finish().chat)
    assert [entry.agent for entry in scan([Location(str(tmp_path / "logs"))], {}).entries] == ["cline", "cline"]


def test_it_is_found_in_each_editor_and_where_its_variables_point(home, tmp_path, monkeypatch):
    (home / ".profile").touch()
    for folder in ("AppData/Roaming/Cursor", "Library/Application Support/VSCodium", ".vscode-server/data"):
        ClineTask().write(home, f"{folder}/User/globalStorage/saoudrizwan.claude-dev")
    assert len(scan(named_locations(str(home)), {}).entries) == 3
    path = ClineSession().prompt("Go").write(tmp_path)
    monkeypatch.setenv("CLINE_DIR", str(tmp_path / ".cline"))
    assert str(path) in [entry.path for entry in scan(usual_locations(), {}).entries]


def test_secrets_and_provider_settings_are_never_opened(home, monkeypatch):
    log = ClineSession().prompt("Go").write(home)
    for name in ("secrets.json", "globalState.json", "settings/providers.json", "settings/cline_mcp_settings.json"):
        write_json(home / ".cline/data" / name, {"apiKey": "secret"})
    opened = set()
    real_open = Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.add(path) or real_open(path, *a, **k))
    assert read(home / ".cline").title == "Go"
    assert {path.parent for path in opened} == {log.parent}


def _damage(value, chance):
    """Returns the value with some of its parts replaced by values of other types."""
    if chance.random() < 0.02:
        return chance.choice([None, -1, 1e30, "", "{", [], [None], {}, True])
    if isinstance(value, dict):
        return {key: _damage(item, chance) for key, item in value.items()}
    return [_damage(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(4))
def test_damage_never_crashes_or_adds_tokens(home, seed):
    chance = random.Random(seed)
    log, task = ClineSession().prompt("Go"), ClineTask()
    for _ in range(4):
        log.call("run_commands", {"commands": ["a", "b"]}, [operation("a"), operation("", "b")])
        log.call("editor", {"path": CART, "new_text": "a", "insert_line": 1}, operation())
        task.call("execute_command", "Command executed.", command="make").finish().show("user_feedback", "More")
    for _ in range(25):
        for path in (log.write(home), task.write(home)):
            assert spent(read(path)).output == 160
            file = chance.choice(sorted(path.parent.iterdir()))
            if chance.random() < 0.3:
                file.write_bytes(file.read_bytes()[: chance.randrange(file.stat().st_size)])
            else:
                write_json(file, _damage(json.loads(file.read_text()), chance))
            reader = READERS["cline"]
            with suppress(InputError):
                (reading,) = reader.read(reader.entries([path], {}), detail=True)
                if session := reading.session:
                    assert sum(record.tokens.output == 20 for record in session.usage) <= 8
                    assert len({step.id for step in session.steps}) == len(session.steps)
