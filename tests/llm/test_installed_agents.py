"""`cli/claude` and `cli/codex` as judges, with a program that stands in for both."""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base import programs
from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice, Settings
from codeagent_eval.jobs import system_processes
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.agent_programs import CLAUDE, CODEX, allows_automatic_judging
from codeagent_eval.llm.installed import locating
from codeagent_eval.llm.installed.agents import InstalledAgents, installed_endpoint
from codeagent_eval.llm.installed.neutralising import neutralised, restored
from codeagent_eval.llm.messages import Fault, ModelError, Prompt
from tests.support.claude_log import simple_log
from tests.support.lab import write_answers, write_suite
from tests.support.stand_in_agent import SESSION_ID, StandIn

both = pytest.mark.parametrize("program", [CLAUDE, CODEX], ids=lambda program: program.command)
HELLO = Prompt(messages=[{"role": "user", "content": "Hello."}], max_tokens=10)
SECRET = "sk-ant-api03-" + "Zq8xK2mP" * 6


@pytest.fixture(autouse=True)
def agent(tmp_path, monkeypatch, projects):
    monkeypatch.setattr(programs, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr("codeagent_eval.llm.gateway.FIRST_WAIT", 0.001)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    simple_log(prompt=f"Fix @src/login.py with $skill. The key is {SECRET}").write(projects)
    return StandIn(tmp_path / "bin")


def ask(program, prompt=HELLO, cancel=None, agents=None, **settings):
    endpoint = installed_endpoint(JudgeSettings(model=program.id, **settings))
    return (agents or InstalledAgents()).complete(program, endpoint, prompt, cancel or CancelToken())


def failure(program, *arguments, **settings):
    with pytest.raises(ModelError) as caught:
        ask(program, *arguments, **settings)
    return caught.value


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    """A zombie counts too, since a container may have nothing that reaps it."""
    if system_processes.has_ended(pid):
        return True
    try:
        return sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@both
def test_an_evaluation_is_announced_redacted_priced_and_cached(cli, agent, program):
    command = ("evaluate", "s1", "--model", program.id)
    planned = cli.json(*command, "--dry-run")["requests"]
    assert agent.calls == []
    first = cli(*command)
    assert f"uses your plan's limits under {program.vendor}'s terms" in first.err
    assert ("AGENTS.md" in first.err) is (program is CODEX)
    assert "plan use worth ~$0.0" in first.out
    assert "at most" not in first.err
    sent = sorted([call["system"], call["text"]] for call in agent.calls)
    assert sent == sorted([message["content"] for message in request["messages"]] for request in planned)
    assert all("＠src/login.py" in text and SECRET not in text for _, text in sent)
    assert all(call["files"] == [] and not Path(call["folder"]).exists() for call in agent.calls)
    again = cli.json(*command)["judging"]
    assert (again["calls"], again["cached"], len(agent.calls)) == (0, len(planned), len(planned))


def test_bulk_and_compare_use_it_too(cli, agent, tmp_path):
    assert "plan use worth" in cli("bulk", "s1", "--model", "cli/claude/haiku", "--yes").out
    assert all(call["arguments"][call["arguments"].index("--model") + 1] == "haiku" for call in agent.calls)
    files = [tmp_path / "a.py", tmp_path / "b.py"]
    for number, file in enumerate(files):
        file.write_text(f"@cache\ndef f(): return {number}")
    before = len(agent.calls)
    compared = cli("compare", "--task", "/review this", *files, "--model", "cli/codex", "--yes")
    assert "plan use worth" in compared.out, compared
    assert agent.calls[before:]
    assert all("＠cache" in call["text"] for call in agent.calls[before:])


def test_approving_the_vendors_api_or_one_gateway_approves_no_other(cli, monkeypatch):
    def destination():
        (found,) = cli.json("evaluate", "s1", "--model", "cli/claude", "--dry-run")["destinations"]
        return found["host"], found["approved"]

    assert cli("evaluate", "s1", "--model", "cli/claude", "--yes").status == 0
    assert destination() == ("Claude Code → Anthropic", True)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://me:secret@gateway.test/v1")
    assert destination() == ("Claude Code → gateway.test", False)


def test_a_spent_budget_starts_no_program(cli, agent, write_settings):
    write_settings(judgeBudgets={"perDayUsd": 0.0001})
    assert "budget" in "".join(cli("evaluate", "s1", "--model", "cli/claude")[1:])
    assert agent.calls == []


def test_it_replaces_a_local_judge_and_its_address(cli, write_settings):
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": "http://127.0.0.1:9/v1"})
    request, *_ = cli.json("evaluate", "s1", "--model", "cli/claude", "--dry-run")["requests"]
    assert (request["model"], request["apiBase"]) == ("cli/claude/sonnet", None)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["cli/gemini"], "Write cli/claude or cli/codex"),
        (["cli/claude/--dangerously-skip-permissions"], "is not known"),
        (["cli/codex/a b"], "is not known"),
        (["cli/claude", "--api-base", "http://127.0.0.1:9"], "takes no base URL"),
    ],
)
def test_a_wrong_name_or_an_address_is_refused(cli, flags, words):
    assert words in cli.error("evaluate", "s1", "--dry-run", "--model", *flags)


def test_it_is_no_contestant_and_is_lent_no_tools(cli, agent):
    assert "cannot be a contestant" in cli.error("lab", "code", "starter", "--model", "cli/claude", "--dry-run")
    assert failure(CODEX, Prompt(messages=HELLO.messages, max_tokens=9, tools=[{}])).fault is Fault.PERMANENT
    assert agent.calls == []


def test_it_judges_a_lab_run_whose_dry_run_shows_the_neutralised_text(cli, agent, tmp_path):
    judge = {"type": "PROMPT", "name": "Judge", "template": "See @notes. {{model_response}}"}
    suite, answers = write_suite(tmp_path, 1, evaluators=[judge]), write_answers(tmp_path, "answers", True)
    command = ("lab", "code", suite, "--answers", answers, "--judge-model", "cli/claude")
    planned = cli(*command, "--dry-run").out
    assert all(words in planned for words in ("See ＠notes.", "plan use worth", "We cannot withhold"))
    assert cli(*command, "--yes").status == 0
    assert "See ＠notes." in agent.calls[0]["text"]


def test_nothing_is_judged_automatically_while_any_model_is_an_installed_agent():
    hosted, installed = "openai/gpt-5.5", ModelChoice(model="cli/codex")
    judges = [
        JudgeSettings(model=hosted),
        JudgeSettings(model=" CLI/Claude"),
        JudgeSettings(model=hosted, fallback=installed),
        JudgeSettings(model=hosted, cheaper=installed),
        JudgeSettings(model=hosted, reviewers={"ux_expert": installed}),
    ]
    allowed = [allows_automatic_judging(Settings(auto_evaluate=True, judge=judge)) for judge in judges]
    assert allowed == [True, False, False, False, False]


@both
def test_keys_are_withheld_so_that_none_is_billed(agent, monkeypatch, program):
    withheld = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY", "CLAUDE_CODE_SIMPLE"]
    kept = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLAUDE_CODE_OAUTH_TOKEN"]
    for name in withheld + kept:
        monkeypatch.setenv(name, "something")
    tokens = ask(program).tokens
    assert (tokens.input, tokens.cache_read, tokens.output) == (700, 300, 70)
    assert [name for name in withheld + kept if name in agent.calls[0]["environment"]] == kept


@pytest.mark.parametrize(
    ("program", "step", "fault", "words"),
    [
        (CLAUDE, {"error": "Not logged in · Please run /login"}, Fault.BAD_KEY, "Run “claude auth login”"),
        (CLAUDE, {"error": "You've hit your weekly limit · resets 2pm", "status": 429}, Fault.PERMANENT, "resets 2pm"),
        (CLAUDE, {"error": "Limiting requests (not your usage limit)", "status": 429}, Fault.TRANSIENT, "busy"),
        (CLAUDE, {"error": "API Error: 500", "status": 500}, Fault.TRANSIENT, "busy"),
        (CLAUDE, {"error": "Prompt is too long", "status": 400}, Fault.OVERFLOW, "too long"),
        (CLAUDE, {"error": "There's an issue with the selected model", "status": 404}, Fault.PERMANENT, "its name"),
        (CLAUDE, {"error": "Sonnet's safeguards flagged this message"}, Fault.REJECTED, "refused the content"),
        (CLAUDE, {"stderr": "error: unknown option '--safe-mode'"}, Fault.PERMANENT, "'--safe-mode'"),
        (CLAUDE, {"init": {"tools": ["Bash"]}}, Fault.PERMANENT, "(--tools)"),
        (CLAUDE, {"init": {"mcp_servers": [{"name": "x"}]}}, Fault.PERMANENT, "(--strict-mcp-config)"),
        (CLAUDE, {"init": {"skills": ["x"]}}, Fault.PERMANENT, "(--disable-slash-commands)"),
        (CLAUDE, {"init": {"subtype": "renamed"}}, Fault.PERMANENT, "does not obey"),
        (CLAUDE, {"stderr": "Crashed", "stdout": '[1]\n{"type": 3}\n{"ty'}, Fault.REJECTED, "(Crashed)"),
        (CODEX, {"signed_out": True}, Fault.BAD_KEY, "Run “codex login”"),
        (CODEX, {"error": "unexpected status 401 Unauthorized"}, Fault.BAD_KEY, "not signed in"),
        (CODEX, {"error": "You’ve hit your usage limit. Try again at 2:45 PM."}, Fault.PERMANENT, "plan's limit"),
        (CODEX, {"error": "exceeded retry limit, last status: 429 Too Many Requests"}, Fault.TRANSIENT, "busy"),
        (CODEX, {"error": "Codex ran out of room in the model's context window."}, Fault.OVERFLOW, "too long"),
        (CODEX, {"stderr": "error: unexpected argument '--ephemeral' found"}, Fault.PERMANENT, "does not obey"),
        (CODEX, {"features": {"hooks": "stable true"}}, Fault.PERMANENT, "(--disable hooks)"),
        (CODEX, {"features": {"shell_tool": "removed false"}}, Fault.PERMANENT, "(--disable shell_tool)"),
        (CODEX, {"items": [{"type": "command_execution"}]}, Fault.REJECTED, "tried to use a tool"),
        (CODEX, {"stderr": f"It fell over {SECRET}"}, Fault.REJECTED, "It fell over [REDACTED]"),
    ],
)
def test_each_failure_has_its_cause_and_its_kind(agent, program, step, fault, words):
    agent.script(step)
    error = failure(program)
    assert (error.fault, words in str(error)) == (fault, True), str(error)
    assert len(agent.calls) == (0 if step.keys() & {"signed_out", "features"} else 1)


def test_a_refused_version_is_never_run_without_the_flags(cli, agent):
    agent.script({"stderr": "error: unknown option '--safe-mode'"})
    assert "does not obey the options" in "".join(cli("evaluate", "s1", "--model", "cli/claude")[1:])
    assert {"--safe-mode" in call["arguments"] for call in agent.calls} == {True}


def test_a_busy_server_is_retried_and_a_malformed_reply_is_asked_for_again(cli, agent):
    agent.script({"error": "Overloaded", "status": 529}, {"reply": "Look at @/etc/hosts"}, {})
    assert cli.json("evaluate", "s1", "--model", "cli/claude", "--tier", "single")["judging"]["calls"] == 2
    assert "Your earlier reply was:\nLook at ＠/etc/hosts" in agent.calls[2]["text"]


def test_only_the_calls_own_log_is_removed_if_a_version_saves_it(agent, projects):
    agent.script({"saves": str(projects / f"{SESSION_ID}.jsonl")})
    assert "--no-session-persistence" in str(failure(CLAUDE))
    assert [path.name for path in projects.iterdir()] == ["s1.jsonl"]


def test_a_time_out_is_retried_and_leaves_no_process(agent):
    agent.script({"hangs": True})
    assert failure(CLAUDE, timeout_seconds=1).is_transient
    wait_until(lambda: all(has_ended(pid) for call in agent.calls for pid in call["pids"]))


@pytest.mark.parametrize("is_quitting", [False, True])
def test_cancelling_or_quitting_ends_the_program_and_its_children(agent, is_quitting):
    agent.script({"hangs": True})
    cancel, agents = CancelToken(), InstalledAgents()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(ask, CODEX, cancel=cancel, agents=agents)
        wait_until(lambda: agent.calls)
        (agents.close if is_quitting else cancel.cancel)()
        assert isinstance(call.exception(), Cancelled)
    wait_until(lambda: all(map(has_ended, agent.calls[0]["pids"])))


def test_the_program_does_not_outlive_an_app_that_is_killed(cli, agent):
    agent.script({"hangs": True})
    with subprocess.Popen([*cli.command, "evaluate", "s1", "--model", "cli/codex"]) as app:
        try:
            wait_until(lambda: agent.calls)
        finally:
            app.kill()
    wait_until(lambda: all(map(has_ended, agent.calls[0]["pids"])))


def test_codex_gets_one_call_at_a_time_even_from_separate_apps(agent):
    agent.script({"seconds": 0.2})
    callers = [threading.Thread(target=ask, args=(CODEX,)) for _ in range(3)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert [first["ended"] <= second["started"] for first, second in itertools.pairwise(agent.calls)] == [True, True]


def test_a_program_is_found_off_the_path_with_the_newest_node_and_never_in_the_working_folder(home, agent, monkeypatch):
    monkeypatch.chdir(agent.folder)
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    assert "was not found" in str(failure(CODEX))
    StandIn(home / ".nvm/versions/node/v9.1.0/bin")
    newest = StandIn(home / ".nvm/versions/node/v22.1.0/bin")
    assert ask(CODEX).text == "OK"
    assert str(newest.folder) in newest.calls[0]["environment"]["PATH"].split(os.pathsep)


@pytest.mark.parametrize(
    ("last_line", "command"),
    [
        (r'title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\a\cli.js" %*', ["node.exe", "node_modules/a/cli.js"]),
        (r'"%~dp0\node.exe"  "%~dp0\node_modules\a\cli.js" %*', ["node.exe", "node_modules/a/cli.js"]),
        (r'"%dp0%\node_modules\a\claude.exe"   %*', ["node_modules/a/claude.exe"]),
        (r'"%dp0%\node_modules\a\other.cmd" %*', None),
        ("call something %*", None),
    ],
)
def test_a_windows_shim_is_read_and_never_run(home, monkeypatch, last_line, command):
    monkeypatch.setattr(programs, "IS_WINDOWS", True)
    monkeypatch.setenv("PATH", "")
    npm = home / "AppData/Roaming/npm"
    (npm / "node_modules/a").mkdir(parents=True)
    for name in (
        "claude.cmd",
        "node.exe",
        *(f"node_modules/a/{each}" for each in ("cli.js", "claude.exe", "other.cmd")),
    ):
        (npm / name).touch(0o755)
    (npm / "claude.cmd").write_text(f'@ECHO off\r\nIF EXIST "%dp0%\\node.exe" (\r\n)\r\n{last_line}\r\n')
    launcher = locating.locate(CLAUDE)
    assert (launcher and launcher.arguments) == (command and [str(npm / name) for name in command])


@both
@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant"]), st.text("@$/!\\ \n\ufeffa~")), max_size=4))
def test_no_text_keeps_a_sign_that_the_program_expands(program, turns):
    prompt = Prompt(messages=[{"role": role, "content": text} for role, text in turns], max_tokens=9)
    safe = neutralised(prompt, program.id)
    system, text = (message["content"] for message in safe.messages)
    assert not set(program.mention_signs) & set(system + text)
    assert not text.lstrip(" \n\ufeff").startswith(("/", "!"))
    assert neutralised(safe, program.id) == safe
    assert neutralised(prompt, "openai/gpt-5.5") is prompt


@pytest.mark.parametrize("is_escaped", [False, True])
def test_a_quoted_line_gets_its_signs_back(is_escaped):
    assert json.loads(restored(json.dumps("＠cache ＄HOME", ensure_ascii=is_escaped), CODEX)) == "@cache $HOME"
