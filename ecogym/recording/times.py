"""Simulated time as people read it."""


def unit_for(seconds: float) -> tuple[str, float]:
    """The unit that suits a span of time, and its length in seconds."""
    for unit, length, least in (("days", 86400, 3), ("h", 3600, 3), ("min", 60, 2)):
        if seconds >= least * length:
            return unit, length
    return "s", 1


def in_words(seconds: float) -> str:
    unit, length = unit_for(seconds)
    return f"{round(seconds / length, 2):g} {unit}"
