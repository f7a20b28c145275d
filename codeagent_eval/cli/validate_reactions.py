"""Runs `validate --reactions`, and writes its report."""

from pathlib import Path
from typing import TYPE_CHECKING

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.text.formatting import UNKNOWN
from codeagent_eval.core.text.i18n import tr

# This loads NumPy, which other commands do not need.
if TYPE_CHECKING:
    from codeagent_eval.service.validating_reactions import ReactionValidation


def print_reaction_validation(context: CommandContext, folder: Path, labels: Path) -> None:
    from codeagent_eval.service.validating_reactions import validate_reactions

    with progress.spinner():
        validation = validate_reactions(folder, labels, context.cancel)
    context.warn(
        [tr("Skipped {name}: {reason}", name=skipped.name, reason=skipped.reason) for skipped in validation.skipped]
    )
    context.emit(validation, lambda: _report(validation))


def _report(validation: "ReactionValidation") -> str:
    heading = tr(
        "Prompts: {n}. Sessions: {sessions}. Left out: {disputed} disputed, {machine} not written by a person.",
        n=validation.n,
        sessions=validation.sessions,
        disputed=validation.disputed,
        machine=validation.machine,
    )
    scores = [[tr("LABEL"), "N", tr("PRECISION"), tr("RECALL"), "F1"]]
    for reaction, score in zip(Reaction, (validation.defect, validation.redirect, validation.none), strict=True):
        scores.append([reaction, str(score.labelled), *map(_ratio, (score.precision, score.recall, score.f1))])
    confusion = [[tr("LABEL / READ AS"), *Reaction]]
    confusion += [[label, *map(str, readings.values())] for label, readings in validation.confusion.items()]
    return sections(heading, table(scores, "<>>>>"), table(confusion, "<>>>"), "\n".join(_notes(validation)))


def _notes(validation: "ReactionValidation") -> list[str]:
    if validation.fitted_on:
        fitted = tr(
            "The model was fitted on the sessions of {n} of these prompts, so these figures are too high. "
            "docs/reactions.md gives cross-validated ones.",
            n=validation.fitted_on,
        )
    else:
        fitted = tr("The model was fitted on none of these sessions.")
    if not validation.unmatched:
        return [fitted]
    return [fitted, tr("Rows that match no later prompt, and count as read to be none: {n}.", n=validation.unmatched)]


def _ratio(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"
