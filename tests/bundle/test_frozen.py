import os
import sys

import pytest

from codeagent_eval.core.base import frozen, programs


@pytest.mark.skipif(sys.platform != "linux", reason="only there does PyInstaller set the variable")
@pytest.mark.parametrize("users", [None, "", "/home/dev/lib"])
def test_other_programs_get_the_users_own_environment(monkeypatch, users):
    given = {"PATH": "/bin", "LD_LIBRARY_PATH": "/opt/app/_internal", "_PYI_PARENT_PROCESS_LEVEL": "1"}
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", given | ({} if users is None else {"LD_LIBRARY_PATH_ORIG": users}))
        frozen.prepare_process()
        assert os.environ == {"PATH": "/bin"} | ({} if users is None else {"LD_LIBRARY_PATH": users})


def test_an_app_from_the_finder_finds_the_users_programs(monkeypatch, home):
    names = (".local/bin", ".bun/bin", ".volta/bin", ".nvm/versions/node/v22.1.0/bin", ".nvm/versions/node/v9.0.0/bin")
    installed = [home / name for name in names]
    for folder in installed:
        folder.mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(programs, "SYSTEM_FOLDERS", ())
        patch.setenv("PATH", "first")
        frozen.prepare_process()
        assert os.get_exec_path() == ["first", *map(str, installed)]


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["sessions", "--demo"], 0), (["show", "x"], 2)])
def test_a_windowed_program_needs_no_streams(cli, monkeypatch, arguments, status):
    with monkeypatch.context() as patch:
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, None)
        frozen.prepare_process()
        assert not sys.stderr.isatty()  # or a failure to start would not be shown in a dialog
        assert cli(*arguments) == (status, "", "")
