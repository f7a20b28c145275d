"""The command line. Only `gui` imports Qt."""


def main() -> None:
    # Imported late: each child process imports this module again, through the launcher script.
    from codeagent_eval.cli.entry import run

    run()
