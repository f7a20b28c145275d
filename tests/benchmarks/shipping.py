"""Times the matching of sessions with a large repository.

    python -m tests.benchmarks.shipping [COMMITS [SESSIONS]]

The repository has 2,000 files, a few of which are in many commits. Each session makes the edits of one commit, after
reading about 200 kB. One session in ten is never committed.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import collect_rarely
from codeagent_eval.service.app import App
from codeagent_eval.service.changes import changes_of, update_fates
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.benchmarks.measuring import report
from tests.support.claude_log import START, ClaudeLog
from tests.support.environment import scratch_environment
from tests.support.repositories import HOUR, Repository

FILES = 2000


def code(rng, count):
    return [
        f"    value_{rng.getrandbits(24):x} = compute(item_{rng.getrandbits(16):x}, mode=3)\n" for _ in range(count)
    ]


def write_session(number, moment, folder, logs, edits, rng):
    log = ClaudeLog(f"s{number}", moment - HOUR // 2, cwd=str(folder)).user("Change the sums")
    for _ in range(20):
        log.tool("Read", "".join(code(rng, 200)), file_path=f"{folder}/{edits[0][0]}")
    for path, old, new in edits:
        log.tool("Edit", file_path=f"{folder}/{path}", old_string="".join(old), new_string="".join(new))
    log.tool("Bash", "3 passed", command="pytest -q").reply("Done.").write(logs)


def build(folder, logs, commits, session_count):
    rng = random.Random(1)
    repository = Repository(folder)
    files = {f"src/part{n % 20}/unit{n % 97}/file{n}.py": code(rng, rng.randint(50, 400)) for n in range(FILES)}
    paths, weights = list(files), [1 / (rank + 3) for rank in range(FILES)]
    importer = subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True)
    for number in range(commits):
        moment = START - (commits - number) * HOUR
        changed = set(rng.choices(paths, weights, k=rng.randint(1, 6))) if number else paths
        edits = [(path, rng.randrange(40), code(rng, rng.randint(3, 9))) for path in sorted(changed)]
        session, rest = divmod(number - 1, commits // session_count)
        if number and not rest:
            logged = [
                (path, files[path][at : at + 6], new if session % 10 else code(rng, 5)) for path, at, new in edits
            ]
            write_session(session, moment, folder, logs, logged, rng)
        importer.stdin.write(f"commit refs/heads/main\ncommitter Dev <dev@example.com> {moment // 1000} +0000\n")
        importer.stdin.write(f"data <<END\nChange number {number}\nEND\n")
        for path, at, new in edits:
            files[path][at : at + 6] = new
            files[path] += code(rng, max(0, 50 - len(files[path])))
            importer.stdin.write(f"M 644 inline {path}\ndata <<END\n{''.join(files[path])}END\n")
    importer.communicate()
    repository.git("repack", "-adfq")
    repository.git("reset", "-q", "--hard")
    repository.clock = START
    return repository


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(commits="10000", session_count="1000"):
    with tempfile.TemporaryDirectory() as scratch:
        environment = scratch_environment(Path(scratch, "home"))
        os.environ.clear()
        os.environ.update(environment)
        repository = build(Path(scratch, "shop"), Path(scratch, "logs"), int(commits), int(session_count))
        collect_rarely()
        cancel = CancelToken()
        sessions = Sessions(App(AppPaths.from_environment()), Scope.of((Path(scratch, "logs"),)))
        sessions.refresh(cancel)
        rows = sessions.listing().sessions
        report("For comparison, `git log --raw`, s", [timed(lambda: repository.git("log", "--raw", "--no-renames"))])
        times = [1000 * timed(lambda row=row: changes_of(sessions, row, cancel)) for row in rows[:: len(rows) // 37]]
        report("One session's changes, ms", times[1:], 300)
        report("The slowest of them, ms", [max(times[1:])], 300)
        report(f"All {len(rows)} sessions, s", [timed(lambda: update_fates(sessions, cancel))], 30)
        report("Again, with nothing new, ms", [1000 * timed(lambda: update_fates(sessions, cancel))])
        repository.commit("One more", {"src/part0/unit0/file0.py": "print('the busiest file')\n"})
        report("After a commit to the busiest file, s", [timed(lambda: update_fates(sessions, cancel))])
        print(dict(Counter(row.fate.value for row in sessions.listing().sessions)))
        sessions.app.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
