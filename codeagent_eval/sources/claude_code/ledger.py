"""Decides which records count and whose they are, and adds up what they spent. Every reading of a log uses it."""

from collections.abc import Iterable
from pathlib import Path

from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.core.model.session import Step, Usage
from codeagent_eval.sources.claude_code.branches import Branches
from codeagent_eval.sources.claude_code.costs import Costs
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord, ToolUseResult
from codeagent_eval.sources.claude_code.repository import with_branch, with_worktree
from codeagent_eval.sources.claude_code.responses import Responses
from codeagent_eval.sources.claude_code.usage import UsageCounter

MAIN = ""
"""This is the name of the main agent. A sub-agent's name is its id."""
_USUAL_TYPES = frozenset(("assistant", "user", "progress", "attachment", "system"))


class Ledger:
    """Takes the records of a session's files in order: first the main file's, and then its companions'."""

    def __init__(self, main_path: str) -> None:
        self._stem = Path(main_path).stem
        self._companion: str | None = None
        self._companion_agent = ""
        self._session_ids: dict[str, None] = {}
        self._usage_counter = UsageCounter()
        self._costs = Costs()
        self.responses = Responses(main_path)
        self.branches = Branches()
        self.agent_by_uuid: dict[str | None, str] = {}
        """It holds every record seen so far."""
        self.project: str | None = None
        self.hints = RepositoryHints()

    def begin_main_file(self) -> None:
        """Goes back to the main file, which has grown since a companion was read."""
        self._companion = None

    def begin_companion(self, path: str) -> None:
        self._companion = path
        self._companion_agent = Path(path).stem.removeprefix("agent-")

    def admit(self, record: SpendRecord) -> str | None:
        """Returns the name of the agent that wrote a record, or `None` if the record repeats an earlier one."""
        uuid = record.uuid
        agents = self.agent_by_uuid
        if uuid in agents:
            return None
        if self._companion:
            record.is_sidechain = True
            record.agent_id = record.agent_id or self._companion_agent
        elif record.session_id:
            self._session_ids[record.session_id] = None
        agent = MAIN
        if record.is_sidechain:
            # Version 1 interleaves parallel sub-agents with no agent id: only the chain tells them apart.
            agent = record.agent_id or agents.get(record.parent_uuid or None) or uuid or "sidechain"
        if uuid:
            agents[uuid] = agent
            if agent == MAIN and self.branches.is_replay(record):
                return None
        if not self.project and record.cwd:
            self.project = record.cwd
            self.hints = with_branch(self.hints, record)
        if record.type and record.type not in _USUAL_TYPES:
            record.type = record.type.strip().lower()
        return agent

    def add_reply(
        self, record: SpendRecord, message: SpendMessage, agent: str, inputs: tuple[int, int] | None
    ) -> str | None:
        """Returns the key of a line's response, or `None` if Claude Code wrote the line itself.

        `inputs` counts the tool results and the other messages that the agent has been given so far.
        """
        if message.model == "<synthetic>":
            return None
        request = self.responses.key_of(record, message, agent or None, inputs)
        self._usage_counter.add(request, record, message, self._companion, agent or None)
        self._costs.add_reply(record, message, request, is_in_main_file=not self._companion)
        return request

    @property
    def awaits_searches(self) -> bool:
        """Tells whether a call has searched the web, and its result has yet to say how often."""
        return self._costs.awaits_searches

    def add_result(self, result: ToolUseResult, call_id: str | None) -> None:
        if result.search_count:
            self._costs.add_searches(call_id, result.search_count)

    def add_state(self, record: SpendRecord) -> None:
        """Notes a record that is no message, in case it tells of the session's cost or its worktree."""
        if record.type == "cost-state":
            self._costs.add_state(record)
        elif record.type == "worktree-state":
            self.hints = with_worktree(self.hints, record)

    def usage(self, replies: Iterable[Step] = ()) -> list[Usage]:
        """Returns what each request spent. Where its key has to change, so does that of its reply."""
        usage = self._usage_counter.usage()
        self._costs.apply(usage)
        self.responses.correct_keys([*usage, *replies])
        return usage

    @property
    def native_id(self) -> str:
        # A resumed file can begin with records that still carry the earlier session's id.
        return self._stem if self._stem in self._session_ids else next(reversed(self._session_ids), self._stem)
