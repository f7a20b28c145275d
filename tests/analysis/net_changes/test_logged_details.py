"""What each agent's log adds to the net diff, from the file on disk to the hunks."""

import msgspec
import pytest

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.files import net_changes, unlisted_changes
from codeagent_eval.analysis.net_changes.git_activity import git_activity
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.library.retention.redacted_copy import redacted_copy
from tests.support import gemini_log
from tests.support.claude_log import ClaudeLog
from tests.support.codex_log import CodexLog
from tests.support.opencode_store import OpenCodeStore
from tests.support.reading import read

PATH = "/home/dev/shop/cart.go"
BEFORE = "func f() {\n\ta()\n\tb()\n}\n"
PATCH = [{"oldStart": 1, "lines": [" func f() {", "   a()", "-  b()", "+  c()", " }"]}]
HUNK = "@@ -1,4 +1,4 @@\n func f() {\n \ta()\n-\tb()\n+\tc()\n }\n"


def hunks(session):
    return {
        change.path: "".join(hunk.text for hunk in change.hunks) for change in net_changes(DetectorContext(session))
    }


def use(log, name, result, **arguments):
    call_id = f"call-{len(log.records)}"
    return log.reply([{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]).result(
        call_id, toolUseResult=result
    )


def claude_edit(log, original=BEFORE, patch=PATCH, path=PATH, old="b()", new="c()"):
    return use(
        log,
        "Edit",
        {"originalFile": original, "structuredPatch": patch},
        file_path=path,
        old_string=old,
        new_string=new,
    )


@pytest.mark.parametrize("original", [BEFORE, None])
def test_claude_codes_edits_and_overwrites_get_their_tabs_back(tmp_path, original):
    assert hunks(read(claude_edit(ClaudeLog().user("Fix"), original).write(tmp_path))) == {"cart.go": HUNK}
    result = {"type": "update", "originalFile": original, "structuredPatch": PATCH}
    log = use(ClaudeLog().user("Fix"), "Write", result, file_path=PATH, content=BEFORE.replace("b()", "c()"))
    assert hunks(read(log.write(tmp_path))) == {"cart.go": HUNK}


def test_what_the_user_made_of_an_edit_is_what_counts(tmp_path):
    assert hunks(read(claude_edit(ClaudeLog().user("Fix"), new="proposed()").write(tmp_path))) == {"cart.go": HUNK}


def test_claude_codes_branch_folder_and_pull_requests(tmp_path):
    address = "https://github.com/dev/shop/pull/7"
    log = ClaudeLog(gitBranch="tax").user("Fix")
    log.common["cwd"] = "/home/dev/shop/src"
    log.tool("Bash", command="echo a > a.py").raw(type="pr-link", prUrl=address).raw(
        type="pr-link", prUrl="javascript:x"
    )
    session = read(log.write(tmp_path))
    activity = git_activity(DetectorContext(session))
    assert (list(hunks(session)), activity.branch, activity.pull_requests) == (["src/a.py"], "tax", [address])


@pytest.mark.parametrize(
    ("found", "added"), [(BEFORE, "+func g() {\n"), (BEFORE.replace("b()", "c()"), "+func g() {\n+\tc()\n")]
)
def test_a_rewound_edit_counts_only_if_a_later_one_found_it(tmp_path, found, added):
    log = ClaudeLog().user("Hello").reply("Hi")
    point = log.last_uuid
    claude_edit(log.user("Fix"))
    log.last_uuid = point
    claude_edit(
        log.user("No, rename it"),
        found,
        [{"oldStart": 1, "lines": ["-func f() {", "+func g() {"]}],
        old="f()",
        new="g()",
    )
    lines = hunks(read(log.write(tmp_path)))["cart.go"].splitlines(keepends=True)
    assert "".join(line for line in lines if line[0] == "+") == added


def test_a_sub_agents_edits_are_taken_from_the_main_log_if_it_left_none(tmp_path):
    log = (
        ClaudeLog()
        .user("Fix")
        .reply([{"type": "tool_use", "id": "task", "name": "Task", "input": {"description": "Fix it"}}])
    )
    for record in ClaudeLog("helper").tool("Edit", file_path=PATH, old_string="b", new_string="c").records:
        log.add("progress", parentToolUseID="task", data={"type": "agent_progress", "agentId": "a1", "message": record})
    session = read(log.result("task").write(tmp_path))
    assert (hunks(session), unlisted_changes(DetectorContext(session))) == ({"cart.go": "@@\n-b\n+c\n"}, [])


def test_the_redacted_copy_keeps_the_diff_and_no_secret(tmp_path):
    token = "ghp_" + "a1B2c3D4e5" * 4
    log = claude_edit(ClaudeLog().user("Fix"), f"{BEFORE}// {token}\n")
    patch = [{"oldStart": 1, "lines": ["-A=1", "+A=2", " PIN=plum-tiger"]}]
    claude_edit(log, "A=1\nPIN=plum-tiger\n", patch, "/home/dev/shop/.env", "A=1", "A=2")
    session = read(log.write(tmp_path))
    stored = msgspec.json.encode(redacted_copy(session, Scrubber(session), ()))
    assert token.encode() not in stored
    assert b"plum-tiger" not in stored
    assert hunks(msgspec.json.decode(stored, type=Session)) == hunks(session)


def test_codex_reports_line_numbers_moves_deleted_text_and_its_commit(tmp_path):
    log = CodexLog(git={"branch": "tax", "commit_hash": "ab" * 20})
    log.user("Fix")
    changes = {
        PATH: {"type": "update", "unified_diff": HUNK.replace("-1,4 +1,4", "-70,4 +70,4"), "move_path": f"{PATH}x"},
        "/home/dev/shop/old.go": {"type": "delete", "content": "gone\n"},
    }
    log.event("patch_apply_end", call_id="p", success=True, changes=changes)
    session = read(log.write(tmp_path))
    assert hunks(session) == {
        "cart.gox": HUNK.replace("-1,4 +1,4", "-70,4 +70,4"),
        "old.go": "@@ -1,1 +0,0 @@\n-gone\n",
    }
    activity = git_activity(DetectorContext(session))
    assert (activity.branch, activity.start_commit) == ("tax", "ab" * 20)


def test_gemini_logs_the_whole_file(tmp_path):
    after = BEFORE.replace("b()", "c()")
    display = {"originalContent": BEFORE, "newContent": after}
    call = gemini_log.call("w", "write_file", args={"file_path": PATH, "content": after}, resultDisplay=display)
    session = read(gemini_log.GeminiLog().user("Fix").reply("", call).write(tmp_path))
    assert list(hunks(session).values()) == [HUNK]


@pytest.mark.parametrize(
    ("metadata", "hunk"),
    [
        ({"filediff": {"before": BEFORE, "after": BEFORE.replace("b()", "c()")}}, HUNK),
        ({"diff": "--- a\n+++ a\n@@ -2,2 +2,2 @@\n a()\n-b()\n+c()\n"}, "@@ -2,2 +2,2 @@\n \ta()\n-\tb()\n+\tc()\n"),
    ],
)
def test_opencode_logs_the_whole_file_or_a_trimmed_diff(tmp_path, metadata, hunk):
    store = OpenCodeStore(tmp_path, "1.x").session("s").user("Fix")
    store.reply(store.tool("edit", metadata=metadata, filePath="/shop/cart.go", oldString="\tb()", newString="\tc()"))
    store.db.close()
    assert hunks(read(store.path)) == {"cart.go": hunk}
