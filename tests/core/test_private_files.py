"""All that the app stores is for its owner alone."""

import os
import stat

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import Settings, save_settings
from tests.support.claude_log import simple_log
from tests.support.platforms import needs_modes

pytestmark = needs_modes


@pytest.fixture(autouse=True)
def loose_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(*folders):
    return [each for folder in folders for each in [folder, *folder.rglob("*")] if mode(each) & 0o077]


@pytest.mark.parametrize(
    "first", [("sessions", "--demo"), ("usage",), ("lab", "workflow", "--baseline", "--tests", "1")]
)
def test_new_files_are_private_whatever_comes_first(cli, projects, monkeypatch, first):
    monkeypatch.delenv("CODEAGENT_EVAL_HOME")
    paths = AppPaths.from_environment()
    simple_log().write(projects)
    for command in (first, ("sessions", "--search", "login")):
        cli.json(*command)
        assert open_to_others(paths.data) == []
    save_settings(paths.settings, Settings())
    assert open_to_others(paths.config) == []


def test_existing_files_are_closed(cli, projects, home, write_settings):
    simple_log().write(projects)
    write_settings()
    cli.sessions("--demo")
    cli.sessions("--search", "login")
    for each in [home / "app", *(home / "app").rglob("*")]:
        each.chmod(0o755 if each.is_dir() else 0o644)
    cli.json("usage")
    assert open_to_others(home / "app") == []
    assert (mode(home / "app"), mode(home / "app" / "library.db")) == (0o700, 0o600)


def test_other_things_in_a_chosen_folder_are_left_alone(cli, home, tmp_path):
    (home / "app" / "cases").mkdir(parents=True)
    theirs = [home / "app" / "notes.txt", tmp_path / "linked.yaml"]
    for each in theirs:
        each.touch()
    (home / "app" / "cases" / "link.yaml").symlink_to(theirs[1])
    cli.sessions()
    assert [mode(each) for each in (home / "app", *theirs)] == [0o777, 0o666, 0o666]
    assert [mode(home / "app" / name) for name in ("library.db", "cases")] == [0o600, 0o700]
