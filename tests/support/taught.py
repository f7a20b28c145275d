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
            self._count += 1
            name = f"{self.folder.name}-{self._count}"
            log = ClaudeLog(name, now_ms() + hours * HOUR + self._count * 60_000, cwd=str(self.folder))
            log.user(f"Add page {self._count}")
            log.tool("Write", file_path=f"{self.folder}/page.js", content=f"let page = {self._count}\n")
            log.tool("Bash", "output-of-a-tool", command="npm install").reply("Done.")
            if instruction:
                log.user(instruction).tool("Bash", command="pnpm install").reply("Done.")
            log.write(self._logs)
        return self
