"""Prepares a row for a file that others will read: redacts it, and says whose it is."""

from msgspec import structs

from codeagent_eval.core.model.session import CallStatus, StepKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.transcript.outline import Item, RowOrigin

_LABEL_LENGTH = 120
_SPEAKERS = {
    StepKind.PROMPT: mark("User"),
    StepKind.REPLY: mark("Agent"),
    StepKind.COMMAND: mark("User's command"),
    StepKind.INTERRUPT: mark("Interrupted"),
    StepKind.COMPACTION: mark("Context compacted"),
    StepKind.ERROR: mark("Error"),
    StepKind.HARNESS: mark("Automatic message"),
}
_ASIDES = {
    CallStatus.FAILED: mark("failed"),
    CallStatus.REFUSED: mark("refused"),
    CallStatus.BLOCKED: mark("blocked"),
    RowOrigin.SUBAGENT: mark("sub-agent"),
    RowOrigin.REWOUND: mark("rewound"),
}


def scrubbed(item: Item, scrubber: Scrubber) -> Item:
    if item.call is None:
        return structs.replace(item, text=scrubber.text(item.text))
    call = structs.replace(scrubber.whole_call(item.call), name=scrubber.text(item.call.name))
    return structs.replace(item, call=call)


def row_label(item: Item, project: str | None) -> str:
    """Returns who wrote a message, or a call's tool, files and status."""
    call = item.call
    if call is None:
        return tr("Thinking") if item.is_thought else tr(_SPEAKERS[item.kind])
    paths = ", ".join(path.removeprefix(f"{project}/").removeprefix(f"{project}\\") for path in call.paths)
    asides = [tr(_ASIDES[aside]) for aside in (item.origin, call.status) if aside in _ASIDES]
    return " · ".join(filter(None, [one_line(call.name, _LABEL_LENGTH), one_line(paths, _LABEL_LENGTH), *asides]))
