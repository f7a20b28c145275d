"""Defines which sessions a run of the app covers."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.paths import AppPaths, abbreviate, absolute, resource
from codeagent_eval.core.config.settings import Settings

if TYPE_CHECKING:
    from codeagent_eval.library.ref import LibraryRef


class Scope(Struct, frozen=True):
    """Chooses the sessions to work on: the everyday ones, named `sources`, the `demo`, or the `lab`'s trials.

    The everyday sessions are those in the agents' usual locations and in the sources that the settings list.
    """

    sources: tuple[str, ...] = ()
    demo: bool = False
    lab: bool = False

    @classmethod
    def of(cls, sources: tuple[str | Path, ...], demo: bool = False) -> "Scope":
        return cls(tuple(sorted({str(absolute(source)) for source in sources})), demo)

    @property
    def is_everyday(self) -> bool:
        return not (self.sources or self.demo or self.lab)

    def library(self, paths: AppPaths) -> Path:
        return paths.demo_library if self.demo else paths.library

    def library_ref(self, paths: AppPaths, settings: Settings) -> "LibraryRef":
        """Returns the library, collection and locations that this scope stands for."""
        # The window's first paint needs a scope, but no reader and no database.
        from codeagent_eval.library.ref import LibraryRef
        from codeagent_eval.sources.scan import Location, named_locations, usual_locations, wsl_locations
        from codeagent_eval.sources.trials import TrialReader
        from codeagent_eval.store.collections import EVERYDAY

        def named(sources: tuple[str, ...]) -> list[Location]:
            return [location for source in sources if source.strip() for location in named_locations(source)]

        if self.is_everyday:
            name = EVERYDAY
            disabled = settings.disabled_agents
            locations = [*usual_locations(disabled), *named(settings.sources), *wsl_locations(disabled)]
        elif self.lab:
            name = TrialReader.agent
            locations = [Location(str(absolute(paths.trials)), TrialReader.agent)]
        else:
            locations = named((str(resource("demo")),) if self.demo else self.sources)
            name = msgspec.json.encode("demo" if self.demo else sorted(map(abbreviate, self.sources))).decode()
        return LibraryRef(
            path=self.library(paths),
            collection=name,
            locations=tuple(locations),
            prices=settings.prices,
            price_update=paths.price_update,
            keep_transcripts=settings.keep_transcripts and not (self.demo or self.lab),  # The app owns these logs.
            read_repositories=settings.read_repositories and not (self.demo or self.lab),
        )
