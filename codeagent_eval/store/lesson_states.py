"""Stores which lessons the user has applied or dismissed. They are kept by lesson id, apart from the index."""

import msgspec

from codeagent_eval.core.model.applied_lessons import AppliedLesson
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import AppliedLessonRow, DismissedLessonRow


def applied(store: Store) -> dict[str, AppliedLesson]:
    rows = store.rows(AppliedLessonRow.select(AppliedLessonRow.lesson_id, AppliedLessonRow.data))
    return {lesson_id: msgspec.json.decode(data, type=AppliedLesson) for lesson_id, data in rows}


def add_applied(store: Store, record: AppliedLesson) -> None:
    store.run(AppliedLessonRow.insert(lesson_id=record.lesson_id, data=msgspec.json.encode(record).decode()))


def remove_applied(store: Store, lesson_id: str) -> None:
    store.run(AppliedLessonRow.delete().where(AppliedLessonRow.lesson_id == lesson_id))


def dismissed(store: Store) -> set[str]:
    return {lesson_id for (lesson_id,) in store.rows(DismissedLessonRow.select(DismissedLessonRow.lesson_id))}


def set_dismissed(store: Store, lesson_id: str, is_dismissed: bool) -> None:
    if is_dismissed:
        store.insert_rows([DismissedLessonRow.lesson_id], [(lesson_id,)])
    else:
        store.run(DismissedLessonRow.delete().where(DismissedLessonRow.lesson_id == lesson_id))
