"""Turns what an agent's program reports into a `ModelError` that names the cause, and decides about a retry."""

import re

from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.core.text.provider_errors import OVERFLOW, REFUSAL, is_out_of_quota, says
from codeagent_eval.llm.agent_programs import Program
from codeagent_eval.llm.messages import Fault, ModelError

_UNKNOWN_FLAG = (
    r"unknown (?:option|feature|configuration field|variant)|unexpected argument|unrecognized (?:option|subcommand)"
    r"|invalid value|argument .{0,40} is invalid|error loading config"
)
_SIGNED_OUT = r"not logged in|no_credential|/login\b|(?:log|sign) ?in again|failed to authenticate|unauthorized"
_PLAN_LIMIT = r"hit your .{0,40}limit|out of (?:extra usage|credits)|quota exceeded"
_BUSY = r"not your usage limit|overloaded|high demand|at capacity|stream disconnected|timed out"
_UNREACHABLE = r"unable to connect|connection (?:error|refused|failed)|error sending request"
_UNKNOWN_MODEL = r"issue with the selected model|model.{0,80}(?:not supported|does not exist|not found)"
_STATUS = re.compile(r"\bstatus\W{1,3}([45]\d\d)\b")
_LONGEST_DETAIL = 240


def reported(program: Program, text: str, status: int | None = None, code: str = "") -> ModelError:
    """Classifies an error that the program reported, with the HTTP status and its own code if it gave them."""
    if status is None and (found := _STATUS.search(text)):
        status = int(found[1])
    fault, cause, remedy = _classify(f"{code} {text}", status or 0)
    return _error(program, fault, cause, remedy, text)


def without_answer(program: Program, stderr: str) -> ModelError:
    """Describes a program that ended with neither an answer nor an error in its output."""
    lines = [line for line in stderr.splitlines() if line.strip() and not line.startswith("WARNING")]
    if rejection := next((line for line in lines if says(_UNKNOWN_FLAG, line)), None):
        return unsafe_version(program, rejection)
    cause = mark("{program} ended without an answer that can be read")
    return _error(program, Fault.REJECTED, cause, mark("Check that it works in a terminal."), " ".join(lines[-3:]))


def unsafe_version(program: Program, detail: str) -> ModelError:
    cause = mark("This version of {program} does not obey the options that make judging safe")
    return _error(program, Fault.PERMANENT, cause, mark("Update it and this app, or choose another model."), detail)


def used_a_tool(program: Program, tool: str) -> ModelError:
    cause = mark("{program} tried to use a tool, and was stopped")
    return _error(program, Fault.REJECTED, cause, mark("Choose another model for this one."), tool)


def not_installed(program: Program, detail: str = "") -> ModelError:
    remedy = mark("Install it, or put its folder on the PATH.")
    return _error(program, Fault.PERMANENT, mark("{program} was not found, or cannot be started"), remedy, detail)


def timed_out(program: Program, seconds: float) -> ModelError:
    cause = phrase(mark("{host} timed out after {seconds} s"), host=program.title, seconds=number(seconds))
    remedy = phrase(mark("Try again, or allow longer in Settings."))
    return ModelError(phrase(mark("{cause}. {remedy}"), cause=cause, remedy=remedy), Fault.TIMED_OUT, cause)


def _classify(text: str, status: int) -> tuple[Fault, str, str]:
    """Returns the fault, and templates for its cause and remedy."""
    is_busy = says(_BUSY, text)
    if status == 401 or says(_SIGNED_OUT, text):
        return Fault.BAD_KEY, mark("{program} is not signed in"), mark("Run “{sign_in}” in a terminal.")
    if not is_busy and (says(_PLAN_LIMIT, text) or is_out_of_quota(text)):
        remedy = mark("Wait until it resets, or choose another model.")
        return Fault.PERMANENT, mark("{program} has reached your plan's limit"), remedy
    if status == 413 or says(OVERFLOW, text):
        return Fault.OVERFLOW, mark("The text is too long for {program}"), mark("Choose a model with a larger context.")
    if status in (403, 404) or says(_UNKNOWN_MODEL, text):
        return Fault.PERMANENT, mark("{program} cannot use this model"), mark("Check its name, and your plan.")
    if says(REFUSAL, text) or "safeguards flagged" in text:
        return Fault.REJECTED, mark("{program} refused the content"), mark("Choose another model for this one.")
    if says(_UNREACHABLE, text):
        return Fault.PERMANENT, mark("{program} could not connect"), mark("Check the network.")
    if is_busy or status in (408, 429) or status >= 500:
        return Fault.TRANSIENT, mark("{program} reports a busy server"), mark("Try again later.")
    return Fault.REJECTED, mark("{program} failed"), mark("Check that it works in a terminal.")


def _error(program: Program, fault: Fault, cause: str, remedy: str, detail: str) -> ModelError:
    brief = phrase(cause, program=program.title)
    aside = excerpt(detail, _LONGEST_DETAIL).rstrip(".")
    explained = phrase(mark("{text} ({aside})"), text=brief, aside=aside) if aside else brief
    message = phrase(mark("{cause}. {remedy}"), cause=explained, remedy=phrase(remedy, sign_in=program.sign_in))
    return ModelError(message, fault, brief)
