"""Timing processes, reading their memory and processor time (Linux), and printing figures."""

import os
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def report(name, values, target=None):
    """Returns whether the median is within `target`."""
    middle = statistics.median(values)
    met = target is None or middle <= target
    spread = f"range {min(values):8.2f} to {max(values):8.2f}" if len(values) > 1 else "one run"
    verdict = "" if target is None else f"target {target:g}: {'met' if met else 'MISSED'}"
    print(f"{name:<72} {middle:8.2f}   {spread:<26}   {verdict}", flush=True)
    return met


def seconds(command, environment):
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def family(pid):
    """The process and all its descendants."""
    found = [pid]
    for each in found:
        for children in Path(f"/proc/{each}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, children.read_text().split())
    return found


def processor_seconds(pid):
    """Of the whole family, children that have ended included."""
    ticks = 0
    for each in family(pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def peak_memory():
    """Samples this process's descendants. PSS counts a page that they share once, and RSS once in each."""
    peaks, stop = {"Pss": 0.0, "Rss": 0.0}, threading.Event()

    def sample():
        while not stop.wait(0.05):
            totals = dict.fromkeys(peaks, 0.0)
            with suppress(OSError):
                for pid in family(os.getpid())[1:]:
                    for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
                        if (name := line.partition(":")[0]) in totals:
                            totals[name] += int(line.split()[1]) * 1024 / 1e6
            peaks.update({name: max(peaks[name], total) for name, total in totals.items()})

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peaks
    finally:
        stop.set()
        sampler.join()


def megabytes(folder):
    return sum(each.stat().st_size for each in Path(folder).rglob("*") if each.is_file()) / 1e6
