"""Defines an enum whose stored values each have a translated title."""

from enum import StrEnum

from codeagent_eval.core.text.i18n import tr


class LabelledEnum(StrEnum):
    marked: str

    def __new__(cls, value: str, title: str = "") -> "LabelledEnum":
        member = str.__new__(cls, value)
        member._value_ = value
        member.marked = title
        return member

    @property
    def words(self) -> str:
        return tr(self.marked)
