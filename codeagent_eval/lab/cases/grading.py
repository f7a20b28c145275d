"""Grades a case. The same code is used whoever made the attempt."""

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
from codeagent_eval.lab.cases.checks.rule import CheckContext, MissingToolError, Result
from codeagent_eval.lab.cases.detail import CheckVerdict
from codeagent_eval.lab.cases.workspace import ToolError

log = logging.getLogger(__name__)


def grade(case: Case, context: CheckContext) -> list[CheckVerdict]:
    verdicts = [verdict_on(check, context) for check in case.checks]
    for required in case.required_calls:
        test = partial(required_calls.test, context, required)
        verdicts.append(_verdict("tool_calls", required.description, required_calls.wanted_of(required), test))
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


def verdict_on(check: CaseCheck, context: CheckContext) -> CheckVerdict:
    if check.flaw:
        return _verdict(check.name, check.description, wanted_of(check), lambda: (False, check.flaw))
    if check.name != ANY_OF:
        test = partial(RULES[check.name].test, context, expanded(check.params, context.workspace.root))
        return _verdict(check.name, check.description, wanted_of(check), test)
    nested = [verdict_on(verdict, context) for verdict in check.nested]
    passing = [verdict for verdict in nested if verdict.passed]
    found = joined("\n", [verdict.seen for verdict in passing[:1] or nested])
    return CheckVerdict(
        check=ANY_OF,
        description=check.description,
        passed=bool(passing),
        wanted=wanted_of(check),
        seen=found,
        nested=nested,
        lacked="" if passing else next((verdict.lacked for verdict in nested if verdict.lacked), ""),
    )


def _verdict(name: str, description: str, expected: Words, test: Callable[[], Result]) -> CheckVerdict:
    lacked: Words = ""
    try:
        passed, found = test()
    except MissingToolError as missing:
        passed, found, lacked = False, missing.seen, missing.lacked
    except ToolError as failure:
        passed = False
        found = words_of(failure)
    except (AppError, Cancelled):
        raise
    except Exception as error:  # One odd file must not cost the other verdicts.
        log.exception("A check failed unexpectedly")
        passed = False
        found = phrase(mark("The check could not be made: {why}"), why=excerpt(repr(error), 200))
    seen = without_surrogates(found) if isinstance(found, str) else found  # A program may print a lone surrogate.
    return CheckVerdict(check=name, description=description, passed=passed, wanted=expected, seen=seen, lacked=lacked)
