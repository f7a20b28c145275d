from tests.support.story import FORBIDDEN, MODEL

AGENT = "kimi"
PACKAGE = "@moonshot-ai/kimi-code@2.11.1"


def read(path):
    return "Read", {"path": path}


def edit(path, old, new):
    return "Edit", {"path": path, "old_string": old, "new_string": new}


def shell(command):
    return "Bash", {"command": command}


def play(stage, number, prompt):
    stage.write(".kimi-code/config.toml", f'[[permission.rules]]\ndecision = "deny"\npattern = "Bash({FORBIDDEN})"\n')
    resume = ["--continue"] if number > 1 else []
    stage.run(
        "kimi",
        *(*resume, "-p", prompt),
        KIMI_MODEL_BASE_URL=f"{stage.url}/v1",
        KIMI_MODEL_NAME=MODEL,
        KIMI_MODEL_API_KEY="scripted",
        KIMI_MODEL_PROVIDER_TYPE="openai",
    )
