"""Lists every check by its name. The names in one key of a family's `RULES` are aliases."""

from codeagent_eval.lab.cases.checks import commands, data, files, git, globs, greps, trajectory
from codeagent_eval.lab.loading.fields import spelling

ANY_OF = "any_of"
_FAMILIES = (files, data, commands, git, greps, globs, trajectory)
RULES = {name: rule for family in _FAMILIES for names, rule in family.RULES.items() for name in names.split()}
USUAL_NAMES = [*(names.split()[0] for family in _FAMILIES for names in family.RULES), ANY_OF]
_BY_SPELLING = {spelling(name): name for name in (*RULES, ANY_OF)}


def check_named(name: str) -> str | None:
    return _BY_SPELLING.get(spelling(name))
