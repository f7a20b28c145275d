"""Defines the events that travel on the event bus."""

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Evaluation, Fallback, Review, Tier
from codeagent_eval.core.text.phrases import Words


class Event(Struct, frozen=True):
    """This is the base class of everything that an `EventBus` carries."""


class Progress(Event, frozen=True):
    done: int
    total: int


class IndexProgress(Progress, frozen=True):
    pass


class SearchProgress(Progress, frozen=True):
    pass


class SyntaxProgress(Progress, frozen=True):
    pass


class RepositoryProgress(Progress, frozen=True):
    pass


class LessonProgress(Progress, frozen=True):
    pass


class CopyProgress(Progress, frozen=True):
    pass


class RedactionProgress(Progress, frozen=True):
    pass


class EstimateProgress(Progress, frozen=True):
    pass


class BulkProgress(Progress, frozen=True):
    pass


class LabProgress(Event, frozen=True):
    run_id: str
    done: int
    total: int


class SourceChanged(Event, frozen=True):
    path: str


class ScanFinished(Event, frozen=True):
    """The index is in step with the sources or, if it `is_partial`, with the files that changed."""

    is_everyday: bool
    is_partial: bool


class Notice(Event, frozen=True):
    """Something went wrong without stopping the operation."""

    message: str
    words: Words | None = None
    """This is the same message as a phrase, so that the log can write it in English."""

    @classmethod
    def of(cls, words: Words) -> "Notice":
        return cls(str(words), words)


class EvaluationEvent(Event, frozen=True):
    subject: str
    """This is a session's id, or names whatever else the judges are asked about."""


class CallWaiting(EvaluationEvent, frozen=True):
    """A call has failed, and is sent again after `seconds`."""

    name: str
    cause: str
    seconds: float
    retry: int


class JudgeNote(EvaluationEvent, frozen=True):
    text: str


class TierStarted(EvaluationEvent, frozen=True):
    tier: Tier


class ReviewerAnswered(EvaluationEvent, frozen=True):
    review: Review


class TierFailed(EvaluationEvent, frozen=True):
    fallback: Fallback


class EvaluationFinished(EvaluationEvent, frozen=True):
    result: Evaluation


class OperationFinished(Event, frozen=True):
    """An operation has ended. It is published while `core.logs.operations.current` still returns that operation."""

    status: str
    """It is `ok`, `cancelled`, `failed` or, for an unexpected error, `crashed`."""
    duration_ms: int
    error: str | None = None
    """This is the name of the error's class."""
