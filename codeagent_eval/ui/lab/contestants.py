"""Lets the user choose who answers a run's problems: models, and files of answers."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.shared.model_row import ModelRow
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, IconButton, column, row
from codeagent_eval.ui.widgets.theme import XS, Theme


class Contestants(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._lines = column(spacing=XS + 2)
        self.models: list[ModelRow] = []
        self.files: list[Path] = []
        self._numbers = count(1)
        self.more_models = Button(tr("Add a model"), "link")
        self.more_files = Button(tr("Add a file of answers…"), "link")
        self.setLayout(column(self._lines, row(self.more_models, self.more_files, None), spacing=XS + 2))
        self.more_models.clicked.connect(self._add_another)
        self.more_files.clicked.connect(lambda: ask_for_files(self, tr("Files of answers"), self.add_files))

    @property
    def entry(self) -> QWidget:
        """Returns the widget to focus: a provider that is still to be chosen, or else the link that adds a model."""
        return next(
            (model_row.provider for model_row in self.models if not model_row.provider.currentData()), self.more_models
        )

    def add_model(self, choice: ModelChoice | None) -> ModelRow:
        model_row = ModelRow(tr("Model {n}", n=next(self._numbers)), tr("Choose a provider"), choice)
        fields = {
            model_row.provider: tr("Provider"),
            model_row.model: tr("Model"),
            model_row.api_base: tr("Base URL"),
            model_row.key: tr("API key"),
        }

        def hint() -> None:
            for field, placeholder in (
                (model_row.api_base, fields[model_row.api_base]),
                (model_row.key, tr("Key, if new")),
            ):
                field.setPlaceholderText(placeholder if field.isEnabled() else "")

        for field, name in fields.items():
            field.setAccessibleName(labelled(model_row.name, name))
        model_row.provider.setAccessibleDescription(model_row.provider.accessibleName())
        model_row.key.setToolTip(tr("Leave it empty to use the provider's saved key. A new one replaces that."))
        model_row.provider.currentIndexChanged.connect(hint)
        hint()
        self.models.append(model_row)
        self._add_line(list(fields), (0, 5, 4, 2), model_row.name).clicked.connect(
            lambda: self.models.remove(model_row)
        )
        return model_row

    def add_files(self, paths: Sequence[str]) -> None:
        for path in map(Path, paths):
            self.files.append(path)
            remove = self._add_line([Icon(self._theme, "file"), ElidedLabel(abbreviate(str(path)))], (0, 1), path.name)
            remove.clicked.connect(lambda _=False, chosen=path: self.files.remove(chosen))

    def chosen(self) -> list[tuple[ModelChoice, str]]:
        """Returns each chosen model with the key that was typed for it. Raises `InputError`."""
        for model_row in self.models:
            if model_row.provider.currentData() and model_row.model.text().strip().endswith("/"):
                model_row.model.setFocus()
                raise InputError(tr("Finish the model's name after “{start}”.", start=model_row.model.text().strip()))
        return [(choice, model_row.key.text().strip()) for model_row in self.models if (choice := model_row.chosen())]

    def _add_another(self) -> None:
        """Adds a row with the previous row's provider, so that usually only the model's name is left to type."""
        model_row = self.add_model(None)
        if len(self.models) > 1 and (last := self.models[-2]).provider.currentData():
            model_row.provider.setCurrentIndex(last.provider.currentIndex())
            model_row.api_base.setText(last.api_base.text())
            model_row.api_base.setCursorPosition(0)
            route, slash, _ = last.model.text().partition("/")
            model_row.model.setText(route + slash if slash else "")
            model_row.model.setFocus()
        else:
            model_row.provider.setFocus()

    def _add_line(self, parts: Sequence[QWidget], stretches: Sequence[int], name: str) -> IconButton:
        remove = IconButton(self._theme, "x", tr("Remove {name}", name=name), 14)
        layout = row(*parts, remove, spacing=XS + 2)
        for n, stretch in enumerate(stretches):
            layout.setStretch(n, stretch)
        line = Frame("", layout)
        self._lines.addWidget(line)
        line.show()
        remove.clicked.connect(self.more_models.setFocus)
        remove.clicked.connect(line.deleteLater)
        return remove
