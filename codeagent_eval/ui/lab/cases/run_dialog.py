"""Orders a run of cases: which, who attempts them, and within what limits."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit, QMenu

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import ordering, own_agent
from codeagent_eval.lab.cases.built_in_agent import MOST_SECONDS, MOST_STEPS, TrialLimits
from codeagent_eval.lab.cases.kind import CaseRunSetup, Mode
from codeagent_eval.lab.cases.loading import load_case
from codeagent_eval.service.lab import playing
from codeagent_eval.service.lab.case_list import ListedCase
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.order_dialog import OrderDialog, contestants_of, save_keys, terms_grid
from codeagent_eval.ui.widgets.basics import Button, Frame, column, label, row
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import XS, M

_USUAL, _ACROSS = TrialLimits(), 2


class CaseRunDialog(OrderDialog):
    def __init__(self, context: LabContext, entries: Sequence[ListedCase], chosen: ListedCase | None) -> None:
        super().__init__(context, tr("Run cases"))
        self.boxes = {
            each.path: QCheckBox(one_line(each.case.id, 44).replace("&", "&&")) for each in entries if each.case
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
        self._usual_sandbox = self.sandbox.itemText(0)
        self._about = label(role="caption", wrap=True)
        earlier = (each.run.commands for each in context.runner.standings or ())
        self.command = QLineEdit(next(filter(None, earlier), [""])[0], placeholderText=own_agent.EXAMPLES[-1])
        self.command.setAccessibleName(tr("The agent's command"))
        self._agent = Frame("", row(self.command, self._examples()))
        self.steps, self.seconds, self.usd = (
            number_field(f"{each:g}") for each in (_USUAL.steps, _USUAL.seconds, _USUAL.usd)
        )
        self._time = terms_grid(
            (tr("Most seconds for a trial"), self.seconds),
            (tr("Most steps for a trial"), self.steps),
            (tr("Most $ for a trial"), self.usd),
            (tr("Cap in $"), self.cap),
        )
        self._sampling = terms_grid((tr("Temperature"), self.temperature), (tr("Tokens in a reply"), self.max_tokens))
        terms = terms_grid(
            (tr("Name"), self.name),
            (tr("Sandbox"), self.sandbox),
            (tr("Repeats"), self.repeats),
            (tr("Trials at once"), self.workers),
        )
        self._lay_out(
            tr("Each model attempts each case, which is one trial. Then the case's checks pass or fail it."),
            (tr("Attempted by"), column(row(self.mode, None), self._about, self.contestants, self._agent)),
            (tr("Cases"), self._cases()),
            (tr("Options"), column(terms, self._time, self._sampling)),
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
            grid.addWidget(box, n // _ACROSS, n % _ACROSS)
        return column(grid, row(self.every, None), spacing=XS)

    def _examples(self) -> Button:
        button, menu = Button(tr("Examples")), QMenu(self)
        for each in own_agent.EXAMPLES:
            menu.addAction(each, partial(self.command.setText, each))
        button.setMenu(menu)
        return button

    def _toggle_all(self) -> None:
        is_all = all(each.isChecked() for each in self.boxes.values())
        for each in self.boxes.values():
            each.setChecked(not is_all)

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
        self.sandbox.setItemText(0, tr("None, but cases hidden") if mode is Mode.AGENT else self._usual_sandbox)
        self._agent.setVisible(mode is Mode.AGENT)
        self._time.setVisible(mode in (Mode.MODEL, Mode.AGENT))
        for each in (self.contestants, self._sampling):
            each.setVisible(mode is Mode.MODEL)
        for field in (self.steps, self.usd, self.cap):
            field.setEnabled(mode is Mode.MODEL)
        self._say("")

    def _prepare(self) -> None:
        app, mode, command = self._context.app, self.mode.value, self.command.text()
        paths = [path for path, box in self.boxes.items() if box.isChecked()]
        try:
            (terms, repeats), choices = self._terms(), self.contestants.chosen() if mode is Mode.MODEL else []
            allowance = TrialLimits(
                optional_whole(self.steps, MOST_STEPS) or _USUAL.steps,
                optional_number(self.seconds, 1, MOST_SECONDS) or _USUAL.seconds,
                optional_number(self.usd, 0.0001, 1_000_000) or _USUAL.usd,
            )
            if not paths or (mode is Mode.MODEL and not choices):
                raise InputError(tr("Choose a model.") if paths else tr("Tick a case."))
        except InputError as error:
            self._say(str(error))
            return

        def prepare(_: object) -> playing.PreparedRun:
            players = [ordering.agent(command)] if mode is Mode.AGENT else contestants_of(app, choices)
            draft = ordering.draft(
                [(each, load_case(each)) for each in paths], CaseRunSetup(mode, allowance), players, repeats
            )
            save_keys(app, choices)
            return playing.prepare(app, draft, terms)

        self._order(prepare)
