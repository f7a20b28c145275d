"""The one parser of patches reads both formats."""

import pytest

from codeagent_eval.core.text import patches

ENVELOPE = """*** Begin Patch
*** Add File: new.py
+x = 1
*** Update File: old name.py
*** Move to: moved.py
@@ def f():
 keep
-before
+after
*** Delete File: gone.py
*** End Patch
"""
UNIFIED = """--- /dev/null
+++ b/new.py
@@ -0,0 +1 @@
+x = 1
--- a/old name.py\t2026-01-01
+++ b/old name.py\t2026-01-02
@@ -1,9 +1,9 @@
 keep
-before
+after
--- a/gone.py
+++ /dev/null
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("patch", [ENVELOPE, UNIFIED])
def test_both_formats_give_the_same_files_and_hunks(patch, newline):
    files = patches.file_patches(patch.replace("\n", newline))
    assert [(file.path, file.action, patches.hunks(file.body)) for file in files] == [
        ("new.py", "add", [("", "x = 1")]),
        ("old name.py", "update", [("keep\nbefore", "keep\nafter")]),
        ("gone.py", "delete", []),
    ]


def test_an_envelope_names_its_paths_and_moves():
    assert patches.named_paths(ENVELOPE) == ["new.py", "old name.py", "moved.py", "gone.py"]
    assert patches.moves(ENVELOPE) == [("old name.py", "moved.py")]
    assert patches.new_file_content(ENVELOPE) is None


def test_an_envelope_is_found_in_a_script_only_when_complete():
    assert patches.envelope_in(f"apply_patch <<'EOF'\n{ENVELOPE}EOF") == ENVELOPE.strip()
    assert patches.envelope_in("apply_patch '*** Begin Patch\n*** Add File: a'") is None
