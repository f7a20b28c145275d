"""Lists the cases, and shows the selected one in full."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.git.locating import Checkout
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.service.lab import case_drafts, case_list, cases
from codeagent_eval.service.lab.case_drafts import DraftOptions, DraftProgress
from codeagent_eval.service.lab.case_list import CaseOrigin, ListedCase
from codeagent_eval.service.lab.sandboxing import AUTO
from codeagent_eval.ui.lab.cases import lines, preview
from codeagent_eval.ui.lab.cases.editor import CaseEditor
from codeagent_eval.ui.lab.cases.repository_dialogs import DraftDialog, when_approved
from codeagent_eval.ui.lab.cases.run_dialog import CaseRunDialog
from codeagent_eval.ui.lab.cases.tree import ItemTree
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, IconButton, card, clear, column, label, row
from codeagent_eval.ui.widgets.building import open_in_steps
from codeagent_eval.ui.widgets.dialogs import MessageDialog, ask_for_paths
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S

_GROUPS = {
    CaseOrigin.OWN: mark("Your cases"),
    CaseOrigin.OPENED: mark("Opened"),
    CaseOrigin.BUNDLED: mark("Starter cases"),
}
_LIST_WIDTH = 270
_CHECKING = "lab case check"
_DRAFTING = "lab case draft"


class CaseBrowser(QWidget):
    run_started = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        theme = context.theme
        self.entries: list[ListedCase] = []
        self._checked: dict[Path, tuple[ListedCase, Soundness]] = {}
        self._wanted: Path | None = None
        self._then_run = False
        self._shows_progress = False
        self.tree: ItemTree[ListedCase] = ItemTree(theme, tr("Cases"))
        self.new = Button(tr("New"), "", theme, "plus")
        self.open = Button(tr("Open"), "", theme, "folder-open")
        self.title = ElidedLabel(role="heading")
        self.facts = ElidedLabel(role="caption")
        self.check = Button(tr("Check"), "", theme, "shield-check")
        self.edit = Button(tr("Edit"), "", theme, "file-pen")
        self.run = Button(tr("Run…"), "", theme, "play")
        self.remove = IconButton(theme, "trash", tr("Remove"))
        self.check.setToolTip(tr("See that it fails untouched, and passes after its solution"))
        self.notice = Placeholder(theme)
        self._soundness = column()
        self._body = column(spacing=M)
        self._lay_out()
        self._connect()

    def load(self, wanted: Path | None = None, then_run: bool = False) -> None:
        self._wanted = wanted or self._wanted
        self._then_run = then_run or self._then_run
        self._context.workers.run(
            lambda _: case_list.list_cases(self._context.app), self._show_entries, key="lab cases"
        )

    def add_files(self, paths: Sequence[str]) -> None:
        app = self._context.app
        named = list(map(Path, paths))
        self._context.workers.run(lambda _: case_list.add(app, named), lambda added: self.load(added[0]))

    def new_run(self) -> CaseRunDialog:
        dialog = CaseRunDialog(self._context, [entry for entry in self.entries if entry.case], self.tree.current)
        dialog.accepted.connect(self.run_started)
        dialog.open()
        return dialog

    def draft(self, summary: Summary, request: int | None = None) -> None:
        """Drafts a case of one request. Where the repository is known, it first asks about lending dependencies."""
        sessions = self._context.shell.session_state.sessions

        def ask(checkout: Checkout | None) -> None:
            if checkout is None:
                self._draft(summary, DraftOptions(request))
                return
            dialog = DraftDialog(self, checkout.top)
            dialog.accepted.connect(lambda: self._draft(summary, DraftOptions(request, lend=dialog.lend.isChecked())))
            dialog.open()

        self._context.workers.run(lambda _: case_drafts.checkout_of(sessions, summary), ask, key=_DRAFTING)

    def _draft(self, summary: Summary, options: DraftOptions) -> None:
        context = self._context
        sessions = self._context.shell.session_state.sessions
        hint = tr("Its edits are tried out in the sandbox. That can take a minute.")
        self.notice.show_message(
            "flask-conical",
            tr("Making a case of “{title}”", title=one_line(summary.display_title, 60)),
            hint,
            tr("Cancel"),
        )
        self._set_drafting(True)
        self._shows_progress = True

        def show(drafted: tuple[Case, Soundness]) -> None:
            self._set_drafting(False)
            open_in_steps(CaseEditor(context, drafted[0].document, None, drafted[1], is_new=True))

        def fail(error: str) -> None:
            self._shows_progress = False
            self.notice.show_message("circle-alert", tr("No case could be made"), error, tr("Back"), "red")

        context.workers.run(
            lambda cancel: case_drafts.draft(sessions, summary, options, cancel),
            show,
            fail,
            key=_DRAFTING,
        )

    def _lay_out(self) -> None:
        hint = label(
            tr("Any session can become a case: choose “Make a test case” in the Session menu."), "caption", wrap=True
        )
        side = Frame("", column(row(self.new, self.open, None), card(self.tree, margins=XS), hint))
        side.setFixedWidth(_LIST_WIDTH)
        heading = row(
            column(self.title, self.facts, spacing=0),
            self.check,
            self.edit,
            self.run,
            self.remove,
            margins=(L, 0, S, 0),
        )
        heading.setStretch(0, 1)
        self._area = side_pane(column(self._soundness, self._body, spacing=0), name=tr("The case"))
        self._page = Frame("", row(side, column(heading, self._area), spacing=0))
        self.setLayout(column(self._page, self.notice, margins=(XL, L, L, L)))
        self.notice.hide()

    def _connect(self) -> None:
        menu = QMenu(self)
        modes = QFileDialog.FileMode
        menu.addAction(
            tr("Files…"), lambda: ask_for_paths(self, tr("Open cases"), self.add_files, tr("Cases (*.json)"))
        )
        menu.addAction(
            tr("A folder…"), lambda: ask_for_paths(self, tr("Open cases"), self.add_files, "", modes.Directory)
        )
        self.open.setMenu(menu)
        self.new.clicked.connect(lambda: CaseEditor(self._context, forms.blank(), None).open())
        self.tree.currentItemChanged.connect(self._show_case)
        self.tree.itemActivated.connect(self.edit.click)
        self.check.clicked.connect(self._check)
        self.edit.clicked.connect(self._edit)
        self.run.clicked.connect(self.new_run)
        self.remove.clicked.connect(self._ask_to_remove)
        self.notice.action.clicked.connect(lambda: self._set_drafting(False))
        self._context.runner.case_saved.connect(self.load)
        self._context.workers.published.connect(self._show_progress)

    def _show_progress(self, event: object) -> None:
        if isinstance(event, DraftProgress) and self._shows_progress:
            self.notice.text.setText(event.text)

    def _set_drafting(self, is_drafting: bool) -> None:
        self._context.workers.cancel(_DRAFTING)
        self._page.setVisible(not is_drafting)
        self.notice.setVisible(is_drafting)
        (self.notice.action if is_drafting else self.tree).setFocus()

    def _show_entries(self, entries: list[ListedCase]) -> None:
        wanted = self._wanted or (self.tree.current and self.tree.current.path)
        self._wanted = None
        if entries != self.entries:
            self.entries = entries
            self.tree.empty()
            for origin, title in _GROUPS.items():
                if members := [entry for entry in entries if entry.origin is origin]:
                    self.tree.add(None, tr(title), None)
                for entry in members:
                    icon = ("flask-conical", "muted") if entry.case else ("circle-alert", "red")
                    self.tree.add(None, _name(entry), entry, icon, entry.case.difficulty if entry.case else "")
        self.tree.choose(lambda entry: entry.path == wanted)
        if self._then_run:
            self._then_run = False
            self.new_run()

    def _show_case(self) -> None:
        self._context.workers.cancel(_CHECKING)
        clear(self._body)
        if not (entry := self.tree.current):
            return
        case = entry.case
        place = "" if entry.origin is CaseOrigin.BUNDLED else one_line(abbreviate(entry.path))
        self.title.setText(_name(entry))
        self.facts.setText(" · ".join(filter(None, [preview.summary(case) if case else "", place])))
        for button in (self.check, self.edit, self.run):
            button.setEnabled(case is not None)
        self.remove.setVisible(entry.origin is not CaseOrigin.BUNDLED)
        if case:
            self._body.addLayout(column(*preview.parts(self._context, case), spacing=M))
        else:
            error = lines.remarks(self._context.theme, [entry.error], ("circle-alert", "red"))
            self._body.addWidget(card(error, margins=M))
        self._area.verticalScrollBar().setValue(0)
        self._show_soundness(entry)

    def _show_soundness(self, entry: ListedCase, status: str = "") -> None:
        clear(self._soundness)
        checked_entry, soundness = self._checked.get(entry.path, (None, None))
        if status:
            self._soundness.addLayout(column(lines.status_card(status), margins=(0, 0, 0, M)))
        elif soundness and checked_entry == entry:
            self._soundness.addLayout(
                column(lines.soundness_card(self._context.theme, soundness), margins=(0, 0, 0, M))
            )

    def _check(self) -> None:
        if (entry := self.tree.current) and (case := entry.case):
            when_approved(self._context, self, [case], lambda: self._check_approved(entry, case))

    def _check_approved(self, entry: ListedCase, case: Case) -> None:
        def show(soundness: Soundness) -> None:
            self._checked[entry.path] = entry, soundness
            self._show_soundness(entry)

        self._show_soundness(entry, tr("Checking it in the sandbox…"))
        self._area.verticalScrollBar().setValue(0)
        app = self._context.app
        self._context.workers.run(
            lambda cancel: cases.check(app, case, AUTO, cancel),
            show,
            lambda error: self._show_soundness(entry, error),
            key=_CHECKING,
        )

    def _edit(self) -> None:
        if (entry := self.tree.current) and entry.case:
            CaseEditor.of(self._context, entry.path, entry.case).open()

    def _ask_to_remove(self) -> None:
        if not (entry := self.tree.current):
            return

        def remove() -> None:
            self._context.workers.run(lambda _: case_list.remove(self._context.app, entry), lambda _: self.load())

        if entry.origin is CaseOrigin.OWN:
            message = tr("The file of “{name}” will be permanently deleted. Its runs stay.", name=_name(entry))
            dialog = MessageDialog(self, tr("Delete this case?"), [message], tr("Delete"))
            dialog.accepted.connect(remove)
            dialog.open()
        else:
            remove()


def _name(entry: ListedCase) -> str:
    return entry.case.id if entry.case else one_line(entry.path.name)
