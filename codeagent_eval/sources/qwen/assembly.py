"""Assembles a session from its chat and its sub-agents' files."""

from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing, session_id
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, words_of
from codeagent_eval.sources.qwen import files
from codeagent_eval.sources.qwen.recording import Recording
from codeagent_eval.sources.qwen.records import Record
from codeagent_eval.sources.qwen.usage import Ledger
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.requests import step_before


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    path = Path(entry.path)
    ledger = Ledger()
    chat = Recording(path, ledger, detail=detail)
    builder = chat.builder
    for reply in chat.replies.values():
        ledger.add_reply(reply)
    warnings = chat.damage.warnings()
    for companion in entry.companions:
        warnings += _add_subagent(chat, ledger, Path(companion), detail=detail)
    for failures in chat.subagent_failures.values():
        for failure in failures.records:
            failure.step_id = step_before(builder.steps, failure.timestamp)
            builder.failures.records.append(failure)
    is_parent_paying = chat.forked_from is not None and files.has_sibling(path, chat.forked_from)
    for usage in ledger.usage:
        if not (is_parent_paying and usage.request in ledger.copied):
            builder.add_usage(usage)

    first, last = chat.first or Record(""), chat.last or Record("")
    native_id = last.session_id or path.stem
    parent = chat.parent_session
    if first.agent_id:  # This is a sub-agent's file without its chat.
        parent, native_id = native_id, f"{native_id}/{first.agent_id}"
    return builder.finish(
        entry,
        native_id,
        warnings,
        chat.title,
        project=first.cwd,
        branch=last.git_branch,
        parent_id=session_id(entry.agent, parent) if parent else None,
        listing=_listing(path, parent),
        automated=chat.is_scheduled,
        copied_steps=sum(step.id in chat.copied_step_ids for step in builder.steps),
        lacks_tokens=ledger.lacks_tokens,
    )


def _add_subagent(chat: Recording, ledger: Ledger, path: Path, *, detail: bool) -> list[Words]:
    """Adds a sub-agent's calls and requests to its chat, and returns the warnings about its file."""
    try:
        child = Recording(path, ledger, detail=detail)
    except OSError as error:
        return [phrase(mark("Skipped the sub-agent log {path}: {reason}."), path=path, reason=error.strerror)]
    except InputError as error:
        return [words_of(error)]
    for reply in child.replies.values():
        ledger.add_reply(reply._replace(companion=str(path)))
    if child.first:
        chat.builder.adopt(child.builder, child.first.agent_id or path.stem, files.parent_call_id(path))
    return child.damage.warnings()


def _listing(path: Path, parent: str | None) -> Listing:
    if parent:
        return Listing.SUBAGENT
    return Listing.ARCHIVED if files.is_archived(path) else Listing.LISTED
