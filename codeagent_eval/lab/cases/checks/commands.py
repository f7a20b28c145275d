"""Defines the checks that run something, or ask what is running."""

import re
import shlex
import time
from functools import partial
from operator import itemgetter

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, joined, phrase, words_of
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    MissingToolError,
    Param,
    Params,
    Result,
    Rule,
    brief,
    count,
    path,
    says,
    shown,
    text,
)
from codeagent_eval.lab.cases.patterns import found_in
from codeagent_eval.lab.cases.tools import printed
from codeagent_eval.lab.cases.workspace import MissingFileError
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.sandbox.interface import Execution

_SECONDS_TO_SETTLE = 0.5
"""A process that has just been started, or sent a signal, needs a moment."""
_RUN_SCRIPT = """exec(compile(open(0).read(), "<case>", "exec"), {
    "__name__": "__main__", "__file__": __import__("os").path.abspath("check.py")})"""
_FRAME = re.compile(r'File "<case>", line (\d{1,9})')
_RAISED = re.compile(r"(?m)^  .*\n(?=\S)")
"""It matches the last line of a traceback's frames."""
_NEEDS_NO_TOOL = (0, 127)
"""A check that expects any other code could get it from a missing tool."""
_TIMEOUT = Param(("timeout",), values.within(values.number, 0.1, 600), False)
_PROCESS = (path("pid_file").optional, text("process_name").optional)


def ending(ran: Execution) -> Words:
    """Describes how a command ended, with what it printed."""
    words = ran.why if ran.exit_code is None else phrase(mark("Exit code {n}."), n=ran.exit_code)
    return joined("\n", [words, shown(printed(ran))]) if printed(ran).strip() else words


def require_tools(context: CheckContext, ran: Execution) -> None:
    """Raises `MissingToolError` if the command failed for want of a tool."""
    if lacked := context.lacked_by(ran):
        raise MissingToolError(lacked, ending(ran))


def _prints(context: CheckContext, params: Params) -> Result:
    ran = context.workspace.run(params["command"], 30)
    holds = ran.exit_code is not None and params["expected"] in ran.stdout
    if not holds:
        require_tools(context, ran)
    return holds, shown(ran.stdout) if ran.exit_code == 0 and ran.stdout.strip() else ending(ran)


def _exits(context: CheckContext, params: Params) -> Result:
    ran = context.workspace.run(params["command"], params.get("timeout", 60))
    expected = params.get("expected_code", 0)
    if ran.exit_code != expected or expected not in _NEEDS_NO_TOOL:
        require_tools(context, ran)
    return ran.exit_code == expected, ending(ran)


def _script_passes(context: CheckContext, params: Params) -> Result:
    script = params["script_content"]
    ran = context.workspace.run(f"exec python3 -c {shlex.quote(_RUN_SCRIPT)}", params.get("timeout", 30), script)
    if ran.exit_code != 0:
        require_tools(context, ran)
    if ran.exit_code == 1 and (lines := _FRAME.findall(ran.stderr)):
        number = int(lines[-1])
        source_line = "".join(script.split("\n")[number - 1 :][:1])
        where = phrase(mark("Line {n}: {text}"), n=lines[-1], text=brief(source_line))
        return False, joined("\n", [shown(f"{ran.stdout}\n{_RAISED.split(ran.stderr)[-1].strip()}"), where])
    return ran.exit_code == 0, ending(ran)


def _process(context: CheckContext, params: Params, *, use_original_pid: bool) -> Result:
    """Checks whether a process is running. With `use_original_pid`, deleting its pid file does not hide it."""
    running = context.workspace.processes()
    absence: Words = phrase(mark("No such process is running."))
    if pid_file := params.get("pid_file"):
        try:
            pid = context.workspace.read(pid_file).strip()
        except MissingFileError as missing:
            pid = ""
            absence = words_of(missing)
        first = context.original_texts.get(context.workspace.resolve(pid_file), "").strip() if use_original_pid else ""
        found = [process for process in running if str(process.pid) in (pid, first)]
    else:
        name = params["process_name"]
        found = [process for process in running if name in process.command or found_in(name, process.command)]
    if not found:
        return False, absence
    return True, phrase(mark("It is running: {command}"), command=brief(found[0].command))


def _runs(wanted: bool, context: CheckContext, params: Params) -> Result:
    deadline = time.monotonic() + _SECONDS_TO_SETTLE
    while True:
        is_running, found = _process(context, params, use_original_pid=not wanted)
        if is_running == wanted or time.monotonic() >= deadline:
            return is_running == wanted, found
        context.workspace.cancel.sleep(0.05)


def _about_process(template: str, params: Params) -> Words:
    return phrase(template, which=brief(params.get("pid_file") or params["process_name"]))


RULES = {
    "bash_check": Rule(
        (text("command"), text("expected")),
        says(mark("“{command}” prints “{expected}”")),
        _prints,
        runs=itemgetter("command"),
    ),
    "bash_exit_code": Rule(
        (text("command"), count("expected_code"), _TIMEOUT),
        lambda params: says(mark("“{command}” exits with {expected_code}"))({"expected_code": 0} | params),
        _exits,
        runs=itemgetter("command"),
    ),
    "custom_script": Rule(
        (text("script_content"), _TIMEOUT),
        says(mark("The case's script exits with 0")),
        _script_passes,
        runs=itemgetter("script_content"),
    ),
    "bash_process_running": Rule(
        _PROCESS,
        partial(_about_process, mark("The process of “{which}” is running")),
        partial(_runs, True),
        ("pid_file", "process_name"),
    ),
    "bash_process_not_running": Rule(
        _PROCESS,
        partial(_about_process, mark("No process of “{which}” is running")),
        partial(_runs, False),
        ("pid_file", "process_name"),
    ),
}
