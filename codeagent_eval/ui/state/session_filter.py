"""Decides which sessions the list shows: the search, the filters and the order."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import QObject, QTimer, Signal

from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.query import AS_PICKED, Picked, Query, under_parents
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.search import Hits


class SessionFilter(QObject):
    """Applies the search text and a `Query` to the listed sessions, and holds the result in `rows`."""

    changed = Signal(bool)
    """It is emitted when `rows` has changed: with `True` if the user caused that, and `False` if the library did."""
    snippets_arrived = Signal()
    text_cleared = Signal()
    """It is emitted by `clear_text`, so that the search box can empty itself."""

    def __init__(self, session_state: SessionState, workers: Workers) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self.text = ""
        self.query = Query()
        self.rows: list[Summary] = []
        self.depths: dict[str, int] = {}
        self.attention_count = 0
        """This counts only the sessions that the search and the filters let through."""
        self.matched_text = ""
        """This is the search text that `rows` match. It lags behind `text` while a search runs."""
        self.hits: Hits | None = None
        """These are the sessions that `matched_text` found, before the filters."""
        self._snippets: dict[str, str] = {}
        self._snippets_to_fetch: set[str] = set()
        self._order_before_pick = self.query.order
        self._has_included_all = False
        self._scope = session_state.scope
        session_state.list_changed.connect(self._on_list_changed)
        session_state.scanner.search_index_changed.connect(lambda: self._search(by_user=False))

    @property
    def is_narrowed(self) -> bool:
        """Returns whether a search or a filter is in effect. The attention switch does not count."""
        return bool(self.text) or self.query != self._unfiltered

    @property
    def _unfiltered(self) -> Query:
        return Query(order=self.query.order, needs_attention=self.query.needs_attention)

    def neighbour_of(self, summary: Summary) -> Summary | None:
        """Returns the row that takes this session's place when it leaves the list."""
        position = next((n for n, row in enumerate(self.rows) if row.id == summary.id), None)
        if position is None:
            return None
        if position + 1 < len(self.rows):
            return self.rows[position + 1]
        return self.rows[position - 1] if position else None

    def toggle_attention(self) -> None:
        self.refine(needs_attention=not self.query.needs_attention)
        selected = self._session_state.selected
        if self.query.needs_attention and self.rows and not (selected and selected.needs_attention):
            self._session_state.select(self.rows[0])

    def sort(self, order: str) -> None:
        """Sorts the list and opens its first session, since whoever asks for the worst wants to see it."""
        self.refine(order=order)
        if self.rows:
            self._session_state.select(self.rows[0])

    def set_text(self, text: str) -> None:
        if text.strip() != self.text:
            self.text = text.strip()
            self._search(by_user=True)

    def clear_text(self) -> None:
        """Ends the search from somewhere other than the search box."""
        self.set_text("")
        self.text_cleared.emit()

    def refine(self, **changes: object) -> None:
        """Changes some fields of the query."""
        self.query = structs.replace(self.query, **changes)
        self._apply(by_user=True)

    def clear_filters(self) -> None:
        self.query = self._unfiltered
        if self.query.order == AS_PICKED:
            self.query = structs.replace(self.query, order=self._order_before_pick)
        if self._has_included_all and self._session_state.include_all:
            self._session_state.include_all = False
            self._session_state.reload_list()
        self._has_included_all = False
        self._apply(by_user=True)

    def pick(self, title: str, ids: list[str], then: Callable[[], object]) -> None:
        """Lists only these sessions, in this order, and opens the first. Archived ones and sub-agents count too."""
        session_state = self._session_state
        if self.query.order != AS_PICKED:
            self._order_before_pick = self.query.order
        self.query = Query(picked=Picked(title, {session_id: n for n, session_id in enumerate(ids)}), order=AS_PICKED)
        self._apply(by_user=True)

        def open_first() -> None:
            if self.rows:
                session_state.select(next((row for row in self.rows if row.id == ids[0]), self.rows[0]))
                then()

        if len(self.rows) == len(ids) or session_state.include_all:
            open_first()
        else:
            session_state.include_all = self._has_included_all = True
            session_state.reload_list(open_first)

    def reveal(self, session_id: str, then: Callable[[], object], title: str = "") -> None:
        """Opens one session. If it is not in the list, the list is narrowed to it under `title`."""
        if self.query.picked:
            self.clear_filters()
        found = next((row for row in self.rows if row.id == session_id and row.listing is Listing.LISTED), None)
        if found:
            self._session_state.select(found)
            then()
        else:
            self.pick(title or tr("From the Monitor"), [session_id], then)

    def snippet(self, session_id: str) -> str:
        """Returns the text around a search match. It is fetched on demand, and is empty until it has arrived."""
        if session_id not in self._snippets:
            if not self._snippets_to_fetch:
                QTimer.singleShot(0, self, self._fetch_snippets)
            self._snippets_to_fetch.add(session_id)
            self._snippets[session_id] = ""
        return self._snippets[session_id]

    def _on_list_changed(self) -> None:
        before = self._scope
        self._scope = self._session_state.scope
        if self.query.picked and before != self._scope:
            self.clear_filters()
        else:
            self._apply(by_user=False)

    def _search(self, by_user: bool) -> None:
        from codeagent_eval.service import search  # not at start-up

        sessions = self._session_state.sessions
        text = self.text

        def show(hits: "Hits | None") -> None:
            self.hits = hits
            self.matched_text = text
            self._snippets = {}
            self._apply(by_user)

        if text:
            self._workers.run(lambda cancel: search.find(sessions, text, cancel), show, key="search")
        elif by_user:
            self._workers.cancel("search")
            show(None)

    def _apply(self, by_user: bool) -> None:
        found = None if self.hits is None else self.hits.all
        self.rows, self.depths = under_parents(self.query.apply(self._session_state.listing.sessions, found))
        self.attention_count = [row.needs_attention for row in self.rows].count(True)
        self.changed.emit(by_user)

    def _fetch_snippets(self) -> None:
        from codeagent_eval.service import search

        sessions = self._session_state.sessions
        text = self.matched_text
        ids = list(self._snippets_to_fetch)
        known = self._snippets
        self._snippets_to_fetch = set()

        def show(found: dict[str, str]) -> None:
            known.update(found)
            self.snippets_arrived.emit()

        self._workers.run(lambda cancel: search.snippets(sessions, text, ids, cancel), show)
