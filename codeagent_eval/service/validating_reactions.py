"""Measures the rules' reading of reactions against labelled prompts."""

from pathlib import Path

from msgspec import Struct

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions import read_reactions
from codeagent_eval.analysis.reactions.accuracy import ReactionScore, confusion_of, score_of, session_digest
from codeagent_eval.analysis.reactions.model import fitted_model
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views.labelled import named_sessions
from codeagent_eval.library.views.labelled_reactions import positions_by_time, read_reaction_labels
from codeagent_eval.service.validating import Skipped


class ReactionValidation(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the result of `validate --reactions`. Its JSON is a public contract."""

    n: int
    sessions: int
    fitted_on: int
    """This counts the prompts from sessions that the shipped model was fitted on. Figures for those are too high."""
    unmatched: int
    """This counts the rows at whose time no request but the first begins. They are scored as read to be `none`."""
    disputed: int
    machine: int
    defect: ReactionScore
    redirect: ReactionScore
    none: ReactionScore
    confusion: dict[Reaction, dict[Reaction, int]]
    """It counts the prompts by label, and then by reading."""
    skipped: list[Skipped]


def validate_reactions(folder: Path, labels_file: Path, cancel: CancelToken) -> ReactionValidation:
    """Reads the files themselves, calls no model, and stores nothing in the library."""
    labels = read_reaction_labels(labels_file)
    fitted_sessions = set(fitted_model().fitted_on)
    skipped: dict[str, str] = {}
    pairs: list[tuple[Reaction, Reaction]] = []
    sessions = fitted_on = unmatched = 0
    for prompts, session in named_sessions(folder, labels.sessions, skipped):
        cancel.check()
        context = DetectorContext(session)
        readings = read_reactions(context)
        positions = positions_by_time(context.requests)
        sessions += 1
        if session_digest(session.native_id) in fitted_sessions:
            fitted_on += len(prompts.reactions)
        for timestamp, label in prompts.reactions.items():
            reading = readings[positions[timestamp]] if timestamp in positions else None
            unmatched += reading is None
            pairs.append((label, reading.reaction if reading else Reaction.NONE))
    if not pairs:
        name, reason = next(iter(skipped.items()))
        raise InputError(tr("No labelled session could be scored. {name}: {reason}", name=name, reason=reason))
    if unmatched == len(pairs):
        raise InputError(
            tr("No timestamp in {path} is that of a later prompt. Write Unix milliseconds.", path=labels_file)
        )
    confusion = confusion_of(pairs)
    return ReactionValidation(
        n=len(pairs),
        sessions=sessions,
        fitted_on=fitted_on,
        unmatched=unmatched,
        disputed=labels.disputed,
        machine=labels.machine,
        defect=score_of(Reaction.DEFECT, confusion),
        redirect=score_of(Reaction.REDIRECT, confusion),
        none=score_of(Reaction.NONE, confusion),
        confusion=confusion,
        skipped=[Skipped(name, reason) for name, reason in skipped.items()],
    )
