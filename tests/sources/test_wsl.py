"""Tests WSL's homes with a folder that stands in for the share, and a script that stands in for `wsl.exe`."""

import os
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from msgspec import structs

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.library.index.watching import Watcher
from codeagent_eval.service.resuming import resume_command
from codeagent_eval.service.scope import Scope
from codeagent_eval.sources import wsl
from codeagent_eval.sources.scan import scan, wsl_locations
from tests.support.claude_log import simple_log
from tests.support.codex_log import CodexLog
from tests.support.platforms import write_program


@pytest.fixture
def share(tmp_path, monkeypatch):
    share = tmp_path / "share"
    simple_log("mine").write(share / "Ubuntu" / "home" / "dev" / ".claude" / "projects" / "p")
    simple_log("stray").write(share / "Ubuntu" / "home" / "dev" / "Downloads")
    CodexLog("roots").turn("go").write(share / "Ubuntu" / "root" / ".codex")
    simple_log("asleep").write(share / "Debian" / "root" / ".claude" / "projects" / "p")
    monkeypatch.setattr(wsl, "SHARE", str(share))
    monkeypatch.setattr(wsl, "distributions", lambda: ["Debian", "Ubuntu"])
    monkeypatch.setattr(wsl, "windows_program", tmp_path.joinpath)
    answer = f"import sys; sys.stdout.buffer.write(open({str(tmp_path / 'running')!r}, 'rb').read())"
    write_program(tmp_path / "wsl.exe", answer)
    set_running(share, "Ubuntu")
    return share


def set_running(share, *names, encoding="utf-16-le"):
    (share.parent / "running").write_bytes("".join(f"{name}\r\n" for name in names).encode(encoding))


def test_the_registry_names_the_distributions(monkeypatch):
    registered = {"{1}": "Ubuntu", "{2}": "docker-desktop", "{3}": None, "{4}": "Debian"}

    def value(key, _name):
        if registered[key] is None:
            raise FileNotFoundError
        return registered[key], 1

    registry = SimpleNamespace(
        HKEY_CURRENT_USER=0,
        OpenKey=lambda _, name: nullcontext(name),
        QueryInfoKey=lambda _: (len(registered), 0, 0),
        EnumKey=lambda _, index: list(registered)[index],
        QueryValueEx=value,
    )
    assert wsl.distributions() == []
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(wsl, "sys", SimpleNamespace(platform="win32"))
    assert wsl.distributions() == ["Debian", "Ubuntu"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16", "utf-8"])
def test_only_running_distributions_are_read(cli, share, encoding):
    set_running(share, "Ubuntu", encoding=encoding)
    assert set(cli.sessions()) == {"mine", "roots"}
    assert cli("sessions").err == ""
    sources = {source["path"]: source["found"] for source in cli.json("doctor")["sources"]}
    assert (sources[str(share / "Ubuntu")], sources[str(share / "Debian")]) == (True, False)


def test_a_stopped_distribution_keeps_its_sessions_and_is_not_touched(cli, share, monkeypatch):
    cli.sessions()
    cli("copies")
    set_running(share)
    simple_log("mine", prompt="Changed").write(share / "Ubuntu" / "home" / "dev" / ".claude" / "projects" / "p")
    real_stat = os.stat

    def stat(path, *arguments, **options):
        assert not str(path).startswith(str(share))
        return real_stat(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", stat)
    assert set(cli.sessions()) == {"mine", "roots"}
    assert [request["prompt"] for request in cli.json("requests", "mine")] == ["Fix the login test"]


def test_a_broken_wsl_costs_nothing(cli, share):
    (share.parent / "running").unlink()
    assert cli.sessions() == {}


def test_an_agent_that_is_turned_off_is_off_in_wsl_too(cli, share):
    assert set(cli.sessions()) == {"mine", "roots"}
    paths = AppPaths.from_environment()
    paths.settings.write_text('{"disabledAgents": ["codex"]}')
    assert set(cli.sessions()) == {"mine"}
    assert Scope().library_ref(paths, Settings()).locations[-1].distribution == "Ubuntu"


def test_a_distribution_is_neither_watched_nor_polled(share, tmp_path):
    found = scan(wsl_locations(), {})
    watcher = Watcher(found.found, str(tmp_path / "own"), EventBus())
    try:
        assert not watcher._observer.emitters
        assert watcher._choose([entry.path for entry in found.entries], 0) == []
    finally:
        watcher.close()


def test_the_resume_command_enters_the_distribution():
    log = r"\\wsl.localhost\Ubuntu-24.04\home\dev\.claude\projects\p\a.jsonl"
    row = Summary(id="claude-code:a", native_id="a", agent="claude-code", path=log, title="", project="/home/dev/it's")
    assert resume_command(row) == (
        "wsl --distribution 'Ubuntu-24.04' --user 'dev' --cd '/home/dev/it''s' "
        "-- exec '$SHELL' -lic 'claude --resume a'"
    )
    for project in ('/a" -- other "', "/a b\\"):
        with pytest.raises(AppError, match="safely"):
            resume_command(structs.replace(row, project=project))


@pytest.mark.parametrize(
    ("linux", "windows"),
    [("/home/dev/a", r"\\wsl$\U\home\dev\a"), ("/mnt/c/src/a", r"C:\src\a"), ("//..\\../etc", r"\\wsl$\U\etc")],
)
def test_a_projects_folder_as_windows_reaches_it(linux, windows):
    assert wsl.windows_path("U", linux).replace("/", "\\") == windows
