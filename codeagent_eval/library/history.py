"""Saved results: listing, reopening and deleting them."""

from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.errors import AppError, InputError
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.events import Notice
from codeagent_eval.core.i18n import tr
from codeagent_eval.library.catalogue import match
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.store import collections, database, evaluations, forgetting, transcripts
from codeagent_eval.store.database import Store


def save(shelf: Shelf, result: Evaluation, transcript: transcripts.Packed | None) -> None:
    with database.writing(shelf.library) as store:
        if result.session_id in forgetting.forgotten_ids(store):
            raise AppError(tr("The session was forgotten meanwhile, so its result was not saved."))
        evaluations.save(store, result)
        transcripts.keep(store, [transcript] if transcript else [])


def of_session(shelf: Shelf, session_id: str, bus: EventBus) -> list[Evaluation]:
    """Newest first."""
    with database.reading(shelf.library) as store:
        results, damaged = evaluations.history(store, collections.find(store, shelf.collection), session_id)
    for result_id in damaged:
        bus.publish(Notice(tr("The saved result {id} is damaged, and was left out.", id=result_id)))
    return results


def evaluated_sessions(shelf: Shelf) -> list[str]:
    with database.reading(shelf.library) as store:
        return evaluations.session_ids(store)


def latest_judged(shelf: Shelf) -> dict[str, tuple[str, int]]:
    with database.reading(shelf.library) as store:
        return evaluations.latest_judged(store)


def exists(shelf: Shelf, reference: str) -> bool:
    with database.reading(shelf.library) as store:
        return bool(evaluations.ids_starting(store, reference.strip()))


def load(shelf: Shelf, reference: str) -> Evaluation:
    with database.reading(shelf.library) as store:
        return evaluations.load(store, _find(store, reference))


def delete(shelf: Shelf, reference: str) -> str:
    """Returns the full id. A copy in Code Agent's database stays there, and is no longer shown."""
    with database.writing(shelf.library) as store:
        result_id = _find(store, reference)
        evaluations.delete(store, result_id)
    return result_id


def opening_result(history: list[Evaluation], rules: Evaluation) -> Evaluation:
    """The latest result that still covers the whole session. The host's never saw its tool calls."""
    return next((result for result in history if result.coverage == rules.coverage), rules)


def _find(store: Store, reference: str) -> str:
    if found := match(reference, evaluations.ids_starting(store, reference.strip())):
        return found
    raise InputError(tr("No saved result has the id “{id}”. List them with `codeagent-eval history`.", id=reference))
