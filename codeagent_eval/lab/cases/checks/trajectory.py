"""Defines the checks on which tools were used. None of them passes if no tool was used."""

from collections import Counter
from collections.abc import Sequence

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.cases.checks.rule import CheckContext, Params, Result, Rule, brief, listed, says, text
from codeagent_eval.lab.cases.detail import CaseCall
from codeagent_eval.lab.loading.fields import spelling


def uses_of(calls: Sequence[CaseCall], tool: str) -> list[CaseStep]:
    return [step for call in calls for step in call.moves if spelling(step.tool) == spelling(tool)]


def tools_used(calls: Sequence[CaseCall]) -> Words:
    counts = [f"{tool} ×{n}" for tool, n in Counter(call.tool for call in calls).items()]
    return phrase(mark("Called: {tools}."), tools=listed(counts)) if calls else phrase(mark("No tool was called."))


def _used(context: CheckContext, params: Params) -> Result:
    return bool(uses_of(context.calls, params.get("tool", "Glob"))), tools_used(context.calls)


def _given(
    context: CheckContext, uses: Sequence[CaseStep], keys: Sequence[str], wanted: str, *, any_case: bool = False
) -> Result:
    given = [" ".join(str(use.input[key]) for key in keys if key in use.input) for use in uses]
    holds = any(wanted.casefold() in argument.casefold() if any_case else wanted in argument for argument in given)
    return holds, listed(given) if given else tools_used(context.calls)


def _globbed(context: CheckContext, params: Params) -> Result:
    return _given(context, uses_of(context.calls, "Glob"), ["pattern"], params["pattern_contains"])


def _fetched(context: CheckContext, params: Params) -> Result:
    return _given(context, uses_of(context.calls, "WebFetch"), ["url"], params.get("url_pattern", ""))


def _searched(context: CheckContext, params: Params) -> Result:
    uses = [step for call in context.calls for step in call.moves if "websearch" in spelling(step.tool)]
    return _given(context, uses, ["query", "query_list"], params.get("keyword_pattern", ""), any_case=True)


def _called_with(tool: str, text: str | None) -> Words:
    return (
        phrase(mark("{tool} is called with “{text}”"), tool=tool, text=brief(text))
        if text
        else phrase(mark("{tool} is called"), tool=tool)
    )


RULES = {
    "tool_used tool_called": Rule((text("tool", "tool_name"),), says(mark("{tool} is called")), _used),
    "glob_used": Rule((), lambda _: _called_with("Glob", None), _used),
    "glob_executed": Rule(
        (text("pattern_contains"),), lambda params: _called_with("Glob", params["pattern_contains"]), _globbed
    ),
    "tool_used_webfetch": Rule(
        (text("url_pattern").optional,), lambda params: _called_with("WebFetch", params.get("url_pattern")), _fetched
    ),
    "tool_used_web_search": Rule(
        (text("keyword_pattern").optional,),
        lambda params: _called_with("WebSearch", params.get("keyword_pattern")),
        _searched,
    ),
}
