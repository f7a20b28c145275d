"""The app's long-lived parts, wired together once."""

from msgspec import structs

from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.paths import AppPaths, absolute
from codeagent_eval.core.settings import Settings, load_settings, save_settings
from codeagent_eval.jobs.processes import InlineRunner, ProcessRunner, Runner
from codeagent_eval.llm.gateway import Gateway
from codeagent_eval.llm.keys import KeyStore


class App:
    def __init__(self, paths: AppPaths, *, has_window: bool = False) -> None:
        """With a window, reading happens in child processes. Raises `InputError` for damaged settings."""
        self.paths = paths
        self.settings = load_settings(paths.settings)
        self.bus = EventBus()
        self.keys = KeyStore()
        self.gateway = Gateway()
        # Two, so that opening a session never waits behind a scan or a code check.
        self.foreground: Runner = ProcessRunner(1) if has_window else InlineRunner()
        self.background: Runner = ProcessRunner(2) if has_window else InlineRunner()

    def save_settings(self, settings: Settings) -> None:
        save_settings(self.paths.settings, settings)
        self.settings = settings

    def add_sources(self, paths: list[str]) -> None:
        sources = dict.fromkeys([*self.settings.sources, *(str(absolute(path)) for path in paths)])
        self.save_settings(structs.replace(self.settings, sources=tuple(sources)))

    def close(self) -> None:
        self.gateway.close()
        self.foreground.close()
        self.background.close()
