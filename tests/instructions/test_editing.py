import codecs
import os
import random
import subprocess

import pytest

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.instructions import editing, writing
from codeagent_eval.instructions.repository_files import RepositoryFiles
from codeagent_eval.sources.registry import instruction_files_of
from tests.support.platforms import make_link, require_git

RULE = "Run the tests with `pnpm test`."
SECTION = f"{editing.HEADING}\n\n- {RULE}\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            make_link(folder / name, text[2:])
        else:
            (folder / name).write_text(text, encoding="utf-8")


def targets(folder, *agents):
    return RepositoryFiles(str(folder)).targets(map(instruction_files_of, agents or ["codex"]))


def add(folder, agent="codex", rule=RULE):
    (target,) = targets(folder, agent)
    edit, added = editing.add_rule(target, rule)
    writing.write_edits([edit])
    return added


def remove(folder, added, rule=RULE):
    edit = editing.remove_rule(RepositoryFiles(str(folder)).read(added.file), rule, added)
    writing.write_edits([edit] if edit else [])
    return edit


@pytest.mark.parametrize(
    ("agents", "files", "chosen"),
    [
        ("claude-code", {}, "CLAUDE.md"),
        ("claude-code", {".claude/CLAUDE.md": "Hello"}, ".claude/CLAUDE.md"),
        ("claude-code", {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Hello"}, "AGENTS.md"),
        ("claude-code", {".claude/CLAUDE.md": "See @../AGENTS.md too", "AGENTS.md": "Hello"}, "AGENTS.md"),
        ("claude-code", {"CLAUDE.md": "->AGENTS.md", "AGENTS.md": "Hello"}, "AGENTS.md"),
        ("claude-code", {"CLAUDE.md": "See [this](AGENTS.md).", "AGENTS.md": "Hello"}, "CLAUDE.md"),
        ("claude-code", {"CLAUDE.md": "`a @AGENTS.md `\n<!-- @AGENTS.md -->", "AGENTS.md": "Hi"}, "CLAUDE.md"),
        ("claude-code", {"CLAUDE.md": "@a.md\n", "a.md": "@CLAUDE.md @/dev/zero.md"}, "CLAUDE.md"),
        ("codex", {"CLAUDE.md": "Hello"}, "AGENTS.md"),
        ("codex", {"AGENTS.override.md": "Mine", "AGENTS.md": "Hello"}, "AGENTS.override.md"),
        ("codex", {"AGENTS.override.md": "\n", "AGENTS.md": "Hello"}, "AGENTS.override.md"),
        ("opencode", {"CLAUDE.md": "Hello"}, "CLAUDE.md"),
        ("opencode", {"CLAUDE.md": "Hello", "AGENTS.md": "Hello"}, "AGENTS.md"),
        ("gemini", {"AGENTS.md": "Hello"}, "GEMINI.md"),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, "AGENTS.md"),
        ("gemini", {".gemini/settings.json": '{"context": 3'}, "GEMINI.md"),
        ("claude-code codex", {"CLAUDE.md": "Hello", "AGENTS.md": "Hello"}, "AGENTS.md CLAUDE.md"),
        ("claude-code codex", {"CLAUDE.md": "Hello", "AGENTS.md": "->CLAUDE.md"}, "CLAUDE.md"),
        ("claude-code codex", {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Hello"}, "AGENTS.md"),
        ("an-unknown-agent", {}, "AGENTS.md"),
    ],
)
def test_the_line_goes_where_the_agent_reads(folder, agents, files, chosen):
    fill(folder, files)
    assert [target.file.name for target in targets(folder, *agents.split())] == chosen.split()


def test_a_new_claude_file_imports_the_agents_file_that_it_would_hide(folder):
    fill(folder, {"AGENTS.md": "Hello\n"})
    added = add(folder, "claude-code")
    assert (folder / "CLAUDE.md").read_text() == f"@AGENTS.md\n\n{SECTION}"
    remove(folder, added)
    assert [path.name for path in folder.iterdir()] == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "latin-1")],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ending", ["\n", ""])
def test_the_format_of_the_file_is_kept(folder, mark, encoding, newline, ending):
    def encoded(text):
        return mark + (text + ending).replace("\n", newline).encode(encoding)

    path = folder / "AGENTS.md"
    path.write_bytes(encoded("# Café\nHello"))
    path.chmod(0o640)
    mode = path.stat().st_mode
    added = add(folder)
    assert path.read_bytes() == encoded(f"# Café\nHello\n\n{SECTION.rstrip()}")
    remove(folder, added)
    assert path.read_bytes() == encoded("# Café\nHello")
    assert (path.stat().st_mode, list(folder.iterdir())) == (mode, [path])


def test_undoing_gives_back_the_same_bytes_whatever_the_file(folder):
    pieces = ["# Title", "text", "- item", editing.HEADING, "\n", "\n", "\n", "\r\n", "\r", " ", "\x0c", "é"]
    pieces += ["\n```\n", "<!-- note -->"]
    generator = random.Random(25)
    path = folder / "AGENTS.md"
    undone = 0
    for _ in range(400):
        original = "".join(generator.choices(pieces, k=generator.randint(0, 10))).encode()
        path.write_bytes(original)
        try:
            added = add(folder)
        except InputError:
            assert b"```" in original
        else:
            assert path.read_text().count(f"- {RULE}") == 1
            undone += bool(remove(folder, added))
        assert path.read_bytes() == original
    assert undone > 250


@pytest.mark.parametrize("text", [None, "Hello", "Hello\n", f"{editing.HEADING}\n- Old\n\n## Later\n"])
def test_the_diff_is_exactly_what_is_written(folder, text):
    fill(folder, {} if text is None else {"AGENTS.md": text})
    edit, _ = editing.add_rule(*targets(folder), RULE)
    require_git()
    subprocess.run(["git", "apply"], input=f"{edit.diff()}\n".encode(), cwd=folder, check=True)
    assert (folder / "AGENTS.md").read_bytes() == edit.data


@pytest.mark.parametrize(
    ("edited", "left"),
    [
        (f"# Mine\n\n{SECTION}", "# Mine\n\n"),
        (f"{SECTION}- Mine\n", f"{editing.HEADING}\n\n- Mine\n"),
        (f"{SECTION}\n## Mine\n", "\n## Mine\n"),
        (f"# Mine\n* {RULE}\n", "# Mine\n"),
        (f"{SECTION}\n## Mine\n- {RULE}\n", f"\n## Mine\n- {RULE}\n"),
        (SECTION.replace("pnpm", "bun"), SECTION.replace("pnpm", "bun")),
    ],
)
def test_undoing_leaves_what_the_user_wrote_since(folder, edited, left):
    added = add(folder)
    fill(folder, {"AGENTS.md": edited})
    remove(folder, added)
    assert (folder / "AGENTS.md").read_text() == left


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"AGENTS.md": "->../outside.md"}, "leads out of the repository"),
        ({"AGENTS.md": "->build.sh", "build.sh": "make"}, "no instructions file"),
        ({"AGENTS.md": "->.git/notes.md", ".git/notes.md": ""}, "no instructions file"),
        ({"AGENTS.md": "->gone/notes.md"}, "is not on this computer"),
        ({"AGENTS.md": "->AGENTS.md"}, "not a text file"),
        ({"AGENTS.md/inner": ""}, "not a text file"),
        ({"AGENTS.md": "a\0b"}, "not a text file"),
        ({"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "Hello"}, "checked out as a plain file"),
        ({"AGENTS.md": "```sh\nmake\n"}, "never closed"),
        ({"AGENTS.md": "<!-- off\n"}, "never closed"),
        ({"HEAD": "", "objects/pack": ""}, "bare repository"),
    ],
)
def test_an_unfit_file_is_refused_with_the_cause(folder, files, cause):
    fill(folder, files)
    with pytest.raises(InputError, match=cause):
        add(folder)
    assert not any(RULE in path.read_text() for path in folder.parent.rglob("*") if path.is_file())


def test_a_missing_folder_and_files_that_must_not_be_replaced_are_refused(folder):
    with pytest.raises(InputError, match="is not on this computer"):
        add(folder / "gone")
    path = folder / "AGENTS.md"
    path.write_bytes("Café\n".encode("latin-1"))
    with pytest.raises(InputError, match="not in UTF-8"):
        add(folder, rule="用 pnpm")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        add(folder)
    path.chmod(0o644)
    os.link(path, folder / "CLAUDE.md")
    with pytest.raises(InputError, match="hard link"):
        add(folder)


def test_no_file_is_written_if_one_has_changed_since_it_was_shown(folder):
    edits = [editing.add_rule(target, RULE)[0] for target in targets(folder, "codex", "claude-code")]
    fill(folder, {"CLAUDE.md": "Mine"})
    with pytest.raises(InputError, match=r"CLAUDE\.md has changed"):
        writing.write_edits(edits)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"CLAUDE.md": "Mine"}


def test_the_first_file_is_put_back_if_the_second_cannot_be_written(folder, monkeypatch):
    def replace_file(path, data, private):
        if path.name == "CLAUDE.md":
            raise OSError(28, "No space left on device")
        path.write_bytes(data)

    monkeypatch.setattr(writing, "replace_file", replace_file)
    with pytest.raises(AppError, match="No space left"):
        writing.write_edits([editing.add_rule(target, RULE)[0] for target in targets(folder, "codex", "claude-code")])
    assert list(folder.iterdir()) == []
