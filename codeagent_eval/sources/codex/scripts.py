"""Reads code mode, in which the model writes a script that calls tools. A script "completes" even if they fail."""

import json
import re
from contextlib import suppress

from msgspec import Struct

from codeagent_eval.core.model.session import CallStatus, ToolCall
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.sources.codex.results import by_exit_code
from codeagent_eval.sources.tools import make_call

_LITERAL_COMMAND = re.compile(
    r"""tools\.(exec_command|shell_command)\(\s*\{[^{}]{0,500}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""(["'`])((?:\\.|(?!\2)[^\\]|(?!))*+)\2\s*[,}]""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.", re.DOTALL)
_PRINTED_CODE = re.compile(r'"exit_code":\s*(-?\d{1,12})\b')
_UNSUCCESSFUL = (CallStatus.FAILED, CallStatus.REFUSED, CallStatus.BLOCKED)


class CodeModeScript(Struct):
    """Holds a script's call, and the commands that will replace it in its step."""

    call: ToolCall
    step_id: str
    reported: list[ToolCall] = []
    """These are the commands that Codex says the script ran."""

    def unfolded(self) -> list[ToolCall]:
        """Returns the calls to show in the script's place. It stays only if it ended badly and none of them did."""
        inner = self.reported or self._literal_commands()
        is_unexplained = self.call.status in _UNSUCCESSFUL and all(call.status not in _UNSUCCESSFUL for call in inner)
        return [*inner, self.call] if is_unexplained or not inner else inner

    def _literal_commands(self) -> list[ToolCall]:
        """Finds the commands in the script's source. Some versions report none, and none reports a refused command."""
        script = self.call
        source = str(self.call.arguments.get("input", ""))
        calls = [
            make_call(f"{script.id}:{n}", name, {"cmd": _ESCAPE.sub(_unescaped, literal)}, script.started_at)
            for n, (name, _, literal) in enumerate(_LITERAL_COMMAND.findall(source))
        ]
        if len(calls) == source.count("tools.") == 1:
            calls[0].output = script.output
            calls[0].duration_ms = script.duration_ms
            if script.status in _UNSUCCESSFUL:
                calls[0].status = script.status
                return calls
        elif script.status in _UNSUCCESSFUL:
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
