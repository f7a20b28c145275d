"""Builds the combo boxes that filter and group the benchmark's figures. Each offers only what has been played."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QComboBox

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.lab.workflow import wording
from codeagent_eval.lab.workflow.figures import AXES
from codeagent_eval.lab.workflow.overview import AXIS, FILTERS, GUIDANCE, WORLD, WorkflowOverview
from codeagent_eval.ui.lab.fields import named_combo

_EVERY = {
    "reliability": mark("All reliabilities"),
    "difficulty": mark("All difficulties"),
    "severity": mark("All severities"),
    "task_type": mark("All task types"),
}


def boxes() -> dict[str, QComboBox]:
    filters = {name: tr(AXES[name]) for name in FILTERS}
    titles = {WORLD: tr("Tools and turns"), **filters, GUIDANCE: tr("Prompt or flaw"), AXIS: tr("Group by")}
    return {name: _box(title) for name, title in titles.items()}


def options(overview: WorkflowOverview, name: str) -> list[Any]:
    """Returns the values of one box, in order. `None` stands for no filter, or no grouping."""
    if name == AXIS:
        return [None, *AXES]
    return [None, *overview.options[name]] if name in FILTERS else list(overview.options[name])


def show_choices(shown: Mapping[str, QComboBox], overview: WorkflowOverview) -> None:
    for name, box in shown.items():
        offered = options(overview, name)
        titles = [_title(overview, name, option) for option in offered]
        if titles != [box.itemText(n) for n in range(box.count())]:
            box.clear()
            box.addItems(titles)
            box.setMaxVisibleItems(len(titles))
        box.setCurrentIndex(offered.index(overview.choices[name]))
        box.setVisible(name in (GUIDANCE, AXIS) or len(overview.options[name]) > 1)


def facts(overview: WorkflowOverview) -> str:
    """Returns the number of tests, and the settings whose boxes are hidden because they have only one value."""
    alone = [(name, values[0]) for name, values in overview.options.items() if len(values) == 1 and name != GUIDANCE]
    facts = [
        wording.tool_set_label(overview.tool_sets[value])
        if name == WORLD
        else labelled(tr(AXES[name]), wording.value(value))
        for name, value in alone
    ]
    return " · ".join([trn("{n} test", "{n} tests", overview.whole.tests), *facts])


def _title(overview: WorkflowOverview, name: str, option: Any) -> str:
    if name == AXIS:
        return labelled(tr("Group by"), tr(AXES[option])) if option else tr("Overall")
    if name == WORLD:
        return one_line(wording.tool_set_label(overview.tool_sets[option]), 110)
    if option is None:
        return tr(_EVERY[name])
    return tr("Reliability {n}", n=wording.value(option)) if name == "reliability" else wording.value(option)


def _box(name: str) -> QComboBox:
    box = named_combo(name, {})
    box.setToolTip(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    return box
