"""What is public can grow, and can never change. The files in `surface/` list it, a line for each thing."""

import json
from datetime import date
from pathlib import Path

import click
import pytest
from msgspec import inspect

import codeagent_eval
from codeagent_eval.cli.commands import app
from codeagent_eval.cli.help import every_command
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.config.settings import Settings
from tests.support import comparing
from tests.support.cases import FIX, playing, write_case
from tests.support.claude_log import ClaudeLog
from tests.support.collector import Collector
from tests.support.lab import solve, write_answers, write_suite
from tests.support.model_server import Reply
from tests.support.monitored import days_ago
from tests.support.reworked import asking_log, fixed
from tests.support.shop import Shop
from tests.support.taught import INSTRUCTION, Taught

LISTINGS = Path(__file__).with_name("surface")
# The keys of these objects are data: names of models, tools or sources, or another format's fields.
OPEN = {"arguments", "draft", "input", "inputSchema", "labels", "params", "qualityAnalysis", "responseFormat"}
OPEN |= {"byKind", "bySource", "dimensions", "runtimes", "sources"}
# Each value of these holds the same figures as the object around it.
OPEN |= {"byDifficulty", "byFlaw", "byPrompt", "byReliability", "bySeverity", "byTaskType"}
TYPES = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "object"}


@pytest.fixture
def holds(tmp_path):
    def check(name, found):
        listing, fresh = LISTINGS / f"{name}.txt", tmp_path / f"{name}.txt"
        listed, found = set(listing.read_text(encoding="utf-8").splitlines()), set(found)
        nulls = {each.rpartition(" (")[0] for each in found}  # a null has no type, and says nothing beside one that has
        listed, found = listed - nulls, found - nulls
        fresh.write_text("".join(f"{each}\n" for each in sorted(listed | found)), encoding="utf-8")
        assert sorted(listed - found) == [], "These are public, and have gone or changed. Put them back."
        assert sorted(found - listed) == [], f"These are new. If they are to stay for good, copy {fresh} to {listing}."

    return check


class Shapes(set):
    """The path and type of each value in the JSON of the commands that it has run."""

    def __init__(self, cli):
        super().__init__()
        self._cli = cli

    def run(self, command, *arguments):
        value = self._cli.json(*command.split(), *arguments)
        self.update(f"{command}: {each}" for each in _paths(value, ""))
        return value


def _paths(value, path):
    if path and not path.endswith("[]"):
        yield f"{path} ({TYPES[type(value)]})" if value is not None else path
    if isinstance(value, list):
        for each in value:
            yield from _paths(each, f"{path}[]")
    elif isinstance(value, dict) and path.rpartition(".")[2] not in OPEN:
        for key, each in value.items():
            yield from _paths(each, f"{path}.{key}")


def _parameter(each):
    traits = [each.type.name, "required" * each.required, "repeatable" * (each.multiple or each.nargs == -1)]
    if isinstance(each.default, str | int | float) and each.default not in ("", False):
        traits.append(f"default {each.default}")
    return f"({', '.join(filter(None, traits))})"


def _commands():
    for context in every_command(click.Context(app, info_name="codeagent-eval")):
        path = " ".join(word for word in context.command_path.split() if not word.startswith("["))
        yield path
        params = context.command.params
        arguments = [each for each in params if isinstance(each, click.Argument)]
        for each in params:
            for name in [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts:
                yield f"{path}: {name} {_parameter(each)}"
                yield from (f"{path}: {name} = {choice}" for choice in getattr(each.type, "choices", ()))


def _settings(shape, path):
    match shape:
        case inspect.StructType(fields=fields):
            for each in fields:
                yield f"{path}.{each.encode_name}"
                yield from _settings(each.type, f"{path}.{each.encode_name}")
        case inspect.DictType(value_type=inner):
            yield from _settings(inner, f"{path}.*")
        case inspect.UnionType(types=types):
            for each in types:
                yield from _settings(each, path)
        case inspect.EnumType(cls=members):
            yield from (f"{path} = {each.value}" for each in members)


def test_commands_arguments_options_and_choices(holds):
    holds("commands", _commands())


def test_every_command_and_option_is_explained():
    commands = [each.command for each in every_command(click.Context(app))]
    options = [it for each in commands for it in each.params if isinstance(it, click.Option)]
    assert [each.name for each in (*commands, *options) if not each.help] == []
    assert [each.name for each in options if "default" in _parameter(each) and not each.show_default] == []


def test_settings_and_names(holds):
    names = [f"codeagent_eval.{each}" for each in codeagent_eval.__all__]
    holds("settings", [*names, *_settings(inspect.type_info(Settings), "settings")])


def test_the_json_of_sessions(cli, holds, tmp_path):
    shapes = Shapes(cli)

    def run(command, *arguments):
        return shapes.run(command, *arguments, "--demo")

    worst, *_, best = (each["id"] for each in run("sessions", "--sort", "worst"))
    finding = run("analyze", worst)["findings"][0]["id"]
    result = run("evaluate", worst)["id"]
    run("requests", worst)
    run("correct", worst, 1, "--verdict", "failed")
    run("correct", worst, 1, "--undo")
    run("history", worst)
    run("show", result)
    run("export", result)
    run("export", result, "--format", "md")
    run("export", result, "--output", tmp_path / "report.html")
    run("delete", result)
    run("diff", worst, best)
    run("usage")
    shapes.run("prices")
    run("metrics")
    run("metrics", "--output", tmp_path / "metrics.txt")
    with Collector() as collector:
        run("trace", worst, "--otlp", collector.url)
    run("mark", worst, "failed")
    run("mark", best, "worked")
    run("validate", "--marks")
    run("dismiss", worst, finding)
    run("review", worst)
    run("forget", best)
    shapes.run("launcher")
    holds("json-sessions", shapes)


def test_the_json_of_changes(cli, holds, projects, tmp_path):
    shapes, shop = Shapes(cli), Shop(tmp_path, projects)
    shop.draft.user("Tidy up").tool("Bash", command="sed -i s/a/b/ src/discount.py")
    shop.draft.tool("Bash", command="ruff format .").write(projects)
    shapes.run("changes", "tax")
    shapes.run("changes", "draft")
    holds("json-changes", shapes)


def test_the_json_of_the_overview(cli, holds, projects, tmp_path):
    shapes = Shapes(cli)
    fixed("fixed", days_ago(1)).write(projects)
    asking_log("asking").write(projects)
    ClaudeLog("busy", now_ms() - 10_000).user("Go").tool("Bash", command="make").write(projects)
    shapes.run("overview", "--project", "shop")
    shapes.run("overview", "--output", tmp_path / "overview.html")
    holds("json-overview", shapes)


def test_the_json_of_acting_on_lessons(cli, holds, projects, tmp_path, judge):
    shapes = Shapes(cli)
    Taught(tmp_path, projects).add(4, INSTRUCTION).add(1, hours=30)
    lesson = cli.json("lessons")[0]["id"]
    judge.script["other"] = Reply(json.dumps({"wording": "Install with `pnpm`."}))
    shapes.run("lesson reword", lesson)
    shapes.run("lesson dismiss", lesson)
    shapes.run("lesson apply", lesson, "--yes")
    shapes.run("lessons")
    shapes.run("lesson undo", lesson)
    shapes.run("dates add", date.today(), "Another model", "--project", "shop")
    shapes.run("dates list")
    shapes.run("dates remove", 1)
    holds("json-applying", shapes)


def test_the_json_of_judges(cli, holds, judge):
    shapes, (first, second, *_) = Shapes(cli), cli.sessions("--demo", "--sort", "worst")
    shapes.run("evaluate --dry-run", first, "--demo")
    shapes.run("evaluate", first, "--demo")
    shapes.run("bulk", second, "--demo")
    judge.script["other"] = comparing.prefers_first
    shapes.run("compare", "--task", "Mend it", "--session", first, "--session", second, "--demo")
    holds("json-judges", shapes)


@pytest.mark.usefixtures("backend")
def test_the_json_of_the_lab(cli, holds, server, tmp_path):
    shapes, model = Shapes(cli), ("--model", "openai/coder", "--api-base", server.url)
    suite, case, evaluator = write_suite(tmp_path, 1), write_case(tmp_path), tmp_path / "evaluator.json"
    evaluator.write_text(json.dumps({"type": "REGEX", "name": "Defines", "patterns": ["def"]}))
    shapes.run("lab evaluators", "--save", evaluator)
    server.script["other"] = solve
    shapes.run("lab code --dry-run", suite, *model)
    before = shapes.run("lab code", suite, *model, "--evaluator", "Defines")["id"]
    after = cli.json("lab", "code", suite, "--answers", write_answers(tmp_path, "mine", False))["id"]
    shapes.run("lab compare", before, after)
    for command in ("lab runs", "lab show", "lab show --trial 1", "lab resume", "lab export", "lab cancel"):
        shapes.run(command)
    shapes.run("lab delete", after)
    server.script["other"] = playing(FIX)
    shapes.run("lab case", case, *model)
    shapes.run("lab record", "--output", tmp_path / "copy.json")
    shapes.run("lab check", case)
    shapes.run("lab draft", "demo-question", "--demo")
    shapes.run("lab workflow", "--baseline", "--tests", "1")
    shapes.run("lab show --trial 1")
    shapes.run("lab workflow-stats")
    shapes.run("lab workflow-tools")
    found = Shapes(cli)
    found.run("doctor", "--demo")
    shapes |= {each.rpartition(" (")[0] or each for each in found}  # which values are known is up to the machine
    holds("json-lab", shapes)
