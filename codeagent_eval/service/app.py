"""Creates the app's long-lived parts, and wires them together."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.base.private_files import protect_stored_files
from codeagent_eval.core.config.settings import Settings, load_settings, save_settings, unknown_keys_warning
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Event
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import InlineRunner, ProcessRunner, Runner

if TYPE_CHECKING:
    from codeagent_eval.llm.gateway import Gateway
    from codeagent_eval.llm.keys import KeyStore
    from codeagent_eval.service.recording import Recorder

BACKGROUND_PROCESSES = 2
_HEAD_START_WAIT_SECONDS = 1


class App:
    """Holds the settings, event bus, keys, model gateway and process pools. A front makes one and later closes it."""

    def __init__(self, paths: AppPaths, *, has_window: bool = False, keys: "KeyStore | None" = None) -> None:
        """With a window, work runs in child processes. Raises `InputError` for damaged settings."""
        self.paths = paths
        protect_stored_files(paths)
        self.settings = load_settings(paths.settings)
        self.settings_warning = unknown_keys_warning(paths.settings)
        self._saving = threading.Lock()
        self.closing = CancelToken()
        """`close` cancels it. Work that has processes of its own passes it on."""
        self.bus = EventBus()
        self._recorder: Recorder | None = None
        self.bus.subscribe_all(self._record)
        self._keys = keys
        self._gateway: Gateway | None = None
        self._making = threading.Lock()
        # There are two runners, so that opening a session never waits behind a scan or a code check.
        self.foreground: Runner = ProcessRunner(1) if has_window else InlineRunner()
        self.background: Runner = ProcessRunner(BACKGROUND_PROCESSES, background=True) if has_window else InlineRunner()
        self.head_start: Future[None] | None = None
        """This is the indexing that a first launch began before its window."""

    @property
    def keys(self) -> "KeyStore":
        """Returns the one store of API keys. Like the gateway, it is made on first use."""
        from codeagent_eval.llm.keys import KeyStore

        with self._making:
            self._keys = self._keys or KeyStore()
            return self._keys

    @property
    def gateway(self) -> "Gateway":
        """Returns the one gateway. It is made on first use, since most runs call no model."""
        from codeagent_eval.llm.gateway import Gateway
        from codeagent_eval.llm.process import ModelProcess
        from codeagent_eval.llm.quirks import QuirkStore

        with self._making:
            self._gateway = self._gateway or Gateway(ModelProcess(), QuirkStore(self.paths.library))
            return self._gateway

    def await_head_start(self) -> None:
        """Waits for the `head_start`, but not long. The first scan does what it has not, and meets its errors again."""
        if self.head_start:
            wait([self.head_start], _HEAD_START_WAIT_SECONDS)

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """Applies `change` to the file as it is now, which keeps what the user edited there meanwhile."""
        with self._saving:
            settings = change(load_settings(self.paths.settings))
            save_settings(self.paths.settings, settings)
            self.settings = settings

    def price_book(self) -> PriceBook:
        return PriceBook(self.settings.prices, self.paths.price_update)

    def read_keys(self) -> None:
        """Reads the judges' keys so that they are masked, since an agent may have used them too. It can block."""
        judge = self.settings.judge
        if not judge.is_set_up:
            return
        from codeagent_eval.llm.providers import settings_for_model

        others = filter(None, [*judge.reviewers.values(), judge.fallback, judge.cheaper])
        for model_settings in [judge, *(settings_for_model(judge, choice) for choice in others)]:
            key, _ = self.keys.find(model_settings)
            remember_keys([key])

    def close(self) -> None:
        self.closing.cancel()
        if self._gateway:
            self._gateway.close()
        self.foreground.close()
        self.background.close()

    def _record(self, event: Event) -> None:
        from codeagent_eval.service.recording import Recorder  # The first event comes after the first paint.

        self._recorder = self._recorder or Recorder(self.paths.log)
        self._recorder.record(event)
