"""Writes the same work in each agent's format. A writer takes a home folder, the sessions' names and their turns."""

from contextlib import closing
from functools import partial

from tests.support import atif_file, copilot_chat_log, cursor_log, gemini_log, kimi_log, pi_log, qwen_log
from tests.support.antigravity_log import AntigravityLog
from tests.support.claude_log import ClaudeLog
from tests.support.cline_log import START, ClineSession, ClineTask, operation
from tests.support.codex_log import CodexLog, exited
from tests.support.copilot_log import CopilotLog
from tests.support.host_db import HostDb
from tests.support.opencode_store import GENERATIONS, OpenCodeStore, said

PROMPT = "Run the tests"
COMMAND = "pytest -v"
OUTPUT = "tests/test_cart.py::test_total PASSED\n" * 80
REPLY = "They pass."
_EDITOR = ".config/Code/User"


def antigravity(home, names, turns):
    for name in names:
        log = AntigravityLog(home, name)
        for _ in range(turns):
            log.prompt(PROMPT).reply("", ("run_command", {"CommandLine": COMMAND}), stored=(100, 10, 0))
            log.result(OUTPUT, "RUN_COMMAND").reply(REPLY, stored=(100, 10, 0))
        log.write()


def atif(home, names, turns):
    for name in names:
        steps = []
        for turn in range(turns):
            calls, results = (
                [atif_file.call("bash", f"c{turn}", command=COMMAND)],
                [atif_file.result(OUTPUT, f"c{turn}")],
            )
            steps += [atif_file.user(PROMPT), atif_file.agent("", calls=calls, results=results), atif_file.agent(REPLY)]
        atif_file.write(home / f"{name}.json", atif_file.trajectory(*steps, session_id=name))


def claude_code(home, names, turns):
    for name in names:
        log = ClaudeLog(name)
        for _ in range(turns):
            log.user(PROMPT).tool("Bash", OUTPUT, command=COMMAND).reply(REPLY)
        log.write(home / ".claude/projects/shop")


def cline(home, names, turns):
    for name in names:
        log = ClineSession(name)
        for _ in range(turns):
            log.prompt(PROMPT).call("run_commands", {"commands": [COMMAND]}, [operation(OUTPUT)]).reply(REPLY)
        log.write(home)


def cline_tasks(home, names, turns):
    for number in range(len(names)):
        task = ClineTask(PROMPT)
        task.id = str(START + number)
        for _ in range(turns):
            task.call("execute_command", OUTPUT, command=COMMAND).finish(REPLY).show("user_feedback", PROMPT)
        task.write(home)


def code_agent(home, names, turns):
    host = HostDb(home / ".code-agent/code-agent.db")
    with closing(host.db):
        for name in names:
            host.session(name)
            for _ in range(turns):
                host.message("user", PROMPT).tool("bash", OUTPUT, command=COMMAND).message("assistant", REPLY).turn()


def codex(home, names, turns):
    for name in names:
        log = CodexLog(name)
        for _ in range(turns):
            log.user(PROMPT).call("shell", exited(0, OUTPUT), command=COMMAND).reply(REPLY).spend()
        log.write(home / ".codex")


def copilot(home, names, turns):
    for name in names:
        log = CopilotLog(name)
        for _ in range(turns):
            log.prompt(PROMPT).call("bash", {"command": COMMAND}, OUTPUT).reply(REPLY)
        log.write(home, database=True, workspace="cwd: /work/shop\n")


def copilot_chat(home, names, turns):
    for name in names:
        asked = (copilot_chat_log.ChatTurn(f"{name}-{turn}", PROMPT, START + 9000 * turn) for turn in range(turns))
        done = [turn.run(COMMAND, OUTPUT, 0).say(REPLY).end((100, 10)) for turn in asked]
        path = home / _EDITOR / "workspaceStorage/shop/chatSessions" / f"{name}.jsonl"
        copilot_chat_log.write(path, copilot_chat_log.changes(*done, session=name))


def cursor_editor(home, names, turns):
    for name in names:
        chat = cursor_log.Chat(name)
        for _ in range(turns):
            chat.prompt(PROMPT).shell(COMMAND, OUTPUT).reply(REPLY, (100, 10))
        chat.write()


def cursor_transcripts(home, names, turns):
    for name in names:
        log = cursor_log.Transcript(name)
        for _ in range(turns):
            log.prompt(PROMPT).shell(COMMAND).reply(OUTPUT).end()
        log.write(home)


def gemini(home, names, turns):
    for name in names:
        log = gemini_log.GeminiLog(name)
        for turn in range(turns):
            log.user(PROMPT).reply("", gemini_log.call(f"c{turn}", output=OUTPUT)).reply(REPLY)
        log.write(home / ".gemini/tmp/shop/chats")


def kimi(home, names, turns):
    for name in names:
        log = kimi_log.KimiLog(name)
        for _ in range(turns):
            log.user(PROMPT).reply("", kimi_log.call("Bash", OUTPUT, command=COMMAND)).reply(REPLY)
        log.write(home)


def older_kimi(home, names, turns):
    for name in names:
        log = kimi_log.OlderKimiLog()
        for _ in range(turns):
            log.user(PROMPT).tool("Shell", OUTPUT, command=COMMAND).reply(REPLY)
        log.write(home, name)


def opencode(generation, home, names, turns):
    store = OpenCodeStore(home / ".local/share/opencode", generation)
    for name in names:
        store.session(f"ses_{name}")
        for _ in range(turns):
            store.user(PROMPT).reply(store.tool(command=COMMAND, output=OUTPUT)).reply(said(REPLY))
    if generation != "tree":
        store.db.close()


def pi(home, names, turns):
    for name in names:
        log = pi_log.PiLog(name)
        for turn in range(turns):
            log.user(PROMPT).reply("", pi_log.call(f"c{turn}", command=COMMAND)).result(f"c{turn}", OUTPUT).reply(REPLY)
        log.write(home / ".pi/agent/sessions/shop")


def qwen(home, names, turns):
    for name in names:
        log = qwen_log.QwenLog(name)
        for turn in range(turns):
            log.user(PROMPT).reply("", qwen_log.call(f"c{turn}", command=COMMAND))
            log.result(f"c{turn}", {"output": qwen_log.report(COMMAND, OUTPUT)}).reply(REPLY)
        log.write(home / ".qwen/projects/shop")


_SINGLE_FORMATS = (
    *(antigravity, atif, claude_code, cline, cline_tasks, code_agent, codex, copilot, copilot_chat),
    *(cursor_editor, cursor_transcripts, gemini, kimi, older_kimi, pi, qwen),
)
WRITERS = {writer.__name__: writer for writer in _SINGLE_FORMATS} | {
    f"opencode {generation}": partial(opencode, generation) for generation in GENERATIONS
}
