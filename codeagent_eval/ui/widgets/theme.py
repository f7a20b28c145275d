"""Defines the colours, spacing, fonts and icons of the light and the dark theme."""

import sys
from functools import cache
from string import Template

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.i18n import language_code
from codeagent_eval.core.text.languages import CHINESE

_CHINESE_FONTS = {"darwin": "PingFang SC", "win32": "Microsoft YaHei UI"}
XS, S, M, L, XL = 4, 8, 12, 16, 24
GRADE_TONES = {"S": "purple", "A": "green", "B": "blue", "C": "yellow", "D": "orange", "F": "red"}
# Each pair is (light, dark). A plain name is for text, and its `_fill` variant, if it has one, is for shapes.
COLORS = {
    "background": ("#F6F5F2", "#161513"),
    "surface": ("#FFFFFF", "#211F1C"),
    "sidebar": ("#FBFAF8", "#1B1A18"),
    "rail": ("#EFEDE8", "#121110"),
    "hover": ("#F1EFEA", "#2B2925"),
    "selected": ("#FCF0D4", "#382F1B"),
    "border": ("#E5E2DA", "#312E2A"),
    "border_strong": ("#CFCABF", "#47433C"),
    "text": ("#1F1D1A", "#EDEAE3"),
    "muted": ("#68635A", "#A8A296"),
    "faint": ("#8A8478", "#827C71"),
    "accent": ("#F5B324", "#F5B324"),
    "accent_hover": ("#EAA512", "#FFC544"),
    "on_accent": ("#2A1E02", "#2A1E02"),
    "accent_text": ("#8A5A00", "#F7C357"),
    "purple": ("#6D35C2", "#C0A0F7"),
    "green": ("#156A39", "#5FCF8C"),
    "blue": ("#1859B3", "#7AB2F7"),
    "yellow": ("#785F00", "#E8CF55"),
    "orange": ("#9F4305", "#F9A05C"),
    "red": ("#B02222", "#FA918A"),
    "purple_fill": ("#9163DE", "#A583E8"),
    "teal_fill": ("#19A7A0", "#35B8B0"),
    "pink_fill": ("#D9579E", "#E373B0"),
    "green_fill": ("#2FA463", "#45B876"),
    "blue_fill": ("#3C82E0", "#5A9BEE"),
    "yellow_fill": ("#E3BC1B", "#DCC03C"),
    "orange_fill": ("#EE7E28", "#F08C3E"),
    "red_fill": ("#DE4843", "#EA645D"),
}


def bar_tone(score: int) -> str:
    for floor, tone in ((80, "green"), (60, "blue"), (40, "yellow")):
        if score >= floor:
            return tone
    return "red"


def grade_tone(grade: str | None) -> str:
    return GRADE_TONES.get(grade or "", "muted")


def font(pixels: int, bold: bool = False) -> QFont:
    chosen = QApplication.font()
    chosen.setPixelSize(pixels)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def app_icon() -> QIcon:
    return QIcon(_pixmap("app", "", 64, 2))


class Theme(QObject):
    """Applies the chosen theme to the application, and gives widgets its colours and icons.

    A tone is the name of a colour in `COLORS`. A widget that keeps a colour or an icon fetches it again on `changed`.
    """

    changed = Signal()

    def __init__(self, application: QApplication, choice: str) -> None:
        super().__init__()
        self._application = application
        self.choice = choice
        self.is_dark = self._should_be_dark()
        _skip_missing_icon_theme()
        application.setFont(_interface_font(language_code()))
        application.styleHints().colorSchemeChanged.connect(self._follow_choice)
        self._apply()

    def choose(self, choice: str) -> None:
        """Switches to `light`, `dark` or `system`."""
        self.choice = choice
        self._follow_choice()

    def color(self, name: str, alpha: float = 1) -> QColor:
        color = QColor(COLORS[name][self.is_dark])
        color.setAlphaF(alpha)
        return color

    def fill(self, tone: str, alpha: float = 1) -> QColor:
        """Returns the tone's colour for shapes, which may be brighter than its colour for text."""
        return self.color(f"{tone}_fill" if f"{tone}_fill" in COLORS else tone, alpha)

    def pixmap(self, name: str, tone: str = "muted", size: int = 16) -> QPixmap:
        return _pixmap(name, COLORS[tone][self.is_dark], size, self._application.devicePixelRatio())

    def icon(self, name: str, tone: str = "muted", size: int = 16) -> QIcon:
        icon = QIcon(self.pixmap(name, tone, size))
        icon.addPixmap(self.pixmap(name, tone, size), QIcon.Mode.Selected)
        icon.addPixmap(self.pixmap(name, "faint", size), QIcon.Mode.Disabled)
        return icon

    def _should_be_dark(self) -> bool:
        system_is_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return system_is_dark if self.choice == "system" else self.choice == "dark"

    def _follow_choice(self) -> None:
        if self.is_dark != self._should_be_dark():
            self.is_dark = not self.is_dark
            self._apply()

    def _apply(self) -> None:
        palette = QPalette(self.color("surface"), self.color("background"))
        role = QPalette.ColorRole
        for roles, name in (
            ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), "text"),
            ((role.Base, role.ToolTipBase), "surface"),
            ((role.Highlight, role.Accent), "accent"),
            ((role.HighlightedText,), "on_accent"),
            ((role.PlaceholderText,), "muted"),
        ):
            for color_role in roles:
                palette.setColor(color_role, self.color(name))
        self._application.setPalette(palette)
        values = {name: pair[self.is_dark] for name, pair in COLORS.items()}
        sheet = Template(resource("styles", "app.qss").read_text(encoding="utf-8"))
        # If one sheet replaces another, Qt styles each widget once for every ancestor, which is much slower.
        self._application.setStyleSheet("")
        self._application.setStyleSheet(sheet.substitute(values, styles=resource("styles").as_posix()))
        self.changed.emit()


def _skip_missing_icon_theme() -> None:
    """Without a desktop's theme, Qt would search hundreds of folders in vain for each icon of its own dialogs."""
    if QIcon.themeName() == "hicolor":
        QIcon.setThemeSearchPaths([":/icons"])


@cache
def _interface_font(language: str) -> QFont:
    for file in resource("fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))
    # Unless told, a system in another language may draw Chinese characters in their Japanese forms.
    chinese_font = _CHINESE_FONTS.get(sys.platform, "Noto Sans CJK SC")
    chosen = QFont(["Inter", chinese_font] if language == CHINESE else ["Inter"])
    chosen.setPixelSize(13)
    chosen.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return chosen


@cache
def _pixmap(name: str, color: str, size: int, ratio: float) -> QPixmap:
    source = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
    pixmap = QPixmap(round(size * ratio), round(size * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(source).render(painter, QRectF(0, 0, size, size))
    return pixmap
