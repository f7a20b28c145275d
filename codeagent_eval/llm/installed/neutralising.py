"""Rewrites a prompt so that an agent's program finds no file, skill or command to expand in it.

The program would expand those after our redaction, and outside the text that the user approved. Its own switches are
used too, but this holds even for a version that ignores them.
"""

import re

from msgspec import structs

from codeagent_eval.llm.agent_programs import Program, program_of
from codeagent_eval.llm.messages import Prompt

_FULL_WIDTH_OFFSET = 0xFEE0
_LEADING_COMMAND = re.compile(r"\A([\s\ufeff]*)([/!])")
_NOTE = (
    "You have no tools, so answer from the text alone. Read each {signs} as its ASCII form: "
    "it was replaced on the way to you, and is not a mistake in the text."
)


def neutralised(prompt: Prompt, model: str) -> Prompt:
    """Returns the prompt as this model is sent it. Applying it again changes nothing.

    For an installed agent that is one system message and one user message, since its program takes no more.
    """
    program = program_of(model)
    if program is None:
        return prompt
    instructions = [message["content"] for message in prompt.messages if message["role"] == "system"]
    note = _NOTE.format(signs=" and ".join(map(_full_width, program.mention_signs)))
    if not (instructions and instructions[-1].endswith(note)):
        instructions.append(note)
    turns = [
        f"Your earlier reply was:\n{message['content']}" if message["role"] == "assistant" else message["content"]
        for message in prompt.messages
        if message["role"] != "system"
    ]
    text = _LEADING_COMMAND.sub(lambda found: found[1] + _full_width(found[2]), "\n\n".join(turns))
    replacements = {ord(sign): _full_width(sign) for sign in program.mention_signs}
    messages = [
        {"role": "system", "content": "\n\n".join(instructions).translate(replacements)},
        {"role": "user", "content": text.translate(replacements)},
    ]
    return structs.replace(prompt, messages=messages)


def restored(reply: str, program: Program) -> str:
    """Puts the replaced signs back in a reply, so that a line that it quotes matches the session."""
    for sign in program.mention_signs:
        wide = _full_width(sign)
        reply = re.sub(rf"{wide}|(?<!\\)\\u(?i:{ord(wide):x})", sign, reply)
    return reply


def _full_width(sign: str) -> str:
    return chr(ord(sign) + _FULL_WIDTH_OFFSET)
