import pytest

from codeagent_eval.core.text.thinking import without_thinking

ANSWER = '{"score": 80}'


@pytest.mark.parametrize("expects_json", [False, True])
@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (ANSWER, ANSWER),
        (f"<think>Hmm.</think>{ANSWER}", ANSWER),
        (f"\n<thinking>Hmm.\n</thinking>\r\n{ANSWER}", ANSWER),
        (f'<reasoning>Perhaps {{"score": 1}}</reasoning>\n{ANSWER}', ANSWER),
        (f"The server sent the opening tag.\n</think>\n\n{ANSWER}", ANSWER),
        (f"<think>It is cut off after a draft: {ANSWER}", ""),
        ('{"note": "It printed </think>."}', '{"note": "It printed </think>."}'),
        ('<think>Hmm.</think>{"note": "</think>"}', '{"note": "</think>"}'),
    ],
)
def test_judges_and_contestants_lose_their_thinking_alike(reply, answer, expects_json):
    assert without_thinking(reply, expects_json=expects_json) == answer


def test_a_closing_tag_inside_a_line_ends_thinking_only_before_json():
    code = 'text.split("</think>")[-1]'
    assert without_thinking(code) == code
    assert without_thinking(f'Perhaps {{"score": 1}}.</think>{ANSWER}', expects_json=True) == ANSWER
