"""Says where the files of one conversation lie, given its transcript."""

import os
from typing import NamedTuple

TRANSCRIPT = "transcript.jsonl"
FULL_TRANSCRIPT = "transcript_full.jsonl"
HISTORY = "history.jsonl"
BRAIN = "brain"
GENERATED = ".system_generated"
LOGS = "logs"
DATABASES = "conversations"
ANNOTATIONS = "annotations"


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
                database=os.path.join(root, DATABASES, f"{conversation_id}.db"),
                annotations=os.path.join(root, ANNOTATIONS, f"{conversation_id}.pbtxt"),
                history=os.path.join(root, HISTORY),
            )
    return Files()


def full_transcript_of(transcript: str) -> str:
    """Returns the path of the copy that holds long texts whole, or nothing if the transcript was renamed."""
    folder, name = os.path.split(transcript)
    return os.path.join(folder, FULL_TRANSCRIPT) if name == TRANSCRIPT else ""


def transcripts_changed_by(path: str) -> list[str]:
    """Returns the transcript that a changed file is, or is a companion of."""
    folder, name = os.path.split(path)
    root, folder_name = os.path.split(folder)
    if folder_name in (DATABASES, ANNOTATIONS):
        logs = os.path.join(root, BRAIN, name.partition(".")[0], GENERATED, LOGS)
    elif name in (TRANSCRIPT, FULL_TRANSCRIPT):
        logs = folder
    else:
        return []
    present = (log for each in (TRANSCRIPT, FULL_TRANSCRIPT) if os.path.isfile(log := os.path.join(logs, each)))
    transcript = next(present, path if logs == folder else None)
    return [transcript] if transcript else []
