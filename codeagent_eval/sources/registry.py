"""The agents that we can read."""

from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.code_agent.reader import CodeAgentReader
from codeagent_eval.sources.reader import Reader

# Asked in this order. Code Agent claims any database that the user names, so others come before it.
_READERS: list[Reader] = [CodeAgentReader(), ClaudeCodeReader()]
READERS = {reader.agent: reader for reader in _READERS}


def agent_name(agent: str) -> str:
    return READERS[agent].name if agent in READERS else agent
