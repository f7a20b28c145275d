from tests.support.story import FORBIDDEN, PROGRAMS

AGENT = "claude-code"
PACKAGE = "@anthropic-ai/claude-code@2.1.358"


def read(path):
    return "Read", {"file_path": path}


def edit(path, old, new):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}


def shell(command):
    return "Bash", {"command": command}


def play(stage, number, prompt):
    (program,) = PROGRAMS.glob("claude_code/node_modules/@anthropic-ai/claude-code-linux-*[0-9]/claude")
    permissions = ["--allowedTools", "Edit,Bash(python3:*)", "--disallowedTools", f"Bash({FORBIDDEN})"]
    resume = ["--continue"] if number > 1 else []
    stage.run(
        program,
        *("-p", prompt, "--model", "claude-sonnet-4-5", *resume, *permissions),
        ANTHROPIC_BASE_URL=stage.url,
        ANTHROPIC_API_KEY="scripted",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
