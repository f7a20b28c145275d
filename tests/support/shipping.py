"""A small real repository, and sessions that work in it."""

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.service.changes import changes_of
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import START, ClaudeLog
from tests.support.repositories import HOUR, Repository

HEAD = "import decimal\n\n\ndef subtotal(items):\n    return sum(item.price for item in items)\n\n\ndef total(items):\n"
OLD = "    return subtotal(items) * 1.2\n"
NEW = (
    "    rate = rate_for_country(items[0].country, default=STANDARD_RATE)\n"
    "\n"
    "    taxed = subtotal(items) * (1 + rate)\n"
    "    return round_to_cents(taxed, mode=decimal.ROUND_HALF_EVEN)\n"
)
BEFORE = HEAD + OLD
AFTER = HEAD + NEW
RATES = "".join(f"RATE_OF_COUNTRY_{number} = load_rate('country-{number}')\n" for number in range(6))


class Shop(Repository):
    def __init__(self, path, logs):
        super().__init__(path, {"src/tax.py": BEFORE, "README.md": "# Shop\n", ".gitignore": "build/\n"})
        self.logs = logs
        self.clock = START + HOUR
        self.app = App(AppPaths.from_environment())

    def log(self, name="s1", folder=None, start=START):
        return ClaudeLog(name, start, cwd=str(folder or self.path))

    def edit(self, log, old=OLD, new=NEW, path="src/tax.py"):
        return log.tool("Edit", file_path=f"{log.common['cwd']}/{path}", old_string=old, new_string=new)

    def create(self, log, path="src/rates.py", content=RATES):
        return log.tool("Write", file_path=f"{log.common['cwd']}/{path}", content=content)

    def save(self, log):
        return log.reply("That is done.").write(self.logs / "shop")

    def fix_tax(self, name="s1", folder=None, start=START, path="src/tax.py"):
        """Logs a session that turns `BEFORE` into `AFTER`, and leaves the disk as it is."""
        return self.save(self.edit(self.log(name, folder, start).user("Tax by country"), path=path))

    def changes(self, name="s1", **options):
        sessions = Sessions(self.app, Scope())
        sessions.refresh(CancelToken())
        return changes_of(sessions, sessions.find(name), CancelToken(), **options)

    def outcome(self, name="s1", **options):
        """Returns the fate, the commits' hashes, and the lines written, committed and surviving."""
        found = self.changes(name, **options)
        lines = found.lines and (found.lines.written, found.lines.committed, found.lines.surviving)
        return found.fate, [commit.hash for commit in found.commits], lines
