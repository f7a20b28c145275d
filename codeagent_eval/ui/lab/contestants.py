"""Who answers a run's problems: models, and files of answers."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.i18n import tr
from codeagent_eval.core.paths import abbreviate
from codeagent_eval.core.settings import ModelChoice
from codeagent_eval.ui.compare.layout import chain_tabs
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.settings.models import ModelRow
from codeagent_eval.ui.theme import XS, Theme
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, IconButton, column, row


class Contestants(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self._lines = theme, column(spacing=XS + 2)
        self.models: list[ModelRow] = []
        self.files: list[Path] = []
        self.more_models, self.more_files = (
            Button(tr("Add a model"), "link"),
            Button(tr("Add a file of answers…"), "link"),
        )
        self.setLayout(column(self._lines, row(self.more_models, self.more_files, None), spacing=XS + 2))
        self.more_models.clicked.connect(lambda: self.add_model(None).provider.setFocus())
        self.more_files.clicked.connect(lambda: ask_for_files(self, tr("Files of answers"), self.add_files))

    def add_model(self, choice: ModelChoice | None) -> ModelRow:
        made = ModelRow(tr("Model {n}", n=len(self.models) + 1), tr("Choose a provider"), choice)
        fields = {
            made.provider: tr("Provider"),
            made.model: tr("Model"),
            made.api_base: tr("Base URL"),
            made.key: tr("API key"),
        }

        def hint() -> None:
            for field in (made.api_base, made.key):
                field.setPlaceholderText(fields[field] if field.isEnabled() else "")

        for field, name in fields.items():
            field.setAccessibleName(f"{made.name}: {name}")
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
        return [(choice, each.key.text().strip()) for each in self.models if (choice := each.chosen())]

    def _add_line(self, parts: Sequence[QWidget], stretches: Sequence[int], name: str) -> IconButton:
        remove = IconButton(self._theme, "x", tr("Remove {name}", name=name), 14)
        layout = row(*parts, remove, spacing=XS + 2)
        for n, stretch in enumerate(stretches):
            layout.setStretch(n, stretch)
        line = Frame("", layout)
        self._lines.addWidget(line)
        chain_tabs([self.more_models.previousInFocusChain() or self, *parts, remove, self.more_models])
        remove.clicked.connect(self.more_models.setFocus)
        remove.clicked.connect(line.deleteLater)
        return remove
