"""Builds a turn's calls from the two accounts of them: the model's, with the arguments, and the view's."""

import shlex
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Step, ToolCall, ToolKind
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.copilot_chat import edits, results, tools
from codeagent_eval.sources.copilot_chat.records import LoggedCall
from codeagent_eval.sources.copilot_chat.transcript import Transcript
from codeagent_eval.sources.copilot_chat.view import ShownCall

_ARGUMENTS = msgspec.json.Decoder()


class OpenCall(Struct):
    """Holds a call of the model until its result is found."""

    logged: LoggedCall
    calls: list[ToolCall]
    """There is one for each file that the call replaces text in, and otherwise just one."""


def add_logged(builder: SessionBuilder, reply: Step, logged: LoggedCall) -> OpenCall:
    arguments = logged.arguments
    if isinstance(arguments, str):
        with suppress(ValueError):  # A model may write arguments that are not JSON, and they are then kept as text.
            arguments = jsonl.decode(arguments, _ARGUMENTS)
    each = edits.by_file(arguments) if logged.name == tools.MULTI_REPLACE else [arguments]
    return OpenCall(logged, [_add(builder, reply, _view_id(logged), logged.name, own) for own in each])


def add_shown(builder: SessionBuilder, reply: Step, shown: ShownCall, transcript: Transcript, *, is_over: bool) -> None:
    """Adds a call that only the view has, with the transcript's arguments, or else with those that were shown."""
    if logged := transcript.call(shown.tool_call_id):
        calls = add_logged(builder, reply, logged).calls
    else:
        name = tools.name_of(shown.tool_id)
        data = shown.data
        paths = tuple(dict.fromkeys(shown.named_paths))
        known = {"command": data.asked_command, "prompt": data.prompt, "filePath": paths[0] if paths else None}
        arguments = data.raw_input or {key: value for key, value in known.items() if value}
        calls = [_add(builder, reply, shown.tool_call_id or name, name, arguments)]
        if calls[0].paths and paths:
            calls[0].paths = paths
    _finish(calls, None, shown, is_over=is_over)


def finish_logged(
    open_calls: Sequence[OpenCall], told: dict[str, Any], shown_calls: Sequence[ShownCall]
) -> tuple[list[OpenCall], dict[str, str]]:
    """Gives the calls their results.

    Returns those that have not run, and the ids of the others by the ids that the view has for them.
    """
    waiting = []
    ids = {}
    for open_call, shown in zip(open_calls, _paired(open_calls, shown_calls), strict=True):
        result = told.get(open_call.logged.id)
        if shown:
            ids[shown.tool_call_id] = open_call.calls[0].id
        elif result is None:
            waiting.append(open_call)
        text = None if result is None else results.text_of(result)
        _finish(open_call.calls, text, shown, is_over=False)
    return waiting, ids


def _paired(open_calls: Sequence[OpenCall], shown_calls: Sequence[ShownCall]) -> list[ShownCall | None]:
    """Finds each call in the view: by its id or, in older versions, by its tool, command and order."""
    by_id = {shown.tool_call_id: shown for shown in shown_calls}
    if len(by_id) < len(shown_calls):  # Some providers number each reply's calls from 0.
        by_id = {}
    own_ids = {_view_id(open_call.logged) for open_call in open_calls} & by_id.keys()
    alike: dict[tuple[str, str], deque[ShownCall]] = defaultdict(deque)
    for shown in shown_calls:
        if shown.tool_call_id not in own_ids:
            alike[tools.name_of(shown.tool_id), (shown.data.asked_command or "").strip()].append(shown)
    paired: list[ShownCall | None] = []
    for open_call in open_calls:
        call = open_call.calls[0]
        command = values.text(call.arguments.get("command")) if call.kind is ToolKind.SHELL else ""
        queue = alike[call.name, command.strip()]
        paired.append(by_id.get(_view_id(open_call.logged)) or (queue.popleft() if queue else None))
    return paired


def _view_id(logged: LoggedCall) -> str:
    """Returns the provider's id of a call, without the counter that Copilot appends."""
    return logged.id.partition("__vscode")[0] or logged.name


def _add(builder: SessionBuilder, reply: Step, call_id: str, name: str, arguments: Any) -> ToolCall:
    kind = tools.kind_of(name)
    try:
        call = builder.add_call(reply, call_id, name, arguments, reply.timestamp, kind)
    except ValueError:  # The arguments are nested too deeply to keep.
        call = builder.add_call(reply, call_id, name, None, reply.timestamp, kind)
    if name in (tools.RUN_TESTS, "run_tests"):
        # The editor's test runner has no command line, and checks are recognised by theirs.
        files = call.arguments.get("files")
        call.command = shlex.join(["run_tests", *map(values.text, files if isinstance(files, list) else ())])
    return call


def _finish(calls: list[ToolCall], told: str | None, shown: ShownCall | None, *, is_over: bool) -> None:
    for call in calls:
        results.finish(call, told, shown, is_over=is_over)
    edits.keep_what_was_applied(calls)
