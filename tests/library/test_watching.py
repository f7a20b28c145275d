"""The real watcher must report every change to a session, in a form that needs no full scan."""

from contextlib import contextmanager

import pytest

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import SourceChanged
from codeagent_eval.library.index import planning, watching
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.scan import named_locations, usual_locations
from codeagent_eval.store.collections import EVERYDAY
from tests.support.agent_logs import WRITERS
from tests.support.antigravity_log import AntigravityLog
from tests.support.copilot_log import CopilotLog
from tests.support.waiting import wait_for

# Agents write these files, given from the folder of the log, while they work.
OTHER_FILES = {
    "antigravity": ["chunks/transcript/00000000.jsonl", "../steps/3/output.json"],
    "cline": ["focus_chain.md"],
    "copilot": ["session.db", "checkpoints/index.md", "rewind-file-snapshots/index.json", "../../config.json"],
    "cursor transcript": ["../../mcps/server/tools/find.json"],
    "kimi": ["file-history/f0de@v1", "tasks/bash-1/task.json", "../../notify/state.json"],
    "older kimi": ["context.jsonl"],
    "qwen": ["a.runtime.json", "a.ledger.jsonl", "../memory/MEMORY.md"],
}


class Watched:
    def __init__(self, home):
        self.touched = set()
        self._library = LibraryRef(
            path=home / "app" / "library.db",
            collection=EVERYDAY,
            locations=tuple(usual_locations()),
            prices={},
            keep_transcripts=False,
        )

    def plan(self):
        return planning.plan(self._library, set(self.touched))

    def plan_with_changes(self):
        return wait_for(lambda: self.touched and (plan := self.plan()).changed and plan, seconds=20)


@contextmanager
def watched(home, cli, locations=None):
    cli.sessions()
    seen = Watched(home)
    bus = EventBus()
    bus.subscribe(SourceChanged, lambda event: seen.touched.add(event.path))
    watcher = watching.Watcher(locations or seen.plan().found, str(home / "app"), bus)
    try:
        yield seen, watcher
    finally:
        watcher.close()


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.02)


@pytest.mark.parametrize("agent", WRITERS)
def test_a_grown_session_is_read_without_a_full_scan_and_a_new_one_is_found(home, cli, agent):
    log = WRITERS[agent](home, "a", 1)
    with watched(home, cli) as (seen, watcher):
        watcher.poll(seen.plan().active_files, 0)
        wait_for(lambda: str(log) in seen.touched)  # The first poll has chosen its files.
        seen.touched.clear()
        for name in OTHER_FILES.get(agent, ()):
            (log.parent / name).parent.mkdir(parents=True, exist_ok=True)
            (log.parent / name).write_text("{}")
        WRITERS[agent](home, "a", 2)
        assert seen.plan_with_changes().is_partial, seen.touched
        grown = cli.sessions()["a"]
        assert (grown["userMessages"], grown["warnings"]) == (2, [])

        seen.touched.clear()
        new = WRITERS[agent](home, "b", 1)
        assert [entry.path for entry in seen.plan_with_changes().changed] == [str(new)]


@pytest.mark.parametrize("is_named", [False, True])
def test_a_row_in_copilots_database_alone_is_noticed(home, cli, is_named):
    log = CopilotLog().prompt("Fix the cart").reply("Done.")
    path = log.write(home, database=True)
    (home / ".profile").touch()
    with watched(home, cli, named_locations(str(home)) if is_named else None) as (seen, _):
        log.reply("The log does not have this yet.").write_rows(home)
        assert (seen.plan_with_changes().is_partial, seen.touched) == (True, {str(path)})
    cli.sessions()
    log.write(home)  # The request now gets its id from the log.
    assert cli.sessions()["s1"]["warnings"] == []


def test_a_row_in_antigravitys_database_alone_is_noticed(home, cli):
    log = AntigravityLog(home).prompt("Fix the cart").reply("Done.", stored=(100, 10, 0))
    path = log.write()
    with watched(home, cli) as (seen, _):
        log.only_stored(15, 3)._write_database()
        assert (seen.plan_with_changes().is_partial, seen.touched) == (True, {str(path)})
