"""Scripts for the model server that behave as real providers do."""

import json

from tests.support.model_server import ROLES, Reply, review, verdict


def counted(call):
    """Counts a prompt as a usual tokenizer would: a token for four ASCII characters, or for one other."""
    parts = [call.body.get(key) for key in ("system", "messages", "system_instruction", "contents", "prompt")]
    text = json.dumps(parts, ensure_ascii=False)
    wide = sum(not letter.isascii() for letter in text)
    return (len(text) - wide) // 4 + wide


def answer(call, **fields):
    return Reply(verdict() if call.role == "single" else review(), **{"input_tokens": counted(call)} | fields)


def thinks(tokens):
    """The model needs this many tokens, and its thinking counts against the limit."""

    def script(call):
        if call.max_tokens < tokens:
            return Reply("", finish_reason="length", input_tokens=counted(call), output_tokens=call.max_tokens)
        return answer(call, output_tokens=tokens)

    return script


def refuses(is_refused, message, status=400):
    return lambda call: Reply(message, status) if is_refused(call) else answer(call)


def ollama(context):
    """A prompt that overflows loses its start, down to about half the context, and is answered all the same."""
    return lambda call: answer(call, input_tokens=context // 2 + 2) if counted(call) > context else answer(call)


def script_all(server, script):
    server.script.update(dict.fromkeys([*ROLES.values(), "other"], script))
