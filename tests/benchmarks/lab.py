"""HumanEval's canonical solutions in the sandbox, beside the same programs unconfined. Run with `dev.py bench lab`."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from codeagent_eval.lab.sandbox.runtimes import Runtimes
from tests.benchmarks.measuring import report, seconds
from tests.support.environment import SAMPLES, scratch_environment

SUITE = SAMPLES / "data" / "humaneval" / "HumanEval.jsonl.gz"


def unconfined(programs, workers, environment):
    """Only the programs are timed: they are already written, and nothing is scored or stored.

    `-S` skips the machine's start-up hooks, which would slow this side alone.
    """
    python, started = Runtimes.find().python.executable, time.perf_counter()
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(lambda each: seconds([python, "-S", each], environment), programs))
    return time.perf_counter() - started


def sandboxed(answers, workers, home):
    """The whole command is timed, from an empty library, with its start and the sandbox's self-check."""
    command = [sys.executable, "-m", "codeagent_eval", "lab", "code", SUITE, "--answers", answers, "--json"]
    environment, started = scratch_environment(home), time.perf_counter()
    done = subprocess.run([*command, "--workers", str(workers)], env=environment, capture_output=True, check=True)
    elapsed, results = time.perf_counter() - started, json.loads(done.stdout)
    assert (results["passed"], results["sandbox"] != "unconfined") == (164, True)
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs, met = parser.parse_args().runs, []
    problems = list(map(json.loads, gzip.decompress(SUITE.read_bytes()).splitlines()))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        answers, programs = folder / "answers.json", [folder / f"p{n}.py" for n in range(len(problems))]
        answers.write_text(json.dumps({each["task_id"]: each["canonical_solution"] for each in problems}))
        for path, each in zip(programs, problems, strict=True):
            path.write_text("{prompt}{canonical_solution}\n{test}\ncheck({entry_point})\n".format(**each), "utf-8")
        for workers in sorted({1, len(os.sched_getaffinity(0))}):
            homes = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(runs)]
            pairs = [
                (sandboxed(answers, workers, home), unconfined(programs, workers, scratch_environment(home)))
                for home in homes
            ]
            report(f"{workers} at once: lab code, sandboxed (s)", [ours for ours, _ in pairs])
            report(f"{workers} at once: a fresh interpreter each, unconfined (s)", [plain for _, plain in pairs])
            met.append(report(f"{workers} at once: ratio", [ours / plain for ours, plain in pairs], 1.5))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
