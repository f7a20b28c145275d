import random

import pytest

from codeagent_eval.analysis.errors import class_of_call, class_of_request
from codeagent_eval.core.model.session import RequestFailure, ToolCall, ToolKind
from codeagent_eval.core.wording.error_classes import ErrorClass
from tests.support.sessions import call

REQUESTS = [
    (429, "rate_limit_error: Number of request tokens has exceeded your per-minute rate limit", "RATE_LIMIT"),
    (429, "You exceeded your current quota. Please retry in 12.5s.", "RATE_LIMIT"),
    (429, "You exceeded your current quota, please check your plan and billing details.", "QUOTA"),
    (None, "rate_limit: You've hit your limit · resets 3pm", "QUOTA"),
    (None, "Claude AI usage limit reached|1760000000", "QUOTA"),
    (None, "usage_limit_exceeded: Try again tomorrow", "QUOTA"),
    (400, "Your credit balance is too low", "QUOTA"),
    (400, "prompt is too long: 210000 tokens > 200000 maximum", "CONTEXT"),
    (None, "ContextOverflowError: no room", "CONTEXT"),
    (429, "Request too large for gpt-4o on tokens per min", "CONTEXT"),
    (404, "not_found_error: model: claude-2", "MODEL"),
    (400, "The 'o9' model is not supported when using Codex with a ChatGPT account.", "MODEL"),
    (404, "Cannot POST /v2/messages", "NOT_FOUND"),
    (400, "Output blocked by content filtering policy", "POLICY"),
    (400, "tool_use ids must be unique", "BAD_REQUEST"),
    (400, "API key not valid. Please pass a valid API key.", "AUTH"),
    (None, "Invalid API key · Please run /login", "AUTH"),
    (None, "Your access token was revoked", "AUTH"),
    (403, "Request not allowed", "PERMISSION"),
    (500, "overloaded_error: Overloaded", "OVERLOAD"),
    (None, "server_overloaded: Selected model is at capacity", "OVERLOAD"),
    (502, "upstream context length service crashed", "SERVER"),
    (None, "Request timed out.", "TIMEOUT"),
    (None, "ECONNRESET", "NETWORK"),
    (None, "stream disconnected before completion", "NETWORK"),
    (None, "Something odd", "OTHER"),
]
# The line that must be picked is between the bars.
CALLS = [
    ("Bash", "Exit code 1\nConnection refused\n|FAILED t.py::test_timeout - 404 Not Found|\n1 failed in 2s", "COMMAND"),
    ("Bash", "|--- FAIL: TestGet (0.00s)|\n    get_test.go:9: request timed out\nFAIL", "COMMAND"),
    ("Bash", "|● api › times out|\nError: connect ECONNREFUSED\nTests: 1 failed, 2 total\nTime: 1 s", "COMMAND"),
    ("Bash", "Traceback (most recent call last):\n  x\n|AssertionError: got HTTP 404, timed out|", "COMMAND"),
    ("Bash", "|Exit code 1|\nline 404 sets timeout = 5", "COMMAND"),
    ("Bash", "cat: a: No such file or directory\n|KeyError: 'a'|", "COMMAND"),
    ("Bash", "|a.c:3:1: error: expected ';'|\na.c:9:1: error: stray\nmake: *** [all] Error 1", "COMMAND"),
    ("Bash", "Exit code 127\n|bash: line 1: rg: command not found|", "NOT_FOUND"),
    ("Bash", "Output: |\x1b[31mrm: cannot remove 'a': Permission denied|\nExit Code: 1\nSignal: (none)", "PERMISSION"),
    ("Bash", "|git@host: Permission denied (publickey).|\nfatal: Could not read from remote repository.", "AUTH"),
    ("Bash", "|curl: (6) Could not resolve host: a.invalid|", "NETWORK"),
    ("Bash", "|npm error code ENOTFOUND|\nnpm error a\nnpm error b\nnpm error c\nnpm error d", "NETWORK"),
    ("Bash", "|curl: (22) The requested URL returned error: 502|", "SERVER"),
    ("Bash", "Exit code 143\n|Command timed out after 2m 0s|\nFAILED t.py::a", "TIMEOUT"),
    ("Bash", "|Exit code 124|\nworking", "TIMEOUT"),
    ("Bash", "…\n|bash tool terminated command after exceeding timeout 5 ms|\n</bash_metadata>", "TIMEOUT"),
    ("Bash", "|PreToolUse:Bash hook error: not here|", "POLICY"),
    ("Bash", "<tool_use_error>|InputValidationError: command is missing|</tool_use_error>", "BAD_REQUEST"),
    ("Edit", "<tool_use_error>|String to replace not found in file.|\nString: timed out</tool_use_error>", "EDIT"),
    ("Edit", "|File does not exist.|", "NOT_FOUND"),
    ("Write", "|EACCES: permission denied, open '/etc/a'|", "PERMISSION"),
    ("Read", "|File content (30000 tokens) exceeds maximum allowed tokens|", "BAD_REQUEST"),
    ("WebFetch", "|Request failed with status code 429|", "RATE_LIMIT"),
    ("Task", "|Prompt is too long|", "CONTEXT"),
    ("mcp__x__y", "||", "OTHER"),
]


@pytest.mark.parametrize(("status", "text", "expected"), REQUESTS)
def test_requests(status, text, expected):
    assert class_of_request(RequestFailure(text=text, status=status)).name == expected


@pytest.mark.parametrize(("tool", "output", "expected"), CALLS)
def test_calls(tool, output, expected):
    found, line = class_of_call(call(tool, "failed", output.replace("|", "")))
    assert (found.name, line.removeprefix("Output: ")) == (expected, output.split("|")[1].removeprefix("\x1b[31m"))


def test_the_middle_of_a_long_output_is_never_read():
    filler = "working\n" * 100_000
    output = f"Exit code 2\n{filler}Permission denied\n{filler}fatal: bad object"
    assert class_of_call(call("Bash", "failed", output)) == (ErrorClass.COMMAND, "fatal: bad object")


def test_a_line_is_never_cut_at_its_start():
    output = "Exit code 1\nerror: token=" + "s3cr3t" * 5000
    assert class_of_call(call("Bash", "failed", output))[1].startswith("error: token=")


def test_any_output_gives_one_short_line():
    rng, pieces = random.Random(6), [each[1] for each in CALLS] + ["\n", "\r", " " * 3000, "a:" * 3000, "\ud83d"]
    for _ in range(300):
        output = "".join(rng.choice(pieces)[: rng.choice([9, 10_000])] for _ in range(rng.randrange(6)))
        _, line = class_of_call(call(rng.choice(["Bash", "Edit", "Task"]), "failed", output))
        assert "\n" not in line
        assert len(line) <= 801


def test_an_exception_is_found_before_a_long_stdout():
    output = 'Traceback (most recent call last):\n  File "a.py", line 1\nEOFError: EOF\n' + "All is well\n" * 60
    failed = ToolCall(id="c", name="Bash", kind=ToolKind.SHELL, command="python a.py", output=output)
    assert class_of_call(failed)[1] == "EOFError: EOF"
