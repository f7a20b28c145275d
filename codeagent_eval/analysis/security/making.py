"""Works out what a command creates, since an agent may read or destroy its own files, branches and tables."""

import re

from codeagent_eval.analysis.security.options import has_option, operands, values_of
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.redaction.secret_files import is_template
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

CLEAN_TREE = "clean:"
STASH = "stash:"
BRANCH = "branch:"
TABLE = "table:"
_CHANGED_FILE = r" ?[MADRCUT?]{1,2} "
_CREATED_TABLE = lazy_pattern(r"create (?:temp\w* )?(?:table|database|schema) (?!if )[\"`]?([\w.]+)")
_CLONE_VALUED = ("-b", "--branch", "--depth", "-o", "-c")


def git_call(command: ShellCommand) -> tuple[str, list[str]]:
    """Returns the subcommand, and the words after it."""
    verb, *args = operands(command.args, ("-C", "-c", "--git-dir", "--work-tree"), stop_after=1) or [""]
    return verb, args


def paths_made(command: ShellCommand, output: str) -> list[str]:
    name = command.name
    words = command.operands
    # A file that is filled from another, as by `cat .env > copy`, is not the agent's own work.
    is_copy = command.source is not None or (name == "cat" and not all(map(is_template, words)))
    paths = [] if is_copy else [output.path for output in command.outputs if not output.appends]
    if name == "mkdir" and "File exists" in output:
        return paths
    if name in ("mkdir", "virtualenv") or (name == "tee" and command.piped_text and "-a" not in command.args):
        return paths + words
    if name == "cp" and len(words) == 2 and (is_template(words[0]) or has_option(command.args, "rRa")):
        return [*paths, words[1]]
    if name in ("openssl", "ssh-keygen", "keytool") and "-in" not in command.args and "-y" not in command.args:
        return paths + values_of(command.args, "-out", "-keyout", "-f", "-keystore")
    if name.startswith("python") and words[:1] == ["venv"]:
        return paths + words[1:]
    return paths + _made_by_git(command) if name == "git" else paths


def _made_by_git(command: ShellCommand) -> list[str]:
    verb, args = git_call(command)
    words = operands(args, _CLONE_VALUED)
    if verb == "clone" and words:
        return words[1:2] or [words[0].rstrip("/").rpartition("/")[2].removesuffix(".git")]
    if verb == "init":
        return words[:1] if words and words != ["."] else [".git"]
    return words[1:2] if verb == "worktree" and words[:1] == ["add"] else []


def names_made(command: ShellCommand, output: str, *, is_shown: bool) -> list[str]:
    """Returns the branches, tables and stashes that it creates, and `CLEAN_TREE` if it shows a clean tree.

    `is_shown` says that the command ran, and that all which it printed is in `output`.
    """
    if command.name == "createdb":
        return [TABLE + word.lower() for word in command.operands[-1:]]
    if command.name != "git":
        text = " ".join([*command.args, command.piped_text or ""]).lower()
        return [TABLE + name for name in _CREATED_TABLE.findall(text)]
    verb, args = git_call(command)
    if verb == "status":
        return [CLEAN_TREE] if _shows_clean_tree(args, output, is_shown=is_shown) else []
    if verb == "rebase":  # A rebase starts only in a clean tree.
        has_run = "Successfully rebased" in output or (args == ["--abort"] and is_shown and "fatal" not in output)
        return [CLEAN_TREE] if has_run and "autostash" not in output else []
    if verb == "stash" and args[:1] not in (["list"], ["show"]):
        return [STASH]
    if verb == "push":
        return [BRANCH + name for name in re.findall(r"\[new branch\] +\S+ -> (\S+)", output)]
    if verb == "branch" and args and not args[0].startswith("-"):
        return [BRANCH + args[0]]
    made = values_of(args, "-b", "-c") if verb in ("checkout", "switch", "worktree") else []
    return [BRANCH + name for name in made]


def _shows_clean_tree(args: list[str], output: str, *, is_shown: bool) -> bool:
    """Reads the output of `git status`. In the short form, a clean tree prints nothing but the line for its branch."""
    if not has_option(args, "s", "--short", "--porcelain"):
        return bool(re.search(r"working (?:tree|directory) clean", output))
    if operands(args):  # It covers only some paths.
        return False
    if is_shown and not re.search(rf"(?m)^(?:{_CHANGED_FILE}|fatal:)", output):
        return True
    return not output.strip() or bool(re.search(rf"(?m)^## .*(?:\n(?!{_CHANGED_FILE})|\Z)", output))
