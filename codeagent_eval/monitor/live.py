"""The sessions that are running, and those that were active last."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.monitor.selection import SelectedData

MOST_RECENT = 100


class LiveReport(NamedTuple):
    running: list[Summary]
    recent: list[Summary]


def live_report(cut: SelectedData) -> LiveReport:
    """What is running is listed whatever the period."""
    ever = SelectedData(cut.snapshot, structs.replace(cut.selection, period=None))
    running, newest = [each for each in _newest(ever) if each.mid_turn and each.is_running], _newest(cut)
    ids = {each.id for each in running}
    return LiveReport(running, [each for each in newest[: MOST_RECENT + len(ids)] if each.id not in ids][:MOST_RECENT])


def _newest(cut: SelectedData) -> list[Summary]:
    rows = cut.of(cut.snapshot.sessions)
    return [cut.snapshot.summaries[each] for each in rows["session"][np.argsort(-rows["at"], kind="stable")].tolist()]
