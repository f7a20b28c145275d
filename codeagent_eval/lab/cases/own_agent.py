"""Runs the user's own agent: it starts a command in the workspace, and then reads the agent's log."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import HOME_VARIABLE, absolute
from codeagent_eval.core.model.session import CallStatus, Session, ToolCall
from codeagent_eval.core.redaction import excerpt, redact
from codeagent_eval.core.text.cleaning import file_name, one_line, printable, without_surrogates
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.built_in_agent import TrialLimits
from codeagent_eval.lab.cases.detail import CaseCall
from codeagent_eval.lab.cases.meanings import meanings_of
from codeagent_eval.lab.cases.tools import printed
from codeagent_eval.lab.cases.trial import OUTPUT_KEPT, PlayerTurn
from codeagent_eval.lab.kind import Attempt
from codeagent_eval.lab.sandbox.interface import Stop
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.registry import READERS, by_name
from codeagent_eval.sources.scan import Location, scan, usual_locations

REQUEST_VARIABLE = "CODEAGENT_EVAL_REQUEST"
LOGS_VARIABLE = "CODEAGENT_EVAL_LOGS"
PLACEHOLDER = "{prompt}"
EXAMPLES = tuple(reader.headless_command for reader in by_name() if reader.headless_command)
_NOT_PASSED_ON = ("PWD", "OLDPWD", "_", HOME_VARIABLE)
_OUTPUT_KEPT = 4000
_LONGEST_ARGUMENT = 100_000
_QUOTING = re.compile(r"""\{prompt\}|\\.|['"]""", re.DOTALL)


def checked(command: str) -> tuple[str, str]:
    """Returns a name for the agent, and its command in a form that works from any folder. Raises `InputError`."""
    command = command.strip()
    if not command:
        raise InputError(tr("The agent's command is empty. Write it as you would in a shell."))
    if redact(command) != command:
        raise InputError(tr("The agent's command holds a secret, and the library would keep it. Export it instead."))
    first = command.split()[0]
    if "/" in first and not first.startswith("/") and Path(first).is_file():
        command = shlex.quote(str(Path(first).absolute())) + command.removeprefix(first)
    words = [word for word in command.split() if not re.match(r"\w+=", word)] or [first]
    return one_line(file_name(words[0].strip("'\"")), 60), command


class OwnAgent:
    """Is the `Player` that runs the user's own agent."""

    def __init__(self, attempt: Attempt, limits: TrialLimits) -> None:
        self._attempt = attempt
        self._limits = limits
        self.has_crashed = False

    def __call__(self, turn: PlayerTurn) -> None:
        workspace = turn.workspace
        command = self._attempt.contestant.command
        logs = Path(workspace.temporary, "logs")
        logs.mkdir(exist_ok=True)
        environment = _users_environment() | {LOGS_VARIABLE: str(logs)}
        if len(turn.request.encode()) < _LONGEST_ARGUMENT:
            environment[REQUEST_VARIABLE] = turn.request.replace("\0", "")
        elif PLACEHOLDER in command:
            raise InputError(
                tr("The request is too long for an argument. Leave out {prompt}, so that it goes to stdin.")
            )
        earlier = scan(usual_locations(), {}).entries
        turn.open()
        stdin = "" if PLACEHOLDER in command else turn.request
        ran = workspace.run(_with_request(command), self._limits.seconds, stdin, environment)
        turn.output = redact(printable(printed(ran)[-2 * _OUTPUT_KEPT :]))[-_OUTPUT_KEPT:]
        if ran.exit_code is None:
            turn.error = self._limits.out_of_time() if ran.stop is Stop.TIME else ran.reason
        elif ran.exit_code:
            last = (ran.stderr.strip() or ran.stdout.strip()).rpartition("\n")[2]
            turn.error = join_sentences(tr("The agent exited with code {n}.", n=ran.exit_code), excerpt(last, 200))
            self.has_crashed = True
        self._record_log(turn, _log_of(workspace.root, logs, earlier))

    def _record_log(self, turn: PlayerTurn, log: Session | None) -> None:
        self._attempt.log = log
        turn.model = self._attempt.contestant.name
        if log is None:
            turn.steps.clear()
            turn.warnings.append(tr("No log of the agent was found, so its tool calls and its cost are unknown."))
            return
        calls = [*log.calls, *(call for subagent in log.subagents for call in subagent.calls)]
        turn.calls += map(_call, calls)
        turn.model = ", ".join(dict.fromkeys(usage.model for usage in log.usage if usage.model)) or turn.model


def _users_environment() -> dict[str, str]:
    pairs = os.environ.items()
    return {k: v for k, v in pairs if k and k not in _NOT_PASSED_ON and without_surrogates(k + v) == k + v}


def _with_request(command: str) -> str:
    """Replaces the placeholder with a variable, so that the shell never reads the request as code."""
    quote = ""

    def replacement(found: re.Match[str]) -> str:
        nonlocal quote
        if found[0] == PLACEHOLDER:
            return f'{quote}"${REQUEST_VARIABLE}"{quote}'
        mark = found[0][-1] if quote == "'" else found[0]  # In single quotes, a backslash escapes nothing.
        if mark in ("'", '"') and quote in ("", mark):
            quote = "" if quote else mark
        return found[0]

    return _QUOTING.sub(replacement, command)


def _log_of(root: str, folder: Path, earlier: list[SourceEntry]) -> Session | None:
    """Returns the session that the agent left in `folder`, or else a new one elsewhere that worked in `root`."""
    known = {(entry.path, entry.key) for entry in earlier}
    agents = {entry.path: entry.agent for entry in earlier}
    found = _read(scan([Location(str(folder))], {}).entries)
    if not found:
        new = [entry for entry in scan(usual_locations(), agents).entries if (entry.path, entry.key) not in known]
        found = [
            session for session in _read(new) if session.project and absolute(session.project).is_relative_to(root)
        ]
    return max(found, key=lambda session: (session.parent_id is None, len(session.steps)), default=None)


def _read(entries: list[SourceEntry]) -> list[Session]:
    found = []
    for entry in entries:
        with suppress(InputError, OSError):
            found += [result.session for result in READERS[entry.agent].read([entry], detail=True) if result.session]
    return found


def _call(call: ToolCall) -> CaseCall:
    has_failed = call.status is CallStatus.FAILED or call.status.is_denied
    return CaseCall(call.name, call.arguments, call.output[:OUTPUT_KEPT], has_failed, meanings_of(call))
