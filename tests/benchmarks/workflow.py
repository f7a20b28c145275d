"""5,040 baseline tests of the workflow benchmark, played and stored. Run with `dev.py bench workflow`."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measuring import report, seconds
from tests.support.environment import scratch_environment

LAB = [sys.executable, "-m", "codeagent_eval", "lab"]
GRID = [
    "workflow",
    "--baseline",
    "--prompt",
    "all",
    "--flaw",
    "all",
    "--reliability",
    "0.9,0.8,0.7,0.6",
    "--tests",
    "126",
]
PROOF = ["workflow", "--baseline", "--prompt", "optimal,flawed", "--flaw", "missing_step", "--tests", "2000"]
YARDSTICK = [sys.executable, "-c", "sum(hash(str(n)) for n in range(10**7))"]
"""A fixed piece of work, to show how quick the machine was."""


def answer(home, *arguments):
    done = subprocess.run([*LAB, *arguments, "--json"], env=scratch_environment(home), capture_output=True, check=True)
    return json.loads(done.stdout)


def timed():
    """The whole command, from an empty library. Another process then reads what it stored."""
    with tempfile.TemporaryDirectory() as name:
        home, started = Path(name), time.perf_counter()
        answer(home, *GRID)
        played = time.perf_counter()
        assert answer(home, "workflow-stats")[0]["tests"] == len(list(home.rglob("*.trial"))) == 5040
        size = sum(each.stat().st_size for each in home.rglob("*") if each.is_file())
        return played - started, time.perf_counter() - played, size / 1e6, seconds(YARDSTICK, scratch_environment(home))


def agrees(reliability):
    with tempfile.TemporaryDirectory() as name:
        prompts = answer(Path(name), *PROOF, "--reliability", reliability)["models"][0]["byPrompt"]
    met = []
    for name, each in (("optimal", prompts["optimal"]), ("missing_step", prompts["flawed"])):
        found, exact = each["fullSuccessRate"], each["baselineChance"]
        title = (
            f"{name} at {reliability}: {found:.1%}, exactly {exact:.1%}, best {each['bestChance']:.1%} (errors apart)"
        )
        met.append(report(title, [abs(found - exact) / math.sqrt(exact * (1 - exact) / each["tests"])], 3))
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    playing, reading, sizes, yardsticks = zip(*(timed() for _ in range(parser.parse_args().runs)), strict=True)
    met = [report("5,040 baseline tests, stored (s)", playing, 30)]
    report("their statistics, by a new process (s)", reading)
    report("on disk (MB)", sizes)
    report("yardstick: hashing ten million numbers (s)", yardsticks)
    met += map(agrees, ("0.9", "0.8", "0.7", "0.6"))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
