"""Chains real conversations into one very long log, with fresh ids and with times that run up to the present."""

import hashlib
import itertools
import re
import time
from datetime import UTC, datetime

SESSION_ID = "00000000-0000-4000-8000-000000000200"
_MARKS = {"claude-code": b'"parentUuid":', "codex": b'"type":"turn_context"'}
_ID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:msg|req|toolu|call|resp)_[0-9A-Za-z_]{12,}")
_OWNER = re.compile(rb'"(sessionId|thread_id)":"[^"]*"')
_TIME = re.compile(rb'(?<="timestamp":")[^"]{20,30}(?=")')
_BYTES_A_SECOND = 1000


def write_long_log(path, agent, size, real_logs):
    """Writes `size` bytes, and returns an iterator of the lines that would follow, which are yet to be `dated`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = _chained(agent, real_logs)
    start = time.time() - size / _BYTES_A_SECOND
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(dated(next(lines), start + file.tell() / _BYTES_A_SECOND))
    return lines


def _chained(agent, real_logs):
    logs = [path for path in sorted(real_logs.rglob("*.jsonl")) if _is_main_log_of(agent, path)]
    assert logs, f"There are no {agent} logs in {real_logs}"
    if agent == "codex":
        header = '{"timestamp":"2026-01-01T00:00:00.000Z","type":"session_meta","payload":{"id":"%s","cwd":"/work"}}\n'
        yield (header % SESSION_ID).encode()
    for copy, path in enumerate(itertools.cycle(logs)):
        for line in path.read_bytes().splitlines():
            if b'"type":"session_meta"' not in line[:100]:
                yield _OWNER.sub(rb'"\1":"%s"' % SESSION_ID.encode(), _with_fresh_ids(line, copy)) + b"\n"


def _is_main_log_of(agent, path):
    return not path.name.startswith("agent-") and _MARKS[agent] in path.read_bytes()


def _with_fresh_ids(line, copy):
    def fresh(found):
        digest = hashlib.sha256(found[0] + b"%d" % copy).hexdigest().encode()
        prefix, underscore, _ = found[0].partition(b"_")
        if underscore:
            return prefix + underscore + digest[:24]
        return b"-".join((digest[:8], digest[8:12], digest[12:16], digest[16:20], digest[20:32]))

    return _ID.sub(fresh, line)


def dated(line, at):
    return _TIME.sub(datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").encode()[:-6] + b"Z", line)
