"""Passes a session's replies to the ledger without decoding the rest, for when only the spend is wanted."""

from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Session
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.claude_code.ledger import Ledger
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord, ToolUseResult
from codeagent_eval.sources.reader import Reading, SourceEntry

_DECODER = msgspec.json.Decoder(SpendRecord)
# What stands before a line's first inner brace can only be the record's own keys, and never a part of a text.
_SPENDS_NOTHING = (b'"type":"user","message":', b'"type":"progress","data":', b',"attachment":', b',"snapshot":')
_STARTS_A_CHAIN = b'{"parentUuid":null'


def count_entry(entry: SourceEntry) -> Reading | None:
    """Returns a session with usage and no steps, or `None` if only a whole reading can be sure of the usage."""
    ledger = Ledger(entry.path)
    try:
        _add_file(ledger, entry.path)
        for path in entry.companions:
            ledger.begin_companion(path)
            _add_file(ledger, path)
    except (ValueError, RecursionError, InputError, OSError):
        return None
    usage = ledger.usage()
    times = [record.timestamp for record in usage if record.timestamp is not None]
    if not usage or len(times) < len(usage) or ledger.responses.has_reused_ids:
        return None
    session = Session(
        agent=entry.agent,
        native_id=ledger.native_id,
        path=entry.path,
        project=ledger.project,
        created_at=min(times),
        updated_at=max(times),
        usage=usage,
    )
    return Reading(entry=entry, session=session, repository_hints=ledger.hints)


def _add_file(ledger: Ledger, path: str) -> None:
    for lines in jsonl.line_batches(Path(path)):
        for record in map(_DECODER.decode, _without_inputs(lines) if ledger.project else lines):
            if (agent := ledger.admit(record)) is None:
                continue
            if agent and not record.agent_id:
                raise ValueError("only the whole chain of records tells its sub-agents apart")
            if record.type == "assistant" and isinstance(record.message, SpendMessage):
                ledger.add_reply(record, record.message, agent, None)
            else:
                ledger.add_state(record)
        if ledger.awaits_searches:
            _add_searches(ledger, lines)


def _without_inputs(lines: list[bytes]) -> list[bytes]:
    """Leaves out tools' output and the like, which is most of a log. A chain's start stays, since it shows a replay."""
    return [
        line
        for line in lines
        if not line.endswith(_SPENDS_NOTHING, 0, line.find(b"{", 1)) or line.startswith(_STARTS_A_CHAIN)
    ]


def _add_searches(ledger: Ledger, lines: list[bytes]) -> None:
    for record in map(_DECODER.decode, lines):
        blocks = record.message.blocks if isinstance(record.message, SpendMessage) else []
        if blocks and isinstance(record.tool_use_result, ToolUseResult):
            ledger.add_result(record.tool_use_result, blocks[0].tool_use_id)
