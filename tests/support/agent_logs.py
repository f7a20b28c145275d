"""Writes the same short conversation in each agent's usual place, for tests of what all readers must do alike."""

from codeagent_eval.sources.registry import READERS
from tests.support import copilot_chat_log, cursor_log
from tests.support.antigravity_log import AntigravityLog
from tests.support.cline_log import ClineSession
from tests.support.copilot_log import CopilotLog
from tests.support.kimi_log import KimiLog, OlderKimiLog
from tests.support.opencode_store import OpenCodeStore, said
from tests.support.pi_log import PiLog
from tests.support.qwen_log import QwenLog


def _talk(prompt, reply, turns):
    for number in range(turns):
        prompt(f"Explain part {number}")
        reply(f"This is part {number}.")


def _antigravity(home, name, turns):
    log = AntigravityLog(home, name)
    _talk(log.prompt, lambda text: log.reply(text, stored=(100, 10, 0)), turns)
    return log.write()


def _cline(home, name, turns):
    log = ClineSession(name)
    _talk(log.prompt, log.reply, turns)
    return log.write(home)


def _copilot(home, name, turns):
    log = CopilotLog(name)
    _talk(log.prompt, log.reply, turns)
    return log.write(home, database=True, workspace="cwd: /work/shop\n")


def _copilot_chat(home, name, turns):
    made = [
        copilot_chat_log.ChatTurn(f"{name}{n}", f"Explain part {n}").say("So.").end((900, 40)) for n in range(turns)
    ]
    path = READERS["copilot-chat"].locations()[0] / f"workspace-{name}" / "chatSessions" / f"{name}.jsonl"
    return copilot_chat_log.write(path, copilot_chat_log.changes(*made, session=name))


def _cursor_chat(home, name, turns):
    log = cursor_log.Chat(name)
    _talk(log.prompt, log.reply, turns)
    return log.write()


def _cursor_transcript(home, name, turns):
    log = cursor_log.Transcript(name)
    _talk(log.prompt, log.reply, turns)
    return log.end().write(home)


def _kilo(home, name, turns):
    store = OpenCodeStore(READERS["kilo"].locations()[0].parent, "1.x", "kilo.db").session(name, version="7.7.9")
    store.count = 100 * ord(name[-1])
    _talk(store.user, lambda text: store.reply(said(text)), turns)
    store.db.close()
    return store.path


def _kimi(home, name, turns):
    log = KimiLog(name)
    _talk(log.user, log.reply, turns)
    return log.write(home)


def _older_kimi(home, name, turns):
    log = OlderKimiLog()
    log.clock += 100 * ord(name[-1])
    _talk(log.user, log.reply, turns)
    return log.write(home, session=name)


def _pi(home, name, turns):
    log = PiLog(name)
    _talk(log.user, log.reply, turns)
    return log.write(home / ".pi" / "agent" / "sessions" / "--shop--")


def _qwen(home, name, turns):
    log = QwenLog(name)
    _talk(log.user, log.reply, turns)
    return log.write(home / ".qwen" / "projects" / "-shop")


WRITERS = {
    "antigravity": _antigravity,
    "cline": _cline,
    "copilot": _copilot,
    "copilot-chat": _copilot_chat,
    "cursor chat": _cursor_chat,
    "cursor transcript": _cursor_transcript,
    "kilo": _kilo,
    "kimi": _kimi,
    "older kimi": _older_kimi,
    "pi": _pi,
    "qwen": _qwen,
}
"""Each takes a home, a session's id and its number of turns, and returns the path of the log."""
