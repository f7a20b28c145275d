"""Defines the choice of strategy and the buttons that run a comparison."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from codeagent_eval.core.model.comparison import Strategy
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import Button, label, row
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import M, S

_STRATEGIES = {
    Strategy.WEIGHTED: (mark("Weighted"), mark("The highest weighted sum wins")),
    Strategy.VOTE: (mark("Vote"), mark("The candidate that wins the most dimensions wins")),
    Strategy.BEST: (mark("Best"), mark("The judge names the winner")),
}


class Controls(QWidget):
    def __init__(self, commands: CommandRegistry) -> None:
        super().__init__()
        self.strategy = Switch({key: tr(title) for key, (title, _) in _STRATEGIES.items()})
        for key, button in self.strategy.buttons.items():
            button.setToolTip(tr(_STRATEGIES[key][1]))
        self.run = commands.button("compare-run", "primary", tr("Compare"))
        self.again = commands.button("compare-again", text=tr("Run again"))
        self.again.setToolTip(tr("Ask the judge again, without its cached answers"))
        self.cancel = commands.button("compare-cancel", text=tr("Cancel"))
        buttons = row(self.again, self.run, self.cancel, spacing=S)
        self.setLayout(row(label(tr("Strategy"), "caption"), self.strategy, buttons, spacing=M))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def offer(self, button: Button) -> None:
        """Shows one of the three buttons and hides the others. It takes the focus if one of them had it."""
        buttons = (self.run, self.again, self.cancel)
        had_focus = any(other.hasFocus() for other in buttons)
        button.setEnabled(True)
        button.show()
        if had_focus:
            button.setFocus()
        for other in buttons:
            other.setVisible(other is button)
