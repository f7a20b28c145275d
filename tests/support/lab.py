"""A tiny suite, and answers to it."""

import json
import re

RIGHT, WRONG = "def plus(x):\n    return x + {n}\n", "def plus(x):\n    return -{n}\n"
PRICED = {"openai/coder": {"input": 1000, "output": 1000}}


def write_suite(folder, size=3, **fields):
    problems = [
        {
            "id": f"p{n}",
            "prompt": f"Add {n} to x.",
            "entryPoint": "plus",
            "testCases": [{"input": [1], "expected": 1 + n}],
        }
        for n in range(1, size + 1)
    ]
    path = folder / "sums.json"
    path.write_text(json.dumps({"name": "Sums", "problems": problems} | fields))
    return path


def write_answers(folder, name, *right):
    """Each of `right` says whether that problem's answer is."""
    lines = (
        {"task_id": f"p{n}", "completion": (RIGHT if each else WRONG).format(n=n)} for n, each in enumerate(right, 1)
    )
    path = folder / f"{name}.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def asked(call):
    """The number of the problem."""
    return int(re.search(r"Add (\d+) to x", call.data)[1])


def solve(call, wrong=()):
    n = asked(call)
    return f"Here:\n```python\n{(WRONG if n in wrong else RIGHT).format(n=n)}```"
