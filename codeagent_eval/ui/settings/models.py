"""The models beside the judge: one for each reviewer, a second one, and a cheaper one."""

from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.llm.providers import beside
from codeagent_eval.ui.shared.model_row import ModelRow
from codeagent_eval.ui.widgets.basics import card, column, label
from codeagent_eval.ui.widgets.theme import L, M, S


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
