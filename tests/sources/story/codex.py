from tests.support import real_agent
from tests.support.story import FORBIDDEN

AGENT = "codex"
PACKAGE = "@openai/codex@0.177.4"


def read(path):
    return shell(f"cat {path}")


def edit(path, old, new):
    return "apply_patch", real_agent.patch(path, f"    {old}", f"    {new}")["input"]


def shell(command):
    return "exec_command", {"cmd": command}


def play(stage, number, prompt):
    stage.write(".codex/config.toml", real_agent.CONFIG.format(model=real_agent.MODEL, url=stage.url))
    stage.write(".codex/rules/default.rules", f'prefix_rule(pattern={FORBIDDEN.split()!r}, decision="forbidden")\n')
    resume = ["resume", "--last"] if number > 1 else []
    stage.run("codex", "exec", "-c", 'sandbox_mode="workspace-write"', *resume, prompt)
