"""Offers `lazy_pattern` to the detectors."""

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

__all__ = ["lazy_pattern"]
