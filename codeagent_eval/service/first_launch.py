"""Gives a first launch a head start: a child process indexes the newest sessions while this one loads Qt."""

import os

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.jobs.processes import ProcessRunner
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope


def start_early(paths: AppPaths, scope: Scope) -> App | None:
    """Returns the window's app with its `head_start` running, or `None` if there is already a library to list."""
    if os.path.exists(scope.library(paths)):  # noqa: PTH110 (`Path.exists` can raise)
        return None
    try:
        app = App(paths, has_window=True)
    except AppError:  # The window meets this again, and can show it in a dialog.
        return None
    assert isinstance(app.foreground, ProcessRunner)
    # This process has the usual priority, and is then ready to open the first session.
    app.head_start = app.foreground.submit(_index_newest, scope, paths, app.settings)
    return app


def _index_newest(scope: Scope, paths: AppPaths, settings: Settings) -> None:
    from codeagent_eval.library.index.newest import index_newest  # Only the child needs it.

    index_newest(scope.library_ref(paths, settings))
