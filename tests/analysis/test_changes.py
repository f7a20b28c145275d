import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.changes.patches import patch_edits
from codeagent_eval.analysis.context import DetectorContext
from tests.support.sessions import call
from tests.support.stories import edit, run, story, task, write

ENVELOPE = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a = 1\n+a = 2\n*** Add File: new.py\n+b = 1\n*** End Patch"
UNIFIED = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"


def work(*calls):
    return [(each.file.path, each.action.name) for each in DetectorContext(story(task(*calls))).work_log.work]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sed -i 's/a/b/' src/cart.py", [("src/cart.py", "EDIT")]),
        ("cd src && perl -pi -e 's/a/b/' cart.py", [("src/cart.py", "EDIT")]),
        ("cat > cart.py <<'END'\na = 1\nEND", [("cart.py", "WRITE")]),
        ("echo 'a = 1' | tee -a cart.py", [("cart.py", "EDIT")]),
        (f"git apply <<'END'\n{UNIFIED}END", [("cart.py", "EDIT")]),
        (f"apply_patch <<'END'\n{ENVELOPE}\nEND", [("cart.py", "EDIT"), ("new.py", "WRITE")]),
        ("python - <<'END'\np = 'cart.py'\ns = open(p).read()\nopen(p, 'w').write(s)\nEND", [("cart.py", "EDIT")]),
        ("git rm cart.py", [("cart.py", "DELETE")]),
        ("sed -n 1,9p cart.py; cat cart.py 2>/dev/null", []),
        ("echo 'sed -i s/a/b/ cart.py'", []),
        ("pytest > /tmp/out.txt", []),
        ("cat > reproduce.py <<'END'\na = 1\nEND", []),
        ("echo 'a = 1' > try.py && python try.py && rm try.py", []),
    ],
)
def test_changes_made_through_the_shell(script, expected):
    assert work(run(script)) == expected


def test_a_patch_tool():
    assert work(call("apply_patch", input=ENVELOPE)) == [("cart.py", "EDIT"), ("new.py", "WRITE")]


def test_what_failed_or_was_refused_changed_nothing():
    assert work(edit(status="failed"), edit(status="refused"), run("rm cart.py", status="refused")) == []


def test_a_file_is_followed_under_its_full_and_its_relative_path():
    (first, second) = DetectorContext(
        story(task(write("src/a.py", "a = 1\n"), run("echo 'b = 2' >> ./src/a.py")))
    ).work_log.work
    assert first.file is second.file
    assert first.file.text == "a = 1\nb = 2"


LINES = st.lists(st.text("abc +-", max_size=4).map(lambda line: f"x{line}"), min_size=1, max_size=8)


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_gives_back_both_versions(old, new, newline):
    patch = newline.join(difflib.unified_diff(old, new, "a/f.py", "b/f.py", n=99, lineterm=""))
    expected = [("f.py", "\n".join(old), "\n".join(new))] if old != new else []
    assert [(each.path, each.old, each.new) for each in patch_edits(patch)] == expected
