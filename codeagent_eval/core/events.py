"""What travels on the event bus."""

from msgspec import Struct

from codeagent_eval.core.evaluation import Evaluation, Fallback, Review, Tier


class Event(Struct, frozen=True):
    pass


class IndexProgress(Event, frozen=True):
    done: int
    total: int


class SearchProgress(Event, frozen=True):
    done: int
    total: int


class SyntaxProgress(Event, frozen=True):
    done: int
    total: int


class SourceChanged(Event, frozen=True):
    path: str


class Notice(Event, frozen=True):
    """Something went wrong without stopping the operation."""

    message: str


class EvaluationEvent(Event, frozen=True):
    session_id: str


class TierStarted(EvaluationEvent, frozen=True):
    tier: Tier


class ReviewerAnswered(EvaluationEvent, frozen=True):
    review: Review


class TierFailed(EvaluationEvent, frozen=True):
    fallback: Fallback


class EvaluationFinished(EvaluationEvent, frozen=True):
    result: Evaluation
