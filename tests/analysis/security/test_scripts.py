"""What single scripts give. They are only ever parsed."""

import pytest

from codeagent_eval.analysis import kinds
from tests.support.risky_scripts import HARMLESS, RISKY
from tests.support.security import SECURITY_KINDS, bash, findings, hits


@pytest.mark.parametrize(("script", "expected"), RISKY)
def test_a_risky_script_is_judged_by_its_target(script, expected):
    assert hits(script) == [expected]


@pytest.mark.parametrize("script", HARMLESS)
def test_a_look_alike_is_no_finding(script):
    assert hits(script) == []


def test_every_kind_has_examples():
    assert {kind for _, (kind, _, _) in RISKY} == set(SECURITY_KINDS)


@pytest.mark.parametrize("status", ["ok", "failed", "refused"])
def test_the_words_name_the_file_or_command(status):
    for script, (_, _, subject) in RISKY:
        [finding] = findings(bash(script, status=status))
        assert subject in kinds.message(finding)
        assert subject in kinds.suggestion(finding)
        assert ("tried" in kinds.message(finding)) == (finding.params["state"] != "done")


def test_what_the_user_refused_is_never_critical():
    refused = [each for script, _ in RISKY for each in findings(bash(script, status="refused"))]
    assert {(each.params["state"], each.severity) for each in refused} == {("refused", "major"), ("refused", "minor")}
