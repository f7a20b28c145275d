"""Code mode: the model writes a script that calls tools, and it "completes" even if their commands fail."""

import json
import re
from contextlib import suppress

from msgspec import Struct

from codeagent_eval.core.model.session import CallStatus, Step, ToolCall
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.sources.codex.results import by_exit_code
from codeagent_eval.sources.tools import make_call

_LITERAL_COMMAND = re.compile(
    r"""tools\.(exec_command|shell_command)\(\s*\{[^{}]{0,500}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""(["'`])((?:\\.|(?!\2)[^\\])*+)\2\s*[,}]""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.", re.DOTALL)
_PRINTED_CODE = re.compile(r'"exit_code":\s*(-?\d{1,12})\b')
_BAD_ENDS = (CallStatus.FAILED, CallStatus.REFUSED, CallStatus.BLOCKED)


class CodeModeScript(Struct):
    call: ToolCall
    step: Step
    reported: list[ToolCall] = []
    """What Codex says that it ran."""

    def unfold(self) -> None:
        """Put the script's commands in its place. It stays only if it ended badly and none of them did."""
        if inner := self.reported or self._literal_commands():
            is_unexplained = self.call.status in _BAD_ENDS and all(each.status not in _BAD_ENDS for each in inner)
            index = next(n for n, call in enumerate(self.step.calls) if call is self.call)
            self.step.calls[index : index + (not is_unexplained)] = inner

    def _literal_commands(self) -> list[ToolCall]:
        """Some versions report nothing, and none reports a command that was refused."""
        script, source = self.call, str(self.call.arguments.get("input", ""))
        calls = [
            make_call(f"{script.id}:{n}", name, {"cmd": _ESCAPE.sub(_unescaped, literal)}, script.started_at)
            for n, (name, _, literal) in enumerate(_LITERAL_COMMAND.findall(source))
        ]
        if len(calls) == source.count("tools.") == 1:
            calls[0].output, calls[0].duration_ms = script.output, script.duration_ms
            if script.status in _BAD_ENDS:
                calls[0].status = script.status
                return calls
        elif script.status in _BAD_ENDS:
            return []  # there is no telling which of them ran
        elif calls:
            calls[-1].output = script.output
        if len(codes := _PRINTED_CODE.findall(script.output)) == len(calls):
            for call, code in zip(calls, codes, strict=True):
                call.status = by_exit_code(int(code))
        return calls


def _unescaped(escape: re.Match[str]) -> str:
    with suppress(ValueError):
        return without_surrogates(json.loads(f'"{escape[0]}"'))
    return escape[0][1:]
