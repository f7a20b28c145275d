import json
import random
from datetime import datetime

import pytest

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import (
    AgentBudgets,
    SpendLimits,
    load_settings,
    save_settings,
    unknown_keys_warning,
)
from codeagent_eval.monitor.budgets import budget_uses
from codeagent_eval.store.collections import EVERYDAY
from tests.support.claude_log import ClaudeLog, usage
from tests.support.host_db import HostDb

BOTH = {"per_day_usd": 5, "per_month_usd": 50}


def local(*fields):
    return round(datetime(*fields).timestamp() * 1000)


def spending(name, at, tokens=1_000_000, folder="/home/dev/shop", model="claude-haiku-4-5"):
    return ClaudeLog(name, at, cwd=folder).user("Go").reply("Done", model=model, tokens=usage(tokens, 0))


def stand(now, **budgets):
    return budget_uses(AppPaths.from_environment().library, EVERYDAY, AgentBudgets(**budgets), now)


@pytest.fixture
def logs(home):
    return home / ".claude" / "projects" / "p"


@pytest.fixture(params=["Asia/Kathmandu", "America/New_York"])
def zone(request, move_to_zone):
    move_to_zone(request.param)


def test_totals_are_those_of_usage_by_local_day_and_month(cli, logs, zone):
    rng = random.Random(6)
    for n in range(30):
        log = spending(f"s{n}", local(2026, 2, 27) + rng.randrange(11 * 86_400_000), rng.randrange(10**6))
        log.clock += rng.randrange(86_400_000)
        log.user("More").reply("Done").write(logs)
    log.fork("fork").user("Again").reply("Done").write(logs)
    log.write(logs.parent / "copy")
    days = {row["key"]: row["costUsd"] for row in cli.json("usage", "--by", "day")["rows"]}
    for day in range(1, 11):  # the clocks change on the 8th in New York
        today, month = stand(local(2026, 3, day, 12), **BOTH)
        assert (today.since, today.until) == (local(2026, 3, day), local(2026, 3, day + 1))
        assert today.spent_usd == pytest.approx(days.get(f"2026-03-{day:02}", 0))
    assert (month.since, month.until) == (local(2026, 3, 1), local(2026, 4, 1))
    assert month.spent_usd == pytest.approx(sum(cost for day, cost in days.items() if day >= "2026-03"))


def test_projects_unpriced_tokens_and_order(cli, logs):
    now = local(2026, 12, 31, 12)
    spending("cheap", now).write(logs)
    spending("dear", now, 3_000_000, "/home/dev/shop/api").write(logs)
    spending("other", now, 2_000_000, "/home/dev/shopping").write(logs)
    spending("free", now, 700, model="unheard-of").write(logs)
    cli.sessions()
    projects = {name: SpendLimits(per_month_usd=9) for name in ("/home/dev/shop", "SHOP", "idle")}
    assert [
        (each.project, each.period, each.spent_usd, each.unpriced_tokens, [key[12:] for key in each.session_ids])
        for each in stand(now, per_day_usd=5, projects=projects)
    ] == [
        (None, "day", 6, 700, ["dear", "other", "cheap", "free"]),
        ("/home/dev/shop", "month", 4, 700, ["dear", "cheap", "free"]),
        ("SHOP", "month", 1, 700, ["cheap", "free"]),
        ("idle", "month", 0, 0, []),
    ]
    assert stand(now) == []


def test_a_project_can_be_written_from_the_home_folder(cli, logs, home):
    spending("mine", now := local(2026, 5, 5, 12), folder=str(home / "work" / "shop")).write(logs)
    cli.sessions()
    assert stand(now, projects={"~/work": SpendLimits(per_day_usd=9)})[0].spent_usd == 1


def test_deleted_sessions_and_other_sources_do_not_count(cli, home, tmp_path):
    db = HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("kept").chat("gone", is_deleted=1)
    cli.sessions()
    cli.sessions("--source", spending("aside", db.clock).write(tmp_path / "aside"))
    assert stand(db.clock, per_month_usd=1)[0].session_ids == ["code-agent:kept"]


def test_the_settings_warn_of_unknown_keys_and_refuse_bad_values(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(json.dumps({"budgets": {"perDay": 1, "projects": {"a": {"perDayUsd": 2, "perWeekUsd": 3}}}}))
    assert unknown_keys_warning(path).endswith("budgets.perDay, budgets.projects.a.perWeekUsd")
    save_settings(path, load_settings(path))
    assert json.loads(path.read_text())["budgets"]["perDay"] == 1
    for budgets, cause in (({"perDayUsd": 0}, "perDayUsd"), ({"projects": {" ": {}}}, "folder's name")):
        path.write_text(json.dumps({"budgets": budgets}))
        with pytest.raises(InputError, match=cause):
            load_settings(path)
