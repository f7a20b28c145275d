"""Computes the confidence interval of a share."""

import math

Z_95 = 1.959964


def wilson(share: float, n: int) -> tuple[float, float]:
    """Returns the 95% Wilson interval."""
    spread = Z_95 * Z_95 / n
    half = math.sqrt(spread * share * (1 - share) + spread * spread / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return max(0.0, round(low, 6)), min(1.0, round(high, 6))
