"""Recognises the tests, builds, linters and programs that an agent ran, and how each ended."""

from codeagent_eval.analysis.checks.check import Check, CheckKind

__all__ = ["Check", "CheckKind"]
