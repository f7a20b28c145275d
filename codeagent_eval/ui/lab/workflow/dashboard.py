"""The benchmark's figures, of one run or of all, and the way from each to its tests."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtWidgets import QComboBox, QLayout, QMenu, QStackedWidget, QWidget

from codeagent_eval.core.i18n import mark, tr, trn
from codeagent_eval.core.text import one_line
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.workflow import ledger, wording
from codeagent_eval.lab.workflow.figures import AXES
from codeagent_eval.lab.workflow.ledger import Entry
from codeagent_eval.lab.workflow.overview import AXIS, FILTERS, GUIDANCE, WORLD, Group, Overview, overview_of
from codeagent_eval.lab.workflow.reporting import FORMATS
from codeagent_eval.lab.workflow.terms import GUIDANCES, ErrorClass
from codeagent_eval.service.lab import workflows
from codeagent_eval.ui.compare.layout import Notice
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.lab.fields import form_area
from codeagent_eval.ui.lab.workflow import tables
from codeagent_eval.ui.lab.workflow.entry_list import EntryList
from codeagent_eval.ui.lab.workflow.matrix import Matrix
from codeagent_eval.ui.monitor.grid import Grid
from codeagent_eval.ui.settings.fields import combo
from codeagent_eval.ui.theme import L, M, S
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Item, card, column, label, row, set_text
from codeagent_eval.ui.widgets.switch import Switch

if TYPE_CHECKING:
    from codeagent_eval.ui.lab.workflow.chart import ReliabilityChart

Fetch = Callable[[], Sequence[Results]]
"""Runs on a worker, and gives the oldest first."""
_EVERY = {
    "reliability": mark("All reliabilities"),
    "difficulty": mark("All difficulties"),
    "severity": mark("All severities"),
    "task_type": mark("All task types"),
}
_CHART, _MOST_ROWS = "codeagent_eval.ui.lab.workflow.chart", 200


class _Loaded(NamedTuple):
    results: Mapping[str, Results]
    entries: list[Entry]


class Dashboard(QStackedWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, theme = context, context.theme
        self._loaded, self._wanted = _Loaded({}, []), dict[str, Any]()
        self._fetch: Fetch | None = None
        self._is_busy = self._is_stale = False
        self._subject = ""
        self.overview: Overview | None = None
        self.chart: ReliabilityChart | None = None
        self.boxes = {name: _box(title) for name, title in self._titles().items()}
        self.facts, self.notes = ElidedLabel(role="caption"), label(role="caption", wrap=True)
        self.export, self.export_menu = Button(tr("Statistics"), "quiet", theme, "download"), QMenu(self)
        self.measure = Switch({name: tr(title) for name, title in wording.MEASURES.items()})
        self.column_set = Switch({name: tr(title) for name, title in tables.COLUMN_SETS.items()})
        self.heat = Matrix(theme, tr("Results by model and plan"), 140, 58, 2)
        self.errors = Matrix(theme, tr("Error classes by model"), 118, 30, 1)
        self.grid: Grid[Group] = Grid(theme, tr("Figures"), lambda it: (it.model, it.value), self._open, _MOST_ROWS)
        self.blank, self.empty, self.tests = QWidget(), Notice(theme), EntryList(context)
        self._chart_place = column()
        self._page = form_area(self._figures())
        for each in (self.blank, self.empty, self._page, self.tests):
            self.addWidget(each)
        self._connect()

    def show_runs(self, subject: str, fetch: Fetch) -> None:
        """Choices hold for as long as the `subject` is the same."""
        if subject != self._subject:
            self._subject, self._wanted, self.overview = subject, {}, None
            self.setCurrentWidget(self.blank)
        self._fetch = fetch
        self._refresh()

    def step_back(self) -> bool:
        """Whether there was anywhere to go."""
        if self.currentWidget() is not self.tests:
            return False
        self.setCurrentWidget(self._page if self.overview else self.empty)
        self.heat.setFocus()
        return True

    def _titles(self) -> dict[str, str]:
        filters = {name: tr(AXES[name]) for name in FILTERS}
        return {WORLD: tr("Tools and turns"), **filters, GUIDANCE: tr("Prompt or flaw"), AXIS: tr("Group by")}

    def _figures(self) -> QLayout:
        boxes = self.boxes
        top = row(*(boxes[each] for each in (WORLD, *FILTERS)), self.facts, self.export)
        top.setStretchFactor(self.facts, 1)
        middle = row(spacing=M)
        middle.addWidget(_section(tr("Against reliability"), [boxes[GUIDANCE]], self._chart_place), 1)
        why = label(tr("Why tests fell short of full success"), "caption")
        middle.addWidget(_section(tr("Error classes"), [why], self.errors, None), 1)
        return column(
            top,
            _section(tr("Models and plans"), [self.measure], self.heat, self.notes),
            middle,
            _section(tr("Figures"), [boxes[AXIS], self.column_set], self.grid),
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
        self.measure.changed.connect(self._draw)
        self.column_set.changed.connect(self._draw)
        self.tests.back.clicked.connect(self.step_back)
        self.setFocusProxy(self.heat)

    def _choose(self, name: str, position: int) -> None:
        self._wanted[name] = self._options(name)[position]
        self._refresh()

    def _refresh(self) -> None:
        """One at a time, and none is cancelled, or a quick run would never be drawn."""
        self._is_stale = self._is_busy
        if self._is_busy:
            return
        fetch, loaded, wanted, subject = self._fetch, self._loaded, dict(self._wanted), self._subject
        self._fetch, self._is_busy = None, True

        def add_up(_: CancelToken) -> tuple[_Loaded, Overview | None]:
            found = loaded
            if fetch:
                results = fetch()
                found = _Loaded({each.run.id: each for each in results}, ledger.accumulated(results))
            if not found.entries:
                return found, None
            importlib.import_module(_CHART)
            return found, overview_of(found.entries, wanted)

        def show(found: tuple[_Loaded, Overview | None]) -> None:
            self._is_busy = False
            if subject == self._subject:
                self._loaded, self.overview = found
                self._show()
            if self._is_stale:
                self._refresh()

        def fail(message: str) -> None:
            self._is_busy = False
            self._context.window.toast.warn(message)

        self._context.workers.run(add_up, show, fail)

    def _show(self) -> None:
        if self.currentWidget() is not self.tests or not self.tests.is_within(self._loaded.results):
            self.setCurrentWidget(self._page if self.overview else self.empty)
        if overview := self.overview:
            for name, box in self.boxes.items():
                options = self._options(name)
                titles = [self._title(name, each) for each in options]
                if titles != [box.itemText(n) for n in range(box.count())]:
                    box.clear()
                    box.addItems(titles)
                    box.setMaxVisibleItems(len(titles))
                box.setCurrentIndex(options.index(overview.choices[name]))
                box.setVisible(name in (GUIDANCE, AXIS) or len(overview.options[name]) > 1)
            self.facts.setText(_facts(overview))
            set_text(self.notes, " ".join(wording.caveats(overview.whole)))
            self._draw()

    def _options(self, name: str) -> list[Any]:
        assert self.overview
        return [None, *AXES] if name == AXIS else [*[None] * (name in FILTERS), *self.overview.options[name]]

    def _title(self, name: str, option: Any) -> str:
        assert self.overview
        if name == AXIS:
            return tr("By {axis}", axis=tr(AXES[option]).lower()) if option else tr("Overall")
        if name == WORLD:
            return one_line(wording.world(self.overview.worlds[option]), 50)
        if option is None:
            return tr(_EVERY[name])
        return tr("Reliability {n}", n=wording.value(option)) if name == "reliability" else wording.value(option)

    def _draw(self) -> None:
        if not (overview := self.overview):
            return
        models, measure = overview.models, self.measure.value
        names = [one_line(each) for each in models]
        heat = [
            [tables.heat_tile(overview.by_guidance.get((name, it)), measure, self._open) for it in GUIDANCES]
            for name in models
        ]
        self.heat.show_tiles(names, [each.words for each in GUIDANCES], heat)
        errors = [[tables.error_tile(each, it, self._open) for each in models.values()] for it in ErrorClass]
        self.errors.show_tiles([each.words for each in ErrorClass], list(map(tables.short_name, models)), errors)
        self.grid.show_items(tables.columns(overview.choices[AXIS], self.column_set.value), overview.by_axis)
        if self.chart is None:
            from codeagent_eval.ui.lab.workflow.chart import ReliabilityChart

            self.chart = ReliabilityChart(self._context.theme, self._open)
            self._chart_place.addWidget(self.chart)
        self.chart.show_groups(list(models), overview.by_reliability, measure)

    def _open(self, group: Group) -> None:
        if group.entries:
            self.setCurrentWidget(self.tests)
            self.tests.show_entries(tables.title_of(group), group.entries, self._loaded.results)

    def _export(self, file_format: str) -> None:
        entries = self._loaded.entries
        self._context.window.operations.save_as(
            tr("Workflow statistics"), file_format, lambda path, _: workflows.export(entries, file_format, path)
        )


def _box(name: str) -> QComboBox:
    box = combo({})
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setMinimumWidth(100)
    return box


def _section(title: str, controls: Sequence[QWidget], *content: Item) -> QWidget:
    return card(row(label(title, "heading"), None, *controls), *content, margins=(L, M, L, M))


def _facts(overview: Overview) -> str:
    """All that no box says."""
    alone = [(name, values[0]) for name, values in overview.options.items() if len(values) == 1 and name != GUIDANCE]
    said = {
        "reliability": tr("reliability {value}"),
        "difficulty": tr("{value} wording"),
        "severity": tr("{value} flaws"),
        "task_type": "{value}",
    }
    facts = [
        wording.world(overview.worlds[it]) if name == WORLD else said[name].format(value=wording.value(it).lower())
        for name, it in alone
    ]
    return " · ".join([trn("{n} test", "{n} tests", overview.whole.tests), *facts])
