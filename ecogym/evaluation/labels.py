"""Names that tell the places, policies and comparisons of a report apart."""

import itertools
from collections.abc import Container, Mapping

from ecogym.scenario.scenario import Scenario
from ecogym.values import flattened

MOST_DIFFERENCES = 2


def unused(label: str, taken: Container[str], joiner: str = "#") -> str:
    """`label`, numbered if it is among `taken`."""
    numbered = (f"{label}{joiner}{number}" for number in itertools.count(2))
    return next(it for it in itertools.chain([label], numbered) if it not in taken)


def unseen_worlds(count: int) -> str:
    return f"{count:,} unseen world{'s' * (count > 1)}"


def custom_label(place: int, scenarios: Mapping[int, Scenario]) -> str:
    """For a scenario without a name: its number, and how it differs from the others.

    `scenarios` are all that are compared, by their numbers in the user's list.
    """
    if len(scenarios) == 1:
        return "a custom scenario"
    tables = {it: flattened(scenarios[it].model_dump()) for it in scenarios}
    own = tables[place]
    differences = [
        f"{key} {_brief(value)}"
        for key, value in own.items()
        if key != "description"
        and any(it.get(key, _absent(key, value)) != value for it in tables.values())
    ]
    shown = differences[:MOST_DIFFERENCES] + ["..."] * (len(differences) > MOST_DIFFERENCES)
    return f"custom scenario {place}" + (f" ({', '.join(shown)})" if shown else "")


def _absent(key: str, value: object) -> object:
    """What a scenario that lacks `key` counts as having. Only these two are left out when unset."""
    return None if key in ("changes", "terrain.heightmap") else value


def _brief(value: object) -> str:
    if isinstance(value, tuple):  # a schedule of changes
        return f"at {', '.join(format(it['at'], 'g') for it in value)} s"
    return f"{value:g}" if isinstance(value, float) else str(value)
