from datetime import date, datetime, timedelta
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.monitor.periods import Period, Unit, buckets
from codeagent_eval.monitor.spend import OTHERS, spend_report
from codeagent_eval.monitor.tools import tools_report
from codeagent_eval.store.activity import CallOrigin
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.monitored import HOUR, OPUS, SONNET, asking, days_ago, spender

WEEK = Period.ending(date.today(), 7)


def assert_totals_agree(cli, *sources):
    flags = [flag for each in sources for flag in ("--source", each)]
    ask, listed = asking(*sources), cli.json("sessions", "--all", *flags)
    for by in ("model", "project", "agent"):
        theirs, ours = cli.json("usage", "--by", by, *flags), ask(spend_report, by, "tokens")
        pairs = {row["key"] or "": row for row in theirs["rows"]}
        assert pairs.keys() == {each.key for each in ours.rows}
        for share, row in [(ours.total, theirs["totals"]), *((each, pairs[each.key]) for each in ours.rows)]:
            assert msgspec.to_builtins(share.tokens) == row["tokens"]
            assert (share.sessions, share.requests) == (row["sessions"], row["requests"])
            assert (share.cost_usd, share.unpriced_tokens) == (pytest.approx(row["costUsd"]), row["unpricedTokens"])
        assert ours.timeline.values.sum() + ours.timeline.undated == ours.total.tokens.total
    assert ours.total.tokens.total == sum(sum(each["tokens"].values()) for each in listed if each["tokens"]) > 0
    tools = ask(tools_report, False)
    assert tools.total.calls + tools.by_origin[CallOrigin.COPIED] == sum(each["toolCalls"] for each in listed)


def test_totals_equal_those_of_the_commands_with_forks_and_unpriced_models(cli, projects):
    parent = simple_log("parent")
    parent.fork("fork").user("And the logout test").tool("Bash", command="ls").reply("Done.").write(projects)
    parent.write(projects)
    spender("odd", days_ago(2), "home-made", "/home/dev/blog").write(projects)
    assert_totals_agree(cli)
    assert asking()(tools_report, False).total.calls == 4


def test_totals_equal_those_of_the_commands_on_real_logs(cli, shared, sample_db):
    assert_totals_agree(cli, shared / "agent-logs", sample_db("latest"))


@pytest.mark.parametrize("name", ["Asia/Kathmandu", "America/St_Johns", "Pacific/Kiritimati", "UTC"])
def test_a_session_that_crosses_local_midnight_is_split_by_request(cli, projects, move_to_zone, name):
    move_to_zone(name)
    midnight = round(datetime(2026, 3, 3).timestamp() * 1000)
    log = ClaudeLog("late", midnight - 60_000).user("Go").reply("One", tokens=usage(100, 0))
    log.clock = midnight
    log.user("Go on").reply("Two", tokens=usage(7, 0)).write(projects)
    timeline = asking()(spend_report, "model", "tokens").timeline
    assert (timeline.values.tolist(), timeline.buckets.edges[1]) == ([[100, 7]], midnight)
    assert [row["tokens"]["input"] for row in cli.json("usage")["rows"]] == [100, 7]
    assert timeline.find_sessions(1, None)() == ["claude-code:late"]


def test_a_day_on_which_the_clocks_change_has_its_own_number_of_hours(move_to_zone):
    move_to_zone("Europe/Berlin")
    sizes = [buckets(Period.ending(day, 1)).size for day in (date(2026, 3, 29), date(2026, 6, 1), date(2026, 10, 25))]
    assert sizes == [23, 24, 25]


@given(st.dates(date(1980, 1, 1), date(2100, 1, 1)), st.integers(0, 20_000))
def test_bars_cover_a_period_exactly_and_are_never_too_many(first, days):
    period = Period(first, first + timedelta(days))
    bars = buckets(period)
    assert (bars.edges[0], bars.edges[-1]) == (period.since, period.until)
    assert all(before < after for before, after in pairwise(bars.edges))
    assert bars.size <= 100
    assert period.previous.until == period.since


def test_the_cache_saving_is_net_of_what_writing_cost(projects):
    spender("reader", days_ago(1), input=1000, output=0, read=9000).write(projects)
    spender("writer", days_ago(1), cwd="/home/dev/blog", input=0, output=0, write=10_000).write(projects)
    report = asking()(spend_report, "project", "cost")
    blog, shop = report.rows
    assert (shop.cache_hit_rate, shop.saved_usd) == (90, pytest.approx(9000 * (3 - 0.3) / 1e6))
    assert (blog.cache_hit_rate, blog.saved_usd) == (0, pytest.approx(10_000 * (3 - 3.75) / 1e6))
    assert report.total.cache_hit_rate == 45


def test_filters_narrow_by_request_and_compare_with_the_days_before(projects):
    mixed = spender("mixed", days_ago(1), input=100_000, output=0)
    mixed.user("Harder").reply("Done.", model=OPUS, tokens=usage(100_000, 0)).write(projects)
    spender("earlier", days_ago(9), input=50_000, output=0).write(projects)
    spender("ancient", days_ago(20), cwd="/home/dev/blog", input=10_000, output=0).write(projects)
    ask = asking()
    week = ask(spend_report, "model", "cost", period=WEEK)
    figures = [(each.key, each.cost_usd, each.cost_before) for each in week.rows]
    assert figures == [(OPUS, pytest.approx(0.5), 0), (SONNET, pytest.approx(0.3), pytest.approx(0.15))]
    assert ask(spend_report, "agent", "cost", model=OPUS).total.cost_usd == pytest.approx(0.5)
    assert ask(spend_report, "agent", "cost", project="/home/dev/blog").total.find_sessions() == ["claude-code:ancient"]
    assert ask(spend_report, "agent", "cost", agent="codex").total.requests == 0
    assert ask(spend_report, "agent", "cost").total.find_sessions() == [
        f"claude-code:{n}" for n in ("mixed", "earlier", "ancient")
    ]


def test_the_dearest_step_need_not_be_in_the_dearest_session(projects):
    steady = ClaudeLog("steady").user("Go")
    for _ in range(3):
        steady.reply("Working", tokens=usage(100_000, 0))
    steady.write(projects)
    steady.fork("fork").user("More").reply("Done", tokens=usage(1000, 0)).write(projects)
    spender("spike", steady.clock, input=150_000, output=0).write(projects)
    (share,) = asking()(spend_report, "project", "cost").rows
    assert share.find_sessions()[0] == "claude-code:steady"
    assert share.top_step_usd == pytest.approx(0.45)
    assert share.find_by_top_step() == ["claude-code:spike", "claude-code:steady", "claude-code:fork"]


def test_an_unpriced_model_is_never_free(projects):
    spender("odd", days_ago(1), "home-made", input=70, output=30).write(projects)
    report = asking()(spend_report, "model", "cost")
    assert (report.total.cost_usd, report.total.saved_usd, report.total.unpriced_tokens) == (None, None, 100)
    assert (report.total.unpriced_models, report.timeline.keys) == (["home-made"], [])


def test_small_series_are_drawn_as_one_that_still_leads_to_its_sessions(projects):
    for n in range(9):
        spender(f"s{n}", days_ago(1), cwd=f"/p/{n}", input=1000 - n, output=0).write(projects)
    timeline = asking()(spend_report, "project", "tokens").timeline
    assert (timeline.keys, timeline.buckets.unit) == ([*(f"/p/{n}" for n in range(5)), OTHERS], Unit.HOUR)
    assert timeline.find_sessions(1, 5)() == [f"claude-code:s{n}" for n in range(5, 9)]


def test_a_damaged_clock_loses_no_tokens_and_stretches_no_chart(projects, move_to_zone):
    move_to_zone("UTC")
    for name, start in (("early", HOUR), ("now", days_ago(1)), ("late", 200_000_000_000_000)):
        spender(name, start, input=1, output=0).write(projects)
    assert asking()(spend_report, "model", "tokens").timeline.values.tolist() == [[1, 1, *[0] * 21, 1]]


def test_a_removed_log_stays_in_the_totals_and_a_forgotten_one_goes(cli, projects):
    removed = simple_log("removed").write(projects)
    simple_log("private").write(projects)
    cli.json("forget", "private")
    removed.unlink()
    assert asking()(tools_report, False).total.busiest() == ["claude-code:removed"]
