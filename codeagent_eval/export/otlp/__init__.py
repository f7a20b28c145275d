"""Sends a trace to an OpenTelemetry collector, by OTLP/HTTP. See docs/reference/exports.md.

The SDK's provider and exporter are not used: `OTEL_*` variables can make them sample or drop spans, and the
exporter does not say why a request failed, or that part of it was rejected.
"""
