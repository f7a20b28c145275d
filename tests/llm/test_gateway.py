"""What is sent again and what is not, on each route."""

import socket
import threading
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.llm.failures import retry_after
from tests.support.claude_log import simple_log
from tests.support.model_server import InTurn, Reply, review, verdict


@pytest.mark.parametrize(
    "failure",
    [
        *(Reply(status=each) for each in (408, 429, 500, 502, 503, 529)),
        Reply(b"<html>Bad gateway", 502),
        Reply(hangs_up=True),
    ],
    ids=str,
)
def test_a_passing_failure_is_retried(route, failure):
    assert route.single(InTurn(failure, failure, verdict()))["overallScore"] == 70
    assert len(route.server.calls) == 3  # and litellm added none


def test_a_time_out_is_retried(route):
    route.set_up(timeoutSeconds=1.5)
    assert route.single(InTurn(Reply(gate=threading.Event()), verdict()))["overallScore"] == 70


def test_five_retries_double_from_two_seconds_to_thirty_with_jitter(route, waits):
    assert "After 6 tries" in route.failure(Reply(status=429))
    assert len(route.server.calls) == 6
    assert all(low < wait <= low * 1.25 for wait, low in zip(waits, (2, 4, 8, 16, 24), strict=True))


def test_the_servers_wait_is_obeyed_and_shown(route, waits, cli):
    date = formatdate(time.time() + 300, usegmt=True)
    headers = [{"retry-after-ms": "1500", "retry-after": "9"}, {"Retry-After": "45"}, {"retry-after": date}]
    route.server.script["single"] = InTurn(*(Reply(status=429, headers=each) for each in headers), verdict())
    assert "reports a rate limit. Retry 2 in 45 s." in cli("evaluate", "--tier", "single").err
    assert waits == [1.5, 45, pytest.approx(270, abs=30)]


def test_a_wait_of_hours_is_reported_and_not_made(route, waits):
    assert "asks to wait 2h" in route.failure(Reply(status=429, headers={"retry-after": "7200"}))
    assert waits == []


@given(st.text(max_size=40) | st.sampled_from(["-1", "nan", "inf", "1e999", "Wed, 99 Oct 99999 07:28:00 GMT"]))
def test_any_retry_after_gives_a_sane_wait_or_none(text):
    wait = retry_after({"retry-after": text, "retry-after-ms": text}, 0)
    assert wait is None or 0 <= wait < float("inf")


def test_a_refused_connection_fails_fast(route, waits):
    with socket.socket() as closed:  # bound, so that nothing else can be listening there
        closed.bind(("127.0.0.1", 0))
        route.set_up(apiBase=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "Could not connect" in route.failure(verdict())
    assert waits == []


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(status=400), "Check the model"),
        (Reply(status=401), "Check the key"),
        (Reply(status=403), "may use this model"),
        (Reply(b"<!DOCTYPE html><p>Sign in"), "web page"),
        (Reply(status=404), "does not know the model"),
        (Reply("You exceeded your current quota", 429, error_type="insufficient_quota"), "Top it up"),
        (Reply("Your account is suspended", 429, error_type="exceeded_current_quota_error"), "Top it up"),
        (Reply("Your credit balance is too low", 400), "Top it up"),
        (Reply("The request was rejected because it was considered high risk", 400), "refused the content"),
        (Reply("", finish_reason="content_filter"), "refused the content"),
    ],
)
def test_what_cannot_succeed_is_not_retried_and_says_what_to_fix(route, reply, advice):
    assert advice in route.failure(reply)
    assert len(route.server.calls) == 1


def test_a_bad_key_is_not_tried_again_by_the_next_tier(route, cli):
    route.server.script_reviewers(Reply("Wrong key: the-key-itself", 401))
    result = cli.json("evaluate")
    assert (result["tier"], "single" in route.server.roles()) == ("rules", False)
    assert all("rejected the API key" in each["reason"] for each in result["fallbacks"])
    assert "the-key-itself" not in str(result)


def test_a_model_without_schema_support_is_asked_without_one(route):
    def picky(call):
        return Reply("response_format is not supported by this model", 400) if call.wants_schema else verdict()

    assert route.single(picky)["overallScore"] == 70
    assert [call.wants_schema for call in route.server.calls] == [True, False]


def test_calls_at_once_are_limited_for_each_provider(route, cli):
    route.set_up(concurrency=2)
    in_flight = []

    def counted(_):
        in_flight.append(sum(call.ended is None for call in route.server.calls))
        return Reply(review(), gate=pairs)

    pairs = threading.Barrier(2)
    route.server.script_reviewers(counted)
    assert cli.json("evaluate")["consensus"]["answered"] == 4
    assert max(in_flight) == 2


@pytest.mark.parametrize(
    "crowded", [Reply("Context size has been exceeded.", 500, gate=threading.Barrier(4)), Reply(gate=threading.Event())]
)
def test_a_local_server_that_cannot_serve_four_gets_one_at_a_time(cli, server, projects, write_settings, crowded):
    simple_log().write(projects)
    write_settings(judge={"model": "openai/x", "apiBase": server.url, "timeoutSeconds": 2})
    server.script_reviewers(lambda call: crowded if any(call is each for each in server.calls[:4]) else review())
    assert cli.json("evaluate")["consensus"]["answered"] == 4
    assert all(first.ended <= second.started for first, second in pairwise(server.calls[4:]))


def test_a_call_survives_the_death_of_the_model_process(route, model_process):
    def kill(_):
        route.server.script["single"] = verdict()
        model_process._links[True]._process.kill()
        return Reply(gate=threading.Event())

    assert route.single(kill)["overallScore"] == 70
