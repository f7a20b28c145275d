import gc
import shutil
import sqlite3

import pytest

from codeagent_eval.library.shipping import saving
from codeagent_eval.matching.versions import Versions
from tests.support.shipping import AFTER, RATES

TAX = "src/tax.py"


@pytest.fixture
def matched(monkeypatch):
    """Collects the ids of the sessions that are read for matching."""
    seen = []
    real = saving.link_batch

    def spy(reading, jobs):
        seen.extend(session_id.partition(":")[2] for session_id in jobs)
        return real(reading, jobs)

    monkeypatch.setattr(saving, "link_batch", spy)
    return seen


def verdicts(cli, name="s1"):
    return [(request["verdict"], request["cause"]) for request in cli.json("requests", name)]


def test_the_list_and_the_verdict_follow_the_repository(shop, cli):
    shop.fix_tax()
    shop.write({TAX: AFTER})
    waiting = cli.sessions()["s1"]
    assert (waiting["fate"], verdicts(cli)) == ("uncommitted", [("unverified", "no_check")])
    made = shop.commit("Tax")
    shipped = cli.sessions()["s1"]
    assert (shipped["fate"], verdicts(cli)) == ("shipped", [("accepted", "in_a_commit")])
    shop.git("revert", "--no-edit", made)
    reverted = cli.sessions()["s1"]
    assert (reverted["fate"], verdicts(cli)) == ("reverted", [("needed_fix", "reverted")])
    assert (reverted["neededFix"], reverted["firstTryRate"], reverted["needsAttention"]) == (1, 0, True)
    assert reverted["score"] < waiting["score"] <= shipped["score"]
    (finding,) = [each for each in cli.json("analyze", "s1")["findings"] if each["kind"] == "reverted"]
    assert shop.head[:7] in finding["message"]


def test_work_that_is_not_committed_costs_no_points(shop, cli):
    shop.fix_tax("discarded")
    shop.fix_tax("unknown", folder="/gone/store")
    rows = cli.sessions()
    assert [rows[name]["fate"] for name in ("discarded", "unknown")] == ["discarded", "unknown"]
    assert rows["discarded"]["score"] == rows["unknown"]["score"]


def test_only_the_reverted_request_needed_a_fix(shop, cli):
    shop.save(shop.create(shop.edit(shop.log().user("Tax")).reply("Done.").user("Thanks. Now add the rates")))
    made = shop.commit("Tax", {TAX: AFTER})
    shop.commit("Rates", {"src/rates.py": RATES})
    shop.git("revert", "--no-edit", made)
    assert verdicts(cli) == [("needed_fix", "reverted"), ("accepted", "in_a_commit")]
    assert [shop.changes(request=number).fate for number in (None, 1, 2)] == ["shipped", "reverted", "shipped"]


def test_a_move_rereads_only_the_sessions_that_it_can_affect(shop, cli, matched):
    shop.fix_tax()
    shop.save(shop.create(shop.log("s2").user("Add the rates")))
    shop.save(shop.log("talk").user("Explain it"))
    cli.sessions()
    assert sorted(matched) == ["s1", "s2"]
    matched.clear()
    cli.sessions()
    shop.commit("Unrelated", {"README.md": "# The shop\n"})
    cli.sessions()
    assert matched == []
    shop.commit("Rates", {"src/rates.py": RATES})
    assert (cli.sessions()["s2"]["fate"], matched) == ("shipped", ["s2"])
    shop.git("reset", "-q", "--hard", "HEAD~")
    assert cli.sessions()["s2"]["fate"] == "discarded"


def test_a_shipped_result_outlasts_its_repository(shop, cli):
    shop.fix_tax()
    made = shop.commit("Tax", {TAX: AFTER})
    cli.sessions()
    shutil.move(shop.path, shop.path.with_name("away"))
    assert cli.sessions()["s1"]["fate"] == "shipped"
    assert (shop.outcome(), shop.changes().cause) == (("shipped", [made], (3, 3, 3)), "folder_gone")
    shutil.move(shop.path.with_name("away"), shop.path)
    shop.git("revert", "--no-edit", made)
    assert cli.sessions()["s1"]["fate"] == "reverted"


def test_the_setting_stops_git_from_running_and_drops_what_it_said(shop, cli, write_settings, monkeypatch, tmp_path):
    shop.fix_tax()
    shop.git("revert", "--no-edit", shop.commit("Tax", {TAX: AFTER}))
    assert cli.sessions()["s1"]["fate"] == "reverted"
    write_settings(readRepositories=False)
    (tmp_path / "git").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (cli.sessions()["s1"]["fate"], verdicts(cli)) == ("unknown", [("unverified", "no_check")])
    assert not (tmp_path / "ran").exists()


def test_a_fate_follows_from_the_copy_once_the_log_is_gone(shop, cli):
    log = shop.fix_tax()
    cli.sessions()
    log.unlink()
    cli.sessions()
    shop.commit("Tax", {TAX: AFTER})
    assert cli.sessions()["s1"]["fate"] == "shipped"


def test_forgetting_a_session_removes_its_files_and_commits(shop, cli):
    shop.fix_tax()
    shop.commit("Tax", {TAX: AFTER})
    cli.sessions()

    def counts():
        with sqlite3.connect(shop.app.paths.library) as library:
            tables = ("shipping", "changed_files", "session_commits", "repository_states")
            return [library.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]

    assert counts() == [1, 1, 1, 1]
    cli.json("forget", "s1")
    assert counts() == [0, 0, 0, 0]


def test_what_was_read_of_a_repository_is_freed_without_a_garbage_collection(shop, cli):
    shop.fix_tax()
    shop.write({TAX: AFTER})
    shop.commit("Tax")
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert cli.sessions()["s1"]["fate"] == "shipped"
        gc.collect()
        assert not [each for each in gc.garbage if isinstance(each, Versions)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
