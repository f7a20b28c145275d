"""Lists and reads the sessions of a Code Agent database."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.code_agent.locations import AGENT, FILE_NAME, database_paths
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry
from codeagent_eval.sources.sqlite import DATABASE_SUFFIXES, has_sqlite_header, snapshot


class CodeAgentReader(Reader):
    agent = AGENT
    name = "Code Agent"
    suffixes = DATABASE_SUFFIXES
    places_in_a_home = (
        ".code-agent",
        ".config/code-agent",
        "AppData/Roaming/code-agent",
        "Library/Application Support/code-agent",
    )
    traits = AgentTraits(shell_keeps_folder=True)
    is_listed_first = True

    def locations(self) -> list[Path]:
        return database_paths()

    def recognises(self, path: Path, *, named: bool) -> bool:
        is_sqlite = has_sqlite_header(path)
        if path.name.lower() == FILE_NAME or (named and (is_sqlite or self.is_candidate(path.name))):
            return True
        if not is_sqlite:
            return False
        from codeagent_eval.sources.code_agent.listing import is_ours

        try:
            with snapshot(path) as database:
                return is_ours(database)
        except InputError:
            return True  # so that listing it reports why it cannot be read

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.code_agent.listing import list_sessions

        found = []
        for path in files:
            try:
                found += list_sessions(path)
            except InputError as error:
                problems[str(path)] = str(error)
            except OSError:
                continue  # removed since it was listed
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.code_agent import tables
        from codeagent_eval.sources.code_agent.assembly import assemble
        from codeagent_eval.sources.code_agent.host_results import read_host_results

        by_key = {entry.key: entry for entry in entries}
        with snapshot(Path(entries[0].path)) as database:
            fetched = tables.fetch(database, list(by_key), with_reasoning=detail)
        for rows in fetched:
            session = assemble(rows, entries[0].path, detail=detail)
            host_results = read_host_results(rows, session)
            session.warnings = rows.warnings(Path(session.path))
            yield Reading(entry=by_key[rows.id], session=session, host_results=host_results)
