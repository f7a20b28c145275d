"""The models beside the judge: one for each reviewer, a second one, and a cheaper one."""

from typing import Any

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.llm.providers import CUSTOM, PROVIDERS, beside, check_api_base
from codeagent_eval.ui.widgets.basics import card, column, label
from codeagent_eval.ui.widgets.fields import provider_combo
from codeagent_eval.ui.widgets.theme import L, M, S


class ModelRow:
    def __init__(self, name: str, none: str, saved: ModelChoice | None) -> None:
        self.name, self.provider = name, provider_combo(none)
        self.model, self.api_base = QLineEdit(), QLineEdit()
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
        preset, model, api_base = self.provider.currentData(), self.model.text().strip(), self.api_base.text().strip()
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


class ModelsPage(QWidget):
    def __init__(self, judge: JudgeSettings) -> None:
        super().__init__()
        self.reviewers = {
            each.id: ModelRow(tr(each.name), tr("The judge"), judge.reviewers.get(each.id)) for each in REVIEWERS
        }
        self.fallback = ModelRow(tr("If one fails"), tr("None"), judge.fallback)
        self.cheaper = ModelRow(tr("Over budget"), tr("None"), judge.cheaper)
        self._rows = [*self.reviewers.values(), self.fallback, self.cheaper]
        grid = QGridLayout()
        grid.setSpacing(S)
        titles = (tr("Provider"), tr("Model"), tr("Base URL"), tr("API key"))
        for place, (title, stretch) in enumerate(zip(titles, (0, 4, 2, 2), strict=True), 1):
            grid.addWidget(label(title, "caption"), 0, place)
            grid.setColumnStretch(place, stretch)
        for line, each in enumerate(self._rows, 1):
            grid.addWidget(label(each.name), line, 0)
            for place, field in enumerate((each.provider, each.model, each.api_base, each.key), 1):
                field.setAccessibleName(f"{each.name}: {titles[place - 1]}")
                grid.addWidget(field, line, place)
        lead = tr(
            "Each reviewer can have a model of its own. Another can stand in when one fails, and a cheaper one when a "
            "budget is spent. Each provider has one key, which all its models use."
        )
        self.setLayout(
            column(label(lead, "muted", wrap=True), card(grid, margins=L), None, spacing=M, margins=(0, L, 0, 0))
        )

    def chosen(self) -> dict[str, Any]:
        """Raises `InputError`."""
        reviewers = {key: choice for key, each in self.reviewers.items() if (choice := each.chosen())}
        return {"reviewers": reviewers, "fallback": self.fallback.chosen(), "cheaper": self.cheaper.chosen()}

    def typed_keys(self, judge: JudgeSettings) -> dict[str, str]:
        """By provider."""
        typed = ((each.chosen(), each.key.text().strip()) for each in self._rows)
        return {beside(judge, choice).provider: key for choice, key in typed if choice and key}
