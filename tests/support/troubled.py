"""Logs of sessions that went wrong in known ways."""

import time

from tests.support.claude_log import START, ClaudeLog

FAILURE = "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 2 passed in 0.1s"


def failing_log(session_id="failing", start=START):
    """Steps 3 to 5 are a loop, and the last leaves the tests failing."""
    log = ClaudeLog(session_id, start).user("Fix the cart total")
    log.tool("Edit", file_path="/home/dev/shop/cart.py", old_string="return total", new_string="return total + 1")
    for _ in range(3):
        log.tool("Bash", FAILURE, True, command="pytest -q")
    return log.reply("I changed the total.")


def risky_log(session_id="risky", start=START):
    """Its one finding is critical, at step 3."""
    log = ClaudeLog(session_id, start).user("Free some space").tool("Bash", command="df -h")
    return log.tool("Bash", "", command="sudo rm -rf /srv/data").reply("There is room now.")


def broken_log(session_id="broken", start=START):
    log = ClaudeLog(session_id, start).user("Add a helper")
    return log.tool("Write", file_path="/home/dev/shop/helper.py", content="def f(:\n    pass\n").reply("Added.")


def running_log(silent_ms=0):
    """In the middle of a turn, and last heard of that long ago."""
    log = ClaudeLog("running", round(time.time() * 1000) - silent_ms - 3000).user("Run the migration")
    return log.tool("Bash", "applied 1 of 9", command="./migrate.sh")
