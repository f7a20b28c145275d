"""Tests a judge's reading of each request, through the real litellm against a scripted server."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.analysis.verdicts.places import places_of
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.changes import GitEvidence
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import (
    RequestCorrection,
    RequestExtent,
    RequestPlace,
    RequestReading,
    VerdictKind,
)
from codeagent_eval.grading.citations import Citations
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.readings import accepted_readings
from tests.support.claude_log import ClaudeLog
from tests.support.model_server import review, verdict
from tests.support.reading import read
from tests.support.readings import HINT, cart_talk, read_all, reading, work

COMPLAINT = "That's wrong, it still crashes."


def rows(requests):
    return [(each["verdict"], each["reaction"], each["source"]) for each in requests]


def kinds(result):
    return {finding["kind"] for finding in result["findings"] if finding["severity"] != "info"}


def test_a_reading_replaces_the_rules_everywhere_but_in_the_lists_grade(cli, judge, projects):
    cart_talk().write(projects)
    (before,) = cli.json("sessions")
    by_rules = cli.json("requests")
    assert before["neededFix"] == 0
    said = {
        1: reading("none", "needed_fix", reason="The total was wrong."),
        2: reading("defect", "answered", about=1, quote="shows 12"),
    }
    judge.script["task_analyst"] = lambda call: review(requests=read_all(call, said))
    result = cli.json("evaluate")
    listed = cli.json("requests")
    expected = [("needed_fix", "none", "judge"), ("answered", "defect", "judge"), ("verified", None, "judge")]
    assert rows(result["requests"]) == rows(listed) == expected
    assert (listed[0]["reason"], listed[0]["quote"], listed[0]["judgeSteps"]) == (
        "The total was wrong.",
        "shows 12",
        [1],
    )
    assert (len(judge.calls), result["cappedBy"]) == (4, "frequent_defects")
    assert "user_correction" in kinds(result)
    (after,) = cli.json("sessions")
    assert (after["neededFix"], after["firstTryRate"], after["reworkUsd"]) == (1, 0, listed[2]["costUsd"])
    assert (after["score"], after["grade"]) == (before["score"], before["grade"])
    assert "A judge read it: The total was wrong." in cli("requests").out

    cli("evaluate", "--tier", "rules")
    assert rows(cli.json("requests")) == expected
    for form in ("md", "html"):
        assert "A judge read it: The total was wrong." in cli("export", result["id"], "--format", form).out
    cli("delete", result["id"])
    assert cli.json("requests") == by_rules
    assert cli.json("sessions")[0]["neededFix"] == 0


def test_findings_that_rest_on_an_overruled_reaction_go(cli, judge, projects):
    log = work(ClaudeLog("talk"), "Add a cart page", "cart")
    log.user(COMPLAINT).reply("I will look at it tomorrow.").write(projects)
    by_rules = cli.json("evaluate", "--tier", "rules")
    assert {"user_correction", "frequent_defects", "unfixed_defect"} <= kinds(by_rules)
    judge.script["single"] = lambda call: verdict(
        (90,) * 5, requests=read_all(call, {2: reading("no_message", "answered")})
    )
    result = cli.json("evaluate", "--tier", "single")
    assert rows(result["requests"]) == [("accepted", "none", "judge"), ("answered", None, "judge")]
    assert (kinds(result), result["cappedBy"], result["overallScore"]) == (set(), None, 90)
    (row,) = cli.json("sessions")
    assert (row["neededFix"], row["score"], row["needsAttention"]) == (0, by_rules["overallScore"], False)


def test_the_user_wins_and_a_request_that_goes_on_returns_to_the_rules(cli, judge, projects):
    log = cart_talk()
    log.write(projects)
    said = {2: reading("defect", "answered", about=1)}
    judge.script["single"] = lambda call: verdict(requests=read_all(call, said))
    cli("evaluate", "--tier", "single")
    work(log, "Thanks. Now add a search page", "search").write(projects)
    listed = cli.json("requests")
    assert [each["source"] for each in listed] == ["judge", "judge", "rules", "rules"]
    assert (listed[0]["verdict"], cli.json("sessions")[0]["neededFix"]) == ("needed_fix", 1)
    corrected = cli.json("correct", "talk", "1", "--verdict", "accepted")
    assert (rows(corrected)[0], corrected[0]["judgeReason"]) == (("accepted", "none", "user"), "")
    assert not any(each["isRework"] for each in corrected)


def test_the_result_describes_the_session_that_the_judge_saw(cli, judge, projects):
    log = cart_talk()
    log.write(projects)

    def answer_late(call):
        work(log, COMPLAINT, "cart").write(projects)
        return verdict(requests=read_all(call))

    judge.script["single"] = answer_late
    assert [each["source"] for each in cli.json("evaluate", "--tier", "single")["requests"]] == ["judge"] * 3
    assert rows(cli.json("requests"))[2] == ("needed_fix", "defect", "rules")


def test_a_bad_entry_leaves_its_request_with_the_rules(cli, judge, projects):
    cart_talk().write(projects)
    said = {1: reading("furious", "accepted"), 2: reading("none", "answered", steps=[999])}
    judge.script["task_analyst"] = lambda call: review(requests=[7, *read_all(call, said), {"request": 9}])
    for _ in ("asked", "cached"):
        result = cli.json("evaluate")
        assert [each["source"] for each in result["requests"]] == ["rules", "rules", "judge"]
        assert (len(judge.calls), result["consensus"]["incomplete"]) == (4, False)
        assert result["judging"]["notes"][0].endswith("stay with the rules: 1–2.")


def test_the_schema_suits_strict_structured_output(cli, judge, projects):
    cart_talk().write(projects)
    cli("evaluate")

    def check(schema):
        assert {"anyOf", "$ref", "default"}.isdisjoint(schema)
        if schema["type"] == "object":
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
            for part in schema["properties"].values():
                check(part)
        elif schema["type"] == "array":
            check(schema["items"])

    schemas = {call.role: call.body["response_format"]["json_schema"]["schema"] for call in judge.calls}
    for schema in schemas.values():
        check(schema)
    assert [role for role, schema in schemas.items() if "requests" in schema["properties"]] == ["task_analyst"]
    limits = {call.role: call.max_tokens for call in judge.calls}
    assert limits["task_analyst"] > limits["ux_expert"]


@pytest.mark.parametrize(
    ("quote", "kept"),
    [
        ("total = price * 2", "total = price * 2"),
        ("`total=price*2`", "total=price*2"),
        ("total = price * 2\nreturn total", "total = price * 2 return total"),
        ("total = … return total", "total = … return total"),
        ("total = price * 3", ""),
        ("return total … price", ""),
        ("…", ""),
    ],
)
def test_a_quote_must_occur_in_what_was_shown(quote, kept):
    remark = Citations(Digest("[1] a.py:\n  +total = price * 2\n  +return total", {1: "a"})).remark("Bad.", [1], quote)
    assert (remark.quote, remark.quote_dropped) == (kept, not kept)


def test_reports_show_a_quote_as_code(cli, judge, projects):
    line = "label = `<b>${total}</b>`"
    ClaudeLog("talk").user("Add it").tool("Write", file_path="/home/dev/shop/a.js", content=line).reply("Done.").write(
        projects
    )
    concerns = [{"text": "Unescaped.", "quote": line, "steps": [2]}, {"text": "Invented.", "quote": "eval(x)"}]
    judge.script["code_reviewer"] = review(concerns=concerns)
    judge.script["single"] = verdict(codeQuality={"score": 40, "reason": "Unescaped.", "quote": line, "steps": [2]})
    for tier in ("single", "panel"):
        result = cli.json("evaluate", "--tier", tier)
        assert "eval(x)" not in json.dumps(result)
        assert f"`` {line} ``" in cli("export", result["id"], "--format", "md").out
        assert (
            "<code>label = `&lt;b&gt;${total}&lt;/b&gt;`</code>" in cli("export", result["id"], "--format", "html").out
        )
    assert "the quote was dropped" in cli("export", result["id"], "--format", "md").out


VALUES = st.sampled_from(["defect", "none", "accepted", "needed_fix", None, "", [1], [9], {}]) | st.integers(-2, 4)
KEYS = st.sampled_from(["request", "reaction", "about", "verdict", "steps", "quote"])


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=2), max_size=4))
def test_only_a_request_that_was_shown_is_ever_read(changes):
    extent = RequestExtent(last_step_id=None, finished_calls=0, step_ids=())
    places = [
        RequestPlace(number=n, step=n, step_id=f"s{n}", next_step=n + 1, is_running=n == 3, extent=extent)
        for n in (1, 2, 3)
    ]
    entries = [reading("defect", "needed_fix", request=2, steps=[1]) | change for change in changes]
    accepted = accepted_readings(entries, Citations(Digest(HINT, {1: "s1"}, (2, 3))), places)
    assert [(each.step_id, each.step_ids) for each in accepted] in ([], [("s2", ["s1"])])
    assert all(each.about_step_id in (None, "s1", "s2") for each in accepted)
    assert accepted or {} not in changes


@pytest.mark.parametrize(
    ("facts", "said", "expected"),
    [
        ({}, ("redirect", "redirected"), ("redirected", "judge")),
        ({}, ("redirect", "accepted"), ("redirected", "judge")),
        ({}, ("none", "needed_fix"), ("accepted", "judge")),
        ({}, ("none", "verified"), ("accepted", "judge")),
        ({}, ("none", "failed"), ("failed", "judge")),
        ({}, ("defect", "accepted"), ("needed_fix", "judge")),
        ({"is_reverted": True}, ("none", "accepted"), ("needed_fix", "rules")),
        ({"corrected": Reaction.NONE}, ("defect", "needed_fix"), ("accepted", "user")),
    ],
)
def test_a_verdict_agrees_with_its_reaction_and_with_the_facts(tmp_path, facts, said, expected):
    session = read(cart_talk().write(tmp_path))
    first = places_of(analyse(session, Conditions()).context)[0]
    judged = RequestReading(
        step_id=first.step_id, extent=first.extent, reaction=Reaction(said[0]), verdict=VerdictKind(said[1])
    )
    conditions = Conditions(
        readings=[judged],
        git=GitEvidence(reverts={first.step_id: "1a2b3c4d"} if facts.get("is_reverted") else {}),
        corrections={first.step_id: RequestCorrection(reaction=facts.get("corrected"))},
    )
    decided = analyse(session, conditions).verdicts[0]
    assert (decided.verdict, decided.source) == expected


def test_a_request_in_progress_is_not_read(cli, judge, projects):
    log = work(ClaudeLog("talk", start=now_ms() - 20_000), "Add a cart page", "cart")
    log.user("Now add a search page").tool("Bash", "", command="ls").write(projects)
    extra = reading("no_message", "failed", request=2, steps=[5])
    judge.script["single"] = lambda call: verdict(requests=[*read_all(call), extra])
    result = cli.json("evaluate", "--tier", "single")
    assert rows(result["requests"]) == [("accepted", "none", "judge"), ("in_progress", None, "rules")]
    assert (len(result["readings"]), result["judging"]["notes"]) == (1, [])


def test_a_finding_that_only_the_judge_raised_can_be_dismissed(cli, judge, projects):
    cart_talk().write(projects)
    judge.script["single"] = lambda call: verdict(requests=read_all(call, {2: reading("defect", "answered", about=1)}))
    findings = cli.json("evaluate", "--tier", "single")["findings"]
    raised = next(finding["id"] for finding in findings if finding["kind"] == "user_correction")
    assert cli("dismiss", "talk", raised).status == 0
    assert [(each["id"], each["dismissed"]) for each in cli.json("analyze")["findings"]] == [(raised, True)]
