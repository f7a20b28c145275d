"""Defines the dialog for a new run of cases: which cases, who attempts them, and within what limits."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit, QMenu

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import drafting, own_agent
from codeagent_eval.lab.cases.built_in_agent import MAX_SECONDS, MAX_STEPS, TrialLimits
from codeagent_eval.lab.cases.kind import CaseRunSetup, Mode
from codeagent_eval.lab.cases.loading import load_case
from codeagent_eval.service.lab import models, playing
from codeagent_eval.service.lab.case_list import ListedCase
from codeagent_eval.ui.lab.cases.repository_dialogs import when_approved
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.run_dialog import RunDialog, options_grid
from codeagent_eval.ui.widgets.basics import Button, Frame, column, label, row
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import XS, M

_DEFAULTS = TrialLimits()
_COLUMNS = 2


class CaseRunDialog(RunDialog):
    def __init__(self, context: LabContext, entries: Sequence[ListedCase], chosen: ListedCase | None) -> None:
        super().__init__(context, tr("Run cases"), QSize(820, 660))
        self._cases_by_path = {entry.path: entry.case for entry in entries if entry.case}
        self.boxes = {
            entry.path: QCheckBox(one_line(entry.case.id, 44).replace("&", "&&")) for entry in entries if entry.case
        }
        for path, box in self.boxes.items():
            box.setChecked(chosen is None or path == chosen.path)
        self.every = Button(tr("All or none"), "link")
        self.mode = Switch(
            {
                Mode.MODEL: tr("Models"),
                Mode.AGENT: tr("Your agent"),
                Mode.REPLAY: tr("The solution"),
                Mode.UNTOUCHED: tr("Nobody"),
            }
        )
        self._default_sandbox_title = self.sandbox.itemText(0)
        self._about = label(role="caption", wrap=True)
        earlier = (progress.run.commands for progress in context.runner.progresses or ())
        self.command = QLineEdit(next(filter(None, earlier), [""])[0], placeholderText=own_agent.EXAMPLES[-1])
        self.command.setAccessibleName(tr("The agent's command"))
        self._agent = Frame("", row(self.command, self._examples()))
        self.steps, self.seconds, self.usd = (
            number_field(f"{default:g}") for default in (_DEFAULTS.steps, _DEFAULTS.seconds, _DEFAULTS.usd)
        )
        options = self._folded_grid(
            (tr("Name"), self.name), (tr("Sandbox"), self.sandbox), (tr("Trials at once"), self.workers)
        )
        self._time = self._folded_grid(
            (tr("Max seconds per trial"), self.seconds),
            (tr("Max steps per trial"), self.steps),
            (tr("Max $ per trial"), self.usd),
        )
        self._sampling = self._folded_grid(
            (tr("Temperature"), self.temperature), (tr("Max tokens per reply"), self.max_tokens)
        )
        self._lay_out(
            tr("Each model attempts each case, which is one trial. Then the case's checks pass or fail it."),
            (tr("Attempted by"), column(row(self.mode, None), self._about, self.contestants, self._agent)),
            (tr("Cases"), self._cases()),
            (tr("Size of the run"), options_grid((tr("Repeats"), self.repeats), (tr("Cap in $"), self.cap))),
            more=column(options, self._time, self._sampling),
        )
        self.contestants.more_files.hide()
        self._add_the_last_models()
        self.every.clicked.connect(self._toggle_all)
        self.mode.changed.connect(self._show_mode)
        self.start.clicked.connect(self._prepare)
        self._show_mode()
        self.contestants.entry.setFocus()

    def _cases(self) -> QLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(M)
        grid.setVerticalSpacing(XS)
        for n, box in enumerate(self.boxes.values()):
            grid.addWidget(box, n // _COLUMNS, n % _COLUMNS)
        return column(grid, row(self.every, None), spacing=XS)

    def _examples(self) -> Button:
        button = Button(tr("Examples"))
        menu = QMenu(self)
        for example in own_agent.EXAMPLES:
            menu.addAction(example, partial(self.command.setText, example))
        button.setMenu(menu)
        return button

    def _toggle_all(self) -> None:
        is_all = all(box.isChecked() for box in self.boxes.values())
        for box in self.boxes.values():
            box.setChecked(not is_all)

    def _show_mode(self) -> None:
        mode = self.mode.value
        about = {
            Mode.MODEL: tr("A small built-in agent gives each model the tools, in the sandbox."),
            Mode.AGENT: tr(
                "It starts in the workspace, unconfined, with the request on stdin or in place of {prompt}."
            ),
            Mode.REPLAY: tr("Each case's reference solution is replayed. No model is asked."),
            Mode.UNTOUCHED: tr("The workspace is graded as it is. A sound case fails."),
        }
        self._about.setText(about[mode])
        self.sandbox.setItemText(0, tr("None, but cases hidden") if mode is Mode.AGENT else self._default_sandbox_title)
        self._agent.setVisible(mode is Mode.AGENT)
        self._time.setVisible(mode in (Mode.MODEL, Mode.AGENT))
        for widget in (self.contestants, self._sampling):
            widget.setVisible(mode is Mode.MODEL)
        for field in (self.steps, self.usd, self.cap):
            field.setEnabled(mode is Mode.MODEL)
        self._set_status("")

    def _prepare(self) -> None:
        app = self._context.app
        mode = self.mode.value
        command = self.command.text()
        paths = [path for path, box in self.boxes.items() if box.isChecked()]
        try:
            (options, repeats) = self._options()
            choices = self.contestants.chosen() if mode is Mode.MODEL else []
            limits = TrialLimits(
                optional_whole(self.steps, MAX_STEPS) or _DEFAULTS.steps,
                optional_number(self.seconds, 1, MAX_SECONDS) or _DEFAULTS.seconds,
                optional_number(self.usd, 0.0001, 1_000_000) or _DEFAULTS.usd,
            )
            if not paths:
                raise InputError(tr("Tick a case."))
            if mode is Mode.MODEL and not choices:
                raise InputError(tr("Choose a model."))
        except InputError as error:
            self._set_status(str(error))
            return

        def prepare(_: object) -> playing.PreparedRun:
            if mode is Mode.AGENT:
                players = [drafting.agent_contestant(command)]
            else:
                players = models.contestants(app, (choice for choice, _ in choices))
            draft = drafting.draft(
                [(path, load_case(path)) for path in paths], CaseRunSetup(mode, limits), players, repeats
            )
            models.save_keys(app, choices)
            return playing.prepare(app, draft, options)

        ticked = [case for path, case in self._cases_by_path.items() if path in paths]
        when_approved(self._context, self, ticked, lambda: self._start_run(prepare))
