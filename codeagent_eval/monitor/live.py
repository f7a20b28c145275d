"""Reports the sessions that are running, and those that were active last."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.monitor.selection import SelectedData

MAX_RECENT = 100


class LiveReport(NamedTuple):
    running: list[Summary]
    recent: list[Summary]


def live_report(data: SelectedData) -> LiveReport:
    """Lists the running sessions whatever the selected period, and the latest of the others within it."""
    all_time = SelectedData(data.snapshot, structs.replace(data.selection, period=None))
    running = [summary for summary in _newest(all_time) if summary.mid_turn and summary.is_running]
    running_ids = {summary.id for summary in running}
    others = (summary for summary in _newest(data) if summary.id not in running_ids)
    return LiveReport(running, list(islice(others, MAX_RECENT)))


def _newest(data: SelectedData) -> list[Summary]:
    rows = data.of(data.snapshot.sessions)
    return [
        data.snapshot.summaries[position]
        for position in rows["session"][np.argsort(-rows["at"], kind="stable")].tolist()
    ]
