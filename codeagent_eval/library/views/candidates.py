"""Reads the candidates of a comparison from files, pasted text and sessions."""

import stat
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.comparison import Candidate
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.redaction.scrubbing.lines import SecretLines, mask_lines
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import decode
from codeagent_eval.grading.compare.candidate_texts import CandidateTexts, preview, shrinking_texts
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.sources.walking import describe_os_error

MAX_BYTES = 2**20


def from_file(path: str, name: str) -> Candidate:
    """Reads a candidate from a file. Raises `InputError` unless that holds text of a size that can be compared."""
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise InputError(tr("{path} is not a regular file. Name a file of text.", path=path))
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(describe_os_error(path, error)) from None
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    text = decode(data)
    if text is None or "\0" in text:
        raise InputError(tr("{path} is not text, or its encoding is damaged. Save it again as UTF-8.", path=path))
    text = _tidied(text, path)
    return Candidate(name, mask_lines(text, SecretLines.ALL, []) if is_secrets_file(path) else text)


def from_text(text: str, name: str) -> Candidate:
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise _too_large(name)
    return Candidate(name, _tidied(text, name))


def from_session(library_ref: LibraryRef, session_id: str, name: str) -> Candidate:
    """Makes a candidate of a session. It can run in a child process, as can `candidate_texts`."""
    return Candidate(name, preview(inspection.load(library_ref, session_id)[0]), session_id)


def candidate_texts(
    library_ref: LibraryRef, task: str, candidates: list[Candidate], depth: Depth
) -> list[CandidateTexts]:
    contents: list[Session | str] = []
    for candidate in candidates:
        if candidate.session_id:
            contents.append(inspection.load(library_ref, candidate.session_id)[0])
        else:
            contents.append(from_text(candidate.text, candidate.name).text)
    return shrinking_texts(_tidied(task, tr("The task")), contents, depth)


def _tidied(text: str, name: str) -> str:
    """Removes what would tell equal texts apart: a byte order mark, line endings, and blank lines around it."""
    lines = printable(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")).rstrip().split("\n")
    if lines == [""]:
        raise InputError(tr("{name} is empty. Give it some text, or leave it out.", name=name))
    start = next(n for n, line in enumerate(lines) if line.strip())
    return "\n".join(lines[start:])


def _too_large(name: str) -> InputError:
    return InputError(tr("{name} is over the limit of 1 MB. Compare only the part that matters.", name=name))
