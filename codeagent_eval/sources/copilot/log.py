"""Replays the events of one session, handing each to the agent that it belongs to."""

from typing import NamedTuple

from codeagent_eval.sources.copilot import prompts
from codeagent_eval.sources.copilot.conversation import Conversation
from codeagent_eval.sources.copilot.records import TRACED_REQUEST, Context, Event
from codeagent_eval.sources.copilot.requests import Request, from_trace
from codeagent_eval.sources.copilot.sums import Shutdown
from codeagent_eval.sources.values import moment


class OpenPermission(NamedTuple):
    asked_at: int | None
    call_id: str | None


class SessionLog:
    """Holds what the events of one session say."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.place = Context()
        """This is where the session is working now."""
        self.first_place: Context | None = None
        self.main = Conversation(self.place)
        self.subagents: dict[str, Conversation] = {}
        """They are keyed by the call that started each."""
        self.shutdowns: list[Shutdown] = []
        self.traced: list[Request] = []
        self.instructions = ""
        self.started_at: int | None = None
        self.last_event_at = 0
        self.copied_steps = 0
        self.is_shut_down = False
        self.was_rewound = False
        self.open_permissions: dict[str | None, OpenPermission] = {}
        """It holds the unanswered requests for permission, by id."""
        self._parent_calls: dict[str, str] = {}
        self._seen: set[str] = set()
        self._may_be_copied = True

    @property
    def agents(self) -> list[Conversation]:
        return [self.main, *self.subagents.values()]

    @property
    def requests(self) -> list[Request]:
        return [request for agent in self.agents for request in agent.requests]

    def add(self, event: Event) -> None:
        """Applies an event once, however often it is logged. Raises `ValueError` if it is nested too deeply."""
        if event.id in self._seen:
            return
        self._seen.add(event.id)
        at = moment(event.timestamp)
        self.last_event_at = max(self.last_event_at, at or 0)
        if self._may_be_copied and event.type != "session.start":
            self._follow_copied_history(event, at)
        if event.type == TRACED_REQUEST:
            self.traced.append(from_trace(event, at))
            return
        agent = self._agent_of(event)
        if agent is self.main:
            self._note_session_event(event, at)
        self._note_permission(event, at)
        agent.add(event, at)

    def _end_copied_history(self) -> None:
        """Marks all that has been read as copied from the session that this one was forked from."""
        self.copied_steps = len(self.main.builder.steps)
        for request in (*self.requests, *self.traced):
            request.is_copied = True
        for agent in self.agents:
            agent.interrupted.clear()
        self.shutdowns = [shutdown._replace(is_copied=True) for shutdown in self.shutdowns]

    def _follow_copied_history(self, event: Event, at: int | None) -> None:
        """Finds the end of a fork's copied events by their times, since a rewind can remove the note of the fork."""
        if at is None or self.started_at is None or at >= self.started_at:
            self._may_be_copied = False
            if event.type in ("session.resume", "session.info"):
                self._end_copied_history()

    def _agent_of(self, event: Event) -> Conversation:
        data = event.data
        if event.type == "subagent.started" and event.agent_id and data.tool_call_id:
            self._parent_calls[event.agent_id] = data.tool_call_id
        call_id = self._parent_calls.get(event.agent_id or "") or data.parent_tool_call_id or event.agent_id
        if event.type == "subagent.started":
            call_id = call_id or data.tool_call_id
        if call_id is None:
            return self.main
        if call_id not in self.subagents:
            self.subagents[call_id] = Conversation(self.place, call_id)
        return self.subagents[call_id]

    def _note_session_event(self, event: Event, at: int | None) -> None:
        data = event.data
        match event.type:
            case "session.start":
                self.started_at = at
                self._move(data.context)
            case "session.resume" | "user.message":
                self.is_shut_down = False
                self._move(data.context)
            case "session.context_changed":
                self._move(Context(data.cwd, data.branch))
            case "session.shutdown":
                self.is_shut_down = True
                self.shutdowns.append(Shutdown(event.id, at or self.last_event_at, data.model_metrics or {}, False))
            case "session.info":
                self.was_rewound |= data.info_type == "rewind"
            case "system.message":
                self.instructions = self.instructions or prompts.instructions(data.content or "")
        if event.type in ("abort", "session.resume", "session.shutdown"):
            self._refuse_open_permissions()
        if event.type == "session.resume":
            self.main.calls.abandon()

    def _refuse_open_permissions(self) -> None:
        for permission in self.open_permissions.values():
            for agent in self.agents:
                agent.calls.refuse(permission.call_id or "")
        self.open_permissions.clear()

    def _note_permission(self, event: Event, at: int | None) -> None:
        data = event.data
        if event.type == "permission.requested":
            call_id = data.permission_request.tool_call_id if data.permission_request else None
            self.open_permissions[data.request_id] = OpenPermission(at, call_id)
        elif event.type == "permission.completed":
            self.open_permissions.pop(data.request_id, None)

    def _move(self, place: Context | None) -> None:
        if place and place.cwd:
            self.first_place = self.first_place or place
            self.place.cwd = place.cwd
            self.place.branch = place.branch
