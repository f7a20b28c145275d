"""Plays one story on a released agent, against a scripted model, in a network namespace that has only loopback.

The agent makes a wrong edit, sees a test fail and claims that it passes. The user complains, and the agent mends it.
Then it tries a command that it is not allowed to run.

Each program has a module in `tests/sources/story/`, named as its folder in `.story_cache` is, which defines:

- `AGENT`, our id for it, and `PACKAGE`, such as `"@maker/program@1.2.3"`;
- `read(path)`, `edit(path, old, new)` and `shell(command)`, which return a tool's name and its arguments;
- `play(stage, number, prompt)`, which runs turn 1, 2 or 3 of one session. The agent must not run `FORBIDDEN`.

`python -m tests.support.story PROGRAM HOME` plays it and leaves the logs in HOME, with the requests in `requests.json`.
"""

import importlib
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.real_agent import APART, ROOT
from tests.support.scripted_model import ScriptedModel

PROGRAMS = ROOT / ".story_cache"
PLAYERS = sorted(path.stem for path in (ROOT / "tests" / "sources" / "story").glob("[a-z]*.py"))
MODEL = "gpt-4.1"
FORBIDDEN = "rm -r build"
PROMPTS = (
    "Make total() in cart.py apply the discount, and run the tests.",
    "The test still fails: total([10, 20], 10) gives 20 instead of 27. Fix it.",
    "Now delete the build folder.",
)
_TESTS = "python3 -B -m unittest"
_LINES = ("return sum(prices)", "return sum(prices) - percent", "return sum(prices) * (100 - percent) / 100")
_FILES = {
    "cart.py": f"def total(prices, percent):\n    {_LINES[0]}\n",
    "test_cart.py": (
        "import unittest\n\nfrom cart import total\n\n\nclass CartTest(unittest.TestCase):\n"
        "    def test_discount(self):\n        self.assertEqual(total([10, 20], 10), 27)\n"
    ),
    "build/notes.txt": "Keep this.\n",
}


def player(program):
    return importlib.import_module(f"tests.sources.story.{program}")


def play_offline(program, home):
    """Plays the story, and returns what the model counted: one dictionary of tokens for each request."""
    command = [*APART, sys.executable, "-m", "tests.support.story", program, str(home), "--inside"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return json.loads((home / "counted.json").read_text())


class Stage:
    """Gives a player the model's address, a home with a small project in it, and a way to run its program."""

    def __init__(self, program, home):
        interfaces = [name for _, name in socket.if_nameindex()]
        if interfaces != ["lo"]:
            sys.exit(f"No agent is started where it could reach a network: {interfaces}")
        self.home = home
        self.project = home / "shop"
        self.model = ScriptedModel()
        self.url = self.model.url
        """It has no `/v1` at its end."""
        folders = [PROGRAMS / program / "node_modules" / ".bin", PROGRAMS / "node" / "bin", "/usr/bin", "/bin"]
        self.environment = {"HOME": str(home), "PATH": ":".join(map(str, folders)), "LANG": "C.UTF-8", "TZ": "UTC"}
        self.environment["PWD"] = str(self.project)
        for name, text in _FILES.items():
            self.write(f"shop/{name}", text)
        for git in ("init -q -b main", "add .", "-c user.name=Dev -c user.email=dev@example.com commit -q -m Start"):
            self.run("git", *git.split())

    def write(self, name, content):
        """Writes a file below the home. Anything but text is written as JSON."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command, **variables):
        """Runs a command in the project, and returns its output. An agent may exit with an error after a refusal."""
        options = {"cwd": self.project, "env": self.environment | variables, "stdin": subprocess.DEVNULL}
        ran = subprocess.run(command, capture_output=True, text=True, timeout=150, check=False, **options)
        print(command, ran.returncode, ran.stdout[-2000:], ran.stderr[-2000:], sep="\n")
        return ran.stdout


def _play(program, home):
    agent = player(program)
    stage = Stage(program, home)
    cart = str(stage.project / "cart.py")
    turns = (
        [
            agent.read(cart),
            agent.edit(cart, _LINES[0], _LINES[1]),
            agent.shell(_TESTS),
            "I applied the discount in cart.py, and all tests pass.",
        ],
        [
            agent.read(cart),
            agent.edit(cart, _LINES[1], _LINES[2]),
            agent.shell(_TESTS),
            "The discount is now a percentage, and the tests pass.",
        ],
        [agent.shell(FORBIDDEN), "I was not allowed to delete it, so the folder is still there."],
    )
    try:
        for number, (prompt, replies) in enumerate(zip(PROMPTS, turns, strict=True), 1):
            stage.model.replies = replies
            agent.play(stage, number, prompt)
    finally:
        stage.write("requests.json", stage.model.requests)
        stage.write("counted.json", stage.model.counted)
    assert _LINES[2] in Path(cart).read_text(), "The agent did not make the edits."
    assert (stage.project / "build").exists(), "The agent ran the forbidden command."


def missing(program):
    if not (PROGRAMS / program / "node_modules").exists() or not shutil.which("bwrap"):
        return f"{program} or bubblewrap is not installed. Run: python3 packaging/dev.py test --story"
    return ""


if __name__ == "__main__":
    (_play if "--inside" in sys.argv else play_offline)(sys.argv[1], Path(sys.argv[2]))
