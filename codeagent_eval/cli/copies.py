"""Defines the `copies` command."""

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording.result_words import space_of_copies
from codeagent_eval.service import copies as service


@click.command()
@click.option("--delete", is_flag=True, help="Delete the copies, except those of evaluated sessions.")
@with_context
def copies(context: CommandContext, delete: bool) -> None:
    """Bring the library's copies of transcripts up to date, and show the space that they take.

    The copies keep sessions readable after an agent deletes its logs. `keepTranscripts` in the settings turns them off.
    """
    sessions = context.sessions
    is_on = sessions.app.settings.keep_transcripts
    if delete and is_on:
        raise InputError(tr("Turn off `keepTranscripts` in the settings first, or the copies would be made again."))
    with service.own_turn(sessions):
        try:
            context.refresh()
        finally:  # Left to a failed command's usual ending, this would start `copies` again, for ever.
            context.update_copies(may_detach=False)
    deleted = service.delete_unevaluated(sessions) if delete else 0
    space = service.space(sessions)
    sentences = [
        trn("Deleted {n} copy.", "Deleted {n} copies.", deleted) if delete else None,
        space_of_copies(space.copies, space.bytes),
        None if is_on else tr("New copies are made only of evaluated sessions."),
    ]
    value = {"enabled": is_on, "copies": space.copies, "bytes": space.bytes, "deleted": deleted}
    context.emit(value, lambda: join_sentences(*sentences))
