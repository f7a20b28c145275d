"""Describes what is read from a conversation's database."""

from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.antigravity.records import Record
from codeagent_eval.sources.values import moment


class StoredStep(Struct, kw_only=True):
    created_at: int | None
    ended_at: int | None = None
    """For a reply, this is when the model had finished writing."""
    tokens: Tokens | None = None
    model: int = 0
    """This is a key of `Stored.models`."""
    origin: str = ""
    """This is the id of the conversation that made the step."""
    record: Record | None = None
    """This stands in for an error, or for a call that was stopped or is waiting, which a transcript may leave out."""


class Stored(Struct, kw_only=True):
    path: str | None = None
    workspace_uri: str = ""
    branch: str = ""
    parent: str = ""
    """This is the id of the conversation that started this one as a sub-agent."""
    steps: dict[int, StoredStep] = {}
    models: dict[int, str] = {}
    interrupted: set[int] = set()
    """These are the numbers of the steps after which the user stopped the agent."""

    def step_of(self, record: Record) -> StoredStep | None:
        """Returns the row of a transcript's step, unless a rewind has since given its number to another step."""
        step = self.steps.get(record.step_index)
        if step and (step.created_at or 0) // 1000 == (moment(record.created_at) or 0) // 1000:
            return step
        return None

    def time_of(self, record: Record) -> int | None:
        """Returns when a step began. A transcript has whole seconds only."""
        step = self.step_of(record)
        return step.created_at if step else moment(record.created_at)
