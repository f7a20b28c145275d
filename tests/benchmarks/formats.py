"""Scans and reads each agent's format at two sizes. Run with `python3 packaging/dev.py bench formats`."""

import argparse
import gc
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.scan import named_locations, scan, usual_locations
from tests.benchmarks.format_writers import WRITERS
from tests.benchmarks.growth import NOISE_SECONDS, TARGET, Stopwatch
from tests.benchmarks.measuring import megabytes, report
from tests.support.environment import scratch_environment

_TURNS_OF_A_SHORT_SESSION = 2


def timed(writer, sessions, turns):
    """Returns the processor seconds of each stage, and the megabytes of logs."""
    watch, problems = Stopwatch(), {}
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with mock.patch.dict(os.environ, scratch_environment(home), clear=True):
            writer(home, [f"{number:08x}-2222-4333-8444-555555555555" for number in range(sessions)], turns)
            locations = [place for place in usual_locations() if Path(place.path).exists()] or named_locations(folder)
            gc.collect()
            with watch.stage("scan"):
                entries = scan(locations, {}).entries
            with watch.stage("read"):
                readings = list(read_entries(entries, problems))
            with watch.stage("rescan"):
                scan(locations, {entry.path: entry.agent for entry in entries})
            with watch.stage("open one"):
                list(read_entries(entries[:1], problems, detail=True))
        assert not problems, problems
        assert sum(len(reading.session.calls) for reading in readings) >= sessions * turns
        return watch, megabytes(home)


def worst_growth(name, writer, small, large):
    """Prints the stages' seconds at the larger size, and returns the most that any has grown."""
    (before, _), (after, size) = timed(writer, *small), timed(writer, *large)
    growth = {stage: seconds / max(before[stage], NOISE_SECONDS) for stage, seconds in after.items()}
    stages = "  ".join(f"{stage} {after[stage]:5.2f} s {growth[stage]:3.0f}×" for stage in after)
    print(f"{name:<20} {large[0]:>6,} × {large[1]:>6,} turns {size:4.0f} MB   {stages}", flush=True)
    return max(growth.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the formats with one of these in their names")
    parser.add_argument("--turns", type=int, default=5000, help="the turns of the long session")
    parser.add_argument("--sessions", type=int, default=2000, help="the number of short sessions")
    options = parser.parse_args()
    gc.disable()  # The app collects rarely, and a collection would be charged to whichever stage it fell in.
    turns, sessions, short = options.turns, options.sessions, _TURNS_OF_A_SHORT_SESSION
    worst = []
    for name, writer in WRITERS.items():
        if not options.words or any(word in name for word in options.words):
            timed(writer, 1, short)  # This loads the reader.
            worst.append(worst_growth(name, writer, (1, turns // 10), (1, turns)))
            worst.append(worst_growth(name, writer, (sessions // 10, short), (sessions, short)))
    return not report("10× ÷ 1× in the stage that grows most", [max(worst)], TARGET)


if __name__ == "__main__":
    sys.exit(main())
