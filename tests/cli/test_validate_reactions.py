import pytest
from msgspec import structs

from codeagent_eval.analysis.reactions.accuracy import session_digest
from codeagent_eval.analysis.reactions.model import fitted_model
from tests.support.claude_log import simple_log

HEADER = "file,timestamp,first,second"


@pytest.fixture
def times(tmp_path):
    """Writes a session, and returns the times of its three later prompts."""
    log = simple_log("chat")
    found = []
    for prompt in ("That's wrong", "Thanks, commit it", "Great, push it"):
        found.append(log.user(prompt).clock)
        log.reply("OK.")
    log.write(tmp_path / "logs")
    return found


@pytest.fixture
def arguments(tmp_path, times):
    def make(*rows):
        (tmp_path / "labels.csv").write_text("\n".join(rows).format(*times), encoding="utf-8")
        return "validate", tmp_path / "logs", "--reactions", tmp_path / "labels.csv"

    return make


def test_agreed_labels_are_measured_and_the_rest_are_counted(cli, arguments):
    command = arguments(
        HEADER,
        "chat.jsonl,{0},defect,defect",
        "chat.jsonl,{1},none,None",
        "chat.jsonl,{2},defect,defect",
        "chat.jsonl,5,defect,defect",
        "chat.jsonl,6,defect,none",
        "chat.jsonl,7,machine,machine",
        "gone.jsonl,8,none,none",
    )
    found = cli.json(*command)
    assert [found[key] for key in ("n", "unmatched", "disputed", "machine", "fittedOn")] == [4, 1, 1, 1, 0]
    assert found["defect"] == {"labelled": 3, "precision": 1, "recall": 0.3333, "f1": 0.5}
    assert found["redirect"] == {"labelled": 0, "precision": None, "recall": None, "f1": None}
    assert found["confusion"]["defect"] == {"defect": 1, "redirect": 0, "none": 2}
    assert [skipped["name"] for skipped in found["skipped"]] == ["gone.jsonl"]
    report = " ".join(cli(*command).out.split())
    assert "defect 3 1.00 0.33 0.50" in report
    assert "fitted on none" in report


def test_the_report_says_when_the_model_was_fitted_on_the_sessions(cli, arguments, monkeypatch):
    model = structs.replace(fitted_model(), fitted_on=[session_digest("chat")])
    monkeypatch.setattr("codeagent_eval.service.validating_reactions.fitted_model", lambda: model)
    command = arguments("session,timestamp,label", "chat,{0},defect")
    assert cli.json(*command)["fittedOn"] == 1
    assert "too high" in cli(*command).out


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["file,resolved", "chat.jsonl,1"], "has no header"),
        ([HEADER], "holds no agreed label"),
        ([HEADER, ",{0},none,none"], "names no file"),
        ([HEADER, "chat.jsonl,noon,none,none"], "timestamp is “noon”"),
        ([HEADER, "chat.jsonl,{0},bad,none"], "the label is “bad”"),
        ([HEADER, "chat.jsonl,{0},none,none", "chat.jsonl,{0},defect,defect"], "labels this prompt differently"),
        ([HEADER, "chat.jsonl,1770000000,none,none"], "Write Unix milliseconds"),
        ([HEADER, "gone.jsonl,{0},none,none"], "No labelled session could be scored"),
    ],
)
def test_bad_labels_get_an_error_that_names_the_cause(cli, arguments, rows, cause):
    result = cli(*arguments(*rows))
    assert result.status != 0
    assert cause in result.err


@pytest.mark.parametrize("flags", [["--marks"], ["--tier", "single"], ["--dry-run"]])
def test_flags_that_do_not_apply_are_refused(cli, arguments, flags):
    assert "--reactions needs FOLDER" in cli(*arguments(HEADER, "chat.jsonl,{0},none,none"), *flags).err
