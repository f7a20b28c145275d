"""Reads one session in full and works on it. Each public function here can run in a child process."""

import msgspec
from msgspec import Struct

from codeagent_eval.analysis.code_check import check_code
from codeagent_eval.analysis.event_summary import EventSummary, summarise_events
from codeagent_eval.analysis.metrics import Metrics, measure
from codeagent_eval.core.errors import InputError
from codeagent_eval.core.evaluation import CodeCheck, Evaluation
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.prices import PriceBook, Spend
from codeagent_eval.core.session import Session, Tokens, Usage
from codeagent_eval.grading.dossier import Dossier, compile_dossier
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.indexing import priced_share
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.sources.reader import Entry
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import describe_os_error
from codeagent_eval.store import collections, database, sessions


class Analysis(Struct, frozen=True):
    metrics: Metrics
    events: EventSummary
    rules: Evaluation
    """The rules' grade of the session as it is now. It is not saved."""
    warnings: list[str]


def analyse(shelf: Shelf, session_id: str) -> Analysis:
    session, spend = _load(shelf, session_id)
    return Analysis(
        measure(session, spend), summarise_events(session), grade_by_rules(session, spend), session.warnings
    )


def code_checks(shelf: Shelf, session_id: str) -> list[CodeCheck]:
    return check_code(_load(shelf, session_id)[0])


def dossier(shelf: Shelf, session_id: str, rubric: str) -> Dossier:
    return compile_dossier(*_load(shelf, session_id), rubric)


def warm_up() -> None:
    PriceBook().cost(Usage(request="", tokens=Tokens(input=1), model="any"))  # loads the price tables


def _load(shelf: Shelf, session_id: str) -> tuple[Session, Spend]:
    """Raises `InputError` if the session can no longer be read."""
    with database.reading(shelf.library) as store:
        copy = sessions.fullest_copy(store, collections.find(store, shelf.collection), session_id)
    if copy is None:
        raise InputError(tr("The session {id} is no longer in its source. Refresh the list.", id=session_id))
    entry = msgspec.json.decode(copy.entry, type=Entry)
    try:
        reading = next(READERS[entry.agent].read([entry], detail=True), None)
    except FileNotFoundError:
        message = tr("{path} has been removed. Its summary and saved results remain; restore it to see more.")
        raise InputError(message.format(path=entry.path)) from None
    except OSError as error:
        raise InputError(describe_os_error(entry.path, error)) from None
    if reading is None or reading.session is None:
        gone = tr("{path} no longer holds this session. Its summary and saved results remain.", path=entry.path)
        raise InputError(reading.problem if reading and reading.problem else gone)
    reading.session.title = copy.summary.title  # which another file may have offered
    return priced_share(reading.session, copy.inherited, PriceBook(shelf.prices))
