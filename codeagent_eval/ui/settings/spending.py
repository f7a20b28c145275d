"""Defines the Settings tab for the judges' budgets, concurrency and timeout, and for automatic evaluation."""

import math
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QWidget

from codeagent_eval.core.config.settings import LONGEST_TIMEOUT, MAX_CONCURRENCY, Budgets, Settings
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import card, column, label, row
from codeagent_eval.ui.widgets.fields import dollars_field, dollars_in, form, note_under_box, number_in
from codeagent_eval.ui.widgets.theme import XS, L, M

_FIELD_WIDTH = 110


class SpendingPage(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        budgets = settings.judge_budgets
        self.per_request = dollars_field(budgets.per_request_usd)
        self.per_day = dollars_field(budgets.per_day_usd)
        self.at_once = QLineEdit(str(settings.judge.concurrency))
        self.timeout = QLineEdit(f"{settings.judge.timeout_seconds:g}")
        self.automatic = QCheckBox(tr("Deep evaluate each session that ends needing attention"))
        self.automatic.setChecked(settings.auto_evaluate)
        limits = form(
            _field(tr("Each evaluation"), self.per_request, tr("US dollars for one evaluation or comparison")),
            _field(tr("Each day"), self.per_day, tr("US dollars for all judging")),
            _field(tr("Calls at once"), self.at_once, tr("To each provider. Fewer avoid rate limits.")),
            _field(
                tr("Timeout"),
                self.timeout,
                tr("Seconds for one call. From 120 up, a model that thinks gets several times as long."),
            ),
        )
        introduction = tr(
            "At 80% of a budget you are warned. At 100% the cheaper model is used, if there is one. "
            "At 120% nothing is sent, and the rules grade the session."
        )
        when = join_sentences(
            tr("While the app is running, once the session has been quiet for ten minutes."),
            tr("Never while a judge is your installed Claude Code or Codex."),
        )
        self.setLayout(
            column(
                label(introduction, "muted", wrap=True),
                card(limits, margins=L),
                card(self.automatic, note_under_box(when), spacing=XS),
                None,
                spacing=M,
                margins=(0, L, 0, 0),
            )
        )

    def chosen(self) -> dict[str, Any]:
        """Returns the top-level settings that were entered. Raises `InputError`."""
        budgets = Budgets(per_request_usd=dollars_in(self.per_request), per_day_usd=dollars_in(self.per_day))
        return {"judge_budgets": budgets, "auto_evaluate": self.automatic.isChecked()}

    def chosen_for_judge(self) -> dict[str, Any]:
        """Returns the fields of the judge's settings that were entered. Raises `InputError`."""
        at_once = math.ceil(number_in(self.at_once, MAX_CONCURRENCY))
        return {"concurrency": at_once, "timeout_seconds": number_in(self.timeout, LONGEST_TIMEOUT)}


def _field(name: str, field: QLineEdit, hint: str) -> tuple[str, QWidget, QLayout]:
    field.setFixedWidth(_FIELD_WIDTH)
    return name, field, row(field, label(hint, "caption"), None, spacing=M)
