import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.core.model.session import (
    CallStatus,
    Session,
    Step,
    StepKind,
    Subagent,
    Tokens,
    ToolCall,
    ToolKind,
    Usage,
)
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.export.atif import to_atif
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.atif_file import read, write
from tests.support.sessions import NO_SPEND, agent, call, session, user

ROOT_KEYS = {"schema_version", "session_id", "trajectory_id", "agent", "steps", "final_metrics", "extra"}
STEP_KEYS = {"step_id", "source", "message", "timestamp", "is_copied_context", "extra"}
AGENT_KEYS = {"model_name", "reasoning_content", "tool_calls", "observation", "metrics"}

# Text that a reader of other harnesses' files would act on.
texts = st.text("ab \n\u2028é😀", max_size=8) | st.sampled_from(["<returncode>1</returncode>", "<system-reminder>"])
times = st.none() | st.integers(0, 2**42)
calls = st.builds(
    ToolCall,
    id=st.sampled_from(["", "a", "b"]),
    name=st.sampled_from(["Bash", "Edit", "mystery"]),
    kind=st.sampled_from(ToolKind),
    arguments=st.dictionaries(st.sampled_from(["command", "path", "keystrokes"]), texts),
    command=st.none() | texts,
    paths=st.lists(texts, max_size=2).map(tuple),
    status=st.sampled_from(CallStatus),
    output=texts,
    duration_ms=times,
)
call_lists = st.lists(calls, max_size=3)
requests = st.sampled_from(["r1", "r2", "r3"])
common = {"id": st.just("s"), "text": texts, "timestamp": times}
steps = st.builds(Step, kind=st.sampled_from(StepKind), **common) | st.builds(
    Step, kind=st.just(StepKind.REPLY), thinking=texts, calls=call_lists, request=st.none() | requests, **common
)
usages = st.builds(
    Usage,
    request=requests,
    tokens=st.builds(Tokens, *[st.integers(0, 400_000)] * 4),
    model=st.sampled_from([None, "gpt-4o", "claude-sonnet-4-5"]),
)
sessions = st.builds(
    Session,
    agent=st.just("test"),
    native_id=texts,
    path=st.just(""),
    steps=st.lists(steps, max_size=6),
    copied_steps=st.integers(0, 2),
    hidden_calls=call_lists,
    subagents=st.lists(st.builds(Subagent, id=st.sampled_from(["x", "y"]), calls=call_lists), max_size=3),
    usage=st.lists(usages, max_size=4),
)


def assert_valid(document):
    """The rules of Harbor's models that an export could break."""
    assert document.keys() <= ROOT_KEYS | {"subagent_trajectories"}
    assert [step["step_id"] for step in document["steps"]] == list(range(1, max(2, len(document["steps"]) + 1)))
    for step in document["steps"]:
        assert step.keys() <= STEP_KEYS | (AGENT_KEYS if step["source"] == "agent" else set())
        ids = {each["tool_call_id"] for each in step.get("tool_calls", ())}
        assert {each["source_call_id"] for each in step.get("observation", {}).get("results", ())} <= ids
    embedded = document.get("subagent_trajectories", [])
    assert len({each["trajectory_id"] for each in embedded}) == len(embedded)
    for each in embedded:
        assert_valid(each)


def round_trip(original, folder):
    document = to_atif(original, PriceBook().spend(original.usage))
    assert_valid(document)
    copy = read(write(folder / "export.json", document))
    before, after = (structs.replace(PriceBook().spend(each.usage), charges=()) for each in (original, copy))
    assert (after, copy.warnings) == (before, [])
    return copy


def outline(found, describe):
    return (
        [(step.kind, step.timestamp, [*map(describe, step.calls)]) for step in found.steps],
        [[*map(describe, each.calls)] for each in found.subagents],
        [*map(describe, found.hidden_calls)],
    )


@given(sessions)
def test_reading_an_export_gives_the_session_back(tmp_path_factory, original):
    def describe(each):
        return structs.replace(each, id="", started_at=None)

    copy = round_trip(original, tmp_path_factory.mktemp("export"))
    assert outline(copy, describe) == outline(original, describe)
    assert [(step.text, step.thinking) for step in copy.steps] == [(s.text, s.thinking) for s in original.steps]
    assert copy.copied_steps == min(original.copied_steps, len(original.steps))


def test_an_empty_session_is_valid(tmp_path):
    assert round_trip(session(), tmp_path).steps == []
    assert "timestamp" not in to_atif(session(user(at=2**48 - 1)), NO_SPEND)["steps"][0]


def test_title_project_and_parent_call_come_back(tmp_path):
    subagents = [Subagent(id="x", parent_call_id="id")]
    copy = round_trip(session(user(), agent("", call("Task")), title="T", project="/p", subagents=subagents), tmp_path)
    assert (copy.title, copy.project, copy.subagents) == ("T", "/p", subagents)
    assert copy.native_id.startswith("test-s-")


def test_secrets_are_removed_everywhere():
    key = "ghp_" + "a1B2" * 9
    leaks = [
        call("Bash", output=key, command=f"echo {key}"),
        call("login", nested=[{"password": "hunter2", key: 1}]),
        call("Read", output="ANY_NAME=hunter2", file_path=".env"),
        call("Write", file_path=".env", content="ANY_NAME=hunter2"),
    ]
    reply = agent(key, *leaks)
    reply.thinking = key
    original = session(user(key), reply, title=key, hidden_calls=leaks, subagents=[Subagent(id="x", calls=leaks)])
    written = json.dumps(to_atif(original, NO_SPEND))
    assert key not in written
    assert "hunter2" not in written
    assert leaks[0].output == key


@pytest.mark.parametrize("source", ["agent-logs/real/claude-code", "agent-logs/real/atif", "latest"])
def test_the_samples_come_back(shared, sample_db, tmp_path, source):
    def describe(each):
        return each.name, each.kind, each.status

    entries = scan([Location(str(shared / source if "/" in source else sample_db(source)))], {}).entries
    readings = (reading for entry in entries for reading in READERS[entry.agent].read([entry], detail=True))
    originals = [reading.session for reading in readings if reading.session]
    assert originals
    for original in originals:
        copy = round_trip(original, tmp_path)
        assert [step.kind for step in copy.steps] == [step.kind for step in original.steps]
        assert outline(copy, describe)[1:] == outline(original, describe)[1:]
        assert [*map(describe, copy.calls)] == [*map(describe, original.calls)]


@pytest.mark.parametrize("fact", ["lacks_tokens", "lacks_results", "is_over"])
def test_what_a_log_lacks_and_that_it_is_over_survive_an_export(tmp_path, fact):
    original = structs.replace(session(user("Fix the cart"), agent("Done.")), **{fact: True})
    assert getattr(read(write(tmp_path / "run.json", to_atif(original, NO_SPEND))), fact) is True
