"""Times every page, tab, dialog and command of the window. Run with `python3 packaging/dev.py bench sweep`.

Each menu gets a new process, so "cold" is a command's first run there, and "warm" is its second. The commands change
marks and settings, so a library that is given with `--library` is copied first.
"""

import argparse
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.benchmarks.driver import drive
from tests.benchmarks.sweep_script import ONLY_VARIABLE
from tests.support.claude_log import START, simple_log
from tests.support.environment import SAMPLES, scratch_environment

GAP_MS, MANY, LONGEST = 50, 25_000, 5
INDEXING_SECONDS = 3600


def write_generated(projects, count):
    for n in range(count):
        simple_log(f"short-{n}", f"Fix task {n}", START + n * 60_000).write(projects / f"project-{n % 20}")


def write_longest_real(projects):
    with tarfile.open(SAMPLES / "data" / "interactive" / "logs.tar.xz") as archive:
        logs = sorted((each for each in archive if each.name.endswith(".jsonl")), key=lambda each: each.size)
        archive.extractall(projects, sorted(logs[-LONGEST:], key=lambda each: each.offset), filter="data")
    for folder in (projects / "logs").iterdir():
        folder.rename(projects / folder.name)


CORPORA = {
    "five": lambda projects: write_generated(projects, 5),
    "longest": write_longest_real,
    "many": lambda projects: write_generated(projects, MANY),
}


def sweep(title, environment, only):
    """Prints the wait and the longest gap of each command. Returns whether every gap is within the target."""
    script = "sweep_script.sweeping"
    names = only or drive(script, environment, INDEXING_SECONDS)["menus"]
    print(f"\n{title:<60} {'wait, cold':>10} {'warm':>6} {'gap, cold':>12} {'warm':>6}   (ms)")
    is_met = True
    for name in names:
        for left_behind in ("settings.json", "window.ini"):  # They hold the last run's language, theme and page.
            (Path(environment["CODEAGENT_EVAL_HOME"]) / left_behind).unlink(missing_ok=True)
        run = drive(script, environment | {ONLY_VARIABLE: name}, INDEXING_SECONDS)
        waits = dict(run.get("waits", []))
        for action in dict.fromkeys(key.partition("|")[0] for key in waits):
            keys = (f"{action}|cold", f"{action}|warm")
            figures = (found.get(key) for found in (waits, run["gaps"]) for key in keys)
            shown = "{:>10} {:>6} {:>12} {:>6}".format(*("-" if ms is None else round(ms) for ms in figures))
            is_smooth = max(run["gaps"].get(key, 0) for key in keys) <= GAP_MS
            is_met &= is_smooth
            print(f"{action:<60} {shown}   {'' if is_smooth else 'MISSED'}", flush=True)
        if never_run := [each for each in dict.fromkeys(run.get("disabled", [])) if f"{each}|cold" not in waits]:
            print(f"disabled here: {', '.join(never_run)}")
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora", nargs="*", help=f"some of {', '.join(CORPORA)}, or a CLAUDE_CONFIG_DIR; all by default"
    )
    parser.add_argument("--library", type=Path, help="a CODEAGENT_EVAL_HOME that has already indexed that folder")
    parser.add_argument("--only", action="append", help="menus' titles or commands' ids, with commas, for one process")
    options = parser.parse_args()
    met = []
    for corpus in options.corpora or CORPORA:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch)
            environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM"))
            if corpus in CORPORA:
                CORPORA[corpus](home / ".claude" / "projects")
            else:
                environment["CLAUDE_CONFIG_DIR"] = corpus
            if options.library:
                shutil.copytree(options.library, environment["CODEAGENT_EVAL_HOME"])
            met.append(sweep(corpus, environment, options.only))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
