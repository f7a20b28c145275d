from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Subagent
from codeagent_eval.transcript.citations import of_finding
from codeagent_eval.transcript.colouring import colour_all
from codeagent_eval.transcript.outline import RowOrigin, Transcript
from codeagent_eval.transcript.passages import Passage, passages
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.transcript.shortening import shortened
from tests.support.sessions import agent, call, session, user


def shown(*calls, text=""):
    return passages(Transcript(session(agent(text, *calls))).item(0))


def cited(steps, ids, **params):
    return of_finding(Finding(kind="other", severity=Severity.MAJOR, steps=steps, step_ids=ids, params=params))


def test_every_step_has_a_row_and_every_call_its_own():
    transcript = Transcript(session(user(), agent(), agent("Looking", call("Read"), call("Bash", command="ls"))))
    assert [list(transcript.rows_of(step)) for step in (1, 2, 3)] == [[0], [1], [2, 3, 4]]
    assert transcript.item(4).call.command == "ls"


def test_a_citation_leads_to_the_call_that_it_names_even_a_sub_agents():
    helper = Subagent(id="h", parent_call_id="id", calls=[call("Bash", command="ls"), call("Bash", command="rm -r x")])
    transcript = Transcript(session(user(), agent("Delegating", call("Task")), subagents=[helper]))
    item = transcript.item(cited([2], ["step-1"], subject="rm -r x").row_in(transcript, 2))
    assert (item.call.command, item.origin) == ("rm -r x", RowOrigin.SUBAGENT)


def test_a_citation_follows_its_step_through_renumbering():
    transcript = Transcript(session(user(), agent("a"), agent("b")))
    assert cited([7, 8], ["step-2", "rewound"]).locate(transcript) == [3, None]


def test_edits_and_patches_are_diffs():
    edit = shown(call("Edit", file_path="a.py", old_string="keep\nold", new_string="keep\nnew"))[0]
    assert (edit.text, edit.language) == (" keep\n-old\n+new", "a.py")
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** Add File: b.md\n+Hi\n*** End Patch"
    found = shown(call("apply_patch", input=patch))[:2]
    assert [(each.language, each.signs) for each in found] == [("a.py", "@@-+"), ("b.md", "@+")]


def test_fences_are_code_and_escapes_are_dropped():
    found = shown(text="See \x1b[31mthis\x1b[0m:\n```python\nx = 1\n```\nDone")
    assert [(each.style, each.text) for each in found] == [
        (Style.PROSE, "See this:"), (Style.CODE, "x = 1"), (Style.PROSE, "Done")
    ]  # fmt: skip


def test_long_output_keeps_both_ends():
    kept, is_cut = shortened(shown(call("Bash", output="\n".join(map(str, range(1000))), command="seq")), 4)
    assert ([each.passage.text for each in kept[2:]], is_cut) == (["0\n1", "… 996 lines not shown", "998\n999"], True)


def test_colouring_keeps_the_text():
    code, unknown = colour_all([Passage(Style.CODE, ("def f():", "", "\treturn 'x'"), name) for name in ("a.py", "??")])
    assert ["".join(text for text, _ in line) for line in code] == ["def f():", "", "\treturn 'x'"]
    assert (("def", "keyword") in code[0], unknown) == (True, None)
