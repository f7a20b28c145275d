"""Builds a small repository, and sessions whose work met different fates in it."""

from tests.support.claude_log import START, ClaudeLog
from tests.support.repositories import HOUR, Repository

PULL_REQUEST = "https://github.com/dev/shop/pull/12"
OLD_RATE = "TAX_RATE = read_rate('standard', 19)\n"
NEW_RATE = "TAX_RATE = read_rate('standard', 21)\n"


def code(name):
    return "".join(f"def {name}_{n}(order):\n    return round(order.{name} * {n + 2}, ndigits=2)\n" for n in range(3))


class Shop:
    """Holds the session `tax`, whose two requests are shipped, and `draft`, which is not committed."""

    def __init__(self, folder, logs):
        self.repository = Repository(folder / "shop", {"src/rates.py": OLD_RATE})
        self.logs = logs
        self.tax = self.log("tax").user("Work out the levy")
        self.write(self.tax, "src/tax.py", code("tax")).reply("Done.").user("Now raise the rate")
        rates = str(self.repository.path / "src/rates.py")
        self.tax.tool("Edit", file_path=rates, old_string=OLD_RATE, new_string=NEW_RATE)
        self.repository.clock = self.tax.clock
        self.commit = self.repository.commit("Add the levy", {"src/rates.py": NEW_RATE})
        made = f"[main {self.commit[:7]}] Add the levy\n 2 files changed, 7 insertions(+), 1 deletion(-)"
        self.tax.tool("Bash", made, command="git add -A && git commit -m 'Add the levy'")
        pushed = f"To github.com:dev/shop.git\n   1111111..{self.commit[:7]}  main -> main"
        self.tax.tool("Bash", pushed, command="git push origin main")
        self.tax.tool("Bash", PULL_REQUEST, command="gh pr create --fill").reply("Done.").write(logs)
        self.draft = self.log("draft", START + HOUR).user("Sketch the discounts")
        self.draft.tool("Read", file_path=str(self.repository.path / "src/tax.py"))
        self.write(self.draft, "src/discount.py", code("discount")).reply("Done.").write(logs)

    def log(self, name, start=START):
        return ClaudeLog(name, start, cwd=str(self.repository.path), gitBranch="main")

    def write(self, log, name, text):
        """Writes a new file, both in the log and in the working tree."""
        self.repository.write({name: text})
        path = self.repository.path / name
        return log.tool("Write", f"File created successfully at: {path}", file_path=str(path), content=text)
