"""Stores API keys in the system's keyring, or in memory where there is none."""

import os
from enum import StrEnum

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import APP_ID
from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.model.costs import is_installed_agent
from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.installed.agents import installed_endpoint
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import (
    RENAMED_MODELS,
    address_of,
    base_for_route,
    check_api_base,
    provider_of,
    route_of,
)

NO_KEY = "not-needed"
"""This stands in for a key where a server takes none, because the OpenAI client refuses to call without one."""


class KeyPlace(StrEnum):
    KEYRING = "keyring"
    MEMORY = "memory"
    ENVIRONMENT = "environment"
    NOWHERE = "none"


class KeyStore:
    """Finds and saves the API key of each provider. Its methods can block, because the keyring may prompt the user."""

    # Backends raise their own errors (D-Bus, Win32) as well as keyring's, hence the broad handlers.

    def __init__(self) -> None:
        self._memory: dict[str, str] = {}

    def backend(self) -> str | None:
        """Returns the keyring's name, or `None` if this machine has no usable one."""
        import keyring

        try:
            backend = keyring.get_keyring()
            return str(backend.name) if backend.priority > 0 else None
        except Exception:
            return None

    def save(self, provider: str, key: str) -> KeyPlace:
        import keyring

        remember_keys([key])
        try:
            keyring.set_password(APP_ID, provider, key)
        except Exception:
            self._memory[provider] = key
            return KeyPlace.MEMORY
        self._memory.pop(provider, None)
        if self._from_keyring(provider) == key:
            return KeyPlace.KEYRING
        self._memory[provider] = key  # The null backend accepts a key and forgets it.
        return KeyPlace.MEMORY

    def forget(self, provider: str) -> None:
        import keyring

        self._memory.pop(provider, None)
        if self._from_keyring(provider):
            keyring.delete_password(APP_ID, provider)

    def find(self, judge: JudgeSettings) -> tuple[str | None, KeyPlace]:
        return self.find_named(judge.provider, provider_of(judge).variable)

    def find_named(self, provider: str, variable: str) -> tuple[str | None, KeyPlace]:
        if key := self._memory.get(provider):
            return key, KeyPlace.MEMORY
        if key := self._from_keyring(provider):
            return key, KeyPlace.KEYRING
        if key := os.environ.get(variable, "").strip():
            return key, KeyPlace.ENVIRONMENT
        return None, KeyPlace.NOWHERE

    def endpoint(self, judge: JudgeSettings, key: str | None = None) -> Endpoint:
        """Returns the model, address and key to call. Raises `InputError` for a bad address or an unknown provider."""
        model = judge.model.strip()
        if is_installed_agent(model):
            return installed_endpoint(judge)
        api_base = address_of(judge)
        check_api_base(api_base or "")
        key = key or self.find(judge)[0]
        remember_keys([key])
        if provider_of(judge).is_local:
            key = key or NO_KEY  # Otherwise litellm would send OPENAI_API_KEY there.
            # Local servers' own names can look like routes: `qwen/qwen3-8b`.
            model = model if model.startswith(("openai/", "ollama/", "ollama_chat/")) else f"openai/{model}"
        if not api_base and route_of(model) == model:  # litellm would guess, but the user must know where text goes.
            raise InputError(tr("The model {model} names no known provider. Write it as provider/name.", model=model))
        return Endpoint(
            model=model if api_base else RENAMED_MODELS.get(model, model),
            api_base=base_for_route(model, api_base),
            api_key=key,
            timeout_seconds=judge.timeout_seconds,
            concurrency=judge.concurrency,
        )

    def _from_keyring(self, provider: str) -> str | None:
        import keyring

        try:
            return keyring.get_password(APP_ID, provider)
        except Exception:
            return None
