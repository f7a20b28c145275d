"""Random edits, logged as each agent logs them, must give diffs that git applies."""

import difflib
import random
import subprocess

import pytest

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.files import net_changes
from codeagent_eval.analysis.net_changes.line_diff import changed_blocks
from codeagent_eval.core.model.session import FileReport
from codeagent_eval.core.text.patches import placed_hunks, split_lines
from tests.support.platforms import require_git
from tests.support.stories import PROJECT, edit, run, story, task, write


def random_lines(rng, count, ending):
    choices = ["}", "", "\treturn x", "-- a", "++ b", "页\f"]
    return [
        rng.choice([*choices, *[f"value_{rng.getrandbits(40)} = {rng.random()}"] * 6]) + ending for _ in range(count)
    ]


def unified(old, new):
    lines = list(difflib.unified_diff(split_lines(old), split_lines(new), n=1))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def random_call(rng, text, path, ending, *, is_whole, earlier):
    """Returns a call and the text after it. With `is_whole` false, the log has only numbered hunks."""
    lines = split_lines(text)
    start = rng.randrange(max(1, len(lines)))
    changed = "".join(lines[:start] + random_lines(rng, rng.randrange(4), ending) + lines[start + rng.randrange(4) :])
    if rng.random() < 0.2:
        changed = rng.choice(earlier)
    if is_whole and rng.random() < 0.5:
        at = rng.randrange(len(text) + 1)
        old = text[at : at + rng.randrange(1, 90)]
        new = rng.choice(["", "word", "".join(random_lines(rng, 2, ending))])
        if old and (text.count(old) == 1 or rng.random() < 0.5):
            call = edit(old, new, path)
            call.replacements = (type(call.replacements[0])(old, new, text.count(old) > 1),)
            return call, text.replace(old, new)
        return write(path, changed), changed
    call = edit(path=path)
    call.reports = (
        FileReport(path=f"{PROJECT}/{path}", hunks=tuple(placed_hunks(unified(text, changed))), existed=True),
    )
    return call, changed


def apply(folder, changes):
    require_git()
    if diff := "".join(change.diff for change in changes):
        subprocess.run(
            ["git", "apply", "--unidiff-zero", "--whitespace=nowarn"], input=diff.encode(), cwd=folder, check=True
        )


def random_session(rng, is_whole):
    """Returns the session, and the files at its start and after each request."""
    endings = {f"file {n}.py": rng.choice(["\n", "\n", "\r\n"]) for n in range(12)}
    texts = {path: "".join(random_lines(rng, rng.randrange(1, 60), end)) for path, end in endings.items()}
    texts = {path: text + rng.choice(["", "", "last"]) for path, text in texts.items()}
    versions = [dict(texts)]
    committed = dict(texts)
    history = {path: [text] for path, text in texts.items()}
    tasks = []
    for number in range(4):
        calls = []
        for path, text in texts.items() if is_whole and not number else ():
            calls.append(edit(path=path))
            calls[-1].reports = (FileReport(path=f"{PROJECT}/{path}", before=text, existed=True),)
        calls += [run("git commit -am start")] if not number else []
        for path in rng.choices(list(texts), k=30):
            if rng.random() < 0.05:
                calls.append(run("git commit -am more"))
                committed = dict(texts)
            elif rng.random() < 0.08:
                calls.append(run(f"git checkout -- '{path}'"))
                texts[path] = committed[path]
            else:
                call, texts[path] = random_call(
                    rng, texts[path], path, endings[path], is_whole=is_whole, earlier=history[path]
                )
                history[path].append(texts[path])
                calls.append(call)
        tasks.append(task(*calls))
        versions.append(dict(texts))
    return story(*tasks), versions


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_git_applies_the_net_diff_and_those_of_the_requests_compose(tmp_path, seed, is_whole):
    session, versions = random_session(random.Random(seed), is_whole)
    context = DetectorContext(session)

    def check(request, before, after):
        for path, text in before.items():
            (tmp_path / path).write_bytes(text.encode())
        changes = net_changes(context, request, redacted=False)
        apply(tmp_path, changes)
        assert {path: (tmp_path / path).read_bytes().decode() for path in after} == after
        assert {change.path for change in changes} == {path for path in after if after[path] != before[path]}
        assert all(
            change.complete and set(hunk.steps) <= set(change.steps) and hunk.steps
            for change in changes
            for hunk in change.hunks
        )

    check(None, versions[0], versions[-1])
    for request in range(1, len(versions)):
        check(request, versions[request - 1], versions[request])


@pytest.mark.parametrize("seed", range(30))
def test_edits_without_line_numbers_come_to_the_lines_that_really_changed(seed):
    rng = random.Random(seed)
    original = [f"original_{number}_line = 1\n" for number in range(40)]
    lines = list(original)
    calls = []
    for number in range(25):
        start = rng.randrange(len(lines))
        old = lines[start : start + rng.randrange(1, 5)]
        new = [line for line in old if rng.random() < 0.7]
        new.insert(rng.randrange(len(new) + 1), f"written_{number}_line = 2\n")
        lines[start : start + len(old)] = new
        calls.append(edit("".join(old), "".join(new)))
    (change,) = net_changes(DetectorContext(story(task(*calls))))
    rows = [row for hunk in change.hunks for row in split_lines(hunk.text)]
    assert sorted(row[1:] for row in rows if row[0] == "+") == sorted(set(lines) - set(original))
    assert sorted(row[1:] for row in rows if row[0] == "-") == sorted(set(original) - set(lines))


@pytest.mark.parametrize("seed", range(20))
def test_the_changed_blocks_turn_one_list_into_the_other(seed):
    rng = random.Random(seed)
    old, new = (rng.choices(range(rng.choice([3, 50, 900])), k=rng.randrange(300)) for _ in "ab")
    old, new = list(map(str, old)), list(map(str, new))
    for block in reversed(changed_blocks(old, new)):
        old[block.old_start : block.old_end] = new[block.new_start : block.new_end]
    assert old == new
