"""The README and the manual agree with the code, and with each other."""

import importlib.util
import re
import shlex
from pathlib import Path

import click
import msgspec
import pytest

from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.config.settings import Settings, load_settings, unknown_keys_warning
from codeagent_eval.core.model.findings import Status
from codeagent_eval.lab.cases.checks.catalogue import USUAL_NAMES
from codeagent_eval.sources.registry import READERS

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
AGENT_PAGES = sorted((DOCS / "reference" / "agents").glob("*.md"))
FENCED = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture(scope="module")
def generator():
    spec = importlib.util.spec_from_file_location("command_docs", ROOT / "packaging" / "command_docs.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCED.sub("", text_of(page))


def blocks_of(page, language):
    return [body for name, body in FENCED.findall(text_of(page)) if name == language]


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose_of(page))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def keys_of(shape):
    if isinstance(shape, msgspec.inspect.StructType):
        return {key for field in shape.fields for key in (field.encode_name, *keys_of(field.type))}
    if isinstance(shape, msgspec.inspect.DictType):
        return keys_of(shape.value_type)
    return {key for each in getattr(shape, "types", ()) for key in keys_of(each)}


def fault_in(example, commands):
    """What is wrong with the words after `codeagent-eval`, if anything."""
    words = shlex.split(example.partition(" | ")[0], comments=True)
    name = next((each for each in (" ".join(words[:2]), words[0]) if each in commands), None)
    if name is None:
        return "no such command"
    command, rest = commands[name].command, words[len(name.split()) :]
    if isinstance(command, click.Group) and rest:
        return "no such command"
    known = {flag for each in command.params for flag in each.opts}
    return next((f"no {each}" for each in rest if each.startswith("--") and each not in known), None)


def test_the_command_page_is_up_to_date(generator):
    assert text_of(generator.PAGE) == generator.page(), "Run: python3 packaging/dev.py docs"


def test_only_the_window_lacks_json_as_that_page_says(generator):
    commands = {name: each.command for name, each in generator.commands().items()}
    lacking = {name for name, command in commands.items() if not any("--json" in each.opts for each in command.params)}
    assert lacking == {"gui", "dates", "lab", "lesson"}  # The last three are only groups of commands.


@each_page
def test_links_resolve(page):
    links = [each for each in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in each]
    assert [each for each in links if not resolves(page, each)] == []


def test_the_readme_lists_every_page():
    pages = {each.relative_to(ROOT).as_posix() for each in PAGES[1:] if each not in AGENT_PAGES}
    assert pages - set(re.findall(r"\]\((docs/[^)#]+)", text_of(PAGES[0]))) == set()


def test_the_sources_page_lists_every_agents_page():
    linked = set(re.findall(r"\]\(reference/agents/([^)#]+)\)", text_of(DOCS / "sources.md")))
    assert linked == {each.name for each in AGENT_PAGES}


@pytest.mark.parametrize("agent", [agent for agent, reader in READERS.items() if not reader.is_internal])
def test_every_agent_has_a_page_of_the_same_shape(agent):
    text = text_of(DOCS / "reference" / "agents" / f"{agent}.md")
    resume = READERS[agent].resume_command
    assert f"| `{agent}` | " + (f"`{resume} ID`" if resume else "None") in text
    assert re.findall(r"(?m)^## (.+)", text) == [
        "Where its logs are",
        "What its logs cannot tell",
        "Reading rules",
        "Checked against",
    ]


def test_every_example_of_an_agents_command_is_documented():
    commands = {reader.headless_command for reader in READERS.values() if reader.headless_command}
    assert commands - set(code_spans(DOCS / "reference" / "cases.md")) == set()


def test_the_code_names_only_pages_that_exist():
    files = [each for folder in ("codeagent_eval", "packaging") for each in (ROOT / folder).rglob("*.py")]
    named = {(each.name, page) for each in files for page in re.findall(r"\bdocs/[\w/-]+\.md", text_of(each))}
    assert [each for each in named if not (ROOT / each[1]).is_file()] == []


def test_the_architecture_names_only_files_that_exist():
    paths = [each for each in code_spans(DOCS / "architecture.md") if re.fullmatch(r"\w+/[\w/.]*", each)]
    assert len(paths) > 20
    assert [each for each in paths if not ((ROOT / each).exists() or (ROOT / "codeagent_eval" / each).exists())] == []


def test_examples_name_real_commands_and_flags(generator):
    lines = [line for page in PAGES for block in blocks_of(page, "sh") for line in block.splitlines()]
    lines += [each for page in PAGES for each in code_spans(page)]
    examples = [found[1] for each in lines if (found := re.match(r"(?s)\s*codeagent-eval\s+(\w.*)", each))]
    commands = generator.commands()
    assert len(examples) > 20
    assert {each: fault for each in examples if (fault := fault_in(each, commands))} == {}


def test_every_setting_is_documented():
    page = DOCS / "reference" / "settings.md"
    named = {part for each in code_spans(page) for part in each.split(".")}
    assert keys_of(msgspec.inspect.type_info(Settings)) - named == set()


def test_the_example_settings_load(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(blocks_of(DOCS / "reference" / "settings.md", "json")[0], encoding="utf-8")
    assert load_settings(path).judge.is_set_up
    assert unknown_keys_warning(path) is None


@pytest.mark.parametrize(("page", "names"), [("rules.md", [*finding_kinds(), *Status]), ("cases.md", USUAL_NAMES)])
def test_every_finding_outcome_and_check_is_documented(page, names):
    assert set(names) - set(code_spans(DOCS / "reference" / page)) == set()
