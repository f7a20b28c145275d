"""Tests what a real process writes to a pipe, which Windows would change."""

import subprocess

from tests.support.claude_log import ClaudeLog, simple_log


def test_a_pipe_gets_utf8_and_untranslated_line_ends(cli, projects):
    ClaudeLog(cwd="/home/dev/商店").user("Go").reply("Done.").write(projects)
    arguments = ["usage", "--by", "project", "--json"]
    printed = subprocess.check_output([*cli.command, *arguments])
    assert printed == cli(*arguments).out.encode()
    assert "商店".encode() in printed


def test_a_reader_that_leaves_causes_no_traceback(cli, projects):
    simple_log().write(projects)
    with subprocess.Popen([*cli.command, "sessions"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
