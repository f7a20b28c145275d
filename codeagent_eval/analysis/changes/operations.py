"""Recognises operations: commands that change something other than source files, such as a deploy or a migration."""

from codeagent_eval.analysis.changes.roles import TEMPORARY
from codeagent_eval.analysis.shell import ShellCommand, program_name
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_OPERATING_TASK = lazy_pattern(r"(?:\w+[:_-])?(?:deploy|publish|migrate|rollback|seed)(?:[:_-]\w+)?(?:\.\w+)?")
_ONLY_SHOWS = lazy_pattern(r"--(?:dry-?run|help|check|plan)\b|-h$|(?:\w+:)?(?:status|list|history|show|info|get|logs)$")
TEXT_TOOLS = frozenset({"grep", "rg", "ag", "cat", "ls", "echo", "printf", "cd", "sed", "head", "tail", "wc", "mkdir"})
_VERBS_BY_PROGRAMS = {
    "kubectl oc helm": "apply create delete patch scale restart undo install upgrade uninstall",
    "terraform tofu pulumi cdk": "apply destroy up",
    "alembic goose dbmate prisma drizzle-kit supabase": "upgrade downgrade up down push reset",
    "docker podman": "push rm rmi prune",
    "systemctl service launchctl pm2": "start stop restart reload enable disable",
    "brew apt apt-get dnf yum winget choco": "install uninstall remove upgrade",
    "aws gcloud gsutil az": "create delete update rm",
    "gh glab": "merge delete",
}
_VERBS = {name: frozenset(verbs.split()) for names, verbs in _VERBS_BY_PROGRAMS.items() for name in names.split()}
_DATABASE_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3"})
_WRITING_STATEMENT = lazy_pattern(
    r"(?i)\b(?:insert\s+into|delete\s+from|update\s+\S+\s+set|truncate\s|(?:drop|alter|create)\s+(?:table|database))"
)
_WORDS_READ = 3


def is_operation(command: ShellCommand, program: str, args: list[str]) -> bool:
    """Tells whether a command deploys, migrates, installs or deletes. `program` and `args` are without any launcher."""
    name = program_name(program)
    if name in TEXT_TOOLS:
        return False
    return _would_operate(command, name, args) and not any(map(_ONLY_SHOWS.match, args))


def _would_operate(command: ShellCommand, name: str, args: list[str]) -> bool:
    words = [word for word in args if not word.startswith("-")]
    if name == "rm":
        return any(not word.startswith((*TEMPORARY, "$")) for word in words) and not _is_in_temporary_folder(command)
    if name == "find":
        return "-delete" in args and not f"{args[0]}/".startswith(TEMPORARY)
    if name == "git":
        return words[:1] == ["push"] and not {"--delete", "-d", "--force", "-f"}.isdisjoint(args)
    if name in _DATABASE_CLIENTS:
        return _WRITING_STATEMENT.search(command.piped_text or " ".join(args)) is not None
    if name in _VERBS and not _VERBS[name].isdisjoint(words[:_WORDS_READ]):
        return True
    task = next((word for word in words[:2] if word != "run"), "")
    return bool(_OPERATING_TASK.fullmatch(name) or ("." not in task and _OPERATING_TASK.fullmatch(task)))


def _is_in_temporary_folder(command: ShellCommand) -> bool:
    return f"{command.cwd}/".startswith(TEMPORARY)
