from tests.support.story import MODEL

AGENT = "copilot"
PACKAGE = "@github/copilot@1.0.102"


def read(path):
    return "view", {"path": path}


def edit(path, old, new):
    return "edit", {"path": path, "old_str": old, "new_str": new}


def shell(command):
    return "bash", {"command": command, "description": "Run a command"}


def play(stage, number, prompt):
    provider = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{stage.url}/v1", "COPILOT_MODEL": MODEL}
    resume = ["--continue"] if number > 1 else []
    stage.run("copilot", "--allow-all-tools", "--deny-tool=shell(rm)", *resume, "-p", prompt, **provider)
