"""However a log is split into appends, following it gives what one reading gives."""

import json
import os
import random
from itertools import pairwise

import pytest

from codeagent_eval.sources.following import Follower
from codeagent_eval.sources.registry import READERS
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog, dated_id, exited

SEEDS = range(40)
JUNK = [b"\n", b"not json\n", b'{"type": "user", "message": 7}\n', b'{"type": "from-the-future"}\n', b" \r\n"]


def entry_of(agent, path):
    (entry,) = READERS[agent].entries([path], {})
    return entry


def assert_follows(follower, agent, path):
    entry = entry_of(agent, path)
    (whole,) = READERS[agent].read([entry], detail=False)
    followed = follower.read(entry)
    assert followed == whole
    return followed, whole


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def pieces_of(log, chance):
    """Cuts a log, with some junk in it, anywhere: between lines, just before a line break, and within a character."""
    lines = [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in log.records]
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randrange(1, len(lines) + 1), chance.choice(JUNK))
    data = b"".join(lines)
    breaks = [at for at, byte in enumerate(data) if byte == ord("\n")]
    cuts = {chance.choice((at, at + 1, chance.randrange(len(data)))) for at in breaks if chance.random() < 0.4}
    bounds = sorted({0, *cuts, len(data)})
    return [data[start:end] for start, end in pairwise(bounds)]


def grow_and_compare(agent, main, logs, chance):
    """Appends to the files in a random order. Returns the number of whole readings."""
    waiting = {path: pieces_of(log, chance) for path, log in logs.items()}
    follower = Follower(READERS[agent])
    readings = []
    path = main
    while waiting:
        append(path, waiting[path].pop(0))
        readings.append(assert_follows(follower, agent, main))
        waiting = {path: pieces for path, pieces in waiting.items() if pieces}
        path = chance.choice(list(waiting) or [main])
    assert all(followed == whole for followed, whole in readings), "Later lines changed an earlier reading."
    return follower.whole_readings


def claude_work(log, chance, *, is_main, shared):
    """Writes random records. With `shared`, some bear ids that other files have too."""
    name = log.common.get("agentId", "main")
    points = []

    def prompt():
        points.append(log.last_uuid)
        log.user("修好 the test")

    def rewind():
        log.last_uuid = chance.choice(points)
        prompt()

    def search():
        call = f"search-{name}-{len(log.records)}"
        log.reply([{"type": "tool_use", "id": call, "name": "WebSearch", "input": {}}])
        log.result(call, toolUseResult={"searchCount": 2, "agentId": f"{name}-child"})

    def split_reply():
        reply_id = f"split-{name}-{len(log.records)}"
        log.reply("One", id=reply_id, tokens=usage(output=1)).reply("Two", id=reply_id, tokens=usage(output=9))

    actions = [
        prompt,
        rewind,
        search,
        split_reply,
        lambda: log.tool("Bash", "1 failed", chance.random() < 0.5, command="pytest"),
        lambda: log.reply("Again", id=f"reused-{name}", model=f"model-{name}", requestId=f"r{len(log.records)}"),
        lambda: log.add("system", subtype="api_error", error={"status": 529}, retryAttempt=chance.randrange(1, 3)),
        lambda: log.add("system", subtype=chance.choice(["compact_boundary", "turn_duration"])),
        lambda: log.records.append(chance.choice(log.records)),
    ]
    if is_main or shared:
        actions += [
            lambda: log.raw(type="custom-title", customTitle=f"{name} {len(log.records)}"),
            lambda: log.raw(type="cost-state", totalCostUSD=len(log.records), startTime="1"),
        ]
    if shared:
        actions += [
            lambda: log.reply(name, id="everyones", tokens=usage(output=len(log.records))),
            lambda: log.user(name, uuid="everyones-uuid"),
            lambda: log.reply(name, isSidechain=True, agentId="a"),
            lambda: log.result("call", toolUseResult={"agentId": "b"}).result(name, toolUseResult={"agentId": "b"}),
            lambda: log.raw(type="assistant", message={"content": name, "usage": usage()}),
        ]
    prompt()
    for action in chance.choices(chance.sample(actions, len(actions) * 2 // 3), k=14):
        action()
    return log


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_split_of_claude_codes_logs(tmp_path, seed, shared):
    chance = random.Random(seed)
    main = tmp_path / "s1.jsonl"
    logs = {main: claude_work(ClaudeLog(), chance, is_main=True, shared=shared)}
    for name in "ab":
        log = ClaudeLog(agentId=name, isSidechain=True)
        path = tmp_path / "s1" / "subagents" / f"agent-{name}.jsonl"
        logs[path] = claude_work(log, chance, is_main=False, shared=shared)
    grow_and_compare("claude-code", main, logs, chance)


def codex_work(log, chance):
    def script():
        call = f"script-{log.clock}"
        log.call("exec", call_id=call, input='await tools.exec_command({cmd: "ls"})')
        if chance.random() < 0.5:
            log.event("exec_command_end", call_id=f"exec-{log.clock}", command=["ls"], exit_code=1)
        log.output(call, chance.choice(["Script completed\nOutput:\nok", "Script failed\nOutput:\nno"]))

    actions = [
        script,
        lambda: log.user("修好 the test"),
        lambda: log.turn("make"),
        lambda: log.call("exec_command", exited(1), cmd="pytest"),
        lambda: log.call("exec_command", cmd="rm x", sandbox_permissions="require_escalated"),
        lambda: log.spend(response=f"response-{log.clock}"),
        lambda: log.message("assistant", "Summary").spend().add("compacted", message="Summary"),
        lambda: log.event("thread_rolled_back", num_turns=1),
        lambda: log.event("stream_error", message="Reconnecting... 1/5"),
        lambda: log.event(chance.choice(["turn_aborted", "task_complete"])),
        lambda: log.event("task_started", turn_id=f"external-import-turn-{log.clock}").reply("Imported"),
    ]
    for action in chance.choices(chance.sample(actions, 7), k=10):
        action()
    return log


@pytest.mark.parametrize("kind", ["plain", "fork"])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_split_of_a_codex_log(tmp_path, seed, kind):
    chance = random.Random(seed)
    turn_ids = chance.choice(["named", "dated", None])
    log = CodexLog(dated_id(1), turn_ids=turn_ids, paginated=seed % 2).turn("first")
    if kind == "fork":
        if chance.random() < 0.5:
            log.write(tmp_path)
        log = log.fork(None)
    path = log.write(tmp_path)
    path.unlink()
    grow_and_compare("codex", path, {path: codex_work(log, chance)}, chance)


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_log_that_only_grows_is_read_whole_once(tmp_path, agent):
    if agent == "codex":
        log = CodexLog().turn("first")
        main = log.write(tmp_path)
        logs = {main: log.turn("second").turn("third")}
    else:
        log = ClaudeLog().user("Start")
        main = log.write(tmp_path)
        subagent = ClaudeLog(agentId="a", isSidechain=True).user("Look").reply("One").reply("Two").reply("Three")
        logs = {main: log.tool("Task").reply("Done").user("More"), tmp_path / "s1/subagents/agent-a.jsonl": subagent}
    follower = Follower(READERS[agent])
    assert_follows(follower, agent, main)
    rest = {path: each.text.encode()[path.stat().st_size if path.exists() else 0 :] for path, each in logs.items()}
    for start in range(0, max(map(len, rest.values())), 97):
        for path, data in rest.items():
            if data[start:]:
                append(path, data[start : start + 97])
                assert_follows(follower, agent, main)
    assert follower.whole_readings == 1


def shrink(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))


def rewrite_longer(path):
    simple_log(prompt="Fix the other test").user("More").write(path.parent)


def rewrite_as_long(path):
    path.write_text(path.read_text().replace("login", "LOGIN"))
    os.utime(path, ns=(1, 1))


def replace(path):
    simple_log(prompt="Fix the other test").user("More").write(path.parent, "new").replace(path)


def remove_subagent(path):
    (path.parent / "s1/subagents/agent-a.jsonl").unlink()


def go_on_after_a_whole_record(path):
    append(path, b"junk\n")


def recode(path):
    path.write_text(path.read_text(), encoding="utf-16")


@pytest.mark.parametrize(
    "change", [shrink, rewrite_longer, rewrite_as_long, replace, remove_subagent, go_on_after_a_whole_record, recode]
)
def test_any_other_change_has_the_log_read_whole(tmp_path, change):
    path = simple_log().write(tmp_path)
    path.write_text(path.read_text().rstrip())
    ClaudeLog(agentId="a", isSidechain=True).user("Look").reply("Seen").write(tmp_path, "s1/subagents/agent-a.jsonl")
    follower = Follower(READERS["claude-code"])
    before, _ = assert_follows(follower, "claude-code", path)
    change(path)
    after, _ = assert_follows(follower, "claude-code", path)
    assert follower.whole_readings == 2
    assert after != before
