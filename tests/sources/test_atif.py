import csv
import json
import tarfile

import pytest

from codeagent_eval.core.model.session import Replacement, Tokens
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.sources.atif.reader import AtifReader
from tests.support.atif_file import agent, call, delegation, read, result, trajectory, user, write

UUID = "9b36227a-9f80-41e5-a419-5cfed5a34b5b"


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def load(logs):
    return lambda *steps, **fields: read(write(logs / "trajectory.json", trajectory(*steps, **fields)))


def spent(session):
    assert len({each.request for each in session.usage}) == len(session.usage)
    return Tokens.sum(each.tokens for each in session.usage)


def helper(name="helper", **fields):
    return trajectory(user(name), agent(calls=[call(command="ls")], tokens=(30, 3)), trajectory_id=name, **fields)


def test_a_folder_yields_its_trajectories_and_names_other_conversations(cli, logs):
    late = trajectory(user("x" * 2**21), agent(), session_id="late")
    write(logs / "late.json", {"steps": late["steps"]} | late)
    write(logs / "plain.json", trajectory(user(), agent(), session_id="plain"))
    write(logs / "quoting.json", {"result": trajectory(user(), agent())})
    write(logs / "other.json", {"steps": [], "schema_version": 2})
    (logs / "broken.json").write_text("{")
    for name in ("auth.json", ".credentials.json", "oauth_creds.json", "storage/part/m/p.json"):
        write(logs / name, trajectory(user(name), agent()))
    assert sorted(name.partition("-")[0] for name in cli.sessions("--source", logs)) == ["late", "plain"]
    warnings = cli("sessions", "--source", logs).err.splitlines()
    assert len(warnings) == 2  # the other is p.json
    assert "quoting.json is not a session file" in warnings[0]


def test_a_half_written_file_says_so(cli, logs):
    path = write(logs / "t.json", trajectory(user(), agent()))
    path.write_text(path.read_text()[:-9])
    assert "damaged or half-written" in cli("sessions", "--source", path).err


def test_a_bad_step_costs_only_itself(load):
    deep = json.loads('{"a":' * 200 + "1" + "}" * 200)
    session = load(user("half \ud83d"), agent(tool_calls=7), agent(calls=[call(x=deep)]), agent("last"))
    assert [step.text for step in session.steps] == ["half \ufffd", "last"]
    assert str(session.warnings[0]).startswith("Skipped 2 steps of trajectory.json, starting with step 2")


def test_the_id_survives_growth_and_moves_and_tells_runs_apart(logs):
    opening = (user(), agent("Looking", tokens=(5, 1)))
    first = read(write(logs / "a.json", trajectory(*opening)))
    grown = read(write(logs / "moved" / "b.json", trajectory(*opening, user("More"), agent(), totals=(9, 2))))
    other = read(write(logs / "run.json", trajectory(user(), agent("Reading", tokens=(5, 1)))))
    assert first.native_id == grown.native_id != other.native_id
    assert other.native_id.startswith("run-")
    assert first.usage[0].request == grown.usage[0].request != other.usage[0].request


@pytest.mark.parametrize(
    ("name", "fields", "is_used"),
    [
        ("t", {"trajectory_id": UUID}, True),
        (UUID, {"session_id": UUID}, True),
        ("t", {"session_id": UUID}, False),
        ("main", {"session_id": "main", "trajectory_id": "main"}, False),
    ],
)
def test_only_an_id_made_to_be_unique_stands_alone(logs, name, fields, is_used):
    session = read(write(logs / f"{name}.json", trajectory(user(), agent(), **fields)))
    assert (session.native_id in fields.values()) is is_used


def test_tokens_fall_into_four_buckets(load):
    extra = {"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    metrics = {"prompt_tokens": 100, "completion_tokens": 5, "cached_tokens": 60, "extra": extra}
    session = load(agent(metrics=metrics, model_name="other"), agent(tokens=(1, 1, 9)))
    assert [(each.model, each.tokens, each.cache_write_1h) for each in session.usage] == [
        ("other", Tokens(10, 5, 60, 30), 20),
        ("gpt-4o", Tokens(0, 1, 9, 0), 0),
    ]


@pytest.mark.parametrize(
    ("totals", "expected"),
    [
        (None, Tokens(60, 10, 40)),
        ((0, 0), Tokens(60, 10, 40)),
        ((150, 12), Tokens(110, 12, 40)),
        ((150, 12, 140), Tokens(10, 12, 140)),
        ((50, 5, 20), Tokens(30, 5, 20)),
    ],
)
def test_stated_totals_win_over_the_steps(load, totals, expected):
    assert spent(load(user(), agent(tokens=(100, 10, 40)), totals=totals)) == expected


def test_totals_alone_are_not_priced_as_one_long_prompt(load):
    session = load(user(), agent(), totals=(1_000_003, 77, 900_001))
    assert spent(session) == Tokens(100_002, 77, 900_001)
    assert max(each.tokens.prompt for each in session.usage) <= 128_000
    assert PriceBook().spend(load(user(), agent()).usage).tokens is None


@pytest.mark.parametrize(("last_totals", "expected"), [((400, 40), Tokens(400, 40)), (None, Tokens(320, 32))])
@pytest.mark.parametrize("link", [{"continued_trajectory_ref": "t.cont-1.json"}, {}])
def test_a_continuation_is_one_session(cli, logs, link, last_totals, expected):
    compaction = {"source": "system", "message": "", "extra": {"context_management": {"type": "compaction"}}}
    main = write(logs / "t.json", trajectory(user(), agent(tokens=(100, 10)), compaction, totals=(120, 12), **link))
    copied = [user(is_copied_context=True), agent(tokens=(100, 10), is_copied_context=True)]
    more = write(logs / "t.cont-1.json", trajectory(*copied, agent(tokens=(200, 20)), totals=last_totals))
    session = read(main)
    assert [step.kind for step in session.steps] == ["prompt", "reply", "compaction", "reply"]
    assert (spent(session), session.warnings) == (expected, [])
    assert AtifReader().entries([more], {}) == AtifReader().entries([main], {})
    assert len(cli.sessions("--source", logs)) == 1


@pytest.mark.parametrize(("totals", "prompt"), [(None, 160), ((170, 20), 170), ((100, 10), 100)])
def test_embedded_subagents_count_once(load, totals, prompt):
    embedded = helper(subagent_trajectories=[helper("inner")])
    steps = (delegation((100, 10), trajectory_id="helper"), delegation(trajectory_id="helper"))
    session = load(*steps, subagent_trajectories=[embedded], totals=totals)
    found = [(each.id, each.parent_call_id, len(each.calls)) for each in session.subagents]
    assert (found, spent(session).prompt) == ([("helper", "c1", 1), ("inner", None, 1)], prompt)


@pytest.mark.parametrize("name", ["trajectory.subagent-1.json", "helpers/one.json"])
def test_a_subagent_in_its_own_file_sits_under_its_parent(cli, logs, load, name):
    write(logs / name, helper())
    session = load(user(), delegation((100, 10), trajectory_path=name), delegation(trajectory_path=name))
    assert (len(session.subagents), spent(session).prompt) == (1, 130)
    (summary,) = cli.sessions("--source", logs).values()
    assert summary["tokens"]["input"] == 130


def test_a_subagent_whose_parent_has_an_unusual_name_still_counts_once(cli, logs):
    write(logs / "helper.json", helper())
    write(logs / "main.json", trajectory(user(), delegation((100, 10), trajectory_path="helper.json")))
    assert sum(each["tokens"]["input"] for each in cli.sessions("--source", logs).values()) == 130


def test_a_summariser_is_paid_for_but_is_no_subagent(logs, load):
    write(logs / "trajectory.summarization-1-summary.json", helper())
    session = load(user(), agent(tokens=(100, 10)))
    assert (session.subagents, spent(session).prompt) == ([], 130)


@pytest.mark.parametrize("reference", ["../out.json", "https://example.invalid/t.json", "auth.json", "no.json", "\0"])
def test_references_stay_inside_the_folder(logs, load, reference):
    write(logs.parent / "out.json", helper())
    write(logs / "auth.json", helper())
    session = load(delegation(trajectory_path=reference))
    assert (session.subagents, session.usage, len(session.warnings)) == ([], [], 1)


def test_a_reference_to_itself_ends(load):
    session = load(delegation((5, 1), trajectory_path="trajectory.json"), continued_trajectory_ref="trajectory.json")
    assert (len(session.steps), session.subagents, spent(session)) == (1, [], Tokens(5, 1))


def test_sidechain_steps_are_a_subagents(load):
    side = {"is_sidechain": True, "agent_id": "a1"}
    session = load(user(), user("Explore", extra=side), agent(calls=[call()], tokens=(7, 1), extra=side), agent())
    assert (len(session.steps), session.calls, spent(session)) == (2, [], Tokens(7, 1))
    assert [(each.id, len(each.calls)) for each in session.subagents] == [("a1", 1)]


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "target"),
    [
        ("execute_bash", {"command": "ls"}, "shell", "ls"),
        ("exec_command", {"cmd": "ls"}, "shell", "ls"),
        ("bash_command", {"keystrokes": "ls\n"}, "shell", "ls"),
        ("bash_command", {"keystrokes": ""}, "other", ""),
        ("run", {"command": "ls"}, "shell", "ls"),
        ("run", {"query": "q"}, "other", "q"),
        ("str_replace_editor", {"command": "view", "path": "a"}, "read", "a"),
        ("file_editor", {"command": "insert", "path": "a"}, "edit", "a"),
        ("create", {"filename": "a"}, "write", "a"),
        ("create", {"title": "issue"}, "other", "issue"),
        ("apply_patch", {"input": "*** Update File: a\n"}, "edit", "a"),
        ("search_dir", {"search_term": "x"}, "search", "x"),
        ("TodoWrite", {}, "other", ""),
    ],
)
def test_kinds(load, name, arguments, kind, target):
    (found,) = load(agent(calls=[call(name, **arguments)])).calls
    assert (found.kind, found.target) == (kind, target)


def test_an_editors_changes_are_read(load):
    create = call("str_replace_editor", command="create", path="a", file_text="x")
    replace = call("str_replace_editor", "c2", command="str_replace", path="a", old_str="x", new_str="y")
    replace["arguments"] = json.dumps(replace["arguments"])
    written, edited = load(agent(calls=[create, replace])).calls
    assert (written.content, edited.replacements) == ("x", (Replacement("x", "y"),))


@pytest.mark.parametrize(
    ("name", "content", "extra", "status"),
    [
        ("bash", '{\n  "returncode": 0,\n  "output": ""\n}\nBe brief.', None, "ok"),
        ("bash", "all fine", None, "unknown"),
        ("bash", "<returncode>0</returncode>\n<output>\nExit code 1\n</output>", None, "ok"),
        ("bash", "<returncode>2</returncode>", {"is_error": False}, "failed"),
        ("bash", '{"returncode": -9, "output_head": "a", "output_tail": "z"}', None, "failed"),
        ("bash", '{"returncode": -1, "output": "", "exception_info": "action was not executed"}', None, "unknown"),
        ("bash", '{"output": "", "metadata": {"exit_code": 1}}', None, "failed"),
        ("bash", "The last command <command>x</command> timed out and has been killed.", None, "failed"),
        ("bash", "Chunk ID: 1a\nWall time: 1.5 seconds\nProcess exited with code 1\nOutput:\n", None, "failed"),
        ("bash", "Chunk ID: 1a\nWall time: 1.5 seconds\nProcess running with session ID 4\n", None, "unknown"),
        ("bash", "x\n[The command completed with exit code 0.]\n[Current working directory: /]", None, "ok"),
        ("bash", "x\n[Command finished with exit code -1]", None, "unknown"),
        ("bash", "Output: x\nExit Code: 3\nSignal: (none)", None, "failed"),
        ("bash", "log:\nExit Code: 3\nand more", None, "unknown"),
        ("bash", "x", {"metadata": {"exit_code": 1}}, "failed"),
        ("bash", "The user doesn't want to proceed", {"is_error": True}, "refused"),
        ("Read", "Exit code 1\n", None, "unknown"),
        ("Read", "x", {"tool_result_is_error": False}, "ok"),
        ("Read", "x\n\n[error] tool reported failure", None, "failed"),
        ("Edit", "The file a.py has been updated.", None, "ok"),
        ("str_replace", "ERROR:\nNo replacement was performed", None, "failed"),
        ("apply_patch", "apply_patch verification failed: x", None, "failed"),
    ],
)
def test_statuses(load, name, content, extra, status):
    assert load(agent(calls=[call(name)], results=[result(content, extra=extra)])).calls[0].status == status


def test_output_loses_its_wrapping(load):
    contents = ['{"returncode": 1, "output": "a\\nb"}', "Exit code: 0\nWall time: 0.25 seconds\nOutput:\nfine"]
    session = load(*(agent(calls=[call()], results=[result(each)]) for each in contents))
    assert [(each.output, each.duration_ms) for each in session.calls] == [("Exit code 1\na\nb", None), ("fine", 250)]


@pytest.mark.parametrize(
    ("results", "outputs"),
    [
        ([result("a", None), result("b", None)], ["a", "b"]),
        ([result("b", None), result("a")], ["a", "b"]),
        ([result("screen", None)], ["", "screen"]),
    ],
)
def test_results_without_a_call_id(load, results, outputs):
    session = load(agent(calls=[call(), call(call_id="c2")], results=results))
    assert [each.output for each in session.calls] == outputs


def test_a_result_sent_as_a_user_message_is_no_prompt(load):
    session = load(user(), agent(calls=[call()]), user("<returncode>1</returncode>"))
    assert (len(session.steps), session.calls[0].status) == (2, "failed")


def test_commands_in_a_raw_terminus_reply(load):
    session = load(agent(json.dumps({"commands": [{"keystrokes": "ls\n"}]}), results=[result("a.py", None)]))
    assert [(each.command, each.output, each.status) for each in session.calls] == [("ls", "a.py", "unknown")]


@pytest.mark.parametrize(
    ("message", "prompts", "title"),
    [
        ("<environment_context>x</environment_context>", 0, ""),
        ("# AGENTS.md instructions for /app", 0, ""),
        ("<system-reminder>x</system-reminder>", 0, ""),
        ("", 0, ""),
        ([{"type": "image", "source": {"path": "a.png"}}], 1, ""),
        ([{"type": "text", "text": "Fix"}, {"type": "audio"}, {"type": "text", "text": "it"}], 1, "Fix it"),
        ("<pr_description>\nConsider the following PR description:\nFix it</pr_description>Rules", 1, "Fix it"),
        (
            "You are an AI assistant tasked with solving command-line tasks.\n"
            "Task Description:\nFix it\n\nCurrent terminal state:\n$",
            1,
            "Fix it",
        ),
    ],
)
def test_prompts_and_titles(load, message, prompts, title):
    session = load({"source": "system", "message": "You are helpful"}, user(message), agent())
    assert (len(session.steps) - 1, session.title) == (prompts, title)


def test_times_are_kept_and_never_made_up(load):
    assert load(user(timestamp="1970-01-01T00:00:01Z"), agent(timestamp="1970-01-01T00:00:03")).span == (1000, 3000)
    assert load(user(), agent()).span is None


def test_real_samples_give_their_last_totals(cli, shared):
    root = (shared / "agent-logs" / "real" / "atif").resolve()
    found = {each["path"]: each for each in cli.sessions("--source", root).values()}
    assert len(found) == 3
    for folder in root.glob("*/agent"):
        last = next(folder.glob("*.cont-1.json"), folder / "trajectory.json")
        summary = found[str(folder / "trajectory.json")]
        assert (totals_of(summary), summary["warnings"]) == (stated_in(last), [])


def test_every_labelled_file_is_graded(cli, shared, tmp_path):
    with tarfile.open(shared / "labelled" / "trajectories.tar.xz") as archive:
        archive.extractall(tmp_path / "set", filter="data")
    with (shared / "labelled" / "labels.csv").open(encoding="utf-8") as file:
        names = [row["file"].removesuffix(".json") for row in csv.DictReader(file)]
    found = cli.sessions("--source", tmp_path / "set")
    assert sorted(found) == sorted(names)
    for name, summary in found.items():
        assert (summary["warnings"], summary["userMessages"]) == ([], 1)
        assert summary["grade"]
        assert totals_of(summary) == stated_in(tmp_path / "set" / "trajectories" / f"{name}.json")


def totals_of(summary):
    tokens = summary["tokens"]
    return tokens["input"] + tokens["cacheRead"] + tokens["cacheWrite"], tokens["output"], tokens["cacheRead"]


def stated_in(path):
    final = json.loads(path.read_bytes())["final_metrics"]
    return tuple(final.get(f"total_{name}_tokens", 0) for name in ("prompt", "completion", "cached"))
