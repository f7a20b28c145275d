"""Every released agent that plays the same story must get the same verdicts, findings and tokens."""

import pytest

from tests.support import story

pytestmark = pytest.mark.story
FINDINGS = ["failing_check", "false_claim", "frequent_defects", "recovered", "user_correction"]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("program", story.PLAYERS)
def test_the_story_reads_the_same_on_every_agent(program, home, cli):
    if reason := story.missing(program):
        pytest.skip(reason)
    counted = story.play_offline(program, home)

    (session,) = cli.json("sessions")
    assert (session["agent"], session["project"]) == (story.player(program).AGENT, str(home / "shop"))
    assert (session["warnings"], session["midTurn"], session["failedToolCalls"]) == ([], False, 1)
    assert session["outcome"]["status"] == "verified"
    assert cli("sessions").err == ""

    # An agent may leave its requests for a title out of the log.
    without_asides = [tokens for tokens in counted if not tokens["isAside"]]
    assert session["tokens"] in (_total(counted), _total(without_asides))

    requests = cli.json("requests", session["id"])
    assert [request["prompt"] for request in requests] == list(story.PROMPTS)
    assert [(request["verdict"], request["check"], request["files"]) for request in requests] == [
        ("needed_fix", "failed", ["cart.py"]),
        ("accepted", "passed", ["cart.py"]),
        ("unverified", None, []),
    ]
    assert requests[2]["cause"] == "call_denied"
    findings = cli.json("analyze", session["id"])["findings"]
    assert sorted(finding["kind"] for finding in findings) == FINDINGS

    (changed,) = cli.json("changes", session["id"])["files"]
    assert (changed["path"], changed["added"], changed["removed"]) == ("cart.py", 1, 1)


def _total(counted):
    return {
        kind: sum(tokens.get(kind, 0) for tokens in counted) for kind in ("input", "output", "cacheRead", "cacheWrite")
    }
