"""Tests how other programs are found, and how the usual places of logs are resolved."""

import os
import sys
from pathlib import Path

import pytest

from codeagent_eval.core.base import programs
from codeagent_eval.core.base.many_paths import path_resolver
from codeagent_eval.core.base.paths import absolute
from tests.support.platforms import needs_links, needs_posix_shell


@pytest.mark.parametrize(("is_windows", "name"), [(True, "git.exe"), (False, "git")])
def test_a_program_in_the_working_folder_is_never_chosen(tmp_path, monkeypatch, is_windows, name):
    monkeypatch.setattr(programs, "IS_WINDOWS", is_windows)
    installed = tmp_path / "installed"
    installed.mkdir()
    (tmp_path / name).touch(0o755)
    (installed / "git.cmd").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", str(installed)]))
    assert programs.find_program("git") is None
    (installed / name).touch(0o755)
    assert programs.find_program("git") == installed / name


@needs_posix_shell
@pytest.mark.parametrize("has_tools", [True, False])
def test_apples_stubs_count_only_with_the_developer_tools(tmp_path, monkeypatch, has_tools):
    xcode_select = tmp_path / "xcode-select"
    xcode_select.write_text(f"#!/bin/sh\necho '{tmp_path}'" if has_tools else "#!/bin/sh\nexit 2")
    xcode_select.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(programs, "_XCODE_SELECT", xcode_select)
        patch.setattr(programs, "developer_folder", programs.developer_folder.__wrapped__)
        assert programs.developer_folder() == (tmp_path if has_tools else None)
        assert programs.is_missing_developer_tool(Path("/usr/bin/git")) is not has_tools
        assert not programs.is_missing_developer_tool(Path("/opt/homebrew/bin/git"))


@needs_links
def test_many_paths_resolve_as_each_does_alone(home):
    (home / "real").mkdir()
    (home / "link").symlink_to(home / "real")
    (home / "broken").symlink_to(home / "gone")
    names = ["real", "link", "link/new/deeper", "broken", "broken/new", "new/../link", "link/../new", "new/a"]
    paths = [Path(start, name) for start in (home, "~", ".") for name in names]
    assert list(map(path_resolver(), paths)) == [str(absolute(path)) for path in paths]


def test_a_missing_folder_is_looked_at_once(home, monkeypatch):
    resolve, asked = path_resolver(), []
    resolve(home / "missing")
    monkeypatch.setattr(os.path, "lexists", asked.append)
    assert resolve(home / "missing" / "a" / "b") == str(absolute(home) / "missing" / "a" / "b")
    assert asked == []
