"""Writes a file whole or not at all. Every file that the user asks for goes through here."""

import errno
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.files_in_use import when_not_in_use
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr

STDOUT = Path("/dev/stdout")
_STREAMS = {STDOUT: 1, Path("/dev/stderr"): 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d{1,9})")
_MAX_LINKS = 40


def write_file(path: Path, text: str, *, private: bool = False) -> None:
    """Writes UTF-8, or raises `AppError` and leaves an earlier file as it was. A pipe or a device is only written to.

    A new file that is `private` is for its owner alone.
    """
    data = without_surrogates(text).encode()
    try:
        if (descriptor := _descriptor_named_by(path)) is not None:
            # It may lead to a file that the shell opened, perhaps to append to. That must not be replaced.
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            replace_file(path, data, private=private)
    except BrokenPipeError:
        raise  # as after `| head`, which needs no message
    except OSError as error:
        raise AppError(
            tr("Cannot write {path}: {reason}. Choose another place.", path=path, reason=error.strerror)
        ) from None


def _descriptor_named_by(path: Path) -> int | None:
    for _ in range(_MAX_LINKS):
        if path in _STREAMS:
            return _STREAMS[path]
        if found := _DESCRIPTOR.fullmatch(str(path)):
            return int(found[1])
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def replace_file(path: Path, data: bytes, *, private: bool) -> None:
    """Writes a temporary file beside the target, and renames it once it is complete. Raises `OSError`."""
    target = absolute(path)
    earlier = target.stat() if target.exists() else None
    if earlier and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = target.with_name(f".{os.urandom(8).hex()}.tmp")
    mode = 0o600 if earlier or private else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if earlier:
                file.flush()
                os.fsync(file.fileno())  # so that a power cut cannot lose both versions
                _copy_permissions(earlier, temporary)
        when_not_in_use(lambda: temporary.replace(target))
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def _copy_permissions(earlier: os.stat_result, temporary: Path) -> None:
    """Copies the owner and the mode where it can.

    Only root can give a file away, and some file systems have no modes.
    """
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(temporary, -1, earlier.st_gid)
            os.chown(temporary, earlier.st_uid, -1)
    with suppress(OSError):
        temporary.chmod(stat.S_IMODE(earlier.st_mode))
