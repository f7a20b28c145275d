"""Scripted judges of candidates, for `ModelServer.script["other"]`."""

import re

from codeagent_eval.core.model.comparison import CRITERIA


def shown(call):
    """Each candidate's text by its letter, read as the prompt says to."""
    code = re.search(r"=== TASK (\w+)", call.data)[1]
    parts = re.split(rf"\n\n=== CANDIDATE \[(\w)\] {code}\n", call.data.rpartition("\n</")[0])[1:]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def answer(scores, best):
    """`scores` has one number, or eight, for each letter."""
    marks = {
        letter: dict(zip(CRITERIA, [given] * 8 if isinstance(given, int) else given, strict=True))
        | {"summary": f"[{letter}] has its points."}
        for letter, given in scores.items()
    }
    return marks | {"reason": f"Candidate [{best}] handles an empty list, as items[B] shows.", "best": best}


def prefers_first(call):
    return answer({letter: 90 - 10 * n for n, letter in enumerate(shown(call))}, "A")


def prefers(word):
    """A fair judge, which looks only for this word."""

    def judge(call):
        scores = {letter: 90 if word in text else 50 for letter, text in shown(call).items()}
        return answer(scores, max(scores, key=scores.get) if len(set(scores.values())) > 1 else "tie")

    return judge
