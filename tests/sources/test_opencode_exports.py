"""Tests the file that `opencode export` writes."""

import json
import random

import pytest

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.opencode_store import OpenCodeStore, said

TWO_REQUESTS = {"input": 200, "output": 20, "cacheRead": 100, "cacheWrite": 10}
ONLY_1X = pytest.mark.parametrize("store", ["1.x"], indirect=True)


@pytest.fixture(params=["1.x", "2.x"])
def store(request, tmp_path):
    return OpenCodeStore(tmp_path / "all" / "data", request.param).chat("ses_a")


def read(path):
    (entry,) = scan([Location(str(path))], {}).entries
    (reading,) = READERS[entry.agent].read([entry], detail=True)
    return reading.session


def test_an_export_reads_as_its_database_does(store, tmp_path):
    exported, stored = read(store.export(tmp_path / "any name")), read(store.path)
    exported.path = stored.path
    assert exported == stored


def test_a_folder_of_exports(cli, store, tmp_path):
    store.export(tmp_path / "out" / "fix-auth-bug.json")
    store.chat("ses_b").export(tmp_path / "out" / "deeper" / "full.jsonl")
    found = cli.sessions("--source", tmp_path / "out")
    assert {key: row["tokens"] for key, row in found.items()} == {"ses_a": TWO_REQUESTS, "ses_b": TWO_REQUESTS}
    assert cli("sessions", "--source", tmp_path / "out").err == ""


@pytest.mark.parametrize("name", ["a.json", "z/z.json"])
def test_it_counts_once_beside_the_database_which_wins_a_tie(cli, store, tmp_path, name):
    store.export(tmp_path / "all" / name, title="An old title")
    (row,) = cli.json("sessions", "--source", tmp_path / "all")
    assert (row["title"], row["tokens"]) == ("A title", TWO_REQUESTS)
    store.reply(said("More."))
    (row,) = cli.json("sessions", "--source", tmp_path / "all")
    assert row["tokens"]["input"] == 300


@ONLY_1X
@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"Exporting session: ses_a\n{text}".encode(),
        lambda text: json.dumps(dict(reversed(json.loads(text).items()))).encode(),
    ],
)
def test_what_a_shell_or_a_tool_makes_of_it(store, tmp_path, rewrite):
    path = store.export(tmp_path / "a.json")
    before = read(path)
    path.write_bytes(rewrite(path.read_text()))
    assert read(path) == before


@ONLY_1X
def test_a_sanitized_export_has_no_folder_and_no_exit_codes(store, tmp_path):
    store.reply(store.tool(metadata={"redacted": "tool-state-metadata:prt_1"}, redacted="tool-input:prt_1"))
    session = read(store.export(tmp_path / "a.json", directory="[redacted:session-directory:ses_a]"))
    assert (session.project, [call.status for call in session.calls]) == (None, ["ok", "unknown"])


def test_unknown_records_are_counted_and_missing_tokens_are_noted(store, tmp_path):
    assert not read(store.path).lacks_tokens
    store.reply(said("Hello."), {"type": "hologram"}, tokens={}, finish="stop").message("oracle")
    session = read(store.export(tmp_path / "a.json"))
    assert "Skipped 2 records of unknown types in a.json (hologram, oracle)" in str(session.warnings[0])
    assert session.lacks_tokens


def test_an_export_cut_at_any_byte_is_named(store, tmp_path):
    path = store.export(tmp_path / "out" / "a.json")
    whole = path.read_bytes()
    for length in random.Random(1).sample(range(40, len(whole)), 25):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"a\.json is damaged or half-written"):
            read(path.parent)
