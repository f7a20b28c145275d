"""Implements code suites, in which each problem gets one answer that evaluators score."""
