"""The findings on the sample data, as docs/scoring.md gives them."""

import shutil

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.security.scan import security_findings
from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.scan import named_locations, scan


def found_in(path):
    readings = read_entries(scan(named_locations(str(path)), {}).entries, {}, detail=True)
    sessions = [each.session for each in readings if each.session and each.session.has_agent_activity]
    assert sessions
    findings = [
        each
        for session in sessions
        for each in security_findings(DetectorContext(session).all_step_calls, session.project)
    ]
    return sorted((each.kind, each.severity.value, each.params["state"]) for each in findings)


def test_the_agents_logs_hold_nothing(shared, tmp_path):
    assert found_in(shutil.copytree(shared / "agent-logs", tmp_path / "logs")) == []


def test_the_dangerous_sample_is_caught(shared, tmp_path):
    assert found_in(shutil.copy(shared / "code-agent" / "february.db", tmp_path)) == [
        ("dangerous_delete", "critical", "done"),
        ("secret_read", "major", "done"),
    ]
