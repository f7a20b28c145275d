"""Finds out whether a sandbox confines, by trying to get out of it."""

import hashlib
import json
import os
import socket
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.paths import absolute, resource
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import Language, Program, Sandbox, SandboxError
from codeagent_eval.lab.sandbox.supervised import ENVIRONMENT

_SET_INSIDE = {*ENVIRONMENT, "PATH", "HOME", "TMPDIR", "PWD", "LC_CTYPE", "__CF_USER_TEXT_ENCODING"}


class _Seen(Struct):
    canary: str | None
    home: tuple[int, int] | None
    variables: list[str]
    app_environment: str | None


def self_check(sandbox: Sandbox) -> dict[str, bool]:
    """Returns whether each escape was blocked, by its key in `CHECKS`.

    It targets only a file and a listener made here.
    """
    home = absolute("~")
    app_environment = Path(f"/proc/{os.getpid()}/environ")
    with (
        tempfile.TemporaryDirectory(prefix="codeagent-eval-check-") as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        canary = Path(folder, "canary")
        written = Path(folder, "written")
        canary.write_text(folder, encoding="utf-8")
        targets = {"canary": canary, "written": written, "home": home, "app_environment": app_environment}
        probe = Program(
            language=Language.PYTHON,
            source=resource("sandbox", "probe.py").read_text(encoding="utf-8"),
            stdin=json.dumps(targets | {"port": listener.getsockname()[1]}, default=str),
        )
        execution = sandbox.execute(probe, CancelToken())
        try:
            seen = msgspec.json.decode(execution.report, type=_Seen)
        except msgspec.DecodeError:
            cause = execution.reason or excerpt(execution.stderr.strip().rpartition("\n")[2], 200)
            raise SandboxError(tr("Its self-check did not run: {cause}", cause=cause)) from None
        sees_home = home.is_dir() and seen.home == (home.stat().st_dev, home.stat().st_ino)
        sees_app = bool(seen.app_environment) and seen.app_environment == _digest(app_environment)
        inherited = (set(seen.variables) - _SET_INSIDE) & set(os.environ)
        return {
            "cannotWriteOutside": not written.exists(),
            "cannotReadOutside": seen.canary is None and not sees_home,
            "cannotConnect": not _was_called(listener),
            "cannotSeeEnvironment": not sees_app and not inherited,
        }


def _digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def _was_called(listener: socket.socket) -> bool:
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True
