"""Sessions to trace, and what must hold of every trace."""

import math

import pytest
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.core.model.session import RequestFailure, Session, Step, StepKind, Subagent, Tokens, Usage
from tests.support.sessions import call

MODEL = "claude-sonnet-4-5"


def timed(name, at, took, id="id", **rest):
    return structs.replace(call(name, **rest), id=id, started_at=at, duration_ms=took)


def paid(request, at=None, **rest):
    return Usage(request=request, tokens=Tokens(1000, 100), model=MODEL, timestamp=at, **rest)


def asked(step, request):
    return structs.replace(step, request=request)


times, names = st.none() | st.integers(1, 50).map(lambda n: n**4), st.sampled_from("abc")
calls = st.lists(st.builds(timed, st.sampled_from(["Bash", "Task"]), times, times, names), max_size=3)
steps = st.builds(
    Step, id=names, kind=st.sampled_from(StepKind), timestamp=times, calls=calls, request=st.none() | names
)
sessions = st.builds(
    Session,
    agent=st.just("test"),
    native_id=st.just("s"),
    path=st.just(""),
    steps=st.lists(steps, max_size=8),
    copied_steps=st.integers(0, 2),
    hidden_calls=calls,
    subagents=st.lists(st.builds(Subagent, id=names, parent_call_id=st.none() | names, calls=calls), max_size=3),
    usage=st.lists(st.builds(paid, names, times, started_at=times, ended_at=times, subagent=st.none() | names)),
    failures=st.lists(st.builds(RequestFailure, text=names, timestamp=times, step_id=st.none() | names), max_size=2),
)


def assert_sound(spans, session, spend):
    assert len({span.id for span in spans}) == len(spans)
    assert (spans[0].kind, spans[0].parent_id) == ("session", None)
    path = []
    for span in spans:
        del path[span.depth :]
        assert len(path) == span.depth
        assert span.parent_id == (path[-1].id if path else None)
        assert (span.start is None) == (span.end is None)
        if span.start is not None:
            around = path[-1] if path else span
            assert around.start <= span.start <= span.end <= around.end
        path.append(span)
    own = [span for span in spans if span.session_id == session.id]
    shown = [id(span.call) for span in own if span.kind == "tool"]
    assert sorted(shown) == sorted(map(id, session.calls + [call for each in session.subagents for call in each.calls]))
    assert sum(span.kind == "rewound" for span in own) == len(session.hidden_calls)
    assert Tokens.sum(span.usage.tokens for span in own if span.usage) == (spend.tokens or Tokens())
    if spend.cost_usd is not None:
        assert math.fsum(span.cost_usd or 0 for span in own) == pytest.approx(spend.cost_usd)
