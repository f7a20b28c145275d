"""The passes that follow a scan share their readings, and give what each gives alone."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.requests import RequestCorrection, VerdictKind
from codeagent_eval.grading import evidence
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import passes, searching
from codeagent_eval.library.index import planning
from codeagent_eval.library.lessons.planning import LessonPass
from codeagent_eval.library.retention.keeping import CopyPass
from codeagent_eval.library.shipping.fate_pass import FatePass
from codeagent_eval.service import catching_up, search
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.store import database, labels, transcripts
from tests.support.troubled import broken_log, failing_log

NAMES = ("a", "b", "failing")
ONCE_EACH = dict.fromkeys(NAMES, 1)
CANCEL = CancelToken()


@pytest.fixture
def sessions(projects, monkeypatch):
    """A bulk import that has not begun."""
    monkeypatch.setattr(planning, "_BULK_IMPORT", 3)
    for log in (broken_log("a"), broken_log("b"), failing_log("failing")):
        log.write(projects)
    with closing(App(AppPaths.from_environment())) as app:
        yield Sessions(app, Scope())


@pytest.fixture
def reads(monkeypatch):
    counts, read = Counter(), ClaudeCodeReader.read

    def counted(self, entries, **options):
        counts.update(Path(entry.path).stem for entry in entries)
        return read(self, entries, **options)

    monkeypatch.setattr(ClaudeCodeReader, "read", counted)
    return counts


@pytest.fixture
def analyses(monkeypatch):
    counts, analyse = Counter(), evidence.analyse

    def counted(session, conditions):
        counts[session.native_id] += 1
        return analyse(session, conditions)

    monkeypatch.setattr(evidence, "analyse", counted)
    return counts


def search_texts(sessions):
    return [searching.indexed_texts(sessions.library_ref.path, f"claude-code:{name}") for name in NAMES]


def search_texts_made_alone(sessions):
    searching.index_path(sessions.library_ref).unlink()
    assert search.update_index(sessions, CANCEL)
    return search_texts(sessions)


def outstanding(sessions, work):
    return {session_id.partition(":")[2] for session_id in work.outstanding(sessions.library_ref, None)}


def test_a_first_search_reads_and_analyses_each_session_once(sessions, cli, write_settings, reads, analyses):
    write_settings(keepTranscripts=False)
    assert cli.sessions("--search", "helper").keys() == {"a", "b"}
    assert (reads, analyses) == (ONCE_EACH, ONCE_EACH)


def test_the_text_that_a_scan_indexes_is_what_the_search_pass_would(sessions):
    search.refresh_with_index(sessions, CANCEL)
    assert not search.update_index(sessions, CANCEL)
    texts = search_texts(sessions)
    assert all(texts)
    assert texts == search_texts_made_alone(sessions)


def test_the_syntax_check_and_the_search_index_share_a_reading_and_an_analysis(sessions, reads, analyses):
    sessions.refresh(CANCEL)
    reads.clear()
    analyses.clear()
    assert catching_up.check_syntax_and_update_search(sessions, CANCEL) == catching_up.Changed(rows=True, search=True)
    assert (reads, analyses) == (ONCE_EACH, ONCE_EACH)
    assert "syntax_error" in sessions.find("a").finding_kinds
    assert search_texts(sessions) == search_texts_made_alone(sessions)


def test_findings_that_a_correction_may_have_changed_are_not_shared(sessions, analyses):
    sessions.refresh(CANCEL)
    with database.writing(sessions.library_ref.path) as store:
        labels.set_correction(store, "claude-code:a", "any", RequestCorrection(verdict=VerdictKind.FAILED))
    analyses.clear()
    catching_up.check_syntax_and_update_search(sessions, CANCEL)
    assert analyses == ONCE_EACH | {"a": 2}


def test_fates_copies_and_lessons_share_a_reading(sessions, reads):
    sessions.refresh(CANCEL)
    reads.clear()
    assert catching_up.update_fates_copies_and_lessons(sessions, CANCEL).lessons
    assert reads == ONCE_EACH
    assert catching_up.update_fates_copies_and_lessons(sessions, CANCEL) == catching_up.Changed()
    assert reads == ONCE_EACH


def test_a_pass_that_fails_does_not_hold_up_the_others(sessions, monkeypatch):
    def fail(*_):
        raise AppError("The disk is full.")

    sessions.refresh(CANCEL)
    monkeypatch.setattr(transcripts, "keep", fail)
    with pytest.raises(AppError, match="disk is full"):
        catching_up.update_fates_copies_and_lessons(sessions, CANCEL)
    assert outstanding(sessions, CopyPass()) == set(NAMES)
    assert outstanding(sessions, FatePass(everything=True)) == outstanding(sessions, LessonPass()) == set()


def test_passes_that_are_interrupted_go_on_where_each_stopped(sessions, monkeypatch, reads):
    keep, kept = transcripts.keep, []

    def keep_one_batch(store, copies):
        if kept:
            raise KeyboardInterrupt
        kept.extend(copies)
        return keep(store, copies)

    sessions.refresh(CANCEL)
    monkeypatch.setattr(passes, "_BATCH_SESSIONS", 1)
    monkeypatch.setattr(transcripts, "keep", keep_one_batch)
    with pytest.raises(KeyboardInterrupt):
        catching_up.update_fates_copies_and_lessons(sessions, CANCEL)
    left = set(NAMES) - {kept[0].session_id.partition(":")[2]}
    assert outstanding(sessions, CopyPass()) == outstanding(sessions, LessonPass()) == left
    monkeypatch.setattr(transcripts, "keep", keep)
    reads.clear()
    catching_up.update_fates_copies_and_lessons(sessions, CANCEL)
    assert reads == dict.fromkeys(left, 1)
    assert outstanding(sessions, CopyPass()) == outstanding(sessions, LessonPass()) == set()
