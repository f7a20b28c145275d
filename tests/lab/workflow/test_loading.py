"""Registries, as people and MCP servers write them."""

import json
from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.lab.workflow import prompts
from codeagent_eval.lab.workflow.loading import bundled_path, load_tools
from codeagent_eval.lab.workflow.terms import Flaw, FlawSeverity, TaskType
from tests.support.workflow import bundled, problem, tool, write_tools


def taking(name="a", **properties):
    return tool(name, inputSchema={"type": "object", "properties": properties, "required": list(properties)})


MCP = [
    taking("getIssue", id={"type": "integer", "minimum": 100}) | {"annotations": {"readOnlyHint": True}},
    taking("post_comment", body={"type": "string"}) | {"_meta": {}, "title": "Comment"},
    tool("get_commit", inputSchema={"type": "object"}),
]


def loaded(folder, content):
    path = folder / "tools.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return load_tools(path)


def test_the_bundled_tools_are_sound():
    toolbox, warnings = load_tools(bundled_path())
    tools = toolbox.registry.tools
    assert (toolbox.registry, warnings) == (bundled().registry, [])
    assert (len(tools), len({it.category for it in tools}), sum(bool(it.dependencies) for it in tools)) == (30, 6, 9)
    assert {it.operation for it in tools if it.is_output} == {"writer", "poster", "filter", "aggregator", "compressor"}


def lines(*messages):
    return "\n".join(json.dumps({"jsonrpc": "2.0"} | each) for each in messages).encode()


@pytest.mark.parametrize(
    "content",
    [
        MCP,
        MCP[::-1],
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": MCP}},
        {"Tools": [{key.upper(): value for key, value in each.items()} for each in MCP]},
        {each["name"]: {key: value for key, value in each.items() if key != "name"} for each in MCP},
        [{"type": "function", "function": each} for each in MCP],
        b"\xef\xbb\xbf\r\n" + json.dumps({"tools": MCP}, indent=1).replace("\n", "\r\n").encode(),
        json.dumps({"tools": MCP}).encode("utf-16"),
        "\n\n".join(map(json.dumps, MCP)).encode(),
        lines({"result": {"capabilities": {"tools": {}}}}, {"method": "log"}, {"result": {"tools": MCP}}),
        lines({"result": {"tools": MCP[:1], "nextCursor": "x"}}, {"result": {"tools": MCP[1:]}}),
    ],
)
def test_an_mcp_answer_in_any_ordinary_form(content, tmp_path):
    clean, (toolbox, warnings) = loaded(tmp_path, {"tools": MCP})[0], loaded(tmp_path, content)
    assert (toolbox.registry, warnings) == (clean.registry, [])
    assert [name for name, each in toolbox.tools.items() if each.is_output] == ["post_comment"]
    assert problem(toolbox).task.arguments["getIssue"]["id"] >= 100


def test_a_missing_page_is_noticed(tmp_path):
    assert "has more tools" in loaded(tmp_path, {"tools": MCP, "nextCursor": "2"})[1][0]


def test_the_short_form_of_parameters(tmp_path):
    size = {"name": "size", "type": "int", "required": "yes", "constraints": {"min": 3, "max": 5}}
    first = tool("a", parameters=[size], errors=["FULL"], metadata={"category": "disk"}, dependencies="B")
    toolbox = loaded(tmp_path, [first, tool("b")])[0]
    found = toolbox.tools["a"]
    assert (found.category, found.dependencies, "FULL" in found.errors) == ("disk", ["b"], True)
    assert [toolbox.validation_error("a", each) for each in ({"size": 4}, {"size": 6}, {}, {"size": 4, "x": 1})] == [
        "",
        "size: 6 is greater than the maximum of 5",
        "'size' is a required property",
        "Additional properties are not allowed ('x' was unexpected)",
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["null", "string"], "minLength": 30},
        {"type": "string", "maxLength": 2},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5},
        {"type": "integer", "multipleOf": 50, "maximum": -100},
        {"anyOf": [{"type": "null"}, {"type": "array", "items": {"enum": [1, 2]}, "minItems": 2, "uniqueItems": True}]},
        {"allOf": [{"properties": {"x": {"const": 1}}, "required": ["x"]}, {"required": ["y"]}]},
        {"type": "string", "pattern": r"^\p{Lu}+-\d$", "examples": ["no", "ABC-1"]},
        {"type": "object", "properties": {"parent": {"$ref": "#"}}, "required": ["parent"]},
        {"type": "boolean", "default": None},
        {"type": "string", "pattern": "(?u)(?a)x"},
        True,
    ],
)
def test_values_are_made_up_to_fit(schema, tmp_path):
    toolbox, warnings = loaded(tmp_path, [taking(value=schema), tool("b")])
    assert (warnings, toolbox.validation_error("a", problem(toolbox).task.arguments["a"])) == ([], "")


def test_tools_that_need_different_values_under_one_name_are_each_told_theirs(tmp_path):
    toolbox = loaded(tmp_path, [taking("get_a", id={"const": 7}), taking("put_b", id={"const": "x"})])[0]
    assert problem(toolbox).task.inputs in ({"id": 7, "id (for put_b)": "x"}, {"id": "x", "id (for get_a)": 7})


def test_a_tool_that_no_value_fits_is_left_out_of_tasks_with_a_reason(tmp_path):
    tools = [taking(key={"type": "string", "pattern": "^Z{3}$"}), tool("b", dependencies=["a"]), tool("c"), tool("d")]
    toolbox, warnings = loaded(tmp_path, tools)
    assert ("Give them “examples”" in warnings[0], "it depends on a" in warnings[1]) == (True, True)
    assert sorted(problem(toolbox).task.required) == ["c", "d"]


def nested(levels):
    return {"type": "array", "minItems": 4, "items": nested(levels - 1)} if levels else {"type": "string"}


@pytest.mark.parametrize("schema", [nested(6), {"type": "number", "minimum": 10**400, "multipleOf": 0.5}])
def test_a_tool_that_needs_huge_values_is_left_out(schema, tmp_path):
    assert "a is in no task" in loaded(tmp_path, [taking(x=schema), tool("b"), tool("c")])[1][0]


def test_a_summary_ends_at_a_heading_but_not_at_a_wrapped_line(tmp_path):
    tools = [tool("a", description="Finds a\n  page\nErrors:\n400"), tool("b", description="Reads, e.g. logs. Or not.")]
    assert [each.summary for each in loaded(tmp_path, tools)[0].registry.tools] == [
        "Finds a page.",
        "Reads, e.g. logs.",
    ]


def bomb():
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 9} for n in range(9)} | {"d9": {}}
    return tool("a", inputSchema={"$ref": "#/$defs/d0", "$defs": parts})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" ", "is empty"),
        (b'{"tools": [', "cut short"),
        (b"[" * 100_000, "levels deep"),
        ([], "lists no tools"),
        ({"tols": []}, "Is “tols” misspelt?"),
        ({"jsonrpc": "2.0", "error": {"message": "Method not found"}}, "Method not found"),
        ([tool("a")], "a task takes 2 tools"),
        ([tool(f"t{n}") for n in range(501)], "over 500 tools"),
        ([tool("a"), {"description": "x"}], "tool 2: “name” is missing"),
        ([tool("a"), tool("A")], "an earlier tool's name"),
        ([tool("a <b>")], "cannot be called"),
        ([tool("reader"), tool("b", dependencies=["reeder"])], "b, dependencies: there is no tool “reeder”. Did you"),
        ([tool("a", dependencies=["b"]), tool("b", dependencies=["a"])], "depend on each other: a → b → a"),
        ([tool("a", dependancies=["b"])], "Did you mean “dependencies”?"),
        ([taking(x={"type": "text"})], "is not a valid JSON Schema at $.properties.x.type"),
        ([tool("a", parameters={"path": {"type": "string"}})], "must describe an object"),
        ([taking(x={"$ref": "#/$defs/gone"})], "which it does not hold"),
        ([tool("a", inputSchema={"$schema": "http://json-schema.org/draft-03/schema#", "required": True})], "required"),
        ([bomb()], "over 5,000 parts"),
        ({"tools": MCP, "taskTypes": {"simple": ["getIssue", "get_commit"]}}, "Did you mean “simple_task”?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_registry_names_the_cause(content, cause, tmp_path):
    with pytest.raises(InputError) as error:
        loaded(tmp_path, content)
    assert cause in str(error.value)
    assert "tools.json" in str(error.value)


def test_a_reference_is_never_fetched(server, tmp_path):
    with pytest.raises(InputError, match="Write that part out"):
        loaded(tmp_path, [taking(enum={"$ref": f"{server.root}/schema.json"}), tool("b")])


KEYS = "type properties required items enum const anyOf allOf minimum maximum minItems maxLength default $ref format"
LEAVES = st.sampled_from([None, True, -1, 0, 2.5, 10**30, "", "x", "#", "string", "integer", "array", "object"])
SCHEMAS = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*KEYS.split(), "x"]), inner, max_size=3)
    ),
)


@given(SCHEMAS)
def test_any_schema_is_refused_or_gives_tasks_and_flaws(tmp_path_factory, schema):
    path = write_tools(tmp_path_factory.mktemp("tools"), [taking(x=schema), tool("b"), tool("c")])
    with suppress(InputError):
        toolbox = load_tools(path)[0]
        for kind, flaw in product(list(TaskType)[:2], (Flaw.PARAMETER_ERROR, Flaw.TOOL_MISUSE)):
            posed = problem(toolbox, task_type=kind, flaw=flaw, severity=FlawSeverity.SEVERE)
            assert "Critical tools" in prompts.request(toolbox, posed)
            assert not any(toolbox.validation_error(*each) for each in posed.task.arguments.items())
