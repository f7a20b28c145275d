"""Builds the search index, after the list is shown, and finds sessions in it."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.events import SearchProgress
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import MASK, redact
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.library.passes import Pass
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, erasures, forgetting, search, sessions, transcripts

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading

_SHOWN_BEFORE_MATCH = 16
_SNIPPET_LENGTH = 160
_REDACTED_AROUND = 1000


class SearchPass(Pass[str]):
    """Indexes the sessions that are new or changed. A job is the version to index. Raises `IndexDamaged`."""

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> dict[str, str]:
        with database.reading(library_ref.path) as store, search.opened(index_path(library_ref)) as index:
            wanted = sessions.versions(store, collections.find(store, library_ref.collection), only)
            present = index.versions(only)
        if only is None:
            _remove_unlisted(library_ref, list(present.keys() - wanted.keys()))
        return {session_id: version for session_id, version in wanted.items() if present.get(session_id) != version}

    def run(self, reading: "SharedReading", jobs: dict[str, str]) -> None:
        _index(reading, jobs)

    def progress(self, done: int, total: int) -> SearchProgress:
        return SearchProgress(done, total)


def index_path(library_ref: LibraryRef) -> Path:
    return _index_path(library_ref.path, library_ref.collection)


def find(library_ref: LibraryRef, text: str) -> set[str]:
    """Returns the ids of the sessions that hold every word and phrase of `text`. Raises `IndexDamaged`."""
    terms = _terms(text)
    with search.opened(index_path(library_ref)) as index:
        return index.find(terms.terms) if terms else set()


def snippets(library_ref: LibraryRef, text: str, session_ids: Sequence[str]) -> dict[str, str]:
    """Returns a redacted line around each session's best match. Raises `IndexDamaged`."""
    terms = _terms(text)
    with search.opened(index_path(library_ref)) as index:
        return {session_id: _snippet(index.body(session_id), terms) for session_id in session_ids}


def erase(library: Path, session_ids: Sequence[str], patience: float) -> bool:
    """Removes the sessions from every collection's index, and wipes removed text. Returns whether all is done."""
    is_done = True
    for path in _folder(library).glob("*.db"):
        try:
            with suppress(search.IndexDamaged), search.opened(path) as index:
                is_done &= index.erase(session_ids, patience)
        except AppError:  # as when another program is writing to it
            is_done = False
    return is_done


def indexed_texts(library: Path, session_id: str) -> dict[Path, str]:
    """Returns the session's text in each index that holds it."""
    texts = {}
    for path in _folder(library).glob("*.db"):
        with suppress(search.IndexDamaged), search.opened(path) as index:
            if body := index.body(session_id):
                texts[path] = body.rstrip()
    return texts


def text_of(session: Session) -> str:
    from codeagent_eval.library import search_text  # not at start-up

    return search_text.text_of(session, [session.title, session.project])


def replace_text(index_file: Path, session_id: str, text: str) -> None:
    """Replaces a session's text in one index. The old text stays in the file until `erase`."""
    with suppress(search.IndexDamaged), search.opened(index_file) as index:
        index.put([search.SearchDocument(session_id, "", text)])


def _folder(library: Path) -> Path:
    return library.with_name("search")


def _index_path(library: Path, collection: str) -> Path:
    return _folder(library) / f"{zlib.crc32(collection.encode()):08x}.db"


def _remove_unlisted(library_ref: LibraryRef, session_ids: list[str]) -> None:
    """Removes these sessions from the index, and deletes the indexes of the collections that are gone."""
    if session_ids:
        with search.opened(index_path(library_ref)) as index:
            index.remove(session_ids)
        with database.writing(library_ref.path) as store:
            erasures.request(store)
    with database.reading(library_ref.path) as store:
        in_use = {_index_path(library_ref.path, name) for name in (library_ref.collection, *collections.names(store))}
    for path in set(_folder(library_ref.path).glob("*.db")) - in_use:
        search.delete(path)


def _index(reading: "SharedReading", versions: dict[str, str]) -> None:
    library_ref = reading.library_ref
    bodies = {}
    with database.reading(library_ref.path) as store:
        copies = sessions.fullest_copies(store, collections.find(store, library_ref.collection), list(versions))
    entries = [msgspec.json.decode(copy.entry, type=SourceEntry) for copy in copies.values()]
    for session in reading.logs(entries, detail=False).values():
        if session.id in copies:
            summary = copies[session.id].summary
            redacted = not library_ref.keep_transcripts
            bodies[session.id] = _body(summary, session, reading.findings(session), redacted=redacted)
    with search.opened(index_path(library_ref)) as index:
        with database.reading(library_ref.path) as store:
            for key in copies.keys() - bodies.keys():  # the log is gone or unreadable
                kept = transcripts.load(store, key)
                earlier_text = "" if kept else index.body(key).rstrip()
                bodies[key] = earlier_text or _body(copies[key].summary, kept)
            forgotten = forgetting.forgotten_ids(store)
        documents = [search.SearchDocument(key, versions[key], body) for key, body in bodies.items()]
        index.put([document for document in documents if document.session_id not in forgotten])


def _body(
    summary: Summary, session: Session | None, findings: list[Finding] | None = None, *, redacted: bool = False
) -> str:
    """Returns the text to index. The title is last, so that a snippet shows more than the list does.

    Where no copy is kept, the text must be `redacted` now, since only the whole session shows which values are secret.
    """
    from codeagent_eval.library import search_text  # not at start-up

    return search_text.text_of(session, [summary.title, summary.project], findings, redacted=redacted)


def _terms(text: str) -> SearchTerms:
    return SearchTerms(one_line(text))


def _snippet(body: str, terms: SearchTerms) -> str:
    """Shows the first place where the terms stand together, or else the longest term with the most of the others."""
    lines = body.split("\n")
    shown = SearchTerms(f"“{' '.join(terms.terms)}”")
    line = next(filter(shown.matches, lines), "")
    if not line:
        shown = SearchTerms(f"“{max(terms.terms, key=len, default='')}”")
        line = max(filter(shown.matches, lines), key=terms.count_in, default="")
    if not line:
        return ""
    start, end = shown.spans(line)[0]
    line = redact(line[max(0, start - _REDACTED_AROUND) : end + _REDACTED_AROUND])
    match = spans[0][0] if (spans := shown.spans(line)) else max(0, line.find(MASK))
    cut = max(0, match - _SHOWN_BEFORE_MATCH)
    if cut and (space := line.find(" ", cut - 1, match)) >= 0:
        cut = space + 1
    return ("…" if cut else "") + one_line(line[cut:], _SNIPPET_LENGTH)
