"""Who answers a run's problems: models, and files of answers."""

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
        self._theme, self._lines = theme, column(spacing=XS + 2)
        self.models: list[ModelRow] = []
        self.files: list[Path] = []
        self._numbers = count(1)
        self.more_models, self.more_files = (
            Button(tr("Add a model"), "link"),
            Button(tr("Add a file of answers…"), "link"),
        )
        self.setLayout(column(self._lines, row(self.more_models, self.more_files, None), spacing=XS + 2))
        self.more_models.clicked.connect(self._add_another)
        self.more_files.clicked.connect(lambda: ask_for_files(self, tr("Files of answers"), self.add_files))

    @property
    def entry(self) -> QWidget:
        """What is to be done next: to choose a provider, or to add a model."""
        return next((each.provider for each in self.models if not each.provider.currentData()), self.more_models)

    def add_model(self, choice: ModelChoice | None) -> ModelRow:
        made = ModelRow(tr("Model {n}", n=next(self._numbers)), tr("Choose a provider"), choice)
        fields = {
            made.provider: tr("Provider"),
            made.model: tr("Model"),
            made.api_base: tr("Base URL"),
            made.key: tr("API key"),
        }

        def hint() -> None:
            for field, words in ((made.api_base, fields[made.api_base]), (made.key, tr("Key, if new"))):
                field.setPlaceholderText(words if field.isEnabled() else "")

        for field, name in fields.items():
            field.setAccessibleName(labelled(made.name, name))
        made.provider.setAccessibleDescription(made.provider.accessibleName())
        made.key.setToolTip(tr("Leave it empty to use the provider's saved key. A new one replaces that."))
        made.provider.currentIndexChanged.connect(hint)
        hint()
        self.models.append(made)
        self._add_line(list(fields), (0, 5, 4, 2), made.name).clicked.connect(lambda: self.models.remove(made))
        return made

    def add_files(self, paths: Sequence[str]) -> None:
        for path in map(Path, paths):
            self.files.append(path)
            remove = self._add_line([Icon(self._theme, "file"), ElidedLabel(abbreviate(str(path)))], (0, 1), path.name)
            remove.clicked.connect(lambda _=False, chosen=path: self.files.remove(chosen))

    def chosen(self) -> list[tuple[ModelChoice, str]]:
        """Each with the key that was typed for it. Raises `InputError`."""
        for each in self.models:
            if each.provider.currentData() and each.model.text().strip().endswith("/"):
                each.model.setFocus()
                raise InputError(tr("Finish the model's name after “{start}”.", start=each.model.text().strip()))
        return [(choice, each.key.text().strip()) for each in self.models if (choice := each.chosen())]

    def _add_another(self) -> None:
        """Most often it is another of the same provider's, so only its name is left to type."""
        made = self.add_model(None)
        if len(self.models) > 1 and (last := self.models[-2]).provider.currentData():
            made.provider.setCurrentIndex(last.provider.currentIndex())
            made.api_base.setText(last.api_base.text())
            made.api_base.setCursorPosition(0)
            route, slash, _ = last.model.text().partition("/")
            made.model.setText(route + slash if slash else "")
            made.model.setFocus()
        else:
            made.provider.setFocus()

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
