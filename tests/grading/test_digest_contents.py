"""Tests what a digest spends its room on, and how a long conversation is divided into parts."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.changes import Fate, SessionCommit, Shipping
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.grading.digest.parts import MAX_PARTS
from codeagent_eval.grading.judge_input import build_judge_input
from codeagent_eval.service.validating import FINISHED
from tests.support.sessions import NO_SPEND, agent, call
from tests.support.stories import edit, green, read, red, run, story, task, write


def judged(*tasks, shipping=None):
    return build_judge_input(story(*tasks), NO_SPEND, "evidence", Depth.STANDARD, FINISHED, shipping)


def text_of(*tasks, concern=Dimension.TASK, shipping=None):
    return judged(*tasks, shipping=shipping).digests[concern][0].text


def filler():
    return [agent("Let me look around.", read(f"{n}.py", "looked = 1\n" * 100)) for n in range(20)]


def test_each_prompt_has_its_requests_number_and_follows_the_last_words():
    tasks = [task(*filler(), edit(), prompt=f"Prompt {n}", ending=f"Ending {n}") for n in range(15)]
    result = judged(*tasks)
    for first, *_ in result.digests.values():
        for request in result.rules.requests:
            assert f"[{request.step}] REQUEST {request.number}, USER: Prompt {request.number - 1}\n" in first.text
    main = result.digests[Dimension.TASK][0]
    assert re.findall(r"(?:Prompt|Ending) \d+", main.text) == [
        f"{w} {n}" for n in range(15) for w in ("Prompt", "Ending")
    ]
    assert (main.requests, result.parts, result.single_parts) == (tuple(range(1, 16)), [], [])
    assert not any(word in main.text for word in ("Let me look", "looked"))


@settings(max_examples=12, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 400), st.integers(1, 400)), min_size=1, max_size=40))
def test_the_parts_cover_every_other_request_in_order(lengths):
    tasks = [
        task(
            edit(f"v{n}", f"v{n + 1}"), prompt=f"P{n}。{'还是不对。' * asked}", ending=f"{'直しました。' * said}E{n}。"
        )
        for n, (asked, said) in enumerate(lengths, 1)
    ]
    result = judged(*tasks)
    for concern, parts, size in ((Dimension.TASK, result.parts, 8000), (None, result.single_parts, 12_000)):
        main = result.digests[concern][0]
        covered = [number for first, *_ in parts for number in first.requests]
        assert covered == [n for n in range(1, len(tasks) + 1) if n not in main.requests]
        for digest in [main, *(each for part in parts for each in part)]:
            assert len(digest.text) <= size
            for n in digest.requests:
                assert all(word in digest.text for word in (f"P{n}。", f"E{n}。", f"P{min(n + 1, len(tasks))}。"))


def test_beyond_the_limit_of_parts_the_earliest_requests_are_in_none():
    result = judged(*(task(prompt="Do it again. " * 60, ending="It is done. " * 60) for _ in range(200)))
    covered = {n for first, *_ in [*result.parts, result.digests[Dimension.TASK]] for n in first.requests}
    assert len(result.parts) == MAX_PARTS
    assert covered == set(range(min(covered), 201))
    assert min(covered) > 1


@pytest.mark.parametrize("yes", ["yes, go ahead", "好的，继续", "はい、お願いします"])
def test_a_go_ahead_brings_the_proposal_with_it(yes):
    proposal = f"{'First this. ' * 80}THE MIDDLE. {'Then that. ' * 80}"
    assert "THE MIDDLE" in text_of(task(*filler(), ending=proposal), task(*filler(), edit(), prompt=yes))


def test_a_plan_and_the_users_answers_are_shown():
    asked = call("AskUserQuestion", "ok", "User responses:\n1. Postgres", questions=[{"question": "Which store?"}])
    plan = call("ExitPlanMode", "ok", "Approved.", plan=f"{'A step. ' * 90}THE MIDDLE. {'A step. ' * 90}")
    text = text_of(task(*filler(), asked, plan, *filler(), edit()))
    assert all(words in text for words in ("Which store?", "Postgres", "THE MIDDLE"))


@pytest.mark.parametrize(
    ("prompt", "reading"),
    [
        ("Fix what docs/PROBLEM.md describes.", read("docs/PROBLEM.md", "THE TASK")),
        ("请完成需求.md里的工作", run("cat 需求.md", "THE TASK")),
        ("Fix #412", run("gh issue view 412", "THE TASK")),
    ],
)
def test_the_task_that_a_prompt_points_to_is_shown(prompt, reading):
    text = text_of(task(*filler(), read("OTHER.md", "NOT IT"), reading, *filler(), edit(), prompt=prompt))
    assert ("THE TASK" in text, "NOT IT" in text) == (True, False)


def test_a_long_prompt_loses_its_boilerplate_and_not_its_task():
    issue = f"<issue>{'It fails. ' * 100}<!-- {'Template. ' * 200} -->THE MIDDLE. {'It fails. ' * 100}</issue>"
    text = text_of(task(edit(), prompt=f"{issue}\n{'Follow these rules. ' * 300}"))
    assert [words in text for words in ("THE MIDDLE", "Template", "these rules")] == [True, False, False]


def test_hunks_are_whole_with_source_first_and_other_files_only_named():
    def lines(name):
        return "\n".join(f"{name}_line_{n} = compute({n})" for n in range(20))

    edits = [edit(f"old_{n} = 0", lines(f"h{n}")) for n in range(30)]
    others = [write("tests/test_cart.py", lines("test")), write("yarn.lock", "LOCKED"), write("NOTES.md", "NOTED")]
    changed = text_of(task(*edits, *others), concern=Dimension.CODE).partition("NET CODE CHANGE")[2]
    shown = set(re.findall(r"\+(h\d+)_line", changed))
    assert len(shown) >= 8
    assert all(changed.count(f"+{name}_line") == 20 for name in shown)
    assert f"{30 - len(shown)} of 30 hunks left out" in changed
    assert changed.endswith("not shown: WROTE tests/test_cart.py, WROTE NOTES.md, WROTE yarn.lock")


def test_a_change_by_a_script_is_shown_as_git_printed_it():
    def diff(path, old, new):
        return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"

    printed = diff("cart.py", "a = 1", "a = 2") + diff(".env", "HOST=a.corp", "HOST=internal-7.corp")
    text = text_of(task(run("sed -i 's/[0-9]/2/' cart.py .env"), run("git diff", printed), *filler()))
    assert "EDITED cart.py: @@ as git printed it\n  -a = 1\n  +a = 2" in text
    assert "internal-7" not in text


def test_a_long_check_is_cut_to_its_verdict_and_failing_names():
    noise = "".join(f"tests/test_cart.py::test_{n} PASSED\n" for n in range(60))
    failures = "FAILED tests/test_cart.py::test_tax\nFAILED tests/test_cart.py::test_sum\n"
    text = text_of(task(*filler(), edit(), red(output=f"{noise}{failures}== 2 failed, 60 passed in 1.0s ==\n{noise}")))
    assert all(words in text for words in ("::test_tax", "::test_sum", "2 failed, 60 passed in 1.0s"))
    assert "PASSED" not in text


def test_passing_packages_do_not_crowd_out_a_failing_name():
    passes = "".join(f"ok  \tshop/package{n}\t0.1s\n" for n in range(40))
    output = f"{passes}--- FAIL: TestTax (0.00s)\nFAIL\tshop/tax\t0.1s\n{passes.replace('package', 'other')}FAIL"
    assert "TestTax" in text_of(task(*filler(), edit(), red("go test ./...", output)))


def test_each_request_that_can_be_read_has_its_checks_verdict():
    noise = "collecting\n" * 200
    result = judged(
        *(task(edit(), run("pytest", f"{noise}{n} passed in 1.0s"), ending="Done. " * 99) for n in range(1, 30))
    )
    assert result.parts
    for digest, *_ in [result.digests[Dimension.TASK], *result.parts]:
        assert all(f" {n} passed in 1.0s" in digest.text for n in digest.requests)


def test_what_shipped_is_told_from_the_log_and_the_repository():
    commit = run("git commit -am 'Fix the sum'", "[main abc1234] Fix the sum\n 1 file changed")
    opened = run("gh pr create --fill", "https://github.com/shop/cart/pull/7")
    reverted = SessionCommit(hash="abc1234def", subject="Fix the sum", step=4, requests=[1], reverted_by="fedcba9")
    text = text_of(task(edit(), green(), commit, opened), shipping=Shipping(fate=Fate.REVERTED, commits=[reverted]))
    assert set(text.partition("SHIPPED\n")[2].splitlines()) == {
        "[4] COMMIT: abc1234 Fix the sum",
        "[4] REVERTED LATER: commit abc1234, the work of request 1",
        "REPOSITORY: the work was committed and later reverted",
        "PULL REQUEST: https://github.com/shop/cart/pull/7",
    }


@pytest.mark.parametrize(
    ("last", "words"),
    [(green(), "on a tool call, with no closing message"), (run("make", status="refused"), "the user stopping")],
)
def test_the_digest_says_how_the_session_ended(last, words):
    assert words in text_of(task(edit(), last, ending="")).partition("\n")[0]
