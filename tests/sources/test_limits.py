"""A log that is too large is refused once, by name, and costs only itself. One below the limits is read in full."""

import json
import tracemalloc

import msgspec
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.sources import jsonl, log_files
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.log_files import MB, OverLimitError, open_log
from tests.support.claude_log import simple_log
from tests.support.codex_log import CodexLog

ROLLOUT = "rollout-2026-02-02T10-00-00-big.jsonl.zst"
OBJECTS = msgspec.json.Decoder(dict)


def repeated(unit, megabytes):
    """Return a small compressed file of many frames that expands to about this size."""
    return zstandard.compress(unit * (MB // len(unit))) * megabytes


def wide_window():
    settings = zstandard.ZstdCompressionParameters(window_log=30)
    compressor = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return compressor.compress(b"{}\n") + compressor.flush()


@pytest.fixture
def folder(tmp_path):
    return simple_log().write(tmp_path / "logs").parent


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (ROLLOUT, lambda: repeated(b"\n", 1200), "has over 20,000,000 lines"),
        ("other.jsonl.zst", lambda: repeated(b"\r\n", 1200), "has over 20,000,000 lines"),
        (ROLLOUT, lambda: repeated(b" ", 1200), "expands to over 256 MB"),
        (
            ROLLOUT,
            lambda: zstandard.compress(CodexLog().text.encode()) + repeated(b"{}\n", 1),
            "records, which is the limit",
        ),
        (ROLLOUT, wide_window, "window of over 128 MB"),
        (
            "run.json",
            lambda: zstandard.compress(b'{"schema_version": "ATIF-v1.7",') + repeated(b" ", 1200),
            "expands to over 256 MB",
        ),
    ],
)
def test_a_log_over_a_limit_is_refused_once(cli, folder, monkeypatch, name, content, cause):
    monkeypatch.setattr(jsonl, "ORDINARY_LINES", 1000)
    (folder / name).write_bytes(content())
    first = cli("sessions", "--source", folder, "--json")
    assert [each["nativeId"] for each in json.loads(first.out)] == ["s1"]
    assert name in first.err
    assert cause in first.err
    monkeypatch.setattr(jsonl, "open_log", lambda path: pytest.fail(f"{path} was read again"))
    assert cli("sessions", "--source", folder, "--json") == first


def test_a_refused_log_is_read_once_it_has_changed(cli, folder):
    (folder / ROLLOUT).write_bytes(repeated(b"\n", 100))
    assert cli.sessions("--source", folder).keys() == {"s1"}
    CodexLog("big").turn("a").write(folder, "", ".jsonl.zst")
    assert cli.sessions("--source", folder).keys() == {"s1", "big"}


def test_a_large_utf16_log_is_refused_unread(cli, folder, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_UTF16_BYTES", MB)
    (folder / "wide.jsonl").write_text(simple_log("wide").text + " " * MB, encoding="utf-16")
    assert "wide.jsonl is over 1 MB, which is the limit for a log in UTF-16" in cli("sessions", "--source", folder).err


@pytest.mark.parametrize("place", ["s1/subagents", "."])
def test_a_sub_agents_log_over_a_limit_does_not_cost_its_parent(cli, folder, place):
    (folder / place).mkdir(parents=True, exist_ok=True)
    (folder / place / "agent-1.jsonl").write_bytes(repeated(b"\n", 100))
    assert cli.sessions("--source", folder)["s1"]["toolCalls"] == 3
    assert "agent-1.jsonl" in cli("sessions", "--source", folder).err


def test_running_out_of_memory_is_explained(cli, folder, monkeypatch):
    monkeypatch.setattr(ClaudeCodeReader, "read", lambda *_, **__: bytearray(2**60))
    assert "not enough memory to read" in cli.error("sessions", "--source", folder)


def test_a_bomb_of_valid_records_is_refused_before_they_fill_memory(tmp_path):
    path = tmp_path / ROLLOUT
    path.write_bytes(repeated(json.dumps({"text": "a" * (MB // 2)}).encode() + b"\n", 2000))
    seen = []
    with pytest.raises(OverLimitError):
        seen.extend(number for number, _ in jsonl.records(path, OBJECTS, (), jsonl.Damage(path)))
    assert 0 < len(seen) < 70


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_streamed(tmp_path, encoding):
    path, line = tmp_path / "wide.jsonl", "中😀x" * 1000 + "\n"
    path.write_bytes(("\ufeff" + line * 1000).encode(encoding))
    tracemalloc.start()
    try:
        with open_log(path) as file:
            assert [each == line.encode() for each in file] == [True] * 1000
        assert tracemalloc.get_traced_memory()[1] < 2 * MB
    finally:
        tracemalloc.stop()


def test_frames_are_joined_and_skippable_ones_passed_over(tmp_path):
    path, skippable = tmp_path / ROLLOUT, b"\x50\x2a\x4d\x18\x04\0\0\0note"
    path.write_bytes(b"".join(skippable + zstandard.compress(each) for each in (b'{"a"', b"", b": 1}\n")))
    assert jsonl.read_document(path, OBJECTS) == {"a": 1}


RECORDS = [b"{}", b' {"a": 1} \r', b'\xef\xbb\xbf{"a": NaN}', b'\0\0{"a": "\\ud83d"}', b'{"a": "\xff"}']
BLANKS = [b"", b" \t", b"\r", b"\xef\xbb\xbf"]
JUNK = [b"x y", b"{", b"}", b"{x}", b"[{}]", b"\0", b'{"a": 1} x', b"x" * 70_000]


@given(st.lists(st.sampled_from(RECORDS + BLANKS + JUNK), max_size=30))
def test_skipping_in_bulk_keeps_every_record_and_line_number(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("log") / "mixed.jsonl"
    path.write_bytes(b"".join(each + b"\n" for each in lines))
    damage = jsonl.Damage(path)
    found = [number for number, _ in jsonl.records(path, OBJECTS, (), damage)]
    assert found == [number for number, each in enumerate(lines, 1) if each in RECORDS]
    bad = [number for number, each in enumerate(lines, 1) if each in JUNK]
    told = [(each.values["n"], each.values["first"]) for each in damage.warnings()]
    assert told == ([(len(bad), bad[0])] if bad else [])
