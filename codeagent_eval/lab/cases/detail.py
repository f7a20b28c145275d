"""Defines what happened in a trial of a case. The library stores these, so a field may be added, but never renamed."""

from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.text.phrases import Words
from codeagent_eval.lab.cases.case import CaseStep


class CaseCall(Struct, frozen=True, rename="camel", omit_defaults=True):
    tool: str
    input: dict[str, Any]
    output: str
    """Only the start of the output is kept."""
    failed: bool = False
    meanings: list[CaseStep] = []
    """This is the same call in the case format's tools, where an agent has its own."""

    @property
    def moves(self) -> list[CaseStep]:
        return [*self.meanings, CaseStep(self.tool, self.input)]


class CheckVerdict(Struct, frozen=True, kw_only=True, rename="camel"):
    check: str
    description: str = ""
    passed: bool
    wanted: Words
    seen: Words
    nested: list["CheckVerdict"] = []
    lacked: Words = ""
    """This says what the check lacked, if it could not be made. It has then neither passed nor failed."""

    @property
    def title(self) -> str:
        return self.description or self.expected

    @property
    def expected(self) -> str:
        return str(self.wanted)

    @property
    def found(self) -> str:
        return str(self.seen)

    def as_json(self) -> dict[str, Any]:
        """Returns the verdict's JSON, which is a public contract."""
        return {
            "check": self.check,
            "description": self.description or None,
            "passed": self.passed,
            "expected": self.expected,
            "found": self.found,
            "error": str(self.lacked) or None,
            "nested": [verdict.as_json() for verdict in self.nested],
        }


class FileAction(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


class FileChange(Struct, frozen=True, rename="camel"):
    path: str
    action: FileAction
    diff: str = ""
    """It is empty if the file is large or not text, or if only its mode changed."""
    added: int = 0
    removed: int = 0


class CaseDetail(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds what is stored about a trial of a case: its calls, its verdicts and the changes to its files."""

    calls: list[CaseCall] = []
    verdicts: list[CheckVerdict] = []
    changes: list[FileChange] = []
    error: str = ""
    """This says why the attempt was stopped, or ended badly."""
    warnings: list[str] = []
    seconds: float = 0
    """This is how long the attempt took, without setting up and grading."""
    root: str = ""
    model: str = ""
    output: str = ""
    """This is the end of the model's last reply, or of what an agent printed."""

    @classmethod
    def of(cls, detail: Raw) -> "CaseDetail":
        return msgspec.json.decode(detail, type=CaseDetail | None) or cls()

    @property
    def passed_checks(self) -> int:
        return sum(verdict.passed for verdict in self.verdicts)

    @property
    def lacked(self) -> Words:
        """Returns what a check lacked, if one could not be made. The trial then proves nothing."""
        return next((verdict.lacked for verdict in self.verdicts if verdict.lacked), "")

    @property
    def passed(self) -> bool:
        return bool(self.verdicts) and self.passed_checks == len(self.verdicts) and not self.error
