"""Reads and changes a case's files from inside the sandbox: a request on stdin, and the answer on descriptor 3.

Python 3.8 or later, with the standard library alone.
"""

from __future__ import annotations

import binascii
import errno
import hashlib
import json
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import Any

ROOT = os.path.realpath(os.getcwd())
_LARGEST_READ, _LARGEST_KEPT, _ALL_KEPT = 8 * 2**20, 2**18, 2**22
_MOST_HITS, _LONGEST_HIT = 20_000, 500
_NOT_WORK = (".git", "node_modules", "__pycache__", ".pytest_cache", ".venv")
_GIT_SETTINGS = "[user]\nname = Lab\nemail = lab@example.invalid\n"


class Outside(Exception):
    pass


def inside(path: str) -> str:
    real = os.path.realpath(os.path.join(ROOT, path))
    if real != ROOT and not real.startswith(ROOT + "/"):
        raise Outside
    return real


def begin() -> dict[str, str]:
    """Cases take for granted that `python` exists, and that git knows who commits."""
    import shutil  # It takes longer to load than most requests take.

    home, search_path = os.environ["HOME"], os.environ["PATH"]
    with open(f"{home}/.gitconfig", "w") as file:
        file.write(_GIT_SETTINGS)
    if not shutil.which("python"):
        os.mkdir(f"{home}/bin")
        os.symlink(sys.executable, f"{home}/bin/python")
        search_path += f":{home}/bin"
    return {"root": ROOT, "search_path": search_path, "temporary": os.environ["TMPDIR"]}


def look(path: str) -> dict[str, Any]:
    real = inside(path)
    try:
        mode = os.stat(real).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return {"exists": False}
    return {"exists": True, "is_folder": stat.S_ISDIR(mode), "is_executable": bool(mode & 0o111)}


def read(path: str) -> str:
    return _bytes(inside(path)).decode(errors="replace")


def write(path: str, text: str, executable: bool = False) -> None:
    real = inside(path)
    os.makedirs(real if path.endswith("/") else os.path.dirname(real), exist_ok=True)
    if not path.endswith("/"):
        _save(real, text.encode(errors="replace"))
    if executable:
        os.chmod(real, 0o755)


def write_all(files: list[list[Any]]) -> None:
    for each in files:
        write(*each)


def replace_all(files: list[list[Any]]) -> None:
    for path, encoded, is_executable, is_link in files:
        folder = ROOT
        *parents, name = path.split("/")
        for parent in parents:
            folder = os.path.join(folder, parent)
            if os.path.islink(folder) or os.path.isfile(folder):
                os.unlink(folder)
        os.makedirs(inside(folder), exist_ok=True)
        real = os.path.join(inside(folder), name)
        if os.path.isdir(real) and not os.path.islink(real):
            import shutil

            shutil.rmtree(real)
        elif os.path.lexists(real):
            os.unlink(real)
        if is_link:
            os.symlink(binascii.a2b_base64(encoded), os.fsencode(real))
        else:
            _save(real, binascii.a2b_base64(encoded))
            os.chmod(real, 0o755 if is_executable else 0o644)


def link_in_home(links: dict[str, str]) -> str:
    """Makes the links, and returns the folder of the programs among them."""
    home = os.environ["HOME"]
    for path, target in links.items():
        os.makedirs(os.path.dirname(f"{home}/{path}"), exist_ok=True)
        os.symlink(target, f"{home}/{path}")
    return f"{home}/bin"


def edit(path: str, old: str, new: str) -> int:
    """On bytes, so that what is not UTF-8 stays as it was."""
    real, wanted = inside(path), old.encode(errors="replace")
    data = _bytes(real)
    if wanted not in data and b"\r\n" in data:
        wanted, new = wanted.replace(b"\n", b"\r\n"), new.replace("\n", "\r\n")
    if times := data.count(wanted):
        _save(real, data.replace(wanted, new.encode(errors="replace")))
    return times


def remove(path: str) -> None:
    os.unlink(inside(path))


def listing(path: str) -> list[str]:
    """What is under it, from the workspace's root. A folder ends in a slash."""
    top = inside(path)
    if os.path.isfile(top):
        return [_named(top)]
    return sorted(_named(each.path) + "/" * each.is_dir() for each in _walk(top, (".git",)) if _stays(each))


def search(pattern: str, flags: int, paths: list[str], by_line: bool) -> list[tuple[str, int, str]]:
    """By line, it passes over what is not text."""
    wanted, hits = re.compile(pattern, flags), []
    for path in paths:
        try:
            data = _bytes(inside(path))
        except OSError:
            continue
        text = "" if by_line and b"\0" in data else data.decode(errors="replace")
        text = text if r"\r" in pattern or "\r" in pattern else text.replace("\r\n", "\n")
        if by_line:
            hits += [
                (path, n, line[:_LONGEST_HIT]) for n, line in enumerate(text.splitlines(), 1) if wanted.search(line)
            ]
        elif found := wanted.search(text):
            hits.append((path, text.count("\n", 0, found.start()) + 1, found[0][:_LONGEST_HIT]))
    return hits[:_MOST_HITS]


def resolve(path: str) -> str:
    return _named(inside(path))


def snapshot(with_text: list[str] | None) -> dict[str, dict[str, Any]]:
    found, room, wanted = {}, _ALL_KEPT, set(with_text or ())
    for entry in sorted(_walk(ROOT, _NOT_WORK), key=lambda each: (each.path.count("/"), each.path)):
        try:
            if entry.is_symlink():
                data = b"-> " + os.fsencode(os.readlink(entry.path))
            elif entry.is_file():
                data = _bytes(entry.path, whole=False)
            else:
                continue
            details = entry.stat(follow_symlinks=False)
        except OSError:
            continue
        is_wanted = with_text is None or _named(entry.path) in wanted
        is_kept = is_wanted and len(data) <= min(room, _LARGEST_KEPT) and b"\0" not in data
        room -= len(data) * is_kept
        found[_named(entry.path)] = {
            "digest": f"{hashlib.sha256(data).hexdigest()[:16]}-{details.st_size}",
            "text": data.decode(errors="replace") if is_kept else None,
            "is_executable": bool(details.st_mode & 0o111) and not entry.is_symlink(),
        }
    return found


def _named(real: str) -> str:
    return os.fsencode(os.path.relpath(real, ROOT)).decode(errors="replace")


def _stays(entry: os.DirEntry[str]) -> bool:
    try:
        return not entry.is_symlink() or bool(inside(entry.path))
    except Outside:
        return False


def _walk(top: str, passed_over: tuple[str, ...]) -> Iterator[os.DirEntry[str]]:
    pending = [top]
    while pending:
        try:
            entries = [each for each in os.scandir(pending.pop()) if each.name not in passed_over]
        except OSError:
            continue
        yield from entries
        pending += [each.path for each in entries if each.is_dir(follow_symlinks=False)]


def _bytes(real: str, whole: bool = True) -> bytes:
    # O_NONBLOCK, or a named pipe would hold this up.
    with open(os.open(real, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        data = file.read(_LARGEST_READ + 1) or b""
    if whole and len(data) > _LARGEST_READ:
        raise OSError(errno.EFBIG, "Larger than 8 MB")
    return data


def _save(real: str, data: bytes) -> None:
    with open(os.open(real, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o644), "wb") as file:
        file.write(data)


def main() -> None:
    name, *arguments = json.load(sys.stdin)
    try:
        answer = {"value": globals()[name](*arguments)}
    except Outside:
        answer = {"is_outside": True}
    except OSError as error:
        answer = {"error": error.strerror, "is_missing": error.errno in (errno.ENOENT, errno.ENOTDIR)}
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        answer = {"error": str(error)}
    with open(3, "w") as report:
        json.dump(answer, report)


main()
