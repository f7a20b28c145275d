"""Lists and reads OpenCode's sessions, whichever generations of storage hold them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.opencode import listing
from codeagent_eval.sources.opencode.locations import bulk_folders, has_database_name, storage_of, usual_places
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry
from codeagent_eval.sources.sqlite import DATABASE_SUFFIXES, has_sqlite_header, snapshot


class OpenCodeReader(Reader):
    agent = listing.AGENT
    name = "OpenCode"
    suffixes = DATABASE_SUFFIXES
    places_in_a_home = (".local/share/opencode",)
    resume_command = "opencode --session"
    headless_command = "opencode run"
    instruction_files = InstructionFiles(names=(SHARED_FILE, "CLAUDE.md"))
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        return usual_places()

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        return bulk_folders(folder, names)

    def is_candidate(self, path: str) -> bool:
        return path.lower().endswith(self.suffixes) or storage_of(path) is not None

    def recognises(self, path: Path, *, named: bool) -> bool:
        if storage_of(path):
            return True
        if not has_sqlite_header(path):
            return has_database_name(path)
        try:
            with snapshot(path) as database:
                return listing.is_ours(database)
        except InputError:
            return has_database_name(path)  # so that listing it reports why it cannot be read

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        found: list[SourceEntry] = []
        trees = {path: storage_of(path) for path in files}
        upgraded: set[tuple[str, str]] = set()
        for path in (path for path in files if not trees[path]):
            try:
                listed = listing.database_entries(path)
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
                    found.append(listing.tree_entry(path))
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.opencode import tables, tree
        from codeagent_eval.sources.opencode.assembly import assemble
        from codeagent_eval.sources.opencode.records import StoredSession

        path = Path(entries[0].path)

        def reading(entry: SourceEntry, stored: StoredSession) -> Reading:
            session = assemble(stored, str(path), detail=detail)
            return Reading(entry=entry, session=session, repository_hints=stored.header.repository_hints)

        if storage := storage_of(path):
            yield reading(entries[0], tree.load(path, Path(storage)))
            return
        by_key = {entry.key: entry for entry in entries}
        for stored in tables.load(path, list(by_key)):
            tree.add_messages(stored, path.parent / "storage")
            yield reading(by_key[stored.id], stored)
