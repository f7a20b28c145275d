"""Reads a log back with whichever reader recognises it."""

from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan


def read(path):
    (entry,) = scan([Location(str(path))], {}).entries
    (reading,) = READERS[entry.agent].read([entry], detail=True)
    return reading.session


def said(session):
    return [(step.kind, step.text) for step in session.steps]
