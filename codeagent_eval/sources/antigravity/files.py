"""Says where the files of one conversation lie, given its transcript."""

import os
from typing import NamedTuple

TRANSCRIPT = "transcript.jsonl"
FULL_TRANSCRIPT = "transcript_full.jsonl"
HISTORY = "history.jsonl"
BRAIN = "brain"
GENERATED = ".system_generated"
LOGS = "logs"


class Files(NamedTuple):
    """Names a conversation's id and its other files, which may not exist. A transcript that was moved has none."""

    conversation_id: str = ""
    database: str = ""
    annotations: str = ""
    history: str = ""


def files_of(transcript: str) -> Files:
    match transcript.rsplit(os.sep, 5):
        case [root, brain, conversation_id, generated, logs, _] if (generated, logs) == (GENERATED, LOGS):
            if brain != BRAIN:
                return Files(conversation_id)
            return Files(
                conversation_id,
                database=os.path.join(root, "conversations", f"{conversation_id}.db"),
                annotations=os.path.join(root, "annotations", f"{conversation_id}.pbtxt"),
                history=os.path.join(root, HISTORY),
            )
    return Files()


def full_transcript_of(transcript: str) -> str:
    """Returns the path of the copy that holds long texts whole, or nothing if the transcript was renamed."""
    folder, name = os.path.split(transcript)
    return os.path.join(folder, FULL_TRANSCRIPT) if name == TRANSCRIPT else ""
