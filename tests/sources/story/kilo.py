from tests.sources.story.opencode import edit, play_family, read, shell
from tests.support.story import PROGRAMS

__all__ = ["edit", "play", "read", "shell"]

AGENT = "kilo"
PACKAGE = "@kilocode/cli@7.7.7"


def play(stage, number, prompt):
    (program,) = PROGRAMS.glob("kilo/node_modules/@kilocode/cli-linux-*[0-9]/bin/kilo")
    play_family(stage, number, prompt, AGENT, program)
