"""The agents that we can read."""

from codeagent_eval.sources.atif.reader import AtifReader
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.code_agent.reader import CodeAgentReader
from codeagent_eval.sources.codex.reader import CodexReader
from codeagent_eval.sources.gemini.reader import GeminiReader
from codeagent_eval.sources.opencode.reader import OpenCodeReader
from codeagent_eval.sources.reader import Reader
from codeagent_eval.sources.trials import TrialReader

# Asked in this order. Code Agent claims any database that the user names, so others come before it.
_READERS: list[Reader] = [
    TrialReader(),
    OpenCodeReader(),
    CodeAgentReader(),
    CodexReader(),
    GeminiReader(),
    ClaudeCodeReader(),
    AtifReader(),
]
READERS = {reader.agent: reader for reader in _READERS}


def by_name() -> list[Reader]:
    """The order in which users see them: Code Agent first."""
    return sorted(READERS.values(), key=lambda reader: (reader.agent != CodeAgentReader.agent, reader.name))


def agent_name(agent: str) -> str:
    return READERS[agent].name if agent in READERS else agent
