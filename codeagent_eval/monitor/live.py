"""The sessions that are running, and those that were active last."""

from typing import NamedTuple

import numpy as np

from codeagent_eval.core.summary import Summary
from codeagent_eval.monitor.selection import Cut

MOST_RECENT = 100


class LiveReport(NamedTuple):
    running: list[Summary]
    recent: list[Summary]


def live_report(cut: Cut) -> LiveReport:
    rows = cut.of(cut.snapshot.sessions)
    newest = [cut.snapshot.summaries[each] for each in rows["session"][np.argsort(-rows["at"], kind="stable")].tolist()]
    running = [each for each in newest if each.mid_turn and each.is_running]
    ids = {each.id for each in running}
    return LiveReport(running, [each for each in newest[: MOST_RECENT + len(ids)] if each.id not in ids][:MOST_RECENT])
