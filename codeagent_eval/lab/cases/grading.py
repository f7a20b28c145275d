"""The one way in which a case is graded, whoever made the attempt."""

import logging
from collections.abc import Callable
from functools import partial

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, joined, phrase, words_of
from codeagent_eval.lab.cases import required_calls
from codeagent_eval.lab.cases.case import Case, CaseCheck, expanded
from codeagent_eval.lab.cases.checks.catalogue import ANY_OF, RULES
from codeagent_eval.lab.cases.checks.rule import CheckContext, Result
from codeagent_eval.lab.cases.detail import CheckVerdict
from codeagent_eval.lab.cases.workspace import ToolError

log = logging.getLogger(__name__)


def grade(case: Case, scene: CheckContext) -> list[CheckVerdict]:
    verdicts = [verdict_on(each, scene) for each in case.checks]
    for each in case.required_calls:
        test = partial(required_calls.test, scene, each)
        verdicts.append(_verdict("tool_calls", each.description, required_calls.wanted_of(each), test))
    return verdicts


def expects(check: CaseCheck) -> str:
    return str(wanted_of(check))


def wanted_of(check: CaseCheck) -> Words:
    if check.name == ANY_OF:
        return phrase(mark("One of: {checks}"), checks=joined("; ", list(map(wanted_of, check.nested))))
    return (
        RULES[check.name].expects(check.params)
        if check.name in RULES
        else phrase(mark("The check {name}"), name=check.name)
    )


def verdict_on(check: CaseCheck, scene: CheckContext) -> CheckVerdict:
    if check.flaw:
        return _verdict(check.name, check.description, wanted_of(check), lambda: (False, check.flaw))
    if check.name != ANY_OF:
        test = partial(RULES[check.name].test, scene, expanded(check.params, scene.workspace.root))
        return _verdict(check.name, check.description, wanted_of(check), test)
    nested = [verdict_on(each, scene) for each in check.nested]
    held = [each for each in nested if each.passed]
    found = joined("\n", [each.seen for each in held[:1] or nested])
    return CheckVerdict(
        check=ANY_OF,
        description=check.description,
        passed=bool(held),
        wanted=wanted_of(check),
        seen=found,
        nested=nested,
    )


def _verdict(name: str, description: str, expected: Words, test: Callable[[], Result]) -> CheckVerdict:
    try:
        passed, found = test()
    except ToolError as setback:
        passed, found = False, words_of(setback)
    except (AppError, Cancelled):
        raise
    except Exception as error:  # one odd file must not cost the other verdicts
        log.exception("A check failed unexpectedly")
        passed, found = False, phrase(mark("The check could not be made: {why}"), why=excerpt(repr(error), 200))
    seen = without_surrogates(found) if isinstance(found, str) else found  # a program may print half a character
    return CheckVerdict(check=name, description=description, passed=passed, wanted=expected, seen=seen)
