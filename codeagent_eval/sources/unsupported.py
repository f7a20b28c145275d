"""Names the sessions that are stored in a format of a known agent which its reader cannot read."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from codeagent_eval.core.text.i18n import trn
from codeagent_eval.sources.reader import Reader, SourceEntry

_NAMING_PARTS = 4  # A log or one of the folders just above it is named after its session.


class UnsupportedSessions:
    """Collects such files during a scan. They are never opened."""

    def __init__(self) -> None:
        self._paths: dict[Reader, dict[str, str]] = defaultdict(dict)

    def add(self, path: str, readers: Sequence[Reader]) -> bool:
        """Notes the file if one of the readers says that it is such a session, and tells whether it is."""
        for reader in readers:
            if native_id := reader.unsupported_session(path):
                self._paths[reader].setdefault(native_id, path)
                return True
        return False

    def problems(self, entries: Sequence[SourceEntry]) -> dict[str, str]:
        """Returns one problem for each agent, leaving out the sessions that were also found in a readable format."""
        found = {}
        for reader, paths in self._paths.items():
            readable = {name for entry in entries if entry.agent == reader.agent for name in _names_of(entry)}
            if unread := sorted(path for native_id, path in paths.items() if native_id not in readable):
                found[unread[0]] = trn(
                    "{n} session of {agent} is in a format that cannot be read: {path}",
                    "{n} sessions of {agent} are in a format that cannot be read, such as {path}",
                    len(unread),
                    agent=reader.name,
                    path=unread[0],
                )
        return found


def _names_of(entry: SourceEntry) -> set[str]:
    paths = [PurePath(file).with_suffix("") for file in (entry.path, *entry.companions)]
    return {entry.key, *(part for path in paths for part in path.parts[-_NAMING_PARTS:])}
