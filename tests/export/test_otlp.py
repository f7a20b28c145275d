"""What is sent, as a receiver on loopback decodes it."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Session, Step, StepKind
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.export.otlp import content, encoding
from codeagent_eval.export.otlp.timeline import timeline
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.trace.building import Linked, spans_of
from codeagent_eval.trace.spans import Span, SpanKind
from tests.support.claude_log import START, ClaudeLog, simple_log, usage
from tests.support.collector import Collector, Request, attributes
from tests.support.model_server import Reply, verdict
from tests.support.troubled import failing_log


@pytest.fixture
def collector():
    with Collector() as made:
        yield made


@pytest.fixture
def send(cli, collector, projects):
    def send(log, *flags):
        log.write(projects)
        collector.requests.clear()
        return cli.json("trace", "--otlp", collector.url, *flags)

    return send


def evaluations(span):
    results = (attributes(each) for each in span.events if each.name == "gen_ai.evaluation.result")
    return {
        each["gen_ai.evaluation.name"]: (
            each.get("gen_ai.evaluation.score.value"),
            each["gen_ai.evaluation.score.label"],
        )
        for each in results
    }


def test_spans_follow_the_genai_conventions_and_carry_the_grade(send, collector, cli):
    printed = send(failing_log().reply("More.", tokens=usage(7, 5, read=100, write=20)))
    spans, summary = collector.spans, cli.sessions()["failing"]
    root, facts = spans[0], [attributes(each) for each in spans]
    assert [(s.span_id.hex(), s.parent_span_id.hex() or None, s.start_time_unix_nano // 10**6) for s in spans] == [
        (each["id"], each["parentId"], each["start"]) for each in printed["spans"]
    ]
    assert {each.trace_id.hex() for each in spans} == {printed["otlp"]["traceId"]}
    names = ["invoke_agent claude-code", "Turn 1", "chat claude-sonnet-4-5", "execute_tool Edit"]
    assert [each.name for each in spans[:4]] == names
    assert [each.get("gen_ai.operation.name") for each in facts[:4]] == ["invoke_agent", None, "chat", "execute_tool"]
    assert {each["gen_ai.conversation.id"] for each in facts} == {summary["id"]}
    assert (spans[2].kind, facts[2]["gen_ai.provider.name"]) == (root.SPAN_KIND_CLIENT, "anthropic")
    counts = ("input_tokens", "output_tokens", "cache_read.input_tokens", "cache_creation.input_tokens")
    assert [facts[-1][f"gen_ai.usage.{name}"] for name in counts] == [127, 5, 100, 20]
    assert sum(each.get(f"gen_ai.usage.{name}", 0) for each in facts for name in counts[:2]) == sum(
        summary["tokens"].values()
    )
    assert sum(each.get("codeagent_eval.cost_usd", 0) for each in facts) == pytest.approx(summary["costUsd"])
    assert (spans[5].status.code, facts[5]["error.type"]) == (root.status.STATUS_CODE_ERROR, "command")
    assert "loop" in [attributes(each)["codeagent_eval.finding.kind"] for each in spans[5].events]
    assert (facts[0]["codeagent_eval.grade"], facts[0]["codeagent_eval.outcome"]) == (summary["grade"], "failing")
    assert evaluations(root)["overall"] == (summary["score"], summary["grade"])
    assert evaluations(root)["outcome"] == (None, "failing")


def test_a_judges_grade_is_attached_only_while_it_covers_the_session(send, collector, cli, judge, projects):
    log = simple_log()
    log.write(projects)
    judge.script["single"] = Reply(verdict(summary="private words"))
    result = cli.json("evaluate", "--tier", "single")
    send(log)
    assert evaluations(collector.spans[0])["judged.overall"] == (result["overallScore"], result["grade"])
    assert b"private" not in collector.bytes
    send(log.user("More").reply("Done."))
    assert "judged.overall" not in evaluations(collector.spans[0])


def test_a_resend_makes_no_new_trace_even_after_the_session_grew(send, collector):
    def ids(log):
        send(log)
        return [(each.trace_id, each.span_id, each.parent_span_id) for each in collector.spans]

    log = failing_log()
    first, body = ids(log), collector.bytes
    assert (ids(log), collector.bytes) == (first, body)
    grown = ids(log.user("Again").tool("Bash", command="ls").reply("Done."))
    assert grown[: len(first)] == first
    assert [n for n, each in enumerate(collector.spans) if "codeagent_eval.grade" in attributes(each)] == [
        0,
        len(first),
    ]
    assert (len(set(grown)), len({each[0] for each in grown})) == (len(first) + 4, 1)
    assert not set(ids(failing_log("other", START + 10**6))[0][:2]) & set(first[0][:2])


def test_no_content_is_sent_unless_asked_for(send, collector):
    log = ClaudeLog(cwd="/home/private").user("private prompt").tool("private tool name")
    log.tool("Write", "private", file_path="/private.py", content="def private(:")
    for _ in range(3):
        log.tool("Bash", "private: 1 failed", True, command="sudo rm -rf /srv/private")
    log.reply("API Error: private", isApiErrorMessage=True).reply("private reply", model="/home/private/m.gguf")
    send(log)
    assert len(collector.spans[0].events) > 8
    assert b"private" not in collector.bytes
    send(log, "--content")
    for words in ("private prompt", "private reply", "rm -rf /srv/private", "private: 1 failed", "/home/private"):
        assert words.encode() in collector.bytes


def test_a_short_chinese_tool_name_is_sent_but_not_a_sentence_in_its_place(send, collector):
    name, sentence = "读取文件", "请把这个私人项目的全部文件都删除掉"
    send(ClaudeLog().user("Go").tool(name).tool(sentence))
    assert (name.encode() in collector.bytes, sentence.encode() in collector.bytes) == (True, False)


def test_content_is_redacted_and_bounded(send, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20heron-4-lantern")
    log = ClaudeLog().user("Use postgres://me:hunter2@db and heron-4-lantern \ud83d")
    log.tool("Bash", "DB_PASSWORD=otter-7-meadow", True, command="cat .env")
    log.tool("Bash", "word " * 20_000 + "otter-7-meadow refused", True, command="login otter-7-meadow")
    log.tool("Plan", items=['"quoted" ' * 300] * 40)
    send(log.reply("I tried otter-7-meadow."), "--content")
    assert [each for each in (b"hunter2", b"otter", b"heron") if each in collector.bytes] == []
    facts = [attributes(each) for each in collector.spans]
    assert max(len(str(value)) for each in facts for value in each.values()) == content.LONGEST_TEXT
    calls = [each for each in facts if "gen_ai.tool.name" in each]
    assert [json.loads(each["gen_ai.tool.call.arguments"]).popitem()[0] for each in calls] == [
        "command",
        "command",
        "excerpt",
    ]
    assert calls[1]["gen_ai.tool.call.result"].endswith("[REDACTED] refused")
    assert json.loads(facts[-1]["gen_ai.output.messages"])[0]["parts"][0]["content"] == "I tried [REDACTED]."


def test_a_big_trace_goes_in_batches(send, collector, monkeypatch):
    monkeypatch.setattr(encoding, "MAX_BATCH_BYTES", 100_000)
    log = ClaudeLog().user("Read them all")
    for n in range(300):
        log.tool("Read", "line\n" * 200, file_path=f"{n}.py")
    printed = send(log, "--content")
    assert [each.span_id.hex() for each in collector.spans] == [each["id"] for each in printed["spans"]]
    assert printed["otlp"]["spans"] == 602
    assert max(len(each.body) for each in collector.requests) <= 100_000


def untimed(native_id, path=""):
    kinds = (StepKind.PROMPT, StepKind.REPLY, StepKind.REPLY)
    steps = [Step(id=str(n), kind=kind, text="words") for n, kind in enumerate(kinds)]
    return Session(agent="atif", native_id=native_id, path=str(path), steps=steps)


def test_an_untimed_session_keeps_its_order_and_shares_no_span_id_with_its_sub_agents_trace(collector, tmp_path):
    def sent(session, *linked):
        spend = Spend(None, None)
        spans = spans_of(session, spend, linked=[Linked(each, spend) for each in linked])
        payload = encoding.encode(session, spans, grade_by_rules(session, spend), None, None)
        collector.requests = [Request("", {}, each.body) for each in payload.batches]
        return collector.spans

    os.utime(tmp_path, ns=(0, START * 10**6))
    spans = sent(untimed("parent", tmp_path), untimed("child"))
    starts = [each.start_time_unix_nano // 10**6 - START for each in spans if each.name == "chat"]
    assert starts == [0, 1, 2, 3]
    assert {attributes(each)["codeagent_eval.times"] for each in spans} == {"order"}
    assert not [name for each in spans for name in attributes(each) if "usage" in name or "cost" in name]
    assert not {each.span_id for each in spans} & {each.span_id for each in sent(untimed("child"))}


@given(st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(-5, 10**19), st.integers(0, 10**6)), max_size=12))
def test_any_times_become_valid_ones_inside_their_parents(shapes):
    spans, path = [Span(id="root", kind=SpanKind.SESSION, name="", session_id="")], ["root"]
    for n, (depth, start, length) in enumerate(shapes):
        path = [*path[: depth + 1], str(n)]
        end = None if start is None else start + length
        spans.append(
            Span(id=str(n), parent_id=path[-2], kind=SpanKind.TOOL, name="", session_id="", start=start, end=end)
        )
    times = timeline(spans, START)
    for span in spans:
        own, parent = times[span.id], times[span.parent_id or "root"]
        assert 0 < parent.start <= own.start <= own.end <= parent.end < 2**63 / 10**6
