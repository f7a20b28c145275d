"""Adds files or folders to the everyday sources."""

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.sources.scan import Location, named_locations, scan


def add_sources(app: App, paths: list[str], cancel: CancelToken) -> list[Location]:
    """Saves the paths in the settings. Raises `InputError`, and adds nothing, if they hold no session."""
    chosen = Scope.of(tuple(paths)).sources
    locations = [location for path in chosen for location in named_locations(path)]
    found = app.background.call(cancel, scan, locations, {}, str(absolute(app.paths.data)))
    if not found.entries:
        no_sessions = tr("No sessions were found in {path}. Choose another place.", path=listed(chosen))
        raise InputError(next(iter(found.problems.values()), no_sessions))
    app.change_settings(lambda old: structs.replace(old, sources=tuple(dict.fromkeys([*old.sources, *chosen]))))
    return locations
