"""Works out which of a repository's files an agent loads, and which of them should take a new line."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import abbreviate, absolute
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.instructions.markdown import imported_paths
from codeagent_eval.instructions.text_file import TextFile, read_text_file

_MAX_IMPORT_DEPTH = 4
_MAX_FILES = 100
_PROSE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", "rules")


class Target(Struct, frozen=True):
    """Names a file that should take a new line."""

    file: TextFile
    opening_lines: tuple[str, ...] = ()
    """If the file has to be created, it begins with these."""
    max_bytes: int | None = None


class RepositoryFiles:
    """Gives the instructions files of one repository. Each is read once, so make a new object to see changes."""

    def __init__(self, repository: str) -> None:
        """Raises `InputError` if the repository has no working folder on this computer."""
        if not (Path(repository).is_absolute() and os.path.isdir(repository)):  # noqa: PTH112  (Path's can raise)
            raise InputError(tr("The folder {path} is not on this computer.", path=repository))
        self.folder = absolute(repository)
        if self._has("HEAD") and self._has("objects") and not self._has(".git"):
            raise InputError(tr("{path} is a bare repository, which has no files.", path=abbreviate(repository)))
        self._files: dict[str, TextFile] = {}
        self._loaded: dict[InstructionFiles, list[TextFile]] = {}

    def read(self, name: str) -> TextFile:
        if name not in self._files:
            self._files[name] = read_text_file(self.folder, name)
        return self._files[name]

    def loaded_by(self, agent: InstructionFiles) -> list[TextFile]:
        """Returns every file that the agent loads, but for those that cannot be read or lie outside."""
        if agent not in self._loaded:
            configured = self._configured(agent)
            names = self._existing(configured) or [*filter(None, [agent.fallback])]
            for pattern in agent.also_loads:
                names += map(str, islice(self.folder.glob(pattern), _MAX_FILES))
            self._loaded[agent] = self._with_imports(names, agent)
        return self._loaded[agent]

    def targets(self, agents: Iterable[InstructionFiles]) -> list[Target]:
        """Returns the files that reach all the agents. Raises `InputError` if one of them cannot be used."""
        targets: dict[Path, Target] = {}
        for agent in agents:
            target = self._target(self._configured(agent))
            if target.file.path not in targets or target.max_bytes:
                targets[target.file.path] = target
        return sorted(targets.values(), key=lambda target: target.file.name)

    def _target(self, agent: InstructionFiles) -> Target:
        existing = self._existing(agent)
        if not existing:
            # A new file would stop the agent from loading its fallback, so it imports that.
            opening = (f"@{agent.fallback}", "") if agent.fallback and self._has(agent.fallback) else ()
            return Target(self._prose_file(agent.new_name), opening, agent.max_bytes)
        # Whoever imports the shared file keeps the instructions for all agents there.
        loads_shared = any(file.name == SHARED_FILE for file in self._with_imports(existing, agent))
        return Target(self._prose_file(SHARED_FILE if loads_shared else existing[0]), max_bytes=agent.max_bytes)

    def _prose_file(self, name: str) -> TextFile:
        """Reads a file that is to be changed. A link must not lead the line into a script, or into git's own files."""
        file = self.read(name)
        if not file.name.lower().endswith(_PROSE_SUFFIXES) or ".git" in file.name.lower().split("/"):
            raise InputError(
                tr("{path} leads to {target}, which is no instructions file.", path=name, target=file.name)
            )
        # Where links are turned off, git checks one out as a file that holds only its target.
        if len(file.lines) == 1 and file.lines[0].endswith(".md") and self._has(file.path.parent / file.lines[0]):
            raise InputError(tr("{path} is a link that git checked out as a plain file.", path=name))
        return file

    def _existing(self, agent: InstructionFiles) -> list[str]:
        names = [name for name in agent.names if self._has(name)]
        return names if agent.loads_all else names[:1]

    def _with_imports(self, names: list[str], agent: InstructionFiles) -> list[TextFile]:
        found: dict[Path, TextFile] = {}
        for _ in range(1 + _MAX_IMPORT_DEPTH if agent.follows_imports else 1):
            imports: list[str] = []
            for name in names[:_MAX_FILES]:
                with suppress(InputError):
                    file = self.read(name)
                    if file.data is not None and file.path not in found:
                        found[file.path] = file
                        imports += [str(file.path.parent / path) for path in imported_paths(file.text)]
            names = [name for name in imports if name.lower().endswith(_PROSE_SUFFIXES)]
        return list(found.values())

    def _configured(self, agent: InstructionFiles) -> InstructionFiles:
        """Returns the agent's files under the names that its settings give, if they give any."""
        if not agent.names_setting:
            return agent
        settings_file, *keys = agent.names_setting
        for folder in (self.folder, absolute(Path.home())):
            with suppress(InputError, ValueError, RecursionError, msgspec.MsgspecError, KeyError, TypeError):
                value = msgspec.json.decode(read_text_file(folder, settings_file).text)
                for key in keys:
                    value = value[key]
                if names := msgspec.convert([value] if isinstance(value, str) else value, tuple[str, ...]):
                    return structs.replace(agent, names=names, new_name=names[0])
        return agent

    def _has(self, name: str | Path) -> bool:
        return os.path.lexists(self.folder / name)
