"""The scripts here are only ever parsed."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.shell import Output, parse
from codeagent_eval.analysis.shell.heredocs import cut_heredocs
from codeagent_eval.analysis.shell.parser import MAX_SHELLS
from codeagent_eval.analysis.shell.simple import simple_commands
from codeagent_eval.analysis.shell.tree import ScriptTree
from codeagent_eval.analysis.shell.walk import MAX_CODE, MAX_DEPTH, Walk


def texts(script):
    return [command.text for command in parse(script) if command.name]


def named(script, name):
    return next(command for command in parse(script) if command.name == name)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("", []),
        ("a 1 && b 2 || c; d | e & f", ["a 1", "b 2", "c", "d", "e", "f"]),
        ("""a 'b c' "d \\"e\\"" f\\ g h'i'"j" """, ['a b c d "e" f g hij']),
        ("a \\\n  b # c; d", ["a b"]),
        ("X=1 sudo -u me env Y=2 timeout -k 1 5 nice -n 1 /bin/a b", ["sudo /bin/a b"]),
        ("a | xargs -n 1 -I {} b {}", ["a", "b {}"]),
        ("command -v a; sudo -l b", ["command -v a", "sudo -l b"]),
        ("a $(b `c`) <(d)", ["c", "b `c`", "d", "a $(b `c`) <(d)"]),
        ("a '$(b)' \"\\$(c)\"", ["a $(b) $(c)"]),
        ("if a; then b; else c; fi; for x in y; do d; done", ["a", "b", "c", "d"]),
        ("[ -f x ] && a", ["[ -f x ]", "a"]),
        ("sudo bash -euo pipefail -c 'a; b'", ["sudo bash -euo pipefail -c a; b", "sudo a", "sudo b"]),
        ("bash run.sh -c a", ["bash run.sh -c a"]),
        ("bash -n <<E\na\nE", ["bash -n"]),
        ("bash -s x <<E\na\nE", ["bash -s x", "a"]),
        ("echo 'a b' | sh", ["echo a b", "sh", "a b"]),
        ("eval 'a b'", ["eval a b", "a b"]),
        ("cmd /c 'a b'", ["cmd /c a b", "a b"]),
        ("a | b | c\nd 2>&1 | e", ["a", "b", "c", "d", "e"]),
        ("a | b | c # note\n\n# note\nd x && e > f", ["a", "b", "c", "d x", "e"]),
        ("a\n\\b c", ["a", "b c"]),
        ("a=1 b=2\nc d", ["c d"]),
        ("a 'b' - 2>&1", ["a b -"]),
        ("a b/$c.$d.e", ["a b/$c.$d.e"]),
        ("echo 汉字 {\U0010fffd}; é", ["echo 汉字 {\U0010fffd}", "é"]),
    ],
)
def test_commands_are_listed_in_the_order_in_which_they_run(script, expected):
    assert texts(script) == expected


@pytest.mark.parametrize(
    ("script", "expected", "stdin"),
    [
        ("cat <<'E' > f\nx; y\nE\nb", ["cat", "b"], "x; y\n"),
        ("cat <<E 2>log | tail -3 && b\nx\nE", ["cat", "tail -3", "b"], "x\n"),
        ("cat <<E; b\nEX\n E\nE\nc", ["cat", "b", "c"], "EX\n E\n"),
        ("cat <<-E\n\tx\n\tE\nb", ["cat", "b"], "\tx\n"),
        ("cat <<A; b <<B\nx\nA\ny\nB\nc", ["cat", "b", "c"], "x\n"),
        ("cat <<E\nx\ny", ["cat"], "x\ny"),
        ("cat <<E\n$(b)\nE", ["b", "cat"], "$(b)\n"),
        ("cat <<\\E\n$(b)\nE", ["cat"], "$(b)\n"),
        ("cat <<< 'x y'\nb", ["cat", "b"], "x y"),
        ("cat '<<E' \"<<E\" $((1<<2)) # <<E\nb", ["cat <<E <<E $((1<<2))", "b"], None),
    ],
)
def test_a_here_document_is_data(script, expected, stdin):
    assert texts(script) == expected
    assert named(script, "cat").stdin == stdin


@pytest.mark.parametrize("ending", ["E\n)", "E)"])
def test_a_here_document_can_stand_in_a_quoted_substitution(ending):
    commands = parse(f"git commit -m \"$(cat <<'E'\nit's \" done; )\n{ending}\" && b")
    assert [command.name for command in commands] == ["cat", "git", "b"]
    assert (commands[0].stdin, commands[0].is_captured) == ("it's \" done; )\n", True)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a && b > f 2> log", {"b": [Output("f", False)]}),
        ("a | b &>> 'f g'", {"b": [Output("f g", True)]}),
        ("a >&2; > f", {":": [Output("f", False)]}),
        ("{ a; b | c; } > f", {"a": [Output("f", False)], "c": [Output("f", True)]}),
        ("sh -c 'a' >> f", {"sh": [Output("f", True)], "a": [Output("f", True)]}),
    ],
)
def test_a_redirect_belongs_to_the_commands_that_write_through_it(script, expected):
    assert {command.name: command.outputs for command in parse(script) if command.outputs} == expected


def test_a_command_knows_its_input_and_its_variables():
    first, second = parse("""K=v a "$A" '$B' ${C:-x} \\$D '~' ~ < f | xargs b""")
    assert (first.env, first.input, first.quoted_tildes) == ({"K": "v"}, "f", ["~"])
    assert first.expansions == ["$A", "${C:-x}"]
    assert (second.source, second.via_xargs) == (first, True)


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("a", None),
        ("cd x && cd y && a", "x/y"),
        ("cd x; cd /y; a", "/y"),
        ("cd; a", "~"),
        ("(cd x && b); a", None),
        ("b $(cd x); sh -c 'cd y'; a", None),
        ("cd x; sh -c 'cd y; a'", "x/y"),
        ("cd x; pushd y; popd; a", "x"),
        ("cd x; cd -; a", None),
    ],
)
def test_the_folder_follows_cd_within_its_shell(script, folder):
    assert named(script, "a").cwd == folder


@pytest.mark.parametrize(
    "script",
    ["a", "a && b", "b; a", "b | a", "a && b | c", "set -o pipefail; a | b", "set -e\na\nb || c\nd", "sh -c 'b; a'"],
)
def test_success_vouches_for_a_command_whose_failure_would_fail_the_script(script):
    assert named(script, "a").must_succeed


@pytest.mark.parametrize(
    "script",
    [
        *("a; b", "a | b", "a || b", "b || a", "b || c | a", "a && b || c", "a || [ -f x ]", "! a", "a &", "b $(a)"),
        *("set -e; a && b; c", "a; set -e; b", "set -e; set +e; a; b", "if b; then a; fi", "b || (c; a)"),
        *("sh -c a | b", "b || sh -c a", "f() { a; }"),
    ],
)
def test_success_says_nothing_of_a_command_whose_failure_is_hidden(script):
    assert not named(script, "a").must_succeed


def test_what_follows_a_syntax_error_is_doubtful():
    commands = parse("a\necho 'b; c\nd")
    assert [command.name for command in commands if not command.is_doubtful] in (["a"], ["a", "echo"])


def test_size_and_nesting_are_limited():
    assert len(parse("a;" * MAX_CODE)) == MAX_CODE // 2
    assert texts(f"cat <<E\n{'x' * MAX_CODE * 10}\nE\nb") == ["cat", "b"]
    assert texts("( " * (MAX_DEPTH - 1) + "a" + " )" * (MAX_DEPTH - 1)) == ["a"]
    assert texts("( " * 3000 + "a" + " )" * 3000) == []
    assert len(parse("a $(" * 3000 + ")" * 3000)) <= MAX_DEPTH + 1
    assert len(parse("eval " * 100 + "a")) == MAX_SHELLS + 1
    assert len(parse("a > f && " * 1000 + "b")) == 1001


PIECES = [*"'\"`$\\(){}[]<>|&;#!=~\n\r\t \0", "<<E", "\nE\n", "$(", "${", "sh -c ", "sudo ", "cd ", "if ", "set ", "a"]
WORDS = st.sampled_from(["a", "ls", "sudo", "cd", "env", "-x", "--y=1", "./b/*.c", "~/d", "K=v", "1", "é", "time"])
LINES = st.sampled_from(["a 'b c'", "cat <<E\nx\nE", "a \\\n b", "# c", "", "a | b | c", "d 2>&1 && e > f", 'a "b\nc"'])


@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=3), max_size=30).map("".join))
def test_any_text_can_be_parsed(script):
    assert all(isinstance(command.text, str) for command in parse(script))


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r")))
def test_a_quoted_word_comes_back_whole(data):
    (command,) = parse(f"echo {shlex.quote(f' {data}')}")
    assert command.args == [f" {data}"]


@given(st.lists(st.tuples(st.sampled_from([";", " && ", "||", " | "]), st.lists(WORDS, min_size=1)), min_size=1))
def test_the_fast_path_agrees_with_the_grammar(chain):
    script = "a" + "".join(operator + " ".join(words) for operator, words in chain)
    assert simple_commands(script, None, {}) == Walk(ScriptTree(script), None, {}).read()


QUOTED = st.sampled_from(
    [
        *("'x; y'", "''", "'~'", "'$A'", "'#'", '""', '"a\nb"', '"it\'s"', '"a \\"b\\" \\\\ \\$A \\n"', '"~/$A"', "$A"),
        *("${B}/c", "$?", "--y='1 2'x", 'K="$A"', "$(b c)", '"$(b | c)"', "\"x $(b 'y)') $C\"", '$(cd x; b "$C" > f)'),
    ]
)
REDIRECTS = st.sampled_from([" > f", " >>'f g'", ' >"$A"', " 2>log", " 2>&1", " >&2", " &> f", " < f", " 1>f"])
JOINS = st.sampled_from(["; ", " && ", "||", " | ", "\n", ";\n\n", " &&\n", " \\\n  && ", " # it's; x\n"])
COMMANDS = st.tuples(st.sampled_from(["a", "cd", "sudo a", "K=v a"]), st.lists(WORDS | QUOTED), st.lists(REDIRECTS))


@given(st.lists(st.tuples(JOINS, COMMANDS), min_size=1, max_size=3))
def test_the_fast_path_agrees_with_the_grammar_on_quotes_expansions_and_redirects(chain):
    script = "a" + "".join(join + " ".join([name, *words]) + "".join(ends) for join, (name, words, ends) in chain)
    assert simple_commands(script, "top", {}) == Walk(ScriptTree(script), "top", {}).read()


@pytest.mark.parametrize("script", ["cat <<E > f\n$A \\$B\nE\nb", "git commit -m \"$(cat <<'E'\n$(a)\nE\n)\" && b"])
def test_the_fast_path_agrees_with_the_grammar_on_here_documents(script):
    code, heredocs = cut_heredocs(script)
    assert simple_commands(code, None, heredocs) == Walk(ScriptTree(code), None, heredocs).read()


@pytest.mark.parametrize(
    "script",
    [
        *(
            "a 'b",
            'a "b',
            "a `b`",
            'a "`b`"',
            "a $(b $(c))",
            "a ${B:-$(c)}",
            "a $'b'",
            "r\\m a",
            "(a)",
            "{ a; }",
            "a &",
        ),
        *("a 'b' &&", "a 'b' | | c", "a > f 'b'", "a > $(b)", "a <<< b", "if a 'b'; then c; fi", "a '\0'", "a 'b'#c"),
        "cat <<E\n$(b)\nE",
    ],
)
def test_the_fast_path_leaves_all_else_to_the_grammar(script):
    code, heredocs = cut_heredocs(script)
    assert simple_commands(code, None, heredocs) is None


@given(st.lists(LINES))
def test_lines_are_read_one_by_one_whatever_ends_them(lines):
    script = "\n".join(lines)
    assert texts(script) == [text for line in lines for text in texts(line)]
    assert parse(script.replace("\n", "\r\n")) == parse(script)
