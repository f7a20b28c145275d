"""Lists and reads OpenCode's sessions, whichever generations of storage or exported files hold them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.opencode import locations
from codeagent_eval.sources.opencode.locations import storage_of, writer_of_store
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry, file_entry
from codeagent_eval.sources.sqlite import DATABASE_SUFFIXES, has_sqlite_header, snapshot

_EXPORT_SUFFIXES = (".json", ".jsonl")  # Entire's checkpoints keep an export under the name `full.jsonl`.


class OpenCodeReader(Reader):
    agent = locations.OPENCODE
    name = "OpenCode"
    suffixes = (*DATABASE_SUFFIXES, *_EXPORT_SUFFIXES)
    places_in_a_home = (".local/share/opencode",)
    resume_command = "opencode --session"
    headless_command = "opencode run"
    instruction_files = InstructionFiles(names=(SHARED_FILE, "CLAUDE.md"))
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        return locations.usual_places(self.agent)

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        return locations.bulk_folders(self.agent, folder, names)

    def is_own_folder(self, folder: str) -> bool:
        return locations.is_own_folder(self.agent, folder) or super().is_own_folder(folder)

    def is_candidate(self, path: str) -> bool:
        return super().is_candidate(path) and not may_hold_credentials(path) and not locations.is_in_bulk(path)

    def recognises(self, path: Path, *, named: bool) -> bool:
        return _writer_of(path) == self.agent

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.opencode import listing

        found: list[SourceEntry] = []
        trees = {path: storage_of(path) for path in files}
        upgraded: set[tuple[str, str]] = set()
        for path in (path for path in files if not trees[path]):
            try:
                listed = self._entries_of_file(path)
            except InputError as error:
                problems[str(path)] = str(error)
            except OSError:
                continue  # removed since it was listed
            else:
                found += listed
                storage = str(path.parent / "storage")
                upgraded.update((storage, entry.key) for entry in listed)
        for path, tree in trees.items():
            # A database's entry takes in what the tree beside it has of the same session.
            if tree and (tree, path.stem) not in upgraded:
                with suppress(OSError):
                    found.append(listing.tree_entry(self.agent, path))
        return found

    def _entries_of_file(self, path: Path) -> list[SourceEntry]:
        from codeagent_eval.sources.opencode import listing

        if _is_database(path):
            return listing.database_entries(self.agent, path)
        export = file_entry(self.agent, str(path))
        return [export] if export else []

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.opencode import exports, tables, tree
        from codeagent_eval.sources.opencode.assembly import assemble
        from codeagent_eval.sources.opencode.records import StoredSession

        path = Path(entries[0].path)
        storage = storage_of(path)
        is_export = not storage and not entries[0].key

        def reading(entry: SourceEntry, stored: StoredSession) -> Reading:
            session = assemble(self.agent, stored, str(path), detail=detail)
            hints = stored.header.repository_hints
            return Reading(entry=entry, session=session, repository_hints=hints, is_export=is_export)

        if storage:
            yield reading(entries[0], tree.load(path, Path(storage)))
        elif is_export:
            yield reading(entries[0], exports.load(path))
        else:
            by_key = {entry.key: entry for entry in entries}
            for stored in tables.load(path, list(by_key)):
                tree.add_messages(stored, path.parent / "storage")
                yield reading(by_key[stored.id], stored)


def _is_database(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(DATABASE_SUFFIXES) or (not name.endswith(_EXPORT_SUFFIXES) and has_sqlite_header(path))


def _writer_of(path: Path) -> str | None:
    """Returns the id of the program that wrote the file, or `None` if it is neither OpenCode's nor Kilo's."""
    if storage := storage_of(path):
        return writer_of_store(Path(storage))
    if not _is_database(path):
        from codeagent_eval.sources.opencode import exports

        return exports.writer_of(path)
    if has_sqlite_header(path):
        from codeagent_eval.sources.opencode import listing

        with suppress(InputError), snapshot(path) as database:
            return writer_of_store(path, listing.latest_version(database)) if listing.is_ours(database) else None
    # It is claimed so that listing it reports why it cannot be read.
    return writer_of_store(path) if locations.has_database_name(path) else None
