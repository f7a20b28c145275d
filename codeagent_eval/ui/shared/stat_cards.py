"""Shows a session's duration, turns, tool calls, tokens and cost as five cards."""

from PySide6.QtWidgets import QWidget

from codeagent_eval.analysis.metrics import Metrics
from codeagent_eval.core.model.costs import cost_notes
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import compact, duration, labelled, number, percent
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, column, plain_tip, row
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme


class StatCard(Frame):
    def __init__(self, theme: Theme, icon: str, name: str) -> None:
        super().__init__("card")
        self._name = name
        self.value = ElidedLabel(role="figure")
        self.note = ElidedLabel(role="caption")
        heading = row(Icon(theme, icon, size=14), ElidedLabel(name, "caption"), spacing=XS + 2)
        self.setLayout(column(heading, self.value, self.note, spacing=2, margins=(M, M, S, M)))

    def show_value(self, value: str, note: str = "", tip: str = "") -> None:
        self.value.setText(value)
        self.note.setText(note)
        self.setToolTip(plain_tip(tip))
        self.setAccessibleName(f"{self._name}: {value}, {note}")


class StatCards(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.time = StatCard(theme, "clock", tr("Duration"))
        self.turns = StatCard(theme, "message-square", tr("Turns"))
        self.tools = StatCard(theme, "wrench", tr("Tool calls"))
        self.tokens = StatCard(theme, "layers", tr("Tokens"))
        self.cost = StatCard(theme, "coins", tr("Cost"))
        layout = row(spacing=M)
        for card in (self.time, self.turns, self.tools, self.tokens, self.cost):
            layout.addWidget(card, 1)
        self.setLayout(layout)

    def show_session(self, summary: Summary, metrics: Metrics | None) -> None:
        if metrics is None:
            self._show_summary(summary)
        else:
            self._show_time_and_turns(metrics)
            self._show_tools(metrics)
            self._show_spend(metrics)

    def _show_summary(self, summary: Summary) -> None:
        """Shows what the list knows of a session whose log is gone."""
        if summary.started_at is None or summary.ended_at is None:
            self.time.show_value(duration(None))
        else:
            self.time.show_value(duration(summary.ended_at - summary.started_at))
        self.turns.show_value(number(summary.user_messages))
        self.tools.show_value(number(summary.tool_calls))
        self.tokens.show_value(summary.tokens_text)
        self.cost.show_value(summary.cost_text)

    def _show_time_and_turns(self, metrics: Metrics) -> None:
        time = metrics.time
        messages = metrics.messages
        self.time.show_value(
            duration(time.duration_ms),
            "" if time.active_ms is None else tr("{time} active", time=duration(time.active_ms)),
            tr(
                "Active time leaves out waits for you.\nMean time to a first reply: {time}",
                time=duration(time.mean_response_ms),
            ),
        )
        self.turns.show_value(
            number(time.turns),
            trn("{n} reply", "{n} replies", messages.assistant),
            tr(
                "Turns are your own prompts.\nMean length in characters: prompts {prompts}, replies {replies}",
                prompts=number(messages.mean_user_length),
                replies=number(messages.mean_reply_length),
            ),
        )

    def _show_tools(self, metrics: Metrics) -> None:
        tools = metrics.tools
        note = "" if tools.success_rate is None else tr("{rate} worked", rate=percent(tools.success_rate))
        lines = [
            tr(
                "{name}: {n}, {failed} failed, mean {time}",
                name=tool.name,
                n=tool.calls,
                failed=tool.failed,
                time=duration(tool.mean_latency_ms),
            )
            for tool in tools.by_tool[:12]
        ]
        extras = (
            (tools.refused, tr("Refused by you")),
            (tools.blocked, tr("Blocked")),
            (tools.unfinished, tr("With no result")),
            (tools.subagent_calls, tr("Further calls by sub-agents")),
            (tools.hidden_calls, tr("Further calls rewound or compacted")),
        )
        lines += [labelled(name, n) for n, name in extras if n]
        self.tools.show_value(
            number(tools.calls), tr("{n:,} failed", n=tools.failed) if tools.failed else note, "\n".join(lines)
        )

    def _show_spend(self, metrics: Metrics) -> None:
        tokens = metrics.tokens
        if tokens.total is None:
            for card in (self.tokens, self.cost):
                card.show_value(compact(None), tr("not recorded"))
            return
        buckets = Tokens(tokens.input or 0, tokens.output or 0, tokens.cache_read or 0, tokens.cache_write or 0)
        self.tokens.show_value(
            compact(tokens.total) + "+" * tokens.lacks_tokens,
            tr("{n} output", n=compact(tokens.output)),
            result_words.token_buckets(buckets, tokens.lacks_tokens),
        )
        cost = tokens.cost
        notes = cost_notes(tokens.cost_estimates, tokens.unpriced_models, tokens.lacks_tokens)
        if cost.usd is None:
            self.cost.show_value(tr("Unpriced"), tr("no price is known"), "\n".join(notes))
            return
        tip = tr("Each request at its model's API list price. A subscription may cost you less.")
        self.cost.show_value(cost.text, cost.marks or tr("API list price"), "\n".join([*notes, tip]))
