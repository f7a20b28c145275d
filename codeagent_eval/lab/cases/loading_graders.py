"""Reads a case's graders. A check that is well formed but that nothing can pass is kept, with a warning, and fails."""

from typing import Any

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import CaseCheck, RequiredCall, ValueMatch, leaves_workspace
from codeagent_eval.lab.cases.checks.catalogue import ANY_OF, RULES, USUAL_NAMES, check_named
from codeagent_eval.lab.cases.checks.data import EXPECTED
from codeagent_eval.lab.cases.checks.rule import Rule
from codeagent_eval.lab.cases.nodes import Node
from codeagent_eval.lab.cases.required_calls import MODES, unknown_mode
from codeagent_eval.lab.cases.workspace import outside
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import find_key, nearest, quoted, spelling

MAX_CHECKS = 500


class Graders:
    """Collects the checks and required calls of a case's file, with warnings about them."""

    def __init__(self, top: Node) -> None:
        self.checks: list[CaseCheck] = []
        self.required_calls: list[RequiredCall] = []
        self.warnings: list[str] = []
        self._count = 0
        for key in ("graders", "grader"):
            for grader in top.children((key,), MAX_CHECKS):
                self._add_grader(grader)
        self.checks += map(self._check, top.children(("golden_check",), MAX_CHECKS))
        if not (self.checks or self.required_calls):
            raise top.fault(tr("“graders” is missing, or has no check. Add one."))

    def _add_grader(self, node: Node) -> None:
        kind = node.take(("type",), values.label, "tool_calls" if node.key(("required",)) else "state_check")
        key = {"statecheck": "checks", "toolcalls": "required"}.get(spelling(kind))
        if key is None:
            raise node.fault(tr("“type” is {type}. Write state_check or tool_calls.", type=quoted(kind)))
        if node.key((key,)) is None:
            raise node.missing((key,))
        if key == "checks":
            self.checks += map(self._check, node.children((key,), MAX_CHECKS))
        else:
            self.required_calls += map(self._required, node.children((key,), MAX_CHECKS))
        if node.key(("checks", "required")):
            raise node.fault(tr("“checks” and “required” belong to two graders. Give each its own."))

    def _check(self, node: Node) -> CaseCheck:
        self._count += 1
        if self._count > MAX_CHECKS:
            raise node.fault(tr("the case has over {n} checks. Split it.", n=MAX_CHECKS))
        written = node.need(("check", "type"), values.label)
        description = node.take(("description",), values.text, "")
        name = check_named(written)
        params = node.child("params") or Node({}, node.source, node.below("params"))
        if name is None:
            near = nearest(written, USUAL_NAMES)
            flaw = tr("There is no check {name}.", name=quoted(written))
            flaw = join_sentences(flaw, tr("Did you mean {near}?", near=quoted(near)) if near else "")
            self._warn(node, flaw)
            return CaseCheck(one_line(written, 80), description=description, flaw=flaw)
        if name == ANY_OF:
            holder = node if node.key(("checks",)) else params
            if not (nested := list(map(self._check, holder.children(("checks",), MAX_CHECKS)))):
                raise params.missing(("checks",))
            return CaseCheck(name, description=description, nested=nested)
        read = _params(RULES[name], params)
        for key in params.left:
            self._warn(params, tr("{name} does not use {key}.", name=name, key=quoted(key)))
        paths = [
            path for param in RULES[name].params if param.is_path for path in values.items(read.get(param.name, []))
        ]
        flaw = next((str(outside(path)) for path in paths if leaves_workspace(path)), "")
        if flaw:
            self._warn(params, flaw)
        return CaseCheck(name, read, description, flaw=flaw)

    def _required(self, node: Node) -> RequiredCall:
        tool = node.need(("tool",), values.label)
        description = node.take(("description",), values.text, "")
        params = {}
        for name, value in node.take(("params",), values.mapping, dict[str, Any]()).items():
            if not (isinstance(value, dict) and (find_key(value, ("match", "value")))):
                params[name] = ValueMatch("exact", value)
                continue
            term = Node(value, node.source, node.below(f"params.{one_line(name, 60)}"))
            mode = term.take(("match",), values.label, "exact").lower()
            params[name] = ValueMatch(
                mode, None if mode == "any" else term.need(("value",), values.data, may_be_empty=True)
            )
            if mode not in MODES:
                self._warn(term, unknown_mode(mode))
        return RequiredCall(tool, params, description)

    def _warn(self, node: Node, words: str) -> None:
        self.warnings.append(f"{node.trail}: {words}")


def _params(rule: Rule, node: Node) -> dict[str, Any]:
    read = {}
    for param in rule.params:
        if param is EXPECTED and (key := node.key(param.names)):  # Here a null is a value.
            read[param.name] = node.pop(key)
        elif param.is_needed:
            read[param.name] = node.need(param.names, param.read, may_be_empty=param.name == "expected")
        elif (value := node.take(param.names, param.read, "")) != "":
            read[param.name] = value
    if rule.one_of and read.keys().isdisjoint(rule.one_of):
        raise node.fault(tr("give {first} or {second}.", first=quoted(rule.one_of[0]), second=quoted(rule.one_of[1])))
    return read
