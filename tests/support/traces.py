"""What must hold of every trace."""

import math

import pytest

from codeagent_eval.core.session import Tokens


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
