"""The transcript and the code check find the same fenced blocks."""

import pytest

from codeagent_eval.analysis.code_check import check_code
from codeagent_eval.core.model.session import Session, Step, StepKind
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.passages import passages
from codeagent_eval.transcript.quotes import Style


def shown(text):
    return [(passage.style, passage.text) for passage in passages(Item(1, StepKind.REPLY, text=text))]


@pytest.mark.parametrize(
    "block",
    [
        "```python\nif x:\n    y = 1\n```",
        "    ```python\n    if x:\n        y = 1\n    ```",
        "```python\nif x:\n    y = 1\n`````",
    ],
    ids=["plain", "indented in a list", "longer closing fence"],
)
def test_both_users_find_the_block_and_its_end(block):
    text = f"1. Add this:\n{block}\n2. Then run it, and that's all."
    assert shown(text) == [
        (Style.PROSE, "1. Add this:"),
        (Style.CODE, "if x:\n    y = 1"),
        (Style.PROSE, "2. Then run it, and that's all."),
    ]
    reply = Step(id="1", kind=StepKind.REPLY, text=text)
    [check] = check_code(Session(agent="any", native_id="1", path="", steps=[reply]))
    assert (check.language, check.status.name) == ("python", "OK")


def test_an_unclosed_block_runs_to_the_end_and_a_stray_fence_stays_prose():
    assert shown("See:\n```\nx = 1\n") == [(Style.PROSE, "See:"), (Style.CODE, "x = 1")]
    assert shown("See:\n```") == [(Style.PROSE, "See:\n```")]
