"""Stores what the repositories say of sessions, and the files and commits by which a session can be found."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from peewee import fn

from codeagent_eval.core.model.changes import Fate, GitEvidence, Shipping
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import ChangedFileRow, RepositoryStateRow, SessionCommitRow, SessionRow, ShippingRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

_SHIPPING = msgspec.json.Decoder(Shipping)
_EVIDENCE = msgspec.json.Decoder(GitEvidence)


class Basis(NamedTuple):
    """Says what a stored result was worked out from, so that it can be told when it is out of date."""

    log_stamp: str
    git_dir: str
    """This is "" if no repository could be read."""
    repository_stamp: str
    """Without a repository, this is the reason."""
    fate: str
    last_event_at: int
    """This is the time of the session's end or of its last commit, whichever is later."""
    due_at: int | None
    """At this time the result goes stale, even if nothing changes."""


class ChangedFile(NamedTuple):
    path: str
    """This is absolute, as the log names it, with forward slashes."""
    in_repository: str
    """This is the same file under the repository's main folder, or "" if that is not known."""


class Result(NamedTuple):
    """Holds all that is stored of one session's matching."""

    session_id: str
    basis: Basis
    shipping: Shipping
    files: Sequence[ChangedFile]


_BASIS = [getattr(ShippingRow, name) for name in Basis._fields]


def bases(store: Store, session_ids: Collection[str] | None = None) -> dict[str, Basis]:
    query = ShippingRow.select(ShippingRow.session_id, *_BASIS)
    rows = store.rows(query if session_ids is None else query.where(ShippingRow.session_id.in_(listed(session_ids))))
    return {row[0]: Basis._make(row[1:]) for row in rows}


def load(store: Store, session_id: str) -> tuple[Basis, Shipping] | None:
    return load_all(store, [session_id]).get(session_id)


def load_all(store: Store, session_ids: Collection[str]) -> dict[str, tuple[Basis, Shipping]]:
    """Returns the stored results of these sessions, leaving out any that is damaged."""
    query = ShippingRow.select(ShippingRow.session_id, as_bytes(ShippingRow.data), *_BASIS)
    found = {}
    for session_id, data, *basis in store.rows(query.where(ShippingRow.session_id.in_(listed(session_ids)))):
        try:
            found[session_id] = Basis._make(basis), _SHIPPING.decode(data)
        except DAMAGE:
            continue
    return found


def evidence(store: Store, session_ids: Collection[str]) -> dict[str, GitEvidence]:
    query = ShippingRow.select(ShippingRow.session_id, as_bytes(ShippingRow.evidence))
    found = {}
    for session_id, data in store.rows(query.where(ShippingRow.session_id.in_(listed(session_ids)))):
        try:
            found[session_id] = _EVIDENCE.decode(data)
        except DAMAGE:
            continue
    return found


def save(store: Store, results: Sequence[Result]) -> None:
    """Replaces the sessions' results, and shows each one's fate in its rows."""
    ids = [result.session_id for result in results]
    columns = [ShippingRow.session_id, ShippingRow.data, ShippingRow.evidence, *_BASIS]
    store.insert_rows(columns, [(result.session_id, *_encoded(result.shipping), *result.basis) for result in results])
    for table in (ChangedFileRow, SessionCommitRow):
        store.run(table.delete().where(table.session_id.in_(listed(ids))))
    columns = [ChangedFileRow.session_id, ChangedFileRow.path, ChangedFileRow.in_repository]
    store.insert_rows(columns, [(result.session_id, *file) for result in results for file in result.files])
    hashes = [(result.session_id, commit.hash) for result in results for commit in result.shipping.commits]
    store.insert_rows([SessionCommitRow.session_id, SessionCommitRow.hash], hashes)
    for fate in {result.shipping.fate for result in results}:
        _show_fate(store, [result.session_id for result in results if result.shipping.fate is fate], fate)


def _encoded(shipping: Shipping) -> tuple[str, str]:
    """Returns the JSON of the whole result, and of the part that grading reads."""
    graded_by = msgspec.structs.replace(shipping.evidence, fate=shipping.fate)
    return msgspec.json.encode(shipping).decode(), msgspec.json.encode(graded_by).decode()


def leave(store: Store, session_id: str, basis: Basis) -> None:
    """Keeps the result of a session that can no longer be read, and notes that it need not be tried again."""
    old_basis, old = load(store, session_id) or (basis, Shipping(fate=Fate.UNKNOWN))
    files = ChangedFileRow.select(ChangedFileRow.path, ChangedFileRow.in_repository)
    kept = map(ChangedFile._make, store.rows(files.where(ChangedFileRow.session_id == session_id)))
    basis = basis._replace(fate=old.fate, last_event_at=old_basis.last_event_at)
    save(store, [Result(session_id, basis, old, list(kept))])


def confirm(store: Store, session_ids: Collection[str], repository_stamp: str) -> None:
    """Notes that the sessions' results still hold for the repository as it is now."""
    update = ShippingRow.update(repository_stamp=repository_stamp)
    store.run(update.where(ShippingRow.session_id.in_(listed(session_ids))))


def branches_at(store: Store, git_dir: str, stamp: str) -> bytes | None:
    """Returns the JSON of the branches that the repository had when it had this stamp."""
    row = RepositoryStateRow
    found = store.rows(row.select(as_bytes(row.branches)).where(row.git_dir == git_dir, row.stamp == stamp))
    return found[0][0] if found else None


def save_branches(store: Store, git_dir: str, stamp: str, branches: bytes) -> None:
    """Records a repository's branches, and drops its earlier records that no result rests on."""
    row = RepositoryStateRow
    used = ShippingRow.select(ShippingRow.repository_stamp).where(ShippingRow.git_dir == git_dir)
    store.run(row.delete().where(row.git_dir == git_dir, row.stamp.not_in(used)))
    store.insert_rows([row.git_dir, row.stamp, row.branches], [(git_dir, stamp, branches.decode())])


def paths_of(store: Store, session_ids: Collection[str]) -> list[tuple[str, str]]:
    """Returns pairs of a session's id and a file that it changed."""
    query = ChangedFileRow.select(ChangedFileRow.session_id, ChangedFileRow.path)
    return store.rows(query.where(ChangedFileRow.session_id.in_(listed(session_ids))))


def with_path_holding(store: Store, text: str) -> list[tuple[str, str, str]]:
    """Returns the session's id and both paths of each changed file whose path holds the text, in any ASCII case."""
    row = ChangedFileRow
    query = row.select(row.session_id, row.path, row.in_repository)
    return store.rows(query.where(row.path.contains(text) | row.in_repository.contains(text)))


def with_commit(store: Store, prefix: str) -> set[str]:
    """Returns the sessions with a commit that the hexadecimal digits begin. A log may give only a commit's start."""
    row = SessionCommitRow
    is_match = ((row.hash >= prefix) & (row.hash < f"{prefix}g")) | row.hash.in_([prefix[:n] for n in range(7, 41)])
    return {session_id for (session_id,) in store.rows(row.select(row.session_id).where(is_match))}


def reverted_by(store: Store, prefix: str) -> set[str]:
    """Returns the sessions with work that was reverted by a commit that the hexadecimal digits begin."""
    candidates = store.rows(ShippingRow.select(ShippingRow.session_id).where(ShippingRow.evidence.contains(prefix)))
    found = evidence(store, [session_id for (session_id,) in candidates])
    return {key for key, said in found.items() if any(commit.startswith(prefix) for commit in said.reverts.values())}


def _show_fate(store: Store, session_ids: list[str], fate: Fate) -> None:
    update = SessionRow.update(summary=fn.json_set(SessionRow.summary, "$.fate", fate.value))
    store.run(update.where(SessionRow.session_id.in_(listed(session_ids)), fn.json_valid(SessionRow.summary)))
