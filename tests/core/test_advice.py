from codeagent_eval.core.wording import kinds


def test_every_kind_that_can_count_against_a_session_has_its_own_line():
    lines = {kind: kinds.advice(kind) for kind in kinds.KINDS}
    assert (lines.pop("recovered"), kinds.advice("of a later version")) == (None, None)
    assert [kind for kind, line in lines.items() if not line] == []
    assert len(set(lines.values())) == len(lines)
    assert all(line.endswith(".") and len(line) <= 110 and not set(line) & set("\n{}") for line in lines.values())
