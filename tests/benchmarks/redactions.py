"""Counts what redaction hides in a folder of logs, measures its speed, and prints a seeded sample to read.

    python -m tests.benchmarks.redactions FOLDER [SEED [SIZE]]

It compares each text with its scrubbed copy, so it counts what a user would see, whichever rule was at work.
"""

import random
import sys
import time
from typing import NamedTuple

from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.scan import named_locations, scan

CONTEXT = 60


class Redaction(NamedTuple):
    before: str
    hidden: str
    after: str

    def __str__(self):
        return repr(f"{self.before}⟦{self.hidden[:100]}⟧{self.after}")


def sessions_in(folder):
    entries = sorted(scan(named_locations(folder), {}).entries, key=lambda each: each.path)
    return (each.session for each in read_entries(entries, {}, detail=True) if each.session)


def scrubbed_texts(session):
    """Yields each text of the session with its scrubbed copy. Arguments mostly repeat these, so they are left out."""
    scrubber = Scrubber(session)
    for step in session.steps:
        yield from ((text, scrubber.verbatim(text)) for text in (step.text, step.thinking))
    for call in session.calls:
        yield from zip(_texts(call), _texts(scrubber.whole_call(call)), strict=True)


def _texts(call):
    changes = [text for each in call.replacements for text in (each.old, each.new)]
    return [call.command or "", call.content or "", call.output, *changes]


def redactions(text, scrubbed):
    if text == scrubbed:
        return
    text = printable(text)
    first, *rest = printable(scrubbed).split(MASK)
    start = len(first)
    for number, kept in enumerate(rest, 1):
        end = len(text) - len(kept) if number == len(rest) else text.find(kept, start + 1)
        if text[start:end] != MASK:
            yield Redaction(text[max(0, start - CONTEXT) : start], text[start:end], text[end : end + CONTEXT // 2])
        start = end + len(kept)


def measure(sessions):
    """Returns the redactions, the megabytes of text and the seconds of CPU time."""
    found, size, seconds = [], 0, 0.0
    for session in sessions:
        started = time.process_time()
        pairs = list(scrubbed_texts(session))
        seconds += time.process_time() - started
        size += sum(len(text) for text, _ in pairs)
        found += [each for pair in pairs for each in redactions(*pair)]
    return found, size / 1e6, seconds


def main(folder, seed="1", size="100"):
    found, megabytes, seconds = measure(sessions_in(folder))
    for number, each in enumerate(random.Random(int(seed)).sample(found, min(int(size), len(found))), 1):
        print(number, each)
    print(f"{len(found)} redactions in {megabytes:.1f} MB of text, at {megabytes / seconds:.1f} MB/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
