"""Follows the tree of records, to find where a conversation was rewound or was written out a second time."""

from codeagent_eval.sources.claude_code.records import Record, SpendRecord
from codeagent_eval.sources.values import moment


class Branches:
    """Tracks the main agent's records in order, and says where in the tree each new one attaches."""

    def __init__(self) -> None:
        self._root: SpendRecord | None = None
        self._last: SpendRecord | None = None
        self._is_linked = False
        self._replayed_until: int | None = None
        self._point_of_context: dict[str, str] = {}

    def is_replay(self, record: SpendRecord) -> bool:
        """Notes a record of the main agent, and tells whether it repeats an earlier one under a new id.

        On resuming, some editors write the whole history again, with the times that it had.
        """
        if record.parent_uuid is None and record.type == "user":
            if self._root and self._last and self._is_linked and record.timestamp == self._root.timestamp:
                ended = moment(self._last.timestamp)
                self._replayed_until = ended if ended != moment(record.timestamp) else None
            self._root = self._root or record
        if self._replayed_until is not None:
            if (moment(record.timestamp) or 0) <= self._replayed_until:
                return True
            self._replayed_until = None
        if record.type == "assistant":
            self._last = record
            self._is_linked = bool(record.parent_uuid)
        return False

    def point_before(self, record: Record, parent: str | None) -> str | None:
        """Names the point that a user record follows. `parent` is the record before it, if the file holds that."""
        if parent:
            point: str | None = self._point_of_context.get(parent, parent)
        elif record.parent_uuid is None and not record.is_sidechain and (self._is_linked or record is self._root):
            point = start_of(record)
        else:
            point = None
        if point and record.is_meta and record.uuid:  # such as the caveat that comes before a command
            self._point_of_context[record.uuid] = point
        return point


def start_of(record: Record) -> str:
    """Names the point before the first record of this one's session."""
    return f"start of {record.session_id}"
