import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.output_files import write_file
from tests.support.claude_log import simple_log
from tests.support.platforms import needs_links, needs_modes, needs_posix_files, needs_posix_processes


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("earlier", [None, "the earlier report"])
@needs_posix_processes
def test_a_write_that_fails_midway_changes_nothing(folder, earlier):
    import resource

    path = folder / "report.md"
    if earlier:
        path.write_text(earlier)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        with pytest.raises(AppError, match=r"Cannot write .*report\.md: File too large"):
            write_file(path, "x" * 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [each.read_text() for each in folder.iterdir()] == ([earlier] if earlier else [])


@needs_modes
def test_a_link_and_the_mode_of_its_file_are_kept(folder):
    real, link = folder / ("r" * 255), folder / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real.name)
    write_file(link, "new\n\ud83d")
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == ("new\n\ufffd".encode(), 0o640)


def test_a_new_file_gets_the_usual_mode(folder):
    (folder / "usual").touch()
    write_file(folder / "ours", "text")
    assert (folder / "ours").stat().st_mode == (folder / "usual").stat().st_mode


@pytest.mark.skipif(sys.platform != "win32" and os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_not_replaced(folder):
    (folder / "kept").touch(0o444)
    with pytest.raises(AppError, match="Permission denied"):
        write_file(folder / "kept", "text")


@needs_links
def test_a_link_to_itself_is_an_error(folder):
    (folder / "loop").symlink_to("loop")
    with pytest.raises(AppError, match="symbolic links"):
        write_file(folder / "loop", "text")


@needs_posix_files
def test_a_pipe_is_written_to(folder):
    os.mkfifo(folder / "pipe")
    with os.fdopen(os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(folder / "pipe", "text")
        assert reader.read() == b"text"


@needs_posix_files
def test_a_file_that_the_shell_opened_is_appended_to(folder):
    with (folder / "log").open("a") as opened:
        print("before", file=opened, flush=True)
        write_file(Path(f"/dev/fd/{opened.fileno()}"), "report\n")
        print("after", file=opened)
    assert (folder / "log").read_text() == "before\nreport\nafter\n"


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_output_can_name_stdout(cli, projects, name):
    simple_log().write(projects)
    result = cli.json("evaluate")["id"]
    command = [*cli.command, "export", result, "--json", "--output", name]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (printed.stdout, printed.stderr) == (cli("export", result, "--json").out, "")
    assert not Path("-").exists()


def test_a_file_is_replaced_although_another_program_is_just_reading_it(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text("old")
    with path.open() as reader:
        threading.Timer(0.05, reader.close).start()
        write_file(path, "new")
    assert path.read_text() == "new"
