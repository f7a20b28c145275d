"""Measures how processor time grows when a session grows tenfold, for many shapes. Run with `dev.py bench growth`."""

import argparse
import gc
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.export import reports
from codeagent_eval.export.atif import to_atif
from codeagent_eval.export.otlp.content import SpanContent
from codeagent_eval.export.otlp.encoding import encode
from codeagent_eval.grading.judge_input import build_judge_input
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.index.activity import pack_activity
from codeagent_eval.library.reading import read_entries
from codeagent_eval.library.shares import priced_share
from codeagent_eval.library.views import quoting
from codeagent_eval.library.views.details import analysis_of
from codeagent_eval.sources.scan import named_locations, scan
from codeagent_eval.trace.building import spans_of
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.transcript.outline import Transcript
from codeagent_eval.transcript.passages import passages
from tests.benchmarks.growth_shapes import SHAPES
from tests.benchmarks.measuring import report

TARGET = 20
"""Linear growth gives 10, and quadratic growth 100."""
NOISE_SECONDS = 0.012
"""A stage is taken to last at least this long, since the clock moves in ticks of 4 ms while a timer is set."""
PRICES = PriceBook({})


class Stopwatch(Counter):
    """Processor seconds by stage."""

    @contextmanager
    def stage(self, name):
        started = time.process_time()
        try:
            yield
        finally:
            self[name] += time.process_time() - started


def work_on(folder, watch):
    with watch.stage("reading"):
        problems = {}
        readings = list(read_entries(scan(named_locations(str(folder)), {}).entries, problems, detail=True))
    assert readings, "the shape wrote no session"
    assert not problems, problems
    for reading in readings:
        session, spend = priced_share(reading.session, (), PRICES)
        with watch.stage("evidence"):
            rules = grade_by_rules(session, spend)
        with watch.stage("classic"):
            grade_by_rules(session, spend, "classic")
        with watch.stage("metrics"):
            analysis_of(session, spend, rules)
            pack_activity(session, None)
        with watch.stage("trace"):
            spans = spans_of(session, spend, rules.findings, [])
            Waterfall(session, spans, [])
        with watch.stage("transcript"):
            transcript = Transcript(session)
            for row in range(len(transcript)):
                passages(transcript.item(row))
        with watch.stage("reports"):
            scrubber = Scrubber(session)
            result, evidence = scrubber.result(rules), quoting.quote(rules, [session], scrubber)
            for each in reports.FORMATS:
                reports.render(result, each, evidence)
        with watch.stage("OTLP"):
            encode(session, spans, rules, None, SpanContent(scrubber))
        with watch.stage("ATIF"):
            to_atif(session, spend)
        with watch.stage("digest"):
            build_judge_input(session, spend, "evidence", Depth.STANDARD)


class TooSlow(BaseException):
    """No `except Exception` in the app may swallow it."""


def timed(shape, size, patience):
    """Time each stage. One that runs out of `patience` is cut short, and those after it are left out."""

    def stop(*_):
        raise TooSlow

    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        shape(Path(folder), size)
        gc.collect()
        signal.signal(signal.SIGPROF, stop)
        with suppress(TooSlow):
            signal.setitimer(signal.ITIMER_PROF, patience)
            work_on(Path(folder), watch)
            signal.setitimer(signal.ITIMER_PROF, 0)
    return watch


def ratios(shape, size, patience):
    """Return each stage's ratio and its seconds at 10×. A miss is measured again, since noise only adds time."""
    timed(shape, 4, patience)  # loads what the shape needs
    small, large = timed(shape, size, patience), timed(shape, size * 10, patience)
    if any(seconds > TARGET * max(small[stage], NOISE_SECONDS) for stage, seconds in large.items()):
        large &= timed(shape, size * 10, patience)
    return {stage: (seconds / max(small[stage], NOISE_SECONDS), seconds) for stage, seconds in large.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the shapes with one of these in their names")
    parser.add_argument("--size", type=int, default=200, help="the repeats at 1×")
    parser.add_argument("--patience", type=float, default=30, help="the most seconds for one session")
    options = parser.parse_args()
    gc.disable()  # the app collects rarely, and a collection would be charged to whichever stage it fell in
    worst = []
    for name, shape in SHAPES.items():
        if options.words and not any(word in name for word in options.words):
            continue
        stages = ratios(shape, options.size, options.patience)
        stage = max(stages, key=stages.get)
        worst.append(stages[stage][0])
        over = [f"{each} {ratio:.0f}× ({seconds:.2f} s)" for each, (ratio, seconds) in stages.items() if ratio > TARGET]
        print(f"{name:<44} {stage:<10} {worst[-1]:6.1f}   {'MISSED: ' + ', '.join(over) if over else ''}", flush=True)
    report(f"10× ÷ 1× in the stage that grows most, over {len(worst)} shapes", worst)
    return not report("the greatest of those", [max(worst)], TARGET)


if __name__ == "__main__":
    sys.exit(main())
