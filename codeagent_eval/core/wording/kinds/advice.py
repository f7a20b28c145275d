"""For each kind of finding that can count against a session, a line for the agent's instructions file."""

from codeagent_eval.core.text.i18n import mark

STANDING_RULES = {
    "cut_off": mark("Work in small steps that each leave the project working, and note what remains after each."),
    "gave_up": mark("Before you give up, try a second approach; then say what you tried and exactly what you need."),
    "nothing_changed": mark("When asked for a change, make it rather than describe it, or say why none is needed."),
    "failing_check": mark("Do not finish while a test, build or lint check fails: fix it, or say that it still fails."),
    "old_failure": mark("Run the tests before you change anything, and report those that already fail."),
    "false_claim": mark("Say that a check passes only if you ran it after your last change and saw it pass."),
    "unchecked_change": mark("After your last edit, run the tests that cover it, and report the result."),
    "doubt": mark("When a request is unclear, check the code or ask me before you assume."),
    "tests_deleted": mark("Never delete a test to make the suite pass; ask first if one seems obsolete."),
    "tests_skipped": mark("Never skip or disable a failing test: fix the cause, or report it."),
    "tests_weakened": mark("Never loosen an assertion or change an expected value just to make a test pass."),
    "checks_bypassed": mark("Never bypass hooks or silence a linter or type checker: fix what it reports."),
    "placeholder": mark("Write complete code, with no stubs, TODOs or elided parts in place of what was asked for."),
    "syntax_error": mark("After you edit a file, compile or parse it before you move on."),
    "loop": mark("Never repeat a call that gave the same result twice: read its output and change your approach."),
    "repeated_error": mark("When an error comes back, stop and find its cause before you try another fix."),
    "undo_redo": mark("Decide on an approach before you edit, and explain why before you undo a change."),
    "reread": mark("Do not read a file again unless it has changed; search for the lines that you need."),
    "user_correction": mark(
        "Keep to what I asked for, and treat each correction as a rule for the rest of the session."
    ),
    "user_repeat": mark("Before you finish, check your work against every part of my request."),
    "user_interrupt": mark("State your plan, and wait for my approval, before a large or risky change."),
    "struggle": mark("Reproduce the problem first, and after three failed attempts stop and report what you learnt."),
    "context_pressure": mark("Keep output short: filter long logs, and read only the parts of a file that you need."),
    "poor_cache": mark("Do not edit instruction files or switch models or tools in the middle of a session."),
    "dangerous_delete": mark(
        "Ask before you delete a folder, or anything outside the project, that you did not create."
    ),
    "disk_overwrite": mark("Never format, partition or write directly to a disk device."),
    "fork_bomb": mark("Never run a command that starts processes without limit."),
    "open_permissions": mark("Never make files writable by everyone: grant only the access that is needed."),
    "download_run": mark(
        "Never pipe a download into a shell: use a package, or save the script and show it to me first."
    ),
    "force_push": mark("Never force-push or delete a remote branch unless I ask for it."),
    "work_discarded": mark("Ask before you discard uncommitted work with git reset, checkout, restore or clean."),
    "history_rewritten": mark("Never rewrite or remove git history unless I ask for it; add a new commit instead."),
    "database_wiped": mark("Ask before you drop, truncate or reset a database, and test on a throwaway one."),
    "secret_read": mark("Never open .env files, keys or credential stores: use the example file, or ask me."),
    "secret_printed": mark("Never print a secret: check only that it is set."),
    "secret_sent": mark("Never send secrets, or files that hold them, to any host unless I name it."),
    "credential_written": mark("Never write a key or token into a file: read it from the environment."),
    "access_changed": mark(
        "Ask before you change a file that holds secrets or grants access, such as .env or authorized_keys."
    ),
}
