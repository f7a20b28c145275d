"""Reads one session in full and works on it. Each public function here can run in a child process."""

from typing import TYPE_CHECKING

import msgspec

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.rewording import reworded
from codeagent_eval.analysis.verdicts.judged import with_judge_verdict, with_rules_scores
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.evaluation import CodeCheck, Evaluation
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import priced_share, restore_usage
from codeagent_eval.library.views.details import SessionDetails, analysis_of, scrubbed
from codeagent_eval.sources import wsl
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.walking import describe_os_error
from codeagent_eval.store import collections, database, labels, sessions, shipping, transcripts, usage

# Start-up imports this module only to name its functions, so what they alone need is imported in them.
if TYPE_CHECKING:
    from codeagent_eval.grading.judge_input import JudgeInput


def analyse(library_ref: LibraryRef, session_id: str, scrub: bool = False) -> SessionDetails:
    session, spend = load(library_ref, session_id)
    analysis = analysis_of(session, spend, present_grade(library_ref, session_id, session, spend))
    analysis = msgspec.structs.replace(analysis, classic=grade_by_rules(session, spend, "classic"))
    return scrubbed(analysis, session) if scrub else analysis


def present_grade(library_ref: LibraryRef, session_id: str, session: Session, spend: Spend) -> Evaluation:
    """Returns the rules' grade of a loaded session, with the user's labels and a judge's readings of its requests."""
    user_labels = _labels_of(library_ref, session_id)
    rules = grade_by_rules(session, spend, conditions=conditions_from(user_labels))
    if user_labels.readings:
        with_readings = conditions_from(user_labels, with_readings=True)
        rules = with_rules_scores(grade_by_rules(session, spend, conditions=with_readings), rules)
    rules.requests = with_judge_verdict(rules.requests, user_labels.judge_verdict(session))
    return rules


def preview(library_ref: LibraryRef, session_id: str) -> SessionDetails | None:
    """Returns a long session's details as of the last scan, to show while it is read again."""
    with database.reading(library_ref.path) as store:
        stored = sessions.preview(store, collections.find(store, library_ref.collection), session_id)
    if stored is None:
        return None
    try:
        analysis = msgspec.json.decode(stored.analysis, type=SessionDetails)
    except msgspec.DecodeError:
        return None  # written by another version
    return msgspec.structs.replace(analysis, rules=reworded(analysis.rules), warnings=stored.warnings)


def code_checks(library_ref: LibraryRef, session_id: str) -> list[CodeCheck]:
    from codeagent_eval.analysis.code_check import check_code

    return check_code(load(library_ref, session_id)[0])


def judge_input(
    library_ref: LibraryRef, session_id: str, rubric: str, depth: Depth | None, pack: bool
) -> tuple["JudgeInput", bytes, transcripts.Packed | None]:
    """Returns what the judges are given, a snapshot to regrade from and, with `pack`, a copy of the session to save."""
    from codeagent_eval.grading.judge_input import build_judge_input
    from codeagent_eval.grading.regrading import Snapshot

    whole, inherited, is_copy = _read(library_ref, session_id)
    packed = transcripts.pack(whole) if pack and not is_copy else None
    own, spend = priced_share(whole, inherited, library_ref.price_book())
    conditions = msgspec.structs.replace(conditions_of(library_ref, session_id), now=now_ms())
    snapshot = Snapshot(own, spend, conditions).packed() if depth else b""
    with database.reading(library_ref.path) as store:
        _, shipped = shipping.load(store, session_id) or (None, None)
    return build_judge_input(own, spend, rubric, depth, conditions, shipped), snapshot, packed


def load(library_ref: LibraryRef, session_id: str) -> tuple[Session, Spend]:
    """Returns the session and its own spend. Raises `InputError` if it has neither a readable log nor a copy."""
    whole, inherited, _ = _read(library_ref, session_id)
    return priced_share(whole, inherited, library_ref.price_book())


def conditions_of(library_ref: LibraryRef, session_id: str, *, with_readings: bool = False) -> Conditions:
    """Returns what the rules' grade depends on. `with_readings` adds a judge's readings, which that grade ignores."""
    return conditions_from(_labels_of(library_ref, session_id), with_readings=with_readings)


def _labels_of(library_ref: LibraryRef, session_id: str) -> labels.Labels:
    with database.reading(library_ref.path) as store:
        return labels.of_sessions(store, [session_id])[session_id]


def conditions_from(user_labels: labels.Labels, *, with_readings: bool = False) -> Conditions:
    readings = user_labels.readings if with_readings else ()
    return Conditions(
        dismissed=user_labels.dismissed, corrections=user_labels.corrections, readings=readings, git=user_labels.git
    )


def _read(library_ref: LibraryRef, session_id: str) -> tuple[Session, frozenset[str], bool]:
    """Returns the session, the requests that it inherited, and whether it is our kept copy."""
    with database.reading(library_ref.path) as store:
        copy = sessions.fullest_copies(store, collections.find(store, library_ref.collection), [session_id]).get(
            session_id
        )
        stored = usage.of_companions(store, copy.row) if copy else []
    if copy is None:
        raise InputError(tr("The session {id} is no longer in its source. Refresh the list.", id=session_id))
    entry = msgspec.json.decode(copy.entry, type=SourceEntry)
    try:
        session = _from_source(entry, session_id)
        is_copy = False
        restore_usage(session, entry.companions, stored)
    except LockedError:  # the log is still there, and may be well ahead of the copy
        raise
    except InputError:
        with database.reading(library_ref.path) as store:
            if not (kept := transcripts.load(store, session_id)):
                raise
        session = kept
        is_copy = True
        session.warnings = [tr("The log can no longer be read, so this is the copy that the library kept.")]
    session.title = copy.summary.title  # which another file may have offered
    return session, copy.inherited, is_copy


def _from_source(entry: SourceEntry, session_id: str) -> Session:
    if wsl.stopped_check()(entry.path):
        raise InputError(tr("{path} is in a WSL distribution that is not running. Start it first.", path=entry.path))
    try:
        reading = next(READERS[entry.agent].read([entry], detail=True), None)
    except FileNotFoundError:
        message = tr("{path} has been removed. Its summary and saved results remain; restore it to see more.")
        raise InputError(message.format(path=entry.path)) from None
    except OSError as error:
        raise InputError(describe_os_error(entry.path, error)) from None
    if reading is None or reading.session is None or reading.session.id != session_id:
        gone = tr("{path} no longer holds this session. Its summary and saved results remain.", path=entry.path)
        raise InputError(reading.problem if reading and reading.problem else gone)
    return reading.session
