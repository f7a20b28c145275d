"""Defines the Settings tab for the agents' budgets, overall and by project, and for alerts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QCompleter,
    QLayout,
    QLineEdit,
    QListView,
    QScrollArea,
    QStyledItemDelegate,
    QWidget,
)

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import AgentBudgets, Settings, SpendLimits
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.ui.widgets.basics import Button, Frame, IconButton, card, column, label, row
from codeagent_eval.ui.widgets.fields import dollars_field, dollars_in, note_under_box
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_FIELD_WIDTH = 120


class BudgetRow(QWidget):
    """Edits one daily and one monthly limit."""

    def __init__(self, name_widget: QWidget, allowance: SpendLimits, theme: Theme) -> None:
        super().__init__()
        self.per_day = dollars_field(allowance.per_day_usd)
        self.per_month = dollars_field(allowance.per_month_usd)
        for field in (self.per_day, self.per_month):
            field.setFixedWidth(_FIELD_WIDTH)
        self.remove = IconButton(theme, "x", tr("Remove this budget"))
        self.remove.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        policy = self.remove.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.remove.setSizePolicy(policy)
        layout = row(self.per_day, self.per_month, self.remove)
        layout.insertWidget(0, name_widget, 1)
        self.setLayout(layout)

    def name_fields(self, name: str) -> None:
        self.per_day.setAccessibleName(tr("{name}, each day", name=name))
        self.per_month.setAccessibleName(tr("{name}, each month", name=name))

    def limits(self) -> dict[str, float | None]:
        """Returns the limits that were entered. Raises `InputError` if one is not a valid amount."""
        return {"per_day_usd": dollars_in(self.per_day), "per_month_usd": dollars_in(self.per_month)}


class ProjectRow(BudgetRow):
    def __init__(self, name: str, allowance: SpendLimits, folders: QStringListModel, theme: Theme) -> None:
        project = QLineEdit(name, placeholderText=tr("A folder's name, or a path"))
        super().__init__(project, allowance, theme)
        self.project = project
        project.setAccessibleName(tr("Project"))
        completer = QCompleter(folders, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        popup = QListView(uniformItemSizes=True)
        popup.setObjectName("completions")
        completer.setPopup(popup)
        popup.setItemDelegate(QStyledItemDelegate(popup))  # the default one ignores the theme
        project.setCompleter(completer)
        project.textChanged.connect(lambda text: self.name_fields(text.strip() or tr("Project")))
        self.name_fields(name or tr("Project"))


class BudgetsPage(QWidget):
    def __init__(self, settings: Settings, folders: Sequence[str], theme: Theme) -> None:
        """Builds the page. `folders` are the completions for a project's name."""
        super().__init__()
        self._theme = theme
        self._folders = QStringListModel(list(folders), self)
        self.overall = BudgetRow(label(tr("All projects")), settings.budgets, theme)
        self.overall.name_fields(tr("All projects"))
        self.overall.remove.hide()
        self.projects: list[ProjectRow] = []
        self.add = Button(tr("Add a project"))
        self.add.clicked.connect(self._add_blank)
        self._rows = column(self._headings(), self.overall)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(Frame("page", column(card(self._rows, row(self.add, None), spacing=M, margins=L), None)))
        self._scroll.verticalScrollBar().rangeChanged.connect(self._follow_focus)
        for name, allowance in settings.budgets.projects.items():
            self._append(name, allowance)
        self.alerts = QCheckBox(tr("Show alerts"))
        self.alerts.setChecked(settings.alerts)
        self.notify_when_waiting = QCheckBox(tr("Also tell me when an agent is waiting for me"))
        self.notify_when_waiting.setChecked(settings.notify_when_waiting)
        self.notify_when_waiting.setEnabled(settings.alerts)
        self.alerts.toggled.connect(self.notify_when_waiting.setEnabled)
        introduction = tr(
            "What your agents may spend, in US dollars at API list prices. Nothing is stopped at a limit."
        )
        when = tr(
            "At 80, 100 and 120% of a budget, when many requests or tool calls fail, and when a running session "
            "loops, does something critical, or ends a request failing or with a false claim."
        )
        switch = card(self.alerts, note_under_box(when), self.notify_when_waiting, spacing=XS)
        layout = column(switch, label(introduction, "muted", wrap=True), spacing=M, margins=(0, L, 0, 0))
        layout.addWidget(self._scroll, 1)
        self.setLayout(layout)

    def chosen(self) -> dict[str, Any]:
        """Returns the settings that were entered, without projects that have no limit. Raises `InputError`."""
        overall = self.overall.limits()
        projects: dict[str, SpendLimits] = {}
        for project_row in self.projects:
            name = project_row.project.text().strip()
            limits = project_row.limits()
            if not any(limits.values()):
                continue
            if not name:
                raise InputError(tr("A budget has no project. Enter a folder's name or a path, or remove it."))
            if label_key(name) in map(label_key, projects):
                raise InputError(tr("“{name}” has two budgets. Remove one.", name=name))
            projects[name] = SpendLimits(**limits)
        return {
            "budgets": AgentBudgets(**overall, projects=projects),
            "alerts": self.alerts.isChecked(),
            "notify_when_waiting": self.notify_when_waiting.isChecked(),
        }

    def _headings(self) -> QLayout:
        headings = [label(tr("Each day"), "caption"), label(tr("Each month"), "caption")]
        for heading in headings:
            heading.setFixedWidth(_FIELD_WIDTH)
        beside = self.overall.remove.sizeHint().width() + S
        return row(label(tr("Project"), "caption"), None, *headings, margins=(0, 0, beside, 0))

    def _append(self, name: str, allowance: SpendLimits) -> ProjectRow:
        before = self.projects[-1].remove if self.projects else self.overall.per_month
        project_row = ProjectRow(name, allowance, self._folders, self._theme)
        project_row.remove.clicked.connect(lambda: self._remove(project_row))
        self.projects.append(project_row)
        self._rows.addWidget(project_row)
        for first, second in pairwise(
            (before, project_row.project, project_row.per_day, project_row.per_month, project_row.remove, self.add)
        ):
            QWidget.setTabOrder(first, second)
        return project_row

    def _add_blank(self) -> None:
        project_row = self._append("", SpendLimits())
        project_row.show()  # The layout would show it only later, and until then Tab would skip its fields.
        project_row.project.setFocus()

    def _follow_focus(self) -> None:
        """Scrolls to a new row once the layout has grown to hold it."""
        if self.projects and self.projects[-1].project.hasFocus():
            self._scroll.ensureWidgetVisible(self.add)

    def _remove(self, project_row: ProjectRow) -> None:
        self.projects.remove(project_row)
        self.add.setFocus()
        project_row.hide()
        project_row.deleteLater()
