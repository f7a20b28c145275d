"""Makes the lessons of one repository from its sessions' sightings."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from codeagent_eval.core.model.lessons import Lesson, LessonExample, LessonKind, MinedLesson, SessionSightings, Sighting
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import printable, without_surrogates
from codeagent_eval.lessons.miner import Draft
from codeagent_eval.lessons.registry import MINERS

_MOST_EXAMPLES = 10


def mine(summaries: Sequence[Summary], stored: Mapping[str, SessionSightings]) -> list[MinedLesson]:
    """Returns the lessons in the sessions of one repository, the most costly first."""
    rows = sorted((row for row in summaries if row.id in stored), key=lambda row: (row.started_at or 0, row.id))
    by_kind: dict[LessonKind, dict[str, list[Sighting]]] = {kind: defaultdict(list) for kind in MINERS}
    for row in rows:
        for sighting in stored[row.id].sightings:
            if sighting.kind in by_kind:
                by_kind[sighting.kind][row.id].append(sighting)
    drafts = [(kind, draft) for kind, found in by_kind.items() if found for draft in MINERS[kind].mine(dict(found))]
    if not drafts:
        return []
    repository = _Repository(rows, stored)
    mined = (repository.lesson_from(kind, draft) for kind, draft in drafts)
    return most_costly_first(found for found in mined if found)


def most_costly_first(mined: Iterable[MinedLesson]) -> list[MinedLesson]:
    def rank(found: MinedLesson) -> tuple[float, int, int, str]:
        lesson = found.lesson
        return -(lesson.wasted_usd or 0), -(lesson.wasted_ms or 0), -len(lesson.sessions), lesson.id

    return sorted(mined, key=rank)


class _Repository:
    """Turns drafts into lessons. A session counts as one with its forks, its copies and its sub-agents."""

    def __init__(self, rows: Sequence[Summary], stored: Mapping[str, SessionSightings]) -> None:
        self._newest = rows[-1]
        self._starts = {row.id: row.started_at for row in rows}
        self._originals = _originals(rows, stored)
        self._with_chance: dict[str | None, list[str]] = defaultdict(list, {None: list(self._starts)})
        for row in rows:
            for chance in stored[row.id].chances:
                self._with_chance[chance].append(row.id)

    def lesson_from(self, kind: LessonKind, draft: Draft) -> MinedLesson | None:
        sightings = {session_id: found for session_id, found in draft.sightings.items() if found}
        hits = self._separate(sightings)
        rule = " ".join(printable(draft.rule).split())
        if len(hits) < max(2, draft.min_sessions) or not rule or MASK in rule:
            return None
        path = self._newest.project_path or ""
        newest_first = sorted(sightings, key=lambda session_id: (-(self._starts[session_id] or 0), session_id))
        shares = [pair for found in sightings.values() for pair in _shares(found)]
        dollars = [each.wasted_usd * share for each, share in shares if each.wasted_usd is not None]
        times = [each.wasted_ms * share for each, share in shares if each.wasted_ms is not None]
        lesson = Lesson(
            id=hashlib.sha256(without_surrogates(f"{path}\0{kind}\0{draft.key}").encode()).hexdigest()[:12],
            project=self._newest.project_name,
            repository=path,
            kind=kind,
            problem=draft.problem(len(hits)),
            rule=rule,
            sessions=newest_first,
            examples=[_example(session_id, sightings[session_id]) for session_id in newest_first[:_MOST_EXAMPLES]],
            wasted_usd=round(sum(dollars), 6) if dollars else None,
            wasted_ms=round(sum(times)) if times else None,
        )
        return MinedLesson(lesson, hits, self._separate(self._with_chance[draft.chance]) | hits)

    def _separate(self, session_ids: Iterable[str]) -> dict[str, int | None]:
        originals = map(self._originals.__getitem__, session_ids)
        return {original: self._starts[original] for original in originals}


def _originals(rows: Sequence[Summary], stored: Mapping[str, SessionSightings]) -> dict[str, str]:
    """Maps each session to the oldest one of the same conversation. `rows` has the oldest first."""
    first_with: dict[str, str] = {}
    originals = {}
    for row in rows:
        ties = [tie for tie in (row.id, row.parent_id, row.copy_of, stored[row.id].origin) if tie]
        original = originals[row.id] = next((first_with[tie] for tie in ties if tie in first_with), row.id)
        for tie in ties:
            first_with.setdefault(tie, original)
    return originals


def _shares(sightings: Sequence[Sighting]) -> Iterable[tuple[Sighting, float]]:
    """Pairs each sighting of a session with the share of its steps that no earlier one has counted."""
    counted_until = 0
    for sighting in sorted(sightings, key=lambda each: (each.step, -(each.fix_step or 0))):
        if sighting.fix_step is None or sighting.fix_step <= sighting.step:
            yield sighting, 1.0
        else:
            new_steps = max(0, sighting.fix_step - max(sighting.step, counted_until))
            yield sighting, new_steps / (sighting.fix_step - sighting.step)
            counted_until = max(counted_until, sighting.fix_step)


def _example(session_id: str, sightings: Sequence[Sighting]) -> LessonExample:
    """Returns the session's first sighting, or its first that was mended."""
    first = min(sightings, key=lambda sighting: (sighting.fix_step is None, sighting.step))
    return LessonExample(
        session_id=session_id, step=first.step, step_id=first.step_id, fix_step=first.fix_step, at=first.at
    )
