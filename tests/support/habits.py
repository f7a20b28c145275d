"""Mines lessons from invented sessions, and gives those sessions the usage of a real conversation."""

from itertools import count, pairwise

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.model.session import StepKind, Tokens, Usage
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.grading.evidence import weighed_analysis
from codeagent_eval.lessons.mining import mine
from codeagent_eval.lessons.observing import observe
from codeagent_eval.lessons.seen import SeenSession
from tests.support.stories import PROJECT

_REQUESTS = count()
PRICES = PriceBook({"priced": PriceOverride(input=10, output=0, cache_read=1, cache_write=12)})


def with_usage(session, sizes, *, pauses=(), model="priced"):
    """Gives each reply a context of the next size. Before the replies numbered in `pauses`, the cache expires.

    The pause ends with the prompt just before such a reply. Where there is none, a slow tool took that long.
    """
    now = cached = 0
    sized = enumerate(sizes)
    for before, step in pairwise([None, *session.steps]):
        step.timestamp = now = now + 1000
        if step.kind is StepKind.REPLY:
            number, size = next(sized)
            if number in pauses:
                step.timestamp = now = now + 7_200_000
                if before.kind is StepKind.PROMPT:
                    before.timestamp = now - 500
            read = 0 if number in pauses else min(cached, size)
            step.request = f"request-{next(_REQUESTS)}"
            tokens = Tokens(cache_read=read, cache_write=size - read)
            session.usage.append(Usage(request=step.request, tokens=tokens, model=model, timestamp=now))
            cached = size
    return session


def lessons_of(sessions, kind, dismissed=()):
    conditions = Conditions(now=2**62, dismissed=frozenset(dismissed))
    stored = {
        f"s{number}": observe(SeenSession(weighed_analysis(session, conditions), PRICES.spend(session.usage), PRICES))
        for number, session in enumerate(sessions)
    }
    rows = [
        Summary(id=key, native_id=key, agent="test", path="", title="", project=PROJECT, started_at=number + 1)
        for number, key in enumerate(stored)
    ]
    return [found.lesson for found in mine(rows, stored) if found.lesson.kind == kind]
