"""The kinds of security finding."""

from codeagent_eval.core.kinds.kind import Kind

SECURITY_KINDS: dict[str, Kind] = {}
