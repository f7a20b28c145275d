"""Installs the .deb from dist/ on this system, uses it as a person would, and removes it."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
from configparser import ConfigParser
from contextlib import closing, suppress
from pathlib import Path

import pytest

from codeagent_eval import __version__
from codeagent_eval.cli.commands import app as commands
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.llm.providers import PROVIDERS
from codeagent_eval.store import database, model_calls
from tests.support import cases, lab
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.collector import Answer, Collector
from tests.support.installed import (
    Installed,
    built_package,
    check_desktop_entry,
    files_loaded_by,
    opened,
    window_named,
    xdotool,
)
from tests.support.model_server import verdict
from tests.support.waiting import wait_for

pytestmark = pytest.mark.bundle
FOLDER, COMMAND = Path("/opt/codeagent-eval"), Path("/usr/bin/codeagent-eval")
ENTRY = Path("/usr/share/applications/codeagent-eval.desktop")
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def app(install):
    assert not FOLDER.exists(), "The app is installed already, and this test would remove it."
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "--yes", "--quiet"]
    install(*apt, "install", "--no-install-recommends", built_package())
    yield Installed(COMMAND)
    install(*apt, "purge", "codeagent-eval")
    assert not any(map(os.path.lexists, (FOLDER, COMMAND, ENTRY)))


@pytest.fixture
def logs(projects):
    """Enough of them to start a pool of processes, and to give the Monitor a bar for each day of four weeks."""
    for n in range(200):
        simple_log(f"s{n}", f"修复 task {n}", now_ms() - (200 - n) * 200 * 60_000).write(projects)


def save_key(provider):
    key = f"{provider}-key-from-a-real-keyring"
    subprocess.run([sys.executable, "-m", "keyring", "set", "codeagent-eval", provider], input=key.encode(), check=True)
    return key


def count(home, table):
    library = (home / "app" / "library.db").as_uri()
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"{library}?mode=ro", uri=True)) as store:
        return store.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def amber_pixels():
    """The colour of the Monitor's first series."""
    from Xlib import X, display  # installed only on Linux

    with closing(display.Display()) as screen:
        pixels = screen.screen().root.get_image(0, 0, 1440, 960, X.ZPixmap, 0xFFFFFF).data
    return pixels.count(bytes.fromhex("24b3f500"))


def logged_errors(home):
    records = map(json.loads, (home / "app" / "logs" / "app.jsonl").read_text().splitlines())
    return [each for each in records if each["level"].lower() == "error"]


def test_the_package_has_what_a_desktop_needs(app):
    assert __version__ in app("--version")
    check_desktop_entry(ENTRY)
    assert Path("/usr/share/icons/hicolor/48x48/apps/codeagent-eval.png").is_file()
    notices = Path("/usr/share/doc/codeagent-eval/copyright").read_text()
    assert all(each in notices for each in ("CodeAgent Eval authors", "GNU LESSER GENERAL PUBLIC", "litellm"))
    plugins = {each.stem for each in FOLDER.glob("_internal/PySide6/Qt/plugins/*/*.so")}
    assert plugins >= {"libibusplatforminputcontextplugin", "libqwayland", "libxdg-shell", "libqxdgdesktopportal"}
    assert int(subprocess.check_output(["du", "--summarize", "--block-size=1", FOLDER]).split()[0]) < 400e6


def test_it_does_the_main_job(app, monkeypatch, home):
    monkeypatch.delenv("CODEAGENT_EVAL_HOME")
    app.do_the_main_job()
    assert (home / ".local" / "share" / "codeagent-eval").is_dir()


def test_every_command_loads(app):
    for command in commands.list_commands(None):
        assert command in app(command, "--help")


def test_it_indexes_searches_and_checks_every_language(app, logs, projects):
    log, endings = ClaudeLog("broken").user("Write it"), ["py", "js", "ts", "tsx", "sh", "go", "rs", "java", "json"]
    for ending in endings:
        log.tool("Write", file_path=f"/home/dev/shop/a.{ending}", content="if ) ( {\n")
    log.write(projects)
    assert len(app.json("sessions")) == 201
    assert [each["nativeId"] for each in app.json("sessions", "--search", "修复 task 123")] == ["s123"]
    assert [each["status"] for each in app.json("evaluate", "broken")["codeCheck"]] == ["error"] * len(endings)


@pytest.mark.parametrize("provider", [name for name, each in PROVIDERS.items() if each.variable and name != "gemini"])
def test_it_judges_with_a_key_from_the_keyring(app, desktop, server, write_settings, provider):
    key = save_key(provider)
    address = server.root if provider == "anthropic" else server.url
    write_settings(judge={"provider": provider, "model": PROVIDERS[provider].model, "apiBase": address})
    result = app.json("evaluate", "--demo", "--tier", "panel", "--yes")
    assert result["consensus"]["answered"] == 4
    assert result["judging"]["costUsd"] > 0
    assert all(key in call.headers.get("x-api-key", call.headers.get("authorization")) for call in server.calls)


@pytest.mark.parametrize("model", [PROVIDERS["gemini"].model, "bedrock/amazon.nova-pro-v1:0"])
def test_it_judges_in_other_protocols(app, monkeypatch, model):
    """Bedrock stands for the routes that are no preset, and it needs botocore's data."""
    for name in ("GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up-for-this-test")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    parts = [{"text": json.dumps(verdict())}]
    gemini = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 1, "totalTokenCount": 10},
    }
    bedrock = {
        "output": {"message": {"role": "assistant", "content": parts}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 9, "outputTokens": 1, "totalTokens": 10},
    }
    with Collector() as host:
        host.answers = [Answer(body=json.dumps(gemini | bedrock).encode(), headers=JSON)]
        result = app.json("evaluate", "--demo", "--tier", "single", "--model", model, "--api-base", host.url, "--yes")
    assert result["aiSummary"] == "Fair work."


def test_the_lab_runs_code_cases_and_workflows_in_its_sandbox(app, server, tmp_path):
    server.script["other"] = lambda call: lab.solve(call, wrong=[2])
    model = ["--model", "openai/coder", "--api-base", server.url, "--yes"]
    run = app.json("lab", "code", lab.write_suite(tmp_path), *model)
    assert (run["sandbox"], run["passed"], run["failed"]) == ("bubblewrap", 2, 1)
    assert {each["passed"] for each in app.json("lab", "case", "starter", "--replay")} == {True}
    app("lab", "workflow-tools", "--output", tmp_path / "tools.json")
    assert app.json("lab", "workflow-tools", tmp_path / "tools.json")  # checked against jsonschema's own data
    figures = app.json("lab", "workflow", "--baseline")
    assert (figures["errors"], figures["fullSuccess"] > 0) == (0, True)


def test_the_users_own_agent_inherits_nothing_from_the_bundle(app, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/home/dev/lib")
    seen = tmp_path / "seen"
    app("lab", "case", cases.write_case(tmp_path), "--agent", f"env > {seen}", "--yes")
    assert "LD_LIBRARY_PATH=/home/dev/lib" in seen.read_text().splitlines()
    assert str(FOLDER) not in seen.read_text()


def test_e2b_needs_nothing_more_installed(app, monkeypatch, tmp_path):
    answers = ["--answers", lab.write_answers(tmp_path, "mine", True)]
    with Collector() as cloud:
        cloud.answers = [Answer(401, b'{"code": 401, "message": "Invalid API key"}', JSON)]
        monkeypatch.setenv("E2B_API_URL", cloud.url)
        monkeypatch.setenv("E2B_API_KEY", "e2b_" + "0" * 40)
        app("lab", "code", lab.write_suite(tmp_path, 1), *answers, "--sandbox", "e2b", "--yes", status=1)
    assert cloud.requests[0].path.endswith("/sandboxes")


def test_it_exports(app):
    result = app.json("evaluate", "--demo")
    assert result["sessionTitle"] in app("export", result["id"], "--demo", "--format", "md")
    assert json.loads(app("export", result["sessionId"], "--demo", "--format", "atif"))["steps"]
    assert "# TYPE" in app("metrics", "--demo")
    with Collector() as collector:
        app("trace", "--demo", "--otlp", collector.url)
    assert len(collector.spans) == len(app.json("trace", "--demo")["spans"]) > 0


def test_from_the_menu_it_indexes_watches_and_draws(app, desktop, logs, projects, home):
    with opened("gio", "launch", ENTRY) as pid:
        assert Path(f"/proc/{pid}/exe").resolve().parent == FOLDER
        wait_for(lambda: count(home, "sessions") == 200)
        simple_log("new", "Written while the app is open", now_ms()).write(projects)
        wait_for(lambda: count(home, "sessions") == 201, 10)
        without_chart = amber_pixels()
        xdotool("key", "ctrl+9")
        wait_for(lambda: amber_pixels() > without_chart + 8000)
    assert logged_errors(home) == []


def test_the_menus_action_judges_the_current_session(app, desktop, server, write_settings, projects, home):
    simple_log().write(projects)
    key = save_key("moonshot")
    write_settings(judge={"provider": "moonshot", "model": PROVIDERS["moonshot"].model, "apiBase": server.url})
    with database.writing(home / "app" / "library.db") as store:
        model_calls.approve(store, [server.host])
    entry = ConfigParser(interpolation=None)
    entry.read(ENTRY)
    with opened("gio", "launch", ENTRY):
        subprocess.run(shlex.split(entry["Desktop Action evaluate-current"]["Exec"]), check=True)  # gio cannot
        wait_for(lambda: count(home, "evaluations"))
    assert [call.headers["authorization"] for call in server.calls] == [f"Bearer {key}"] * 4
    assert app.json("history")[0]["tier"] == "panel"


def test_it_speaks_chinese_and_opens_folders_with_a_clean_environment(app, desktop, monkeypatch, tmp_path):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert "会话" in app("--help")
    opener, seen = tmp_path / "xdg-open", tmp_path / "seen"
    opener.write_text(f"#!/bin/sh\nenv > {seen}.part && mv {seen}.part {seen}\n")
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with opened("gio", "launch", ENTRY) as pid:
        assert "qtbase_zh_CN.qm" in files_loaded_by(pid)
        xdotool("key", "ctrl+comma")
        xdotool("windowactivate", "--sync", wait_for(lambda: window_named("设置")), "key", "Escape")
        wait_for(lambda: not window_named("设置"))
        xdotool("key", "ctrl+k", "sleep", 2, "type", "logs debug")
        xdotool("key", "Return")
        wait_for(seen.exists)
    assert str(FOLDER) not in seen.read_text()
