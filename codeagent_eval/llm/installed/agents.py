"""Sends prompts through the installed agents, as `ModelProcess` sends them over the network."""

import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.errors import Cancelled, InputError
from codeagent_eval.core.base.paths import APP_ID, AppPaths
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.agent_programs import CLAUDE, CODEX, Program, full_name, program_of, vendors_name
from codeagent_eval.llm.installed import claude, codex, failures
from codeagent_eval.llm.installed.locating import locate
from codeagent_eval.llm.installed.neutralising import neutralised, restored
from codeagent_eval.llm.installed.running import Runner
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt

_ASK = {CLAUDE: claude.ask, CODEX: codex.ask}
_LOCK_POLL_SECONDS = 0.1


def installed_endpoint(judge: JudgeSettings) -> Endpoint:
    """Returns the endpoint of a judge whose model starts with `cli/`. Raises `InputError` if it is not valid."""
    model = full_name(judge.model)
    if judge.api_base:  # The program would send its login there.
        raise InputError(tr("{model} runs a program, so it takes no base URL. Remove that.", model=judge.model))
    program = program_of(model)
    concurrency = 1 if program and program.has_serial_calls else judge.concurrency
    return Endpoint(model=model, timeout_seconds=judge.timeout_seconds, concurrency=concurrency)


class InstalledAgents:
    """Runs the program once for each call, in the caller's thread."""

    def __init__(self) -> None:
        self._running: set[CancelToken] = set()
        self._is_closed = False
        self._changed = threading.Condition()

    def complete(self, program: Program, endpoint: Endpoint, prompt: Prompt, cancel: CancelToken) -> Completion:
        """Returns the program's reply. Raises `ModelError` if there is none."""
        if prompt.tools:
            message = phrase(mark("{program} can judge, but cannot be lent tools."), program=program.title)
            raise ModelError(message, Fault.PERMANENT)
        launcher = locate(program)
        if launcher is None:
            raise failures.not_installed(program)
        system, text = (message["content"] for message in neutralised(prompt, endpoint.model).messages)
        schema = (prompt.response_format or {}).get("json_schema", {}).get("schema")
        try:
            with (
                self._until_closed(cancel) as stop,
                _alone(program, stop) if program.has_serial_calls else nullcontext(),
                tempfile.TemporaryDirectory(prefix=f"{APP_ID}-judge-", ignore_cleanup_errors=True) as folder,
            ):
                runner = Runner(program, launcher, Path(folder), endpoint.timeout_seconds, time.monotonic(), stop)
                completion = _ASK[program](runner, vendors_name(endpoint.model), system, text, schema)
        except (OSError, sqlite3.Error) as error:
            raise failures.not_installed(program, str(error)) from None
        return structs.replace(completion, text=without_own_keys(restored(completion.text, program)))

    def close(self) -> None:
        """Ends the running programs, which would otherwise outlive the app."""
        with self._changed:
            self._is_closed = True
            for stop in self._running:
                stop.cancel()
            self._changed.wait_for(lambda: not self._running)

    @contextmanager
    def _until_closed(self, cancel: CancelToken) -> Iterator[CancelToken]:
        stop = CancelToken()
        cancel.pass_on_to(stop)
        with self._changed:
            if self._is_closed:
                raise Cancelled
            self._running.add(stop)
        try:
            yield stop
        finally:
            with self._changed:
                self._running.remove(stop)
                self._changed.notify_all()


@contextmanager
def _alone(program: Program, cancel: CancelToken) -> Iterator[None]:
    """Waits until no other process of the app runs the program. SQLite's lock is portable, and dies with its holder."""
    folder = AppPaths.from_environment().library.parent
    make_private_folder(folder)
    with closing(sqlite3.connect(folder / f"{program.command}.lock", timeout=0, isolation_level=None)) as lock:
        while True:
            try:
                lock.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            cancel.sleep(_LOCK_POLL_SECONDS)
        yield
