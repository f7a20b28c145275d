"""A stored value that has a title for people."""

from enum import StrEnum

from codeagent_eval.core.text.i18n import tr


class LabelledEnum(StrEnum):
    marked: str

    def __new__(cls, value: str, title: str = "") -> "LabelledEnum":
        member = str.__new__(cls, value)
        member._value_, member.marked = value, title
        return member

    @property
    def words(self) -> str:
        return tr(self.marked)
