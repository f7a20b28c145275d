"""Which sessions the list shows: the search, the filters and the order."""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import QObject, QTimer, Signal

from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.query import AS_PICKED, Picked, Query, under_parents
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.workers import Workers


class SessionFilter(QObject):
    changed = Signal(bool)
    """`rows` has. `True` if the user asked for others, `False` if the library moved on."""
    snippets_arrived = Signal()
    text_cleared = Signal()
    """It is emitted by `clear_text`, so that the search box can empty itself."""

    def __init__(self, session_state: SessionState, workers: Workers) -> None:
        super().__init__()
        self._session_state, self._workers = session_state, workers
        self.text, self.query = "", Query()
        self.rows: list[Summary] = []
        self.depths: dict[str, int] = {}
        self.attention_count = 0
        """Among the sessions that the search and the filters let through."""
        self.matched_text = ""
        """The text that `rows` are the answer to."""
        self._hits: set[str] | None = None
        self._snippets: dict[str, str] = {}
        self._wanted: set[str] = set()
        self._order_before, self._has_widened = self.query.order, False
        self._scope = session_state.scope
        session_state.list_changed.connect(self._on_list_changed)
        session_state.scanner.searchable.connect(lambda: self._search(False))

    @property
    def is_narrowed(self) -> bool:
        return bool(self.text) or self.query != self._unfiltered

    @property
    def _unfiltered(self) -> Query:
        return Query(order=self.query.order, needs_attention=self.query.needs_attention)

    def neighbour_of(self, summary: Summary) -> Summary | None:
        """The row that takes its place when it leaves the list."""
        position = next((n for n, each in enumerate(self.rows) if each.id == summary.id), None)
        if position is None:
            return None
        return next(iter(self.rows[position + 1 : position + 2] or self.rows[position - 1 : position]), None)

    def toggle_attention(self) -> None:
        self.refine(needs_attention=not self.query.needs_attention)
        selected = self._session_state.selected
        if self.query.needs_attention and self.rows and not (selected and selected.needs_attention):
            self._session_state.select(self.rows[0])

    def sort(self, order: str) -> None:
        """Opens the first: whoever asks for the worst or the dearest wants to see it."""
        self.refine(order=order)
        if self.rows:
            self._session_state.select(self.rows[0])

    def set_text(self, text: str) -> None:
        if text.strip() != self.text:
            self.text = text.strip()
            self._search(True)

    def clear_text(self) -> None:
        """Ends the search from somewhere other than the search box."""
        self.set_text("")
        self.text_cleared.emit()

    def refine(self, **changes: object) -> None:
        self.query = structs.replace(self.query, **changes)
        self._apply(True)

    def clear_filters(self) -> None:
        self.query = self._unfiltered
        if self.query.order == AS_PICKED:
            self.query = structs.replace(self.query, order=self._order_before)
        if self._has_widened and self._session_state.include_all:
            self._session_state.include_all = False
            self._session_state.reload_list()
        self._has_widened = False
        self._apply(True)

    def pick(self, title: str, ids: list[str], then: Callable[[], object]) -> None:
        """Lists just these, in this order, and opens the first. Archived ones and sub-agents are listed too."""
        session_state = self._session_state
        if self.query.order != AS_PICKED:
            self._order_before = self.query.order
        self.query = Query(picked=Picked(title, {each: n for n, each in enumerate(ids)}), order=AS_PICKED)
        self._apply(True)

        def open_first() -> None:
            if first := next((each for each in self.rows if each.id == ids[0]), next(iter(self.rows), None)):
                session_state.select(first)
                then()

        if len(self.rows) == len(ids) or session_state.include_all:
            open_first()
        else:
            session_state.include_all = self._has_widened = True
            session_state.reload_list(open_first)

    def reveal(self, session_id: str, then: Callable[[], object], title: str = "") -> None:
        """Opens one session, narrowing the list to it, under `title`, only if it is not there."""
        if self.query.picked:
            self.clear_filters()
        if found := next(
            (each for each in self.rows if each.id == session_id and each.listing is Listing.LISTED), None
        ):
            self._session_state.select(found)
            then()
        else:
            self.pick(title or tr("From the Monitor"), [session_id], then)

    def snippet(self, session_id: str) -> str:
        """Fetched on demand, since only the rows on screen need one."""
        if session_id not in self._snippets:
            if not self._wanted:
                QTimer.singleShot(0, self, self._fetch_snippets)
            self._wanted.add(session_id)
            self._snippets[session_id] = ""
        return self._snippets[session_id]

    def _on_list_changed(self) -> None:
        before, self._scope = self._scope, self._session_state.scope
        if self.query.picked and before != self._scope:
            self.clear_filters()
        else:
            self._apply(False)

    def _search(self, by_user: bool) -> None:
        from codeagent_eval.service import search  # not at start-up

        sessions, text = self._session_state.sessions, self.text

        def show(hits: set[str] | None) -> None:
            self._hits, self.matched_text, self._snippets = hits, text, {}
            self._apply(by_user)

        if text:
            self._workers.run(lambda cancel: search.find(sessions, text, cancel), show, key="search")
        elif by_user:
            self._workers.cancel("search")
            show(None)

    def _apply(self, by_user: bool) -> None:
        self.rows, self.depths = under_parents(self.query.apply(self._session_state.overview.sessions, self._hits))
        self.attention_count = [each.needs_attention for each in self.rows].count(True)
        self.changed.emit(by_user)

    def _fetch_snippets(self) -> None:
        from codeagent_eval.service import search

        sessions, text, ids, known = self._session_state.sessions, self.matched_text, list(self._wanted), self._snippets
        self._wanted = set()

        def show(found: dict[str, str]) -> None:
            known.update(found)
            self.snippets_arrived.emit()

        self._workers.run(lambda cancel: search.snippets(sessions, text, ids, cancel), show)
