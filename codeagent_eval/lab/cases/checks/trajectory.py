"""Checks on which tools were used. None of them passes where no tool was."""

from collections import Counter
from collections.abc import Sequence

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.cases.checks.rule import CheckContext, Params, Result, Rule, brief, listed, says, text
from codeagent_eval.lab.cases.detail import CaseCall
from codeagent_eval.lab.loading.fields import spelling


def uses_of(calls: Sequence[CaseCall], tool: str) -> list[CaseStep]:
    return [move for call in calls for move in call.moves if spelling(move.tool) == spelling(tool)]


def tools_used(calls: Sequence[CaseCall]) -> Words:
    counts = [f"{tool} ×{n}" for tool, n in Counter(each.tool for each in calls).items()]
    return phrase(mark("Called: {tools}."), tools=listed(counts)) if calls else phrase(mark("No tool was called."))


def _used(scene: CheckContext, params: Params) -> Result:
    return bool(uses_of(scene.calls, params.get("tool", "Glob"))), tools_used(scene.calls)


def _given(
    scene: CheckContext, uses: Sequence[CaseStep], keys: Sequence[str], wanted: str, *, any_case: bool = False
) -> Result:
    given = [" ".join(str(each.input[key]) for key in keys if key in each.input) for each in uses]
    holds = any(wanted.casefold() in each.casefold() if any_case else wanted in each for each in given)
    return holds, listed(given) if given else tools_used(scene.calls)


def _globbed(scene: CheckContext, params: Params) -> Result:
    return _given(scene, uses_of(scene.calls, "Glob"), ["pattern"], params["pattern_contains"])


def _fetched(scene: CheckContext, params: Params) -> Result:
    return _given(scene, uses_of(scene.calls, "WebFetch"), ["url"], params.get("url_pattern", ""))


def _searched(scene: CheckContext, params: Params) -> Result:
    uses = [move for call in scene.calls for move in call.moves if "websearch" in spelling(move.tool)]
    return _given(scene, uses, ["query", "query_list"], params.get("keyword_pattern", ""), any_case=True)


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
