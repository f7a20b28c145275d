"""Defines the Settings tab for the judge's provider, model and API key."""

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from codeagent_eval.core.config.settings import Depth, JudgeSettings
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.agent_programs import PROGRAMS, program_of
from codeagent_eval.llm.keys import KeyPlace
from codeagent_eval.llm.providers import CUSTOM, PROVIDERS, provider_of
from codeagent_eval.service.app import App
from codeagent_eval.service.judge_setup import list_models, test_connection
from codeagent_eval.ui.settings.installed_agents import installed_presets
from codeagent_eval.ui.widgets.basics import Button, Icon, card, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.fields import combo, form, provider_combo
from codeagent_eval.ui.widgets.theme import XS, L, M, Theme
from codeagent_eval.ui.widgets.workers import Workers

_KEY_JOB = "find key"
_MODELS_JOB = "list models"
_TEST_JOB = "test connection"
_MODEL_LIST_WIDTH = 18


class JudgePage(QWidget):
    def __init__(self, app: App, workers: Workers, theme: Theme) -> None:
        super().__init__()
        self._app = app
        self._workers = workers
        self.provider = provider_combo(tr("No judge: the rules only"))
        self._installed = installed_presets(app.settings.judge)
        for preset in self._installed.values():
            self.provider.addItem(preset.name, preset.id)
        self.provider.setMaxVisibleItems(self.provider.count())
        self.thoroughness = combo(
            {
                Depth.STANDARD.value: tr("Standard: 8,000 characters for each reviewer"),
                Depth.THOROUGH.value: tr("Thorough: up to 100,000 characters, at a higher cost"),
            }
        )
        self.thoroughness.setCurrentIndex(self.thoroughness.findData(app.settings.judge.depth.value))
        self.model = QLineEdit(placeholderText=tr("provider/name"))
        self.server_models = QComboBox(placeholderText=tr("On this server"))
        self.server_models.setAccessibleName(tr("On this server"))
        self.server_models.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.server_models.setMinimumContentsLength(_MODEL_LIST_WIDTH)
        self.models_note = label(role="caption", wrap=True)
        self.api_base = QLineEdit(placeholderText=tr("The provider's own"))
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)

        self.forget = Button(tr("Remove key"))
        self.hint = label(role="caption", wrap=True)
        self.key_note = label(role="caption", wrap=True)
        self.test = Button(tr("Test connection"))
        self.test.setToolTip(tr("The model judges an invented session, in a real call of about 6,000 tokens."))
        self._outcome_icon = Icon(theme, "circle-dashed")
        self.outcome = label(wrap=True)
        self._lay_out()
        self.provider.setCurrentIndex(self.provider.findData(self._saved_preset()))
        self._on_provider()
        self.provider.currentIndexChanged.connect(self._on_provider)
        self.server_models.textActivated.connect(self._pick_model)
        self.api_base.editingFinished.connect(self._list_models)
        self.test.clicked.connect(self._test)
        self.forget.clicked.connect(self._forget)
        for field in (self.model, self.api_base, self.key):
            field.textEdited.connect(self._reset_test)

    def chosen(self) -> JudgeSettings:
        saved = self._app.settings.judge
        provider = self.provider.currentData()
        saved = structs.replace(saved, depth=Depth(self.thoroughness.currentData()))
        if not provider:
            return structs.replace(saved, provider=CUSTOM, model="", api_base="")
        return structs.replace(
            saved, provider=provider, model=self.model.text().strip(), api_base=self.api_base.text().strip()
        )

    def typed_key(self) -> str | None:
        return self.key.text().strip() or None

    def stop_work(self) -> None:
        self._workers.cancel(_KEY_JOB)
        self._workers.cancel(_MODELS_JOB)
        self._workers.cancel(_TEST_JOB)

    def _lay_out(self) -> None:
        fields = form(
            (tr("Provider"), self.provider, row(self.provider)),
            (tr("Model"), self.model, column(row(self.model, self.server_models), self.models_note, spacing=XS)),
            (tr("Base URL"), self.api_base, column(self.api_base, self.hint, spacing=XS)),
            (tr("API key"), self.key, column(row(self.key, self.forget), self.key_note, spacing=XS)),
            (tr("Depth"), self.thoroughness, row(self.thoroughness)),
        )
        testing = row(self.test, self._outcome_icon)
        testing.addWidget(self.outcome, 1, Qt.AlignmentFlag.AlignVCenter)
        testing.addStretch()
        introduction = tr(
            "A deep evaluation sends a shortened copy of one session, with secrets removed, to this model: "
            "four calls, or more for a long conversation. You see where it goes, and the cost, before the first."
        )
        self.setLayout(
            column(
                label(introduction, "muted", wrap=True),
                card(fields, margins=L),
                testing,
                None,
                spacing=M,
                margins=(0, L, 0, 0),
            )
        )

    def _saved_preset(self) -> str:
        saved = self._app.settings.judge
        return (program_of(saved.model) or provider_of(saved)).id if saved.is_set_up else ""

    def _on_provider(self) -> None:
        preset = (PROVIDERS | self._installed).get(self.provider.currentData())
        source = self._app.settings.judge if preset and preset.id == self._saved_preset() else preset
        self.model.setText(source.model if source else "")
        self.api_base.setText(source.api_base if source else "")
        self.key.clear()  # a key typed for one provider must not go to another
        set_text(self.hint, tr(preset.hint) if preset else None)
        for widget in (self.model, self.api_base, self.key, self.thoroughness):
            widget.setEnabled(preset is not None)
        if self.provider.currentData() in PROGRAMS:
            self.api_base.clear()
            self.api_base.setEnabled(False)
            self.key.setEnabled(False)
        self._reset_test()
        self._find_key()
        self._list_models()

    def _list_models(self) -> None:
        self._workers.cancel(_MODELS_JOB)
        self.server_models.hide()
        set_text(self.models_note, None)
        app = self._app
        judge = self.chosen()
        key = self.typed_key()
        preset = provider_of(judge)
        if preset.is_local and not preset.model:
            self._workers.run(
                lambda _: list_models(app, judge, key),
                self._show_models,
                lambda error: set_text(self.models_note, error),
                key=_MODELS_JOB,
            )

    def _show_models(self, models: list[str]) -> None:
        self.server_models.clear()
        self.server_models.addItems(models)
        self.server_models.show()
        if not self.model.text().strip():
            self._pick_model(models[0])
        self.server_models.setCurrentIndex(self.server_models.findText(self.model.text()))

    def _pick_model(self, model: str) -> None:
        self.model.setText(model)
        self._reset_test()

    def _find_key(self) -> None:
        self._workers.cancel(_KEY_JOB)
        self.forget.hide()
        self.key.setPlaceholderText("")
        set_text(self.key_note, None)
        if program := PROGRAMS.get(self.provider.currentData()):
            set_text(self.key_note, program.notice())
        elif self.provider.currentData():
            keys = self._app.keys
            judge = self.chosen()
            self._workers.run(lambda _: (keys.find(judge)[1], keys.backend()), self._show_key, key=_KEY_JOB)

    def _show_key(self, found: tuple[KeyPlace, str | None]) -> None:
        place, backend = found
        variable = provider_of(self.chosen()).variable
        no_key_note = tr("Kept in the system keyring, never in a file.")
        if backend is None:
            no_key_note = tr("There is no keyring here, so a key typed in lasts until you quit.")
            no_key_note = join_sentences(
                no_key_note, variable and tr("To keep one, set {variable}.", variable=variable)
            )
        notes = {
            KeyPlace.KEYRING: tr("A key is saved in the system keyring."),
            KeyPlace.MEMORY: tr("A key is held in memory until you quit, since there is no keyring here."),
            KeyPlace.ENVIRONMENT: tr("Using {variable} from the environment.", variable=variable),
            KeyPlace.NOWHERE: no_key_note,
        }
        set_text(self.key_note, notes[place])
        self.key.setPlaceholderText("" if place is KeyPlace.NOWHERE else tr("Type a key to replace it"))
        self.forget.setVisible(place in (KeyPlace.KEYRING, KeyPlace.MEMORY))

    def _forget(self) -> None:
        keys = self._app.keys
        provider = self.provider.currentData()
        self._workers.run(lambda _: keys.forget(provider), lambda _: self._find_key(), self._show_failure, key=_KEY_JOB)

    def _reset_test(self) -> None:
        self._workers.cancel(_TEST_JOB)
        self._show_outcome("", "circle-dashed", "muted")

    def _test(self) -> None:
        app = self._app
        judge = self.chosen()
        key = self.typed_key()
        self._show_outcome(tr("Calling {model}…", model=judge.model), "circle-dashed", "muted")
        self._workers.run(
            lambda cancel: test_connection(app, judge, key, cancel),
            lambda outcome: self._show_outcome(outcome, "circle-check", "green"),
            self._show_failure,
            key=_TEST_JOB,
        )

    def _show_failure(self, error: str) -> None:
        self._show_outcome(error, "circle-x", "red")

    def _show_outcome(self, text: str, icon: str, tone: str) -> None:
        self.test.setEnabled(bool(self.provider.currentData()))
        self._outcome_icon.set_icon(icon, tone)
        self._outcome_icon.setVisible(bool(text))
        self.outcome.setText(text)
        set_tone(self.outcome, tone)
