"""Decides what goes into a line of the log.

Any text may be a session's, so it is left out unless it is known not to be.
"""

import logging
import re
import traceback
from collections.abc import Mapping, Sized
from enum import Enum
from functools import cache

from msgspec import Struct, structs

from codeagent_eval.core.model.events import EvaluationFinished, Event, Notice, OperationFinished
from codeagent_eval.core.redaction import redact, without_own_keys
from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.i18n import in_english
from codeagent_eval.core.text.phrases import Phrase

_NAMING_FIELDS = ("session_id", "kind", "agent", "model")
_NAME = r"[\w.:/@+-]{1,160}"
_DEEPEST = 2
_MAX_FIELDS = 30
_MAX_FRAMES = 25
_MAX_CAUSES = 4
_LONGEST_TEXT = 500
# The messages of these errors hold only names from the code. Others, such as `ValueError`, quote the data.
_ABOUT_CODE = (ImportError, NameError, UnboundLocalError, RecursionError, ZeroDivisionError, ModuleNotFoundError)


@cache
def event_name(kind: type[Event]) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()


@in_english()
def event_data(event: Event, *, is_plain: bool = False) -> dict[str, object]:
    """Returns the event's numbers, flags, enumerations, names and list lengths.

    If it `is_plain`, meaning that it quotes no session, every string is included too.
    """
    match event:
        case OperationFinished():
            return {"status": event.status} | ({"error": event.error} if event.error else {})
        case Notice(message, words):
            return {"message": _scrubbed(str(words or message))}
        case EvaluationFinished(result=result):
            return {"resultId": result.id, "tier": result.tier, "score": result.overall_score, "grade": result.grade}
    return _fields(event, is_plain, _DEEPEST)


@in_english()
def record_data(record: logging.LogRecord, *, with_message: bool) -> dict[str, object]:
    data: dict[str, object] = {"logger": record.name, "place": f"{_module(record.pathname)}:{record.lineno}"}
    if with_message and isinstance(record.msg, str | Phrase):
        data["message"] = _scrubbed(_without_text_arguments(str(record.msg), record.args))
    if record.exc_info and record.exc_info[1]:
        data["errors"] = _errors(record.exc_info[1])
    return data


def session_name(session_id: str) -> str:
    """Returns a session's id for the log. It is not fully redacted, since an id can look like a key."""
    return one_line(without_own_keys(session_id), _LONGEST_TEXT)


def _fields(value: Struct, is_plain: bool, depth: int) -> dict[str, object]:
    data: dict[str, object] = {}
    for name, item in list(structs.asdict(value).items())[:_MAX_FIELDS]:
        first, *rest = name.split("_")
        key = first + "".join(map(str.capitalize, rest))
        if isinstance(item, Enum):
            data[key] = item.name.lower()
        elif item is None or isinstance(item, int | float):
            data[key] = float(item) if isinstance(item, float) else item  # msgspec refuses numpy's subclass
        elif isinstance(item, str):
            if is_plain or (name in _NAMING_FIELDS and re.fullmatch(_NAME, item, re.ASCII)):
                data[key] = session_name(item) if name == "session_id" else one_line(redact(item), _LONGEST_TEXT)
        elif isinstance(item, Struct) and depth:
            data[key] = _fields(item, is_plain, depth - 1)
        elif isinstance(item, Sized):
            data[f"{key}Count"] = len(item)
    return data


def _without_text_arguments(template: str, arguments: tuple[object, ...] | Mapping[str, object] | None) -> str:
    if not arguments or not isinstance(arguments, tuple):
        return template
    try:
        return template % tuple(map(_safe_argument, arguments))
    except (TypeError, ValueError):
        return template


def _safe_argument(argument: object) -> object:
    if isinstance(argument, type):
        return argument.__name__
    return argument if isinstance(argument, int | float) else "…"


def _errors(first: BaseException) -> list[dict[str, object]]:
    """Describes the error, and then its causes."""
    found: list[dict[str, object]] = []
    error: BaseException | None = first
    while error is not None and len(found) < _MAX_CAUSES:
        frames = [
            (frame.f_code.co_filename, n, frame.f_code.co_name) for frame, n in traceback.walk_tb(error.__traceback__)
        ]
        if type(error).__name__ == "_RemoteTraceback":  # a child process's, which arrives as text
            frames = re.findall(r'^  File "(.+\.py)", line (\d+), in (\S+)$', str(error), re.MULTILINE)
        stack = [f"{_module(file)}:{n} {name}" for file, n, name in frames[-_MAX_FRAMES:]]
        found.append({"type": type(error).__name__, "message": _safe_message(error), "stack": stack})
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return found


def _safe_message(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.errno and error.strerror:
        return _scrubbed(str(error.strerror))
    is_about_code = type(error) in _ABOUT_CODE or (
        isinstance(error, AttributeError) and (error.name or "").isidentifier()
    )
    return _scrubbed(str(error)) if is_about_code else None


def _module(path: str) -> str:
    """Returns a source file's path without the folders above its package, which name the user."""
    return without_surrogates("/".join(path.replace("\\", "/").split("/")[-3:]))


def _scrubbed(text: str) -> str:
    from codeagent_eval.core.redaction.scrubbing import Scrubber  # most runs log no text

    return one_line(Scrubber().text(text[: 10 * _LONGEST_TEXT]), _LONGEST_TEXT)
