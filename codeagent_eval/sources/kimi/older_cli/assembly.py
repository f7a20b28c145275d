"""Assembles a session of the older CLI from its log, its sub-agents' logs and its state file."""

import hashlib
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing, StepKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.kimi import companions, layout
from codeagent_eval.sources.kimi.older_cli.conversation import Conversation
from codeagent_eval.sources.kimi.older_cli.records import WORK_FOLDERS
from codeagent_eval.sources.reader import Reading, SourceEntry


def read_entry(entry: SourceEntry) -> Reading:
    path = Path(entry.path)
    main = Conversation.from_log(path)
    warnings = main.damage.warnings()
    state = companions.read_state(entry, warnings)
    subagents = dict(main.relayed)
    # A sub-agent's own log is the fuller one, since the main log leaves out what it did in the background.
    for log, child in companions.read_each(entry, layout.LOG_NAME, _read_subagent, warnings):
        warnings += child.damage.warnings()
        companions.mark_usage(child.builder, log)
        subagents[log.parent.name] = child
    for subagent_id, child in subagents.items():
        main.builder.adopt(child.builder, subagent_id, main.calls.parent_calls.get(subagent_id))
    steps = main.builder.steps
    is_in_place = path.name == layout.LOG_NAME and (entry.companions or path.with_name("context.jsonl").exists())
    has_request = main.builder.usage or any(step.kind in (StepKind.PROMPT, StepKind.REPLY) for step in steps)
    is_cut_prompt = (state.custom_title or "").endswith("…")  # It is stored as the title until there is a better one.
    return main.builder.finish(
        entry,
        path.parent.name if is_in_place else f"{path.stem}-{steps[0].timestamp if steps else 0}",
        warnings,
        None if is_cut_prompt else state.custom_title,
        project=_project(path),
        listing=Listing.ARCHIVED if state.archived else Listing.LISTED if has_request else Listing.EMPTY,
        is_turn_open=main.is_turn_open,
        awaits_permission_at=next(iter(main.approvals.values()), None),
        lacks_tokens=any(agent.lacks_tokens for agent in (main, *subagents.values())),
    )


def _read_subagent(log: Path) -> Conversation:
    return Conversation.from_log(log, subagent_id=log.parent.name)


def _project(log: Path) -> str | None:
    """Returns the project of a log at `sessions/<MD5 of the project>/<id>/`, from the CLI's list of projects."""
    if len(log.parents) < 4 or log.parents[2].name != "sessions":
        return None
    try:
        folders = jsonl.read_document(log.parents[3] / "kimi.json", WORK_FOLDERS).work_dirs
    except (OSError, InputError):
        return None
    digest = log.parents[1].name.rpartition("_")[2]  # A remote machine's name comes before it.
    by_digest = {hashlib.md5(each.path.encode(), usedforsecurity=False).hexdigest(): each.path for each in folders}
    return by_digest.get(digest)
