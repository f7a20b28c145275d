"""Defines the dialog for a new run of the workflow benchmark: who plays, with which tools, and on what grid."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.lab.workflow.grid import BASELINE, LARGEST_SEED, MAX_TURNS, WorkflowGrid, reliabilities_in
from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.lab.workflow.terms import GUIDANCES, Difficulty, Flaw, FlawSeverity, TaskType
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.service.lab import models, playing, workflows
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import number_field, optional_whole
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.lab.run_dialog import KEY, RunDialog, options_grid
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Item, column, label, row, set_text
from codeagent_eval.ui.widgets.theme import XS, M, S

T = TypeVar("T", bound=LabelledEnum)
_DEFAULTS = WorkflowGrid()
_COLUMNS = 4
_MAX_WARNINGS = 3
_SIZE = QSize(880, 540)


class _CheckboxGroup(Generic[T]):
    def __init__(self, title: str, terms: Sequence[T], defaults: Collection[object]) -> None:
        self.title = title
        self.boxes = {term: QCheckBox(term.words) for term in terms}
        for term, box in self.boxes.items():
            box.setChecked(term in defaults)
            box.setAccessibleName(labelled(title, term.words))

    def chosen(self) -> list[T]:
        """Returns the ticked values. Raises `InputError` if there are none."""
        if ticked := [term for term, box in self.boxes.items() if box.isChecked()]:
            return ticked
        raise InputError(tr("Tick something under “{name}”.", name=self.title))


class WorkflowRunDialog(RunDialog):
    def __init__(self, context: LabContext, tools: Path | None) -> None:
        super().__init__(context, tr("Run workflows"), _SIZE)
        self._path: Path | None = None
        self._has_tools = False
        self.baseline = QCheckBox(tr("The baseline player, which obeys the plan and needs no model"))
        self.guidances = _CheckboxGroup(tr("Prompts and flaws"), GUIDANCES, GUIDANCES)
        self.severities = _CheckboxGroup(tr("Severity"), list(FlawSeverity), _DEFAULTS.severities)
        self.difficulties = _CheckboxGroup(tr("Difficulty"), list(Difficulty), _DEFAULTS.difficulties)
        self.task_types = _CheckboxGroup(tr("Task types"), list(TaskType), _DEFAULTS.task_types)
        self.reliabilities = QLineEdit(placeholderText=f"{_DEFAULTS.reliabilities[0]:g}", maxLength=200)
        self.reliabilities.setToolTip(tr("How often a tool works. One or several, as in 0.9, 0.8, 0.7"))
        self.tests, self.seed, self.turns = (
            number_field(str(default)) for default in (_DEFAULTS.tests, _DEFAULTS.seed, _DEFAULTS.turns)
        )
        self.top_up = QCheckBox(tr("Top up: play only the tests that each cell still lacks, counting all earlier runs"))
        self.tools_name = ElidedLabel(role="strong")
        self.warnings = label(role="caption", wrap=True)
        self.copy = Button(tr("Save a copy to edit…"), "link")
        self.bundled = Button(tr("Use the bundled tools"), "link")
        self.browse = Button(tr("Choose a file…"))
        introduction = tr(
            "Each combination of what you tick is a cell. Every player takes the same tests in each cell."
        )
        self._lay_out(introduction, *self._sections(), more=self._more_options())
        self.baseline.setFocus()
        self.contestants.more_files.hide()
        self._add_the_last_models()
        self.baseline.setChecked(not any(model_row.model.text() for model_row in self.contestants.models))
        self._connect()
        self._show_size()
        self.choose_tools(tools)

    def choose_tools(self, path: Path | None) -> None:
        def show(loaded: tuple[WorkflowToolbox, list[str]]) -> None:
            toolbox, warnings = loaded
            registry = toolbox.registry
            self._has_tools = True
            name = registry.name if path else tr("Bundled tools")
            self.tools_name.setText(f"{name} · {trn('{n} tool', '{n} tools', len(registry.tools))}")
            lines = warnings[:_MAX_WARNINGS]
            if len(warnings) > _MAX_WARNINGS:
                lines.append(tr("…and {n} more.", n=len(warnings) - _MAX_WARNINGS))
            set_text(self.warnings, "\n".join(lines))
            self._set_status("")

        self._path = path
        self._has_tools = False
        self.tools_name.setText(one_line(path.name) if path else "")
        self.bundled.setVisible(path is not None)
        self.copy.setVisible(path is None)
        self.warnings.hide()
        self.more.set_changed(tr("Tools"), path is not None)
        if path:
            self.more.open()
        self._set_status("")
        self._context.workers.run(lambda _: load_tools(path), show, self._set_status, key=KEY)

    def _sections(self) -> list[tuple[str, Item]]:
        sizes = options_grid(
            (tr("Tests in each cell"), self.tests),
            (tr("Reliabilities"), self.reliabilities),
            (tr("Cap in $"), self.cap),
        )
        return [
            (tr("Played by"), column(self.baseline, self.contestants)),
            (tr("The grid"), column(self._axes(self.guidances), sizes)),
        ]

    def _more_options(self) -> QLayout:
        self.temperature.setPlaceholderText("0")
        self.temperature.setToolTip("")
        groups = (self.severities, self.difficulties, self.task_types)
        for group in groups:
            self.more.watch(group.title, *group.boxes.values())
        self.more.watch(tr("Top up"), self.top_up)
        options = self._folded_grid(
            (tr("Name"), self.name),
            (tr("Turns"), self.turns),
            (tr("Seed"), self.seed),
            (tr("Calls at once"), self.workers),
            (tr("Temperature"), self.temperature),
            (tr("Max tokens per reply"), self.max_tokens),
        )
        tools = row(self.tools_name, self.copy, self.bundled, self.browse)
        tools.setStretch(0, 1)
        about_tools = label(tr("Tools: a registry, or an MCP answer to tools/list"), "caption")
        return column(
            column(about_tools, tools, self.warnings, spacing=XS), self._axes(*groups), options, self.top_up, spacing=M
        )

    def _axes(self, *groups: _CheckboxGroup[Any]) -> QLayout:
        axes = column(spacing=S)
        for group in groups:
            grid = QGridLayout()
            boxes = list(group.boxes.items())
            grid.setHorizontalSpacing(M)
            grid.setVerticalSpacing(XS)
            grid.setColumnMinimumWidth(0, 112)
            grid.addWidget(label(group.title, "caption"), 0, 0)
            across = _COLUMNS if group is self.guidances else len(boxes)
            for n, (term, box) in enumerate(boxes):
                line, place = divmod(n + isinstance(term, Flaw), across)  # the flaws start a line of their own
                grid.addWidget(box, line, 1 + place)
                box.toggled.connect(self._show_size)
            grid.setColumnStretch(across + 1, 1)
            axes.addLayout(grid)
        return axes

    def _connect(self) -> None:
        for field in (self.tests, self.reliabilities):
            field.textChanged.connect(self._show_size)
        self.top_up.toggled.connect(self._show_size)
        self.bundled.clicked.connect(lambda: self.choose_tools(None))
        self.browse.clicked.connect(
            lambda: ask_for_files(self, tr("Tools"), lambda paths: self.choose_tools(Path(paths[0])), several=False)
        )
        save_as = self._context.shell.save_as
        self.copy.clicked.connect(lambda: save_as("tools", "json", lambda path, _: workflows.copy_bundled_tools(path)))
        self.start.clicked.connect(self._prepare)

    def _can_start(self) -> bool:
        return self._has_tools

    def _grid(self) -> WorkflowGrid:
        """Returns the grid that the fields describe. Raises `InputError`."""
        guidances = self.guidances.chosen()
        written = self.reliabilities.text().strip()
        return WorkflowGrid(
            guidances=guidances,
            severities=self.severities.chosen() if any(isinstance(guidance, Flaw) for guidance in guidances) else (),
            difficulties=self.difficulties.chosen(),
            reliabilities=reliabilities_in([written]) if written else _DEFAULTS.reliabilities,
            task_types=self.task_types.chosen(),
            tests=optional_whole(self.tests, MAX_TRIALS) or _DEFAULTS.tests,
            seed=optional_whole(self.seed, LARGEST_SEED, 0) or _DEFAULTS.seed,
            turns=optional_whole(self.turns, MAX_TURNS) or _DEFAULTS.turns,
            tops_up=self.top_up.isChecked(),
        )

    def _show_size(self) -> None:
        try:
            grid = self._grid()
        except InputError:  # it is reported on Start, and not while the user is typing
            self.summary.setText("")
            return
        cells = len(grid.cells())
        message = (
            tr("{cells}: up to {n:,} tests for each player")
            if grid.tops_up
            else tr("{cells}: {n:,} tests for each player")
        )
        self.summary.setText(message.format(cells=trn("{n} cell", "{n} cells", cells), n=cells * grid.tests))

    def _prepare(self) -> None:
        app = self._context.app
        path = self._path
        has_baseline = self.baseline.isChecked()
        try:
            grid = self._grid()
            (options, _) = self._options()
            choices = self.contestants.chosen()
            if not (has_baseline or choices):
                raise InputError(tr("Choose a model, or tick the baseline player."))
        except InputError as error:
            self._set_status(str(error))
            return

        def prepare(cancel: CancelToken) -> playing.PreparedRun | None:
            players = [BASELINE] if has_baseline else []
            players += models.contestants(app, (choice for choice, _ in choices))
            draft = workflows.draft(app, grid, players, path, cancel)
            models.save_keys(app, choices)
            return playing.prepare(app, draft, options) if draft.trials else None

        self._start_run(
            prepare, lambda: self._set_status(tr("Every cell has its tests already. Ask for more in each."))
        )
