"""Lists the readers. A new reader needs one line here, and nothing else outside its own package."""

from pkgutil import resolve_name

from codeagent_eval.core.model.instructions import InstructionFiles
from codeagent_eval.sources.reader import AgentTraits, Reader

# A file is offered to the readers in this order. Code Agent claims any database that the user names, so other
# readers of databases must come before it.
_READER_CLASSES = (
    "trials:TrialReader",
    "opencode.reader:OpenCodeReader",
    "kilo.reader:KiloReader",
    "cursor.reader:CursorReader",
    "code_agent.reader:CodeAgentReader",
    "codex.reader:CodexReader",
    "copilot.reader:CopilotReader",
    "kimi.reader:KimiReader",
    "cline.reader:ClineReader",
    "copilot_chat.reader:CopilotChatReader",
    "gemini.reader:GeminiReader",
    "antigravity.reader:AntigravityReader",
    "claude_code.reader:ClaudeCodeReader",
    "pi.reader:PiReader",
    "qwen.reader:QwenReader",
    "atif.reader:AtifReader",
)
_READERS: list[Reader] = [resolve_name(f"codeagent_eval.sources.{name}")() for name in _READER_CLASSES]
READERS = {reader.agent: reader for reader in _READERS}


def by_name() -> list[Reader]:
    """Returns the readers in the order in which users see them."""
    return sorted(READERS.values(), key=lambda reader: (not reader.is_listed_first, reader.name))


def agent_name(agent: str) -> str:
    return READERS[agent].name if agent in READERS else agent


def traits_of(agent: str) -> AgentTraits:
    """Returns an agent's traits. They are looked up by its id, so they hold for stored copies of sessions too."""
    return READERS[agent].traits if agent in READERS else AgentTraits()


def instruction_files_of(agent: str) -> InstructionFiles:
    return READERS[agent].instruction_files if agent in READERS else InstructionFiles()
