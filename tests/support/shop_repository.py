"""Builds a small repository, and a session that works in it."""

from tests.support.claude_log import ClaudeLog
from tests.support.repositories import MINUTE, Repository

PAGES = "def pages(items):\n    return items // 10\n"
FIXED = "def pages(items):\n    return (items + 9) // 10\n"
RUN = "python3 -m unittest discover -v 2>&1 | tail -20"
PASSED = "Ran 1 test in 0.001s\n\nOK"
ASK = "The last page is missing when the items do not fill it."


def unit_test(module, name, *assertions):
    body = "".join(f"        self.assertEqual({assertion})\n" for assertion in assertions)
    return f"import unittest\n\nimport {module}\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):\n{body}"


TEST = unit_test("pages", "last_page", "pages.pages(11), 2")


class Shop:
    """Makes each edit both in the working tree and in the log."""

    def __init__(self, folder, files=None):
        self.repository = Repository(folder / "shop", {"pages.py": PAGES} | (files or {}))
        self.path = self.repository.path
        self.first = self.repository.head
        self.log = ClaudeLog(cwd=str(self.path))
        self._logs = folder / "logs"

    def ask(self, prompt):
        self.log.clock += MINUTE
        self.log.user(prompt)

    def write(self, name, text):
        self.repository.write({name: text})
        self.log.tool("Write", "File created", file_path=f"{self.path}/{name}", content=text)

    def edit(self, name, old, new):
        self.repository.write({name: (self.path / name).read_text().replace(old, new)})
        self.log.tool("Edit", file_path=f"{self.path}/{name}", old_string=old, new_string=new)

    def finish(self, command=RUN):
        self.log.tool("Bash", PASSED, command=command).reply("Done.")

    def commit(self, files=None):
        self.repository.clock = self.log.clock
        commit = self.repository.commit("Work", files)
        self.log.clock = self.repository.clock
        return commit

    def fix_pages(self, test=TEST, command=RUN):
        self.ask(ASK)
        self.edit("pages.py", "return items // 10", "return (items + 9) // 10")
        self.write("test_pages.py", test)
        self.finish(command)

    def source(self):
        return self.log.write(self._logs)
