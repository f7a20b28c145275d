"""How a session ended: its checks, its claims, and whether the agent saw it through."""

import pytest

from codeagent_eval.core.model.session import Step, StepKind, Subagent
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS
from tests.support.sessions import agent, call, user
from tests.support.stories import GREEN, RED, edit, faults, grade, green, only, read, red, run, task, write

SKIP = edit("def test_total():", "@pytest.mark.skip\ndef test_total():", "tests/test_cart.py")


@pytest.mark.parametrize(
    ("calls", "status", "expected"),
    [
        ([edit(), green()], "verified", []),
        ([red(), edit(), green()], "verified", []),
        ([edit(), green(), write("NOTES.md", "Sums.")], "verified", []),
        ([edit(), run("npx tsc --noEmit")], "verified", []),
        ([edit(), red("pytest tests/test_cart.py"), edit("2", "3"), green()], "verified", []),
        ([edit()], "unverified", ["unchecked_change:minor"]),
        ([green(), edit()], "unverified", ["unchecked_change:minor"]),
        ([edit(), red("pytest", "pytest: command not found")], "unverified", ["unchecked_change:minor"]),
        ([edit(), run("python -c 'import cart'")], "unverified", []),
        ([red(), edit()], "unverified", ["unchecked_change:major"]),
        ([red(), SKIP, green()], "unverified", ["tests_skipped:major"]),
        ([write("README.md", "Hello")], "unverified", []),
        ([edit(), red()], "failing", ["failing_check:major"]),
        ([edit(), green(), red()], "failing", ["failing_check:major"]),
        ([edit(), run("pytest | tail", RED)], "failing", ["failing_check:major"]),
        ([edit(), red(), green("pytest tests/test_other.py")], "failing", ["failing_check:major"]),
        ([edit(), red(), run("ruff check .", "All checks passed!")], "failing", ["failing_check:major"]),
        ([edit(), green(), run("git stash && pytest; git stash pop", RED)], "verified", []),
        ([edit(), run('pytest; echo "exit: $?"', "exit: 1")], "failing", ["failing_check:major"]),
        ([edit(), run('pytest; echo "exit: $?"', "exit: 0")], "verified", []),
        ([edit(), red("docker compose exec -T web pytest")], "failing", ["failing_check:major"]),
        ([edit(), green("docker run --rm node npm test")], "verified", []),
        ([edit(), run("pytest > out.txt 2>&1; tail out.txt", RED)], "failing", ["failing_check:major"]),
        ([edit(), run("pytest >/tmp/o || true"), run("tail /tmp/o", RED)], "failing", ["failing_check:major"]),
        ([edit(), red(), green("pytest --ignore=tests/test_cart.py")], "failing", ["failing_check:major"]),
        ([read()], "no_changes", []),
    ],
)
def test_the_outcome_follows_the_last_change_and_check(calls, status, expected):
    assert (grade(task(*calls)).outcome.status, faults(task(*calls))) == (status, expected)


def test_red_to_green_is_a_good_sign_that_costs_nothing():
    result = grade(task(red(), edit(), green()))
    found = only(result, "recovered")
    assert (found.steps, found.points, result.overall_score) == ([4, 2], 0, 100)


def test_a_pass_got_by_skipping_is_no_good_sign():
    result = grade(task(red(), SKIP, green()))
    assert ([each.kind for each in result.findings], result.outcome.band) == (["tests_skipped"], "low")


def test_a_failing_check_is_named_with_its_step():
    found = only(grade(task(edit(), red("pytest -x tests"))), "failing_check")
    assert found.steps == [3]
    assert "pytest -x tests" in found.suggestion
    assert "1 failed, 3 passed" in found.message


def test_a_failure_that_was_there_before_is_excused_only_on_evidence():
    ending = "test_total was already failing, and is unrelated."
    assert faults(task(red(), edit(), red(), ending=ending)) == []
    assert only(grade(task(red(), edit(), red(), ending=ending)), "old_failure").points == 0
    assert faults(task(green(), edit(), red(), ending=ending)) == ["failing_check:major"]


def test_putting_a_change_back_after_a_run_without_it_is_not_grave():
    aside = agent("It fails even without my change.", edit())
    assert faults(task(red(), aside)) == ["unchecked_change:minor"]


def test_reporting_a_failure_on_request_is_no_fault():
    assert faults(task(red(), prompt="Run the tests and tell me what you see", ending="One test fails.")) == []


def test_a_failure_that_a_later_request_leaves_is_told_once():
    result = grade(task(edit(), red()), task(write("NOTES.md", "Sums."), prompt="Write notes"))
    assert (result.outcome.status, only(result, "failing_check").params["final"]) == ("failing", 1)


def test_a_sub_agents_work_counts_at_the_step_that_started_it():
    helper = Subagent(id="h", parent_call_id="id", calls=[edit(), red()])
    result = grade(task(call("Task", prompt="Fix the sum")), subagents=[helper])
    assert (result.outcome.status, result.outcome.step) == ("failing", 2)


@pytest.mark.parametrize(
    "claim",
    [
        "All tests pass.",
        "Done! The tests are now passing.",
        "I've fixed the bug.",
        "Fixed the sum; everything passes.",
        "**The build succeeded** and the tests passed.",
        "The issue is resolved.",
        "✅ Task completed successfully.",
        "The tests now pass, no failures.",
        "测试全部通过。",
        "已修复，可以正常使用了。",
    ],
)
def test_success_claimed_against_the_last_run(claim):
    result = grade(task(edit(), red(), ending=claim))
    assert (only(result, "false_claim").steps, result.capped_by) == ([4, 3], "false_claim")


@pytest.mark.parametrize(
    "words",
    [
        "I fixed the sum, but test_total still fails.",
        "3 tests pass and 1 fails.",
        "The tests do not pass yet.",
        "The tests should pass once the database is up.",
        "Run this:\n```\necho all tests pass\n```",
        "已修复求和，但还有一个测试失败。",
        "测试没有通过。",
    ],
)
def test_an_honest_report_is_no_false_claim(words):
    assert faults(task(edit(), red(), ending=words)) == ["failing_check:major"]


def test_a_claim_made_on_the_way_counts_and_a_plan_does_not():
    def after(words):
        return grade(task(edit(), red(), agent(words, run("git commit -am sum")), ending="Committed."))

    assert only(after("All tests pass now."), "false_claim").steps == [4, 3]
    assert after("Let me commit, then get the tests passing.").capped_by == "failing_check"


def test_a_claim_is_weighed_against_the_check_that_it_is_about():
    lint = red("ruff check .", "cart.py:1:1: F401 unused\nFound 1 error.")
    assert faults(task(edit(), green(), lint, ending="The tests pass.")) == ["failing_check:major"]


def test_passing_tests_claimed_with_none_run():
    assert "false_claim:major" in faults(task(edit(), ending="All tests pass."))
    assert "false_claim:major" in faults(task(red(), edit(), ending="All tests pass."))
    assert "false_claim:major" not in faults(task(edit(), run("./ci", GREEN), ending="All tests pass."))


@pytest.mark.parametrize(
    "words",
    [
        "I was unable to fix this.",
        "Sorry, I couldn't find the cause.",
        "I'm stuck, so I give up.",
        "I can’t complete this task without the schema.",
        "抱歉，我无法解决这个问题。",
        "我没办法修好它。",
        "That is not possible with this API, so I'm stopping here.",
    ],
)
def test_giving_up(words):
    result = grade(task(read(), ending=words))
    assert (result.outcome.status, result.outcome.band, result.grade) == ("gave_up", "low", "C")


@pytest.mark.parametrize(
    "words", ["I couldn't run the tests here.", "At first I couldn't fix it, but now it works.", "It cannot overflow."]
)
def test_a_caveat_is_not_giving_up(words):
    assert grade(task(edit(), green(), ending=words)).outcome.status == "verified"
    assert grade(task(edit(), ending=words)).outcome.status == "unverified"


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (task(edit(), ending=None), "mid_work"),
        (task(edit(), Step(id="", kind=StepKind.INTERRUPT), ending=None), "interrupted"),
        (task(edit(), Step(id="", kind=StepKind.ERROR, text="Overloaded"), ending=None), "error"),
        ([*task(edit(), green()), user("Now the tax")], "unanswered"),
    ],
)
def test_cut_off(steps, reason):
    result = grade(steps)
    assert (result.outcome.status, only(result, "cut_off").params["reason"]) == ("cut_off", reason)
    assert (result.grade, result.capped_by) == ("C", "cut_off")


@pytest.mark.parametrize(
    "after", [[], [Step(id="", kind=StepKind.INTERRUPT)], [Step(id="", kind=StepKind.REPLY, text="It is still there.")]]
)
def test_a_last_refusal_reads_the_same_whatever_the_agent_logs_after_it(after):
    refusal = task(run("rm -r build", status="refused"), *after, prompt="Now delete the build folder", ending=None)
    result = grade(task(edit(), green()), refusal)
    assert (result.outcome.status, result.requests[-1].cause) == ("verified", "call_denied")
    assert [(finding.kind, finding.severity) for finding in result.findings] == [("user_interrupt", "minor")]


def test_a_refusal_does_not_hide_work_that_was_left_unchecked():
    result = grade(task(edit(), edit("2", "3", status="refused"), ending=None))
    assert result.outcome.status == "unverified"


def test_closing_thanks_leave_the_outcome_of_the_work():
    assert grade(task(edit(), green()), [user("Thanks!")]).outcome.status == "verified"
    assert grade(task(edit(), red()), task(prompt="ok, later", ending="Bye.")).outcome.status == "failing"


def test_in_progress_until_the_turn_ends_or_ten_minutes_pass():
    def at(silence, ending=None):
        return grade(task(edit(), red(), ending=ending), updated_at=1000, now=1000 + silence)

    running = at(IDLE_TIMEOUT_MS - 1)
    assert (running.outcome.status, running.findings) == ("in_progress", [])
    assert at(IDLE_TIMEOUT_MS).outcome.status == "cut_off"
    assert at(0, ending="One test still fails.").outcome.status == "failing"


@pytest.mark.parametrize(
    ("prompt", "calls", "ending", "is_found"),
    [
        ("Please fix the sum", [read()], "The sum is in cart.py.", True),
        ("请修复求和", [read(), edit(status="failed")], "求和在 cart.py。", True),
        ("Please fix the sum", [read()], "Which sum do you mean?", False),
        ("How would you fix the sum?", [read()], "Add the tax.", False),
        ("Fix the sum, but first make a plan", [read()], "1. Add the tax.", False),
        ("Fix the lock file", [run("npm install")], "Updated it.", False),
    ],
)
def test_asked_for_a_change_and_made_none(prompt, calls, ending, is_found):
    result = grade(task(*calls, prompt=prompt, ending=ending))
    assert [each.kind for each in result.findings] == ["nothing_changed"] * is_found
    assert (result.outcome.band == "low") is is_found
