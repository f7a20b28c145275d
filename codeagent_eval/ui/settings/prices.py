"""Defines the Settings tab for the user's own prices, which replace or add to the list prices."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Button, card, column, label, row
from codeagent_eval.ui.widgets.theme import XS, L, M

_FIELDS = PriceOverride.__struct_fields__


class PricesPage(QWidget):
    def __init__(self, prices: dict[str, PriceOverride], unpriced_models: list[str], updater: QWidget) -> None:
        super().__init__()
        self._headers = [tr("Model"), tr("Input"), tr("Output"), tr("Cache read"), tr("Cache write")]
        self.table = QTableWidget(0, len(self._headers))
        self.table.setAccessibleName(tr("Prices"))
        self.table.setHorizontalHeaderLabels(self._headers)
        # Editing on arrival would keep Tab going round the cells for ever.
        self.table.setEditTriggers(QTableWidget.EditTrigger.AnyKeyPressed | QTableWidget.EditTrigger.EditKeyPressed)
        self.table.clicked.connect(self.table.edit)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(96)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for model, price in prices.items():
            self._append([model, *(_format_price(getattr(price, field)) for field in _FIELDS)])
        for model in unpriced_models:
            self._append([model])
        self.add = Button(tr("Add a model"))
        remove = Button(tr("Remove"))
        self.add.clicked.connect(self._add_blank)
        remove.clicked.connect(lambda: self.table.removeRow(self.table.currentRow()))
        introduction = tr(
            "US dollars per million tokens, in place of the list price. Models of yours with no list price are "
            "filled in already. An empty cache price is the input price."
        )
        self.setLayout(
            column(
                label(introduction, "muted", wrap=True),
                card(self.table, margins=XS),
                row(self.add, None, remove),
                updater,
                spacing=M,
                margins=(0, L, 0, 0),
            )
        )

    def chosen(self) -> dict[str, PriceOverride]:
        """Returns the prices that were entered, without rows that have none. Raises `InputError`."""
        prices = {}
        for position in range(self.table.rowCount()):
            model, *cells = (self._text(position, field) for field in range(len(self._headers)))
            if not any(cells):
                continue
            given = {
                field: self._parse_price(model, n, cell)
                for n, (field, cell) in enumerate(zip(_FIELDS, cells, strict=True), 1)
                if cell
            }
            if not (model and "input" in given and "output" in given):
                raise InputError(
                    tr("Row {n} of the prices needs a model, an input and an output price.", n=position + 1)
                )
            prices[model] = PriceOverride(**given)
        return prices

    def _parse_price(self, model: str, position: int, cell: str) -> float:
        # A comma could be a decimal point or a thousands separator, so it is refused rather than guessed at.
        if not re.fullmatch(r"\$? ?(\d{1,9}\.?\d*|\.\d+)", cell):
            message = tr("“{cell}” is not a valid price ({model}, {column}). Write it like 0.25.")
            raise InputError(message.format(cell=cell, model=model, column=self._headers[position]))
        return float(cell.lstrip("$ "))

    def _text(self, position: int, field: int) -> str:
        item = self.table.item(position, field)
        return item.text().strip() if item else ""

    def _append(self, cells: list[str]) -> None:
        position = self.table.rowCount()
        self.table.insertRow(position)
        for field, text in enumerate(cells):
            self.table.setItem(position, field, QTableWidgetItem(text))

    def _add_blank(self) -> None:
        self._append([""])
        self.table.setCurrentCell(self.table.rowCount() - 1, 0)
        self.table.edit(self.table.currentIndex())


def _format_price(price: float | None) -> str:
    return "" if price is None else f"{price:.10f}".rstrip("0").rstrip(".")
