"""Assembles a session from the documents of a run."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing, Session, StepKind, Subagent, ToolCall, session_id
from codeagent_eval.sources import values
from codeagent_eval.sources.atif import identity, prompts, usage
from codeagent_eval.sources.atif.conversation import Thread
from codeagent_eval.sources.atif.reader import AtifReader
from codeagent_eval.sources.atif.records import Record
from codeagent_eval.sources.atif.run import Segment, TrajectoryRun
from codeagent_eval.sources.reader import SourceEntry

_MAIN = ""
_USUAL_NAME, _FOLDERS_ABOVE = "trajectory.json", 3


def session_of(entry: SourceEntry) -> Session:
    run = TrajectoryRun(entry)
    first, threads = run.segments[0], _threads(run.segments)
    main = threads.pop(_MAIN)
    subagents = [Subagent(id=name, calls=thread.calls) for name, thread in threads.items()]
    for helper in run.helpers:
        if not helper.summarises:
            calls = [call for thread in _threads(helper.segments).values() for call in thread.calls]
            subagents.append(Subagent(id=helper.id, parent_call_id=helper.parent_call_id, calls=calls))
    times = [step.timestamp for step in main.steps if step.timestamp is not None]
    session = Session(
        agent=entry.agent,
        native_id=_native_id(run),
        path=entry.path,
        title=values.title(values.text(first.document.ours.get("title"))) or _title(main),
        project=_project(first),
        created_at=min(times, default=None),
        updated_at=max(times, default=None),
        steps=main.steps,
        copied_steps=main.copied_steps,
        hidden_calls=_hidden_calls(first),
        subagents=subagents,
        usage=usage.usage_of(run),
        failures=main.failures.records,
        warnings=run.warnings,
    )
    own_requests = {step.request for step in main.steps}
    for record in session.usage:
        if record.request in own_requests:  # in a sub-agent's own file, it is the main agent
            record.subagent = None
    if parent_id := _owner(Path(entry.path)):  # whose totals already hold what this file spent
        session.parent_id, session.listing, session.usage = parent_id, Listing.SUBAGENT, []
        session.is_within_parent = True
    return session


def _native_id(run: TrajectoryRun) -> str:
    first = run.segments[0]
    return identity.native_id(first.document, first.key, first.path)


def _threads(segments: Sequence[Segment]) -> dict[str, Thread]:
    threads: dict[str, Thread] = defaultdict(Thread, {_MAIN: Thread()})
    for segment in segments:
        for index, record in enumerate(segment.records):
            thread = threads[record.sidechain or _MAIN]
            thread.add(record, usage.request_key(segment, index) if record.metrics else None)
    if len(threads) > 1 and not threads[_MAIN].steps:  # a sub-agent's own file
        threads[_MAIN] = threads.pop(next(name for name in threads if name != _MAIN))
    return threads


def _title(main: Thread) -> str:
    prompt = next((step.text for step in main.steps if step.kind is StepKind.PROMPT and step.text.strip()), None)
    return values.title(prompts.subject(prompt)) if prompt else values.title_from_request(main.steps)


def _project(first: Segment) -> str | None:
    document, folders = first.document, first.document.agent.extras.get("cwds")
    named = [document.ours.get("project"), document.agent.extras.get("cwd"), document.extras.get("cwd")]
    named += folders if isinstance(folders, list) else []
    return next((each for each in named if each and isinstance(each, str)), None)


def _hidden_calls(first: Segment) -> list[ToolCall]:
    thread = Thread()
    with suppress(ValueError):
        for record in msgspec.convert(first.document.ours.get("hidden_steps", []), list[Record]):
            thread.add(record)
    return thread.calls


def _owner(path: Path) -> str | None:
    """The session that refers to this file. No file names its parent, so the usual place for one is tried."""
    for folder in path.parents[:_FOLDERS_ABOVE]:
        with suppress(OSError):
            if (main := folder / _USUAL_NAME) != path and main.is_file():
                for entry in AtifReader().entries([main], {}):
                    parent_id, members = _members(entry)
                    if path.resolve() in members:
                        return parent_id
    return None


@lru_cache(maxsize=16)
def _members(entry: SourceEntry) -> tuple[str | None, frozenset[Path]]:
    try:
        run = TrajectoryRun(entry)
    except InputError:
        return None, frozenset()
    return session_id(entry.agent, _native_id(run)), frozenset(run.opened - {Path(entry.path).resolve()})
