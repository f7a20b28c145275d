"""WCAG 2.2 AA: 4.5:1 for text, and 3:1 for icons, the edges of fields and the focus mark."""

import re
from itertools import product

import pytest

from codeagent_eval.core.base.paths import resource
from codeagent_eval.ui.widgets.theme import COLORS, GRADE_TONES

GROUNDS = ("background", "surface", "sidebar", "rail", "hover", "selected")
TEXTS = ("text", "muted", "accent_text", *GRADE_TONES.values())
both_themes = pytest.mark.parametrize("is_dark", [False, True], ids=["light", "dark"])


def rgb(name, is_dark):
    return [each / 255 for each in bytes.fromhex(COLORS[name][is_dark][1:])]


def contrast(first, second):
    def luminance(color):
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color)
        return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def below(least, pairs, is_dark):
    ratios = {pair: contrast(*(rgb(name, is_dark) for name in pair)) for pair in pairs}
    return {pair: round(ratio, 2) for pair, ratio in ratios.items() if ratio < least}


def test_the_measure_agrees_with_published_values():
    assert contrast([0] * 3, [1] * 3) == pytest.approx(21)
    assert contrast([0x76 / 255] * 3, [1] * 3) == pytest.approx(4.54, abs=0.005)


@both_themes
def test_text_on_every_ground(is_dark):
    on_buttons = [("on_accent", "accent"), ("on_accent", "accent_hover"), ("surface", "red"), ("text", "border")]
    assert below(4.5, [*product(TEXTS, GROUNDS), *on_buttons], is_dark) == {}


@both_themes
def test_icons_edges_and_the_focus_mark(is_dark):
    assert below(3, product(("faint", "accent_text"), GROUNDS), is_dark) == {}


@both_themes
def test_a_grade_on_its_own_tint(is_dark):
    low = {}
    for tone, ground in product(GRADE_TONES.values(), GROUNDS):
        mixed = zip(rgb(f"{tone}_fill", is_dark), rgb(ground, is_dark), strict=True)
        if (ratio := contrast(rgb(tone, is_dark), [0.17 * tint + 0.83 * under for tint, under in mixed])) < 4.5:
            low[tone, ground] = round(ratio, 2)
    assert low == {}


def test_the_style_sheet_writes_only_in_colours_that_are_checked():
    rules = re.findall(r"([^{}]+)\{([^{}]*)\}", resource("styles", "app.qss").read_text(encoding="utf-8"))
    enabled = " ".join(body for selector, body in rules if ":disabled" not in selector)
    used = set(re.findall(r"(?<![\w-])(?:placeholder-text-|selection-)?color: *([^;]+);", enabled))
    assert "$muted" in used
    assert used <= {f"${name}" for name in (*TEXTS, "on_accent", "surface")}
