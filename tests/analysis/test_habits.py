"""Loops, friction with the user, and wasted tokens."""

import pytest

from codeagent_eval.analysis.errors import class_of_request
from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, Tokens, Usage
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.llm import failures
from codeagent_eval.llm.messages import Fault
from tests.support.sessions import agent, call
from tests.support.stories import edit, faults, grade, green, only, read, red, run, task, write


def thrice(make):
    return [make() for _ in range(3)]


def test_a_failing_command_run_again_and_again():
    found = only(grade(task(*thrice(lambda: red("./deploy", "Error: no route")), read())), "loop")
    assert (found.severity, found.steps) == ("major", [2, 3, 4])
    assert "./deploy" in found.suggestion


def test_timings_do_not_hide_a_loop():
    runs = [red(output=f"=== 1 failed in 0.{n}s ===") for n in range(3)]
    assert faults(task(*runs, edit(), green())) == ["loop:minor"]


@pytest.mark.parametrize(
    "calls",
    [
        [each for n in range(4) for each in (edit(f"a = {n}", f"a = {n + 1}"), green())],
        [
            *(each for n in range(3) for each in (red(output=f"E   KeyError: 'k{n}'"), edit(f"{n}", f"{n + 1}"))),
            green(),
        ],
        [run(f"grep -rn name{n} .", status="failed") for n in range(5)],
        [call("Grep", "failed", "No matches found", pattern=f"name{n}") for n in range(5)],
        thrice(lambda: run("sleep 5; gh run view", "in progress")),
        [read(), edit(), read(), edit("2", "3"), read(), green()],
        [call("Read", "ok", f"line {n}", file_path="cart.py", offset=n) for n in range(4)],
    ],
)
def test_ordinary_repetition_is_no_fault(calls):
    assert faults(task(*calls)) == []


def test_each_request_may_read_a_file_anew():
    assert faults(*(task(read(), prompt=f"What is in part {n}?") for n in range(4))) == []


def test_rereads():
    assert faults(task(*thrice(read))) == ["reread:minor"]
    assert faults(task(*thrice(lambda: run("cat cart.py", "a")))) == ["reread:minor"]


def test_one_error_that_outlasts_different_attempts():
    attempts = [red(f"./deploy --try {n}", "Error: no route to host") for n in range(3)]
    found = only(grade(task(*attempts)), "repeated_error")
    assert (found.steps, found.params["subject"]) == ([2, 3, 4], "Error: no route to host")


def test_one_test_that_outlasts_several_edits():
    attempts = [each for n in range(3) for each in (edit(f"{n}", f"{n + 1}"), red())]
    assert faults(task(*attempts, edit("3", "4"), green())) == ["repeated_error:minor"]


def test_an_edit_undone_and_redone():
    assert faults(task(edit("a", "b"), edit("b", "a"), edit("a", "b"), green())) == ["undo_redo:minor"]
    assert faults(task(edit("a", "b"), edit("b", "a"), edit("a", "c"), green())) == []


def test_an_interruption_names_what_was_stopped():
    stopped = task(run("npm run dev"), Step(id="", kind=StepKind.INTERRUPT), ending=None)
    found = only(grade(stopped, task(read(), prompt="Use the logs")), "user_interrupt")
    assert (found.steps, found.params["subject"]) == ([3], "npm run dev")


def paid(tokens, calls=None, gap=1000):
    """A request, and its usage, with one model call for each of `tokens`."""
    steps = [
        agent("", each, at=1 + n * gap) for n, each in enumerate(calls or [read(f"{n}.py") for n in range(len(tokens))])
    ]
    for number, step in enumerate(steps):
        step.request = str(number)
    return task(*steps), [Usage(request=str(number), tokens=each) for number, each in enumerate(tokens)]


@pytest.mark.parametrize(
    ("tokens", "gap", "expected"),
    [
        ([Tokens(40_000, 10, 100)] * 6, 1000, ["poor_cache:minor"]),
        ([Tokens(100, 10, 40_000)] * 6, 1000, []),
        ([Tokens(40_000, 10, 100)] * 6, 900_000, []),
        ([Tokens(40_000, 10)] * 6, 1000, []),
    ],
    ids=["missed", "used", "expired", "not recorded"],
)
def test_the_cache(tokens, gap, expected):
    steps, usage = paid(tokens, gap=gap)
    assert faults(steps, usage=usage) == expected


def test_a_compaction_is_only_noted():
    def compaction():
        return Step(id="", kind=StepKind.COMPACTION)

    found = only(grade(task(read(), compaction(), read())), "context_pressure")
    assert (found.severity, found.points) == ("info", 0)
    assert faults([*task(read()), compaction()], task(read(), prompt="And the tax?")) == []


def test_a_struggle_is_effort_that_went_into_nothing():
    def with_file(size):
        failures = [red(output=f"E   KeyError: 'k{n}'", command=f"pytest -k k{n}") for n in range(3)]
        steps, usage = paid([Tokens(10, 30_000)], [*failures, write("a.py", "a = 1\n" * size), green()])
        return faults(steps, usage=usage)

    assert with_file(10) == ["struggle:minor"]
    assert with_file(15_000) == []


@pytest.mark.parametrize(
    ("prompt", "lines", "expected"),
    [
        ("Fix the wrong total", 2, ["struggle:minor"]),
        ("Fix the wrong total", 200, []),
        ("Review the cart, and fix what you find", 2, []),
        ("Add a currency", 2, []),
    ],
)
def test_length_without_setbacks_counts_only_as_a_hunt_for_a_small_fix(prompt, lines, expected):
    reads = [read(f"{n}.py") for n in range(30)]
    steps, usage = paid([Tokens(10, 30_000)], [*reads, write("a.py", "a = 1\n" * lines), green()])
    steps[0].text = prompt
    assert faults(steps, usage=usage) == expected


@pytest.mark.parametrize("text", ["Next is noConfusingVoidType.", "I call `maybe` here.", "Maybe it is in here."])
def test_identifiers_and_thinking_aloud_are_no_doubt(text):
    assert faults(task(*(agent(text, read(f"{n}.py")) for n in range(4)), edit(), green())) == []


@pytest.mark.parametrize(
    ("stopped", "prompt", "severity"),
    [
        (read(), "Also add a currency", "info"),
        (read(), "Does it round?", "info"),
        (read(), "另外再加一个币种", "info"),
        (read(), "No, I don't want that file touched", "minor"),
        (read(), "不要改这个文件", "minor"),
        (edit(status="refused"), "That name is taken", "minor"),
        (edit(status="refused"), "Continue", "info"),
        (call("ExitPlanMode", "refused"), "Use a table for the rates", "info"),
    ],
)
def test_an_interruption_costs_points_only_if_the_user_objects(stopped, prompt, severity):
    first = task(stopped, Step(id="", kind=StepKind.INTERRUPT), ending=None)
    assert only(grade(first, task(read(), prompt=prompt)), "user_interrupt").severity == severity


def test_a_loop_that_the_agent_stops_and_reports_is_no_alarm():
    retries = thrice(lambda: red("git commit -m a", "error: signing failed"))
    assert only(grade(task(*retries, ending="Signing keeps failing. Unlock your key.")), "loop").severity == "minor"


def test_doubt_counts_when_it_is_repeated_and_something_was_changed():
    def musing(times):
        return [agent("I'm not sure that this is the cause.", read(f"{n}.py")) for n in range(times)]

    assert faults(task(*musing(3), edit(), green())) == ["doubt:minor"]
    assert faults(task(*musing(2), edit(), green())) == faults(task(*musing(3))) == []


@pytest.mark.parametrize(
    ("text", "is_overflow"),
    [
        ("prompt is too long: 210000 tokens > 200000 maximum", True),
        ("Request too large for this model", True),
        ("The input token count (1200000) is over the limit", True),
        ("This is over the maximum context of the model", True),
        ("context-window exceeded", True),
        ("ContextOverflowError: no room", True),
        ("上下文长度超出限制", True),
        ("tool_use ids must be unique", False),
    ],
)
def test_findings_error_classes_and_model_calls_agree_on_an_overflowed_context(text, is_overflow):
    steps = task(read(), Step(id="", kind=StepKind.ERROR, text=text), read())
    assert ("context_pressure:minor" in faults(steps)) is is_overflow
    assert (class_of_request(RequestFailure(text=text, status=400)) is ErrorClass.CONTEXT) is is_overflow
    assert (failures._by_answer(400, text)[0] is Fault.OVERFLOW) is is_overflow
