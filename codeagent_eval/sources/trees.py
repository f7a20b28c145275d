"""Finds the visible conversation in a log whose records each name their parent, and so form a tree."""

from codeagent_eval.core.model.session import Step
from codeagent_eval.sources.building import SessionBuilder


class RecordTree:
    """Notes which record made each of a builder's steps. A reader calls `add` before it reads each record."""

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._positions: dict[str, int] = {}
        self._parents: list[int] = []
        """It holds the position of each record's parent, which is always earlier, or -1 for a root."""
        self._first_steps: list[int] = []

    def add(self, record_id: str | None, parent_id: str | None, *, is_root: bool) -> None:
        """Notes a record. One whose parent is missing, as after a damaged line, follows the record before it."""
        position = len(self._parents)
        is_continued = record_id in self._positions
        parent = position - 1 if is_continued else self._positions.get(parent_id or "", position - 1)
        self._parents.append(-1 if is_root and not is_continued else parent)
        self._first_steps.append(len(self._builder.steps))
        if record_id:
            self._positions[record_id] = position

    def hide_other_branches(self) -> None:
        """Keeps only the steps on the way to the last record. The calls of the others did run, so they are hidden."""
        steps = self._builder.steps
        on_path = set()
        position = len(self._parents) - 1
        while position >= 0:
            on_path.add(position)
            position = self._parents[position]
        visible: list[Step] = []
        abandoned: list[Step] = []
        ends = [*self._first_steps[1:], len(steps)]
        for position, (start, end) in enumerate(zip(self._first_steps, ends, strict=False)):
            (visible if position in on_path else abandoned).extend(steps[start:end])
        steps[:] = visible + abandoned
        self._builder.rewind(len(visible))
