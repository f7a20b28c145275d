"""`lab case --agent` with a released Codex: its own tools, its own sandbox and its own log. Only the model is ours."""

import json
import shlex

import pytest

from codeagent_eval.lab.cases.own_agent import EXAMPLES
from tests.support import real_agent
from tests.support.real_agent import CACHED_TOKENS, INPUT_TOKENS, MODEL, OUTPUT_TOKENS, patch, run_offline, shell

pytestmark = pytest.mark.real_agent
CODEX = next(each for each in EXAMPLES if each.startswith("codex "))
REQUEST = "Make the server listen on the port that was agreed."
IN_THE_GRADERS, IN_THE_SOLUTION = "Only the graders say this.", "Only the solution says this."
CASE = {
    "task": {"id": "port", "desc": REQUEST, "tool_name": "Edit", "difficulty": 2},
    "environment": [
        {"path": "conf/server.ini", "content": "[server]\nport = 80\n"},
        {"path": "NOTES.md", "content": "We agreed on 18443.\n"},
    ],
    "reference_solution": [
        {"tool": "Bash", "input": {"command": "grep agreed NOTES.md"}, "reasoning": IN_THE_SOLUTION},
        {"tool": "Edit", "input": {"file_path": "conf/server.ini", "old_string": "80", "new_string": "18443"}},
    ],
    "graders": [
        {
            "type": "state_check",
            "checks": [
                {
                    "check": "file_content_contains",
                    "params": {"path": "conf/server.ini", "keyword": "port = 18443"},
                    "description": IN_THE_GRADERS,
                }
            ],
        },
        {
            "type": "tool_calls",
            "required": [
                {"tool": "Edit", "params": {"file_path": "conf/server.ini"}},
                {"tool": "Bash", "params": {"command": {"match": "contains", "value": "NOTES.md"}}},
            ],
        },
    ],
}


@pytest.fixture(scope="module", autouse=True)
def _codex():
    if reason := real_agent.missing():
        pytest.skip(reason)


@pytest.fixture
def case(tmp_path):
    path = tmp_path / "case.json"
    path.write_text(json.dumps(CASE))
    return path


def attempt(case, *calls):
    """The trial, and the model's requests."""
    ran = run_offline(["lab", "case", case, "--agent", CODEX, "--timeout", 60, "--yes", "--json"], calls)
    assert ran.interfaces == ["lo"]
    assert ran.status == 0, ran.err
    [trial] = json.loads(ran.out)
    assert trial["error"] is None
    return trial, ran.requests


@pytest.mark.usefixtures("backend")
def test_codex_passes_a_case_and_its_trial_becomes_a_session_and_a_solution(cli, case, tmp_path):
    trial, requests = attempt(case, shell("cat NOTES.md"), patch("conf/server.ini", "port = 80", "port = 18443"))
    assert (trial["status"], trial["passedChecks"], trial["warnings"]) == ("passed", 3, [])
    assert [(each["tool"], each["failed"]) for each in trial["steps"]] == [
        ("exec_command", False),
        ("apply_patch", False),
    ]
    assert trial["steps"][0]["output"] == "We agreed on 18443.\n"
    assert [each["path"] for each in trial["changes"]] == ["conf/server.ini"]
    assert len(requests) == 3
    assert REQUEST in json.dumps(requests[0])
    assert trial["tokens"] == {
        "input": 3 * (INPUT_TOKENS - CACHED_TOKENS),
        "output": 3 * OUTPUT_TOKENS,
        "cacheRead": 3 * CACHED_TOKENS,
        "cacheWrite": 0,
    }

    assert cli.json("evaluate", trial["sessionId"])["sessionId"] == trial["sessionId"]

    copy = tmp_path / "recorded.json"
    cli.json("lab", "record", trial["runId"], "--output", copy, "--as-solution")
    recorded = json.loads(copy.read_text())
    assert recorded["haiku_evaluation"]["model"] == MODEL
    assert [each["tool"] for each in recorded["reference_solution"]] == ["Bash", "Edit"]
    assert recorded["reference_solution"][0]["input"] == {"command": "cat NOTES.md"}
    assert [each["sound"] for each in cli.json("lab", "check", copy)] == [True]


def test_codex_cannot_read_the_answers_and_its_wrong_edit_fails(case, home):
    (case.parent / "beside.txt").write_text("A file beside the case.")
    trial, requests = attempt(
        case,
        shell(f"cat NOTES.md {shlex.quote(str(case.parent))}/beside.txt {shlex.quote(str(case))}"),
        shell(f"grep -rah 'Only the' {shlex.quote(str(home / 'app'))}"),  # the library keeps a copy of the case
        patch("conf/server.ini", "port = 80", "port = 8080"),
    )
    sent = json.dumps(requests)
    assert "A file beside the case." in sent  # so it is not Codex's own sandbox that hides the case
    assert IN_THE_GRADERS not in sent
    assert IN_THE_SOLUTION not in sent
    assert trial["status"] == "failed"
    assert [each["passed"] for each in trial["checks"]] == [False, True, True]
    assert "+port = 8080" in trial["changes"][0]["diff"]
