import subprocess

import pytest

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.service.resuming import project_folder, resume_command
from tests.support.platforms import needs_posix_shell


def summary(agent="claude-code", native_id="abc-1", **fields):
    return Summary(id=f"{agent}:{native_id}", native_id=native_id, agent=agent, path="", title="", **fields)


@pytest.mark.parametrize(
    ("agent", "command"),
    [
        ("claude-code", "claude --resume abc-1"),
        ("codex", "codex resume abc-1"),
        ("gemini", "gemini --resume abc-1"),
        ("opencode", "opencode --session abc-1"),
    ],
)
def test_each_agents_command(agent, command):
    assert resume_command(summary(agent)) == command
    assert resume_command(summary(agent, project="/home/dev/shop")) == f"cd /home/dev/shop && {command}"


@needs_posix_shell
@pytest.mark.parametrize("name", ["my shop", "it's", "$(echo x); `echo y`", 'a\\"b\\', "商城 *"])
def test_a_shell_arrives_in_the_folder(tmp_path, name):
    (folder := tmp_path / name).mkdir()
    script = f'claude() {{ printf "%s|%s" "$PWD" "$*"; }}; {resume_command(summary(project=str(folder)))}'
    assert subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout == f"{folder}|--resume abc-1"


def test_a_windows_folder_is_quoted_for_powershell():
    command = resume_command(summary(project="C:\\Bob's $shop"))
    assert command == "Set-Location -LiteralPath 'C:\\Bob''s $shop' -ErrorAction Stop; claude --resume abc-1"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"agent": "atif"}, "no command"),
        ({"listing": Listing.SUBAGENT}, "sub-agent"),
        ({"native_id": "a; echo"}, "safely"),
        ({"native_id": "--help"}, "safely"),
        ({"project": "/two\nlines"}, "safely"),
    ],
)
def test_what_cannot_be_resumed_says_why(fields, reason):
    with pytest.raises(AppError, match=reason):
        resume_command(summary(**fields))


def test_only_a_plain_folder_is_opened(tmp_path):
    (tmp_path / "run.sh").touch()
    (tmp_path / "Tool.app").mkdir()
    assert project_folder(summary(project=str(tmp_path))) == tmp_path
    for project in (tmp_path / "run.sh", tmp_path / "Tool.app", tmp_path / "gone", "."):
        with pytest.raises(AppError):
            project_folder(summary(project=str(project)))
