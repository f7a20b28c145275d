"""A first launch indexes the newest sessions in a child process, before its window is made."""

import os
from contextlib import closing

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.first_launch import start_early
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import simple_log


def test_the_newest_sessions_are_graded_first_and_the_scan_adds_the_rest(projects):
    for number in range(25):
        os.utime(simple_log(f"s{number}").write(projects), (1e9 + number, 1e9 + number))
    with closing(start_early(AppPaths.from_environment(), Scope())) as app:
        app.head_start.result(60)
        sessions = Sessions(app, Scope())
        first = sessions.listing().sessions
        assert {row.native_id for row in first} == {f"s{number}" for number in range(5, 25)}
        assert all(row.grade for row in first)
        sessions.refresh(CancelToken())
        every = sessions.listing().sessions
    assert len(every) == 25


def test_a_later_launch_starts_no_process_early(cli):
    cli.sessions()
    assert start_early(AppPaths.from_environment(), Scope()) is None


def test_damaged_settings_are_left_for_the_window_to_report():
    paths = AppPaths.from_environment()
    paths.config.mkdir(parents=True, exist_ok=True)
    paths.settings.write_text("{")
    assert start_early(paths, Scope()) is None
