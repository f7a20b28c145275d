"""Builds a repository on disk, and sessions in it in which the user gives the same instruction."""

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import ClaudeLog

INSTRUCTION = "Always use pnpm, not npm."
OTHER_INSTRUCTION = "Never push to the main branch."
HOUR = 3_600_000


class Taught:
    def __init__(self, tmp_path, projects, name="shop"):
        self.folder = tmp_path / name
        self.folder.mkdir()
        self.file = self.folder / "CLAUDE.md"
        self._logs = projects / name
        self._count = 0

    def add(self, count, instruction=None, hours=-48):
        """Adds sessions that began this many hours from now."""
        for _ in range(count):
            log = self._begin(hours)
            log.tool("Write", file_path=f"{self.folder}/page.js", content=f"let page = {self._count}\n")
            log.tool("Bash", "output-of-a-tool", command="npm install").reply("Done.")
            if instruction:
                log.user(instruction).tool("Bash", command="pnpm install").reply("Done.")
            log.write(self._logs)
        return self

    def add_test_runs(self, count, *programs, hours=-48):
        """Adds sessions that run the tests with each of the programs. Only `pnpm` is installed."""
        for _ in range(count):
            log = self._begin(hours)
            for program in programs:
                output = "3 passed" if program == "pnpm" else f"Exit code 127\nbash: {program}: command not found"
                log.tool("Bash", output, error=program != "pnpm", command=f"{program} test")
            log.reply("Done.").write(self._logs)
        return self

    def _begin(self, hours):
        self._count += 1
        start = now_ms() + hours * HOUR + self._count * 60_000
        log = ClaudeLog(f"{self.folder.name}-{self._count}", start, cwd=str(self.folder))
        return log.user(f"Add page {self._count}")
