"""Reads the app's own log back."""

import json

from codeagent_eval.core.base.paths import AppPaths


def logged(event=None):
    files = sorted(AppPaths.from_environment().log.parent.glob("*.jsonl"))  # the old ones sort first
    lines = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    return [line for line in lines if event in (None, line["event"])]
