"""Gives the current time in Unix milliseconds, which is how the app keeps every time."""

import time

DAY_MS = 86_400_000


def now_ms() -> int:
    return round(time.time() * 1000)
