"""The present moment, as every time here is kept."""

import time

DAY_MS = 86_400_000


def now_ms() -> int:
    return round(time.time() * 1000)
