import subprocess
import threading

import pytest

from tests.support.claude_log import simple_log
from tests.support.model_server import Reply, review, verdict
from tests.support.troubled import failing_log
from tests.support.waiting import wait_for

ALL = ("bulk", "--limit", "9", "--tier", "single")


@pytest.fixture(autouse=True)
def logs(projects):
    return [
        make(name).user(f"About {name}").reply("Noted").write(projects)
        for make, name in ((failing_log, "bad1"), (failing_log, "bad2"), (simple_log, "good"))
    ]


def names(tally):
    return sorted(each["sessionId"].partition(":")[2] for each in tally["results"])


def test_a_filter_is_estimated_evaluated_and_not_paid_for_twice(cli, judge, write_settings):
    write_settings(
        judge={"provider": "local", "model": "x", "apiBase": judge.url}, prices={"openai/x": {"input": 0, "output": 10}}
    )
    planned = cli.json("bulk", "--needs-attention", "--dry-run")
    assert (len(planned["requests"]), round(planned["likelyCostUsd"], 2), judge.calls) == (8, 0.12, [])
    outcome = cli("bulk", "--needs-attention")
    assert outcome.err.index("8 calls, about $0.12 and at most $4.80") < outcome.err.index("Evaluated 1 of 2")
    assert "2 sessions evaluated · $0.008" in outcome.out
    assert (cli.json("history", "bad1")[0]["tier"], cli.json("history", "good")) == ("panel", [])
    assert names(cli.json("bulk", "bad1", "good")) == ["good"]
    assert names(cli.json("bulk", "bad1", "--again")) == ["bad1"]


def test_an_estimate_for_many_is_made_from_a_sample(cli, judge, monkeypatch):
    monkeypatch.setattr("codeagent_eval.service.bulk.SAMPLED", 2)
    assert "3 calls" in cli(*ALL).err


def test_one_failure_is_reported_and_saves_no_grade_of_the_rules(cli, judge):
    judge.script_reviewers(lambda call: Reply(status=400) if "About bad2" in call.data else review())
    judge.script["single"] = Reply(status=400)
    outcome = cli("bulk", "--limit", "9")
    assert (outcome.status, "2 sessions evaluated · 1 failed" in outcome.out) == (1, True)
    assert "claude-code:bad2: 127.0.0.1" in outcome.err
    assert cli.json("history", "bad2") == []


def test_a_bad_key_pauses_the_queue_until_it_is_resumed_or_cancelled(cli, judge):
    judge.script["single"] = lambda _: verdict() if len(judge.calls) == 1 else Reply(status=401)
    assert "bulk --resume" in cli.error(*ALL, status=1)
    assert "still holds 2" in cli.error("bulk", cli.json("sessions")[0]["id"])
    assert "still holds 1" in cli.error("bulk", "--limit", "1")
    assert "rejected the API key" in cli.error("bulk", "--resume", status=1)
    tally = cli.json("bulk", "--cancel")
    assert (len(tally["results"]), tally["remaining"], len(judge.calls)) == (1, 2, 3)
    assert cli.json("bulk", "--resume")["results"] == []


def test_a_killed_run_is_resumed_with_its_own_flags(cli, server):
    server.script["single"] = lambda _: verdict() if len(server.calls) != 2 else Reply(gate=threading.Event())
    with subprocess.Popen([*cli.command, *ALL, "--model", "openai/x", "--api-base", server.url]) as running:
        wait_for(lambda: len(server.calls) == 2)
        running.kill()
    assert names(cli.json("bulk", "--resume")) == ["bad1", "bad2", "good"]
    assert [len(cli.json("history", each)) for each in ("bad1", "bad2", "good")] == [1, 1, 1]
    assert len(server.calls) == 4


def test_wrong_usage(cli, judge):
    for flags in ([], ["good", "--grade", "A"], ["good", "--resume"], ["--resume", "--model", "openai/x"]):
        cli.error("bulk", *flags)
    assert "cannot hold a secret" in cli.error("bulk", "good", "--api-base", f"http://me:hunter22@{judge.host}/v1")
    assert judge.calls == []


def test_the_way_to_resume_names_the_source(cli, judge, projects):
    judge.script["single"] = Reply(status=401)
    assert f"bulk --resume --source {projects}`" in cli.error(*ALL, "--source", projects, status=1)
    assert "Nothing is waiting" in cli("bulk", "--resume").err
