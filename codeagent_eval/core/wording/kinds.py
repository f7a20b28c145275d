"""Forwards to `analysis.kinds` until its last importers have moved there. Do not import it in new code."""

import importlib
from collections.abc import Callable
from typing import Any

_kinds = importlib.import_module("codeagent_eval.analysis.kinds")
title: Callable[[str], str] = _kinds.title
message: Callable[[Any], str] = _kinds.message
suggestion: Callable[[Any], str] = _kinds.suggestion
status_title: Callable[[Any], str] = _kinds.status_title
status_meaning: Callable[[Any], str] = _kinds.status_meaning
band: Callable[[Any], str] = _kinds.band
ending: Callable[[Any, Any], list[str]] = _kinds.ending
