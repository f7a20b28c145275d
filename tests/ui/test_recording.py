import sqlite3
from contextlib import closing

from tests.support.claude_log import simple_log
from tests.support.logs import logged
from tests.support.model_server import Reply, review


def test_the_window_records_an_evaluation_and_nothing_of_idle_rescans(start, judge, projects, home):
    simple_log().write(projects)
    judge.script_reviewers(Reply(review()))
    driver = start()
    driver.evaluate()
    for _ in range(3):
        driver.session_state.scanner.scan_if_idle()
        driver.settle()
    names = [each["operation"] for each in logged("operation_finished")]
    (finished,) = logged("evaluation_finished")
    assert (names.count("scan"), names.count("evaluation")) == (1, 1)
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        rows = library.execute("SELECT kind, session_id, trace_id FROM session_events").fetchall()
    assert rows == [("judge_call", "claude-code:s1", finished["traceId"])] * 4
