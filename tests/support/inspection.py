"""Looks at real widgets as a screen reader, a keyboard user or a proof-reader would."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QScrollArea, QTabBar, QWidget

from codeagent_eval.ui.widgets.basics import ElidedLabel


def shown(root, kind=QWidget):
    return [each for each in root.findChildren(kind) if each.isVisible() and each.window() is root.window()]


def described(widget):
    return f"{type(widget).__name__} {name_of(widget)!r} in {type(widget.parent()).__name__}"


def name_of(widget):
    interface = QAccessible.queryAccessibleInterface(widget)
    # Of a combo box, Qt reports the current choice on Linux.
    return (widget.accessibleName() if isinstance(widget, QComboBox) else interface.text(QAccessible.Text.Name)).strip()


def tab_stops(window, most=300):
    """What Tab visits, until it is back at the first. Fails if it is trapped."""
    stops = []
    for _ in range(most):
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
        QApplication.processEvents()
        if (now := window.focusWidget()) in stops:
            assert now is stops[0], f"Tab is trapped at {described(now)}"
            can_take = [
                each for each in shown(window) if each.isEnabled() and each.focusPolicy() & Qt.FocusPolicy.TabFocus
            ]
            assert len(stops) > 1 or can_take == stops, f"Tab does not leave {described(now)}"
            return stops
        stops.append(now)
    raise AssertionError("Tab never comes round")


def out_of_order(stops):
    """Steps that go up, or left along a line, without moving on to a column further right. One closes the circle."""

    def place(widget):
        """As if nothing were scrolled, and all that follows a scrolled area came below its whole length."""
        corner = widget.mapTo(widget.window(), QPoint())
        for area in shown(widget.window(), QScrollArea):
            if area.isAncestorOf(widget):
                corner -= area.widget().pos()
            elif corner.y() >= area.mapTo(area.window(), area.rect().bottomLeft()).y():
                corner += QPoint(0, area.widget().height())
        return QRect(corner, widget.size())

    back = []
    for before, after in zip(stops, [*stops[1:], stops[0]], strict=True):
        a, b = place(before), place(after)
        if not (b.top() >= a.center().y() or b.left() >= a.center().x() or a.contains(b)):
            back.append(f"{described(before)} → {described(after)}")
    return back if len(back) > 1 else []


def clipped(root):
    """Labels and buttons with less room than their words need."""
    found = []
    for each in shown(root):
        if isinstance(each, QLabel) and each.text() and not isinstance(each, ElidedLabel):
            is_cut = (
                each.heightForWidth(each.width()) > each.height() + 1
                if each.wordWrap()
                else each.sizeHint().width() > each.width() + 1 or each.sizeHint().height() > each.height() + 2
            )
        elif isinstance(each, QAbstractButton) and each.text():
            is_cut = each.sizeHint().width() > each.width() + 1
        else:
            is_cut = isinstance(each, QTabBar) and each.sizeHint().width() > each.width()
        found += [described(each)] if is_cut else []
    return found
