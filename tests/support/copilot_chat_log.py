"""Builds VS Code's chats, in the shape that the editor and its Copilot extension write."""

import json

START = 1_780_000_000_000
PROJECT = "/home/dev/shop"
SKIPPED = "The user chose to skip the tool call, they want to proceed without running it"
_TOOL_IDS = {
    "read_file": "copilot_readFile",
    "create_file": "copilot_createFile",
    "replace_string_in_file": "copilot_replaceString",
    "multi_replace_string_in_file": "copilot_multiReplaceString",
    "apply_patch": "copilot_applyPatch",
}


def uri(path):
    return {"$mid": 1, "path": path, "scheme": "file"}


def tree(*lines):
    """Returns a result in the form of a tree of prompt elements."""
    children = [{"type": 2, "text": line, "lineBreakBefore": True} for line in lines]
    return {"node": {"type": 1, "children": [{"type": 1, "children": children}]}}


class ChatTurn:
    """Builds one prompt and the work on it. With `has_own_ids`, the view has other ids for calls, as it once had."""

    def __init__(self, name, prompt, at=START, *, has_own_ids=False, **fields):
        self._name = name
        self._has_own_ids = has_own_ids
        self.rounds = []
        self.told = {}
        message = {"text": prompt, "parts": [{"kind": "text", "text": prompt}]}
        self.data = {"requestId": name, "timestamp": at, "message": message, "modelId": "copilot/gpt-4.1"}
        self.data |= {"response": [], "modelState": {"value": 0}} | fields

    def say(self, text, **fields):
        self.rounds.append({"id": f"{self._name}-{len(self.rounds)}", "response": text, "toolCalls": []} | fields)
        return self.show({"value": text})

    def show(self, *parts):
        self.data["response"] += parts
        return self

    def call(self, name, arguments, told, *, is_shown=True, **shown):
        call_id = f"call_{self._name}_{len(self.rounds)}"
        logged = {"id": f"{call_id}__vscode-17", "name": name, "arguments": json.dumps(arguments)}
        self.rounds.append({"id": f"{self._name}-{len(self.rounds)}", "response": "", "toolCalls": [logged]})
        if told is not None:
            self.told[logged["id"]] = {"$mid": 20, "content": [{"$mid": 21, "value": told}]}
        view_id = f"view-{call_id}" if self._has_own_ids else call_id
        return self.show(invocation(_TOOL_IDS.get(name, name), view_id, **shown)) if is_shown else self

    def run(self, command, told, exit_code=None, **shown):
        data = terminal(command, exit_code)
        return self.call("run_in_terminal", {"command": command}, told, **{"toolSpecificData": data} | shown)

    def edit(self, path, old, new):
        told = tree("The following files were successfully edited:", path)
        self.call("replace_string_in_file", {"filePath": path, "oldString": old, "newString": new}, told)
        return self.show({"value": "\n```\n"}, {"kind": "textEditGroup", "uri": uri(path)}, {"value": "\n```\n"})

    def end(self, tokens=None, state=1, metadata=(), **result):
        logged = {"modelMessageId": f"message-{self._name}", "toolCallRounds": self.rounds}
        self.data["result"] = {"metadata": logged | {"toolCallResults": self.told} | dict(metadata)} | result
        if tokens:
            self.data |= {"promptTokens": tokens[0], "completionTokens": tokens[1]}
        return self.stop(state)

    def stop(self, state=2):
        self.data["modelState"] = {"value": state, "completedAt": self.data["timestamp"] + 5000}
        return self


def invocation(tool_id, call_id, **fields):
    part = {"kind": "toolInvocationSerialized", "toolId": tool_id, "toolCallId": call_id}
    return part | {"isConfirmed": {"type": 1}, "isComplete": True} | fields


def terminal(command, exit_code=None, **fields):
    state = {} if exit_code is None else {"terminalCommandState": {"exitCode": exit_code}}
    return {"kind": "terminal", "commandLine": {"original": command}} | state | fields


def snapshot(*turns, session="chat-1", **fields):
    header = {"version": 3, "responderUsername": "GitHub Copilot", "sessionId": session, "creationDate": START - 60_000}
    return header | {"requests": [turn.data for turn in turns]} | fields


def changes(*turns, **fields):
    """Returns a log of changes in which each turn is pushed bare, and then filled in."""
    lines = [{"kind": 0, "v": snapshot(**fields)}]
    for index, turn in enumerate(turns):
        late = {key: value for key, value in turn.data.items() if key in ("result", "modelState") or "Tokens" in key}
        early = {key: value for key, value in turn.data.items() if key not in late}
        lines += [
            {"kind": 1, "k": ["inputState", "inputText"], "v": "a draft"},
            {"kind": 2, "k": ["requests"], "v": [early | {"response": [{"value": "Hm"}], "modelState": {"value": 0}}]},
            {"kind": 2, "k": ["requests", index, "response"], "v": turn.data["response"], "i": 0},
            *({"kind": 1, "k": ["requests", index, key], "v": value} for key, value in late.items()),
        ]
    return lines


def write(path, chat):
    """Writes a snapshot, or a list of changes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(chat) if isinstance(chat, dict) else "".join(f"{json.dumps(line)}\n" for line in chat)
    path.write_text(text, encoding="utf-8")
    return path
