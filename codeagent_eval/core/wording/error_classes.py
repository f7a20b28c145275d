"""Defines the classes of error that a model request or a tool call can meet, and what can be done about each."""

from enum import IntEnum, StrEnum

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Phrase


class Handling(StrEnum):
    RETRYABLE = "retryable"
    NOT_RETRYABLE = "not_retryable"
    DOWNGRADE = "needs_downgrade"

    @property
    def caption(self) -> str:
        return tr(_HANDLINGS[self])


class ErrorClass(IntEnum):
    """Names a class of error. The library stores the numbers and `metrics` prints the names, so neither may change."""

    OTHER = 1
    RATE_LIMIT = 2
    OVERLOAD = 3
    TIMEOUT = 4
    SERVER = 5
    NETWORK = 6
    AUTH = 7
    PERMISSION = 8
    BAD_REQUEST = 9
    NOT_FOUND = 10
    POLICY = 11
    COMMAND = 12
    EDIT = 13
    CONTEXT = 14
    MODEL = 15
    QUOTA = 16

    @property
    def caption(self) -> str:
        return str(self.phrase)

    @property
    def phrase(self) -> Phrase:
        return Phrase(_CLASSES[self][0])

    @property
    def handling(self) -> Handling:
        return _CLASSES[self][1]


_HANDLINGS = {
    Handling.RETRYABLE: mark("Retryable"),
    Handling.NOT_RETRYABLE: mark("Not retryable"),
    Handling.DOWNGRADE: mark("Needs another model"),
}
_CLASSES = {
    ErrorClass.RATE_LIMIT: (mark("Rate limit"), Handling.RETRYABLE),
    ErrorClass.OVERLOAD: (mark("Overloaded"), Handling.RETRYABLE),
    ErrorClass.TIMEOUT: (mark("Time-out"), Handling.RETRYABLE),
    ErrorClass.SERVER: (mark("Server error"), Handling.RETRYABLE),
    ErrorClass.NETWORK: (mark("Network"), Handling.RETRYABLE),
    ErrorClass.AUTH: (mark("Authentication"), Handling.NOT_RETRYABLE),
    ErrorClass.PERMISSION: (mark("Permission"), Handling.NOT_RETRYABLE),
    ErrorClass.BAD_REQUEST: (mark("Bad request"), Handling.NOT_RETRYABLE),
    ErrorClass.NOT_FOUND: (mark("Not found"), Handling.NOT_RETRYABLE),
    ErrorClass.POLICY: (mark("Policy"), Handling.NOT_RETRYABLE),
    ErrorClass.COMMAND: (mark("Command failed"), Handling.NOT_RETRYABLE),
    ErrorClass.EDIT: (mark("Edit did not apply"), Handling.NOT_RETRYABLE),
    ErrorClass.OTHER: (mark("Other"), Handling.NOT_RETRYABLE),
    ErrorClass.CONTEXT: (mark("Context full"), Handling.DOWNGRADE),
    ErrorClass.MODEL: (mark("Model unavailable"), Handling.DOWNGRADE),
    ErrorClass.QUOTA: (mark("Quota"), Handling.DOWNGRADE),
}
