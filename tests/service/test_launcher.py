import plistlib
import shutil
import subprocess
import sys

import pytest

from codeagent_eval.service import launcher
from codeagent_eval.service.launcher import linux, macos
from tests.support.waiting import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="checks desktop entries")
AWKWARD = ["two words", 'a "quote"', "$HOME `id`", "back\\slash", "100%f", "it's", "中文", "line\nbreak"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture
def recorder(tmp_path):
    """A program in a folder with a space, which writes its arguments down."""
    script = tmp_path / "my apps" / "record"
    script.parent.mkdir()
    script.write_text('#!/bin/sh\nprintf "%s\\0" "$@" > "$0.part" && mv "$0.part" "$0.said"\n')
    script.chmod(0o755)
    return script


def said(recorder):
    wait_for(recorder.with_suffix(".said").exists)
    return recorder.with_suffix(".said").read_text().split("\0")[:-1]


def test_the_command_adds_and_removes_the_entry(cli, home):
    entry = home / ".local/share/applications/codeagent-eval.desktop"
    assert cli.json("launcher") == cli.json("launcher") == {"path": str(entry), "installed": True}
    assert f"Exec={sys.executable} -P -m codeagent_eval gui --evaluate-current\n" in entry.read_text()
    assert "Name[zh_CN]=评估当前会话\n" in entry.read_text()
    launcher.set_start_at_login(True)
    assert cli.json("launcher", "--remove") == {"path": str(entry), "installed": False}
    assert (entry.exists(), launcher.starts_at_login()) == (False, False)
    assert cli("launcher", "--remove").out == "It was not in the menu.\n"


def test_a_folder_that_cannot_be_made_is_named(cli, home):
    (home / ".local").write_text("")
    assert str(home / ".local") in cli.error("launcher", status=1)


@needs("gio")
def test_any_argument_reaches_the_program_as_it_is(recorder):
    linux.add_to_menu([str(recorder), *AWKWARD])
    subprocess.run(["gio", "launch", linux.menu_entry()], check=True)
    assert said(recorder) == AWKWARD


@needs("desktop-file-validate")
def test_both_entries_are_valid(home):
    launcher.set_start_at_login(True)
    entries = [launcher.add_to_menu(), home / ".config/autostart/codeagent-eval.desktop"]
    checked = subprocess.run(["desktop-file-validate", *entries], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.parametrize("line", ["Hidden=true", "X-GNOME-Autostart-enabled=false"])
def test_an_entry_that_the_desktop_switched_off_counts_as_off(home, line):
    launcher.set_start_at_login(True)
    entry = home / ".config/autostart/codeagent-eval.desktop"
    assert (launcher.starts_at_login(), " gui --tray\n" in entry.read_text()) == (True, True)
    entry.write_text(f"{entry.read_text()}{line}\n")
    assert not launcher.starts_at_login()


def test_the_files_for_macos(recorder, home):
    macos.add_to_menu([str(recorder), *AWKWARD])
    contents = macos.menu_entry() / "Contents"
    subprocess.run([contents / "MacOS" / plistlib.loads((contents / "Info.plist").read_bytes())["CFBundleExecutable"]])
    assert said(recorder) == AWKWARD
    macos.add_to_login(AWKWARD)
    (agent,) = (home / "Library/LaunchAgents").iterdir()
    assert plistlib.loads(agent.read_bytes())["ProgramArguments"] == AWKWARD


def test_the_real_app_on_macos_is_never_replaced_or_removed():
    (real := macos.menu_entry() / "Contents").mkdir(parents=True)
    for change in (lambda: macos.add_to_menu(["x"]), macos.remove_from_menu):
        with pytest.raises(FileExistsError):
            change()
    assert real.exists()
