"""Reads and writes saved results: ours, and the copies of Code Agent's."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from peewee import fn

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import Wording
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import (
    DeletedEvaluationRow,
    EvaluationRow,
    HostEvaluationRow,
    SessionRow,
)

_RESULT = msgspec.json.Decoder(Evaluation)
_WORDINGS = msgspec.json.Decoder(list[Wording])


def save(store: Store, result: Evaluation) -> None:
    store.run(
        EvaluationRow.insert(
            id=result.id,
            session_id=result.session_id,
            timestamp=result.timestamp,
            score=result.overall_score,
            grade=result.grade,
            data=msgspec.json.encode(result.public()).decode(),
            wordings=msgspec.json.encode(result.wordings).decode(),
        )
    )


def history(store: Store, collection: int, session_id: str) -> tuple[list[Evaluation], list[str]]:
    """Returns a session's results, newest first, and the ids of any that are damaged."""
    ours = _own_results().where(EvaluationRow.session_id == session_id)
    hosts = _host_results().where(SessionRow.collection == collection, SessionRow.session_id == session_id)
    results = []
    damaged = []
    # Ours come last, and so replace the copies that were written back to the host.
    for result_id, *stored in {row[0]: row for row in store.rows(hosts) + store.rows(ours)}.values():
        try:
            results.append(_decoded(*stored))
        except msgspec.DecodeError:
            damaged.append(result_id)
    return sorted(results, key=lambda result: (result.timestamp, result.id), reverse=True), damaged


def ids_starting(store: Store, prefix: str) -> list[str]:
    queries = (
        EvaluationRow.select(EvaluationRow.id).where(_starts(EvaluationRow.id, prefix)),
        _host_results().where(_starts(HostEvaluationRow.id, prefix)),
    )
    return sorted({row[0] for query in queries for row in store.rows(query)})


def load(store: Store, result_id: str) -> Evaluation:
    ours = _own_results().where(EvaluationRow.id == result_id)
    rows = store.rows(ours) or store.rows(_host_results().where(HostEvaluationRow.id == result_id))
    try:
        return _decoded(*rows[0][1:])
    except msgspec.DecodeError as error:
        raise InputError(
            tr(
                "The saved result {id} is damaged ({reason}). Delete it and evaluate again.",
                id=result_id,
                reason=error,
            )
        ) from None


def delete(store: Store, result_id: str) -> None:
    store.run(EvaluationRow.delete().where(EvaluationRow.id == result_id))
    store.run(DeletedEvaluationRow.insert(id=result_id).on_conflict_ignore())


def undelete(store: Store, result: Evaluation) -> None:
    """Brings a deleted result back. One of Code Agent's is still in `host_evaluations`, so it is not saved again."""
    if (
        store.run(DeletedEvaluationRow.delete().where(DeletedEvaluationRow.id == result.id))
        and result.tier is not Tier.HOST
    ):
        save(store, result)


def session_ids(store: Store) -> list[str]:
    return [row[0] for row in store.rows(EvaluationRow.select(EvaluationRow.session_id).distinct())]


def latest_judged(store: Store) -> dict[str, tuple[str, int]]:
    """Returns the grade and score of each session's latest result from a model."""
    query = _judged(EvaluationRow.grade, EvaluationRow.score)
    return {session_id: (grade, score) for session_id, grade, score in store.rows(query)}


def latest_judged_results(store: Store, session_ids: Collection[str]) -> dict[str, Evaluation]:
    """Returns each session's latest result from a model. A damaged one is left out."""
    stored = dict(store.rows(_judged(EvaluationRow.data).where(EvaluationRow.session_id.in_(listed(session_ids)))))
    results = {}
    for session_id, data in stored.items():
        with suppress(msgspec.DecodeError):
            results[session_id] = _RESULT.decode(data)
    return results


def session_of(store: Store, result_id: str) -> str | None:
    rows = store.rows(EvaluationRow.select(EvaluationRow.session_id).where(EvaluationRow.id == result_id))
    return rows[0][0] if rows else None


def judged_at(store: Store) -> dict[str, int]:
    return dict(store.rows(_judged(EvaluationRow.timestamp)))


def _judged(*columns: Any) -> Any:
    judged = fn.json_extract(EvaluationRow.data, "$.tier").in_([Tier.PANEL.value, Tier.SINGLE.value])
    query = EvaluationRow.select(EvaluationRow.session_id, *columns)
    return query.where(fn.iif(fn.json_valid(EvaluationRow.data), judged, 0)).order_by(EvaluationRow.timestamp)


def _decoded(data: str, wordings: str = "[]") -> Evaluation:
    result = _RESULT.decode(data)
    with suppress(msgspec.DecodeError):  # the result is whole without them
        result.wordings = _WORDINGS.decode(wordings)
    return result


def _own_results() -> Any:
    return EvaluationRow.select(EvaluationRow.id, EvaluationRow.data, EvaluationRow.wordings)


def _host_results() -> Any:
    return (
        HostEvaluationRow.select(HostEvaluationRow.id, HostEvaluationRow.data)
        .join(SessionRow, on=HostEvaluationRow.session == SessionRow.id)
        .where(HostEvaluationRow.id.not_in(DeletedEvaluationRow.select(DeletedEvaluationRow.id)))
    )


def _starts(column: Any, prefix: str) -> Any:
    return fn.lower(fn.substr(column, 1, len(prefix))) == fn.lower(prefix)
