"""Tests the `overview` command, whose operation the window shares."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.core.base.paths import AppPaths
from tests.support.claude_log import ClaudeLog
from tests.support.model_server import verdict
from tests.support.monitored import HOUR, OPUS, SONNET, days_ago
from tests.support.readings import read_all, reading
from tests.support.reworked import BROKEN, asking_log, change, fine, fixed
from tests.support.shop import Shop

SECRET = "tr0ub4dor-Zx81-horse"


def day(ago):
    return str(date.today() - timedelta(ago))


def figures(overview, which="period"):
    period = overview[which]
    return period["spend"]["usd"], period["firstTry"]["count"], period["firstTry"]["of"], period["rework"]["usd"]


def by_key(rows):
    return {row["key"]: row for row in rows}


def write_many(projects, make, count, name, start, **rest):
    for n in range(count):
        make(f"{name}-{n}", start, **rest).write(projects)


@pytest.mark.parametrize("seed", range(2))
def test_any_period_agrees_with_usage_and_requests(cli, projects, seed):
    chance = random.Random(seed)
    for n in range(6):
        log = fine(f"s{n}", days_ago(chance.randint(8, 12)))
        for _ in range(chance.randrange(5)):
            log.clock += chance.randrange(30 * HOUR)
            prompt = chance.choice([BROKEN, "Now add the tax"])
            change(log, prompt, chance.choice([SONNET, OPUS]), chance.randrange(1, 100_000))
        log.write(projects)
    requests = [each for name in cli.sessions() for each in cli.json("requests", name)]
    days = cli.json("usage")["rows"]
    for first, last in ((20, 0), (10, 8), (9, 9), (8, 5)):
        found = cli.json("overview", "--since", day(first), "--until", day(last))
        within = [each for each in requests if days_ago(first, 0) <= each["startedAt"] < days_ago(last - 1, 0)]
        tries = [each["verdict"] for each in within if not each["isRework"]]
        spend = sum(row["costUsd"] for row in days if day(first) <= row["key"] <= day(last))
        rework = sum(each["costUsd"] for each in within if each["isRework"])
        found["period"]["spend"] = found["period"]["spend"] or {"usd": 0}
        assert figures(found) == pytest.approx((spend, len(tries) - tries.count("needed_fix"), len(tries), rework))
        for rows in (found["models"], found["agents"]):
            assert sum(row["requests"] for row in rows) == len(within)
            assert sum(row["rework"]["usd"] for row in rows) == pytest.approx(rework)
        assert sum(each["cost"]["usd"] for each in found["costliest"]) <= rework + 1e-9


def test_rework_is_charged_to_the_model_whose_work_needed_it(cli, projects):
    log = change(change(fine("cart", days_ago(1)), BROKEN, OPUS), BROKEN, OPUS)
    change(log, "Now add the tax", OPUS).write(projects)
    found = cli.json("overview")
    sonnet, opus = (by_key(found["models"])[name] for name in (SONNET, OPUS))
    assert (sonnet["requests"], sonnet["rework"]["usd"], sonnet["costPerAccepted"]["usd"]) == (1, 5, 6.5)
    assert (opus["requests"], opus["rework"]["usd"], opus["costPerAccepted"]["usd"]) == (3, 0, 2.5)
    (costly,) = found["costliest"]
    assert (costly["prompt"], costly["fixes"], costly["cost"]["usd"]) == ("Add the cart page", 2, 5)
    assert (costly["complaint"] in BROKEN, costly["steps"]) == (True, [1, 5])
    assert [(each["model"], each["fixes"]) for each in cli.json("requests", "cart")] == [
        (SONNET, None),
        (OPUS, 1),
        (OPUS, 2),
        (OPUS, None),
    ]


def test_the_three_costliest_come_first(cli, projects):
    for name, output in (("b", 300_000), ("d", 100_000), ("a", 400_000), ("c", 200_000)):
        fixed(name, days_ago(1), output=output).write(projects)
    assert [each["sessionId"][-1] for each in cli.json("overview")["costliest"]] == ["a", "b", "c"]


def test_arrows_and_winners_need_counts_that_can_tell(cli, projects):
    def add(count, name):
        write_many(projects, fixed, count, f"old-{name}", days_ago(40))
        write_many(projects, fine, count, f"new-{name}", days_ago(2), model=OPUS)

    add(2, "few")
    assert set(cli.json("overview", "--since", day(29))["trends"].values()) == {None}
    assert "No winner: the intervals overlap." in cli("overview", "--all-time").out
    add(6, "more")
    trends = cli.json("overview", "--since", day(29))["trends"]
    assert trends == {"spend": "down", "firstTry": "up", "rework": "down", "shipped": None}
    text = cli("overview", "--all-time").out
    assert (f"{OPUS} worked first time most often." in text, "The tasks differed" in text) == (True, True)
    fine("third", days_ago(1), "claude-haiku-4-5").write(projects)
    assert f"No overall winner. {OPUS} worked first time more often than {SONNET}" in cli("overview", "--all-time").out


def test_with_no_dates_it_takes_a_period_that_has_the_sessions(cli, projects):
    assert cli.json("overview")["period"]["sessions"] == 0
    for ago, since in ((3, day(29)), (60, day(89)), (200, day(364)), (500, None)):
        fine(f"s{ago}", days_ago(ago)).write(projects)
        assert cli.json("overview")["period"]["since"] == since


def test_a_project_and_bad_arguments(cli, projects):
    fixed("shop", days_ago(1)).write(projects)
    fine("blog", days_ago(1), cwd="/home/dev/blog").write(projects)
    assert figures(cli.json("overview", "--project", "blog")) == (1.5, 1, 1, 0)
    assert "No session is in the project" in cli.error("overview", "--project", "nowhere")
    assert "--since is after" in cli.error("overview", "--since", day(1), "--until", day(2))
    assert "cannot be combined" in cli.error("overview", "--all-time", "--since", day(1))
    assert figures(cli.json("overview", "--since", "0001-01-01", "--until", "9999-12-31")) == (4.5, 1, 2, 1.5)


def test_copies_and_forks_count_once(cli, projects):
    log = fixed("parent", days_ago(1))
    log.write(projects)
    log.write(projects / "backup")
    log.fork("idle").write(projects)
    change(log.fork("busy"), "Now add the tax").write(projects)
    found = cli.json("overview")
    assert (figures(found), found["period"]["requests"], len(found["costliest"])) == ((4.5, 1, 2, 1.5), 3, 1)


def test_it_follows_a_correction_and_a_judges_reading(cli, projects, judge):
    change(fine("talk", days_ago(1)), "Now make it add up").write(projects)
    assert figures(cli.json("overview")) == (3, 2, 2, 0)
    judge.script["single"] = lambda call: verdict(requests=read_all(call, {1: reading("defect", "needed_fix")}))
    cli("evaluate", "--tier", "single")
    assert figures(cli.json("overview")) == (3, 0, 1, 1.5)
    cli("correct", "talk", 1, "--reaction", "none")
    assert figures(cli.json("overview")) == (3, 2, 2, 0)


@pytest.mark.parametrize("keeps_copies", [True, False])
def test_it_outlives_the_log_and_follows_new_prices(cli, projects, write_settings, keeps_copies):
    write_settings(keepTranscripts=keeps_copies)
    path = fixed("gone", days_ago(1), output=200_000).write(projects)
    cli("overview")
    path.unlink()
    assert figures(cli.json("overview")) == (4.5, 0, 1, 3)
    write_settings(keepTranscripts=keeps_copies, prices={SONNET: {"input": 0, "output": 30}})
    assert (figures(cli.json("overview")), cli.sessions()["gone"]["reworkUsd"]) == ((9, 0, 1, 6), 6)
    cli("forget", "gone")
    assert cli.json("overview")["costliest"] == []


def test_an_unpriced_model_is_never_free(cli, projects):
    fixed("odd", days_ago(1), "an-unheard-of-model").write(projects)
    found = cli.json("overview")
    costs = [found["period"]["spend"], found["period"]["rework"], found["models"][0]["costPerAccepted"]]
    assert [cost["usd"] for cost in costs] == [None] * 3
    assert "1 request went into putting faulty work right." in cli("overview").out


def test_the_share_shipped_is_of_the_sessions_whose_fate_is_known(cli, projects, tmp_path):
    fine("untraced", days_ago(1)).write(projects)
    assert "no session could be traced in git" in cli("overview").out
    Shop(tmp_path, projects)
    found = cli.json("overview", "--all-time")
    fates = [each["fate"] for each in cli.sessions().values() if each["fate"] not in ("unknown", "no_changes", None)]
    assert 0 < fates.count("shipped") < len(fates)
    for share in (found["period"]["shipped"], found["agents"][0]["shipped"]):
        assert (share["count"], share["of"]) == (fates.count("shipped"), len(fates))


def test_what_is_running_or_waiting_is_listed_whatever_the_period(cli, projects):
    asking_log("asking").write(projects)
    asking_log("forgotten", ago=2 * DAY_MS).write(projects)
    ClaudeLog("busy", now_ms() - 10_000).user("Go").tool("Bash", command="make").write(projects)
    found = cli.json("overview", "--until", day(100))
    assert [(each["sessionId"], each["waitingFor"]) for each in (*found["waiting"], *found["running"])] == [
        ("claude-code:asking", "answer"),
        ("claude-code:busy", None),
    ]


def test_the_page_is_self_contained_escaped_and_redacted(cli, projects, tmp_path):
    log = change(ClaudeLog("leak", days_ago(1)), "Start on the login")
    change(log, f"Log in <script>x()</script> with {SECRET} please")
    log.tool("Read", f"DB_PASSWORD={SECRET}", file_path="/home/dev/shop/.env").reply("Done.")
    path = change(log, f"{BROKEN[:-1]} with {SECRET} in it.").write(projects)
    for _ in ("with its log", "without"):
        cli.json("overview", "--output", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert "Log in &lt;script&gt;x()&lt;/script&gt; with [REDACTED] please" in page
        assert [word for word in (SECRET, "<script", "src=", "href=") if word in page] == []
        assert SECRET not in cli("overview").out + cli("overview", "--json").out
        path.unlink(missing_ok=True)
    with closing(sqlite3.connect(AppPaths.from_environment().library)) as library:
        assert SECRET not in str(library.execute("SELECT data FROM request_records").fetchall())
    cli("overview", "--output", tmp_path / "page.json")
    assert json.loads((tmp_path / "page.json").read_text(encoding="utf-8")) == cli.json("overview")


def test_the_page_has_the_marked_dates(cli, projects, tmp_path):
    fixed("old", days_ago(5)).write(projects)
    fine("new", days_ago(1)).write(projects)
    cli.json("dates", "add", day(3), "Changed to <Opus>")
    cli.json("overview", "--output", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert [text in page for text in ("Changed to &lt;Opus&gt;", "Before: 1 session", "Too early")] == [True] * 3


def test_a_damaged_record_costs_only_its_own_quotes(cli, projects):
    fixed("hurt", days_ago(1)).write(projects)
    cli("overview")
    with closing(sqlite3.connect(AppPaths.from_environment().library)) as library, library:
        library.execute("UPDATE request_records SET data = x'ff00'")
    found = cli.json("overview")
    assert (figures(found), found["costliest"]) == ((3, 0, 1, 1.5), [])
