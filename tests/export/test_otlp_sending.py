"""Addresses, credentials and failures."""

import socket
import threading

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from codeagent_eval.export.otlp import collector as client
from codeagent_eval.export.otlp import encoding
from tests.support.claude_log import simple_log
from tests.support.collector import Answer, Collector

TEXT = {"Content-Type": "text/plain"}


def partial(**fields):
    return Answer(body=ExportTraceServiceResponse(partial_success=fields).SerializeToString())


@pytest.fixture
def collector(projects, monkeypatch):
    monkeypatch.setattr("codeagent_eval.jobs.cancel.CancelToken.sleep", lambda *_: None)
    simple_log().write(projects)
    with Collector() as made:
        yield made


@pytest.mark.parametrize(
    ("given", "path"),
    [("", "/v1/traces"), ("/", "/v1/traces"), ("/v1/traces/", "/v1/traces"), ("/api/otel", "/api/otel/v1/traces")],
)
def test_a_base_url_or_a_full_one_is_taken(cli, collector, given, path):
    outcome = cli("trace", "--otlp", collector.url + given)
    assert outcome.out.startswith(f"Sent 9 spans to {collector.url}{path}, without content.\nTrace id: ")
    assert [(each.path, each.headers["content-type"]) for each in collector.requests] == [
        (path, "application/x-protobuf")
    ]


@pytest.mark.parametrize(
    "address",
    [
        "",
        "{host}",
        "grpc://{host}",
        "http://",
        "http://{host}x",
        "http://[",
        "http://me:pw@{host}",
        "http://{host}?k=pw",
    ],
)
def test_a_bad_address_is_wrong_usage(cli, collector, address):
    error = cli.error("trace", "--otlp", address.format(host=collector.url.removeprefix("http://")))
    assert ("address" in error, "pw" in error, collector.requests) == (True, False, [])


def test_nothing_in_the_environment_redirects_or_drops_spans(cli, collector, monkeypatch, write_settings):
    with Collector() as other:
        write_settings(otlpUrl=other.url)
        for name in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        assert (cli("trace").status, collector.requests) == (0, [])
        cli.json("trace", "--otlp", collector.url)
        usual = collector.requests.pop().body
        variables = {
            "SDK_DISABLED": "true",
            "TRACES_SAMPLER": "always_off",
            "ATTRIBUTE_COUNT_LIMIT": "1",
            "ATTRIBUTE_VALUE_LENGTH_LIMIT": "1",
            "SPAN_EVENT_COUNT_LIMIT": "0",
            "RESOURCE_ATTRIBUTES": "a=b",
        }
        for name, value in variables.items():
            monkeypatch.setenv(f"OTEL_{name}", value)
        cli.json("trace", "--otlp", collector.url)
        assert (collector.bytes, other.requests) == (usual, [])


def test_headers_are_sent_and_never_shown_or_stored(cli, collector, monkeypatch, home):
    (home / ".netrc").write_text("machine 127.0.0.1 login me password other")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "unused=1")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "Authorization=Basic%20walrus==, x-org = a b,")
    collector.answers = [Answer(401, b"walrus== is not known", TEXT)]
    error = cli.error("trace", "--otlp", collector.url, status=1)
    assert "401 Unauthorized ([REDACTED] is not known). Check the credentials in OTEL_EXPORTER_OTLP_HEADERS" in error
    headers = collector.requests.pop().headers
    assert (headers["authorization"], headers["x-org"], "unused" in headers) == ("Basic walrus==", "a b", False)
    for bad in ("a=1,Bearer walrus", "a=1,b=walrus%0Ac:d", "a=1,b=walrus密"):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", bad)
        outcome = cli("trace", "--otlp", collector.url)
        assert (outcome.status, "Entry 2" in outcome.err, "walrus" in outcome.err) == (2, True, False)
    assert not [path for path in (home / "app").rglob("*.*") if b"walrus" in path.read_bytes()]


@pytest.mark.parametrize(
    ("answer", "words", "tries"),
    [
        (Answer(400, Status(message="bad span").SerializeToString()), "400 Bad Request (bad span).", 1),
        (Answer(404, b'{"detail": "No route"}', TEXT), "404 Not Found (No route). Check that this is", 1),
        (Answer(500, b"<html>\n<h1>Oops"), "500 Internal Server Error. Try again later.", 1),
        (Answer(503, b"full\n\x1b[2Jqueue", TEXT), "503 Service Unavailable (full queue).", 3),
        (Answer(429, headers={"Retry-After": "60"}), "429 Too Many Requests.", 1),
        (Answer(307, headers={"Location": "/login?state=1"}), "307 Temporary Redirect (/login). A redirect is not", 1),
        (Answer(200, b"<!doctype html><title>Sign in"), "answered with a web page", 1),
        (Answer(200, b"Welcome to the shop", TEXT), "did not answer in OTLP", 1),
        (Answer(None, b"\x00\x00\x06\x04\x00\x00"), "gave no HTTP answer", 1),
        (partial(rejected_spans=2, error_message="too old"), "rejected 2 of 9 spans (too old).", 1),
        (Answer(body=b'{"partialSuccess": {"rejectedSpans": "3"}}'), "rejected 3 of 9 spans.", 1),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(cli, collector, answer, words, tries):
    collector.answers = [answer]
    outcome = cli("trace", "--otlp", collector.url, "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n"), len(collector.requests)) == (1, "", 1, tries)
    assert words in outcome.err


def test_a_collector_that_is_down_silent_or_not_secure_is_named(cli, collector, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert "refused the connection" in cli.error("trace", "--otlp", down, status=1)
    assert "http rather than https" in cli.error("trace", "--otlp", collector.url.replace("http", "https"), status=1)
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.05)
    collector.answers = [Answer(gate=(gate := threading.Event()))]
    assert "timed out" in cli.error("trace", "--otlp", collector.url, status=1)
    gate.set()


@pytest.mark.parametrize(
    "answer", [Answer(202, b"{}"), Answer(body=b"OK"), partial(), partial(error_message="slow down")]
)
def test_other_ways_to_say_yes_are_taken(cli, collector, answer):
    collector.answers = [answer]
    outcome = cli("trace", "--otlp", collector.url)
    assert (outcome.status, "slow down" in outcome.err) == (0, b"slow" in answer.body)


def test_a_busy_collector_is_waited_for_and_a_late_failure_says_how_far_it_got(cli, collector, monkeypatch):
    monkeypatch.setattr(encoding, "MAX_BATCH_SPANS", 3)
    collector.answers = [Answer(), *[Answer(503)] * 6, Answer(), Answer(500)]
    assert cli.error("trace", "--otlp", collector.url, status=1).endswith("6 of 9 spans had been sent.")
