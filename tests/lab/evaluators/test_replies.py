"""Right answers, written as models write them."""

import pytest

from tests.lab.evaluators.test_code import CHECK, SUMS

ADD, WRONG = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a - b"
HELPED = "def add(a, b):\n    return _add(a, b) % MOD - 1"
HELPER, CONSTANT = "# Shifted\ndef _add(a, b):\n    return a + b + 1", "MOD = 10**9"


def fenced(code, tag="python"):
    return f"```{tag}\n{code}\n```\n"


@pytest.mark.parametrize(
    "answer",
    [
        f"{fenced(CONSTANT)}Then:\n{fenced(HELPED)}And its helper:\n{fenced(HELPER)}",
        f"{fenced('import math')}{fenced('def add(a, b): return math.floor(a + b)')}",
        f"{fenced(ADD)}Try it:\n{fenced('a = int(input())')}{fenced('b = add(x, y)')}",
        f"{fenced(WRONG)}Sorry, that is wrong. Corrected:\n{fenced(ADD)}",
        f"{fenced(ADD)}A common mistake is:\n{fenced(WRONG)}",
        f"{fenced(ADD)}Its signature is\n{fenced('def add(a, b):')}",
        f"{ADD}\n\nExample:\n{fenced('print(add(1, 2))')}",
        f" Sure! Here's the code\n{fenced(ADD)}",
        f" 下面是代码：\n{fenced(ADD)}",
        f" {ADD}",
        f"[PYTHON]\n{ADD}\n[/PYTHON]",
        f"<code>{ADD}</code>",
    ],
)
def test_the_solution_is_found_among_the_rest(score, answer):
    scored = score(answer, SUMS)
    assert scored.passed, scored.code.extracted.code


def test_an_example_that_imports_it_is_not_a_version_of_it(score):
    answer = fenced("function add(a, b) { return a + b }", "js") + fenced("const add = require('./add');", "js")
    assert score(answer, SUMS, language="javascript").passed


def test_a_corrected_program_beats_a_longer_one(score):
    answer = f"{fenced('print(int(input()) - 1)  # a first try')}Oops. Fixed:\n{fenced('print(int(input()) + 1)')}"
    assert score(answer, [("1", "2")], entry_point="").passed


STUB = 'import math\n\ndef add(a, b):\n    """Adds."""\n'


@pytest.mark.parametrize(
    "answer",
    [
        "    c = a + b\n    return math.floor(c)\n",
        "c = a + b\n    return math.floor(c)",
        "\tif a:\n\t\treturn a + b",
        "  return a + b\n\nThis function adds the numbers.",
        f"Given\n{fenced(STUB)}the body is\n{fenced('    return a + b')}",
        "c = a + b\nreturn math.floor(c)",
        "```python\ndef add(a, b):\n    return math.floor(a + b)\n```",
        "```\n    return a + b\n```",
        "<think>```python\nreturn 0\n```</think>\r\n```py\r\ndef add(a, b):\r\n    return a + b\r\n```",
        "Here it is:\n\ndef add(a, b):\n    return a + b\n\nThis adds the two numbers together.",
        "```python\ndef add(a, b):\n    return a + b\n```\nUse it so:\n```python\nprint(add(x, y))\n```",
        "```python\ndef add(a, b):\n    return a + b",
    ],
)
def test_a_stub_may_be_answered_in_any_usual_way(score, answer):
    scored = score(answer, prompt=STUB, is_stub=True, test=CHECK)
    assert scored.passed, scored.code.extracted.code
