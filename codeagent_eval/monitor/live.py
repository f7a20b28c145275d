"""Reports the sessions that are running or waiting, and those that were active last."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.summary import Summary, live_sessions
from codeagent_eval.monitor.selection import SelectedData

MAX_RECENT = 100


class LiveReport(NamedTuple):
    running: list[Summary]
    """Those that wait for the user are among these, and come first."""
    recent: list[Summary]


def live_report(data: SelectedData) -> LiveReport:
    """Lists the live sessions whatever the selected period, and the latest of the others within it."""
    all_time = SelectedData(data.snapshot, structs.replace(data.selection, period=None))
    running = live_sessions(_newest(all_time))
    running_ids = {summary.id for summary in running}
    others = (summary for summary in _newest(data) if summary.id not in running_ids)
    return LiveReport(running, list(islice(others, MAX_RECENT)))


def _newest(data: SelectedData) -> list[Summary]:
    rows = data.of(data.snapshot.sessions)
    return [
        data.snapshot.summaries[position]
        for position in rows["session"][np.argsort(-rows["at"], kind="stable")].tolist()
    ]
