"""Tokens that a log leaves out are unknown everywhere, and never 0."""

from codeagent_eval.core.model.session import Session, Tokens, Usage
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.wording.result_words import token_buckets
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.shares import priced_share
from codeagent_eval.monitor.spend import spend_report
from tests.support import atif_file
from tests.support.claude_log import simple_log
from tests.support.monitored import asking
from tests.support.sessions import agent, user

NOTE = "1 session does not log all of its tokens"


def without_tokens(folder):
    atif_file.write(folder / "trajectory.json", atif_file.trajectory(atif_file.user(), atif_file.agent()))
    return folder


def test_totals_of_sessions_that_log_no_tokens_are_unknown(cli, tmp_path):
    logs = without_tokens(tmp_path / "logs")
    totals = cli.json("usage", "--source", logs)["totals"]
    assert (totals["costUsd"], totals["sessionsLackingTokens"]) == (None, 1)
    shown = cli("usage", "--source", logs).out
    assert NOTE in shown
    assert "$0" not in shown
    total = asking(logs)(spend_report, "model", "tokens").total
    assert (total.is_unknown, total.cost_usd) == (True, None)


def test_totals_that_leave_a_session_out_are_marked(cli, tmp_path):
    logs = without_tokens(tmp_path / "logs")
    simple_log().write(logs)
    assert NOTE in cli("usage", "--source", logs).out
    total = asking(logs)(spend_report, "model", "tokens").total
    assert total.cost_text.endswith("+")
    assert (total.tokens.cache_read, total.cache_hit_rate) == (0, None)


def test_a_session_that_logs_some_tokens_has_only_a_known_part():
    usage = [Usage(request="r", tokens=Tokens(output=100_000), model="claude-sonnet-4-5")]
    session = Session(agent="a", native_id="1", path="", steps=[user("Hi"), agent("Hello")], usage=usage)
    session.lacks_tokens = True
    summary = summarise(*priced_share(session, (), PriceBook()))
    assert (summary.cost_usd, summary.known_cost_usd, summary.cost_text) == (None, 1.5, "$1.50+")
    assert summary.tokens_text == "100.0k+"
    assert token_buckets(summary.tokens, summary.lacks_tokens) == "0 input, 100,000 output, the rest not recorded"
