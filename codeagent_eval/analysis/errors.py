"""Classifies failed model requests and tool calls."""

import re
from functools import cache

from codeagent_eval.analysis import error_lines
from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.core.model.session import RequestFailure, ToolCall, ToolKind
from codeagent_eval.core.text.provider_errors import NO_KEY, OVERFLOW, REFUSAL, is_brief_limit, is_out_of_quota, says
from codeagent_eval.core.wording.error_classes import ErrorClass

_Wordings = dict[ErrorClass, str]
"""The patterns are in lower case. The first that matches wins."""

_WORDS_READ = 2000
_BY_STATUS = {
    400: ErrorClass.BAD_REQUEST,
    401: ErrorClass.AUTH,
    402: ErrorClass.QUOTA,
    403: ErrorClass.PERMISSION,
    404: ErrorClass.NOT_FOUND,
    408: ErrorClass.TIMEOUT,
    413: ErrorClass.CONTEXT,
    429: ErrorClass.RATE_LIMIT,
    451: ErrorClass.POLICY,
    503: ErrorClass.OVERLOAD,
    504: ErrorClass.TIMEOUT,
    524: ErrorClass.TIMEOUT,
    529: ErrorClass.OVERLOAD,
}
_NETWORK = (
    r"\be(?:conn[a-z]+|notfound|ai_again|netunreach|hostunreach)\b|could(?: not|n't) (?:resolve (?:host|proxy)|connect)"
    r"|connection (?:was )?(?:refused|reset|closed|aborted|error)|(?:failed|unable) to (?:connect|establish a new conn)"
    r"|network is unreachable|name or service not known|failure (?:in name resolution|resolving)|no route to host"
    r"|socket hang up|fetch failed|connect(?:ion)?(?:refused|reset)?error|certificate verify failed"
)

_PLAN_SPENT = (
    r"hit your (?:\w+ )?limit|(?:hour|daily|weekly|monthly|session) (?:quota )?limit|out of (?:extra usage|credits)"
    r"|exhausted your (?:daily quota|capacity)|quota[ _]exceeded|budget[ _]exceeded|usage_not_included"
)
_NO_MODEL = (
    r"model.?not.?found|(?:unknown|invalid|unsupported|no such) model|not_found_error.{0,40}model|model_cap"
    r"|\bmodels?\b.{0,90}(?:not (?:exist|found|supported|available)|deprecated|decommissioned|retired)"
    r"|access to (?:the |this )?model|issue with the selected model"
)
_OVERLOAD = r"overloaded|at capacity|high demand|service unavailable"
_TIMEOUT = r"timed?[ _-]?out|deadline.?exceeded|超时"
_REQUESTS: _Wordings = {
    ErrorClass.RATE_LIMIT: r"rate.?limit|too.many.requests|resource.{0,10}exhausted|per.?minute|限流",
    ErrorClass.OVERLOAD: _OVERLOAD,
    ErrorClass.AUTH: rf"{NO_KEY}|authenticat|unauthori[sz]ed|autherror|api.?key|/login"
    r"|token.{0,20}(?:expired|revoked)",
    ErrorClass.PERMISSION: r"permission|forbidden|access denied",
    ErrorClass.TIMEOUT: _TIMEOUT,
    ErrorClass.NETWORK: rf"{_NETWORK}|disconnected|connection.failed|socket|network|error sending request|terminated",
    ErrorClass.SERVER: r"server.error|internal.error|bad gateway|api_error",
    ErrorClass.BAD_REQUEST: r"invalid.(?:request|argument)|bad.request",
    ErrorClass.NOT_FOUND: r"not.found",
}

_HTTP = r"(?:\bhttp(?:/[\d.]+)?(?: ?error)?|status(?: code)?|returned error|\berror|\bcode e)\W{0,3}"
# These are the words of systems and clients, and never a bare "timeout" or "404", which any program may print.
_CAUSES = {
    ErrorClass.POLICY: HintedPattern(
        r"(?:blocked|denied|rejected|disallowed) by .{0,30}(?:policy|hook|sandbox|robots\.txt)"
        r"|\bhook (?:error|blocked)|approval policy|command (?:rejected|injection)|(?:patch|command) rejected"
        r"|outside (?:of )?the (?:workspace|project|allowed)|externally-managed-environment|dangerous command",
        hints=(" by ", "hook", "policy", "jected", "injection", "outside", "externally", "dangerous"),
    ),
    ErrorClass.RATE_LIMIT: HintedPattern(
        rf"{_HTTP}429\b|too many requests|rate limit (?:exceeded|reached)|ratelimiterror",
        hints=("429", "too many", "limit"),
    ),
    ErrorClass.AUTH: HintedPattern(
        rf"{_HTTP}401\b|401 (?:client error|unauthorized)|authentication (?:failed|required)"
        r"|permission denied \(publickey|could not read username|bad credentials|auth login|not logged in"
        r"|invalid api key",
        hints=("401", "auth", "key", "username", "credentials", "logged in"),
    ),
    ErrorClass.PERMISSION: HintedPattern(
        rf"{_HTTP}403\b|403 (?:client error|forbidden)|permission denied|operation not permitted"
        r"|\be(?:acces|perm)\b|read-only file system|access (?:is )?denied|requested permissions|permission to use",
        hints=("403", "perm", "acces", "read-only"),
    ),
    ErrorClass.TIMEOUT: HintedPattern(
        r"\btimed out\b|\betimedout\b|deadline exceeded|\btimeout(?:error|expired)\b|gateway time-?out",
        hints=("time", "deadline"),
    ),
    ErrorClass.NETWORK: HintedPattern(
        _NETWORK,
        hints=("conn", "notfound", "ai_again", "unreach", "resol", "not known", "route", "socket", "fetch", "certif"),
    ),
    ErrorClass.OVERLOAD: HintedPattern(
        rf"{_HTTP}(?:503|529)\b|503 service|overloaded_error", hints=("503", "529", "overloaded")
    ),
    ErrorClass.SERVER: HintedPattern(
        rf"{_HTTP}50[0-2]\b|50[0-2] (?:server error|internal server|bad gateway)", hints=("500", "501", "502")
    ),
    ErrorClass.NOT_FOUND: HintedPattern(
        rf"{_HTTP}404\b|404 (?:client error|not found)|no such file or directory|\benoent\b"
        r"|: (?:command )?not found$|command not found|no module named|cannot find module|filenotfounderror"
        r"|is not recognized as|unable to locate package|no matching distribution|(?:file|path|directory) not found",
        hints=("404", "found", "no such", "enoent", "module", "recognized", "locate", "no matching"),
    ),
    ErrorClass.EDIT: HintedPattern(
        r"hunks? (?:#\d+ )?failed|patch does not apply|corrupt patch|apply_patch verification failed",
        hints=("hunk", "patch"),
    ),
}
_TOOLS: _Wordings = {
    ErrorClass.BAD_REQUEST: r"inputvalidationerror|invalid (?:tool|param|argument|input|regex)|arguments .{0,30}invalid"
    r"|no (?:such )?tool|(?:unavailable|unknown) tool|tool .{0,60}not found|unsupported (?:\w+ )*call|required prop"
    r"|failed to parse|is required|must be|exceeds maximum|too large|eisdir|is a directory|regex parse error",
    ErrorClass.NOT_FOUND: r"not found|does not exist|no such",
    ErrorClass.TIMEOUT: _TIMEOUT,
}
_EDIT_MISSED = (
    r"(?:string|text|string to replace|old_?\w+) (?:was )?not found|not been read|(?:modified|changed) since"
    r"|must read|find (?:expected lines|context|old_?\w+|the string)|\d+ (?:matches|occurrences)|multiple matches"
    r"|no replacement was performed|no changes to"
)
_FILE_WRITERS = (ToolKind.EDIT, ToolKind.WRITE)


def class_of_request(failure: RequestFailure) -> ErrorClass:
    """Classifies a failed request. Providers use one status for several causes, so the text is checked first."""
    status = failure.status or 0
    text = failure.text[:_WORDS_READ]
    if status < 500 and status != 401:
        if is_out_of_quota(text) or (says(_PLAN_SPENT, text) and not is_brief_limit(text)):
            return ErrorClass.QUOTA
        if status != 429 and says(rf"{REFUSAL}|cyber_policy|policy_violation|safety (?:reasons|filter)", text):
            return ErrorClass.POLICY
        if (status != 429 and says(OVERFLOW, text)) or says("request too large for", text):
            return ErrorClass.CONTEXT
        if status != 429 and says(_NO_MODEL, text):
            return ErrorClass.MODEL
    if status >= 500 and says(_OVERLOAD, text):
        return ErrorClass.OVERLOAD
    if status == 400 and says(r"api.?key (?:not valid|expired|invalid)", text):  # as Gemini answers
        return ErrorClass.AUTH
    if status >= 400:
        return _BY_STATUS.get(status, ErrorClass.SERVER if status >= 500 else ErrorClass.BAD_REQUEST)
    return _by_words(_REQUESTS, text) or ErrorClass.OTHER


def class_of_call(call: ToolCall) -> tuple[ErrorClass, str]:
    """Returns a failed call's class, and the line of its output that best explains it, which is not yet redacted."""
    if call.kind is ToolKind.SHELL:
        return _of_command(call.output)
    line = error_lines.first_line(call.output)
    is_writer = call.kind in _FILE_WRITERS
    if is_writer and says(_EDIT_MISSED, line):  # first, since the line may go on to quote the file
        return ErrorClass.EDIT, line
    if found := _cause(line) or _by_words(_TOOLS, line):
        return found, line
    if is_writer and line:
        return ErrorClass.EDIT, line
    if call.kind is ToolKind.DELEGATE:  # it passes on the error of its own request
        return class_of_request(RequestFailure(text=line)), line
    return ErrorClass.OTHER, line


def _of_command(output: str) -> tuple[ErrorClass, str]:
    if line := error_lines.time_limit(output):
        return ErrorClass.TIMEOUT, line
    lines = error_lines.last_lines(output)
    if line := error_lines.failed_test(lines):  # whatever a test prints, it is the test that failed
        return ErrorClass.COMMAND, line
    for line in error_lines.complaints(lines):
        if found := _cause(line):
            return found, line
    if says(r"\A<tool_use_error>|\A(?:failed to parse function|Invalid )", output[:40]):
        return ErrorClass.BAD_REQUEST, error_lines.first_line(output)
    return ErrorClass.COMMAND, error_lines.main_error(lines, output)


def _cause(line: str) -> ErrorClass | None:
    lowered = line.lower()
    return next((error_class for error_class, pattern in _CAUSES.items() if pattern.is_in(lowered)), None)


def _by_words(wordings: _Wordings, text: str) -> ErrorClass | None:
    lowered = text.lower()  # several times quicker than a pattern that ignores case
    for error_class, pattern in wordings.items():
        if _compiled(pattern).search(lowered):
            return error_class
    return None


_compiled = cache(re.compile)
