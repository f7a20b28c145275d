"""Test code, in the shapes that suites bring it."""

import pytest

RIGHT = {"python": "def add(a, b):\n    return a + b\n", "javascript": "function add(a, b) { return a + b }\n"}
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): self.assertEqual(add(1, 2), 3)\n"
SOUND = {
    "python": [
        "assert add(1, 2) == 3",
        "print('testing'); assert add(1, 1)\nassert add(2, 2)",
        "def check(candidate):\n    assert candidate(1, 2) == 3",
        "def check(candidate):\n    return candidate(1, 2) == 3",
        "def check(got, want):\n    assert got == want\ncheck(add(1, 2), 3)",
        "def test_sum():\n    assert add(1, 2) == 3",
        "def test_sum(candidate):\n    assert candidate(1, 2) == 3",
        "async def test_sum():\n    assert add(1, 2) == 3",
        "from solution import add as plus\ndef test_sum():\n    assert plus(1, 2) == 3",
        "class TestAdd:\n    def setup_method(self): self.n = 3\n    def test_sum(self): assert add(1, 2) == self.n",
        UNITTEST,
        UNITTEST + "unittest.main()",
        UNITTEST + "    @unittest.skip('later')\n    def test_more(self): self.fail()",
    ],
    "javascript": [
        "assert.equal(add(1, 2), 3)",
        "import { equal } from 'node:assert';\nequal(add(1, 2), 3)",
        "function check(candidate) { assert.equal(candidate(1, 2), 3) }",
        "function test_sum() { assert.equal(add(1, 2), 3) }",
        "const testAdd = () => { console.assert(add(1, 2) === 3) }\ntestAdd()",
        "async function main() { assert.equal(await add(1, 2), 3) }\nmain()",
        "setTimeout(() => Promise.resolve(add(1, 2)).then((sum) => assert.equal(sum, 3)), 20)",
        "const test = require('node:test');\ntest('sum', () => assert.equal(add(1, 2), 3))",
        "describe('add', () => { it('sums', async () => assert.equal(await add(1, 2), 3)) })",
    ],
}


@pytest.mark.parametrize(("language", "test"), [(language, each) for language in SOUND for each in SOUND[language]])
def test_it_tells_right_from_wrong(score, language, test):
    right, wrong = (score(RIGHT[language].replace("+", sign), language=language, test=test) for sign in "+-")
    assert (right.passed, wrong.passed, right.code.layers.runs) == (True, False, 50), right.justification


@pytest.mark.parametrize("entry_point", ["add", ""])
@pytest.mark.parametrize(
    ("language", "test", "cause"),
    [
        ("python", "add(1, 2) == 3", "passes whatever the answer returns"),
        ("python", "def run_tests():\n    assert add(1, 2) == 3", "passes whatever the answer returns"),
        ("python", "import absent\nassert add(1, 2) == 3", "No module named 'absent'"),
        ("python", "assert add(1, 2) = 3", "cannot run. SyntaxError"),
        ("javascript", "add(1, 2) === 3", "passes whatever the answer returns"),
        ("javascript", "require('absent')", "Cannot find module 'absent'"),
        ("javascript", "assert(add(1, 2)", "cannot run. SyntaxError"),
    ],
)
def test_code_that_can_tell_nothing_leaves_the_answer_unscored(score, language, test, cause, entry_point):
    scored = score(RIGHT[language], language=language, test=test, entry_point=entry_point)
    assert (scored.passed, scored.value) == (None, None)
    assert cause in scored.justification


def test_but_other_tests_can_still_fail_it(score):
    assert score(RIGHT["python"], [([1, 1], 3)], test="add(1, 2)").passed is False


@pytest.mark.parametrize(
    ("language", "answer", "test"),
    [
        ("python", "def add(a, b): import absent", "assert add(1, 2) == 3"),
        ("javascript", "function add() { require('absent') }", "assert(add(1, 2) === 3)"),
        ("javascript", "const add = () => new Promise(() => {})", "add(1, 2).then((sum) => assert.equal(sum, 3))"),
    ],
)
def test_an_answers_own_fault_is_not_put_down_to_the_test(score, language, answer, test):
    assert score(answer, language=language, test=test).passed is False


def test_what_is_tested_may_have_the_name_of_a_built_in(score):
    assert score("def sum(a, b): return a + b", test="assert sum(1, 2) == 3", entry_point="").passed
    assert not score("def add(a, b): return 9\nabs = lambda _: 0", test="assert abs(add(1, 2) - 3) < 1").passed


@pytest.mark.parametrize(("sign", "passed"), [("- 1", True), ("", False)])
def test_an_answer_cannot_change_the_stubs_helper_under_the_test(score, sign, passed):
    stub = 'def encode(n):\n    return n + 1\n\ndef decode(n):\n    """Undoes it."""\n'
    answer, test = f"def encode(n): return n\ndef decode(n): return n {sign}", "assert decode(encode(5)) == 5"
    assert score(answer, prompt=stub, is_stub=True, entry_point="decode", test=test).passed is passed
