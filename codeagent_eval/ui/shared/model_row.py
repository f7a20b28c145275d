"""Defines the fields with which the user chooses one model."""

from PySide6.QtWidgets import QLineEdit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.providers import CUSTOM, PROVIDERS, check_api_base
from codeagent_eval.ui.widgets.fields import provider_combo


class ModelRow:
    """Holds the provider, model, base URL and key fields for one model. The caller lays them out."""

    def __init__(self, name: str, no_provider_title: str, saved: ModelChoice | None) -> None:
        self.name = name
        self.provider = provider_combo(no_provider_title)
        self.model = QLineEdit()
        self.api_base = QLineEdit()
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        for field in (self.model, self.api_base, self.key):
            field.setObjectName("optional")
        self._saved = saved
        # The file may name a provider that has no preset, or none.
        self._saved_preset = (saved.provider if saved.provider in PROVIDERS else CUSTOM) if saved else ""
        self.provider.setCurrentIndex(self.provider.findData(self._saved_preset))
        self.provider.currentIndexChanged.connect(self._on_provider)
        self._on_provider()

    def chosen(self) -> ModelChoice | None:
        """Returns the model in the fields, or `None` without a provider. Raises `InputError` if it is invalid."""
        preset = self.provider.currentData()
        model = self.model.text().strip()
        api_base = self.api_base.text().strip()
        if not preset:
            return None
        if not model:
            raise InputError(tr("Enter the model for “{name}”, or clear its provider.", name=self.name))
        check_api_base(api_base)
        provider = self._saved.provider if self._saved and preset == self._saved_preset else preset
        return ModelChoice(provider=provider, model=model, api_base=api_base)

    def _on_provider(self) -> None:
        preset = PROVIDERS.get(self.provider.currentData())
        source = self._saved if preset and preset.id == self._saved_preset else preset
        self.model.setText(source.model if source else "")
        self.api_base.setText(source.api_base if source and source is self._saved else "")
        self.key.clear()  # a key typed for one provider must not go to another
        for field, hint in (
            (self.model, tr("provider/name")),
            (self.api_base, tr("Usual")),
            (self.key, tr("Unchanged")),
        ):
            field.setEnabled(preset is not None)
            field.setPlaceholderText(hint if preset else "")
            field.setCursorPosition(0)
