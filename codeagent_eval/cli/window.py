"""Hands over to the desktop app, or says why it cannot open."""

from collections.abc import Callable

from codeagent_eval.core.base.desktop import has_display
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import first_launch
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope


def open_window(scope: Scope, evaluate_current: bool, in_tray: bool = False) -> int:
    if not has_display():
        raise AppError(tr("There is no display to open the window on. `codeagent-eval --help` lists the commands."))
    app = first_launch.start_early(AppPaths.from_environment(), scope)
    try:
        return _load_qt()(scope, evaluate_current, in_tray, app)
    finally:  # The window may never have opened.
        if app:
            app.close()


def _load_qt() -> Callable[[Scope, bool, bool, App | None], int]:
    try:
        from codeagent_eval.ui.app.launch import launch
    except ImportError as error:
        message = tr("Qt cannot load: {error}. Install the system package that has that library.", error=error)
        raise AppError(message) from None
    return launch
