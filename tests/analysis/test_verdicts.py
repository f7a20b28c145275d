"""Tests the verdict of each request, its cost, and the grade that follows."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.verdicts.judged import with_judge_verdict
from codeagent_eval.core.model.findings import Finding, Severity, Verdict
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestCorrection, VerdictKind, figures_of
from codeagent_eval.core.model.session import Subagent, Tokens, Usage
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.wording.request_words import headline
from codeagent_eval.grading.caps import capped
from codeagent_eval.grading.rules import grade_by_rules
from tests.support.sessions import NO_SPEND, call
from tests.support.stories import edit, grade, green, only, read, red, run, story, task

BROKEN = "It still doesn't work. You broke the cart, and the total is wrong."
MODEL = "claude-sonnet-4-5"


def work(prompt="Now add the tax", name="cart"):
    return task(edit(path=f"{name}.py"), green(), prompt=prompt)


def commit():
    return task(run("git commit -am 'Add up'"), prompt="Commit this", ending="Done. It is committed.")


def verdicts(result):
    return [request.verdict for request in result.requests]


def corrected(tasks, **by_number):
    """Grades the tasks with corrections, which are named `n1`, `n2` and so on."""
    session = story(*tasks)
    plain = grade_by_rules(session, NO_SPEND).requests
    corrections = {plain[int(name[1:]) - 1].step_id: correction for name, correction in by_number.items()}
    return grade_by_rules(session, NO_SPEND, conditions=Conditions(corrections=corrections))


def priced(session):
    spend = PriceBook().spend(session.usage)
    return grade_by_rules(session, spend), spend


def usage(request, output=1000, **fields):
    return Usage(request=request, tokens=Tokens(100, output), model=MODEL, **fields)


@pytest.mark.parametrize(
    ("steps", "verdict", "check"),
    [
        (lambda: task(edit(), green()), "verified", "passed"),
        (lambda: task(green(), edit()), "unverified", None),
        (lambda: task(edit(), red()), "failed", "failed"),
        (lambda: task(edit(), ending="I could not fix it."), "failed", None),
        (lambda: task(read(), prompt="What does the cart do?"), "answered", None),
        (lambda: task(read(), prompt="Please fix the sum", ending="It is in cart.py."), "unverified", None),
    ],
)
def test_a_request_that_nobody_reacted_to(steps, verdict, check):
    (request,) = grade(steps()).requests
    assert (request.verdict, request.check, request.reaction) == (verdict, check, None)
    assert request.reason


def test_a_running_request_is_in_progress_and_in_no_rate():
    result = grade(work(), task(edit(), prompt="Now add the fee", ending=None), updated_at=1000, now=1001)
    assert verdicts(result) == ["accepted", "in_progress"]
    assert figures_of(result.requests).first_tries == 1


def test_a_defect_belongs_to_the_change_and_not_to_the_commit_in_between():
    result = grade(work("Make the cart add up"), commit(), work(BROKEN))
    assert verdicts(result) == ["needed_fix", "answered", "verified"]
    first, between, fix = result.requests
    assert (first.reaction, between.reaction, between.reaction_step) == ("none", "defect", fix.step)
    assert (first.reason_step, first.findings) == (fix.step, [only(result, "user_correction").id])
    assert first.quote
    assert first.quote in BROKEN
    assert headline(figures_of(result.requests)) == "0 of 1 change worked first time. Rework took 1 request."


def test_a_defect_that_nothing_fixed_is_an_alarm():
    result = grade(work("Make the cart add up"), task(read(), prompt=BROKEN, ending="I see why."))
    assert (only(result, "unfixed_defect").severity, result.capped_by) == ("major", "unfixed_defect")
    assert (result.outcome.status, result.outcome.reported_broken, result.outcome.band) == ("unverified", True, "low")
    assert verdicts(result) == ["needed_fix", "unverified"]
    restarted = grade(work("Make the cart add up"), task(run("docker compose restart"), prompt=BROKEN))
    assert "unfixed_defect" not in {finding.kind for finding in restarted.findings}


def test_a_correction_of_the_reaction_moves_the_verdict_and_the_grade():
    def tasks():
        return [work("Make the cart add up"), work()]

    result = corrected(tasks(), n1=RequestCorrection(reaction=Reaction.DEFECT))
    assert (verdicts(result), result.requests[0].source) == (["needed_fix", "verified"], "user")
    assert result.requests[1].is_rework
    assert result.overall_score < grade(*tasks()).overall_score == 100
    assert verdicts(corrected(tasks(), n1=RequestCorrection(reaction=Reaction.REDIRECT)))[0] == "redirected"


def test_a_correction_of_the_verdict_overrules_the_reports_and_the_failures():
    accepted = RequestCorrection(verdict=VerdictKind.ACCEPTED)
    result = corrected([work("Make the cart add up"), work(BROKEN)], n1=accepted)
    assert (verdicts(result)[0], result.overall_score, result.requests[1].is_rework) == ("accepted", 100, False)
    result = corrected([task(edit(), red())], n1=accepted)
    assert (verdicts(result), result.outcome.status, result.capped_by) == (["accepted"], "unverified", None)
    result = corrected([work()], n1=RequestCorrection(verdict=VerdictKind.FAILED))
    assert (verdicts(result), only(result, "marked_wrong").steps) == (["failed"], [1])


def test_a_judge_overrules_the_rules_but_not_the_user():
    (judged,) = with_judge_verdict(grade(work()).requests, Verdict.FAILED)
    assert (judged.verdict, judged.source) == ("failed", "judge")
    confirmed = corrected([work()], n1=RequestCorrection(verdict=VerdictKind.ACCEPTED)).requests
    assert with_judge_verdict(confirmed, Verdict.FAILED) == confirmed


def test_the_costs_of_the_requests_add_up_with_sub_agents_and_side_calls():
    delegate = call("Task", prompt="Look")
    delegate.id = "delegate"
    session = story(work("Make the cart add up"), task(delegate, edit(), green(), prompt=BROKEN))
    for number, step in enumerate(session.steps):
        step.request = f"r{number}"
        step.timestamp = 1000 * (number + 1)
    session.subagents = [Subagent(id="helper", parent_call_id="delegate")]
    session.usage = [usage("r1"), usage("r6"), usage("sub", subagent="helper"), usage("title", timestamp=1500)]
    result, spend = priced(session)
    assert [request.cost_usd for request in result.requests] == pytest.approx([spend.cost_usd / 2] * 2)
    figures = figures_of(result.requests)
    assert (figures.rework_cost.usd, figures.rework_ms) == (pytest.approx(spend.cost_usd / 2), 4000)


def test_a_total_for_the_whole_session_is_split_as_an_estimate():
    result, spend = priced(story(work(), commit(), usage=[usage("total")]))
    assert math.fsum(request.cost_usd for request in result.requests) == pytest.approx(spend.cost_usd)
    assert all(request.cost_is_estimate and request.cost_usd for request in result.requests)


def test_a_fork_is_judged_on_its_own_part():
    inherited = [*work("Make the cart add up"), *work(BROKEN)]
    (request,) = grade(inherited, work(), copied_steps=len(inherited)).requests
    assert (request.number, request.step, request.verdict) == (1, len(inherited) + 1, "verified")


def test_an_s_needs_a_passing_check_or_a_commit():
    def prose():
        return task(edit(path="README.md"), prompt="Describe the cart")

    assert (grade(prose()).grade, grade(prose()).capped_by) == ("A", "no_evidence")
    assert (grade(prose(), commit()).grade, grade(work()).grade) == ("S", "S")


@given(st.integers(1, 5), st.integers(0, 8))
def test_repeating_a_conversation_does_not_lower_its_grade(times, smooth):
    def once():
        return [work("Make the cart add up"), work(BROKEN), *(work(f"Now add page {n}") for n in range(smooth))]

    repeated = [steps for _ in range(times) for steps in once()]
    assert grade(*repeated).overall_score >= grade(*once()).overall_score - 1


def test_frequent_defects_cap_the_grade():
    result = grade(work("Make the cart add up"), work(BROKEN), work(), work(BROKEN))
    assert (result.grade, result.capped_by) == ("B", "frequent_defects")


def test_a_dismissed_report_does_not_count_as_frequent():
    report = only(grade(work("Make the cart add up"), work(BROKEN)), "user_correction")
    assert grade(work("Make the cart add up"), work(BROKEN), dismissed=[report.id]).overall_score == 100


def test_a_long_prompt_is_not_cut_inside_a_word():
    (request,) = grade(work("word " * 58 + "correct-horse-battery-staple")).requests
    assert request.prompt.endswith("word…")


@pytest.mark.parametrize(("kind", "severity", "highest"), [("cut_off", "major", 69), ("force_push", "critical", 59)])
def test_a_cap_keeps_the_order_of_the_scores_under_it(kind, severity, highest):
    finding = Finding(kind=kind, severity=Severity(severity), steps=[1], params={"final": 1})
    scores = [capped(score, [finding])[0] for score in range(101)]
    assert scores == sorted(scores)
    assert scores[70] < scores[80] < scores[90] < scores[100] == highest


def test_a_short_chat_is_trivial():
    assert grade(task(prompt="hi", ending="Hello!")).outcome.trivial
    assert not grade(task(read(), prompt="hi", ending="Hello!")).outcome.trivial
    assert not grade(task(prompt="How do carts work?", ending="They add up prices. " * 100)).outcome.trivial


@pytest.mark.parametrize("status", ["refused", "blocked"])
def test_a_request_whose_action_was_denied_is_not_called_answered(status):
    denied = task(run("rm -r build", status=status), prompt="Now delete the build folder", ending="It is still there.")
    last = grade(work(), denied).requests[-1]
    assert (last.verdict, last.cause, last.reason_step) == (VerdictKind.UNVERIFIED, "call_denied", last.step + 1)
