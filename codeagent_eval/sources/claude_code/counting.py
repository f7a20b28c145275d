"""Passes a session's records to the ledger without building its conversation, for when only the spend is wanted."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Session
from codeagent_eval.sources.claude_code.ledger import Ledger
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord, ToolUseResult, read_spend_records
from codeagent_eval.sources.reader import Reading, SourceEntry


def count_entry(entry: SourceEntry) -> Reading | None:
    """Returns a session with usage and no steps, or `None` if only a whole reading can be sure of the usage."""
    ledger = Ledger(entry.path)
    inputs: dict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
    try:
        for path in (entry.path, *entry.companions):
            if path != entry.path:
                ledger.begin_companion(path)
            for records in read_spend_records(Path(path)):
                _add(ledger, records, inputs)
    except (ValueError, InputError, OSError):
        return None
    usage = ledger.usage()
    if not usage or ledger.responses.has_split_at_a_message:
        return None
    times = [record.timestamp for record in usage if record.timestamp is not None]
    session = Session(
        agent=entry.agent,
        native_id=ledger.native_id,
        path=entry.path,
        project=ledger.project,
        created_at=min(times, default=None),
        updated_at=max(times, default=None),
        usage=usage,
    )
    return Reading(entry=entry, session=session, repository_hints=ledger.hints) if len(times) == len(usage) else None


def _add(ledger: Ledger, records: Iterable[SpendRecord], inputs: dict[str, tuple[int, int]]) -> None:
    """Counts whatever may be a message to the agent as one, since only its text could tell."""
    for record in records:
        agent = ledger.admit(record)
        if agent is None:
            continue
        message = record.message
        if not isinstance(message, SpendMessage):
            if record.type == "attachment":
                inputs[agent] = inputs[agent][0], inputs[agent][1] + 1
            else:
                ledger.add_state(record)
        elif record.type == "assistant":
            ledger.add_reply(record, message, agent, inputs[agent])
        elif record.type == "user":
            blocks = message.blocks
            results = sum([block.type == "tool_result" for block in blocks])
            inputs[agent] = inputs[agent][0] + results, inputs[agent][1] + (not results)
            if results and isinstance(record.tool_use_result, ToolUseResult):
                ledger.add_result(record.tool_use_result, blocks[0].tool_use_id)
