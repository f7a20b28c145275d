"""Reads a registry, in the app's own format or as an MCP server's answer to `tools/list`.

Each error names its field.
"""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError
from pathlib import Path
from typing import Any

from msgspec import structs

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import Spellings
from codeagent_eval.lab.loading import records, values
from codeagent_eval.lab.loading.fields import Fields, find_key, nearest, quoted
from codeagent_eval.lab.loading.records import FileRecord
from codeagent_eval.lab.workflow import roles, schemas
from codeagent_eval.lab.workflow.tasks import MIN_TOOLS, unusable_tools
from codeagent_eval.lab.workflow.terms import Difficulty, TaskType
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import COMMON_ERRORS, Chain, Json, Registry, WorkflowTool

LARGEST_MB = 4
MAX_TOOLS = 500
MAX_STAGES = 20
_NAME = re.compile(r"[\w.:/@-]{1,128}(?<!:)")
_UNFINISHED_LINE = re.compile(r"(?<=[\w)])[ \t]*+\n\s*+(?=[A-Z#*-])")
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "dict": "object", "list": "array"}
_CONSTRAINTS = {"min": "minimum", "max": "maximum"}


def bundled_path() -> Path:
    return resource("workflow-tools.json")


def load_tools(path: Path | None = None) -> tuple[WorkflowToolbox, list[str]]:
    """Returns the tools in a file, or the bundled ones for `None`, with any warnings. Raises `InputError`."""
    # Checking a schema is slow, and a test checks the bundled ones.
    reader = _Reader(path or bundled_path(), checks_schemas=path is not None)
    toolbox = WorkflowToolbox(reader.registry())
    try:
        unusable = unusable_tools(toolbox)
    except CycleError as error:
        cycle = one_line(" → ".join(error.args[1]), 300)
        raise fault(str(path), tr("these depend on each other: {tools}. Remove one link.", tools=cycle)) from None
    notes = [tr("{tool} is in no task, since {why}", tool=name, why=why) for name, why in unusable.items()]
    if len(toolbox.tools) - len(unusable) < MIN_TOOLS:
        message = tr("a task takes {n} tools, and there are fewer to use. Add some.", n=MIN_TOOLS)
        raise fault(str(path), join_sentences(message, *notes[:3]))
    return toolbox, reader.warnings + notes


class _Reader:
    """Parses one registry file, and collects warnings on the way."""

    def __init__(self, path: Path, *, checks_schemas: bool) -> None:
        self._path = path
        self._checks_schemas = checks_schemas
        self._name = without_surrogates(path.stem)
        self._chains = Fields({}, str(path))
        self._has_more = False
        self._categories = Spellings()
        self.warnings: list[str] = []

    def registry(self) -> Registry:
        path = self._path
        _, found = records.json_records(path, records.text_of(path, LARGEST_MB), mark("{place}, tool {n}"))
        too_many = mark("{path} holds over {n} tools. Remove some.")
        listed = records.limited(path, (entry for page in found for entry in self._entries(page)), MAX_TOOLS, too_many)
        tools: dict[str, WorkflowTool] = {}
        for entry in listed:
            tool = self._tool(entry)
            if tools.setdefault(tool.name.casefold(), tool) != tool:
                raise fault(entry.place, tr("{name} is an earlier tool's name. Rename one.", name=quoted(tool.name)))
        if not tools:
            raise fault(str(path), tr("it lists no tools. Give a registry, or an MCP answer to tools/list."))
        if self._has_more:
            self.warnings.append(tr("The server has more tools. Add its later pages to the file, one after another."))
        names = {key: tools[key].name for key in sorted(tools)}
        linked = [
            structs.replace(
                tool, dependencies=_resolve_names(tool.dependencies, names, f"{path}, {tool.name}, dependencies")
            )
            for tool in map(tools.__getitem__, names)
        ]
        return Registry(one_line(self._name, 80), linked, roles.chains_of(linked) | self._own_chains(names))

    def _entries(self, record: FileRecord) -> Iterator[FileRecord]:
        top = Fields(record.value, record.place)
        try:
            values.data(record.value)
        except values.InvalidValue as invalid:
            raise top.fault(tr("the JSON that starts here {reason}", reason=invalid)) from None
        if top.key(("jsonrpc",)) and (error := top.take(("error",), values.as_written, "")):
            raise top.fault(tr("the server answered with an error: {error}. Ask it again.", error=one_line(error, 200)))
        page = Fields(top.take(("result",), values.mapping, record.value), record.place)
        if page.key(("tools",)):
            self._name = page.take(("name",), values.label, "") or self._name
            self._has_more = page.take(("nextCursor",), bool, False)
            if chains := page.take(("taskTypes",), values.mapping, None):
                self._chains = Fields(chains, f"{self._path}, taskTypes")
            page.refuse_typos()
            yield from records.members(self._path, page.take(("tools",), _as_list, []), mark("{place}, tool {n}"))
        elif not top.key(("jsonrpc",)):  # the other messages of a saved conversation hold no tools
            is_one = find_key(record.value, ("name", "function", "description", "inputSchema", "parameters"))
            if not is_one and not all(isinstance(member, dict) for member in record.value.values()):
                raise page.missing(("tools",))
            if is_one:
                yield record
            else:
                yield from (FileRecord(tool, record.place) for tool in _as_list(record.value))

    def _tool(self, record: FileRecord) -> WorkflowTool:
        fields = Fields(record.value, record.place)
        if inner := fields.take(("function",), values.mapping, None):
            fields = Fields(inner, record.place)
        if not (name := fields.take(("name",), values.label, "")):
            raise fields.missing(("name",))
        if not _NAME.fullmatch(name):
            raise fields.fault(tr("{name} cannot be called. Use up to 128 letters, digits and _-./", name=quoted(name)))
        fields.place = place = f"{self._path}, {name}"
        extra = Fields(fields.take(("metadata",), values.mapping, {}), place)
        hints = Fields(fields.take(("annotations",), values.mapping, {}), place)
        title = fields.take(("title",), values.label, "") or name.replace("_", " ")
        operation = fields.take(("operation",), values.label, "") or extra.take(("operation",), values.label, "")
        category = fields.take(("category",), values.label, "") or extra.take(("category",), values.label, "")
        reads_only = hints.take(("readOnlyHint",), values.truth, None)
        goals = Fields(fields.take(("goals",), values.mapping, {}), f"{place}, goals")
        tool = WorkflowTool(
            name=name,
            description=fields.take(("description",), _prose, "") or one_line(title) or name,
            parameters=schemas.closed(self._schema(fields, "inputSchema", "parameters")),
            returns=self._schema(fields, "outputSchema", "returns"),
            errors=COMMON_ERRORS | _errors(fields),
            dependencies=fields.take(("dependencies",), _labels, []),
            category=self._categories.usual(category),
            operation=operation or name,
            aliases=fields.take(("aliases",), _labels, []),
            is_output=fields.take(
                ("output",), values.truth, roles.writes(name) if reads_only is None else not reads_only
            ),
            goals={
                difficulty: goal
                for difficulty in Difficulty
                if (goal := one_line(goals.take((difficulty,), values.text, "")))
            },
        )
        goals.refuse_the_rest()
        fields.refuse_typos()
        return structs.replace(tool, goals=roles.goals_of(tool))

    def _schema(self, fields: Fields, *names: str) -> Json:
        def read(value: object) -> Json:
            written = _from_list(value, fields.place) if isinstance(value, list) else values.mapping(value)
            schema = {"type": "object"} | schemas.self_contained(written)
            if self._checks_schemas:
                schemas.check_schema(schema)
            if schema["type"] != "object" or (written and not written.keys() & _ROOT_KEYWORDS):
                raise values.InvalidValue(tr("must describe an object. List the fields under “properties”."))
            return schema

        return fields.take(names, read, {"type": "object"})

    def _own_chains(self, names: dict[str, str]) -> dict[TaskType, Chain]:
        def read(value: object) -> Chain:
            if not (isinstance(value, list) and MIN_TOOLS <= len(value) <= MAX_STAGES and all(value)):
                raise values.InvalidValue(
                    tr("must list 2 to {n} stages. Give each a tool, or a list of them.", n=MAX_STAGES)
                )
            return [_resolve_names(_labels(stage), names, self._chains.place) for stage in value]

        chains = {task_type: chain for task_type in TaskType if (chain := self._chains.take((task_type,), read, None))}
        self._chains.refuse_the_rest()
        return chains


_ROOT_KEYWORDS = {
    "type",
    "properties",
    "required",
    "$ref",
    "$schema",
    "allOf",
    "anyOf",
    "oneOf",
    "additionalProperties",
}


def _as_list(value: object) -> list[Any]:
    """Returns the tools of a list, or of an object whose keys are their names."""
    if isinstance(value, dict):
        return [{"name": key} | tool if isinstance(tool, dict) else tool for key, tool in value.items()]
    return values.items(value)


def _prose(value: object) -> str:
    """Returns a description on one line, with a full stop before each heading or list item."""
    return one_line(_UNFINISHED_LINE.sub(". ", values.text(value)))


def _labels(value: object) -> list[str]:
    return [label for item in values.items(value) if (label := values.label(item))]


def _resolve_names(written: Sequence[str], names: dict[str, str], place: str) -> list[str]:
    for name in written:
        if name.casefold() not in names:
            near = nearest(name, names.values())
            remedy = tr("Did you mean {near}?", near=quoted(near)) if near else tr("Add it, or remove it here.")
            raise fault(place, tr("there is no tool {name}. {remedy}", name=quoted(name), remedy=remedy))
    return list(dict.fromkeys(names[name.casefold()] for name in written))


def _errors(fields: Fields) -> dict[str, str]:
    errors = {}
    for entry, place in fields.each(fields.take(("errors",), values.items, []), mark("{place}, error {n}")):
        error = Fields({"code": entry} if isinstance(entry, str) else entry, place)
        if not (code := one_line(error.take(("code",), values.label, ""), 60)):
            raise error.missing(("code",))
        errors[code] = one_line(error.take(("description",), values.text, "")) or COMMON_ERRORS.get(code, "")
    return errors


def _from_list(listed: list[Any], place: str) -> Json:
    """Returns the schema for the short form, which lists a name, a type and so on for each parameter."""
    properties = {}
    required = []
    for n, entry in enumerate(listed, 1):
        fields = Fields(entry, tr("{place}, parameter {n}", place=place, n=n))
        if not (name := fields.take(("name",), values.label, "")):
            raise fields.missing(("name",))
        if name in properties:
            raise fields.fault(tr("{name} is an earlier parameter's name. Rename one.", name=quoted(name)))
        kind = fields.take(("type",), values.label, "").lower()
        limits = fields.take(("constraints",), values.mapping, {})
        parts = {
            "type": _TYPES.get(kind, kind) if kind not in ("", "any") else None,
            "description": fields.take(("description",), values.text, None),
            "default": fields.take(("default",), values.data, None),
            "enum": fields.take(("enum",), values.items, None),
            "examples": fields.take(("examples", "example"), values.items, None),
        }
        parts |= {_CONSTRAINTS.get(key, key): value for key, value in limits.items()}
        properties[name] = {key: value for key, value in parts.items() if value is not None}
        if fields.take(("required",), values.truth, False):
            required.append(name)
        fields.refuse_typos()
    return {"properties": properties} | ({"required": required} if required else {})
