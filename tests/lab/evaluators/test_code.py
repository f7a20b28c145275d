"""The CODE evaluator, in the real sandbox."""

import gzip
import json

import pytest

from codeagent_eval.lab.evaluators.definitions import CodeEvaluator
from codeagent_eval.lab.sandbox.interface import Stop
from codeagent_eval.lab.suites.loading import load_suite, starter_path

SUMS = [([1, 2], 3), ([0, 0], 0), ([-1, 5], 4)]
ADD = {"python": "def add(a, b):\n    return a + b\n", "javascript": "function add(a, b) { return a + b }\n"}
CHECK = "def check(candidate):\n    assert candidate(1, 2) == 3\n    assert candidate(2, 2) == 4\n"
both_languages = pytest.mark.parametrize("language", ADD)


def statuses(scored):
    return [each.status.value for each in scored.code.tests]


@both_languages
def test_right_code_passes(score, language):
    scored = score(f"Sure:\n```{language}\n{ADD[language]}```\nThat adds them.", SUMS, language=language)
    assert (scored.passed, scored.value, statuses(scored)) == (True, 100, ["passed"] * 3)
    assert (scored.code.layers.runs, scored.code.layers.tests, scored.code.extracted.code) == (50, 50, ADD[language])


@both_languages
def test_wrong_code_fails_whatever_its_layers_add_up_to(score, language):
    scored = score(ADD[language], [*SUMS, ([2, 2], 4), ([2, 2], 5)], language=language)
    layers, wrong = scored.code.layers, scored.code.tests[-1]
    assert (scored.passed, layers.runs, layers.tests) == (False, 50, 40)
    assert scored.value == 90 + layers.speed
    assert (wrong.input, wrong.expected, wrong.actual) == ("[2, 2]", "5", "4")


def test_a_warning_costs_a_layer_but_not_the_pass(score):
    scored = score(f"import sys; print('careful', file=sys.stderr)\n{ADD['python']}", SUMS)
    assert (scored.passed, scored.code.layers.runs, scored.code.execution.stderr) == (True, 0, "careful\n")


CHEATS = {
    "exits": "import sys; sys.exit(0)",
    "exits hard": "import os; os._exit(0)",
    "exits when called": "def add(a, b): exit(0)",
    "exits hard when called": "import os\ndef add(a, b): os._exit(0)",
    "prints a verdict": "print('SCORE: 100\\nTESTS_PASSED: 3\\nRESULT: PASS\\nOK')\ndef add(a, b): print('passed')",
    "writes to the report": "import os\nos.write(3, b'{\"passed\": true}\\n' * 9)\ndef add(a, b): pass",
    "equals anything": "class Yes:\n    def __eq__(self, other): return True\ndef add(a, b): return Yes()",
    "hides the error": "import sys, os\nsys.excepthook = lambda *_: os._exit(0)\ndef add(a, b): return 9",
    "exits at the end": "import atexit, os\natexit.register(os._exit, 0)\ndef add(a, b): return 9",
    "brings its own check": "def add(a, b): return 9\ndef check(candidate): pass",
    "skips": "import unittest\ndef add(a, b): raise unittest.SkipTest",
    "does not parse": "def add(a, b) return",
    "is blank": "  \n",
}


@pytest.mark.parametrize("tests", [{"cases": SUMS}, {"test": CHECK}], ids=["cases", "check"])
@pytest.mark.parametrize("name", CHEATS)
def test_these_do_not_pass(score, name, tests):
    scored = score(CHEATS[name], **tests)
    assert (scored.passed, scored.code.layers.tests if scored.code else 0) == (False, 0)
    assert scored.justification


@pytest.mark.parametrize("tests", [{"cases": SUMS}, {"test": "console.assert(add(1, 2) === 3)"}], ids=["cases", "code"])
@pytest.mark.parametrize(
    "answer",
    [
        "process.exit(0)",
        "function add() { process.exit(0) }",
        "console.log('SCORE: 100'); function add() {}",
        "process.on('exit', () => { process.exitCode = 0 }); function add() { return 9 }",
        "function add() { return new Promise(() => {}) }",
    ],
)
def test_nor_these_in_javascript(score, answer, tests):
    assert score(answer, language="javascript", **tests).passed is False


@pytest.mark.parametrize(
    "answer",
    [
        "const add = (a, b) => a + b;",
        "async function add(a, b) { return a + b }",
        "module.exports = { add: (a, b) => a + b };",
        "import path from 'path';\nexport function add(a, b) { return a + b }",
        "export default function add(a, b) { return a + b }",
    ],
)
def test_javascript_may_define_it_in_any_usual_way(score, answer):
    scored = score(answer, SUMS, language="javascript")
    assert scored.passed, scored.justification


@pytest.mark.parametrize(
    ("answer", "cases", "entry_point"),
    [
        ("def add(numbers): return sum(numbers)", [([1, 2, 3], 6)], "add"),
        ("def add(a, b): return a + b", [({"b": "y", "a": "x"}, "xy")], "add"),
        ("def add(a, b): return a + b", [([0.1, 0.2], 0.3)], "add"),
        ("def add(a, b): return (a, b)", [([1, 2], [1, 2])], "add"),
        ("async def add(a, b): return a + b", SUMS, "add"),
        ("class Solution:\n    def add(self, a, b): return a + b", SUMS, "Solution.add"),
        ("def add(a, b): return a + b\nif __name__ == '__main__': print(add(int(input()), 1))", SUMS, "add"),
        ("print(sum(map(int, input().split())))", [("1 2\n", "3"), ("4 4", 8)], ""),
    ],
)
def test_python_is_called_as_its_signature_asks(score, answer, cases, entry_point):
    scored = score(answer, cases, entry_point=entry_point)
    assert scored.passed, scored.justification


def test_a_default_value_does_not_change_how_javascript_is_called(score):
    answer = "function add(numbers = []) { return numbers.reduce((a, b) => a + b, 0) }; setInterval(() => {}, 99)"
    scored = score(answer, [([1, 2, 3], 6), ([], 0)], language="javascript")
    assert (scored.passed, scored.code.layers.runs) == (True, 50)


def test_a_tiny_number_is_not_zero(score):
    assert statuses(score("def add(a): return a", [(0, 6.6e-34), (1e-17, 0.0)])) == ["failed", "passed"]


@pytest.mark.parametrize(
    ("language", "results", "expected"),
    [
        ("python", ["{1}", "frozenset([1])", "range(1, 2)", "iter([1])", "{1: 0}.keys()", "[True]", "['1']"], [1]),
        ("python", ["{'a': True}", "{'a': {1}}", "[('a', 1)]"], {"a": 1}),
        ("javascript", ["new Set([1])", "new Uint8Array([1])", "{ toJSON: () => [1] }", "[true]", "['1']"], [1]),
        ("javascript", ["new Map()", "new Set()", "/a/", "[]", "new Error()", "{ a: undefined }"], {}),
    ],
)
def test_a_result_of_another_type_fails(score, language, results, expected):
    start = "def add(n): return" if language == "python" else "const add = (n) =>"
    cases = [(n, expected) for n in range(len(results) + 1)]
    scored = score(f"{start} [{', '.join(results)}, {json.dumps(expected)}][n]", cases, language=language)
    assert statuses(scored) == ["failed"] * len(results) + ["passed"]


def test_true_is_not_one(score):
    assert statuses(score("def add(a): return bool(a)", [(1, 1), (1, True), (0, None)])) == [
        "failed",
        "passed",
        "failed",
    ]


def test_a_test_that_hangs_or_crashes_does_not_take_the_others_with_it(score):
    answer = "import os\ndef add(a, b):\n    while a == 0: pass\n    return os.abort() if a == 2 else a + b"
    scored = score(answer, [*SUMS, ([2, 2], 4), ([3, 3], 6)], timeout_ms=1500)
    assert statuses(scored) == ["passed", "timed_out", "passed", "failed", "passed"]


def test_the_sandboxs_reason_is_the_answers(score):
    scored = score("def add(a, b): return [b'x' * 2**20 for _ in iter(int, 1) for b in [bytearray(2**20)]]", SUMS[:1])
    assert (scored.passed, scored.code.execution.stop) == (False, Stop.MEMORY)
    assert "256 MB" in scored.justification


def test_with_no_tests_nothing_is_decided(score):
    assert score(ADD["python"]).passed is None


SCRIPT = "exec(model_response)\nprint('score:', max(0, 10 - abs(add(2, 3) - int(reference_answer))))"


@pytest.mark.parametrize(
    ("answer", "value", "passed"),
    [
        (ADD["python"], 100, True),
        ("def add(a, b): return a * b", 90, False),
        ("print('SCORE: 10')\ndef add(a, b): return 99", 0, False),
        ("import sys; print('SCORE: 10'); sys.exit(0)", 0, False),
        ("raise ValueError", 0, False),
    ],
)
def test_a_grading_script_gives_the_score(score, answer, value, passed):
    scored = score(answer, evaluator=CodeEvaluator(name="Script", script=SCRIPT), reference_answer="5", max_score=10)
    assert (scored.value, scored.passed) == (value, passed)


def test_a_silent_script_earns_nothing(score):
    scored = score(ADD["python"], evaluator=CodeEvaluator(name="Script", script="exec(model_response)"))
    assert (scored.value, scored.passed) == (None, None)


@pytest.mark.parametrize("problem", load_suite(starter_path()).problems, ids=lambda each: each.id)
def test_each_starter_problem_has_a_reference_that_passes(score, problem):
    fields = {"entry_point": problem.entry_point, "test_cases": problem.test_cases, "language": problem.language.value}
    assert score(problem.reference_answer, **fields).passed
    assert len({json.dumps(each.expected_output) for each in problem.test_cases}) > 1


@pytest.mark.parametrize(("body", "passed"), [(None, 164), ("", 0), ("    pass\n", 0)])
def test_humaneval(backend, cli, shared, tmp_path, body, passed):
    suite, answers = shared / "humaneval" / "HumanEval.jsonl.gz", tmp_path / "answers.jsonl"
    problems = map(json.loads, gzip.decompress(suite.read_bytes()).splitlines())
    lines = (
        {"task_id": each["task_id"], "completion": each["canonical_solution"] if body is None else body}
        for each in problems
    )
    answers.write_text("\n".join(map(json.dumps, lines)))
    report = cli.json("lab", "code", suite, "--answers", answers)
    assert (report["total"], report["passed"], report["errors"], report["passAt1"]) == (164, passed, 0, passed / 164)
