"""Puts a failed model request or tool call in its class."""

from codeagent_eval.core.error_classes import ErrorClass
from codeagent_eval.core.session import RequestFailure, ToolCall, ToolKind

_BY_STATUS = {
    400: ErrorClass.BAD_REQUEST,
    401: ErrorClass.AUTH,
    402: ErrorClass.QUOTA,
    403: ErrorClass.PERMISSION,
    404: ErrorClass.NOT_FOUND,
    408: ErrorClass.TIMEOUT,
    413: ErrorClass.CONTEXT,
    429: ErrorClass.RATE_LIMIT,
    529: ErrorClass.OVERLOAD,
}


def class_of_request(failure: RequestFailure) -> ErrorClass:
    status = failure.status or 0
    return _BY_STATUS.get(status, ErrorClass.SERVER if status >= 500 else ErrorClass.OTHER)


def class_of_call(call: ToolCall) -> tuple[ErrorClass, str]:
    """With the line of its output that says most, not yet redacted."""
    line = call.output.lstrip()[:400].partition("\n")[0]
    return ErrorClass.COMMAND if call.kind is ToolKind.SHELL else ErrorClass.OTHER, line
