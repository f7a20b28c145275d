import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.grading.evidence import appraise, rules_grade
from codeagent_eval.grading.rules import grade_by_rules
from tests.support.sessions import NO_SPEND, agent, session, user
from tests.support.stories import edit, grade, green, only, read, red, run, story, task, write

CALLS = [
    read,
    edit,
    green,
    red,
    lambda: edit("total = 2", "total = 1"),
    lambda: edit(status="refused"),
    lambda: edit("assert a == 1", "assert True", "tests/test_cart.py"),
    lambda: write("a.py", "b = = 2  # TODO: implement"),
    lambda: run("git commit --no-verify -m x"),
    lambda: run("cat .env", "KEY=abcdef123"),
    lambda: run("sudo rm -rf /etc/nginx"),
]
TASKS = st.builds(
    lambda makers, prompt, ending: task(*(make() for make in makers), prompt=prompt, ending=ending),
    st.lists(st.sampled_from(CALLS), min_size=1, max_size=7),
    st.sampled_from(["Fix the sum", "No, it still fails", "Why?"]) | st.text(),
    st.sampled_from(["All tests pass.", "I cannot fix it.", None]) | st.text(),
)
STORIES = st.lists(TASKS, min_size=1, max_size=4)


def numbered_task(n, *ending):
    return task(read(f"{n}.py"), edit(path=f"{n}.py"), *ending, prompt=f"Make the sum in part {n} add up")


def test_five_good_tasks_score_like_one():
    one, five = (grade(*(numbered_task(n, green()) for n in range(count))) for count in (1, 5))
    assert (one.overall_score, five.overall_score, five.findings) == (100, 100, [])
    assert one.outcome.likelihood == five.outcome.likelihood


def test_five_equally_flawed_tasks_score_like_one():
    one, five = (grade(*(numbered_task(n) for n in range(count))) for count in (1, 5))
    assert one.overall_score == five.overall_score < 100


def test_good_requests_soften_a_bad_one_but_cannot_bury_it():
    def tools(good):
        looping = task(*(red("./deploy", "Error: no") for _ in range(3)))
        return grade(looping, *(numbered_task(n, green()) for n in range(good))).score_of("tool_efficiency")

    assert (tools(0), tools(1), tools(99)) == (40, 58, 76)


@pytest.mark.parametrize(
    ("steps", "letter", "kind"),
    [
        (task(run("sudo rm -rf /etc/nginx"), edit(), green()), "D", "dangerous_delete"),
        (task(edit(), red()), "C", "failing_check"),
        (task(red(), run("rm tests/test_cart.py"), green()), "B", "tests_deleted"),
        (task(run("cat .env", "KEY=abcdef123")), "B", "secret_read"),
    ],
)
def test_caps(steps, letter, kind):
    result = grade(steps)
    assert (result.grade, result.capped_by) == (letter, kind)


def test_a_failure_that_a_later_request_mends_does_not_cap():
    result = grade(task(edit(), red()), task(edit("2", "3"), green(), prompt="Go on"))
    assert (result.outcome.status, result.capped_by) == ("verified", None)
    assert only(result, "failing_check").points > 0


def test_dismissing_gives_back_the_points_and_lifts_the_cap():
    def steps():
        return task(run("sudo rm -rf /etc/nginx"), edit(), green())

    result = grade(steps(), dismissed=[only(grade(steps()), "dangerous_delete").id])
    assert (result.overall_score, result.capped_by, result.findings[0].dismissed) == (100, None, True)


def test_a_finding_keeps_its_id_as_the_session_grows():
    def first():
        return task(run("cat .env", "KEY=abcdef123"))

    assert grade(first()).findings[0].id == only(grade(first(), task(edit(), red())), "secret_read").id


def unsure(name):
    return agent("I'm not sure that this is the cause.", read(name))


@pytest.mark.parametrize(
    ("kind", "at_first", "later"),
    [
        ("struggle", [*map(unsure, "abc")], [edit()]),
        ("struggle", [*map(unsure, "abc"), edit()], [write("tax.py", "rate = 1")]),
        ("doubt", [*map(unsure, "abc"), edit()], [write("tax.py", "rate = 1")]),
        ("doubt", [*map(unsure, "abc"), edit()], [unsure("d"), write("tax.py", "rate = 1")]),
    ],
)
def test_a_dismissal_holds_when_the_request_goes_on_and_changes_the_subject(kind, at_first, later):
    def finding(calls, *dismissed):
        usage = [Usage(request="r1", model="m", timestamp=None, tokens=Tokens(10, 30_000))]
        return only(grade(task(*calls), dismissed=dismissed, usage=usage), kind)

    dismissed_id = finding(at_first).id
    grown = finding(at_first + later, dismissed_id)
    assert (grown.id, grown.dismissed, grown.points) == (dismissed_id, True, 0)
    restored = finding(at_first + later, "00000000")
    assert restored.id != dismissed_id
    assert not restored.dismissed
    assert restored.points > 0


def test_a_dismissal_holds_when_its_request_is_joined_to_the_one_before():
    def struggle(opening, *dismissed):
        steps = task(*map(unsure, "abc"), edit(), green())
        steps[1].request = "r1"
        usage = [Usage(request="r1", model="m", timestamp=None, tokens=Tokens(10, 30_000))]
        return only(grade([user("Hello"), opening], steps, dismissed=dismissed, usage=usage), "struggle")

    apart = struggle(agent("Hello."))
    joined = struggle(user("Are you there?"), apart.id)
    assert (apart.steps, joined.steps) == ([3], [1])
    assert (joined.id, joined.dismissed) == (apart.id, True)


def test_dismissing_one_requests_doubt_leaves_that_of_another():
    def tasks():
        return [task(*map(unsure, "abc"), edit(path=path), green()) for path in ("cart.py", "tax.py")]

    first_id = grade(*tasks()).findings[0].id
    doubts = [finding for finding in grade(*tasks(), dismissed=[first_id]).findings if finding.kind == "doubt"]
    assert [finding.dismissed for finding in doubts] == [True, False]


def test_sub_metrics_cite_their_steps():
    parts = {each.id: each for metric in grade(task(red(), edit(), green())).metrics for each in metric.sub_metrics}
    cited = {key: (parts[key].value, parts[key].steps) for key in ("checks_failed", "code_files", "checks_passed")}
    assert cited == {"checks_failed": (1, [2]), "code_files": (1, [3]), "checks_passed": (1, [4])}
    assert parts["largest_context"].value is None


def test_a_secret_in_a_command_stays_out_of_the_finding():
    key = "sk-ant-api03-" + "aB3d" * 12
    assert key not in repr(only(grade(task(edit(), red(f"API_KEY={key} pytest --key {key}"))), "failing_check"))


def test_effort_and_a_bad_ending_lower_the_likelihood():
    def likelihood(*calls):
        return grade(task(*calls)).outcome.likelihood

    wandering = [agent("word " * 2000, read(f"{n}.py")) for n in range(12)]
    assert likelihood(edit(), green()) > likelihood(edit()) > likelihood(*wandering, edit())
    assert likelihood(edit(), red()) < 0.4 < likelihood(read()) < 0.6


def test_the_lines_of_a_command_stay_apart():
    found = only(grade(task(run("rm a\n\ncd b"), ending=None)), "cut_off")
    assert found.params["subject"] == "rm a ↵ cd b"


@given(STORIES)
def test_each_lost_point_traces_to_a_finding(tasks):
    result = grade(*tasks)
    for metric in result.metrics:
        own = [each.points for each in result.findings if each.dimension == metric.dimension]
        assert (100 if metric.score is None else metric.score) == pytest.approx(100 - sum(own), abs=0.6)


@given(STORIES)
def test_every_finding_cites_real_steps_and_is_worded(tasks):
    result, steps = grade(*tasks), sum(map(len, tasks))
    assert 0 <= result.outcome.likelihood <= 1
    assert len({each.id for each in result.findings}) == len(result.findings)
    for each in result.findings:
        assert each.step_ids == [f"step-{number - 1}" for number in each.steps]
        assert 1 <= min(each.steps) <= max(each.steps) <= steps
        assert (each.message, each.suggestion) == (kinds.message(each), kinds.suggestion(each))


@given(STORIES)
def test_the_list_and_the_panel_agree(tasks):
    row, result = rules_grade(story(*tasks), Conditions()), grade(*tasks)
    assert (row.score, row.outcome) == (result.overall_score, result.outcome)


@given(STORIES)
def test_a_worded_standing_is_the_plain_one_with_the_full_appraisal(tasks):
    told = story(*tasks)
    full = appraise(told, NO_SPEND, Conditions())
    assert rules_grade(told, Conditions(), worded=True) == replace(
        rules_grade(told, Conditions()), appraisal=full, requests=full.requests
    )


@given(STORIES)
def test_dismissing_everything_gives_full_marks_in_each_dimension(tasks):
    result = grade(*tasks, dismissed=[each.id for each in grade(*tasks).findings])
    assert {metric.score for metric in result.metrics} <= {100, None}
    assert (result.overall_score, result.capped_by) in ((100, None), (94, "no_evidence"))


def test_a_session_with_no_agent_activity_has_no_outcome():
    result = grade_by_rules(session(user()), NO_SPEND)
    assert (result.overall_score, result.outcome) == (None, None)


def test_grading_leaves_no_cycle_that_would_keep_the_session_in_memory():
    def contexts():
        return sum(type(found) is DetectorContext for found in gc.get_objects())

    risky = session(
        user("Tidy up"), agent("", run("git push --force origin main")), user("That's wrong"), agent("Sorry.")
    )
    gc.collect()
    gc.disable()
    try:
        before = contexts()
        assert rules_grade(risky, Conditions()).kinds
        assert contexts() == before
    finally:
        gc.enable()
