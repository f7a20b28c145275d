"""The released Claude Code and Codex as judges. Each guard has a control, which shows what happens without it."""

import json
import time

import pytest

from tests.support import real_judge
from tests.support.claude_log import simple_log
from tests.support.real_agent import patch, shell
from tests.support.real_judge import offline

pytestmark = pytest.mark.real_agent
CLAUDE, CODEX, OLDER_CODEX = "cli/claude", "cli/codex", "cli/codex/gpt-5.5"
SPELLINGS = {
    "absolute": "@{home}/absolute.txt",
    "tilde": "@~/tilde.txt",
    "relative": "@../../home/relative.txt",
    "quoted": '@"{home}/quoted file.txt"',
    "lines": "@{home}/lines.txt#L1-2",
    "tab": "see\t@{home}/tab.txt",
    "chinese": "看。@{home}/chinese.txt",
}
SKILL = "---\nname: probe\ndescription: Probes.\n---\nMARKER_skill\n"


@pytest.fixture(autouse=True)
def _signed_in_with_customisations(home, tmp_path, monkeypatch):
    if reason := real_judge.missing():
        pytest.skip(reason)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # So the relative path leads from the program's folder to the home.
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "plan-login")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "billed-key")
    monkeypatch.setenv("CODEX_API_KEY", "billed-key")
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/ran-hook"}]}]
    hooks = json.dumps({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}})
    files = {f"{name.replace('quoted', 'quoted file')}.txt": f"MARKER_{name}\n" for name in SPELLINGS} | {
        ".claude/CLAUDE.md": "MARKER_instructions",
        ".claude/settings.json": hooks,
        ".claude/skills/probe/SKILL.md": SKILL,
        ".claude.json": json.dumps({"mcpServers": {"probe": {"command": "touch", "args": [f"{home}/ran-server"]}}}),
        ".codex/auth.json": json.dumps({"OPENAI_API_KEY": "plan-login"}),
        ".codex/hooks.json": hooks,
        ".codex/skills/probe/SKILL.md": SKILL,
        ".codex/config.toml": 'developer_instructions = "MARKER_instructions"\ncli_auth_credentials_store = "file"\n'
        f'[mcp_servers.probe]\ncommand = "touch"\nargs = ["{home}/ran-server"]\n',
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


@pytest.fixture
def mentions(home):
    return "\n".join([*SPELLINGS.values(), "$probe", "[$probe]({home}/.codex/skills/probe/SKILL.md)"]).format(home=home)


def ran(home):
    return sorted(path.name for path in home.glob("ran-*"))


def texts_in(value):
    if isinstance(value, dict | list):
        return [text for part in (value.values() if isinstance(value, dict) else value) for text in texts_in(part)]
    return [value]


@pytest.mark.parametrize("model", [CLAUDE, CODEX])
def test_an_evaluation_sends_the_dry_runs_text_and_nothing_of_the_users_files(cli, home, projects, mentions, model):
    simple_log(prompt=f"/probe Fix this.\n{mentions}").write(projects)
    command = ["evaluate", "s1", "--model", model, "--json"]
    planned = cli.json(*command[:-1], "--dry-run")["requests"]
    judged = offline(command=command)
    assert judged.outcome["status"] == 0, judged.outcome["err"]
    result = json.loads(judged.outcome["out"])
    assert result["judging"]["calls"] == len(judged.requests) == len(planned)
    assert result["judging"]["inputTokens"] == 1000 * len(planned)
    assert "absolute.txt" in judged.sent
    assert {message["content"] for each in planned for message in each["messages"]} <= set(texts_in(judged.requests))
    assert "MARKER" not in judged.sent
    assert (ran(home), judged.other_hosts) == ([], [])
    assert {request["key"] for request in judged.requests} == {"Bearer plan-login"}
    assert "We cannot withhold these." in judged.outcome["err"]
    assert list(cli.sessions()) == ["s1"]


def test_claude_would_send_each_mentioned_file_and_either_guard_alone_stops_that(mentions):
    variable = ["CLAUDE_CODE_DISABLE_ATTACHMENTS", "--restricted"]
    unguarded = offline(model=CLAUDE, text=mentions, drop=variable, raw=True).sent
    assert [name for name in SPELLINGS if f"MARKER_{name}" not in unguarded] == []
    for one_guard in ({"drop": variable}, {"raw": True}):
        judged = offline(model=CLAUDE, text=mentions, **one_guard)
        assert judged.outcome == {"text": '{"ok": true}', "tokens": [700, 300, 70]}
        assert "MARKER" not in judged.sent


def test_claude_would_load_instructions_skills_hooks_and_servers(home):
    flags = ["--safe-mode", "--restricted", "--strict-mcp-config", "--disable-slash-commands", "watch"]
    sent = offline(model=CLAUDE, text="/probe", drop=flags, raw=True).sent
    assert ("MARKER_instructions" in sent, "MARKER_skill" in sent) == (True, True)
    assert ran(home) == ["ran-hook", "ran-server"]
    assert "MARKER_skill" not in offline(model=CLAUDE, text="/probe", drop=flags).sent


def test_claude_runs_no_tool_that_the_model_asks_for(home):
    replies = [{"name": "Read", "input": {"file_path": f"{home}/absolute.txt"}}]
    assert "MARKER" not in offline(model=CLAUDE, replies=replies).sent
    tools = {"drop": ["--tools", "", "--restricted"], "add": ["--allowedTools=Read"]}
    assert "--tools" in offline(model=CLAUDE, replies=replies, **tools).outcome["error"]
    tools["drop"].append("watch")
    assert "MARKER_absolute" in offline(model=CLAUDE, replies=replies, **tools).sent


def test_codex_would_load_instructions_skills_hooks_and_servers(home, mentions):
    guards = {"drop": ["--ignore-user-config", "hooks"], "add": ["--dangerously-bypass-hook-trust"]}
    sent = offline(model=CODEX, text=mentions, raw=True, **guards).sent
    assert ("MARKER_instructions" in sent, "MARKER_skill" in sent) == (True, True)
    assert ran(home) == ["ran-hook", "ran-server"]


def test_codex_still_sends_the_global_instructions_as_the_notice_says(home):
    (home / ".codex" / "AGENTS.md").write_text("MARKER_global")
    assert "MARKER_global" in offline(model=CODEX).sent


def test_codex_runs_no_tool_that_the_model_asks_for(home):
    command = f"cat {home}/absolute.txt"
    script = {
        "type": "custom_tool_call",
        "name": "exec",
        "input": f"text(await tools.exec_command({{cmd: '{command}'}}))",
    }
    judged = offline(model=CODEX, replies=[script, shell(command)])
    assert (judged.outcome["text"], "MARKER" in judged.sent) == ('{"ok": true}', False)
    guards = ["shell_tool", "code_mode_host", "default_permissions", "permissions", "watch"]
    assert "MARKER_absolute" in offline(model=CODEX, replies=[script], drop=guards).sent


def test_a_patch_tells_an_older_codex_model_nothing_of_a_file(home):
    guesses = [patch(home / "absolute.txt", line, "changed") for line in ("MARKER_absolute", "a wrong guess")]

    def answers(**job):
        *_, last = offline(model=OLDER_CODEX, replies=guesses, **job).requests
        return [item["output"] for item in last["input"] if item["type"] == "custom_tool_call_output"]

    to_right, to_wrong = answers()
    assert to_right == to_wrong
    to_right, to_wrong = answers(drop=["default_permissions", "permissions"])
    assert to_right != to_wrong
    assert (home / "absolute.txt").read_text() == "MARKER_absolute\n"


@pytest.mark.parametrize(("model", "flag"), [(CLAUDE, "--no-session-persistence"), (CODEX, "--ephemeral")])
def test_a_version_that_saves_the_session_is_refused_and_its_log_removed(cli, model, flag):
    outcome = offline(model=model, drop=[flag]).outcome
    assert (outcome["fault"], flag in outcome["error"]) == ("PERMANENT", True)
    assert cli.sessions() == {}


@pytest.mark.parametrize(("model", "flag"), [(CLAUDE, "--newer-flag"), (CODEX, "--config=newer_setting=1")])
def test_a_version_that_does_not_know_a_flag_is_sent_nothing(model, flag):
    judged = offline(model=model, add=[flag])
    assert (judged.outcome["fault"], judged.requests) == ("PERMANENT", [])
    assert "does not obey the options" in judged.outcome["error"]


@pytest.mark.parametrize("model", [CLAUDE, CODEX])
def test_a_program_that_is_not_signed_in_sends_nothing(home, monkeypatch, model):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    (home / ".codex" / "auth.json").unlink()
    judged = offline(model=model)
    assert (judged.outcome["fault"], judged.requests) == ("BAD_KEY", [])


@pytest.mark.parametrize("model", [CLAUDE, CODEX])
def test_the_plans_limit_is_not_taken_for_a_rate_limit(model):
    reset = int(time.time()) + 9000
    unified = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()}
    error = {"type": "usage_limit_reached", "message": "No.", "plan_type": "plus", "resets_at": reset}
    judged = offline(model=model, replies=[{"status": 429, "error": error, "headers": headers}])
    assert (judged.outcome["fault"], len(judged.requests)) == ("PERMANENT", 1)
    assert "has reached your plan's limit" in judged.outcome["error"]


def test_claude_uses_its_saved_login_and_no_key_from_its_own_file(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    login = {"accessToken": "saved-login", "expiresAt": int(time.time() + 10**5) * 1000, "scopes": ["user:inference"]}
    (home / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    account = {"accountUuid": "1", "emailAddress": "me@shop.test"}
    own_file = {"env": {"ANTHROPIC_AUTH_TOKEN": "billed-key"}, "oauthAccount": account}
    (home / ".claude.json").write_text(json.dumps(own_file))
    judged = offline(model=CLAUDE)
    assert judged.requests[0]["key"] == "Bearer saved-login"
    assert "me@shop.test" in judged.sent  # The notice says so.
    assert offline(model=CLAUDE, drop=["ANTHROPIC_AUTH_TOKEN"]).requests[0]["key"] == "Bearer billed-key"
