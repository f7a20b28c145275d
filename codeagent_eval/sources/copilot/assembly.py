"""Assembles a session from its log, its `workspace.yaml` and its rows in the database."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.model.session import Listing, StepKind, Usage
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.copilot import database, records, requests
from codeagent_eval.sources.copilot.listing import id_from_path
from codeagent_eval.sources.copilot.log import SessionLog
from codeagent_eval.sources.copilot.requests import Request
from codeagent_eval.sources.copilot.sums import apply_sums
from codeagent_eval.sources.copilot.workspace import read_workspace
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.values import text


def read_entries(entries: Sequence[SourceEntry]) -> Iterator[Reading]:
    path = Path(entries[0].path)
    damage = jsonl.Damage(path)
    logs = _replay(path, damage)
    first = next(iter(logs.values()), None) or SessionLog(id_from_path(path))
    for entry in entries:
        yield _assemble(entry, logs.get(entry.key, SessionLog(entry.key)) if entry.key else first, damage.warnings())


def _replay(path: Path, damage: jsonl.Damage) -> dict[str, SessionLog]:
    """Returns the file's sessions by id. It has one, unless someone has joined several logs."""
    logs: dict[str, SessionLog] = {}
    log = None
    for line, event in jsonl.records(path, records.EVENT, records.READ_TYPES, damage, ignored=records.IGNORED_TYPES):
        if event.type not in records.READ_TYPES:
            if event.type not in records.IGNORED_TYPES:
                damage.unknown(event.type)
            continue
        if log is None or event.type == "session.start":
            session_id = event.data.session_id or id_from_path(path)
            log = logs.setdefault(session_id, SessionLog(session_id))
            if event.data.version not in (None, records.FORMAT_VERSION):
                damage.newer_version(event.data.version, records.FORMAT_VERSION)
        event.id = event.id or f"line-{line}"
        try:
            log.add(event)
        except ValueError:
            damage.skip(line)
    return logs


def _assemble(entry: SourceEntry, log: SessionLog, warnings: list[Words]) -> Reading:
    builder = log.main.builder
    lacks_tokens = _add_usage(log, _stored_requests(Path(entry.path), log, warnings))
    _adopt_subagents(log)
    workspace = read_workspace(entry.companions)
    place = log.first_place or records.Context(workspace.cwd)
    is_empty = not builder.usage and all(step.kind is StepKind.COMMAND for step in builder.steps)
    return builder.finish(
        entry,
        log.session_id,
        warnings,
        workspace.title_for(builder.steps),
        project=place.cwd,
        branch=log.place.branch,
        start_commit=place.head_commit,
        instructions=log.instructions,
        listing=Listing.EMPTY if is_empty and not log.copied_steps else Listing.LISTED,
        automated=log.main.is_scheduled,
        created_at=log.started_at,
        copied_steps=log.copied_steps,
        lacks_tokens=lacks_tokens,
        is_over=log.is_shut_down,
        is_turn_open=log.main.is_turn_open,
        awaits_permission_at=next((permission.asked_at for permission in log.open_permissions.values()), None),
    )


def _stored_requests(path: Path, log: SessionLog, warnings: list[Words]) -> list[Request]:
    """Returns the session's requests in the database. A damaged one is warned of, and a locked one is tried again."""
    store = database.beside(path)
    try:
        rows = database.request_rows(store, log.session_id) if store else []
    except LockedError:
        raise
    except InputError as error:
        warnings.append(error.args[0])
        return []
    return [requests.from_row(row) for row in rows]


def _add_usage(log: SessionLog, stored: list[Request]) -> bool:
    """Gives the session its usage, and tells whether some tokens are recorded nowhere."""
    unanswered = [request for agent in log.agents for request in agent.unanswered.values()]
    known = requests.merge(requests.with_side_jobs(log.requests, log.traced), stored, unanswered)
    remainder = apply_sums(known, log.shutdowns)
    own = [request for request in known if not request.is_copied]
    for request in (*own, *remainder.shares):
        if request.tokens.total:
            log.main.builder.add_usage(_usage(log, request), request.reply)
    has_lost_turns = log.was_rewound and not stored  # A rewind deletes its turns from the log.
    interrupted = {request_id for agent in log.agents for request_id in agent.interrupted}
    recorded = remainder.covered | {request.id for request in own if request.is_complete}
    return has_lost_turns or not recorded.issuperset([*interrupted, *(request.id for request in own)])


def _usage(log: SessionLog, request: Request) -> Usage:
    record = Usage(
        request=f"copilot:{log.session_id}/{request.id}",
        tokens=request.tokens,
        model=request.model,
        timestamp=request.at,
        subagent=request.parent_call_id,
    )
    if request.at and request.duration_ms is not None:
        record.started_at = request.at - request.duration_ms
        record.ended_at = request.at
    elif request.reply:
        record.started_at = request.reply.started_at
        record.ended_at = request.reply.ended_at
        record.is_start_inferred = True
    return record


def _adopt_subagents(log: SessionLog) -> None:
    """Adds the sub-agents, each under the id of the call that started it. That call may be another sub-agent's."""
    calls = {call_id: call for agent in log.agents for call_id, call in agent.builder.calls.items()}
    for call_id, subagent in log.subagents.items():
        call = calls.get(call_id)
        task = text(call.arguments.get("prompt")) if call else ""
        log.main.builder.adopt(subagent.builder, call_id, call.id if call else None, task)
