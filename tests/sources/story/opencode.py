from tests.support.story import FORBIDDEN, MODEL, PROGRAMS

AGENT = "opencode"
PACKAGE = "opencode-ai@1.19.5"


def read(path):
    return "read", {"filePath": path}


def edit(path, old, new):
    return "edit", {"filePath": path, "oldString": old, "newString": new}


def shell(command):
    return "bash", {"command": command, "description": "Run a command"}


def play(stage, number, prompt):
    (program,) = PROGRAMS.glob("opencode/node_modules/opencode-linux-*[0-9]/bin/opencode")
    play_family(stage, number, prompt, AGENT, program)


def play_family(stage, number, prompt, name, program):
    """Plays a turn on OpenCode or a fork."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{stage.url}/v1", "apiKey": "scripted"},
        "models": {MODEL: {"name": MODEL}},
    }
    settings = {
        "model": f"scripted/{MODEL}",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "permission": {"edit": "allow", "bash": {"*": "allow", FORBIDDEN: "deny"}},
    }
    stage.write(f".config/{name}/{name}.json", settings)
    offline = {f"{name.upper()}_DISABLE_{part}": "1" for part in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
    resume = ["--continue"] if number > 1 else []
    # It puts an argument that holds a space in quotation marks, so each word is an argument.
    stage.run(program, "run", *resume, *prompt.split(), **offline)
