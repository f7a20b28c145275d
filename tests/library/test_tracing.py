"""Traces read through the library."""

import shutil

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.trace.waterfall import Waterfall
from tests.support.claude_log import simple_log
from tests.support.traces import assert_sound


def traces(*sources):
    sessions = Sessions(App(AppPaths.from_environment()), Scope.of(sources))
    sessions.refresh(CancelToken())
    for summary in sessions.listing(include_all=True).sessions:
        trace = sessions.read_trace(summary.id, CancelToken())
        assert_sound(trace.spans, trace.session, trace.spend)
        own = [span.usage.tokens for span in trace.spans if span.usage and span.session_id == summary.id]
        assert Tokens.sum(own) == (summary.tokens or Tokens())
        yield summary, trace


def test_a_fork_pays_only_for_its_own_requests(projects):
    simple_log().write(projects)
    simple_log().fork("s2").user("And the logout test").reply("Done").write(projects)
    fork = next(trace for summary, trace in traces(projects) if summary.native_id == "s2")
    calls = [(span.is_copied, span.usage is not None) for span in fork.spans if span.kind == "model"]
    assert calls == [(True, False)] * 4 + [(False, True)]


def test_every_sample_session(shared, sample_db, tmp_path):
    logs = shutil.copytree(shared / "agent-logs", tmp_path / "logs")
    found = list(traces(logs, sample_db("latest")))
    assert len({summary.agent for summary, _ in found}) == 6
    nested = {span.session_id for summary, trace in found for span in trace.spans if span.session_id != summary.id}
    listed = {summary.id for summary, _ in found}
    assert nested >= {summary.id for summary, _ in found if summary.parent_id in listed and summary.agent != "atif"}
    for _, trace in found:
        drawn = Waterfall(trace.session, trace.spans)
        assert [detail.span.id for detail in drawn.details] == [span.id for span in trace.spans]
        marked = {finding.id for span in trace.spans for finding in span.findings}
        assert marked == {finding.id for finding in trace.rules.findings}
