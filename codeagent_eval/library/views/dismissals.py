"""Finds the stored dismissals that belong to a finding. This can run in a child process."""

from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection


def ids_to_restore(library_ref: LibraryRef, session_id: str, finding_ids: list[str]) -> list[str]:
    """Returns these ids, with any others under which the same findings were dismissed."""
    # These are imported here so that start-up does not wait for the detectors.
    from codeagent_eval.analysis.session_analysis import analyse
    from codeagent_eval.grading.finding_ids import with_other_ids

    conditions = inspection.conditions_of(library_ref, session_id)
    if conditions.dismissed.issubset(finding_ids):
        return finding_ids
    session, _ = inspection.load(library_ref, session_id)
    analysis = analyse(session, conditions)
    return with_other_ids(finding_ids, analysis.findings, analysis.context, conditions.dismissed)
