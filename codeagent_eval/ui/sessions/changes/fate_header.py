"""Shows what became of the work, above the diff: its fate, branch, pushes, pull requests and commits."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QScrollArea

from codeagent_eval.core.model.changes import SessionChanges, SessionCommit, UnknownCause
from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import change_words
from codeagent_eval.ui.sessions.changes.commit_row import ROW_HEIGHT, CommitRow
from codeagent_eval.ui.shared.status_icons import FATE_ICONS
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    Icon,
    clear,
    column,
    label,
    plain_tip,
    row,
    set_text,
    set_tone,
)
from codeagent_eval.ui.widgets.theme import XL, XS, M, Theme

_BUTTON_INSET = 5
_HEIGHT_FOR_COMMITS = 600
_CAUSES_OF_A_MOVE = (UnknownCause.FOLDER_GONE, UnknownCause.NO_FOLDER, UnknownCause.NO_REPOSITORY)


class FateHeader(Frame):
    """Shows the fate in a sentence, and under it only those facts that the session has."""

    cited = Signal(str, str, list)
    """It carries a title, a detail and the steps to show in the transcript."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("")
        self._theme = theme
        self._changes = SessionChanges()
        self._shows_all_commits = False
        self._is_short = False
        self.commit_rows: list[CommitRow] = []
        self._icon = Icon(theme, "info")
        self.fate = label(role="strong")
        self.reason = label(wrap=True)
        self.locate = Button(tr("Locate the repository…"), "link")
        self.settings = Button(tr("Open Settings"), "link")
        self.lines = label(role="caption")
        self._branch_icon = Icon(theme, "git-branch", size=14)
        self.branch = ElidedLabel(role="caption")
        self.pushes = Button("", "step", theme, "cloud-upload")
        self.pull_requests = Button("", "step", theme, "git-pull-request")
        self.all_commits = Button("", "step")
        self._commit_list = column(spacing=0)
        self._commit_scroller = QScrollArea(widgetResizable=True)
        self._lay_out()
        self.pushes.clicked.connect(self._cite_pushes)
        self.pull_requests.clicked.connect(self._offer_pull_requests)
        self.all_commits.clicked.connect(self._toggle_commits)

    def start_over(self) -> None:
        """Makes the next session open with its commits folded."""
        self._shows_all_commits = False

    def fit(self, page_height: int) -> None:
        """Folds the commits away in a short page, unless there is only one, to leave room for the diff."""
        is_short = page_height < _HEIGHT_FOR_COMMITS
        if is_short != self._is_short:
            self._is_short = is_short
            self._show_commits()

    def show_changes(self, changes: SessionChanges, *, is_located: bool = False, is_turned_off: bool = False) -> None:
        """Shows the changes' fate.

        `is_located` says that the user named the repository, and `is_turned_off` that the settings forbid reading it.
        """
        self._changes = changes
        icon, tone = FATE_ICONS[changes.fate]
        self._icon.set_icon(icon, tone)
        self.fate.setText(change_words.fate_heading(changes.fate))
        set_tone(self.fate, tone)
        self.reason.setText(one_line(changes.reason))
        self.locate.setVisible(is_located or changes.cause in _CAUSES_OF_A_MOVE)
        self.settings.setVisible(is_turned_off and changes.cause is UnknownCause.TURNED_OFF)
        self._show_facts()
        self._show_links()
        self._show_commits()

    def _lay_out(self) -> None:
        top = Qt.AlignmentFlag.AlignTop
        sentence = row()
        for widget in (self._icon, self.fate, self.reason, self.locate, self.settings):
            sentence.addWidget(widget, 1 if widget is self.reason else 0, top)
        for link in (self.locate, self.settings):
            link.setProperty("inline", True)
        self.lines.setContentsMargins(0, 0, M, 0)
        self.lines.setToolTip(
            tr("Blank and trivial lines are not counted. Surviving lines are those that their branch still holds.")
        )
        facts = row(self.lines, self._branch_icon, spacing=XS, margins=(XL, 0, 0, 0))
        facts.addWidget(self.branch, 1)
        self._facts = Frame("", facts)
        self._commit_scroller.setWidget(Frame("page", self._commit_list))
        self._commit_scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._commit_scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._links = Frame("", row(self.all_commits, self.pushes, self.pull_requests, None))
        activity = column(self._commit_scroller, self._links, spacing=0, margins=(XL - _BUTTON_INSET, 0, 0, 0))
        self.setLayout(column(sentence, self._facts, activity, spacing=XS, margins=(XL, M, XL, 0)))

    def _show_facts(self) -> None:
        changes = self._changes
        set_text(self.lines, change_words.line_flow(changes.lines))
        self.branch.setText(one_line(changes.branch or ""))
        self._branch_icon.setVisible(bool(changes.branch))
        self._facts.setVisible(bool(self.lines.text() or changes.branch))

    def _show_links(self) -> None:
        changes = self._changes
        count = len(changes.pushes)
        self.pushes.setText(" " + (tr("Pushed") if count == 1 else tr("Pushed {n:,} times", n=count)))
        self.pushes.setToolTip(plain_tip(change_words.push_targets(changes.pushes)))
        self.pushes.setVisible(bool(count))
        urls = self._pull_request_urls
        name = change_words.pull_request_name(urls[0]) if len(urls) == 1 else tr("{n:,} pull requests", n=len(urls))
        self.pull_requests.setText(f" {name}")
        self.pull_requests.setToolTip(plain_tip(one_line(urls[0])) if len(urls) == 1 else "")
        self.pull_requests.setVisible(bool(urls))

    def _show_commits(self) -> None:
        # The commits that the repository has come first. The others were mostly replaced by a rebase or a squash.
        commits = sorted(self._changes.commits, key=lambda commit: not commit.in_repository)
        folded_count, rows_in_view = (0, 5) if self._is_short else (3, 9)
        has_more = len(commits) > folded_count + 1
        shown = commits[:folded_count] if has_more and not self._shows_all_commits else commits
        clear(self._commit_list)
        self.commit_rows = [CommitRow(commit, self._changes, self._theme) for commit in shown]
        for commit_row in self.commit_rows:
            self._commit_list.addWidget(commit_row)
            commit_row.step_chosen.connect(self._cite_commit)
        if links := [commit_row.step for commit_row in self.commit_rows if commit_row.step.text()]:
            width = max(link.sizeHint().width() for link in links)
            for commit_row in self.commit_rows:
                commit_row.reserve_step_width(width)
        self._commit_scroller.setFixedHeight(min(len(shown), rows_in_view) * ROW_HEIGHT)
        show_all = tr("Show all {n:,} commits", n=len(commits))
        self.all_commits.setText(tr("Show fewer commits") if self._shows_all_commits else show_all)
        self.all_commits.setVisible(has_more)
        self._commit_scroller.setVisible(bool(shown))
        self._links.setVisible(bool(has_more or self._changes.pushes or self._pull_request_urls))

    def _toggle_commits(self) -> None:
        self._shows_all_commits = not self._shows_all_commits
        self._show_commits()

    def _cite_commit(self, commit: SessionCommit) -> None:
        title = tr("Commit {hash}", hash=change_words.short_hash(commit.hash))
        self.cited.emit(title, commit.subject, [commit.step])

    def _cite_pushes(self) -> None:
        pushes = self._changes.pushes
        steps = list(dict.fromkeys(push.step for push in pushes))
        self.cited.emit(tr("Pushed"), change_words.push_targets(pushes), steps)

    @property
    def _pull_request_urls(self) -> list[str]:
        """Returns the pull requests that may be opened. A log could name a file or another program's scheme."""
        return [url for url in self._changes.pull_requests if QUrl(url).scheme() == "https" and QUrl(url).host()]

    def _offer_pull_requests(self) -> None:
        """Opens the only pull request in the browser, or lists them all to choose from."""
        urls = self._pull_request_urls
        if len(urls) == 1:
            QDesktopServices.openUrl(QUrl(urls[0]))
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for url in urls:
            title = clip_middle(one_line(url.removeprefix("https://")), 100).replace("&", "&&")
            menu.addAction(title, partial(QDesktopServices.openUrl, QUrl(url)))
        menu.popup(self.pull_requests.mapToGlobal(QPoint(0, self.pull_requests.height())))
