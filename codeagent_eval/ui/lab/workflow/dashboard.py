"""Shows the benchmark's figures, for one run or for all, and opens the tests behind each figure."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtWidgets import QLayout, QMenu, QStackedWidget, QWidget

from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.workflow import records, wording
from codeagent_eval.lab.workflow.overview import (
    AXIS,
    FILTERS,
    GUIDANCE,
    WORLD,
    RecordGroup,
    WorkflowOverview,
    overview_of,
)
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.reporting import FORMATS
from codeagent_eval.lab.workflow.terms import GUIDANCES, WorkflowErrorClass
from codeagent_eval.service.lab import workflows
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.workflow import choices, tables
from codeagent_eval.ui.lab.workflow.matrix import Matrix
from codeagent_eval.ui.lab.workflow.record_list import RecordList
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Item, card, column, label, row, set_text
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.grid import ItemGrid
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import L, M, S

if TYPE_CHECKING:
    from codeagent_eval.ui.lab.workflow.chart import ReliabilityChart

Fetch = Callable[[], Sequence[Results]]
"""It is called on a worker, and returns the runs' results, oldest first."""
_CHART = "codeagent_eval.ui.lab.workflow.chart"
_MAX_ROWS = 200


class _Loaded(NamedTuple):
    results: Mapping[str, Results]
    records: list[WorkflowRecord]


class Dashboard(QStackedWidget):
    """Shows the heat map, the chart and the tables, or the list of the tests behind one figure."""

    def __init__(self, context: LabContext, empty: Placeholder) -> None:
        super().__init__()
        self._context = context
        theme = context.theme
        self._loaded = _Loaded({}, [])
        self._wanted_choices: dict[str, Any] = {}
        self._fetch: Fetch | None = None
        self._is_busy = self._is_stale = False
        self._subject = ""
        self.overview: WorkflowOverview | None = None
        self.chart: ReliabilityChart | None = None
        self.boxes = choices.boxes()
        self.facts = ElidedLabel(role="caption")
        self.notes = label(role="caption", wrap=True)
        self.uneven = label(role="caption", wrap=True)
        self.export = Button(tr("Statistics"), "quiet", theme, "download")
        self.export_menu = QMenu(self)
        self.measure = Switch({name: tr(title) for name, title in wording.MEASURES.items()})
        self.column_set = Switch({name: tr(title) for name, title in tables.COLUMN_SETS.items()})
        self.heat = Matrix(theme, tr("Results by model and plan"), 130, 60)
        self.errors = Matrix(theme, tr("Error classes by model"), 118, 30)
        self.grid: ItemGrid[RecordGroup] = ItemGrid(
            theme, tr("Figures"), lambda group: (group.model, group.value), self._open, _MAX_ROWS
        )
        self.blank = QWidget()
        self.empty = empty
        self._chart_place = column()
        self._page = Pane(self._figures())
        for widget in (self.blank, self.empty, self._page):
            self.addWidget(widget)
        self._connect()

    @cached_property
    def tests(self) -> RecordList:
        tests = RecordList(self._context)
        tests.back.clicked.connect(self.step_back)
        self.addWidget(tests)
        return tests

    @property
    def _shows_tests(self) -> bool:
        return isinstance(self.currentWidget(), RecordList)

    def show_runs(self, subject: str, fetch: Fetch) -> None:
        """Loads and shows runs. The user's choices are kept for as long as the `subject` stays the same."""
        if subject != self._subject:
            self._subject = subject
            self._wanted_choices = {}
            self.overview = None
            self.setCurrentWidget(self.blank)
        self._fetch = fetch
        self._refresh()

    def step_back(self) -> bool:
        """Returns from the list of tests to the figures. The result is false if that list was not open."""
        if not self._shows_tests:
            return False
        self.setCurrentWidget(self._page if self.overview else self.empty)
        self.heat.setFocus()
        return True

    def _figures(self) -> QLayout:
        boxes = self.boxes
        top = row(*(boxes[name] for name in FILTERS), self.facts, self.export)
        top.setStretchFactor(self.facts, 1)
        middle = row(spacing=M)
        middle.addWidget(_section(tr("Against reliability"), [boxes[GUIDANCE]], self._chart_place), 1)
        why = label(tr("Why tests fell short of full success"), "caption")
        middle.addWidget(_section(tr("Error classes"), [why], self.errors, None), 1)
        return column(
            row(boxes[WORLD], None),
            top,
            _section(tr("Models and plans"), [self.measure], self.heat, self.notes),
            middle,
            _section(tr("Figures"), [boxes[AXIS], self.column_set], self.grid, self.uneven),
            None,
            spacing=M,
            margins=(0, 0, S, 0),
        )

    def _connect(self) -> None:
        for name, box in self.boxes.items():
            box.activated.connect(partial(self._choose, name))
        for file_format in FORMATS:
            self.export_menu.addAction(file_format.upper(), partial(self._export, file_format))
        self.export.setToolTip(tr("Export each model's figures, overall and along every axis"))
        self.export.clicked.connect(
            lambda: self.export_menu.popup(self.export.mapToGlobal(self.export.rect().bottomLeft()))
        )
        for name, button in self.measure.buttons.items():
            button.setToolTip(tr(tables.MEANINGS[name]))
        self.measure.changed.connect(self._draw)
        self.column_set.changed.connect(self._draw)

    def _choose(self, name: str, position: int) -> None:
        if self.overview:
            self._wanted_choices[name] = choices.options(self.overview, name)[position]
            self._refresh()

    def _refresh(self) -> None:
        """Recomputes the figures. Refreshes queue up and are never cancelled, or a fast run would never be drawn."""
        self._is_stale = self._is_busy
        if self._is_busy:
            return
        fetch = self._fetch
        loaded = self._loaded
        wanted = dict(self._wanted_choices)
        subject = self._subject
        self._fetch = None
        self._is_busy = True

        def compute(_: CancelToken) -> tuple[_Loaded, WorkflowOverview | None]:
            current = loaded
            if fetch:
                results = fetch()
                current = _Loaded(
                    {run_results.run.id: run_results for run_results in results}, records.accumulated(results)
                )
            if not current.records:
                return current, None
            importlib.import_module(_CHART)
            return current, overview_of(current.records, wanted)

        def show(computed: tuple[_Loaded, WorkflowOverview | None]) -> None:
            self._is_busy = False
            if subject == self._subject:
                self._loaded, self.overview = computed
                self._show()
            if self._is_stale:
                self._refresh()

        def fail(message: str) -> None:
            self._is_busy = False
            self._context.shell.toast.warn(message)
            if self._is_stale:
                self._refresh()

        self._context.workers.run(compute, show, fail)

    def _show(self) -> None:
        if not self._shows_tests or not self.tests.is_within(self._loaded.results):
            self.setCurrentWidget(self._page if self.overview else self.empty)
        if overview := self.overview:
            choices.show_choices(self.boxes, overview)
            self.facts.setText(choices.facts(overview))
            set_text(self.notes, join_sentences(*wording.caveats(overview.whole)))
            uneven = tr("The models have played different tests. Compare them within a column of the first table.")
            set_text(self.uneven, uneven if overview.is_uneven else "")
            self._draw()

    def _draw(self) -> None:
        if not (overview := self.overview):
            return
        models = overview.models
        measure = self.measure.value
        names = [tables.short_name(model, models) for model in models]
        heat = [
            [
                tables.heat_tile(overview.by_guidance.get((name, guidance)), measure, self._open)
                for guidance in GUIDANCES
            ]
            for name in models
        ]
        self.heat.show_tiles(names, [guidance.words for guidance in GUIDANCES], heat)
        errors = [
            [tables.error_tile(group, error_class, self._open) for group in models.values()]
            for error_class in WorkflowErrorClass
        ]
        self.errors.show_tiles([error_class.words for error_class in WorkflowErrorClass], names, errors)
        self.grid.show_items(
            tables.columns(overview.choices[AXIS], self.column_set.value, list(models)), overview.by_axis
        )
        if self.chart is None:
            from codeagent_eval.ui.lab.workflow.chart import ReliabilityChart

            self.chart = ReliabilityChart(self._context.theme, self._open)
            self._chart_place.addWidget(self.chart)
        self.chart.show_groups(list(models), overview.by_reliability, measure)

    def _open(self, group: RecordGroup) -> None:
        if group.records:
            self.setCurrentWidget(self.tests)
            self.tests.show_records(tables.title_of(group), group.records, self._loaded.results)

    def _export(self, file_format: str) -> None:
        played = self._loaded.records
        self._context.shell.save_as(
            tr("Workflow statistics"), file_format, lambda path, _: workflows.export(played, file_format, path)
        )


def _section(title: str, controls: Sequence[QWidget], *content: Item) -> QWidget:
    return card(row(label(title, "heading"), None, *controls), *content, margins=(L, M, L, M))
