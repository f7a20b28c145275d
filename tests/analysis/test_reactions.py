import importlib.util
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions import LONGEST_QUOTE, read_reactions
from codeagent_eval.analysis.reactions.concepts import expand_phrases, lexicon
from codeagent_eval.analysis.reactions.features import gather_evidence
from codeagent_eval.analysis.reactions.message import split_message
from codeagent_eval.analysis.reactions.model import fitted_model, group_features
from codeagent_eval.analysis.reactions.ngrams import answer_ngrams, prompt_ngrams
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.session import Step, StepKind
from tests.support.sessions import agent, call, session, user

OLD_LINE = "total = sum(prices)"
NEW_LINE = "total = sum_with_tax(prices)"
TRACEBACK = 'Traceback (most recent call last):\n  File "cart.py", line 3, in total\nNameError: sum_with_tax is unknown'


def edit(path="cart.py", old=OLD_LINE, new=NEW_LINE):
    return agent("", call("Edit", file_path=path, old_string=old, new_string=new))


def conversation(prompt, *answer, closing="Done."):
    prompt = user(prompt) if isinstance(prompt, str) else prompt
    return DetectorContext(session(user("Add tax to the cart."), edit(), agent(closing), prompt, *answer))


def reading(*arguments, **options):
    return read_reactions(conversation(*arguments, **options))[1]


def evidence(*arguments):
    return next(gather_evidence(conversation(*arguments).requests))


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize(
    "prompt",
    [
        "That's wrong",
        "still failing",
        "it doesnt compile",
        "You forgot the discount.",
        "I told you to keep the old name",
        "WHY DID U TOUCH THE SCHEMA?!?!",
        TRACEBACK,
        "还是不行",
        "不对，税算错了",
        "還是報錯",
        "你漏了运费",
        "まだ直っていません",
        "税額が間違っています",
        "여전히 안 돼요",
        "Sigue sin funcionar",
        "Das funktioniert nicht",
        "Опять не работает",
    ],
)
def test_a_plain_complaint_is_a_defect_with_or_without_an_answer(prompt, is_answered):
    answer = [agent("OK.")] if is_answered else []
    assert reading(prompt, *answer).reaction is Reaction.DEFECT


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize(
    "prompt",
    [
        "Great, commit it",
        "No, that's all",
        "No errors now, thanks",
        "If the payment fails, retry once.",
        "Make sure nothing is broken",
        "Add error handling to the export",
        "It must not crash on an empty cart.",
        "没问题，继续",
        "如果支付失败就回滚",
        "支付失败时给出提示",
        "問題ありません",
        "決済に失敗した場合は再試行してください",
    ],
)
def test_approval_and_new_requirements_are_no_defect(prompt, is_answered):
    answer = [edit("pay.py"), agent("OK.")] if is_answered else []
    assert reading(prompt, *answer).reaction is not Reaction.DEFECT


@pytest.mark.parametrize("prompt", ["Use Decimal instead", "改成按件计税", "代わりに整数を使ってください"])
def test_steering_is_a_redirect(prompt):
    found = reading(prompt, edit(old=NEW_LINE, new=OLD_LINE), agent("OK."))
    assert (found.reaction, found.quote) == (Reaction.REDIRECT, prompt)


def test_the_agent_conceding_and_going_back_tell_of_a_defect_in_a_language_with_no_phrases():
    prompt = "Summa on liian suuri"
    conceding = [agent("You're right, my mistake."), edit(old=NEW_LINE, new=OLD_LINE), agent("Fixed.")]
    assert reading(prompt, *conceding).reaction is Reaction.DEFECT
    assert reading(prompt, edit("other.py"), agent("OK.")).reaction is not Reaction.DEFECT
    assert "rework:same_lines" in evidence(prompt, *conceding).answer


def test_a_polite_complaint_is_a_defect_once_the_agent_reworks_its_change():
    prompt = "Thanks, but the checkout page is broken now, please fix it"
    assert reading(prompt, edit(old=NEW_LINE, new=OLD_LINE), agent("OK.")).reaction is Reaction.DEFECT


def test_a_pasted_failure_counts_for_more_when_it_names_the_agents_work():
    elsewhere = TRACEBACK.replace("cart.py", "mail.py").replace("sum_with_tax", "send_all")
    assert reading(TRACEBACK).defect_chance > reading(elsewhere).defect_chance


def test_an_answer_to_the_agents_question_counts_for_less():
    assert reading("No, not that", closing="Shall I round it?").defect_chance < reading("No, not that").defect_chance


@pytest.mark.parametrize(
    ("prompt", "feature"),
    [("Add tax to the cart!", "before:same_prompt"), ("", "form:image"), ("[Image #1] look", "form:image")],
)
def test_repeats_and_screenshots_are_noticed(prompt, feature):
    assert feature in evidence(prompt, agent("OK.")).prompt


def test_the_quote_is_the_sentence_that_objects_or_else_the_pasted_failure():
    assert reading("I had a look. The total is still wrong. Have another go.").quote == "The total is still wrong."
    assert reading("```\nERROR: cart.py has no tax\n```").quote == "ERROR: cart.py has no tax"
    assert reading("Great, commit it").quote == ""
    assert reading("The total is still wrong and\n  nobody can pay.").quote == "The total is still wrong and…"


def test_a_long_quote_never_ends_in_part_of_a_token():
    quote = reading("It still fails " + "and so on " * 17 + "with key-" + "x1" * 20, agent("Sorry, my mistake.")).quote
    assert quote.endswith("so on with…")


def test_pasted_text_is_not_the_persons_words():
    message = split_message("Use this text:\n```\nThat's wrong\n```\n> still failing\nThanks. Bye")
    assert (message.sentences, message.pasted) == (
        ["Use this text:", "Thanks.", "Bye"],
        ["That's wrong", "> still failing"],
    )


def test_words_after_a_long_pasted_block_are_still_read():
    text = "Log:\n" + "ok\n" * 600 + "```\n" + "noise\n" * 2000 + "```\nThe total is wrong."
    assert split_message(text).sentences[-1] == "The total is wrong."
    assert "noise" not in split_message(text).sentences


def test_an_approved_plan_and_a_bare_command_say_nothing_but_a_commands_arguments_do():
    assert reading("Implement the following plan:\nThe total is wrong and still fails.").defect_chance == 0
    assert reading(Step(id="", kind=StepKind.COMMAND, text="/review"), agent("It is broken.")).defect_chance == 0
    debug = Step(id="", kind=StepKind.COMMAND, text="/debug still failing")
    assert reading(debug, agent("OK.")).reaction is Reaction.DEFECT


def test_no_phrase_belongs_to_two_concepts_and_each_is_found():
    concepts = tomllib.loads(resource("reactions/concepts.toml").read_text(encoding="utf-8"))["concepts"]
    for concept, languages in concepts.items():
        for phrase in expand_phrases(",".join(languages.values())):
            assert lexicon().concepts(lexicon().words(phrase)) == [concept], phrase


def test_any_text_gets_a_sound_reading_that_later_requests_do_not_change():
    chance = random.Random(22)
    pieces = [
        "still ",
        "fails",
        "```",
        "\n",
        "\r",
        "> ",
        "不行",
        "。",
        "？",
        ", ",
        "n't",
        "İ",
        "\ud800",
        "\0",
        "ｴﾗｰ",
        "`",
    ]
    pieces += ["if ", "Error: ", "https://", "cart.py", " " * 300, "a" * 900, "thanks", "[Image #1]", "🙂"]

    def text():
        return "".join(chance.choices(pieces, k=chance.randrange(25)))

    for _ in range(100):
        turns = [[user(text()), edit(new=text()), agent(text())] for _ in range(chance.randint(1, 4))]
        steps = [step for turn in turns for step in turn]
        context = DetectorContext(session(*steps))
        first, *readings = read_reactions(context)
        assert first is None
        for request, found in zip(context.requests[1:], readings, strict=True):
            assert 0 <= found.defect_chance <= 1
            assert (found.reaction is Reaction.DEFECT) == (found.defect_chance >= fitted_model().defect.threshold)
            assert len(found.quote) <= LONGEST_QUOTE
            assert all(line in request.prompt for line in found.quote.removesuffix("…").split("\n"))
        assert read_reactions(DetectorContext(session(*steps, user(text()), agent("OK."))))[1:-1] == readings


def test_reading_needs_no_numpy():
    script = "import sys, codeagent_eval.analysis.reactions; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b"False"


def test_the_fit_learns_from_other_repositories_only_and_keeps_signs_from_turning_negative():
    spec = importlib.util.spec_from_file_location("fit", Path(__file__).parents[2] / "packaging" / "fit_reactions.py")
    fitting = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(fitting)

    def samples(repository, feature, label):
        return [fitting.Sample(fitting.Evidence({feature}, set(), [], ""), label, repository)] * 40

    rows = samples("a", "habit", Reaction.DEFECT)
    for repository in "ab":
        rows += samples(repository, "common", Reaction.DEFECT) + samples(repository, "says:wrong", Reaction.NONE)
    weights = {sample.repository: model.defect.weights for model, sample in fitting.cross_validate(rows)}
    assert (set(weights["a"]), set(weights["b"])) == ({"common"}, {"common", "habit"})
    assert weights["a"]["common"] > 1


def test_a_kind_of_feature_counts_for_less_when_a_message_has_many_of_it():
    groups = group_features([*(f"says:{number}" for number in range(20)), "form:image"])
    assert sorted((value, len(names)) for value, names in groups.named) == [(0.5, 20), (1, 1)]


def test_ngrams_are_the_same_in_both_chinese_scripts_and_depend_on_order():
    assert prompt_ngrams("還是報錯") == prompt_ngrams("还是报错")
    assert prompt_ngrams("is it") != prompt_ngrams("it is")
    assert prompt_ngrams("is it").isdisjoint(answer_ngrams("is it"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It doesn't work,I’ve tried", "it does not work , i have tried"),
        ("im sure it cant, won't or shouldn't've", "i am sure it can not , will not or should not have"),
        ("run_all() — ＯＫ？還是bug、不行", "run_all ok 还 是 bug 、 不 行"),
        ("café\ud83d\x1cvictim", "café victim"),
    ],
)
def test_a_text_is_split_into_words_and_commas(text, words):
    assert lexicon().words(text) == words.split()


def test_letters_and_digits_of_any_script_make_words_and_all_else_parts_them():
    generator = random.Random(28)
    for _ in range(300):
        text = "".join(generator.choices("xz7_éжß \t.-?(—→“\x00\x1f\x7f\ud83d😀", k=12))
        spaced = "".join(character if character.isalnum() or character == "_" else " " for character in text)
        assert lexicon().words(text) == spaced.split(), repr(text)


def test_a_quote_that_only_introduces_the_complaint_goes_on_to_it():
    found = reading("This is still wrong:\n```text\nthe total leaves out the tax\n```")
    assert " ".join(found.quote.split()) == "This is still wrong: the total leaves out the tax"
