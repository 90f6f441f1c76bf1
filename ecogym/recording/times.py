"""Simulated time as people read it."""

from collections.abc import Mapping
from typing import Any


def unit_for(seconds: float) -> tuple[str, float]:
    """The unit that suits a span of time, and its length in seconds."""
    for unit, length, least in (("days", 86400, 3), ("h", 3600, 3), ("min", 60, 2)):
        if seconds >= least * length:
            return unit, length
    return "s", 1


def in_words(seconds: float) -> str:
    unit, length = unit_for(seconds)
    return f"{round(seconds / length, 2):g} {unit}"


def population_history(statistics: Mapping[str, Any]) -> tuple[list[float], dict[str, list[int]]]:
    """The time of each census and each kind's counts, with the present as the last."""
    times, counts = statistics["history"]["time"], statistics["history"]["populations"]
    earlier = len(times) - (times[-1] == statistics["time"])
    return [*times[:earlier], statistics["time"]], {
        kind: [*counts[kind][:earlier], now] for kind, now in statistics["populations"].items()
    }
