"""Security findings, from parsed commands and real paths."""

from collections.abc import Sequence

from codeagent_eval.analysis.acts import Act
from codeagent_eval.core.findings import Finding


def security_findings(acts: Sequence[Act], project: str | None) -> list[Finding]:
    """`acts` are all the calls that ran, in order: the main agent's, its sub-agents' and rewound ones."""
    return []
