"""Tests which files a scan of a named folder reads, names, and leaves alone."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan, usual_locations
from tests.support.agent_logs import WRITERS
from tests.support.claude_log import simple_log
from tests.support.opencode_store import OpenCodeStore

CHAT = [{"role": "user", "content": "Fix it"}, {"role": "assistant", "content": "Done"}]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".db", ".sqlite"):
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"CREATE TABLE {content}")
    elif path.suffix == ".ndjson":
        path.write_text("".join(json.dumps(record) + "\n" for record in content))
    else:
        path.write_text(json.dumps(content, indent=1))


def named_files(folder):
    return {Path(path).name for path in scan([Location(str(folder))], {}).problems}


def test_only_what_looks_like_a_conversation_is_named(tmp_path):
    logs = {
        "list.json": CHAT,
        "unanswered.json": {"id": 1, "messages": CHAT[:1]},
        "long.json": [{"role": "user", "content": "x" * 300_000}, CHAT[1]],
        "shared.json": {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]},
        "pairs.json": {"turns": [{"prompt": "Hi", "response": "Hello"}]},
        "events.ndjson": CHAT,
        "agent.db": "chat_messages (id, body)",
        "other.sqlite": "entries (role, content)",
    }
    others = {
        "package.json": {"name": "shop", "messages": CHAT},
        "people.json": [{"role": "user", "name": "Ann", "text": "Hello"}, {"role": "admin"}],
        "locale.json": {"messages": {"user": "User", "assistant": "Assistant"}},
        "api.json": {"openapi": "3.1.0", "example": CHAT},
        "metrics.ndjson": [{"type": "gauge", "value": 1}],
        "shop.db": "orders (id, role)",
    }
    for name, content in (logs | others).items():
        write(tmp_path / name, content)
    simple_log().write(tmp_path)
    assert named_files(tmp_path) == set(logs)


def test_a_known_log_is_read_under_the_ending_ndjson(cli, tmp_path):
    (tmp_path / "a.ndjson").write_text(simple_log().text)
    assert list(cli.sessions("--source", tmp_path)) == ["s1"]


def test_an_agents_own_side_files_are_not_named(tmp_path):
    write(tmp_path / ".gemini" / "tmp" / "shop" / "checkpoint-a.json", CHAT)
    write(tmp_path / ".claude" / "projects" / "p" / "s1" / "tool-results" / "a.json", CHAT)
    assert named_files(tmp_path) == set()


@pytest.mark.parametrize(
    "name",
    [
        *("auth.json", ".credentials.json", "api_keys.json", "settings.local.json", "my-secrets.ndjson"),
        *(
            "credentials/any.json",
            "opencode/opencode.json",
            "credentials.db",
            "github_token.json",
            "mcp-secrets/a.json",
        ),
        *("github-copilot/apps.json", "github-copilot/hosts.json", "Claude/claude_desktop_config.json"),
        *(".cursor/cli-config.json", "User/chatLanguageModels.json", "kilo/opencode.json", "secure-storage.json"),
    ],
)
def test_credentials_are_never_opened(tmp_path, monkeypatch, name):
    write(tmp_path / name, "messages (id)" if name.endswith(".db") else CHAT)
    opened, real_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *args, **more: opened.append(path) or real_open(path, *args, **more))
    assert (named_files(tmp_path), opened) == (set(), [])


def test_one_readers_skipping_hides_no_other_readers_logs(cli, tmp_path, monkeypatch):
    OpenCodeStore(tmp_path, "tree").chat("ses_a")
    simple_log().write(tmp_path / "log")
    monkeypatch.setattr(type(READERS["codex"]), "skipped_folders", lambda _self, _folder, names: names)
    assert set(cli.sessions("--source", tmp_path)) == {"ses_a", "s1"}


def test_nothing_is_read_in_what_an_agent_skips_of_its_own_folder(cli, tmp_path):
    OpenCodeStore(tmp_path / "opencode", "1.x").chat("ses_a")
    simple_log().write(tmp_path / "opencode" / "worktree" / "fixtures")
    assert set(cli.sessions("--source", tmp_path)) == {"ses_a"}


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    ("agent", "place"),
    [
        ("cursor transcript", ".cursor/projects/shop/agent-transcripts/{}.txt"),
        ("cursor transcript", ".cursor/chats/9f3c/{}/store.db"),
        ("cursor chat", ".cursor/projects/shop/agent-transcripts/{}.txt"),
        ("antigravity", ".gemini/antigravity-cli/conversations/{}.pb"),
    ],
)
def test_sessions_that_are_only_in_an_unsupported_format_are_named_together(home, agent, place, is_named):
    WRITERS[agent](home, "a", 1)
    files = [home / place.format(name) for name in "abc"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("user:")
    found = scan([Location(str(home))] if is_named else usual_locations(), {})
    ((path, problem),) = found.problems.items()
    assert (len(found.entries), path, problem.startswith("2 sessions of ")) == (1, str(files[1]), True)
