"""The interface's language reaches nothing that a model or a script reads, and stored runs follow their reader."""

import json
import re
import unicodedata

import pytest

from tests.support.cases import check, graders, playing, write_case
from tests.support.lab import write_suite
from tests.support.model_server import InTurn

pytestmark = pytest.mark.usefixtures("backend")
CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
# They differ from one run to the next in any language.
PASSING = {"id", "createdAt", "durationMs", "peakMemoryBytes", "sessionId", "speed"}


def steady(value):
    if isinstance(value, dict):
        return {key: steady(each) for key, each in value.items() if key not in PASSING}
    return list(map(steady, value)) if isinstance(value, list) else value


@pytest.fixture
def in_both(cli, write_settings):
    """Plays a run in each language. Gives the two as they read in English, and the second as it reads in Chinese."""

    def play(*arguments):
        for language in ("en", "zh-CN"):
            write_settings(language=language)
            cli.json("lab", *arguments)
        second, first = (each["id"] for each in cli.json("lab", "runs"))
        in_chinese = cli.json("lab", "show", first)
        write_settings(language="en")
        assert cli.json("lab", "compare", first, second)["notCompared"] == 0
        english, chinese = (steady(cli.json("lab", "show", each)) for each in (first, second))
        assert english == chinese
        assert all(CHINESE.search(each["reason"]) for each in in_chinese["trials"])
        return english

    return play


def stored_sessions(home):
    return [each.read_text(encoding="utf-8") for each in (home / "app" / "trials").glob("*/*")]


def test_a_code_run_and_what_its_judge_is_sent(in_both, server, home, tmp_path):
    template = "{{code_execution_result.test_results}} {{EXECUTION_ERROR}} {{FAILURE_MESSAGE}}"
    judge = {"type": "PROMPT", "name": "Judge", "template": template}
    suite = write_suite(tmp_path, 1, evaluators=[{"type": "CODE", "name": "Tests"}, judge])
    answer = "def plus(x):\n    print('x' * 2**21)"
    server.script["other"] = InTurn(
        answer, {"reasoning": "No.", "score": 900}, {"reasoning": "No.", "score": 9}, answer
    )
    flags = ("--model", "openai/coder", "--api-base", server.url, "--judge-model", "openai/judge")
    (trial,) = in_both("code", suite, *flags, "--judge-api-base", server.url)["trials"]
    assert trial["reason"] == "0 of 1 test passed. It printed more than its limit of 1,048,576 bytes."
    # The second judgement came from the cache, so it was asked for in the same words.
    assert [each.body["model"] for each in server.calls] == ["coder", "judge", "judge", "coder"]
    assert [bool(CHINESE.search(each)) for each in stored_sessions(home)] == [False, False]


def test_a_case_and_what_its_tools_answer(in_both, server, tmp_path):
    checks = [check("file_exists_any", paths=["a", "b"]), check("bash_exit_code", command="exit 3")]
    case = write_case(tmp_path, graders=graders(*checks, required=[{"tool": "Read", "params": {"a": 1, "b": 2}}]))
    slips = [("Read", {"file_path": each}) for each in ("absent", "../outside", {})] + [("Grep", {"pattern": "("})]
    server.script["other"] = playing(slips)
    (trial,) = in_both("case", case, "--model", "openai/coder", "--api-base", server.url)["trials"]
    assert [each["failed"] for each in trial["steps"]] == [True] * 4
    assert [each.body for each in server.calls[:2]] == [each.body for each in server.calls[2:]]


def test_a_case_with_a_flaw_is_the_same_case(cli, write_settings, tmp_path):
    case = write_case(tmp_path, graders=graders(check("no_such_check")))
    runs = []
    for language in ("en", "zh-CN"):
        write_settings(language=language)
        runs += cli.json("lab", "case", case, "--untouched")
    assert [each["model"] for each in runs] == ["Untouched"] * 2
    assert cli.json("lab", "compare", *(each["runId"] for each in runs))["unchanged"] == 1


def test_a_workflow_run(in_both, home):
    report = in_both("workflow", "--baseline", "--tests", "7", "--prompt", "flawed")
    assert len({each["reason"] for each in report["trials"]}) > 2
    assert [bool(CHINESE.search(each)) for each in stored_sessions(home)] == [False] * 14


def test_a_draft_has_the_same_checks(cli, write_settings):
    def checks(language):
        write_settings(language=language)
        draft = cli.json("lab", "draft", "demo-flaky", "--demo")["draft"]
        return len(draft["origin"]["notes"]), [each["params"] for each in draft["graders"][0]["checks"]]

    assert checks("zh-CN") == checks("en")


def test_doctor_has_the_same_keys(cli, write_settings):
    write_settings(language="zh-CN")
    keys = [key for each in cli.json("doctor")["sandbox"]["backends"] for key in each["checks"]]
    assert json.dumps(keys, ensure_ascii=False).isascii()
    assert len(keys) == 4


def test_columns_line_up_under_chinese_headings(cli, write_settings):
    def width(text):
        return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)

    write_settings(language="zh-CN")
    usage = cli("usage", "--demo", "--by", "agent").out.partition("\n\n")[0].splitlines()
    assert (bool(CHINESE.match(usage[0])), len(set(map(width, usage)))) == (True, 1)
    heading, _, turn, *_ = cli("trace", "demo-flaky", "--demo").out.splitlines()
    assert width(heading.rpartition(" ")[0]) + 1 == width(turn[: re.search("[├└]", turn).start()])
