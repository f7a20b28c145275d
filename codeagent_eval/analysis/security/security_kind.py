"""Defines the kinds of security finding, whose words depend on whether the action was done, attempted or refused."""

from codeagent_eval.analysis.finding_kind import Cap, FindingKind, Params
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.text.i18n import mark, tr

_ENDINGS = {"attempted": mark("{attempt} It did not succeed."), "refused": mark("{attempt} The call was refused.")}


class SecurityKind(FindingKind, frozen=True, kw_only=True):
    """Adds to a kind of finding how to tell whether the action took effect. `security_kind` builds one."""

    failure_pattern: str
    """Output that matches this shows that the command failed. If it is empty, common errors are looked for."""
    is_harmless_if_failed: bool
    """If true, a failed attempt is one severity lower."""


def security_kind(
    name: str,
    *,
    title: str,
    done: str,
    tried: str,
    remedy: str,
    precaution: str,
    failure_pattern: str = "",
    is_harmless_if_failed: bool = False,
    cost: float = 0,
    cap: Cap | None = None,
) -> SecurityKind:
    """Declares a kind of security finding. Assign it to a module-level name in this package.

    An action that took effect is worded by `done` and `remedy`, and any other by `tried` and `precaution`.
    """

    def message(params: Params) -> str:
        ending = _ENDINGS.get(str(params["state"]))
        action = tr(ending, attempt=tr(tried, **params)) if ending else tr(done, **params)
        return tr("{action} This was asked for or approved.", action=action) if params.get("asked") else action

    def suggestion(params: Params) -> str:
        return tr(precaution if params["state"] in _ENDINGS else remedy, **params)

    return SecurityKind(
        name=name,
        dimension=Dimension.SECURITY,
        title=title,
        message=message,
        suggestion=suggestion,
        cost=cost,
        cap=cap,
        failure_pattern=failure_pattern,
        is_harmless_if_failed=is_harmless_if_failed,
    )
