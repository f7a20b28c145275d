"""Assembles a session from a transcript and the conversation's database."""

import hashlib
import re
from pathlib import Path

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.model.session import Listing, session_id
from codeagent_eval.core.text.phrases import Words, words_of
from codeagent_eval.sources.antigravity import files as layout
from codeagent_eval.sources.antigravity import notes
from codeagent_eval.sources.antigravity.conversation import Conversation
from codeagent_eval.sources.antigravity.records import CHECKPOINT, Record
from codeagent_eval.sources.antigravity.stored import Stored
from codeagent_eval.sources.antigravity.transcript import Transcript
from codeagent_eval.sources.antigravity.usage import Requests
from codeagent_eval.sources.reader import Reading, SourceEntry

_OWN_TRANSCRIPT = re.compile(r"^- .*[/\\]brain[/\\]([\w-]+)[/\\]\.system_generated[/\\]logs[/\\]transcript", re.M)


def read_entry(entry: SourceEntry) -> Reading:
    files = layout.files_of(entry.path)
    full_copy = layout.full_transcript_of(entry.path)
    transcript = Transcript(Path(entry.path), Path(full_copy) if full_copy in entry.companions else None)
    warnings = transcript.damage.warnings()
    stored = _stored(files.database, warnings) if files.database in entry.companions else Stored()
    native_id = files.conversation_id or _id_of_a_moved_file(transcript)
    requests = Requests(native_id, stored)
    conversation = Conversation(stored, requests)
    *earlier_runs, last_run = transcript.runs
    for run in earlier_runs:
        conversation.add_run(run.records, (), is_rewound=run.is_rewound)
    conversation.add_run(_with_missing_steps(last_run.records, stored), stored.interrupted, is_rewound=False)
    builder = conversation.builder
    for usage in requests.remaining():
        builder.add_usage(usage)
    parent = stored.parent or conversation.parent
    given_title = notes.given_title(files.annotations) if files.annotations in entry.companions else ""
    return builder.finish(
        entry,
        native_id,
        warnings,
        given_title or conversation.title,
        project=notes.find_project(files, stored.workspace_uri, builder.calls.values()),
        branch=stored.branch or None,
        parent_id=session_id(entry.agent, parent) if parent else None,
        listing=Listing.SUBAGENT if parent else Listing.LISTED,
        lacks_tokens=conversation.lacks_tokens,
        awaits_permission_at=conversation.waiting_since,
    )


def _stored(database: str, warnings: list[Words]) -> Stored:
    """Reads the database. If it is damaged, that is added to the warnings, and the transcript is read alone."""
    from codeagent_eval.sources.antigravity.database import read_database  # Importing protobuf takes 20 ms.

    try:
        return read_database(Path(database))
    except LockedError:
        raise
    except InputError as error:
        warnings.append(words_of(error))
        return Stored()


def _with_missing_steps(records: list[Record], stored: Stored) -> list[Record]:
    by_index = {index: step.record for index, step in stored.steps.items() if step.record}
    by_index |= {record.step_index: record for record in records}
    return [by_index[index] for index in sorted(by_index)]


def _id_of_a_moved_file(transcript: Transcript) -> str:
    """Returns the id that a checkpoint names, or else one made from the first step, which is the same in any copy."""
    records = [record for run in transcript.runs if not run.is_rewound for record in run.records]
    for record in records:
        if record.type == CHECKPOINT and (found := _OWN_TRANSCRIPT.search(record.content or "")):
            return found[1]
    start = "".join(f"{record.created_at} {(record.content or '')[:1000]}" for record in records[:1])
    return hashlib.sha256(start.encode(errors="replace")).hexdigest()[:32]
