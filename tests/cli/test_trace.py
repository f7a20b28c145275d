from tests.support.claude_log import START, ClaudeLog
from tests.support.troubled import failing_log


def test_the_json_has_the_contracts_keys_and_forms_a_tree(cli, projects):
    failing_log().write(projects)
    spans = cli.json("trace", "fail")["spans"]
    root, turn, model, *_ = spans
    assert all(each.keys() >= {"id", "parentId", "kind", "name", "start", "end", "status"} for each in spans)
    assert [each["kind"] for each in spans] == ["session", "turn", *["model", "tool"] * 4, "model"]
    assert [each["parentId"] for each in spans] == [None, root["id"], *[turn["id"]] * 9]
    assert (root["start"], root["end"], model["tokens"]["input"]) == (START + 1000, START + 10_000, 10)
    assert [each["status"] for each in spans if each["name"] == "Bash"] == ["error"] * 3
    assert "loop" in spans[5]["findings"]


def test_people_get_a_tree_that_a_session_cannot_break(cli, projects):
    log = ClaudeLog().user("Fix\n\x1b[2Jit").tool("Bash", "no", True, command="psql postgres://me:hunter2@db\nls")
    log.reply("Done.").user("Thanks").reply("Welcome.").write(projects)
    tree, totals = cli("trace").out.split("\n\n")
    lines = [line[tree.index("SPAN") :] for line in tree.splitlines()[2:]]
    assert lines[0] == "├─ Turn 1  Fix it"
    assert lines[2].startswith("│  ├─ Bash  psql postgres://me:[REDACTED]@db ls  [failed")
    assert [line[:6] for line in lines[3:]] == ["│  └─ ", "└─ Tur", "   └─ "]
    assert totals.startswith("7 spans · ")


def test_wrong_usage_is_one_line(cli, projects):
    failing_log().write(projects)
    assert "--content needs --otlp" in cli.error("trace", "--content")
    assert "No session matches" in cli.error("trace", "other")
