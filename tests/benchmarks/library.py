"""Indexing, search and watching. Run with `python3 packaging/dev.py bench library`; see docs/performance.md."""

import argparse
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.benchmarks.driver import drive
from tests.benchmarks.measuring import megabytes, peak_memory, report, seconds
from tests.benchmarks.scripts import MONITOR_VIEWS, SEARCHES
from tests.support.claude_log import ClaudeLog
from tests.support.environment import SAMPLES, scratch_environment
from tests.support.host_db import HostDb

MAKE_CORPUS = SAMPLES / "tools" / "make_corpus.py"
APP = [sys.executable, "-m", "codeagent_eval"]
LIST, SEARCH = [*APP, "sessions", "--json"], [*APP, "sessions", "--json", "--search", "migration"]
USAGE = [*APP, "usage", "--json"]
RUNS = 5


def listed(environment, command=LIST):
    """Times a listing, and then waits for the copies that it left to another process, which would slow what follows."""
    taken = seconds(command, environment)
    seconds([*APP, "copies"], environment)
    return taken


class Bench:
    def __init__(self, scratch, options):
        self.scratch, self.options, self._homes = scratch, options, itertools.count()
        self.met = []

    def report(self, *figure):
        self.met.append(report(*figure))

    def corpus(self, size):
        folder = (self.options.corpora or self.scratch) / f"corpus-{size}"
        if not folder.exists():
            subprocess.run([sys.executable, MAKE_CORPUS, folder, str(size)], check=True)
        return folder

    def real_corpus(self):
        """Returns 1 GB of real conversations: six copies of the sample, with fresh ids."""
        folder = (self.options.corpora or self.scratch) / "real-1000"
        if not folder.exists():
            with tarfile.open(SAMPLES / "data" / "interactive" / "logs.tar.xz") as archive:
                archive.extractall(self.scratch / "sample", filter="data")
            subprocess.run([sys.executable, MAKE_CORPUS, folder, "1000", self.scratch / "sample" / "logs"], check=True)
        return folder

    def fresh(self, corpus=None):
        """An environment with an empty library."""
        home = self.scratch / f"home-{next(self._homes)}"
        environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY"))
        return environment | ({"CLAUDE_CONFIG_DIR": str(corpus)} if corpus else {})

    def ccusage(self):
        corpus = self.real_corpus()
        peer = [self.options.ccusage, "claude", "session", "--json", "--offline", "--timezone", "UTC"]
        seconds(peer, self.fresh(corpus))  # This brings the corpus into memory.
        theirs, ours = [], {"first `usage`": [], "first `sessions`": [], "`usage` with nothing new": []}
        for _ in range(RUNS):
            environment = self.fresh(corpus)
            ours["first `usage`"].append(listed(self.fresh(corpus), USAGE))
            theirs.append(seconds(peer, environment))
            ours["first `sessions`"].append(listed(environment))
            ours["`usage` with nothing new"].append(seconds(USAGE, environment))
        totals = json.loads(subprocess.check_output(USAGE, env=environment))["totals"]
        peer_tokens = json.loads(subprocess.check_output(peer, env=environment))["totals"]["totalTokens"]
        print(f"{totals['sessions']} sessions, {sum(totals['tokens'].values()):,} tokens; ccusage: {peer_tokens:,}")
        self.report("ccusage (s)", theirs)
        for (name, times), target in zip(ours.items(), (0.9, 2.5, 0.1), strict=True):
            self.report(f"{name} (s)", times)
            self.report(f"{name} ÷ ccusage", [one / other for one, other in zip(times, theirs, strict=True)], target)

    def agentsview(self):
        corpus = self.real_corpus()
        environment = self.fresh(corpus)
        data = Path(environment["HOME"]) / "agentsview"
        switches = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_NO_DAEMON": "1", "AGENTSVIEW_DATA_DIR": str(data)}
        switches["CLAUDE_PROJECTS_DIR"] = str(corpus / "projects")
        ours = [listed(environment, SEARCH)]
        theirs = seconds(["unshare", "-rn", self.options.agentsview, "sync"], self.fresh() | switches)
        ours.append(listed(self.fresh(corpus), SEARCH))
        self.report("agentsview's first sync (s)", [theirs])
        self.report("first `sessions --search` (s)", ours)
        self.report("first `sessions --search` ÷ agentsview", [each / theirs for each in ours], 0.2)
        on_disk = megabytes(environment["CODEAGENT_EVAL_HOME"])
        self.report(
            f"library and search index on disk ({on_disk:.0f} MB) ÷ agentsview", [on_disk / megabytes(data)], 0.5
        )

    def memory(self):
        """The window is measured until every pass that follows its first list is done."""
        corpus = self.real_corpus()
        for name, run in (
            ("command line", lambda e: listed(e, SEARCH)),
            ("window", lambda e: drive("first_launch", e)),
        ):
            with peak_memory() as peaks:
                run(self.fresh(corpus))
            self.report(f"peak memory while indexing, {name}, PSS (MB)", [peaks["Pss"]], 350)
            self.report(f"peak memory while indexing, {name}, sum of RSS (MB)", [peaks["Rss"]])

    def window(self):
        corpus = self.corpus(500)
        runs = [drive("first_launch", environment := self.fresh(corpus)) for _ in range(3)]
        self.report("longest event-loop gap while indexing (ms)", [run["gaps"]["indexing"] for run in runs], 50)
        self.report(
            "the syntax check and the search index, from the end of the scan (s)",
            [run["syntax"][0] for run in runs],
            15,
        )
        watched = drive("watching", environment)
        self.report("idle, watching the corpus (% of a core)", watched["idle"], 1)
        self.report("a live session's change until it is listed (s)", watched["live"], 2)

    def syntax(self):
        """On the command line, the run after a bulk import makes the second pass."""
        times = []
        for _ in range(3):
            listed(environment := self.fresh(self.corpus(500)))
            times.append(seconds(LIST, environment))
        self.report("second `sessions`, with the syntax pass (s)", times, 15)

    def tenfold(self):
        small, environment = self.fresh(self.corpus(500)), self.fresh(self.corpus(5100))
        for file in self.corpus(5100).rglob("*.jsonl"):  # so that both are read from memory
            file.read_bytes()
        for name, command in (("first `sessions`", LIST), ("the syntax pass", LIST), ("the search index", SEARCH)):
            one, ten = listed(small, command), listed(environment, command)
            self.report(f"{name} on 10.2× the corpus ({ten:.0f} s) ÷ on the corpus", [ten / one], 10.2)
        print(len(json.loads(subprocess.check_output(LIST, env=environment))), "sessions")
        run = drive("finding", environment)
        for text in SEARCHES:
            self.report(f"search for “{text}” (ms)", run[f"search {text}"], 100)
        self.report("a filter or order change (ms)", run["filter"], 100)
        for phase, gap in run["gaps"].items():
            self.report(f"longest event-loop gap, {phase} (ms)", [gap])
        self._monitor(environment)

    def monitor(self):
        """The last part of `tenfold`, alone."""
        environment = self.fresh(self.corpus(5100))
        for command in (LIST, LIST, SEARCH):  # so that no pass is left for the window
            seconds(command, environment)
        self._monitor(environment)

    def _monitor(self, environment):
        early = drive("opening_the_monitor_at_once", environment)
        self.report("the Monitor's first opening, while the first scan still runs (ms)", early["opening"])
        run = drive("monitoring", environment)
        self.report("the Monitor's first opening (ms)", run["opening"], 300)
        for view in MONITOR_VIEWS:
            self.report(f"the Monitor's {view} view, on a change of view or filter (ms)", run[view], 200)
            self.report(f"the slowest of those {len(run[view])} (ms)", [max(run[view])], 200)
        self.report("from a figure to the list of its sessions (ms)", run["leading"])
        self.report("a running session's change, until the Monitor shows it (s)", run["following"])
        for phase, gap in run["gaps"].items():
            self.report(f"longest event-loop gap, {phase} (ms)", [gap])

    def huge_session(self):
        times = []
        for size in (50, 500):
            folder = self.scratch / f"session-{size}"
            _write_session(folder / "projects" / "p" / "huge.jsonl", size)
            times.append(statistics.median(seconds(LIST, self.fresh(folder)) for _ in range(3)))
        self.report(f"one 500 MB session ({times[1]:.1f} s) ÷ one of 50 MB", [times[1] / times[0]], 10)
        run = drive("first_launch", self.fresh(folder))
        self.report("longest event-loop gap while indexing and opening it (ms)", [run["gaps"]["indexing"]], 50)
        shutil.rmtree(folder)

    def huge_database(self):
        environment = self.fresh()
        db = _write_database(Path(environment["HOME"]) / ".code-agent" / "code-agent.db")
        self.report(
            f"a {db.path.stat().st_size / 1e9:.1f} GB Code Agent database, first `sessions` (s)",
            [seconds(LIST, environment)],
        )
        times = []
        for _ in range(RUNS):
            db.message("user", "the host writes meanwhile")
            times.append(seconds(LIST, environment))
        self.report("the same, once indexed (s)", times, 1)
        db.path.unlink()


def _write_session(path, size):
    path.parent.mkdir(parents=True)
    with path.open("w") as file:
        for turn in itertools.takewhile(lambda _: file.tell() < size * 1e6, itertools.count()):
            log = ClaudeLog(f"t{turn}", sessionId="huge").user(f"Part {turn}")
            for n in range(20):
                log.tool("Bash", "a line of output\n" * 500, command=f"make part-{turn}-{n}")
            file.write(log.reply("That part is done.").text)


def _write_database(path):
    """4,000 sessions of 60 tool calls. As in the real app, tables are indexed by session."""
    db = HostDb(path, "latest")
    for table in ("messages", "telemetry_turns", "usage_ledger", "telemetry_tool_calls", "session_events"):
        db.db.execute(f"CREATE INDEX {table}_by_session ON {table} (session_id)")
    for number in range(4000):
        db.db.execute("BEGIN")
        db.session(f"session-{number}").message("user", "Fix the build")
        for n in range(60):
            db.tool("Bash", "a line of output\n" * 225, command=f"make {n}").turn()
            db.add("usage_ledger", model="kimi-k2.5", input_tokens=1000, output_tokens=100, recorded_at=db.clock)
            db.add("session_events", event_type="tool_call_end", event_data="x" * 3800, timestamp=db.clock)
        db.db.execute("COMMIT")
    return db


def main():
    parts = ["ccusage", "agentsview", "memory", "window", "syntax", "tenfold", "huge_session", "huge_database"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}, or monitor; all by default")
    parser.add_argument("--corpora", type=Path, help="a folder in which to keep the corpora between runs")
    for peer in parts[:2]:
        parser.add_argument(f"--{peer}", default=shutil.which(peer), help="its program, if not on the PATH")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options)
        for part in options.parts or parts:
            if getattr(options, part, True):
                getattr(bench, part)()
            else:
                print(f"{part} is not installed, so that comparison is left out")
    return 0 if all(bench.met) else 1


if __name__ == "__main__":
    sys.exit(main())
