"""Builds digests. A digest is the part of a session that a judge is shown: redacted, numbered and cut to size."""

from codeagent_eval.grading.digest.fitting import Digest, DigestSize, digest, shrinking_digests
from codeagent_eval.grading.digest.parts import further_parts
from codeagent_eval.grading.digest.source import DigestSource

__all__ = ["Digest", "DigestSize", "DigestSource", "digest", "further_parts", "shrinking_digests"]
