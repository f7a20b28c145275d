"""Says where the app keeps its own files, and where its bundled resources are."""

import os
from functools import cache
from pathlib import Path

from msgspec import Struct

HOME_VARIABLE = "CODEAGENT_EVAL_HOME"
APP_ID = "codeagent-eval"


class AppPaths(Struct, frozen=True):
    """Locates the app's files in the user's data and settings folders, or in `CODEAGENT_EVAL_HOME` if that is set."""

    data: Path
    config: Path

    @classmethod
    def from_environment(cls) -> "AppPaths":
        if home := os.environ.get(HOME_VARIABLE):
            return cls(absolute(home), absolute(home))
        import platformdirs

        folders = platformdirs.PlatformDirs(APP_ID, appauthor=False)
        return cls(folders.user_data_path, folders.user_config_path)

    @property
    def library(self) -> Path:
        return self.data / "library.db"

    @property
    def demo_library(self) -> Path:
        return self.data / "demo" / "library.db"

    @property
    def trials(self) -> Path:
        """Returns the folder that holds the sessions of the Lab's trials."""
        return self.data / "trials"

    @property
    def cases(self) -> Path:
        """Returns the folder that holds the test cases that were made in the window."""
        return self.data / "cases"

    @property
    def log(self) -> Path:
        return self.data / "logs" / "app.jsonl"

    @property
    def price_update(self) -> Path:
        """Returns the file of the prices that the user last fetched."""
        return self.data / "prices.json"

    @property
    def settings(self) -> Path:
        return self.config / "settings.json"


def absolute(path: str | Path) -> Path:
    """Returns the canonical form of a path that a user typed. It never raises, even on a symlink loop."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def abbreviate(path: str | Path) -> str:
    """Returns a path for display, with the home folder as `~`."""
    text = str(path)
    home = str(Path.home())
    return "~" + text[len(home) :] if text == home or text.startswith(home + os.sep) else text


@cache
def _resource_root() -> Path:
    package = Path(__file__).resolve().parents[2]
    # A wheel carries the folder inside the package; a checkout has it beside the package.
    return package / "resources" if (package / "resources").is_dir() else package.parent / "resources"


def resource(*parts: str) -> Path:
    return _resource_root().joinpath(*parts)
