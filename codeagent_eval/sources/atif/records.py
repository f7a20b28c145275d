"""Defines the parts of a trajectory that we read.

Other keys, such as token ids and log-probabilities, stay unparsed.
"""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources.values import mapping, text

OURS = "codeagent_eval"
"""This is the key of `extra` under which our own export keeps what ATIF has no field for."""


class Extensible(Struct, gc=False):
    extra: Any = None

    @property
    def extras(self) -> dict[str, Any]:
        return mapping(self.extra)

    @property
    def ours(self) -> dict[str, Any]:
        return mapping(self.extras.get(OURS))


class Call(Extensible):
    tool_call_id: Any = None
    function_name: str | None = None
    arguments: Any = None


class Reference(Extensible):
    trajectory_id: str | None = None
    trajectory_path: str | None = None


class Result(Extensible):
    source_call_id: Any = None
    content: Any = None
    subagent_trajectory_ref: list[Reference] | None = None


class Observation(Extensible):
    results: list[Result] | None = None


class Metrics(Extensible):
    prompt_tokens: Any = None
    completion_tokens: Any = None
    cached_tokens: Any = None
    cost_usd: Any = None


class FinalMetrics(Extensible):
    total_prompt_tokens: Any = None
    total_completion_tokens: Any = None
    total_cached_tokens: Any = None
    total_cost_usd: Any = None


class Record(Extensible):
    """Holds one of the trajectory's steps."""

    source: str = ""
    timestamp: Any = None
    message: Any = None
    model_name: str | None = None
    reasoning_content: Any = None
    tool_calls: list[Call] | None = None
    observation: Observation | None = None
    metrics: Metrics | None = None
    is_copied_context: bool | None = None

    @property
    def results(self) -> list[Result]:
        return (self.observation and self.observation.results) or []

    @property
    def sidechain(self) -> str | None:
        """Returns the sub-agent that made this step, if any.

        Harbor puts Claude Code's sub-agents' steps among their parent's.
        """
        return (text(self.extras.get("agent_id")) or "sidechain") if self.extras.get("is_sidechain") else None

    @property
    def is_compaction(self) -> bool:
        return mapping(self.extras.get("context_management")).get("type") == "compaction"


class Agent(Extensible):
    name: str | None = None
    model_name: str | None = None


class Document(Extensible):
    """Holds a trajectory. Its steps and sub-agents are decoded one by one, so that a bad one costs only itself."""

    schema_version: str = ""
    session_id: Any = None
    trajectory_id: Any = None
    agent: Agent = msgspec.field(default_factory=Agent)
    steps: list[msgspec.Raw] = []
    final_metrics: FinalMetrics | None = None
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list[msgspec.Raw] | None = None


DOCUMENT = msgspec.json.Decoder(Document)
RECORD = msgspec.json.Decoder(Record)


def texts_of(content: Any) -> list[str]:
    """Returns the text parts of a message or a result. Images and audio are never opened."""
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else mapping(part).get("text") for part in content)
        return [part for part in parts if isinstance(part, str)]
    return [msgspec.json.encode(content).decode() if isinstance(content, dict) else text(content)]


def text_of(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(texts_of(content))


def has_media(content: Any) -> bool:
    return isinstance(content, list) and any(mapping(part).get("type") in ("image", "audio") for part in content)
