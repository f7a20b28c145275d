"""Defines the Settings tab for the other models: one for each reviewer, a fallback and a cheaper one."""

from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.llm.providers import settings_for_model
from codeagent_eval.ui.shared.model_row import ModelRow
from codeagent_eval.ui.widgets.basics import card, column, label
from codeagent_eval.ui.widgets.theme import L, M, S


class ModelsPage(QWidget):
    def __init__(self, judge: JudgeSettings) -> None:
        super().__init__()
        self.reviewers = {
            reviewer.id: ModelRow(tr(reviewer.name), tr("The judge"), judge.reviewers.get(reviewer.id))
            for reviewer in REVIEWERS
        }
        self.fallback = ModelRow(tr("Fallback"), tr("None"), judge.fallback)
        self.cheaper = ModelRow(tr("Over budget"), tr("None"), judge.cheaper)
        self._rows = [*self.reviewers.values(), self.fallback, self.cheaper]
        grid = QGridLayout()
        grid.setSpacing(S)
        titles = (tr("Provider"), tr("Model"), tr("Base URL"), tr("API key"))
        self._headings = [label(title, "caption") for title in titles]
        for place, (heading, stretch) in enumerate(zip(self._headings, (0, 4, 2, 2), strict=True), 1):
            grid.addWidget(heading, 0, place)
            grid.setColumnStretch(place, stretch)
        for line, model_row in enumerate(self._rows, 1):
            grid.addWidget(label(model_row.name), line, 0)
            for place, field in enumerate((model_row.provider, model_row.model, model_row.api_base, model_row.key), 1):
                field.setAccessibleName(f"{model_row.name}: {titles[place - 1]}")
                grid.addWidget(field, line, place)
            model_row.provider.currentIndexChanged.connect(self._show_headings)
        introduction = tr(
            "Each reviewer can have a model of its own. Another can stand in when one fails, and a cheaper one when a "
            "budget is spent. Each provider has one key, which all its models use."
        )
        self.setLayout(
            column(
                label(introduction, "muted", wrap=True), card(grid, margins=L), None, spacing=M, margins=(0, L, 0, 0)
            )
        )
        self._show_headings()

    def chosen(self) -> dict[str, Any]:
        """Returns the models that were entered. Raises `InputError` if a row is incomplete."""
        reviewers = {key: choice for key, model_row in self.reviewers.items() if (choice := model_row.chosen())}
        return {"reviewers": reviewers, "fallback": self.fallback.chosen(), "cheaper": self.cheaper.chosen()}

    def typed_keys(self, judge: JudgeSettings) -> dict[str, str]:
        """Returns the API keys that were typed, by provider."""
        typed = ((model_row.chosen(), model_row.key.text().strip()) for model_row in self._rows)
        return {settings_for_model(judge, choice).provider: key for choice, key in typed if choice and key}

    def _show_headings(self) -> None:
        """Names the columns after the provider's only while some row has fields in them."""
        has_fields = any(model_row.provider.currentData() for model_row in self._rows)
        for heading in self._headings[1:]:
            heading.setVisible(has_fields)
