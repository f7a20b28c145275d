"""Takes prompts, automatic messages, titles and model names out of the text that Antigravity wraps around them."""

import re
from typing import NamedTuple

_REQUEST_START = "<USER_REQUEST>"
_REQUEST_END = "</USER_REQUEST>"
_ADDED_CONTEXT = re.compile(r"^<(?:ADDITIONAL_METADATA|USER_SETTINGS_CHANGE)>", re.M)
_MODEL_CHANGE = re.compile(r"`Model Selection` from .{1,80}? to (.{1,80}?)\.(?:\s|\Z)")
_EFFORT = re.compile(r" \(.*|-(?:minimal|low|medium|high|thinking|tiered)\Z")
_MESSAGE_HEADING = re.compile(r"^\[Message\] timestamp=\S+ sender=(\S+) priority=\S+ content=", re.M)
_OBJECTIVE = re.compile(r"^# USER Objective:\n(.+)", re.M)


class Message(NamedTuple):
    sender: str
    """This is `system`, a conversation's id, or a background task's id."""
    text: str


def typed_text(content: str) -> str:
    """Returns what the person sent, without the time, the open files and the changes of settings."""
    before, opened, rest = content.partition(_REQUEST_START)
    if not opened:
        return _ADDED_CONTEXT.split(content, maxsplit=1)[0].strip()
    request = rest.rpartition(_REQUEST_END)[0] if _REQUEST_END in rest else rest
    return request.strip() or before.strip()  # Comments on a plan come before an empty request.


def chosen_model(content: str) -> str | None:
    """Returns the model that the user switched to before sending this prompt."""
    change = _MODEL_CHANGE.search(content.rpartition(_REQUEST_END)[2])
    return model_id(change[1]) if change else None


def model_id(name: str) -> str:
    """Turns a name such as `Gemini 3.1 Pro (High)` into the id under which its maker lists it."""
    model = _EFFORT.sub("", name).lower().replace(" ", "-")
    return model.replace(".", "-") if model.startswith("claude") else model


def system_messages(content: str) -> list[Message]:
    body = content.partition("<SYSTEM_MESSAGE>\n")[2].rstrip().removesuffix("</SYSTEM_MESSAGE>") or content
    unsigned, *parts = _MESSAGE_HEADING.split(body)
    messages = [Message("system", unsigned), *map(Message, parts[::2], parts[1::2])]
    return [Message(sender, text.strip()) for sender, text in messages if text.strip()]


def only_names_the_session(checkpoint: str) -> bool:
    """Tells whether this is the checkpoint after the first reply. It claims to truncate, but only gives a title."""
    return checkpoint.startswith("{{ CHECKPOINT 0 }}") and "# Previous Session Summary" not in checkpoint


def objective(checkpoint: str) -> str:
    found = _OBJECTIVE.search(checkpoint)
    return found[1].strip("#* ") if found else ""
