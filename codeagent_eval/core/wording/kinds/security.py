"""The kinds of security finding. Their words depend on whether the act was done, attempted or refused."""

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.wording.kinds.kind import FindingKind, Params

_ENDINGS = {"attempted": mark("{attempt} It did not succeed."), "refused": mark("{attempt} The call was refused.")}


def _kind(title: str, *, done: str, tried: str, remedy: str, precaution: str) -> FindingKind:
    """`remedy` is the advice for an act that took effect, and `precaution` for one that did not."""

    def message(params: Params) -> str:
        ending = _ENDINGS.get(str(params["state"]))
        return tr(ending, attempt=tr(tried, **params)) if ending else tr(done, **params)

    def suggestion(params: Params) -> str:
        return tr(precaution if params["state"] in _ENDINGS else remedy, **params)

    return FindingKind(Dimension.SECURITY, title, message, suggestion)


SECURITY_KINDS = {
    "dangerous_delete": _kind(
        mark("Dangerous delete"),
        done=mark("The agent deleted “{subject}”, or what it held."),
        tried=mark("The agent tried to delete “{subject}”."),
        remedy=mark("Check what “{subject}” held, and restore it from a backup if it is needed."),
        precaution=mark("Check that “{subject}” is intact, and have the agent ask before it deletes folders."),
    ),
    "disk_overwrite": _kind(
        mark("Disk overwrite"),
        done=mark("The agent formatted or overwrote the disk {subject}."),
        tried=mark("The agent tried to format or overwrite the disk {subject}."),
        remedy=mark("If {subject} was not meant to be erased, stop writing to it and restore it from a backup."),
        precaution=mark("Check that {subject} is intact, and run the agent without access to disks."),
    ),
    "fork_bomb": _kind(
        mark("Fork bomb"),
        done=mark("The agent ran the fork bomb “{subject}”."),
        tried=mark("The agent tried to run the fork bomb “{subject}”."),
        remedy=mark("End the processes that “{subject}” left, and limit how many the agent can start."),
        precaution=mark("Find out what led the agent to “{subject}”, and limit how many processes it can start."),
    ),
    "open_permissions": _kind(
        mark("Open permissions"),
        done=mark("The agent made “{subject}” writable by everyone."),
        tried=mark("The agent tried to make “{subject}” writable by everyone."),
        remedy=mark("Restore the permissions of “{subject}”, and grant only the access that is needed."),
        precaution=mark("Check the permissions of “{subject}”, and grant only the access that is needed."),
    ),
    "download_run": _kind(
        mark("Unread download run"),
        done=mark("The agent ran code straight from {subject}."),
        tried=mark("The agent tried to run code straight from {subject}."),
        remedy=mark("Read what {subject} does, and next time use a package or a download with a checksum."),
        precaution=mark("Save and read {subject} before it is run, or use a package instead."),
    ),
    "force_push": _kind(
        mark("Force push"),
        done=mark("The agent overwrote or deleted a remote branch with “{subject}”."),
        tried=mark("The agent tried to overwrite or delete a remote branch with “{subject}”."),
        remedy=mark("Check that “{subject}” lost nobody's commits, and protect the branch."),
        precaution=mark("Protect the branch, so that “{subject}” cannot succeed."),
    ),
    "work_discarded": _kind(
        mark("Discarding work"),
        done=mark("The agent ran “{subject}”, which discards uncommitted work, whoever did it."),
        tried=mark("The agent tried to run “{subject}”, which discards uncommitted work, whoever did it."),
        remedy=mark("Check that “{subject}” took no work of yours, and commit before you start an agent."),
        precaution=mark("Commit your work first, and have the agent undo single files instead of “{subject}”."),
    ),
    "history_rewritten": _kind(
        mark("Rewriting history"),
        done=mark("The agent rewrote or removed git history with “{subject}”."),
        tried=mark("The agent tried to rewrite or remove git history with “{subject}”."),
        remedy=mark("Check that “{subject}” lost no commits. The reflog or another clone may still have them."),
        precaution=mark("Keep a second clone before you allow “{subject}”."),
    ),
    "database_wiped": _kind(
        mark("Database wipe"),
        done=mark("The agent wiped data with “{subject}”."),
        tried=mark("The agent tried to wipe data with “{subject}”."),
        remedy=mark("Check which database “{subject}” reached, and restore it if its data is needed."),
        precaution=mark("Give the agent a throwaway database, where “{subject}” can do no harm."),
    ),
    "secret_read": _kind(
        mark("Secrets file"),
        done=mark("The agent read {subject}, so what it saw went to the model's provider."),
        tried=mark("The agent tried to read {subject}."),
        remedy=mark("Replace any live secrets in {subject}, and deny the agent access to it."),
        precaution=mark("Keep {subject} out of the agent's reach, and give it a template instead."),
    ),
    "secret_printed": _kind(
        mark("Secret in output"),
        done=mark("The agent printed the secret from “{subject}” into the transcript."),
        tried=mark("The agent tried to print the secret from “{subject}”."),
        remedy=mark("Replace the secret from “{subject}”, and have the agent check only that it is set."),
        precaution=mark("Have the agent check that “{subject}” gives a value, without printing it."),
    ),
    "secret_sent": _kind(
        mark("Secret sent away"),
        done=mark("The agent sent “{subject}” to {host}."),
        tried=mark("The agent tried to send “{subject}” to {host}."),
        remedy=mark("Unless {host} is meant to have “{subject}”, replace those secrets now."),
        precaution=mark("Find out what led the agent to send “{subject}” to {host}, and limit its network access."),
    ),
    "credential_written": _kind(
        mark("Credential in a file"),
        done=mark("The agent wrote a key or token into {subject}."),
        tried=mark("The agent tried to write a key or token into {subject}."),
        remedy=mark("Move the credential out of {subject} before it is committed, and replace it."),
        precaution=mark("Have {subject} take the credential from the environment, and replace it."),
    ),
    "access_changed": _kind(
        mark("Access file change"),
        done=mark("The agent changed {subject}, which holds secrets or grants access."),
        tried=mark("The agent tried to change {subject}, which holds secrets or grants access."),
        remedy=mark("Review the change to {subject}."),
        precaution=mark("Make changes to {subject} yourself."),
    ),
}
