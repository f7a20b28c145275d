from tests.support.story import FORBIDDEN, MODEL

AGENT = "qwen"
PACKAGE = "@qwen-code/qwen-code@0.24.4"


def read(path):
    return "read_file", {"file_path": path}


def edit(path, old, new):
    return "edit", {"file_path": path, "old_string": old, "new_string": new}


def shell(command):
    return "run_shell_command", {"command": command}


def play(stage, number, prompt):
    stage.write(".qwen/settings.json", {"permissions": {"deny": [f"Bash({FORBIDDEN})"]}})
    model = ["--auth-type", "openai", "--openai-base-url", f"{stage.url}/v1", "--openai-api-key", "none", "-m", MODEL]
    resume = ["--continue"] if number > 1 else []
    stage.run("qwen", *model, "--approval-mode", "yolo", *resume, "-p", prompt)
